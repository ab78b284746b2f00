"""WooCommerce's emails about an order, and which of them an order is sent."""

from woo_assist.shop.status import CANCELLED, COMPLETED, FAILED, ON_HOLD, PENDING, PROCESSING
from woo_assist.woo.orders import Order
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.setup import Capability

ORDER_DETAILS = "customer_invoice"

RECEIPT = "customer_pos_completed_order"
"""What a point-of-sale order is sent on completion, in place of the usual emails. It has no switch."""

TITLES = {
    ORDER_DETAILS: "Order details",
    "customer_on_hold_order": "Order on-hold",
    "customer_processing_order": "Processing order",
    "customer_completed_order": "Completed order",
    RECEIPT: "POS completed order",
    "customer_cancelled_order": "Cancelled order",
    "customer_failed_order": "Failed order",
    "customer_refunded_order": "Refunded order",
    "customer_note": "Customer note",
    "customer_fulfillment_created": "Fulfillment created",
    "customer_fulfillment_updated": "Fulfillment updated",
    "new_order": "New order",
    "cancelled_order": "Cancelled order",
    "failed_order": "Failed order",
    "new_renewal_order": "New Renewal Order",
    "customer_on_hold_renewal_order": "On-hold Renewal Order",
    "customer_processing_renewal_order": "Processing Renewal order",
    "customer_completed_renewal_order": "Completed Renewal Order",
    "customer_renewal_invoice": "Customer Renewal Invoice",
}
_NOT_AT_POINT_OF_SALE = ("customer_processing_order", "customer_completed_order", "customer_on_hold_order", "new_order")
_FOR_A_RENEWAL = {
    "new_order": "new_renewal_order",
    "customer_on_hold_order": "customer_on_hold_renewal_order",
    "customer_processing_order": "customer_processing_renewal_order",
    "customer_completed_order": "customer_completed_renewal_order",
    "customer_failed_order": "customer_renewal_invoice",
}
"""Subscriptions sends these in place of WooCommerce's, whatever the switches of those say."""
_UNPAID = (PENDING, FAILED, CANCELLED)


def status_templates(order: Order, status: str, store: StoreProfile) -> tuple[str | None, str | None]:
    """The emails that a change of status sends to the buyer and to staff, if they are switched on."""
    usual = _to_customer(order.status, status), _to_staff(order.status, status, store)
    if order.renews and store.setup and store.setup.has(Capability.SUBSCRIPTIONS):
        customer, staff = (each and _FOR_A_RENEWAL.get(each, each) for each in usual)
    elif order.is_point_of_sale and store.at_least(10, 6):
        customer, staff = (None if each in _NOT_AT_POINT_OF_SALE else each for each in usual)
        customer = RECEIPT if status == COMPLETED else customer
    else:
        customer, staff = usual
    return customer, staff


def _to_customer(before: str, after: str) -> str | None:
    sends = {
        COMPLETED: True,
        FAILED: True,
        PROCESSING: before in (*_UNPAID, ON_HOLD),
        ON_HOLD: before in _UNPAID,
        CANCELLED: before in (PROCESSING, ON_HOLD),
    }
    return template_of(after) if sends.get(after) else None


def _to_staff(before: str, after: str, store: StoreProfile) -> str | None:
    if before in _UNPAID and after in (ON_HOLD, PROCESSING, COMPLETED):
        return "new_order"
    if after == CANCELLED and (before in (PROCESSING, ON_HOLD) or (before == PENDING and store.at_least(11, 0))):
        return "cancelled_order"
    return "failed_order" if after == FAILED and before in (PENDING, ON_HOLD) else None


def usual_templates(order: Order) -> list[str]:
    """What WooCommerce itself offers to resend, known without a request. A plugin can offer more."""
    if not order.billing.email or not order.is_live:
        return []
    templates = [ORDER_DETAILS]
    if order.status in ("on-hold", "processing", "completed", "failed", "refunded"):
        templates.append(template_of(order.status))
    if 0 < order.refunded < order.total:
        templates.append(template_of("refunded"))
    return list(dict.fromkeys(templates))


def template_of(status: str) -> str:
    return f"customer_{status.replace('-', '_')}_order"
