"""The notes are worded as the plugins write them. Those in German are our own translations."""

from decimal import Decimal
from typing import Any

import pytest

from tests.shop.records import ENGLISH, GERMAN, facts, meta_data, note, order, refund
from woo_assist.shop.payment import MoneyMove, PaymentState, RefundState, payment_of
from woo_assist.woo.orders import Order

UNCAPTURED = {"_stripe_charge_captured": "no"}
HELD = {"_stripe_charge_captured": "yes", "_stripe_status_before_hold": "processing"}
FINAL = HELD | {"_stripe_status_final": "yes"}
PAYPAL_AUTHORISED = {"_ppcp_paypal_intent": "AUTHORIZE", "_ppcp_paypal_captured": "false"}
PAGE = "https://shop.example/wp-admin/admin.php?page=wc-admin&amp;path=%2Fpayments%2Ftransactions%2Fdetails&amp;id="


def woopayments(status: str, meta: dict[str, Any] | None = None, *, paid: bool = True) -> Order:
    return order(status, meta, paid=paid, payment_method="woocommerce_payments")


def paypal(status: str, meta: dict[str, Any], *, paid: bool = True) -> Order:
    return order(status, {"_ppcp_paypal_order_id": "5O1"} | meta, paid=paid, payment_method="ppcp-gateway")


@pytest.mark.parametrize(
    ("of", "state", "is_paid"),
    [
        (order(), "paid", True),
        (order("pending", paid=False, transaction_id=""), "unpaid", False),
        (order("on-hold", paid=False, payment_method="bacs"), "unpaid", False),
        (order("processing", paid=False, payment_method="cod"), "unpaid", False),
        (order("accepted", paid=False, payment_method="bacs"), "paid", True),
        (order("unexplained", paid=False, payment_method="bacs"), "unknown", False),
        (order("on-hold", UNCAPTURED, paid=False), "authorised", False),
        (order("cancelled", UNCAPTURED, paid=False), "unpaid", False),
        (order("failed", UNCAPTURED), "unpaid", False),
        (order("on-hold", {"_stripe_charge_captured": "yes"}, paid=False), "unknown", False),
        (woopayments("processing", {"_intention_status": "requires_capture"}), "authorised", False),
        (woopayments("failed", {"_intention_status": "canceled"}), "unpaid", False),
        (paypal("on-hold", PAYPAL_AUTHORISED, paid=False), "authorised", False),
        (paypal("processing", PAYPAL_AUTHORISED | {"_ppcp_paypal_captured": "true"}), "paid", True),
        (order("on-hold", paid=False, payment_method="mollie"), "unknown", False),
        (order("on-hold", payment_method="mollie"), "held", True),
        (order("failed", payment_method="mollie"), "held", True),
        (order("pending", payment_method="mollie"), "held", True),
    ],
)
def test_the_state_of_a_payment(of: Order, state: str, is_paid: bool) -> None:
    payment = facts(of).payment
    assert (payment.state, payment.is_paid, payment.kept) == (state, is_paid, 80 * is_paid)


@pytest.mark.parametrize(
    ("of", "moves"),
    [
        (order("on-hold", UNCAPTURED, paid=False), ("charges", "charges", "releases")),
        (woopayments("on-hold", {"_intention_status": "requires_capture"}), ("none", "charges", "releases")),
        (paypal("on-hold", PAYPAL_AUTHORISED, paid=False), ("charges", "charges", "none")),
        (paypal("cancelled", PAYPAL_AUTHORISED, paid=False), ("may_charge", "may_charge", "none")),
        (order(), ("none", "none", "none")),
        (order("on-hold", paid=False, payment_method="bacs"), ("none", "none", "none")),
        (order("on-hold", paid=False, payment_method="stripe_cc"), ("may_charge", "may_charge", "may_return")),
        (order(payment_method="klarna_payments"), ("may_charge", "may_charge", "may_return")),
        (order(payment_method="acme"), ("unknown", "unknown", "may_return")),
    ],
)
def test_what_a_status_does_to_the_money(of: Order, moves: tuple[MoneyMove, ...]) -> None:
    payment = facts(of).payment
    assert tuple(payment.move_on(status, ENGLISH) for status in ("processing", "completed", "cancelled")) == moves


def test_a_hold_is_unmarked_only_where_the_console_made_it() -> None:
    held = order("on-hold", payment_method="mollie")
    ours = note("Status von In Bearbeitung auf In Wartestellung geändert.", 1, "api"), note("[Woo Assist] …", 1)
    theirs = note("Rückbuchung. Status von In Bearbeitung auf In Wartestellung geändert.", 2)
    assert facts(held, *ours, statuses=GERMAN).payment.state is PaymentState.PAID
    assert facts(held, ours[0], statuses=GERMAN).payment.state is PaymentState.HELD
    assert facts(held, *ours, theirs, note("[Woo Assist] …", 2), statuses=GERMAN).payment.state is PaymentState.HELD


@pytest.mark.parametrize(
    ("of", "text", "state"),
    [
        (order("on-hold", HELD), "Für diese Bestellung wurde ein Streitfall erstellt.", "disputed"),
        (order("cancelled", HELD), "A dispute was created for this order.", "disputed"),
        (order("on-hold", HELD), "Eine Überprüfung wurde eröffnet. Grund: (rule).", "held"),
        (order("processing", HELD), "A review has been opened for this order. Reason: (manual).", "paid"),
        (order("failed", FINAL), "Verloren.", "charged_back"),
        (order("cancelled", FINAL), "Verloren. Von In Wartestellung auf Fehlgeschlagen geändert.", "charged_back"),
        (order("cancelled", FINAL), "The dispute was lost or accepted.", "charged_back"),
        (order("processing", FINAL), "Gewonnen.", "paid"),
        (order("cancelled", FINAL), "Beendet.", "unknown"),
    ],
)
def test_stripes_disputes_in_any_language(of: Order, text: str, state: str) -> None:
    payment = facts(of, note(text), statuses=GERMAN).payment
    assert (payment.state, payment.kept) == (state, 0 if state == "charged_back" else 80)
    assert payment_of(of, GERMAN).wants_notes


