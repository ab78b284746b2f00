"""The demo store's orders in the states that plugins leave: their cards, previews and rows all say the same."""

from decimal import Decimal

import pytest

from tests.support.api import as_meta
from tests.support.orders import call, make_order, make_product, sentences, warnings_of
from tests.support.team import add_store
from woo_assist.cards.index import read_cards
from woo_assist.demo.shop import stripe
from woo_assist.lookup.concerns import concerns_of
from woo_assist.lookup.facts import read_own_facts
from woo_assist.search.orders import search_orders
from woo_assist.shop.effects.orders import ClearsAddedFields, ParcelNotStopped, PartStillToShip
from woo_assist.shop.effects.payments import (
    BuyerWithdrew,
    ChargedBack,
    ChargesBuyer,
    DisputeOpen,
    GatewayMayAct,
    GatewayUnknown,
    HeldAfterPayment,
    NoMoneyMoves,
    PaymentKept,
)
from woo_assist.shop.effects.remedies import RefundToRequest
from woo_assist.shop.plan import Call
from woo_assist.tickets.requests import Request
from woo_assist.values import Reference
from woo_assist.woo.links import buyers_tracking_url
from woo_assist.woo.orders import Order
from woo_assist.woo.shipments import Shipment

LIVE_LABEL, VOIDED_LABEL, IN_A_NOTE = "9400111899223197428490", "9400111899223197428506", "1Z999AA10100035483"


def card(toolbox, id, family="order"):
    [shown] = read_cards(toolbox.run("show_cards", references=[{"family": family, "id": id}]).ui_structured)
    return shown


def status(toolbox, order, to):
    return toolbox.plan("orders_update", order=order, status=to).records[0]


@pytest.mark.parametrize(
    ("order", "first"),
    [
        ("951", "is authorised at Stripe, and has not been charged"),
        ("952", "The buyer has disputed this payment at Stripe."),
        ("953", "to the buyer. Nothing is owed."),
        ("954", "failed at the gateway (expired or canceled card). The buyer is still owed it."),
        ("956", "The store must answer by"),
        ("957", "On hold after payment."),
        ("960", "The buyer has withdrawn"),
    ],
)
def test_what_costs_money_is_first_on_the_card_and_reaches_the_model_and_the_rows(toolbox, order, first):
    shown = card(toolbox, order)
    assert first in shown.body().text.splitlines()[0]
    assert first in toolbox.run("orders_get", order=order).structured["concerns"][0]
    (row,) = toolbox.run("orders_list", search=order).structured["orders"]
    (hit,) = toolbox.wait(search_orders(order, toolbox.context())).rows
    assert row["concerns"] == hit.concerns[0] == shown.concerns[0].label


def test_a_lost_dispute_offers_no_way_to_pay_or_refund(toolbox):
    shown = card(toolbox, "953")
    assert (shown.payment.failure, shown.payment.pay_link, shown.refund_link, shown.warning) == ("", "", None, "")
    record = status(toolbox, "953", "cancelled")
    assert (record.has(ChargedBack), record.has(RefundToRequest), record.offer) == (True, False, None)
    assert card(toolbox, "greta.lind@example.com", "customer").spend == "$0.00"


@pytest.mark.parametrize(("order", "concern"), [("952", DisputeOpen), ("957", HeldAfterPayment)])
def test_a_dispute_or_a_hold_is_in_every_preview_that_gives_goods_or_money(toolbox, order, concern):
    sku = call(toolbox, "GET", f"orders/{order}")["line_items"][0]["sku"]
    plans = (
        toolbox.plan("orders_create", for_order=order, items=[{"sku": sku}], reason="Lost"),
        toolbox.plan("refunds_request", order=order, reason="Lost"),
        toolbox.plan("orders_update", order=order, status="completed"),
        toolbox.plan("orders_update", order=order, status="cancelled"),
    )
    assert all(plan.records[0].has(concern) for plan in plans)
    assert not (plans[-1].records[0].has(RefundToRequest) or plans[-1].records[0].offer)
    if concern is HeldAfterPayment:
        assert all("Zahlung zurückgebucht" in " ".join(warnings_of(plan.records[0])) for plan in plans)
        assert "Zahlung zurückgebucht" in card(toolbox, order).body().text


