"""A store's Attention list as it is stored, and what one reading leaves for the next."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import Field

from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.payment import PaymentState
from woo_assist.values import Frozen, Reference

Reason = Literal[
    "disputed",
    "held",
    "refund_failed",
    "authorised",
    "withdrawn",
    "duplicate",
    "unshipped",
    "partly_shipped",
    "unpaid",
    "payment_failed",
    "refund_due",
    "refund_requested",
    "return_overdue",
    "return_received",
]
REASONS: dict[Reason, str] = {
    "disputed": "Payment disputed",
    "held": "Stopped after payment",
    "refund_failed": "Refund failed",
    "authorised": "Authorised, not charged",
    "withdrawn": "Withdrawn by the buyer",
    "duplicate": "Likely duplicate",
    "unshipped": "No shipment recorded",
    "partly_shipped": "Partly shipped",
    "unpaid": "Awaiting payment",
    "payment_failed": "Payment failed",
    "refund_due": "Cancelled, no refund recorded",
    "refund_requested": "Refund requested",
    "return_overdue": "Return overdue",
    "return_received": "Return received",
}


class AttentionItem(Frozen):
    reason: Reason
    order_id: int
    number: str
    buyer: str
    status: str
    amount: str
    since: datetime
    detail: str = ""
    buyers_note: str = ""
    """Their message at checkout, which may be why the order waits."""
    twin_id: int = 0
    """The order that it is a likely duplicate of."""
    is_gone: bool = False
    """The order is in the trash or deleted, so no proposal can close its requests and returns."""

    @property
    def reference(self) -> Reference:
        return Reference("order", str(self.order_id))


class OrderSummary(Frozen):
    """What the list needs of an order's facts. One that cost requests is kept until the order changes."""

    modified: datetime | None
    read_at: datetime | None = None
    """When its notes were read. None if they were not."""
    payment: PaymentState
    delivery: DeliveryState | None = None
    kept: Decimal
    owed: Decimal
    """Before any refund requests."""
    is_refund_failed: bool = False
    respond_by: str = ""
    noted_at: datetime | None = None
    """When the gateway noted the dispute or the failed refund."""


class Changes(Frozen):
    """Every order that was last changed between these times has been looked at."""

    first: datetime
    last: datetime


class StoreAttention(Frozen):
    """The last one is stored, so a new field needs a default."""

    items: tuple[AttentionItem, ...] = ()
    """Oldest first."""
    caveats: tuple[str, ...] = ()
    """Where the limit on requests cut the list short."""
    changes: Changes | None = None
    watched: tuple[int, ...] = ()
    """Orders that the next reading asks for by id, if none of its lists has them."""
    summaries: dict[int, OrderSummary] = Field(default_factory=dict)
    recent: dict[int, tuple[datetime, str]] = Field(default_factory=dict)
    """When each of the newest orders was placed, and a mark that its duplicate would share."""
