"""Uses every call, attribute and `--json` shape that release 0.1.0 made public. It is never edited to suit a later one.

Its arguments are a store's address, key and secret. That store loses each write to order 1043, and the model in the
environment answers as `test_releases.py` scripts it.
"""

import io
import json
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points

from pydantic import BaseModel

from woo_assist import Console, Proposal, Turn, WooAssistError

URL, KEY, SECRET = sys.argv[1:]


class Ticket(BaseModel):
    order_number: str
    wants_refund: bool


def command(line, *more, status=0, typed=""):
    """Runs the installed `woo-assist`, and gives its standard output."""
    (program,) = entry_points(group="console_scripts", name="woo-assist")
    sys.argv, sys.stdin = ["woo-assist", *line.split(), *more], io.TextIOWrapper(io.BytesIO(typed.encode()))
    with redirect_stdout(io.StringIO()) as output:
        try:
            program.load()()
        except SystemExit as end:
            assert (end.code or 0) == status, (line, end.code, output.getvalue())
    return output.getvalue()


def as_json(line, *more, **options):
    output = command(f"{line} --json", *more, **options)
    assert output.isascii()
    return json.loads(output)


def has(value, keys):
    assert value.keys() >= set(keys.split()), (keys, value)
    return value


def proposal_shape(value):
    has(value, "id store tool state detail changes effects")
    assert all(has(change, "entity field before after") for change in value["changes"]) and value["changes"]
    assert isinstance(value["detail"], str) and all(isinstance(effect, str) for effect in value["effects"])
    return value


def turn_shape(value):
    has(value, "conversation_id outcome error_kind model text tool_calls cards proposals")
    assert all(has(call, "name arguments status")["status"] in ("success", "failure") for call in value["tool_calls"])
    assert all(has(card, "family id") for card in value["cards"]) and all(map(proposal_shape, value["proposals"]))
    return value


def refusal(attempt, *arguments):
    try:
        attempt(*arguments)
    except WooAssistError as error:
        return str(error)
    raise AssertionError(f"{attempt} was not refused")


def turns(chat):
    first = chat.ask("demo", "/order 1042")
    assert isinstance(first, Turn) and "1042" in first.text
    assert (first.outcome, first.error_kind, first.model, list(first.proposals)) == ("completed", None, None, [])
    [card] = turn_shape(first.as_json())["cards"]
    assert (card["family"], card["id"]) == ("order", "1042")

    answered = chat.ask(store="demo", text="Hello", conversation=first.conversation_id)
    assert (answered.conversation_id, answered.model, answered.text) == (first.conversation_id, "a-model", "Hello.")
    failed = chat.ask("demo", "Hello again")
    assert (failed.outcome, failed.error_kind) == ("failed", "auth")
    assert failed.conversation_id != first.conversation_id
    assert refusal(chat.ask, "nowhere", "/help")


def one_shot_calls(models):
    assert models.ask("draft_reply", "Where is it?", instructions="Be brief.") == "On its way."
    ticket = models.structured("summary", "Order 1042 came broken.", Ticket, instructions="Be exact.")
    assert ticket == Ticket(order_number="1042", wants_refund=True)
    assert refusal(models.ask, "chat", "Anyone there?")


