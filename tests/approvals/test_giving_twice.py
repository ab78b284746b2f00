"""Each preview that gives more names what the buyer has had, and giving twice for an item needs review."""

import pytest
from sqlmodel import delete

from tests.support.approvals import propose
from tests.support.orders import sentences, warnings_of
from tests.support.pages import open_page
from tests.support.screen import open_row, press, rows
from woo_assist.approvals.proposal import Action
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.errors import Conflict
from woo_assist.shop.effects.remedies import AlreadyGiven, GivenTwice, PartOfRefundRequested, SecondCoupon
from woo_assist.values import Reference

ASKED = "1042", "refund_requested"
MUG = [{"sku": "MUG-ENAMEL"}]


def request(actions, order="1042", **arguments):
    return propose(actions, "refunds_request", order=order, reason="Broken", **arguments)


def replace(actions):
    return propose(actions, "orders_create", for_order="1042", items=MUG, reason="Broken")


def coupon(actions, code):
    return propose(actions, "coupons_create", code=code, amount="5", order="1042")


def warned(proposal):
    return " ".join(warnings_of(proposal.plan.records[0]))


def listed(team, order):
    items = team.as_user("agent").attention.read_now("shop").items
    return {each.item.reason: each.item.amount for each in items if str(each.item.order_id) == order}


def test_two_agents_each_request_one_of_two_mugs(agent, admin):
    early, first = request(agent, items=MUG), request(admin, items=MUG)
    assert admin.approve(first.id).state == "applied"
    assert agent.approve(early.id).state == "stale"
    second = request(agent, items=MUG)
    assert "refund request 1 for $21.45 (1 × Enamel Camp Mug)" in warned(second)
    assert agent.approve(second.id).state == "awaiting_review"


def test_another_part_of_the_order_is_only_mentioned(agent, office):
    order = office.paid_order()
    agent.approve(request(agent, order, shipping=True).id)
    rest = request(agent, order)
    assert [rest.plan.records[0].has(effect) for effect in (AlreadyGiven, GivenTwice)] == [True, False]
    assert agent.approve(rest.id).state == "applied"


def test_a_refund_after_a_replacement_is_caught_when_it_is_sent(agent, admin, office):
    asked = request(agent, items=MUG)
    admin.approve(replace(admin).id)
    (made,) = office.get("orders", parent=1042)
    assert agent.approve(asked.id).state == "stale"
    again = agent.propose_again(asked.id)
    assert f"replacement #{made['number']} (1 × Enamel Camp Mug)" in warned(again)
    assert agent.approve(again.id).state == "awaiting_review"


@pytest.mark.parametrize("how", ["requested", "refunded"])
def test_a_replacement_after_a_refund_is_giving_twice(agent, office, how):
    agent.approve(request(agent, items=MUG).id) if how == "requested" else office.refund("1042", "21.45")
    twice = replace(agent)
    assert twice.plan.records[0].has(GivenTwice) and "$21.45" in warned(twice)


def test_a_coupon_is_mentioned_and_only_another_coupon_repeats_it(agent, admin):
    admin.approve(coupon(admin, "our-apologies").id)
    asked = request(agent, items=MUG)
    assert "coupon our-apologies for $5.00 off" in warned(asked)
    assert agent.approve(asked.id).state == "applied"
    assert coupon(agent, "sorry-again").plan.records[0].has(SecondCoupon)


def test_changes_on_one_ticket_count_each_other_and_do_not_make_each_other_stale(team, admin):
    conversation = team.as_user("admin").chat.ask("shop", "/order 1042").conversation_id

    class OnTicket:
        def propose(self, *arguments, **more):
            return admin.propose(*arguments, **more, conversation_id=conversation)

    changes = [
        replace(OnTicket()),
        coupon(OnTicket(), "one"),
        coupon(OnTicket(), "two"),
        request(OnTicket(), items=MUG),
    ]
    assert replace(OnTicket()).id == changes[0].id
    assert "a replacement (1 × Enamel Camp Mug, proposed)" in warned(changes[1])
    assert changes[2].plan.records[0].has(SecondCoupon) and changes[3].plan.records[0].has(GivenTwice)
    assert [admin.approve(each.id).state for each in changes] == ["applied"] * 4


