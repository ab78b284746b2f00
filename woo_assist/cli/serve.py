"""`woo-assist serve`: the web console."""

import errno
import runpy
import signal
import socket
import sys
import threading
import time
import webbrowser
from ipaddress import ip_address
from typing import Annotated

import typer

from woo_assist.cli.common import open_console
from woo_assist.errors import CannotStart
from woo_assist.resources import app_root

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = 8501,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback needs an account.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the console in a browser.")] = False,
) -> None:
    """Start the web console."""
    with open_console() as console:
        address = _resolve(host)
        if not ip_address(address).is_loopback and not console.sign_ins.required():
            raise CannotStart(
                f"There are no accounts yet, so anyone who reached {host} would be an admin. "
                "Create one first: woo-assist user add NAME --role admin"
            )
        _check_free(address, port)
    if not no_browser:
        threading.Thread(target=_open_when_up, args=(address, port), daemon=True).start()
    # Streamlit's own command, because `App.run()` would not find the config.toml beside app.py.
    sys.argv = ["streamlit", "run", str(app_root() / "app.py"), f"--server.address={address}", f"--server.port={port}"]
    # uvicorn raises the signal again once it has stopped cleanly, which would end as "Aborted!" with status 1.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: sys.exit(0))
    try:
        runpy.run_module("streamlit", run_name="__main__")
    except SystemExit as stop:
        # A server that fails to start has said why, and exits with 3.
        raise typer.Exit(1 if stop.code else 0) from None


def _resolve(host: str) -> str:
    name = host.strip().strip("[]")
    try:
        return str(ip_address(name)) if ":" in name else socket.gethostbyname(name)
    except (OSError, ValueError):
        raise CannotStart(f"--host takes an address of this computer, such as 127.0.0.1, and not {host}.") from None


def _check_free(address: str, port: int) -> None:
    try:
        socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(f"Port {port} is taken. Stop what is using it, or choose another with --port.") from None
        raise CannotStart(f"The console cannot listen on {address}, port {port}: {error.strerror}.") from None


def _open_when_up(address: str, port: int) -> None:
    host = "localhost" if ip_address(address).is_unspecified else address
    while True:
        try:
            socket.create_connection((host, port)).close()
        except OSError:
            time.sleep(0.2)
        else:
            webbrowser.open(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
            return
