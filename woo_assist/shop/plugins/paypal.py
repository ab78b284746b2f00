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
    return GatewayFindings(sent_refunds=[line.id for line in order.refunds] if all_sent else ())


PAYPAL = GatewayPlugin(
    "PayPal",
    lambda order: order.payment_method.startswith("ppcp-"),
    _read,
    captures_on=(PROCESSING, COMPLETED),
    capture_is_a_setting=True,
    cancels_on_reversal=True,
)
