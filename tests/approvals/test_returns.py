"""A return or an exchange, from opening it to its outcome."""

from datetime import timedelta

import pytest

from tests.support.approvals import from_console, propose
from tests.support.orders import sentences
from woo_assist.approvals.follow_ups import CannotPropose
from woo_assist.approvals.proposal import Action
from woo_assist.errors import InvalidInput
from woo_assist.shop.effects.remedies import BuyerKeepsBoth, GivenTwice, GoodsNotBackYet
from woo_assist.tools.catalog import forms_of
from woo_assist.values import Reference


@pytest.fixture
def order(office):
    return office.paid_order(status="completed", shipping={"address_1": "1 Oak St", "country": "US", "state": "OR"})


@pytest.fixture
def mugs(office, order):
    sku = f"id:{office.get(f'orders/{order}')['line_items'][0]['product_id']}"
    return lambda quantity: [{"sku": sku, "quantity": quantity}]


@pytest.fixture
def send_back(agent, order):
    return lambda **arguments: propose(agent, "returns_update", **{"order": order, "reason": "Too small"} | arguments)


@pytest.fixture
def card(team, order):
    return lambda: team.as_user("agent").search.card("shop", Reference("order", order))


@pytest.fixture
def listed(team, order):
    def read():
        items = team.as_user("agent").attention.read_now("shop").items
        return [(each.item.reason, each.item.amount) for each in items if each.item.number == order]

    return read


def form(card, label):
    return next(each for each in forms_of(card()) if each.label == label)


def test_a_return_ends_in_a_refund_request(agent, office, order, mugs, send_back, card, listed):
    opened = send_back(items=mugs(1), shipping=True)
    assert opened.plan.summary == f"Open a return on order #{order}: 1 × Enamel mug, for a refund of $30.00"
    assert agent.approve(opened.id).state == "applied"
    assert office.notes(order, "Return 1: 1 × Enamel mug, for a refund of $30.00. Due back by")
    assert ("is due back by" in card().text, listed()) == (True, [])

    call = form(card, "Goods received").call({"reason": "Unused"})
    received = agent.approve(agent.propose("shop", call, words="").id)
    assert listed() == [("return_received", "$30.00")]
    assert form(card, "Refund the return").call({}) == received.offers[0].offer.call
    assert agent.approve(agent.take_offer(received.id).id).state == "applied"
    assert ([row.state for row in card().returns], listed()) == (["done"], [("refund_requested", "$30.00")])

    agent.approve(propose(agent, "refunds_request", order=order, mark="withdrawn", reason="Wrong").id)
    assert listed() == [("return_received", "$30.00")]
    office.refund(order, "50")
    assert listed() == []


def test_only_what_came_back_is_refunded(agent, mugs, send_back):
    agent.approve(send_back(items=mugs(2)).id)
    received = send_back(mark="received", items=mugs(1))
    outcome = agent.take_offer(received.id)
    assert outcome.plan.records[0].changes[0].after.text == "$20.00"
    assert [agent.approve(each.id).state for each in (received, outcome)] == ["applied", "applied"]


def test_an_exchange_ends_in_a_free_order(agent, admin, office, order, mugs, send_back, card, listed):
    other = office.product(stock=3, price="25")
    opened = send_back(items=mugs(1), instead=[f"id:{other}"])
    assert any("costs $5.00 more, which is not charged" in each for each in sentences(opened.plan.records[0]))
    agent.approve(opened.id)
    outcome = agent.take_offer(agent.approve(send_back(mark="received").id).id)
    assert not outcome.plan.records[0].has(GivenTwice) and office.stock(other) == 3
    assert (agent.approve(outcome.id).state, listed()) == ("awaiting_review", [("return_received", "$20.00")])
    admin.approve(outcome.id)
    (made,) = office.get("orders", parent=order)
    assert (office.stock(other), listed(), card().returns[0].state) == (2, [], "done")
    with pytest.raises(CannotPropose, match="no return 1 that is owed an exchange"):
        agent.propose("shop", outcome.plan.records[0].call, words="")
    office.put(f"orders/{made['id']}", status="cancelled")
    assert (listed(), card().returns[0].state) == ([("return_received", "$20.00")], "received")