def test_a_hold_that_the_console_made_is_not_marked(toolbox):
    toolbox.apply(toolbox.plan("orders_update", order="1400", status="on-hold"))
    assert card(toolbox, "1400").concerns == ()
    call(toolbox, "PUT", "orders/1043", status="on-hold")
    assert [each.label for each in card(toolbox, "1043").concerns] == ["On hold after payment"]


@pytest.mark.parametrize("method", ["ppcp-gateway", "acme_pay"])
def test_the_consoles_own_cancellation_is_not_taken_for_the_gateways(toolbox, method):
    order = make_order(toolbox, payment_method=method, set_paid=True)["number"]
    toolbox.apply(toolbox.plan("orders_update", order=order, status="cancelled"))
    assert (card(toolbox, order).concerns, card(toolbox, order).owes_refund) == ((), True)


def test_a_change_of_status_makes_one_statement_about_the_money(toolbox):
    unknown = make_order(toolbox, payment_method="acme_pay")["number"]
    kinds = ChargesBuyer, GatewayMayAct, GatewayUnknown, NoMoneyMoves, PaymentKept
    for order, to, said in (
        ("951", "processing", ChargesBuyer),
        ("1400", "cancelled", PaymentKept),
        ("1400", "completed", NoMoneyMoves),
        (unknown, "cancelled", GatewayMayAct),
        (unknown, "completed", GatewayUnknown),
        (unknown, "on-hold", GatewayUnknown),
    ):
        record = status(toolbox, order, to)
        assert [kind for kind in kinds if record.has(kind)] == [said]
        assert ("No money moves" in " ".join(sentences(record))) is (said in (NoMoneyMoves, PaymentKept))


@pytest.mark.parametrize(
    ("order", "how"), [("955", "Pending at the gateway"), ("1047", "Recorded only"), ("1045", "Returned through")]
)
def test_a_refund_says_how_far_it_has_got(toolbox, order, how):
    assert card(toolbox, order).refunds[0].how.startswith(how)


@pytest.mark.parametrize(("order", "number"), [("958", LIVE_LABEL), ("959", IN_A_NOTE)])
def test_a_labels_number_and_one_in_a_note_are_shown_found_and_warned_of(team, toolbox, order, number):
    shown = team.as_user("agent").search.card("shop", Reference("order", order))
    assert [each.number for each in shown.tracking] == [number]
    assert number in shown.reply.text and VOIDED_LABEL not in shown.text
    assert [row.number for row in toolbox.wait(search_orders(number, toolbox.context())).rows] == [order]
    record = status(toolbox, order, "cancelled")
    assert record.has(ParcelNotStopped) and number in " ".join(warnings_of(record))


@pytest.mark.parametrize(
    ("carrier", "recorded", "link"),
    [
        ("OnTrac", "https://www.ontrac.com/t?n=D1", "https://www.ontrac.com/t?n=D1"),
        ("DHL", "https://www.dhl.de/x?piececode=D1", "https://www.dhl.de/x?piececode=D1"),
        ("UPS Ground", "", "https://www.ups.com/track?tracknum=D1"),
        ("DHL Paket", "", "https://www.dhl.de/de/privatkunden/dhl-sendungsverfolgung.html?piececode=D1"),
        ("DHL eCommerce", "", None),
    ],
)
def test_the_buyer_gets_the_link_that_the_store_recorded_or_else_the_carriers(carrier, recorded, link):
    assert buyers_tracking_url(Shipment(carrier, "D1", address=recorded)) == link


def test_completing_warns_of_a_part_shipment_and_of_a_withdrawal(toolbox):
    assert status(toolbox, "1379", "completed").has(PartStillToShip)
    assert (
        not toolbox.plan("order_tracking_add", order="1379", number="1Z2", complete=True)
        .records[0]
        .has(PartStillToShip)
    )
    assert status(toolbox, "960", "completed").has(BuyerWithdrew)
    assert not status(toolbox, "960", "cancelled").has(BuyerWithdrew)


