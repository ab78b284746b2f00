"""What the console reads from the states that Stripe's and ShipStation's plugins leave on an order."""

import os
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from tests.support.api import as_meta, meta
from tests.support.plugin_events import DemoPlugins, RealPlugins
from woo_assist.lookup.attention import read_attention
from woo_assist.lookup.facts import read_facts
from woo_assist.lookup.orders import find_order
from woo_assist.shop.effects.payments import ChargesBuyer, PaymentKept, ReleasesAuthorisation

UPS, OTHER = "1Z999AA10123456784", "1Z999AA10123456795"


@pytest.fixture
def plugins(request, store_url, api):
    if "WOO_CONTRACT_URL" not in os.environ:
        return DemoPlugins(request.getfixturevalue("shop"))
    if not (secret := os.environ.get("WOO_CONTRACT_STRIPE_WEBHOOK_SECRET")):
        pytest.skip("WOO_CONTRACT_STRIPE_WEBHOOK_SECRET is not set")
    return RealPlugins(store_url, api, secret)


@pytest.fixture
def card_order(buy, plugins):
    def place(*, captured=True):
        id = buy("pending", payment_method="stripe", payment_method_title="Card")["id"]
        plugins.charge(id, captured=captured)
        return id

    return place


@pytest.fixture
def facts(toolbox):
    def read(id):
        context = toolbox.context()
        return toolbox.wait(read_facts(toolbox.wait(find_order(f"id:{id}", context)), context))

    return read


@pytest.mark.parametrize(("status", "after"), [("processing", "paid"), ("completed", "paid"), ("cancelled", "unpaid")])
def test_an_authorisation_is_captured_or_released_by_the_status(api, card_order, facts, status, after):
    id = card_order(captured=False)
    assert (facts(id).payment.state, facts(id).order.status) == ("authorised", "on-hold")
    api.change(f"orders/{id}", status=status)
    assert facts(id).payment.state == after


@pytest.mark.parametrize(("lost", "state", "kept"), [(True, "charged_back", 0), (False, "paid", Decimal("42.90"))])
def test_a_dispute_from_its_opening_to_its_end(api, plugins, card_order, facts, lost, state, kept):
    id = card_order()
    assert facts(id).payment.state == "paid"
    plugins.open_dispute(id)
    disputed = facts(id)
    assert (disputed.payment.state, disputed.payment.dispute.note) == ("disputed", disputed.latest_notes[0])
    plugins.close_dispute(id, lost=lost)
    assert (facts(id).payment.state, facts(id).payment.kept) == (state, kept)
    api.change(f"orders/{id}", status="cancelled")
    assert (facts(id).payment.state, facts(id).payment.kept) == (state, kept)


def test_a_fraud_review_is_no_dispute(plugins, card_order, facts):
    id = card_order()
    plugins.open_review(id)
    assert (facts(id).payment.state, facts(id).payment.dispute) == ("held", None)


@pytest.mark.parametrize("amount", ["10.00", "42.90"])
def test_a_refund_made_at_stripe_is_sent_until_it_fails(api, plugins, card_order, facts, amount):
    id = card_order()
    plugins.refund_in_dashboard(id, amount)
    assert [(each.amount, each.state) for each in facts(id).payment.refunds] == [(Decimal(amount), "sent")]
    plugins.fail_refund(id)
    failed = facts(id)
    assert (failed.order.status, failed.payment.refunds) == ("processing", ())
    assert failed.payment.failed_refund.amount == Decimal(amount)


def test_shipstation_ships_an_order_in_two_parts(plugins, card_order, facts):
    id = card_order()
    plugins.ship(id, UPS, 1)
    part = facts(id).delivery
    assert (str(part), [quantity for _, quantity in part.to_ship]) == (f"partly shipped (UPS {UPS})", [1])
    plugins.ship(id, OTHER, 1)
    assert (str(facts(id).delivery), facts(id).order.status) == (f"shipped (UPS {UPS}, UPS {OTHER})", "completed")


def applied(toolbox, plan):
    (result,) = toolbox.apply(plan)
    assert (result.state, [each.text for each in result.observed]) == ("applied", [])


