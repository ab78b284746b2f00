"""The command line's public interface, as real processes: flags, JSON shapes and exit statuses."""

import json
import os
import signal
import subprocess
from subprocess import PIPE

import httpx
import pytest

from tests.support.approvals import propose
from tests.support.endpoint import Hold, ScriptedEndpoint, fail, say
from tests.support.forks import PATIENCE, WOO_ASSIST, Fork
from tests.support.team import add_store, variables_of
from tests.support.waiting import eventually
from woo_assist.cli.main import COMMANDS
from woo_assist.resources import app_root
from woo_assist.woo.connection import Credentials

TURN = {"conversation_id", "outcome", "error_kind", "text", "tool_calls", "cards", "proposals"}
PROPOSAL = {"id", "store", "tool", "state", "detail", "changes", "effects"}
CHANGE = {"entity", "field", "before", "after"}
TOOL = {"name", "function_name", "source", "safety", "enabled"}


class Shell:
    def __init__(self, environment):
        self.variables = variables_of(environment)

    def start(self, line, *more, stdout=PIPE, **variables):
        command = [WOO_ASSIST, *line.split(), *more]
        return subprocess.Popen(command, env=self.variables | variables, stdin=PIPE, stdout=stdout, stderr=PIPE)

    def run(self, line, *more, status=0, typed="", **variables):
        """Standard output and standard error."""
        with Fork(WOO_ASSIST, *line.split(), *more, env=self.variables | variables, typed=typed) as fork:
            assert (fork.wait(), "Traceback" in fork.errors) == (status, False), fork.output + fork.errors
            return fork.output, fork.errors

    def json(self, line, *more, **options):
        return json.loads(self.run(f"{line} --json", *more, **options)[0])


def finish(process, status):
    """Standard output and standard error."""
    with process:
        try:
            streams = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    output, errors = ((stream or b"").decode(errors="replace") for stream in streams)
    assert (process.returncode, "Traceback" in errors) == (status, False), output + errors
    return output, errors


def model_at(endpoint):
    return {"WOO_ASSIST_CHAT_URL": endpoint.url, "WOO_ASSIST_CHAT_MODEL": "test-model"}


@pytest.fixture
def shell(environment):
    return Shell(environment)


def test_before_the_first_account_it_acts_as_demo_and_its_changes_persist(shell):
    with shell.start("demo-store --port 0") as store:
        try:
            first_line = json.loads(store.stdout.readline())
            api = {"base_url": f"{first_line['url']}/wp-json/wc/v3", "auth": (first_line["key"], first_line["secret"])}
            with httpx.Client(**api, trust_env=False, timeout=PATIENCE) as client:
                order = client.get("orders", params={"status": "processing"}).json()[0]
                turn = shell.json("ask", f"/status {order['number']} completed")
                assert turn.keys() >= TURN
                assert (turn["outcome"], turn["error_kind"]) == ("completed", None)
                [call], [proposal] = turn["tool_calls"], turn["proposals"]
                assert (call["name"], call["status"]) == ("orders_update", "success")
                assert call["arguments"]["status"] == "completed"
                assert proposal.keys() >= PROPOSAL and proposal["changes"][0].keys() >= CHANGE
                assert (proposal["store"], proposal["state"]) == ("demo", "pending")
                assert client.get(f"orders/{order['id']}").json()["status"] == "processing"

                assert shell.json(f"proposals approve {proposal['id']}")["state"] == "applied"
                assert client.get(f"orders/{order['id']}").json()["status"] == "completed"
        finally:
            store.send_signal(signal.SIGINT)
    assert store.returncode == 0

    later = shell.json(f"ask --conversation {turn['conversation_id']}", f"/order {order['number']}")
    assert later["conversation_id"] == turn["conversation_id"]
    (card,) = later["cards"]
    assert (card.keys(), card["family"], card["id"]) == ({"family", "id", "text"}, "order", str(order["id"]))
    assert "completed" in later["text"].lower()


def test_setting_up_a_team_ends_the_defaults(shell, shop):
    shell.run("user add ann --role admin --password-stdin", typed="correct horse battery\n")
    shell.run(f"store add shop --url {shop.url} --key {shop.key} --secret-stdin", typed=f"{shop.secret}\n")
    assert "can be used" in shell.run("store check shop")[0]
    assert "--as is needed" in shell.json("proposals list", status=2)["error"]
    assert "--as is needed" in shell.run("ask --store shop /help", status=2)[1]
    assert "--store is needed" in shell.json("ask --as ann /help", status=2)["error"]
    for command in ("list", "enable loyalty/get-points", "disable loyalty/get-points", "remove-server helpdesk"):
        assert "--store is needed" in shell.run(f"tools {command}", status=2)[1]
    assert shell.json("proposals list --as ann") == []


