"""Several processes on one database: racing, dying, and the command line."""

import json
import multiprocessing

import pytest
from typer.testing import CliRunner

from tests.support.approvals import audit_trail, from_console, propose
from tests.support.forks import Fork
from tests.support.team import tune, variables_of
from tests.support.waiting import eventually
from woo_assist.approvals.proposal import State
from woo_assist.cli.main import app
from woo_assist.values import Reference

APPROVE = """
import sys
from woo_assist.console import Console

with Console() as console:
    console.as_user("agent").approvals.approve(sys.argv[1])
"""

# On a busy machine, 16 cold processes can queue for the database for longer than a person is kept waiting.
RACE = """
import multiprocessing, sys
from woo_assist.console import Console
from woo_assist.db import engine
from woo_assist.errors import Conflict

engine.LOCK_SECONDS = engine.QUEUE_SECONDS = 120

def approve(start, results):
    with Console() as console:
        start.wait()
        try:
            results.put(console.as_user("approver").approvals.approve(sys.argv[1]).state.value)
        except Conflict as refusal:
            results.put(str(refusal))

forking = multiprocessing.get_context("fork")
start, results = forking.Barrier(16), forking.SimpleQueue()
racers = [forking.Process(target=approve, args=(start, results)) for _ in range(16)]
for racer in racers:
    racer.start()
for racer in racers:
    racer.join()
while not results.empty():
    print(results.get())
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_sixteen_processes_approving_one_proposal_make_one_write(team, environment, agent, office):
    mug = office.product(stock=2)
    made = agent.approve(propose(agent, "products_update", id=mug, stock_change=10).id)

    with Fork("-c", RACE, made.id, env=variables_of(environment)) as race:
        race.wait()
        results, errors = race.output.splitlines(), race.errors

    assert results.count("applied") == 1, errors
    assert sum("approved by approver" in result for result in results) == 15, errors
    assert (len(office.console_writes), office.stock(mug)) == (1, 12)
    assert audit_trail(team, made).count(("approver", "approved")) == 1


@pytest.mark.parametrize("moment", ["before", "on the way", "during", "after"])
def test_a_killed_apply_is_neither_lost_nor_sent_twice(team, environment, agent, office, host, clock, moment):
    order = office.order()
    made = propose(agent, "order_notes_add", order=order, note="Rang her")
    gate = {
        "before": lambda: host.on("GET", "/notes").once().hold_before(),
        "on the way": lambda: host.on("POST").hold_before(),
        "during": lambda: host.on("POST").hold_after(),
        "after": lambda: host.on("GET", "/notes", when=lambda _: any(map(from_console, host.writes))).hold_before(),
    }[moment]()
    with Fork("-c", APPROVE, made.id, env=variables_of(environment)):
        gate.wait()

    team.recover()
    assert agent.get(made.id).state is State.APPLYING
    if moment == "on the way":
        clock.advance(seconds=30)
        team.recover()
        assert agent.get(made.id).state is State.UNKNOWN
    gate.release()
    clock.advance(seconds=30)
    team.recover()

    if moment == "before":
        assert (agent.get(made.id).state, office.console_writes) == (State.PENDING, [])
        agent.approve(made.id)
    assert agent.get(made.id).state is State.APPLIED
    assert len(office.console_writes) == len(office.notes(order, "Rang her")) == 1


@pytest.mark.sqlite_is_enough
@pytest.mark.parametrize("moment", ["hold_before", "hold_after"])
@pytest.mark.parametrize("tool", ["order_tracking_add", "order_items_update", "orders_create"])
def test_a_killed_write_of_goods_lands_once(team, environment, agent, office, host, clock, tool, moment):
    order = office.unshipped_order()
    tune(team, write_rules={tool: "straight_through"})
    made = propose(agent, tool, **office.goods_call(tool, order))
    gate = getattr(host.on("WRITE").once(), moment)()
    with Fork("-c", APPROVE, made.id, env=variables_of(environment)):
        gate.wait()
    gate.release()
    for _ in range(2):
        clock.advance(seconds=30)
        team.recover()

    assert (agent.get(made.id).state, len(office.console_writes)) == (State.APPLIED, 1)
    assert office.get(f"orders/{order}")["total"] == "20.00"


@pytest.mark.parametrize("moment", ["hold_before", "hold_after"])
@pytest.mark.parametrize("tool", ["refunds_request", "subscriptions_update"])
def test_a_killed_write_about_money_lands_once(team, environment, agent, office, host, clock, tool, moment):
    tune(team, write_rules={tool: "straight_through"})
    order, is_refund = office.paid_order(), tool == "refunds_request"
    made = propose(agent, tool, **{"order": order, "reason": "Broken"} if is_refund else {"id": 401, "action": "pause"})
    gate = getattr(host.on("POST" if is_refund else "PUT").once(), moment)()
    with Fork("-c", APPROVE, made.id, env=variables_of(environment)):
        gate.wait()
    gate.release()
    eventually(
        lambda: office.notes(order, "Refund request 1") or office.get("subscriptions/401")["status"] == "on-hold"
    )
    clock.advance(seconds=30)
    team.recover()

    assert agent.get(made.id).state is State.APPLIED
    sent = [write.path.rpartition("/")[2] for write in filter(from_console, host.writes)]
    assert sent == (["notes"] if is_refund else ["401", "notes"])
    card = team.as_user("agent").search.card("shop", Reference("order", order))
    assert ([row.state for row in card.refund_requests], card.refunds) == (["ready"] * is_refund, ())


@pytest.fixture
def run(team, environment):
    def invoke(*arguments):
        result = CliRunner().invoke(app, ["proposals", *arguments], env=variables_of(environment))
        return result.exit_code, json.loads(result.stdout) if "--json" in arguments else result.output

    return invoke


def test_the_command_line_confirms_reviews_and_lists(run, agent, office):
    id = propose(agent, "products_update", id=office.product(stock=2), stock_quantity=12).id

    assert "Stock: 2 → 12" in run("list", "--as", "agent")[1]
    steps = [run("approve", id, "--as", user, "--json") for user in ("agent", "agent", "approver", "approver")]
    assert [(code, shown["state"], "error" in shown) for code, shown in steps] == [
        (0, "awaiting_review", False),
        (1, "awaiting_review", True),
        (0, "applied", False),
        (1, "applied", True),
    ]
    assert [shown["id"] for shown in run("list", "--as", "admin", "--state", "Applied", "--json")[1]] == [id]


def test_the_command_line_exits_1_unless_it_did_what_was_asked(run, team, agent, office, host):
    lost, paused = (propose(agent, "orders_update", order=order, status="completed").id for order in office.orders(2))
    host.on("PUT").drop(apply=False)

    assert run("approve", lost, "--as", "agent")[0] == 1
    assert run("settle", lost, "maybe", "--as", "agent")[0] == 2
    code, shown = run("settle", lost, "Failed", "--as", "agent", "--json")
    assert (code, shown["state"]) == (0, "failed")
    tune(team, writes_paused=True)
    assert run("approve", paused, "--as", "agent")[0] == 1
    assert run("reject", paused, "--as", "agent", "--reason", "Later")[0] == 0
    assert run("list", "--as", "agent", "--store", "shpo")[0] == 1
    assert run("reject", "nothing", "--as", "agent", "--json") == (
        1,
        {"error": "There is no proposal nothing that agent may see."},
    )
