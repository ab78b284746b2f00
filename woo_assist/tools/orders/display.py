"""An order's parts in words, and how tools refer to it."""

from datetime import datetime
from decimal import Decimal

from woo_assist.agent.values import Reference
from woo_assist.tools.context import ToolContext
from woo_assist.woo.orders import OrderBrief, OrderNumber
from woo_assist.woo.store_time import day_text, moment_text


def reference_to(order: OrderNumber) -> Reference:
    return Reference("order", str(order.id))


def money(order: OrderBrief, amount: Decimal, context: ToolContext) -> str:
    return context.store.currency.for_code(order.currency).text(amount)


def figure(order: OrderBrief, amount: Decimal, context: ToolContext) -> str:
    """An amount for the model."""
    return context.store.currency.for_code(order.currency).plain(amount)


def day(moment: datetime, context: ToolContext) -> str:
    return day_text(context.store.local(moment))


def when(moment: datetime, context: ToolContext) -> str:
    return moment_text(context.store.local(moment))


def stamp(moment: datetime, context: ToolContext) -> str:
    """A time for the model, in the store's zone."""
    return f"{context.store.local(moment):%Y-%m-%d %H:%M}"


def title(order: OrderBrief, context: ToolContext) -> str:
    total, placed = money(order, order.total, context), day(order.date_created_gmt, context)
    return f"Order #{order.number} · {order.buyer} · {total} · {placed}"


def units(quantity: Decimal, name: str) -> str:
    return f"{quantity.normalize():f} × {name}"


def clip(text: str, size: int) -> str:
    """At most `size` bytes, which is what a result's limit counts."""
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: size - 3].decode(errors="ignore") + "…"