def test_a_replacement_leaves_out_what_was_refunded_and_its_tracking_shows_on_the_first_order(team, toolbox):
    fleece, socks = call(toolbox, "GET", "orders/1400")["line_items"]
    lines = [{"id": each["id"], "quantity": 1, "refund_total": 1} for each in (fleece, socks)]
    call(toolbox, "POST", "orders/1400/refunds", line_items=lines)
    turn = team.as_user("agent").chat.ask("shop", "/replace 1400")
    assert turn.proposals[0].plan.summary.endswith(f"#1400: 1 × {socks['name']}")
    toolbox.apply(toolbox.plan("orders_create", for_order="1400", items=[{"sku": socks["sku"]}], reason="Lost"))
    (made,) = card(toolbox, "1400").linked
    call(toolbox, "PUT", f"orders/{made.id}", meta_data=as_meta({"_tracking_number": "1Z77"}))
    assert "1Z77" in card(toolbox, "1400").linked[0].details


def test_a_new_street_behind_a_replacement_leaves_the_old_house_number_out(toolbox):
    assert "Number: 482" in card(toolbox, "963").shipping_address
    asked = {"for_order": "963", "items": [{"sku": "TOWEL-PACK"}], "reason": "Lost"}
    (record,) = toolbox.plan("orders_create", **asked, shipping={"address_1": "Rua Nova 7"}).records
    assert record.has(ClearsAddedFields) and "482" not in str(record.payload)


def test_a_state_a_pickup_a_backorder_and_a_carriers_status_are_in_words(toolbox):
    greek = card(toolbox, "964")
    assert ("Athens, Attica 10563" in greek.shipping_address, greek.timeline[2].label) == (True, "Delivered")
    assert card(toolbox, "965").backordered == ("1 × Sleeping Pad",)
    call(toolbox, "PUT", "orders/1390", status="completed")
    collected = card(toolbox, "1390")
    assert collected.timeline[2].label == "Collected" and "tracking number" not in collected.text


@pytest.mark.parametrize(
    ("order", "told", "untold"),
    [
        ("952", "dispute", "put it right"),
        ("953", "$65.95", "put it right"),
        ("954", "did not go through", "prepared"),
        ("965", "waiting for stock of:\n1 × Sleeping Pad", "being prepared"),
    ],
)
def test_the_cards_reply_agrees_with_the_card(team, order, told, untold):
    reply = team.as_user("agent").search.card("shop", Reference("order", order)).reply.text
    assert told in reply and untold not in reply


def answered(team, toolbox, order, kind):
    inbox, buyer = team.as_user("agent").inbox, call(toolbox, "GET", f"orders/{order}")["billing"]["email"]
    return inbox.prepare(inbox.add("Hello", store="shop", sender=buyer).id, order=order, requests=[Request(kind=kind)])


def test_a_gateway_with_no_module_is_not_trusted_to_have_the_money_or_to_lack_it(team, toolbox):
    call(toolbox, "PUT", "orders/1042", payment_method="acme", status="on-hold")
    held = card(toolbox, "1042")
    assert "Marked as paid on" in held.text and "may also be only reserved" in held.concerns[0].text
    assert answered(team, toolbox, "1042", "refund_status").reply.blocked_by
    billing = {"email": "ann@example.com"}
    unheard = make_order(toolbox, "cancelled", make_product(toolbox), payment_method="acme", billing=billing)
    assert answered(team, toolbox, str(unheard["id"]), "payment").reply.blocked_by


def test_an_order_that_may_have_left_is_not_answered_with_its_status_alone(team, toolbox):
    call(toolbox, "PUT", "orders/1042", meta_data=[{"key": "_acme_barcode", "value": "3SMYPA987654321"}])
    reply = answered(team, toolbox, "1042", "delivery").reply
    assert reply.blocked_by and "prepared" not in reply.text and "3SMYPA" not in reply.text


def test_a_failed_refund_of_a_part_is_requested_again_for_that_part_alone(team, shop, toolbox):
    with shop.writing() as store:
        stripe.refund_in_dashboard(store, store.orders[959], Decimal(5))
        stripe.fail_refund(store, store.orders[959])
    ticket = answered(team, toolbox, "959", "refund_status")
    assert [Decimal(each.plan.records[0].payload["terms"]["amount"]) for each in ticket.proposals] == [5]
    assert "did not go through" in ticket.reply.text