def decisions(agent, approver):
    def propose(text):
        [proposal] = agent.chat.ask("shop", text).proposals
        return proposal

    note = agent.approvals.get(propose("/note 1042 Zoë rang").id)
    assert isinstance(note, Proposal) and isinstance(note.detail, str)
    assert (note.store, note.tool, note.state, note.requester) == ("shop", "order_notes_add", "pending", "bob")
    assert proposal_shape(note.as_json())["id"] == note.id
    assert agent.approvals.approve(note.id).state == "applied"
    assert refusal(agent.approvals.approve, note.id) and refusal(agent.approvals.get, "nothing")

    price = propose("/price MUG-ENAMEL 21.50")
    assert agent.approvals.approve(price.id).state == "awaiting_review"
    assert refusal(agent.approvals.approve, price.id)
    page = approver.approvals.list(offset=0, limit=1)
    assert ([one.id for one in page.proposals], page.has_more) == ([price.id], True)
    page = approver.approvals.list(offset=1)
    assert ([one.id for one in page.proposals], page.has_more) == ([note.id], False)
    assert approver.approvals.approve(price.id).state == "applied"

    rejected = agent.approvals.reject(propose("/status 1042 completed").id, reason="Not yet")
    assert rejected.state == "rejected" and "Not yet" in rejected.detail
    assert agent.approvals.reject(propose("/status 1042 completed").id).state == "rejected"
    for outcome in ("failed", "applied"):
        lost = agent.approvals.approve(propose("/status 1043 on hold").id)
        assert lost.state == "unknown"
        assert agent.approvals.settle(lost.id, outcome).state == outcome


def command_line():
    def propose(text):
        turn = turn_shape(as_json("ask --store shop --as bob", text))
        assert (turn["outcome"], turn["error_kind"], turn["model"]) == ("completed", None, None)
        return turn

    turn = propose("/status 1042 completed")
    [call], [proposal] = turn["tool_calls"], turn["proposals"]
    assert (call["name"], call["arguments"]["status"], call["status"]) == ("orders_update", "completed", "success")
    [change] = proposal["changes"]
    assert (change["field"], change["before"], change["after"]) == ("status", "processing", "completed")
    [listed] = as_json("proposals list --as ann --store shop --state pending --search 1042 --limit 5 --offset 0")
    assert proposal_shape(listed)["id"] == proposal["id"]
    assert proposal_shape(as_json(f"proposals approve {proposal['id']} --as bob"))["state"] == "applied"
    too_late = proposal_shape(as_json(f"proposals reject {proposal['id']} --as bob", status=1))
    assert too_late["state"] == "applied" and too_late["error"]
    later = as_json(f"ask --store shop --as bob --conversation {turn['conversation_id']} /order 1042")
    assert (later["conversation_id"], later["cards"][0]["id"]) == (turn["conversation_id"], "1042")

    id = propose("/note 1042 Again")["proposals"][0]["id"]
    assert proposal_shape(as_json(f"proposals reject {id} --as bob --reason Twice"))["state"] == "rejected"
    id = propose("/note 1043 Lost")["proposals"][0]["id"]
    assert as_json(f"proposals approve {id} --as bob", status=1)["state"] == "unknown"
    assert proposal_shape(as_json(f"proposals settle {id} failed --as bob"))["state"] == "failed"

    listed = as_json("tools list --store demo")
    tools = {has(tool, "name function_name source safety enabled")["name"]: tool for tool in listed}
    assert [tools[name]["safety"] for name in ("orders_get", "orders_update")] == ["safe", "unsafe"]
    assert (tools["orders_get"]["enabled"], tools["loyalty/add-points"]["enabled"]) == (True, False)
    assert {has(user, "name role")["name"] for user in as_json("user list")} == {"ann", "bob"}
    assert {has(store, "slug url")["slug"] for store in as_json("store list")} == {"demo", "shop"}
    assert as_json("store check shop") and as_json("pins check")["ok"]
    assert as_json("proposals approve nothing --as bob", status=1).keys() == {"error"}
    assert as_json("proposals list", status=2).keys() == {"error"}


with Console() as console:
    turns(console.as_user("demo").chat)
    one_shot_calls(console.as_user("demo").models)
    command("user add ann --role admin --password-stdin", typed="correct horse battery\n")
    command("user add bob --role agent --password-stdin", typed="correct horse battery\n")
    command(f"store add shop --url {URL} --key {KEY} --secret-stdin", typed=f"{SECRET}\n")
    decisions(console.as_user("bob"), console.as_user("ann"))
command_line()
print("It all still works.")
