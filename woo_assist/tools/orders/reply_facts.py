"""All that a saved reply may say of an order. Nothing here comes from its notes.

Each described field of `ReplyFacts` is a placeholder, and its example fills the admin's preview. A value
holds no wording of ours, so that it serves any language.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from pydantic import Field

from woo_assist.agent.plan import Frozen
from woo_assist.tools.context import ToolContext
from woo_assist.tools.orders.delivery import Delivery
from woo_assist.tools.orders.display import money, units
from woo_assist.tools.orders.linked import is_replacement
from woo_assist.tools.refunds.requests import RefundRequest, requested
from woo_assist.woo.links import pay_url, tracking_url
from woo_assist.woo.orders import LineItem, Order, Refund
from woo_assist.woo.subscriptions import Subscription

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

# For this long, a refund of part of an order is likelier to be what the customer asks about than its delivery is.
_RECENT = timedelta(days=14)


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


def reply_facts(
    order: Order,
    delivery: Delivery,
    status: str,
    refunds: Iterable[Refund],
    requests: Sequence[RefundRequest],
    made: Sequence[Order],
    subscriptions: Sequence[Subscription],
    context: ToolContext,
) -> ReplyFacts:
    paused = next((each for each in subscriptions if each.status == "on-hold"), None)
    facts = ReplyFacts(
        first_name=order.billing.first_name,
        full_name=order.billing.name,
        order_number=order.number,
        order_date=context.store.local(order.date_created_gmt).date(),
        status=status,
        items=_listed(order.line_items),
        total=money(order, order.total, context),
        payment_method=order.payment_method_title,
        pay_link=pay_url(context.store, order),
        shipping_method=", ".join(line.method_title for line in order.shipping_lines),
        shipping_address="\n".join(order.shipping.lines) if order.shipping.address_1 and not order.is_collected else "",
        tracking="\n".join(
            f"{one} {tracking_url(context.store, one) or ''}".strip() for one in delivery.shipments if one.number
        ),
        shipped_date=_day_it_left(order, delivery, context),
        items_to_ship="\n".join(delivery.left_to_ship),
        backordered_items=_listed([item for item in order.line_items if _is_backordered(item)]),
        refund_amount=money(order, order.refunded, context) if order.refunded else "",
        replacement_number=next((each.number for each in reversed(made) if is_replacement(each)), ""),
        refund_date=max((context.store.local(refund.date_created_gmt).date() for refund in refunds), default=None),
        refund_due=money(order, requested(requests), context) if requested(requests) else "",
        paused_subscription=str(paused.id) if paused else "",
        currency=order.currency,
        requested=requested(requests),
    )
    return facts.model_copy(update={"situation": _situation(order, delivery, requests, facts, context)})


def _day_it_left(order: Order, delivery: Delivery, context: ToolContext) -> date | None:
    """A store dates a shipment when it is typed in, which for an order completed earlier may be long after it left."""
    day, completed = delivery.last_day, order.date_completed_gmt
    if day and completed and order.status == "completed" and context.store.local(completed).date() < day:
        return None
    return day


def _situation(
    order: Order,
    delivery: Delivery,
    requests: Sequence[RefundRequest],
    facts: ReplyFacts,
    context: ToolContext,
) -> Situation:
    """The first that holds."""
    today, is_open = context.today(), order.status == "processing"
    holds: dict[Situation, object] = {
        "awaiting_return": any(request.state == "awaiting_return" for request in requests),
        "cancelled_with_refund": order.status == "cancelled" and facts.refund_due,
        "refund_on_its_way": facts.refund_due,
        "refunded": order.status == "refunded" or (facts.refund_date and today - facts.refund_date <= _RECENT),
        "cancelled": order.status == "cancelled",
        "replacement_sent": facts.replacement_number,
        "payment_failed": order.status == "failed" and not order.date_paid_gmt,
        "awaiting_payment": order.status == "pending" and not order.date_paid_gmt,
        "awaiting_transfer": order.status == "on-hold" and order.payment_method == "bacs" and not order.date_paid_gmt,
        "partly_shipped": delivery.state == "partly shipped",
        "shipped": delivery.state == "shipped",
        "backordered": is_open and facts.backordered_items,
        "not_yet_shipped": is_open and order.needs_processing and not order.is_collected,
        "completed": order.status == "completed",
    }
    return next((situation for situation, is_so in holds.items() if is_so), "anything_else")


def _is_backordered(item: LineItem) -> bool:
    """The checkout marks the line, in the shop's language. Only the English mark is known here."""
    return any(meta.key == "Backordered" for meta in item.meta_data)


def _listed(items: Sequence[LineItem]) -> str:
    return "\n".join(units(item.quantity, item.name) for item in items)
