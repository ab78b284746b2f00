"""WooCommerce PayPal Payments (`woocommerce-paypal-payments`), as of 4.1. It records nothing of a dispute."""

from woo_assist.shop.plugins.gateway import GatewayFindings, GatewayPlugin, PaymentRecords
from woo_assist.shop.status import CANCELLED, COMPLETED, FAILED, ON_HOLD, PROCESSING, REFUNDED
from woo_assist.woo.records import php_list


def _read(records: PaymentRecords) -> GatewayFindings:
    order, meta = records.order, records.order.meta
    is_authorised = str(meta.get("_ppcp_paypal_intent")).upper() == "AUTHORIZE"
    if is_authorised and str(meta.get("_ppcp_paypal_captured")).lower() in ("false", "no"):
        return GatewayFindings(charge="released" if order.status in (CANCELLED, REFUNDED, FAILED) else "authorised")
    if order.status == ON_HOLD and order.transaction_id and not order.date_paid_gmt:
        return GatewayFindings(charge="pending")
    # The order lists the id of each refund that PayPal made, and a refund does not say which is its own.
    all_sent = len(php_list(meta.get("_ppcp_refunds"))) >= len(order.refunds)
    return GatewayFindings(
        charge="reversed" if _was_reversed(records) else None,
        sent_refunds=[line.id for line in order.refunds] if all_sent else (),
        wants_notes=records.notes is None and _is_cancelled_after_payment(records),
    )


def _is_cancelled_after_payment(records: PaymentRecords) -> bool:
    order = records.order
    is_kept = order.date_paid_gmt is not None and order.refunded < order.total
    return order.status == CANCELLED and is_kept and "_ppcp_paypal_order_id" in order.meta


def _was_reversed(records: PaymentRecords) -> bool:
    """When PayPal takes a payment back, the plugin only cancels the order. A change by staff is credited to them."""
    name = records.statuses.name(CANCELLED)
    cancelling = [note for note in records.notes or () if name in note.note]
    return (
        _is_cancelled_after_payment(records) and bool(cancelling) and not any(note.is_credited for note in cancelling)
    )


PAYPAL = GatewayPlugin(
    "PayPal", lambda order: order.payment_method.startswith("ppcp-"), _read, captures_on=(PROCESSING, COMPLETED)
)