def test_deciding_proposals(shell, team, office, host):
    actions = team.as_user("agent").approvals
    unwanted, lost = (propose(actions, "orders_update", order=order, status="on-hold") for order in office.orders(2))

    assert "viewer role" in shell.json(f"ask --store shop --as viewer /note {office.order()} Hi")["text"]
    assert shell.json(f"proposals reject {unwanted.id} --as agent")["state"] == "rejected"
    too_late = shell.json(f"proposals approve {unwanted.id} --as agent", status=1)
    assert (too_late.keys() >= PROPOSAL | {"error"}, too_late["state"]) == (True, "rejected")
    assert shell.json("proposals approve nothing --as agent", status=1).keys() == {"error"}

    host.on("WRITE").reply(502)
    assert shell.json(f"proposals approve {lost.id} --as agent", status=1)["state"] == "unknown"
    shell.run(f"proposals settle {lost.id} failed --as agent")
    listed = shell.json("proposals list --as approver")
    assert {each["id"]: each["state"] for each in listed} == {lost.id: "failed", unwanted.id: "rejected"}


def test_tools_are_listed_enabled_and_disabled(shell, team, shop):
    add_store(team, "shop", shop, credentials=Credentials(shop.user, shop.application_password))
    tools = shell.json("tools list --store shop")
    assert all(tool.keys() >= TOOL for tool in tools)
    assert {tool["safety"] for tool in tools} == {"safe", "unsafe"}
    off = next(tool for tool in tools if tool["name"] == "pickup/opening-hours" and not tool["enabled"])

    def is_on():
        listing = team.as_user("admin").tools.discover("shop")
        return next(tool.enabled for tool in listing.discovered if tool.name == off["name"])

    shell.run(f"tools enable {off['name']} --store shop")
    assert is_on()
    shell.run(f"tools disable {off['function_name']} --store shop")
    assert not is_on()
    assert "acme/nothing" in shell.run("tools enable acme/nothing --store shop", status=1)[1]


def test_pins_and_smoke(shell):
    assert shell.json("pins check")["ok"]
    assert "model" in shell.json("smoke", status=1)["error"]


def test_wrong_usage_exits_with_2(shell):
    assert "frobnicate" in shell.run("frobnicate", status=2)[1]
    assert "--port" in shell.run("serve --port none", status=2)[1]
    assert "maybe" in shell.json("proposals settle abc maybe", status=2)["error"]
    output, _ = finish(shell.start("ask --json", b"caf\xe9", LC_ALL="C.UTF-8"), 2)
    assert "locale" in json.loads(output)["error"]


def test_a_failed_turn_exits_with_1_and_ctrl_c_stops_one(shell):
    hold = Hold()
    with ScriptedEndpoint() as endpoint:
        endpoint.script(fail(401), say("One moment. And", hold, " never this."))
        failed = shell.json("ask Hello", status=1, **model_at(endpoint))
        assert (failed.keys() >= TURN, failed["outcome"], failed["error_kind"]) == (True, "failed", "auth")

        asking = shell.start("ask --json Hello", **model_at(endpoint))
        hold.wait_until_reached()
        asking.send_signal(signal.SIGINT)
        stopped = json.loads(finish(asking, 1)[0])
    assert (stopped["outcome"], "never" in stopped["text"]) == ("stopped", False)


def test_a_write_is_reported_despite_ctrl_c_and_a_closed_pipe(shell, team, office, host):
    actions = team.as_user("agent").approvals
    proposal = propose(actions, "order_notes_add", order=office.order(), note="Called the buyer.")
    write = host.on("WRITE").hold_before()
    reading, writing = os.pipe()
    approving = shell.start(f"proposals approve {proposal.id} --as agent", stdout=writing)
    os.close(reading)
    os.close(writing)
    eventually(lambda: host.writes, PATIENCE)
    approving.send_signal(signal.SIGINT)
    assert b"Waiting for its result" in approving.stderr.readline()
    write.release()
    assert finish(approving, 0) == ("", "")
    assert actions.get(proposal.id).state == "applied"


def test_output_in_a_locale_that_is_not_utf_8(shell, team, office):
    note = "Zoë → 東京"
    propose(team.as_user("agent").approvals, "order_notes_add", order=office.order(), note=note)
    output, _ = finish(shell.start("proposals list --as agent", PYTHONIOENCODING="koi8-r"), 0)
    assert r"Zo\xeb \u2192 \u6771\u4eac" in output
    [listed] = json.loads(finish(shell.start("proposals list --as agent --json", PYTHONIOENCODING="latin-1"), 0)[0])
    assert listed["changes"][0]["after"].startswith(note)


def test_the_reference_names_every_command():
    reference = (app_root() / "docs" / "command-line.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in reference] == []


def test_ticket_gives_the_matches_of_standard_input(environment, console):
    shell = Shell(environment)
    found = shell.json("ticket", typed="From: Ann <ann@example.com>\r\n\r\nWhere is order #1042?")
    assert found == {"matches": [{"store": "demo", "order": "1042", "sender": "buyer"}], "not_searched": []}
    assert shell.json("ticket", typed=" ", status=1) == {"error": "The message is empty."}
