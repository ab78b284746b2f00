"""WooCommerce's emails about an order, and which of them an order is sent."""

from woo_assist.woo.orders import Order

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
}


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
