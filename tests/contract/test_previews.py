"""What a preview predicts of shipments, subscriptions, mail and addresses comes about, and nothing else does."""

import pytest

from tests.support.api import as_meta
from tests.support.orders import sentences


@pytest.fixture
def propose(toolbox):
    def plan(path, **changes):
        toolbox.refresh_profile()
        return toolbox.plan("orders_update", order=f"id:{path.partition('/')[2]}", **changes)

    return plan


def effects(plan):
    return " ".join(sentences(plan.records[0]))


def applied(toolbox, plan):
    (result,) = toolbox.apply(plan)
    assert (result.state, [each.text for each in result.observed]) == ("applied", [])
    return result


@pytest.mark.parametrize(
    ("status", "foretold", "after"),
    [
        ("cancelled", "Ends subscription #{} on 10 Jan 2099", "pending-cancel"),
        ("on-hold", "Pauses subscription #{}", "on-hold"),
    ],
)
def test_what_follows_for_a_subscription_is_foretold_and_confirmed(
    api, toolbox, subscribe, propose, status, foretold, after
):
    path, first = subscribe()
    plan, id = propose(first, status=status), api.read(path)["id"]
    assert foretold.format(id) in effects(plan)
    assert f"subscription #{id} changed from Active" in applied(toolbox, plan).detail
    assert api.read(path)["status"] == after


def test_cancelling_a_renewal_leaves_its_subscription(api, toolbox, subscribe, renew, propose):
    path, _ = subscribe()
    plan = propose(renew(path, "processing"), status="cancelled")
    assert "Does not end subscription" in effects(plan)
    applied(toolbox, plan)
    assert api.read(path)["status"] == "active"


def test_a_fulfillment_warns_a_cancellation_and_makes_a_waiting_address_stale(api, toolbox, needs, buy, propose):
    needs("fulfillments")
    order = buy()
    path = f"orders/{order['id']}"
    moving = propose(path, shipping={"address_1": "9 New Road"})
    parcel = {"_items": [{"item_id": order["line_items"][0]["id"], "qty": 2}], "_tracking_number": "1Z1"}
    api.create(f"{path}/fulfillments", status="fulfilled", meta_data=as_meta(parcel | {"_shipment_provider": "ups"}))
    assert "has shipped (UPS 1Z1)" in effects(propose(path, status="cancelled"))
    assert [result.state for result in toolbox.apply(moving)] == ["stale"]


def test_any_new_note_by_a_person_makes_completing_stale(api, toolbox, buy, propose):
    path = f"orders/{buy()['id']}"
    plan = propose(path, status="completed")
    api.create(f"{path}/notes", note="Nie wysyłać!", added_by_user=True)
    assert [result.state for result in toolbox.apply(plan)] == ["stale"]
    assert "Nie wysyłać!" in effects(propose(path, status="completed"))
    plan = propose(path, status="completed")
    api.create(f"{path}/notes", note="Synced by a plugin")
    applied(toolbox, plan)


def test_a_point_of_sale_order_gets_a_receipt_and_none_of_the_usual_mail(toolbox, buy, propose, mail_to):
    if not toolbox.store.at_least(10, 6):
        pytest.skip("older stores mail these too")
    order = buy("pending", created_via="pos-rest-api")
    plan = propose(f"orders/{order['id']}", status="completed")
    assert "(“POS completed order”)" in effects(plan) and "staff" not in effects(plan)
    applied(toolbox, plan)
    assert ["in-store" in subject for subject in mail_to(order["billing"]["email"])] == [True]


@pytest.mark.parametrize("postcode", [{}, {"postcode": ""}])
def test_nothing_of_an_old_address_stays_unannounced(api, toolbox, buy, propose, postcode):
    path = f"orders/{buy()['id']}"
    plan = propose(
        path, shipping={"address_1": "1 Marina Walk", "city": "Hong Kong", "country": "Hong Kong", **postcode}
    )
    assert "“Apt 2” stays from the old address." in effects(plan)
    applied(toolbox, plan)
    assert [api.read(path)["shipping"][name] for name in ("country", "state", "postcode")] == ["HK", "", ""]


def test_a_state_is_named_and_a_new_region_only_where_there_is_one(buy, propose):
    athens = {"address_1": "1 Ermou", "city": "Athens", "state": "I", "country": "GR"}
    path = f"orders/{buy(shipping=athens)['id']}"
    plan = propose(path, shipping={"city": "Chania", "state": "Crete"})
    assert ("Attica", "Crete") in [(change.before.text, change.after.text) for change in plan.records[0].changes]
    assert "new region" in effects(plan) and "“1 Ermou” stays" in effects(plan)
    assert "region" not in effects(propose(path, shipping={"address_1": "2 Akti", "city": "Piraeus"}))


def test_a_paused_subscription_ends_at_once_with_its_first_order(api, toolbox, subscribe, propose):
    path, first = subscribe()
    applied(toolbox, propose(first, status="on-hold"))
    plan = propose(first, status="cancelled")
    assert " at once." in effects(plan)
    applied(toolbox, plan)
    assert api.read(path)["status"] == "cancelled"


def test_only_the_last_renewal_pauses_its_subscription(api, toolbox, subscribe, renew, propose):
    path, _ = subscribe()
    earlier, last = renew(path, "processing"), renew(path, "processing")
    for renewal, after in (earlier, "active"), (last, "on-hold"):
        plan = propose(renewal, status="failed")
        assert ("Pauses subscription" in effects(plan)) is (after == "on-hold")
        toolbox.apply(plan)
        assert api.read(path)["status"] == after
