"""The reply on an order's card, and a team's own wording."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from tests.support.api import as_meta
from tests.support.orders import call, make_order
from tests.support.team import tune
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.shop.plan import Call
from woo_assist.tickets.playbooks.resolution import Blanks
from woo_assist.tickets.wording import SavedReply, checked, gaps_in, preview
from woo_assist.values import Reference


def card_of(console, number, store="demo", user="demo"):
    return console.as_user(user).chat.ask(store, f"/order {number}").cards[0]


def test_the_reply_fits_the_orders_state_and_holds_no_private_note(console):
    fitting = {
        1017: "Hello Ann,\n\nYour order #1017 left us on",
        1042: "is being prepared",
        1046: "We refunded $61.95",
        1049: "has been cancelled",
        1390: "is for collection",
        1394: "bank transfer of $219.00",
        1395: "/order-pay/1395/?pay_for_order=true&key=wc_order_",
        1397: "is waiting for its payment",
    }
    for number, words in fitting.items():
        card = card_of(console, number)
        assert words in card.reply.text and card.reply.text.endswith("Juniper Trail Supply (demo)")
        assert not gaps_in(card.reply.text) and card.reply.text in card.text
        assert not any(note.text in card.reply.model_dump_json() for note in card.notes if not note.to_customer)
    assert card_of(console, 1200).reply is None


def test_every_shipped_paragraph_can_be_saved_as_it_is_and_previewed(console):
    paragraphs = console.as_user().replies.paragraphs()
    assert len({each.name for each in paragraphs}) == len(paragraphs) > 100
    assert all(preview(checked(each), None) and not gaps_in(preview(each, None)) for each in paragraphs)


def test_a_changed_address_is_confirmed(console):
    approvals = console.as_user().approvals
    move = Call(tool="orders_update", arguments={"order": "1042", "shipping": {"address_1": "9 Dock Road"}})
    approvals.approve(approvals.propose("demo", move, words="").id)
    reply = card_of(console, 1042).reply
    assert "will now go to:\nAnn Lee, 9 Dock Road" in reply.text


@pytest.mark.parametrize(("days_later", "is_told"), [(0, True), (10, False)])
def test_tracking_recorded_after_the_day_of_completion_gives_no_day_of_leaving(team, toolbox, days_later, is_told):
    order = make_order(toolbox, "completed")
    recorded = datetime.fromisoformat(f"{order['date_completed_gmt']}Z") + timedelta(days=days_later)
    # An odd second, since midnight in UTC is read as a day that staff picked.
    parcel = {"tracking_provider": "ups", "tracking_number": "1Z1", "date_shipped": int(recorded.timestamp()) | 1}
    call(toolbox, "PUT", f"orders/{order['id']}", meta_data=as_meta({"_wc_shipment_tracking_items": [parcel]}))
    reply = card_of(team, order["number"], "shop", "agent").reply
    assert ("UPS 1Z1 https://www.ups.com/" in reply.text, "left us on" in reply.text) == (True, is_told)


def test_a_pause_outdates_the_orders_card_and_has_its_reply(team, toolbox):
    order, approvals = toolbox.api.get("wc/v3/subscriptions/401").json()["parent_id"], team.as_user("admin").approvals
    tune(team, write_rules={"subscriptions_update": "straight_through"})
    before = card_of(team, order, "shop", "agent")
    pause = Call(tool="subscriptions_update", arguments={"id": "401", "action": "pause"})
    assert approvals.approve(approvals.propose("shop", pause, words="").id).state == "applied"
    assert Reference("subscription", "401") in approvals.last_changed("shop", before.records())
    assert "Your subscription #401 is paused" in card_of(team, order, "shop", "agent").reply.text


def test_a_subscription_that_the_store_put_on_hold_is_not_called_paused(team, toolbox):
    toolbox.api.put("wc/v3/subscriptions/401", json={"status": "on-hold"}).raise_for_status()
    assert "subscription" not in card_of(team, 1214, "shop", "agent").reply.text


def test_a_stores_letter_stands_in_for_the_teams_and_that_for_the_built_reply(team):
    admin = team.as_user("admin")
    admin.replies.save(SavedReply("Not yet shipped", "Soon, {first_name}.", "not_yet_shipped"))
    admin.replies.save(SavedReply("Noch nicht", "{{ Order Date }}\n{sign_off}", "not_yet_shipped", "de-DE"), "shop")
    admin.stores.set_options("shop", sign_off="Ihr Laden")

    assert card_of(team, 1042, "demo", "agent").reply.text == "Soon, Ann."
    ready = card_of(team, 1042, "shop", "agent").reply
    day, sign_off = ready.text.splitlines()
    assert (day.split()[0][-1], sign_off) == (".", "Ihr Laden")
    assert [each.saved_reply for each in admin.replies.for_order("shop", ready)] == [
        "Noch nicht",
        "",
        "Not yet shipped",
    ]
    with pytest.raises(Conflict, match="already a reply"):
        admin.replies.save(SavedReply("NOT YET SHIPPED", "Twice."))
    admin.replies.remove("not yet shipped")
    assert "is being prepared" in card_of(team, 1042, "demo", "agent").reply.text


def test_a_stores_paragraph_stands_in_for_the_teams_and_that_for_the_shipped(team):
    replies = team.as_user("admin").replies
    team.as_user("admin").stores.set_rules("shop", {"dispatch_days": 2})
    [shipped] = [each for each in replies.paragraphs() if each.paragraph == "leaves_by"]
    replies.save(replace(shipped, text="Ours leaves by {day}."), replacing=shipped)
    [teams] = [each for each in replies.paragraphs("shop") if each.level == "team"]
    replies.save(replace(teams, text="Versand bis {day}.", language="de"), "shop", replacing=teams)

    assert "is being prepared. Ours leaves by " in card_of(team, 1400, "demo", "agent").reply.text
    assert re.search(r"Versand bis \d+\. ", card_of(team, 1400, "shop", "agent").reply.text)
    with pytest.raises(Conflict, match="changed this reply"):
        replies.save(replace(shipped, text="From a form left open."), replacing=shipped)
    replies.remove(shipped.name, paragraph="leaves_by")
    assert shipped in replies.paragraphs() and not replies.list("shop")


def test_a_missing_fact_is_marked_and_a_value_is_never_read_as_a_placeholder():
    reply = SavedReply("Any", "Hi {first_name}\nSent on {shipped_date?}.\n{tracking}")
    assert reply.filled(Blanks.of(first_name="{pay_link}", pay_link="x")) == "Hi {pay_link}\n[missing: tracking]"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": "{firstname}"}, "Did you mean {first_name}"),
        ({"text": "{amount}", "paragraph": "greeting"}, "no placeholder"),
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
    failed, collected = (card_of(team, id, "shop", "agent").reply.text for id in (1042, pickup["id"]))
    assert "has the status “Failed”" in failed and "pay" not in failed and "is for collection" in collected
