"""`woo-assist demo-store`: the demo store alone."""

import errno
import json
import signal
import threading
from contextlib import ExitStack
from typing import Annotated

import typer

from woo_assist.cli.common import refusals
from woo_assist.console import DEMO_DATA_FILE
from woo_assist.demo.server import DemoStore
from woo_assist.errors import CannotStart
from woo_assist.settings.environment import load_environment

app = typer.Typer()


@app.command("demo-store")
def demo_store(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port, or 0 for a free one.")] = 0,
    reset: Annotated[bool, typer.Option("--reset", help="Put its data back as it first was.")] = False,
) -> None:
    """Serve the demo store alone. The first line of output is its address and key, as JSON."""
    with refusals(), ExitStack() as running:
        home = load_environment().home
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            store = running.enter_context(DemoStore(home / DEMO_DATA_FILE, port=port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise CannotStart(f"Port {port} is taken. Choose another with --port, or 0 for a free one.") from None
            raise CannotStart(f"The demo store cannot start on port {port} in {home}: {error.strerror}.") from None
        if reset:
            store.reset()
        stopped = threading.Event()
        for name in (signal.SIGINT, signal.SIGTERM):
            signal.signal(name, lambda *_: stopped.set())
        typer.echo(json.dumps({"url": store.url, "key": store.key, "secret": store.secret}))
        # Windows does not interrupt an endless wait for Ctrl+C.
        while not stopped.wait(1):
            pass
