"""The values that a saved reply is filled from, and the reply that results."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import Field

from woo_assist.values import Frozen

Situation = Literal[
    "shipped",
    "partly_shipped",
    "not_yet_shipped",
    "backordered",
    "completed",
    "awaiting_transfer",
    "awaiting_payment",
    "payment_failed",
    "cancelled",
    "cancelled_with_refund",
    "refunded",
    "refund_on_its_way",
    "awaiting_return",
    "address_changed",
    "replacement_sent",
    "subscription_paused",
    "anything_else",
]


class ReplyFacts(Frozen):
    situation: Situation = "anything_else"
    first_name: str = Field("", description="The buyer's first name", examples=["Ann"])
    full_name: str = Field("", description="The buyer's name", examples=["Ann Lee"])
    order_number: str = Field("", description="The order's number", examples=["1042"])
    order_date: date | None = Field(None, description="The day it was placed", examples=["2026-03-02"])
    status: str = Field("", description="Its status, as the store names it", examples=["Processing"])
    items: str = Field("", description="Its items, one a line", examples=["2 × Enamel Mug"])
    total: str = Field("", description="Its total today, which need not be what was paid", examples=["$42.90"])
    payment_method: str = Field("", description="The payment method", examples=["Card"])
    pay_link: str = Field(
        "", description="Where the buyer can pay, while the order needs paying", examples=["https://example.com/pay"]
    )
    shipping_method: str = Field("", description="The shipping method", examples=["Flat rate"])
    shipping_address: str = Field(
        "",
        description="The delivery address, on several lines",
        examples=["Ann Lee\n486 Alder Street\nOakland, CA 94607"],
    )
    tracking: str = Field(
        "", description="Carrier, tracking number and link, a line for each parcel", examples=["UPS 1Z999AA10123456784"]
    )
    shipped_date: date | None = Field(None, description="The day of the latest shipment", examples=["2026-03-04"])
    items_to_ship: str = Field(
        "", description="What is still to ship of a partly shipped order", examples=["1 × Enamel Mug"]
    )
    backordered_items: str = Field("", description="The items on backorder", examples=["1 × Enamel Mug"])
    refund_amount: str = Field("", description="The sum of its refunds", examples=["$18.00"])
    refund_date: date | None = Field(None, description="The day of the latest refund", examples=["2026-03-09"])
    refund_due: str = Field("", description="The sum of its open refund requests", examples=["$18.00"])
    replacement_number: str = Field("", description="The number of its latest replacement order", examples=["1107"])
    paused_subscription: str = Field("", description="The number of its paused subscription", examples=["401"])
    currency: str = ""
    requested: Decimal = Decimal()
    """`refund_due` as a figure, to which a proposed request is added."""


class ReadyReply(Frozen):
    """A saved reply, filled in."""

    name: str
    text: str
