"""`woo-assist inbox`: its JSON and its exit statuses."""

import json

import pytest
from typer.testing import CliRunner

from tests.support.team import variables_of
from woo_assist.cli.main import app

TICKET = {
    "id",
    "store",
    "order",
    "conversation_id",
    "state",
    "sender",
    "sender_checked",
    "requests",
    "proposals",
    "reply",
}


@pytest.fixture
def run(team, environment):
    def run(line, *, typed=None, status=0):
        result = CliRunner().invoke(app, f"inbox {line} --as agent", typed, variables_of(environment))
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result.stdout

    return run


def test_a_ticket_from_add_to_done(run):
    added = run("add --json", typed="From: ann@example.com\n\nPlease cancel order 1042.")
    id = added["id"]
    assert added.keys() >= TICKET and added["conversation_id"]
    assert [added[key] for key in ("order", "state", "sender", "sender_checked")] == ["1042", "open", "buyer", False]
    assert run(f"prepare {id} --request cancel --json")["proposals"] == []
    assert "checked the sender" in run(f"approve {id} --json", status=1)["reply"]["blocked_by"][0]

    assert "Blocked: “" in run(f"prepare {id} --sender ann@example.com")
    done = run(f"approve {id.upper()} --json")
    assert (done["state"], done["requests"], done["reply"]["blocked_by"]) == ("done", ["cancel"], [])
    assert [each["state"] for each in done["proposals"]] == ["applied", "applied"]
    assert (run(f"show {id} --json"), run("list --json"), run("list --state open")) == (done, [done], "No tickets.\n")


def test_a_refusal_says_why_and_where_the_ticket_stands(run):
    id = run("add --sender ann@example.com --json", typed="Order 1042")["id"]
    refused = run(f"prepare {id} --request refund --json", status=1)
    assert (refused["id"], "The kinds are" in refused["error"]) == (id, True)
    assert "empty" in run("add --json", typed=" ", status=1)["error"]
    assert "There is no ticket" in run("show nothing --json", status=1)["error"]
    assert "open, waiting, done" in run("list --state new --json", status=1)["error"]