def test_a_pending_refund_is_not_told_as_made_and_a_recorded_one_promises_nothing(team, toolbox):
    pending, recorded = (answered(team, toolbox, order, "refund_status").reply for order in ("955", "1047"))
    assert "is still processing it" in pending.text and "We refunded" not in pending.text
    assert recorded.blocked_by and "days" not in recorded.text


def test_a_reply_lists_no_refunded_item_and_gives_a_replacements_tracking(team, toolbox):
    fleece = call(toolbox, "GET", "orders/1379")["line_items"][1]
    call(
        toolbox,
        "POST",
        "orders/1379/refunds",
        line_items=[{"id": fleece["id"], "quantity": 1, "refund_total": 1}],
        api_refund=False,
    )
    toolbox.apply(toolbox.plan("orders_create", for_order="1379", items=[{"sku": "COMPASS"}], reason="Broken"))
    (made,) = card(toolbox, "1379").linked
    call(toolbox, "PUT", f"orders/{made.id}", meta_data=as_meta({"_tracking_number": "1Z77"}))
    text = answered(team, toolbox, "1379", "delivery").reply.text
    assert "1 × Summit Fleece" in text and "2 × Summit Fleece" not in text and "1Z77" in text


def test_a_reply_names_a_state_and_tells_of_a_collection(team, toolbox):
    call(toolbox, "PUT", "orders/1390", status="completed")
    assert "was for collection" in answered(team, toolbox, "1390", "delivery").reply.text
    athens = {"address_1": "3 Ermou", "city": "Athens", "state": "I", "postcode": "10563", "country": "GR"}
    approvals = team.as_user("admin").approvals
    move = Call(tool="orders_update", arguments={"order": "1042", "shipping": athens})
    assert approvals.approve(approvals.propose("shop", move, words="").id).state == "applied"
    assert "Athens, Attica 10563" in team.as_user("agent").search.card("shop", Reference("order", "1042")).reply.text


def test_a_status_that_means_paid_counts_as_spent(team, shop, toolbox):
    order = make_order(toolbox, "awaiting-pickup")
    buyer = Reference("customer", order["billing"]["email"])
    assert not order["date_paid_gmt"] and team.as_user("agent").search.card("shop", buyer).spend == "$0.00"
    add_store(team, "shop", shop, status_meanings={"awaiting-pickup": "paid"})
    assert team.as_user("agent").search.card("shop", buyer).spend == "$40.00"


def test_sales_say_when_they_mix_currencies(toolbox):
    assert "mixed_currencies" not in toolbox.run("analytics_orders", period="today").structured
    make_order(toolbox, product=make_product(toolbox), currency="SEK")
    for tool in ("analytics_orders", "analytics_products"):
        assert "some orders are in SEK" in toolbox.run(tool, period="today").summary


def test_a_row_for_the_model_has_the_buyers_note(toolbox):
    oldest = toolbox.run("orders_list", status="processing", sort="oldest").structured["orders"][0]
    waiting = toolbox.run("orders_attention", reason="unshipped").structured["orders"][0]
    assert oldest["number"] == waiting["number"] == "1042"
    assert "Please hold this" in oldest["customer_note"] and "Please hold this" in waiting["buyers_note"]


def test_at_most_one_in_twenty_ordinary_orders_carries_a_caution(toolbox):
    """The ordinary ones are all that the generator made, those with a story of their own too."""
    context = toolbox.context()
    pages = [
        toolbox.wait(toolbox.reader.rows(Order, "wc/v3/orders", {"per_page": 100, "page": n})) for n in range(1, 6)
    ]
    orders = [order for page in pages for order in page if order.id > 1000]
    cautioned = [
        facts.order.number
        for facts in (toolbox.wait(read_own_facts(order, context)) for order in orders)
        if concerns_of(facts, context) or facts.delivery.mentions or facts.payment.is_in_doubt
    ]
    assert len(orders) > 390 and len(cautioned) <= len(orders) / 20