@pytest.mark.parametrize("road", ["reopen", "complete", "bulk", "track"])
def test_goods_do_not_go_out_unreviewed_while_all_their_money_is_to_be_refunded(agent, office, road):
    order = office.paid_order()
    agent.approve(request(agent, order).id)
    if road == "reopen":
        office.put(f"orders/{order}", status="cancelled")
    tool, arguments = {
        "reopen": ("orders_update", {"order": order, "status": "processing"}),
        "complete": ("orders_update", {"order": order, "status": "completed"}),
        "bulk": ("orders_bulk_update", {"orders": [order], "status": "completed"}),
        "track": ("order_tracking_add", {"order": order, "number": "1Z999AA10123456784", "carrier": "UPS"}),
    }[road]
    proposal = propose(agent, tool, **arguments)
    assert "both the goods and the money" in warned(proposal)
    assert agent.approve(proposal.id).state == "awaiting_review"


def test_a_smaller_request_only_warns_and_cancelling_says_what_is_requested(agent, office):
    def status(name):
        proposal = propose(agent, "orders_update", order=order, status=name)
        agent.reject(proposal.id)
        return proposal

    order = office.paid_order()
    assert "Request its refund next." in sentences(status("cancelled").plan.records[0])
    agent.approve(request(agent, order, amount="10").id)
    assert status("completed").plan.records[0].has(PartOfRefundRequested)
    said = "A refund of $10.00 is requested already. Request the other $40.00 next."
    assert said in sentences(status("cancelled").plan.records[0])
    agent.approve(request(agent, order).id)
    cancelled = status("cancelled")
    assert "Its refund is requested already." in sentences(cancelled.plan.records[0])
    assert Action.TAKE_OFFER not in cancelled.actions


def test_what_is_owed_is_listed_beside_what_is_requested(team, agent):
    agent.approve(request(agent, "1049", amount="10").id)
    assert listed(team, "1049") == {"refund_requested": "$10.00", "refund_due": "$54.87"}


@pytest.mark.parametrize("for_ever", [False, True])
def test_a_request_is_listed_though_its_order_is_trashed_or_deleted(team, agent, office, toolbox, for_ever):
    order = office.paid_order()
    agent.approve(request(agent, order).id)
    toolbox.api.delete(f"wc/v3/orders/{order}", params={"force": for_ever}).raise_for_status()
    assert listed(team, order) == {"refund_requested": "$50.00"}

    at = open_page(team, "attention", "approver")
    at.session_state["attention-reason"] = "refund_requested"
    at = open_row(at.run(), 0)
    assert not [row for row in rows(press(at, "Close them on")) if order in row.label]
    assert listed(team, order) == {}


def test_attention_closes_no_request_whose_order_is_in_the_store(team, agent):
    agent.approve(request(agent, items=MUG).id)
    attention = team.as_user("approver").attention
    [item] = (x.item for x in attention.read_now("shop").items if (x.item.number, x.item.reason) == ASKED)
    with pytest.raises(Conflict, match="on its card"):
        attention.close("shop", item)
    assert not item.is_gone and "refund_requested" in listed(team, "1042")


def test_a_request_that_a_restore_has_lost_is_shown_from_the_notes(team, agent):
    agent.approve(request(agent, items=MUG).id)
    with team.services.db.write() as session:
        session.exec(delete(RefundRequestRow))
    first = "Refund request 1: $21.45. Reason: Broken"
    assert first in team.as_user("agent").search.card("shop", Reference("order", "1042")).text
    again = request(agent, items=MUG)
    assert first in warned(again) and again.plan.records[0].changes[0].label == "Refund request 2"
    assert agent.approve(again.id).state == "awaiting_review"
