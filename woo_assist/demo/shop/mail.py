"""The shop's mail. Nothing is delivered: each mail is kept, so that it can be checked who was told."""

from dataclasses import dataclass

from woo_assist.demo.shop.records import Email, StoredOrder, meta_value
from woo_assist.demo.shop.state import Shop


@dataclass(frozen=True)
class Template:
    title: str
    subject: str


TEMPLATES = {
    "new_order": Template("New order", "[{shop}]: You've got a new order: #{number}"),
    "cancelled_order": Template("Cancelled order", "[{shop}]: Order #{number} has been cancelled"),
    "failed_order": Template("Failed order", "[{shop}]: Order #{number} has failed"),
    "customer_on_hold_order": Template("Order on-hold", "Your {shop} order has been received!"),
    "customer_processing_order": Template("Processing order", "Your {shop} order has been received!"),
    "customer_completed_order": Template("Completed order", "Your order from {shop} is on its way!"),
    "customer_cancelled_order": Template("Cancelled order", "[{shop}]: Your order #{number} has been cancelled"),
    "customer_failed_order": Template("Failed order", "Your order at {shop} was unsuccessful"),
    "customer_refunded_order": Template("Refunded order", "Your {shop} order #{number} has been refunded"),
    "customer_pos_completed_order": Template("POS completed order", "Your in-store purchase #{number} at {shop}"),
    "customer_invoice": Template("Order details", "Details for order #{number} on {shop}"),
    "customer_note": Template("Customer note", "A note has been added to your order from {shop}"),
    "customer_fulfillment_created": Template(
        "Fulfillment created", "Items from {shop} order {number} have been fulfilled!"
    ),
    "customer_fulfillment_updated": Template(
        "Fulfillment updated", "A shipment from {shop} order {number} has been updated"
    ),
    "customer_fulfillment_deleted": Template(
        "Fulfillment deleted", "A shipment from {shop} order {number} has been cancelled"
    ),
    "new_renewal_order": Template("New Renewal Order", "[{shop}] New subscription renewal order ({number})"),
    "customer_on_hold_renewal_order": Template("On-hold Renewal Order", "Your {shop} renewal order has been received!"),
    "customer_processing_renewal_order": Template("Processing Renewal order", "Your {shop} renewal order receipt"),
    "customer_completed_renewal_order": Template("Completed Renewal Order", "Your {shop} renewal order is complete"),
    "customer_renewal_invoice": Template("Customer Renewal Invoice", "Invoice for renewal order {number}"),
    "customer_new_account": Template("New account", "Your {shop} account has been created!"),
}
PARTIAL_REFUND_SUBJECT = "Your {shop} order #{number} has been partially refunded"

_UNPAID = ("pending", "failed", "cancelled")
_OPEN = ("processing", "on-hold")
_ON_REACHING = {"completed": "customer_completed_order", "failed": "customer_failed_order"}
# For each new status: the templates that go out, and the old statuses that they go out from.
_ON_MOVING: dict[str, dict[str, tuple[str, ...]]] = {
    "processing": {"new_order": _UNPAID, "customer_processing_order": (*_UNPAID, "on-hold")},
    "on-hold": {"new_order": _UNPAID, "customer_on_hold_order": _UNPAID},
    "completed": {"new_order": _UNPAID},
    "cancelled": {"cancelled_order": _OPEN, "customer_cancelled_order": _OPEN},
    "failed": {"failed_order": ("pending", "on-hold")},
}
_FOR_A_RENEWAL = {
    "new_order": "new_renewal_order",
    "customer_failed_order": "customer_renewal_invoice",
    **{f"customer_{each}_order": f"customer_{each}_renewal_order" for each in ("on_hold", "processing", "completed")},
}
_NOT_AT_A_TILL = (
    "new_order",
    *(f"customer_{each}_order" for each in ("processing", "completed", "on_hold", "refunded")),
)


def is_enabled(shop: Shop, template: str) -> bool:
    """The order details are only ever sent by hand, and have no switch."""
    return bool(shop.settings.get(f"email_{template}", {}).get("enabled", "yes") == "yes")


def send_about_order(shop: Shop, order: StoredOrder, template: str, subject: str = "") -> None:
    to = order.billing["email"] if template.startswith("customer_") else shop.site["email"]
    if not to or not is_enabled(shop, template) or (order.created_via == "pos-rest-api" and template in _NOT_AT_A_TILL):
        return
    subject = (subject or TEMPLATES[template].subject).format(shop=shop.site["title"], number=order.number)
    shop.emails.append(Email(to, subject, template))
    shop.add_note(order, f'Email "{TEMPLATES[template].title}" sent.')


def send_about_status(shop: Shop, order: StoredOrder) -> None:
    """The mail that a status sends wherever the order came from."""
    if order.status in _ON_REACHING:
        send_about_order(shop, order, _in_its_place(shop, order, _ON_REACHING[order.status]))
    if (order.status, order.created_via) == ("completed", "pos-rest-api"):
        send_about_order(shop, order, "customer_pos_completed_order")


def send_about_move(shop: Shop, order: StoredOrder, previous: str) -> None:
    for usual, sources in _ON_MOVING.get(order.status, {}).items():
        template = _in_its_place(shop, order, usual)
        if previous in sources and not (template == "new_order" and order.announced):
            send_about_order(shop, order, template)
            order.announced |= template == "new_order"


def _in_its_place(shop: Shop, order: StoredOrder, template: str) -> str:
    """Subscriptions sends emails of its own about a renewal, with their own switches."""
    is_renewal = "subscriptions" in shop.extensions and meta_value(order.meta, "_subscription_renewal")
    return _FOR_A_RENEWAL.get(template, template) if is_renewal else template
