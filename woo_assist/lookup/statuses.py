"""Reading a store's order statuses, custom ones too."""

from collections.abc import Iterable

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.shop.status import Statuses
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.profile import fetch_statuses


async def store_statuses(context: ToolContext) -> Statuses:
    async def fetch() -> Statuses:
        return Statuses(await fetch_statuses(context.reader), context.status_meanings)

    return await context.once("order statuses", fetch)


async def statuses_to_show(orders: Iterable[OrderBrief], context: ToolContext) -> Statuses:
    """A turn makes do with those of the last connection check, as long as they name these orders' own."""
    if context.in_turn and all(order.status in context.statuses.names for order in orders):
        return context.statuses
    return await store_statuses(context)


def status_meant(typed: str, statuses: Statuses, offered: Iterable[str]) -> str:
    """`offered` is what to suggest if there is none."""
    if slug := statuses.typed(typed):
        return slug
    choices = ", ".join(map(statuses.name, offered))
    raise ToolError(f"This store has no order status “{typed}”. It has: {choices}.", Failure.BAD_ARGUMENTS)
