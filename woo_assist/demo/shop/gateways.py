"""The shop's payment gateways, and what each supports."""

from dataclasses import dataclass

from woo_assist.demo.shop.records import StoredOrder, meta_value
from woo_assist.demo.shop.state import Shop


@dataclass(frozen=True)
class StandInGateway:
    title: str
    supports: tuple[str, ...] = ("products",)


_BILLS = ("products", "refunds", "subscriptions", "subscription_cancellation")
_OBEYS = (
    "subscription_suspension",
    "subscription_reactivation",
    "subscription_amount_changes",
    "subscription_date_changes",
)
CARD = "stripe"
GATEWAYS = {
    "bacs": StandInGateway("Direct bank transfer"),
    "cheque": StandInGateway("Check payments"),
    "cod": StandInGateway("Cash on delivery"),
    CARD: StandInGateway("Credit card", (*_BILLS, *_OBEYS)),
    "ppcp-gateway": StandInGateway("PayPal", (*_BILLS, "gateway_scheduled_payments")),
    "woocommerce_payments": StandInGateway("Card (WooPayments)", ("products", "refunds")),
    "acme_pay": StandInGateway("Acme Pay"),
}
CAPTURED_KEY = "_stripe_charge_captured"


def follow(shop: Shop, order: StoredOrder) -> None:
    """Stripe's plugin captures an authorised payment, or gives it up, when the order's status changes."""
    if order.payment_method != CARD or meta_value(order.meta, CAPTURED_KEY) != "no":
        return
    if order.status in ("processing", "completed"):
        shop.set_meta(order.meta, CAPTURED_KEY, "yes")
        shop.add_note(order, f"Stripe charge complete (Charge ID: {order.transaction_id})")
    elif order.status == "cancelled":
        shop.add_note(order, f"Pre-Authorization for ${shop.money(order.total)} voided.")
