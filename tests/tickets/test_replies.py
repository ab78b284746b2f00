"""Saved replies, as they stand on an order's card."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import get_args

import pytest

from tests.support.api import as_meta
from tests.support.orders import call, make_order
from tests.support.team import tune
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.lookup.reply_values import ReplyFacts, Situation
from woo_assist.shop.plan import Call
from woo_assist.tickets.replies import EXAMPLE, HOLE, SavedReply, checked
from woo_assist.values import Reference


def card_of(console, number, store="demo", user="demo"):
    return console.as_user(user).chat.ask(store, f"/order {number}").cards[0]


def test_the_fitting_reply_is_whole_and_holds_no_note(console):
    fitting = {
        1042: "Not yet shipped",
        1046: "Refunded",
        1049: "Cancelled",
        1390: "Order status",
        1394: "Awaiting a transfer",
        1395: "Payment failed",
        1397: "Awaiting payment",
    }
    cards = {number: card_of(console, number) for number in fitting}
    assert {number: card.reply.name for number, card in cards.items()} == fitting
    for card in cards.values():
        assert card.reply.text.startswith("Hello ") and card.reply.text.endswith("Juniper Trail Supply (demo)")
        assert not HOLE.search(card.reply.text) and card.reply.text in card.text
        assert not any(note.text in card.reply_facts.model_dump_json() for note in card.notes)
    assert "/order-pay/1395/?pay_for_order=true&key=wc_order_" in cards[1395].reply.text
    assert (cards[1042].reply_facts.pay_link, card_of(console, 1200).reply) == ("", None)


def test_each_situation_has_a_shipped_reply_that_the_example_fills(console):
    shipped = console.as_user().replies.list()
    assert [reply.situation for reply in shipped] == list(get_args(Situation))
    assert not any(HOLE.search(checked(reply).filled(EXAMPLE, None)) for reply in shipped)


def test_a_changed_address_is_confirmed(console):
    approvals = console.as_user().approvals
    move = Call(tool="orders_update", arguments={"order": "1042", "shipping": {"address_1": "9 Dock Road"}})
    approvals.approve(approvals.propose("demo", move, words="").id)
    reply = card_of(console, 1042).reply
    assert reply.name == "Address changed" and "9 Dock Road" in reply.text


@pytest.mark.parametrize(("days_later", "is_told"), [(0, True), (10, False)])
def test_tracking_recorded_after_the_day_of_completion_gives_no_day_of_leaving(team, toolbox, days_later, is_told):
    order = make_order(toolbox, "completed")
    recorded = datetime.fromisoformat(f"{order['date_completed_gmt']}Z") + timedelta(days=days_later)
    # An odd second, since midnight in UTC is read as a day that staff picked.
    parcel = {"tracking_provider": "ups", "tracking_number": "1Z1", "date_shipped": int(recorded.timestamp()) | 1}
    call(toolbox, "PUT", f"orders/{order['id']}", meta_data=as_meta({"_wc_shipment_tracking_items": [parcel]}))
    reply = card_of(team, order["number"], "shop", "agent").reply
    assert (reply.name, "1Z1" in reply.text, "It left us on" in reply.text) == ("Shipped", True, is_told)


def test_a_pause_outdates_the_orders_card_and_has_its_reply(team, toolbox):
    order, approvals = toolbox.api.get("wc/v3/subscriptions/401").json()["parent_id"], team.as_user("admin").approvals
    tune(team, write_rules={"subscriptions_update": "straight_through"})
    before = card_of(team, order, "shop", "agent")
    pause = Call(tool="subscriptions_update", arguments={"id": "401", "action": "pause"})
    assert approvals.approve(approvals.propose("shop", pause, words="").id).state == "applied"
    assert Reference("subscription", "401") in approvals.last_changed("shop", before.records())
    assert "Your subscription #401 is paused." in card_of(team, order, "shop", "agent").reply.text


def test_a_subscription_that_the_store_put_on_hold_is_not_called_paused(team, toolbox):
    toolbox.api.put("wc/v3/subscriptions/401", json={"status": "on-hold"}).raise_for_status()
    assert card_of(team, 1214, "shop", "agent").reply.name == "Shipped"


def test_a_stores_reply_stands_in_for_the_teams_and_that_for_the_shipped(team):
    admin = team.as_user("admin")
    [shipped] = [reply for reply in admin.replies.list() if reply.name == "Not yet shipped"]
    admin.replies.save(replace(shipped, text="Soon, {first_name}."), replacing=shipped)
    admin.replies.save(SavedReply("Noch nicht", "{{ Order Date }}\n{sign_off}", "not_yet_shipped", "de-DE"), "shop")
    admin.stores.set_options("shop", sign_off="Ihr Laden")

    assert card_of(team, 1042, "demo", "agent").reply.text == "Soon, Ann."
    day, sign_off = card_of(team, 1042, "shop", "agent").reply.text.splitlines()
    assert (day.split()[0][-1], sign_off) == (".", "Ihr Laden")
    with pytest.raises(Conflict, match="changed this reply"):
        admin.replies.save(replace(shipped, text="From a form left open."), replacing=shipped)
    with pytest.raises(Conflict, match="already a reply"):
        admin.replies.save(SavedReply("SHIPPED", "Twice."))
    admin.replies.remove("not yet shipped")
    assert shipped in admin.replies.list()


def test_a_missing_fact_is_marked_and_a_value_is_never_read_as_a_placeholder():
    reply = SavedReply("Any", "Hi {first_name}\nSent on {shipped_date?}.\n{tracking}")
    assert reply.filled(ReplyFacts(first_name="{pay_link}", pay_link="x"), None) == "Hi {pay_link}\n[missing: tracking]"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": "{firstname}"}, "Did you mean {first_name}"),
        ({"text": "{notes}"}, "no placeholder"),
        ({"text": "{store.__class__}"}, "no placeholder"),
        ({"text": "Hi {first_name"}, "brace"),
        ({"text": " "}, "needs a name and a text"),
        ({"language": "Klingon"}, "not a language"),
    ],
)
def test_a_reply_that_cannot_be_filled_is_refused(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        checked(replace(SavedReply("Any", "Hi"), **fields))


def test_a_paid_order_is_not_asked_to_pay_and_a_pickup_is_promised_no_delivery(team, toolbox):
    toolbox.api.put("wc/v3/orders/1042", json={"status": "failed"})
    pickup = make_order(toolbox, product={"id": 101}, shipping_lines=[{"method_id": "local_pickup"}])
    assert [card_of(team, id, "shop", "agent").reply.name for id in (1042, pickup["id"])] == ["Order status"] * 2
