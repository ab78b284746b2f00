"""A database that is wrong or away gets a message that names the cause, and no traceback."""

import socket
import subprocess
from subprocess import PIPE, STDOUT

import pytest
from sqlalchemy import text

from tests.support.browser import free_port
from tests.support.chat_browser import type_message
from tests.support.endpoint import Hold, say
from tests.support.forks import PATIENCE, WOO_ASSIST, Fork
from tests.support.pages import give_password, sign_in
from tests.support.processes import Cable, Server
from tests.support.team import POSTGRES, variables_of
from tests.support.waiting import eventually
from woo_assist.resources import app_root

DATABASE_PASSWORD = "the-database-password"
DOWN = "database does not answer"
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="It cuts the connection to the server in TEST_POSTGRES_URL.")


def refusals(environment, **variables):
    """What each way of starting prints as it fails."""
    commands = [
        [WOO_ASSIST, "serve", "--no-browser", "--port", str(free_port())],
        ["-m", "streamlit", "run", app_root() / "app.py", f"--server.port={free_port()}"],
        [WOO_ASSIST, "proposals", "list"],
    ]
    for command in commands:
        with Fork(*command, env=variables_of(environment, **variables)) as fork:
            status, output = fork.wait(), fork.output + fork.errors
        assert status == (1 if command[0] == WOO_ASSIST else 3), output
        assert "Traceback" not in output and '"stack"' not in output
        yield output


def test_a_wrong_key(console, environment):
    for output in refusals(environment, secret_key="another key"):
        assert "WOO_ASSIST_SECRET_KEY is not the key" in output
        assert "another key" not in output


def test_a_newer_database(console, environment):
    with console.services.db.write() as session:
        session.exec(text("UPDATE alembic_version SET version_num = '9999'"))
    for output in refusals(environment):
        assert "written by a newer Woo Assist" in output


def test_a_postgresql_that_is_not_there(environment):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://woo:{DATABASE_PASSWORD}@127.0.0.1:{deaf.getsockname()[1]}/woo"
        for output in refusals(environment, database_url=url):
            assert "Connection refused. Check that PostgreSQL is running" in output
            assert DATABASE_PASSWORD not in output


@needs_postgres
@pytest.mark.browser
def test_a_server_outlives_its_database(team, environment, tabs, endpoint):
    give_password(team, "agent")
    model = {"chat_url": endpoint.url, "chat_model": "test-model"}
    with (
        Cable(environment.database_url.get_secret_value()) as cable,
        Server(environment, database_url=cable.url, **model) as server,
    ):
        server.wait_until_ready()
        page = tabs.new_page()
        page.goto(server.url)
        sign_in(page, "agent")
        hold = Hold()
        endpoint.script(say(hold, "Nothing is late."))
        type_message(page, "Is anything late?")
        hold.wait_until_reached()

        cable.pull()
        page.get_by_text(DOWN).first.wait_for()
        assert [server.get(path).status_code for path in ("/healthz", "/readyz", "/sign-in")] == [200, 503, 503]
        assert DOWN in server.get("/").text
        page.get_by_role("link", name="Approvals").click()
        page.get_by_test_id("stChatInput").wait_for(state="detached")
        page.get_by_text(DOWN).first.wait_for()

        cable.plug()
        page.get_by_role("heading", name="Approvals").wait_for()
        hold.release()
        assert eventually(lambda: server.logged("Turn ended"))[0]["message"] == "Turn ended: completed"
        assert server.get("/readyz").is_success
        troubles = [line["message"] for line in server.log if line["level"] != "info" and "error" not in line]
        assert troubles == ["The database has stopped answering", "The database answers again"]
        assert {line["error"] for line in server.log if "error" in line} <= {"DatabaseDown"}


@needs_postgres
def test_a_command_whose_database_goes_away(console, environment, endpoint):
    hold = Hold()
    endpoint.script(say(hold, "Nothing is late."))
    with Cable(environment.database_url.get_secret_value()) as cable:
        variables = variables_of(environment, database_url=cable.url, chat_url=endpoint.url, chat_model="test-model")
        asking = subprocess.Popen([WOO_ASSIST, "ask", "Late?"], env=variables, stdout=PIPE, stderr=STDOUT, text=True)
        hold.wait_until_reached()
        cable.pull()
        hold.release()
        output = asking.communicate(timeout=PATIENCE)[0]
    assert asking.returncode == 1
    assert DOWN in output and "Traceback" not in output and '"stack"' not in output