def test_a_dispute_at_woopayments_has_its_deadline_and_its_loss_is_no_refund() -> None:
    charged = note(f'Eine Zahlung wurde abgebucht (<a href="{PAGE}ch_1" target="_blank">ch_1</a>).', 0)
    opened = note(f'Payment has been disputed for $80.00. <a href="{PAGE}ch_1">Response due by March 20, 2026</a>.')
    closed = f'Der Streitfall wurde mit dem Status {{}} geschlossen. <a href="{PAGE}ch_1">Übersicht</a>'
    assert facts(woopayments("processing"), charged).payment.state is PaymentState.PAID
    dispute = facts(woopayments("on-hold"), charged, opened).payment.dispute
    assert dispute
    assert (dispute.outcome, dispute.respond_by) == ("open", "March 20, 2026")
    assert facts(woopayments("completed"), opened, note(closed.format("won"), 9)).payment.state is PaymentState.PAID
    lost = facts(woopayments("on-hold"), opened, note(closed.format("lost"), 9), refunds=[refund(1, "30", 9)]).payment
    assert (lost.state, lost.charged_back, lost.refunded, lost.kept) == ("charged_back", 30, 0, 50)
    outcomes = note(closed.format("lost"), 9), note(closed.format("won"), 10)
    overturned = facts(woopayments("completed"), opened, *outcomes, refunds=[refund(1, "80", 9)]).payment
    assert (overturned.state, overturned.charged_back, overturned.refunded) == ("unknown", 0, 0)


def test_cancelling_an_order_that_an_unknown_gateway_failed_does_not_make_a_refund_due() -> None:
    cancelled = order("cancelled", payment_method="acme")
    by_staff = note("Order status changed from Failed to Cancelled.", 2, "sam")
    retried = note("Order status changed from Failed to Processing.", 0)
    reversed = note("Chargeback. Order status changed from Processing to Failed.")
    assert facts(cancelled, reversed, by_staff).payment.is_in_doubt
    assert not facts(cancelled, retried, by_staff).payment.is_in_doubt


def test_paypal_cancelling_an_order_may_be_a_reversal() -> None:
    changed = "Order status changed from Processing to Cancelled."
    by_paypal = facts(paypal("cancelled", {}), note(changed)).payment
    assert (by_paypal.state, by_paypal.is_paid, by_paypal.is_in_doubt) == ("unknown", True, True)
    assert facts(paypal("cancelled", {}), note(changed, author="sam")).payment.state is PaymentState.PAID


@pytest.mark.parametrize(
    ("of", "made", "text", "state"),
    [
        (order(), refund(1, "20", sent=True), "", RefundState.SENT),
        (order(), refund(1, "20"), "", RefundState.RECORDED),
        (order(), refund(1, "20"), "20,00 € erstattet – ID: re_1 – Über das Dashboard", RefundState.SENT),
        (order(), refund(1, "20", day=5), "Refunded $5.00 - Refund ID: re_1", RefundState.RECORDED),
        (paypal("processing", {"_ppcp_refunds": ["1JU"]}), refund(1, "20"), "", RefundState.SENT),
        (woopayments("processing"), refund(1, "20", meta_data=meta_data({"_wcpay_refund_id": "re_1"})), "", "sent"),
        (woopayments("processing", {"_wcpay_refund_status": "pending"}), refund(1, "20", sent=True), "", "pending"),
    ],
)
def test_the_state_of_a_refund(of: Order, made: dict[str, Any], text: str, state: RefundState) -> None:
    payment = facts(of, note(text), refunds=[made]).payment
    assert ([each.state for each in payment.refunds], payment.kept) == ([state], 60)


def test_a_failed_refund_that_only_the_notes_record() -> None:
    of = order(meta={"_stripe_refund_id": "re_1"})
    made, failed = note("21,45 € erstattet – ID: re_1", 1), note("Erstattung von 21,45 € fehlgeschlagen – ID: re_1", 3)
    assert payment_of(of, ENGLISH).wants_notes
    found = facts(of, made, failed).payment.failed_refund
    assert found and found.amount == Decimal("21.45")
    assert facts(of, made).payment.failed_refund is None
    assert facts(of, made, failed, refunds=[refund(1, "21.45", 1, sent=True)]).payment.failed_refund is None


def test_a_failed_refund_is_owed_until_another_is_made() -> None:
    of = order(meta={"_stripe_refund_status": "failed", "_stripe_refund_failure_reason": "expired_or_canceled_card"})
    notes = note("21,45 € erstattet – ID: re_1", 1), note("Erstattung von 21,45 € fehlgeschlagen – ID: re_1", 3)
    failed = facts(of, *notes, refunds=[refund(1, "5", 0.5, sent=True)]).payment.failed_refund
    assert failed
    assert (failed.amount, failed.reason) == (Decimal("21.45"), "expired or canceled card")
    partly = facts(of, *notes, refunds=[refund(2, "20", 4)]).payment.failed_refund
    assert partly
    assert partly.amount == Decimal("1.45")
    assert facts(of, *notes, refunds=[refund(2, "21.45", 4)]).payment.failed_refund is None
