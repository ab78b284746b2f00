"""An order's parts in words, and how tools refer to it."""

from collections.abc import Iterable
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


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def joined(parts: Iterable[str], word: str = "and") -> str:
    *rest, last = parts
    return f"{', '.join(rest)} {word} {last}" if rest else last


def clip(text: str, size: int) -> str:
    """At most `size` bytes, which is what a result's limit counts."""
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: size - 3].decode(errors="ignore") + "…"


def page_sentence(noun: str, searched: str, total: int, page: int, per_page: int, order: str) -> str:
    """ "Found 31 orders for Ann; listing 11 to 20, newest first." """
    if not total:
        return f"Found no {noun}s {searched}".strip() + "."
    found = f"Found {counted(total, noun)} {searched}".strip()
    first, last = (page - 1) * per_page + 1, min(page * per_page, total)
    if first > total:
        return f"{found}, so there is no page {page}."
    return f"{found}." if first == 1 and last == total else f"{found}; listing {first} to {last}, {order}."
