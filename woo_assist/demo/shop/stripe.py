"""What Stripe's plugin writes on an order when Stripe tells it something."""

from decimal import Decimal

from woo_assist.demo.shop import lifecycle
from woo_assist.demo.shop.gateways import CAPTURED_KEY
from woo_assist.demo.shop.records import StoredOrder, meta_value
from woo_assist.demo.shop.state import Shop

_BEFORE_HOLD = "_stripe_status_before_hold"


def charge(shop: Shop, order: StoredOrder, *, captured: bool) -> None:
    order.transaction_id = f"ch_{order.id}"
    shop.set_meta(order.meta, CAPTURED_KEY, "yes" if captured else "no")
    if captured:
        lifecycle.complete_payment(shop, order)
        shop.add_note(order, f"Stripe charge complete (Charge ID: {order.transaction_id})")
    else:
        note = (
            f"Stripe charge authorized (Charge ID: {order.transaction_id}). Process order to take payment, or cancel "
            "to remove the pre-authorization. Refunding is unavailable until payment has been captured."
        )
        lifecycle.set_status(shop, order, "on-hold", note=note)


def open_dispute(shop: Shop, order: StoredOrder) -> None:
    note = f"A dispute was created for this order. Response is needed. Please go to your {_dashboard(order)}"
    _hold(shop, order, f"{note} to review this dispute.")


def open_review(shop: Shop, order: StoredOrder) -> None:
    note = f"A review has been opened for this order. Action is needed. Please go to your {_dashboard(order)}"
    _hold(shop, order, f"{note} to review the issue. Reason: (rule).")


def close_dispute(shop: Shop, order: StoredOrder, *, lost: bool) -> None:
    shop.set_meta(order.meta, "_stripe_status_final", "yes")
    if lost:
        lifecycle.set_status(shop, order, "failed", note="The dispute was lost or accepted.")
    else:
        before = meta_value(order.meta, _BEFORE_HOLD)
        lifecycle.set_status(shop, order, before, note="The dispute was resolved in your favor.")


def refund_in_dashboard(shop: Shop, order: StoredOrder, amount: Decimal) -> None:
    reason = "Refunded via Stripe Dashboard"
    lifecycle.refund(shop, order, amount, reason, through_gateway=False, items=[])
    shop.set_meta(order.meta, "_stripe_refund_id", f"re_{order.id}")
    shop.add_note(order, f"Refunded ${shop.money(amount)} - Refund ID: re_{order.id} - {reason}")


def fail_refund(shop: Shop, order: StoredOrder) -> None:
    """The refund is deleted, and even an order that was completed goes back to processing."""
    amount = order.refunds.pop(0).amount
    note = f"Refund failed for ${shop.money(amount)} - Refund ID: re_{order.id} - Reason: Expired or canceled card"
    if order.status == "processing":
        # The plugin does not save the order here, so its meta data and its date of change stay as they were.
        shop.add_note(order, note)
    else:
        shop.set_meta(order.meta, "_stripe_refund_status", "failed")
        shop.set_meta(order.meta, "_stripe_refund_failure_reason", "expired_or_canceled_card")
        lifecycle.set_status(shop, order, "processing", note=note)


def _hold(shop: Shop, order: StoredOrder, note: str) -> None:
    shop.set_meta(order.meta, _BEFORE_HOLD, order.status)
    lifecycle.set_status(shop, order, "on-hold", note=note)


def _dashboard(order: StoredOrder) -> str:
    return f'<a href="https://dashboard.stripe.com/payments/{order.transaction_id}">Stripe Dashboard</a>'
