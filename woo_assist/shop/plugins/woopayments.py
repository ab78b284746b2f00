"""WooPayments (`woocommerce-payments`), as of 10.9."""

import re
from urllib.parse import unquote

from woo_assist.shop.plugins.gateway import Dispute, GatewayFindings, GatewayPlugin, PaymentRecords, failed_refund
from woo_assist.shop.status import CANCELLED, COMPLETED, ON_HOLD
from woo_assist.woo.orders import Note

_DISPUTE_PAGE = re.compile(r"/payments/(transactions/details&id=(ch|py)_|disputes/)")
_AN_ID = re.compile(r"[a-z]{2,4}_\w+")
_CLOSED = re.compile(r"\b(lost|won|warning_closed)\b")
"""The outcome is not translated."""
_LOSS = "Dispute lost."
_REFUND_FAILED = re.compile(r"was (unsuccessful|cancelled) using")


def _read(records: PaymentRecords) -> GatewayFindings:
    order, meta = records.order, records.order.meta
    match meta.get("_intention_status"):
        # Only Completed captures, so an order in Processing has a paid date and no money.
        case "requires_capture":
            return GatewayFindings(charge="doubtful" if order.status in (COMPLETED, CANCELLED) else "authorised")
        case "canceled":
            return GatewayFindings(charge="released")
        case "processing" if not order.date_paid_gmt:
            return GatewayFindings(charge="pending")
    refund_status = meta.get("_wcpay_refund_status")
    sent = [refund.id for refund in records.refunds.values() if refund.meta.get("_wcpay_refund_id")]
    latest = sorted(sent or (line.id for line in order.refunds))[-1:]
    may_be_disputed = (order.status == ON_HOLD and order.date_paid_gmt is not None) or (
        order.status == COMPLETED and any(line.reason == _LOSS for line in order.refunds)
    )
    return GatewayFindings(
        dispute=_dispute(records, sent),
        failed_refund=failed_refund(records, _REFUND_FAILED) if refund_status == "failed" else None,
        sent_refunds=sent,
        pending_refunds=latest if refund_status == "pending" else (),
        wants_notes=records.notes is None and (refund_status == "failed" or may_be_disputed),
    )


def _dispute(records: PaymentRecords, sent: list[int]) -> Dispute | None:
    """It leaves no meta data. A lost one is recorded as a refund that names no refund of the gateway's."""
    named = [line.id for line in records.order.refunds if line.reason == _LOSS]
    notes = [note for note in records.notes or () if _link_text(note)]
    if not notes:
        return Dispute("lost", refund_ids=named) if named else None
    note = notes[0]
    if not _CLOSED.search(note.note):
        return Dispute("open", note, respond_by=_link_text(note).removeprefix("Response due by "))
    loss = next((each for each in notes if "lost" in _CLOSED.findall(each.note)), None)
    if loss is None:
        return None
    earlier = [
        refund.id
        for refund in records.refunds.values()
        if refund.id not in sent and not refund.refunded_payment and refund.date_created_gmt <= loss.date_created_gmt
    ]
    # A loss can be overturned, and its record then stays among the order's refunds.
    return Dispute("lost" if loss is note else "closed", note, refund_ids=named or sorted(earlier)[-1:])


def _link_text(note: Note) -> str:
    """Of a note about a dispute. Notes about a payment link to the same page, with its id for their text."""
    texts = (text for link, text in note.links if _DISPUTE_PAGE.search(unquote(link)) and not _AN_ID.fullmatch(text))
    return next(texts, "")


WOOPAYMENTS = GatewayPlugin(
    "WooPayments",
    lambda order: order.payment_method.startswith("woocommerce_payments"),
    _read,
    captures_on=(COMPLETED,),
    releases_on=(CANCELLED,),
)
