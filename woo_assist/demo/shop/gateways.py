"""The shop's payment gateways, and what each supports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gateway:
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
    "bacs": Gateway("Direct bank transfer"),
    "cheque": Gateway("Check payments"),
    "cod": Gateway("Cash on delivery"),
    CARD: Gateway("Credit card", (*_BILLS, *_OBEYS)),
    "ppcp-gateway": Gateway("PayPal", (*_BILLS, "gateway_scheduled_payments")),
}
