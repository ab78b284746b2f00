import socket
import subprocess
import sys

from typer.testing import CliRunner

from tests.support.browser import free_port
from tests.support.forks import Fork
from tests.support.team import variables_of
from woo_assist.cli.main import COMMANDS, app
from woo_assist.resources import app_root


def refusal(environment, arguments, **variables):
    result = CliRunner().invoke(app, f"serve --no-browser {arguments}", env=variables_of(environment, **variables))
    assert result.exit_code == 1
    return result.stderr


def test_serve_says_why_it_cannot_start(environment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in refusal(environment, f"--port {port}")
        assert "no accounts yet" in refusal(environment, f"--port {port} --host 0.0.0.0")
        assert "--host takes an address" in refusal(environment, f"--port {port} --host http://localhost")
        assert "WOO_ASSIST_PUBLIC_URL" in refusal(environment, f"--port {port}", public_url="console")
        assert "is not the key" in refusal(environment, f"--port {port}", secret_key="another key")


def test_streamlit_run_says_why_without_a_traceback(environment):
    command = ["-m", "streamlit", "run", app_root() / "app.py", f"--server.port={free_port()}"]
    with Fork(*command, env=variables_of(environment, oidc_client_id="alone")) as server:
        assert server.wait() != 0
        assert "Single sign-on needs all of" in server.errors
        assert "Traceback" not in server.errors


def test_every_listed_command_exists():
    for name in COMMANDS:
        result = CliRunner().invoke(app, [name, "--help"])
        assert result.exit_code == 0, result.output


def test_help_imports_neither_the_console_nor_streamlit():
    script = "import sys, woo_assist.cli.main; print({'sqlalchemy', 'streamlit', 'httpx'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
