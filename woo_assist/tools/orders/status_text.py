"""An order's state as staff can paste it to the customer: only what the store records, and nothing from its notes."""

from woo_assist.tools.context import ToolContext
from woo_assist.tools.orders.display import day, money
from woo_assist.tools.orders.statuses import Statuses
from woo_assist.woo.orders import Order
from woo_assist.woo.shipments import shipments_in_meta
from woo_assist.woo.store_time import day_text

_STATES = {
    "pending": "is awaiting payment",
    "on-hold": "is on hold",
    "processing": "is being processed",
    "completed": "is complete",
    "cancelled": "has been cancelled",
    "refunded": "is marked as refunded",
    "failed": "did not go through",
}


def status_text(order: Order, statuses: Statuses, context: ToolContext) -> str:
    if not order.is_live:
        return ""
    state = _STATES.get(order.status, f"has the status “{statuses.name(order.status)}”")
    sentences = [f"Your order #{order.number}, placed on {day(order.date_created_gmt, context)}, {state}."]
    # A paid date is also set by a mere change of status, and is never cleared.
    if order.date_paid_gmt and order.total and order.status not in ("pending", "failed"):
        sentences.append(f"Your payment was recorded on {day(order.date_paid_gmt, context)}.")
    for parcel in shipments_in_meta(order, context.store.zone):
        carrier = f" with {parcel.carrier}" if parcel.carrier else ""
        if parcel.shipped:
            sentences.append(
                f"A parcel was shipped{carrier} on {day_text(parcel.shipped)}, tracking number {parcel.number}."
            )
        else:
            sentences.append(f"The tracking number{carrier} is {parcel.number}.")
    if order.refunded:
        # A refund record does not prove that money was returned.
        sentences.append(f"A refund of {money(order, order.refunded, context)} is recorded on it.")
    return " ".join(sentences)
