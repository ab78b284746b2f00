"""One store's part of the search box that looks through all of them."""

import asyncio
from collections.abc import Sequence

from woo_assist.agent.plan import Frozen
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.tools.context import ToolContext
from woo_assist.tools.orders.display import day, money
from woo_assist.tools.orders.finding import INCOMPLETE, page_of, text_query
from woo_assist.tools.orders.statuses import Statuses, store_statuses
from woo_assist.woo.orders import OrderBrief

MAX_SEARCH_LENGTH = 200


class OrderRow(Frozen):
    """Ready to show."""

    id: int
    number: str
    buyer: str
    email: str
    status: str
    total: str
    date: str


class OrderSearch(Frozen):
    rows: tuple[OrderRow, ...]
    """The newest matches."""
    total: int
    searched: str
    """In words that follow "orders": "with the phone number 555-0142"."""
    caveat: str = ""
    """Set where more may match than `total` says."""


async def search_orders(text: str, context: ToolContext, limit: int = 10) -> OrderSearch:
    """Search by order number, email, name or phone. Raises `StoreError`, or `ToolError` for an unusable text."""
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_SEARCH_LENGTH:
        raise ToolError(
            f"Type an order number, email, name or phone number, of at most {MAX_SEARCH_LENGTH} characters.",
            Failure.BAD_ARGUMENTS,
        )
    query, statuses = await asyncio.gather(text_query(text, {}, context), store_statuses(context))
    found, total = await page_of(query, 1, limit, context)
    return OrderSearch(
        rows=order_rows(found.orders, statuses, context),
        total=total,
        searched=query.searched,
        caveat="" if found.complete else INCOMPLETE,
    )


def order_rows(orders: Sequence[OrderBrief], statuses: Statuses, context: ToolContext) -> tuple[OrderRow, ...]:
    return tuple(
        OrderRow(
            id=order.id,
            number=order.number,
            buyer=order.buyer,
            email=order.billing.email,
            status=statuses.name(order.status),
            total=money(order, order.total, context),
            date=day(order.date_created_gmt, context),
        )
        for order in orders
    )