@pytest.mark.parametrize(
    ("status", "effect", "after"),
    [("processing", ChargesBuyer, "paid"), ("cancelled", ReleasesAuthorisation, "unpaid")],
)
def test_the_preview_of_an_authorised_order_comes_about(toolbox, card_order, facts, status, effect, after):
    id = card_order(captured=False)
    plan = toolbox.plan("orders_update", order=f"id:{id}", status=status)
    assert plan.records[0].has(effect) and not plan.records[0].offer
    applied(toolbox, plan)
    assert facts(id).payment.state == after


def test_cancelling_a_captured_payment_moves_no_money(toolbox, card_order, facts):
    id = card_order()
    plan = toolbox.plan("orders_update", order=f"id:{id}", status="cancelled")
    assert plan.records[0].has(PaymentKept)
    applied(toolbox, plan)
    assert facts(id).payment.kept == Decimal("42.90")


def test_a_dispute_after_the_preview_stops_a_replacement(toolbox, plugins, card_order, mug):
    id = card_order()
    plan = toolbox.plan("orders_create", for_order=f"id:{id}", items=[{"sku": f"id:{mug}"}], reason="Lost")
    plugins.open_dispute(id)
    assert [result.state for result in toolbox.apply(plan)] == ["stale"]


def test_a_hold_is_the_consoles_own_only_where_it_made_it(api, toolbox, card_order, facts):
    id = card_order()
    applied(toolbox, toolbox.plan("orders_update", order=f"id:{id}", status="on-hold"))
    assert facts(id).payment.state == "paid"
    api.change(f"orders/{id}", status="failed")
    assert facts(id).payment.state == "held"


def test_attention_finds_a_failed_refund_among_the_orders_that_changed(toolbox, plugins, card_order):
    id = card_order()
    plugins.refund_in_dashboard(id, "10.00")
    plugins.fail_refund(id)
    items = toolbox.wait(read_attention(toolbox.context())).items
    assert [(each.reason, each.amount) for each in items if each.order_id == id] == [("refund_failed", "$10.00")]


def test_a_time_in_utc_bounds_a_list_by_its_last_change(api, buy):
    order = buy()
    changed = datetime.fromisoformat(order["date_modified_gmt"])
    for bound, seconds, is_listed in (("after", -60, True), ("after", 60, False), ("before", 60, True)):
        moment = {f"modified_{bound}": f"{(changed + timedelta(seconds=seconds)).isoformat()}Z"}
        assert (order["id"] in api.ids("orders", orderby="modified", **moment)) is is_listed


@pytest.mark.parametrize(
    ("status", "template"), [("completed", "customer_completed_renewal_order"), ("failed", "customer_renewal_invoice")]
)
def test_a_renewal_is_emailed_with_the_usual_email_off(api, toolbox, subscribe, renew, mail_to, status, template):
    order = api.read(renew(subscribe()[0], "processing"))
    toolbox.refresh_profile()
    switch, before = f"settings/email_customer_{status}_order/enabled", len(mail_to(order["billing"]["email"]))
    api.change(switch, value="no")
    try:
        plan = toolbox.plan("orders_update", order=f"id:{order['id']}", status=status)
        toolbox.apply(plan)
    finally:
        api.change(switch, value="yes")
    assert [each.values["template"] for each in plan.records[0].effects if each.code == "emails_customer"] == [template]
    assert len(mail_to(order["billing"]["email"])) == before + 1


def test_a_plugins_house_number_is_copied_to_a_replacement_and_cleared_by_a_new_street(api, toolbox, buy, mug, facts):
    id = buy(meta_data=as_meta({"_shipping_number": "482", "_shipping_tracking_code": "AB1"}))["id"]
    asked = {"for_order": f"id:{id}", "items": [{"sku": f"id:{mug}"}], "reason": "Lost"}
    applied(toolbox, toolbox.plan("orders_create", **asked))
    assert [str(each) for each in facts(id).made[0].order.shipping.added] == ["Number: 482"]
    applied(toolbox, toolbox.plan("orders_update", order=f"id:{id}", shipping={"address_1": "9 New Road"}))
    assert meta(api.read(f"orders/{id}")).get("_shipping_number", "") == ""