@pytest.mark.parametrize(("ending", "days_later"), [("cancelled", 20), ("trash", 1)])
def test_an_exchange_whose_order_is_dropped_is_owed_again_with_no_card_opened(
    admin, office, shop, clock, order, mugs, listed, ending, days_later
):
    admin.approve(propose(admin, "returns_update", order=order, reason="Small", items=mugs(1), instead=mugs(1)).id)
    received = admin.approve(propose(admin, "returns_update", order=order, mark="received", reason="Back").id)
    assert admin.approve(admin.take_offer(received.id).id).state == "applied"
    (made,) = office.get("orders", parent=order)
    clock.advance(days=days_later)
    assert listed() == []
    with shop.writing() as store:
        store.orders[made["id"]].status, store.orders[made["id"]].modified = ending, clock()
    assert listed() == [("return_received", "$20.00")]


def test_an_exchange_that_was_sent_ahead_is_finished_by_its_goods(agent, admin, order, mugs, send_back, card):
    agent.approve(send_back(items=mugs(1), instead=mugs(1)).id)
    ahead = propose(admin, "orders_create", for_order=order, items=mugs(1), reason="Exchange", for_return=1)
    assert ahead.plan.records[0].has(GoodsNotBackYet) and admin.approve(ahead.id).state == "applied"
    assert send_back(mark="closed").plan.records[0].has(BuyerKeepsBoth)
    received = agent.approve(send_back(mark="received").id)
    assert (Action.TAKE_OFFER in received.actions, card().returns[0].state) == (False, "done")


def test_an_overdue_return_is_listed_until_it_gets_more_time_or_is_closed(agent, clock, mugs, send_back, card, listed):
    agent.approve(send_back().id)
    clock.advance(days=14)
    assert listed() == []
    clock.advance(days=1)
    assert (listed(), "was due back by" in card().text) == ([("return_overdue", "$40.00")], True)
    agent.approve(send_back(number=1, last_day=str((clock() + timedelta(days=3)).date())).id)
    assert listed() == []
    clock.advance(days=5)
    assert agent.approve(send_back(mark="closed", reason="She keeps them").id).state == "applied"
    assert (listed(), card().returns[0].state, card().refund_requests) == ([], "closed", ())


def test_goods_in_a_return_are_not_given_again_unreviewed(agent, order, mugs, send_back):
    agent.approve(send_back(items=mugs(1)).id)
    with pytest.raises(CannotPropose, match=r"Only 1 of Enamel mug can still come back.* Return 1"):
        send_back(items=mugs(2))
    for again in send_back(items=mugs(1)), propose(agent, "refunds_request", order=order, reason="Broken"):
        assert agent.approve(again.id).state == "awaiting_review"


def test_a_lost_answer_is_settled_by_its_note_and_undo_closes_it(agent, host, mugs, send_back, card):
    opened = send_back(items=mugs(1))
    host.on("POST", when=from_console).drop()
    assert (agent.approve(opened.id).state, card().returns) == ("unknown", ())
    host.rules.clear()
    assert (agent.look_again(opened.id).state, card().returns[0].state) == ("applied", "awaited")
    assert (agent.approve(agent.undo(opened.id).id).state, card().returns[0].state) == ("applied", "closed")


def test_what_cannot_be_returned_is_refused(office, mugs, send_back, card):
    sold_out = f"id:{office.product(stock=0)}"
    refused = {
        "has only 2": {"items": mugs(3)},
        "within a year": {"items": mugs(1), "last_day": "2020-01-01"},
        "is out of stock": {"items": mugs(1), "instead": [sold_out]},
        "no such return": {"mark": "received"},
        "cannot be changed": {"number": 1, "instead": mugs(1)},
        "no payment recorded": {"order": "1394", "items": [office.get("orders/1394")["line_items"][0]["sku"]]},
    }
    for reason, arguments in refused.items():
        with pytest.raises(CannotPropose, match=reason):
            send_back(**arguments)
    mixed = [{"sku": "A", "quantity": 1, "instead": "B"}, {"sku": "C", "quantity": 1}]
    typed = {"items": mixed, "reason": "Too small", "sku": "", "last_day": None, "shipping": False}
    with pytest.raises(InvalidInput, match="either a refund or an exchange"):
        form(card, "Return or exchange").call(typed)
