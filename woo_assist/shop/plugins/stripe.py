"""WooCommerce Stripe Gateway (`woocommerce-gateway-stripe`), as of 10.8."""

import re
from datetime import timedelta

from woo_assist.shop.plugins.gateway import (
    REFUND_ID,
    Dispute,
    GatewayFindings,
    GatewayPlugin,
    PaymentRecords,
    failed_refund,
)
from woo_assist.shop.status import CANCELLED, COMPLETED, FAILED, ON_HOLD, PENDING, PROCESSING, REFUNDED
from woo_assist.woo.orders import OrderBrief

_DISPUTE_NOTES = {
    "A dispute was created for this order": "open",
    "The dispute was lost or accepted": "lost",
    "The dispute was resolved in your favor": "won",
    "The inquiry or retrieval was closed": "won",
}
_FRAUD_REVIEW = re.compile(r"\((rule|manual)\)|^A review has been opened")
"""The reason for a review is not translated."""
_REFUND_FAILED = re.compile(r"^Refund (failed|canceled) for")
_SAME_REQUEST = timedelta(minutes=1)


def _took(order: OrderBrief) -> bool:
    """Another plugin for Stripe also names its methods `stripe_…`, and can refund an order that is cancelled."""
    method = order.payment_method
    return method == "stripe" or (method.startswith("stripe_") and "_stripe_charge_captured" in order.meta)


def _read(records: PaymentRecords) -> GatewayFindings:
    order, meta = records.order, records.order.meta
    has_failed = meta.get("_stripe_refund_status") in ("failed", "canceled") or _failure_is_noted(records)
    is_refund_gone = bool(meta.get("_stripe_refund_id")) and not order.refunds
    reason = str(meta.get("_stripe_refund_failure_reason") or "").replace("_", " ")
    was_held = bool(meta.get("_stripe_status_before_hold") or meta.get("_stripe_status_final"))
    found = GatewayFindings(
        dispute=_dispute(records) if order.date_paid_gmt else None,
        failed_refund=failed_refund(records, _REFUND_FAILED, reason) if has_failed else None,
        sent_refunds=_made_in_the_dashboard(records, has_failed=has_failed),
        wants_notes=records.notes is None and (has_failed or is_refund_gone or was_held),
    )
    if not order.transaction_id:
        return found
    if meta.get("_stripe_charge_captured") == "no":
        if order.status in (CANCELLED, REFUNDED, FAILED):
            return GatewayFindings(charge="released")
        # Processing and Completed capture it, so in those the capture did not go as it should.
        return GatewayFindings(charge="doubtful" if order.status in (PROCESSING, COMPLETED) else "authorised")
    if not order.date_paid_gmt and order.status in (ON_HOLD, PENDING):
        return GatewayFindings(charge="pending")
    return found


def _failure_is_noted(records: PaymentRecords) -> bool:
    """The plugin saves a failure's meta data only if the status changes too, which it seldom does for a part."""
    notes = [note.note for note in records.notes or ()]
    ids = [found[0] for note in notes if (found := REFUND_ID.search(note))]
    # In any language: a refund is noted a second time, and the order has fewer refunds than were noted.
    return any(map(_REFUND_FAILED.search, notes)) or len(ids) > len(set(ids)) > len(records.order.refunds)


def _dispute(records: PaymentRecords) -> Dispute | None:
    order, notes = records.order, records.notes
    for note in notes or ():
        match next((outcome for words, outcome in _DISPUTE_NOTES.items() if words in note.note), None):
            case "open":
                return Dispute("open", note)
            case "lost":
                return Dispute("lost", note)
            case "won":
                return None
    before = order.meta.get("_stripe_status_before_hold")
    # Only the end of a dispute sets this. A lost one fails the order, and a won one gives it its old status back.
    if order.meta.get("_stripe_status_final") == "yes":
        names = records.statuses.name(ON_HOLD), records.statuses.name(FAILED)
        failing = next((note for note in notes or () if all(name in note.note for name in names)), None)
        if order.status == FAILED or failing:
            return Dispute("lost", failing)
        return None if order.status in (before, PROCESSING, COMPLETED) else Dispute("closed")
    # A fraud review sets this too, and only its note tells the two apart.
    if before and notes is not None and not any(_FRAUD_REVIEW.search(note.note) for note in notes):
        holding = next((note for note in notes if any("stripe.com" in link for link, _ in note.links)), None)
        return Dispute("open", holding) if before != "default_payment_complete" else None
    return None


def _made_in_the_dashboard(records: PaymentRecords, *, has_failed: bool) -> list[int]:
    """The plugin records such a refund as a manual one, and notes its id at once."""
    noted = [
        note.date_created_gmt
        for note in records.notes or ()
        if REFUND_ID.search(note.note) and not _REFUND_FAILED.search(note.note)
    ]
    unclaimed = len(noted) - sum(refund.refunded_payment for refund in records.refunds.values())
    unclaimed -= has_failed
    near = [
        refund.id
        for refund in records.refunds.values()
        if not refund.refunded_payment and any(abs(at - refund.date_created_gmt) <= _SAME_REQUEST for at in noted)
    ]
    named = [line.id for line in records.order.refunds if line.reason == "Refunded via Stripe Dashboard"]
    return named or (near if len(near) <= unclaimed else [])


STRIPE = GatewayPlugin("Stripe", _took, _read, captures_on=(PROCESSING, COMPLETED), releases_on=(CANCELLED, REFUNDED))
