"""Exchanges, new orders and tracking: what is refused, whose rule holds, and what a fault leaves."""

import json
from dataclasses import replace

import pytest

from tests.support.approvals import from_console, propose
from tests.support.orders import sentences, warnings_of
from tests.support.team import tune
from woo_assist.approvals.proposal import State
from woo_assist.errors import WooAssistError

pytestmark = pytest.mark.sqlite_is_enough

NUMBER = "1Z999AA10123456784"


@pytest.fixture
def order(office):
    return office.unshipped_order()


def refusal(actions, tool, **arguments):
    with pytest.raises(WooAssistError) as raised:
        propose(actions, tool, **arguments)
    return str(raised.value)


@pytest.mark.parametrize("tool", ["order_tracking_add", "order_items_update", "orders_create"])
def test_a_lost_answer_is_settled_by_reading_and_never_sent_again(team, approver, office, host, clock, order, tool):
    made = propose(approver, tool, **office.goods_call(tool, order))
    host.on("WRITE").once().drop()
    assert approver.approve(made.id).state is State.UNKNOWN
    clock.advance(seconds=30)
    team.recover()
    assert (approver.get(made.id).state, len(office.console_writes)) == (State.APPLIED, 1)


@pytest.mark.parametrize("tool", ["order_tracking_add", "order_items_update", "orders_create"])
def test_the_same_change_by_a_colleague_makes_it_stale(team, approver, office, order, tool):
    admin, arguments = team.as_user("admin").approvals, office.goods_call(tool, order)
    first, second = propose(approver, tool, **arguments), propose(admin, tool, **arguments)
    assert (approver.approve(first.id).state, admin.approve(second.id).state) == (State.APPLIED, State.STALE)
    assert len(office.console_writes) == 1


def test_a_total_that_moves_anyway_is_reported_and_not_repaired(approver, office, host, order):
    made = propose(approver, "order_items_update", **office.goods_call("order_items_update", order))

    async def with_a_fee(request, forward):
        body = request.json | {"fee_lines": [{"name": "Box", "total": "2"}]}
        return await forward(replace(request, body=json.dumps(body).encode()))

    host.on("PUT", when=from_console).do(with_a_fee)
    done = approver.approve(made.id)
    assert (done.state, len(office.console_writes)) == (State.PARTLY_APPLIED, 1)
    assert "The total is now $22.00, not $20.00" in done.detail


def test_stock_that_is_not_there_is_refused_or_previewed_as_a_backorder(agent, office, order):
    mug = office.product(stock=1)
    asked = {"for_order": order, "items": [{"sku": f"id:{mug}", "quantity": 2}], "reason": "Lost"}
    assert "has only 1 in stock" in refusal(agent, "orders_create", **asked)
    office.put(f"products/{mug}", backorders="notify")
    assert "goes on backorder" in " ".join(sentences(propose(agent, "orders_create", **asked).plan.records[0]))
    for sku, why in {"NO-SUCH": "has no product", "tee-trail": "Say which"}.items():
        assert why in refusal(agent, "orders_create", **asked | {"items": [sku]})


def test_a_shipped_order_keeps_its_items_and_a_closed_one_takes_no_tracking(agent, office, order):
    exchange = office.goods_call("order_items_update", order)
    assert agent.approve(propose(agent, "order_tracking_add", order=order, number=NUMBER).id).state is State.APPLIED
    assert "has shipped" in refusal(agent, "order_items_update", **exchange)
    assert "already has" in refusal(agent, "order_tracking_add", order=order, number="1z 999 aa1 0123456784")
    assert "not a tracking number" in refusal(agent, "order_tracking_add", order=order, number="soon")
    office.put(f"orders/{order}", status="cancelled")
    assert "is Cancelled" in refusal(agent, "order_tracking_add", order=order, number="A123")


def test_tracking_that_completes_falls_under_the_rule_for_a_status_too(team, agent, approver, office, order):
    asked = {"order": order, "number": NUMBER, "complete": True}
    tune(team, write_rules={"orders_update": "review"})
    made = agent.approve(propose(agent, "order_tracking_add", **asked).id)
    assert made.state is State.AWAITING_REVIEW
    tune(team, write_rules={"orders_update": "off"})
    assert "turned off" in refusal(agent, "order_tracking_add", **asked | {"number": "A123"})
    with pytest.raises(WooAssistError, match="turned off"):
        approver.approve(made.id)
    assert office.console_writes == []
    assert agent.approve(propose(agent, "order_tracking_add", order=order, number=NUMBER).id).state is State.APPLIED


@pytest.mark.parametrize(("refused", "state"), [("POST", State.FAILED), ("PUT", State.PARTLY_APPLIED)])
def test_an_order_is_completed_only_after_its_tracking_is_taken(agent, office, host, order, refused, state):
    made = propose(agent, "order_tracking_add", order=order, number=NUMBER, complete=True)
    host.on(refused, when=from_console).firewall()
    assert (agent.approve(made.id).state, office.status(order)) == (state, "processing")


def test_the_replace_command_takes_the_whole_order_or_the_skus_named(team):
    def planned(typed):
        (proposal,) = team.as_user("agent").chat.ask("shop", typed).proposals
        items, *_, reason = proposal.plan.records[0].changes
        return items.after.text.count("×"), reason.after.text

    assert planned("/replace 1045") == (2, "No reason given")
    assert planned("/replace 1045 bottle-32, arrived dented") == (1, "arrived dented")


def test_a_status_that_was_put_back_is_said_to_have_been_taken(agent, office, host, order):
    made = propose(agent, "order_tracking_add", order=order, number=NUMBER, complete=True)
    taken = json.dumps(office.get(f"orders/{order}") | {"status": "completed"})
    host.on("PUT", when=from_console).reply(200, taken, {"content-type": "application/json"})
    (result,) = agent.approve(made.id).results
    assert "status" in result.written
    assert "The store took the change to " in " ".join([result.detail, *map(str, result.observed)])


def test_a_status_that_alone_failed_can_be_proposed_again(agent, office, host, order):
    made = propose(agent, "order_tracking_add", order=order, number=NUMBER, complete=True)
    host.on("PUT", when=from_console).once().firewall()
    agent.approve(made.id)
    rest = agent.propose_again(made.id)
    assert rest.plan.records[0].call.tool == "orders_update"
    assert (agent.approve(rest.id).state, office.status(order)) == (State.APPLIED, "completed")


def test_the_latest_note_is_shown_however_an_order_is_completed(agent, office, order):
    office.post(f"orders/{order}/notes", note="Gift wrap it", added_by_user=True)
    (tracked,) = propose(agent, "order_tracking_add", order=order, number=NUMBER, complete=True).plan.records
    noted, other = propose(agent, "orders_bulk_update", orders=[order, "1042"], status="completed").plan.records
    assert "Gift wrap it" in warnings_of(tracked)[0] and warnings_of(noted) == warnings_of(tracked)
    assert "Gift wrap it" not in " ".join(sentences(other))


def test_a_line_in_an_open_refund_request_is_not_exchanged(approver):
    request = propose(approver, "refunds_request", order="1043", reason="Too small", items=[{"sku": "TEE-TRAIL-M"}])
    assert approver.approve(request.id).state is State.APPLIED
    swap = {"remove": [{"sku": "TEE-TRAIL-M"}], "add": [{"sku": "TEE-TRAIL-S"}]}
    assert "open refund request" in refusal(approver, "order_items_update", order="1043", **swap)
