"""The shop's payment gateways, and what each supports."""

from dataclasses import dataclass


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
}
