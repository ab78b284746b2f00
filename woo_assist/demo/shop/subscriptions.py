"""WooCommerce Subscriptions: the moves that a subscription allows, and how it follows its orders."""

import calendar
from datetime import datetime, timedelta

from woo_assist.demo.shop.catalog import product_on
from woo_assist.demo.shop.gateways import GATEWAYS
from woo_assist.demo.shop.records import StoredOrder, StoredSubscription, meta_value
from woo_assist.demo.shop.state import Shop

STATUSES = {
    "pending": "Pending",
    "active": "Active",
    "on-hold": "On hold",
    "cancelled": "Cancelled",
    "switched": "Switched",
    "expired": "Expired",
    "pending-cancel": "Pending Cancellation",
}
RENEWAL_KEY = "_subscription_renewal"
_ENDED = ("cancelled", "switched", "expired", "pending-cancel")


def renewals_of(shop: Shop, subscription: StoredSubscription) -> list[StoredOrder]:
    """Newest first."""
    return shop.orders_where(lambda order: str(meta_value(order.meta, RENEWAL_KEY)) == str(subscription.id))[::-1]


def tied_to(shop: Shop, order: StoredOrder) -> list[StoredSubscription]:
    renewed = str(meta_value(order.meta, RENEWAL_KEY))
    return [each for each in shop.subscriptions.values() if each.parent_id == order.id or str(each.id) == renewed]


def one_period_after(subscription: StoredSubscription, start: datetime) -> datetime:
    if days := {"day": 1, "week": 7}.get(subscription.period):
        return start + timedelta(days=days * subscription.interval)
    years, month = divmod(start.month - 1 + subscription.interval * (12 if subscription.period == "year" else 1), 12)
    year = start.year + years
    return start.replace(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))


def _allows(shop: Shop, subscription: StoredSubscription, status: str) -> bool:
    def supports(feature: str) -> bool:
        """One that is renewed by hand has no gateway to object."""
        return subscription.manual or f"subscription_{feature}" in GATEWAYS[subscription.payment_method].supports

    products = [product_on(shop, line) for line in subscription.items]
    match subscription.status, status:
        case _, "active" if not all(product and product.status == "publish" for product in products):
            return False
        case "on-hold", "active":
            return supports("reactivation")
        case "pending-cancel", "active":
            return (subscription.end or shop.now) > shop.now and supports("reactivation") and supports("date_changes")
        case "active", "on-hold":
            return supports("suspension")
        case ("active", "pending-cancel") | ("pending" | "active" | "on-hold" | "pending-cancel", "cancelled"):
            return supports("cancellation")
        case "on-hold" | "cancelled", "pending-cancel":
            return supports("cancellation") and not any(x.needs_payment for x in renewals_of(shop, subscription)[:1])
        case old, "expired":
            return old not in ("cancelled", "switched")
        case move:
            return move in (("pending", "active"), ("on-hold", "pending"))


def set_status(shop: Shop, subscription: StoredSubscription, status: str) -> None:
    """The bare status, with none of the rules or dates of a transition."""
    if status != subscription.status:
        shop.add_note(subscription, f"Status changed from {STATUSES[subscription.status]} to {STATUSES[status]}.")
    subscription.status, subscription.modified = status, shop.now


def transition(shop: Shop, subscription: StoredSubscription, status: str) -> bool:
    """Whether the move was allowed. A refused one leaves a note."""
    if status == subscription.status:
        return True
    if not _allows(shop, subscription, status):
        shop.add_note(subscription, f'Unable to change subscription status to "{status}".')
        return False
    due = subscription.next_payment or shop.now
    if status == "on-hold":
        subscription.suspensions += 1
    elif status == "pending-cancel":
        subscription.cancelled, subscription.end, subscription.next_payment = shop.now, max(due, shop.now), None
    elif status in _ENDED:
        subscription.cancelled = subscription.cancelled or (shop.now if status == "cancelled" else None)
        subscription.end, subscription.next_payment = shop.now, None
    elif subscription.status == "pending-cancel":
        subscription.next_payment, subscription.cancelled, subscription.end = subscription.end, None, None
    elif status == "active" and due < shop.now + timedelta(hours=2):
        subscription.next_payment = one_period_after(subscription, shop.now)
    set_status(shop, subscription, status)
    return True


def _start_over(shop: Shop, subscription: StoredSubscription) -> None:
    """The next payment is put off by the subscription's whole age, even if it has renewed since."""
    age = shop.now - (subscription.start or shop.now)
    if age > timedelta(hours=1):
        subscription.start = shop.now
        subscription.next_payment = subscription.next_payment and subscription.next_payment + age


def follow(shop: Shop, order: StoredOrder, previous: str) -> None:
    """What an order's new status does to its subscriptions. It is noted on them, and not on the order."""
    for subscription in tied_to(shop, order) if "subscriptions" in shop.extensions else ():
        is_parent = subscription.parent_id == order.id
        is_latest = order is next(iter(renewals_of(shop, subscription)), order)
        if not (is_parent or is_latest):
            continue
        if subscription.status in _ENDED:
            if (order.status, subscription.status) == ("refunded", "pending-cancel") and is_latest:
                transition(shop, subscription, "cancelled")
        elif order.status == "failed" or (is_parent and order.status == "on-hold"):
            transition(shop, subscription, "on-hold")
        elif is_parent and order.status == "cancelled":
            is_prepaid = subscription.status == "active" and (subscription.next_payment or shop.now) > shop.now
            transition(shop, subscription, "pending-cancel" if is_prepaid else "cancelled")
        elif order.status in ("processing", "completed") and previous in ("pending", "on-hold", "failed"):
            if is_parent and subscription.status != "active":
                _start_over(shop, subscription)
            subscription.suspensions = 0
            transition(shop, subscription, "active")
