"""Reading as few orders as will answer a question that the store's filters cannot express."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import ORDERS
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.orders import Order, OrderBrief
from woo_assist.woo.reader import PAGE

GLANCE = 25
"""This many brief rows cost a store little more than the search that finds them."""
MAX_SCANNED = 500
INCOMPLETE = "Too many other orders hold that text to check them all, so older matches may be missing."
ROUGH = "That count includes older orders that have not been checked yet."
WORD_START = "\N{NO-BREAK SPACE}"
"""The store trims a space from a search, but not this one, which MySQL then compares as a space."""

Row = TypeVar("Row", bound=OrderBrief)


@dataclass(frozen=True)
class FoundOrders(Generic[Row]):
    """Newest first, unless the filters said otherwise."""

    orders: list[Row]
    unread: int = 0
    """How many more the store counts."""
    caveat: str = ""

    @property
    def total(self) -> int:
        return len(self.orders) + self.unread

    @property
    def complete(self) -> bool:
        return not self.unread and not self.caveat

    def where(self, keep: Callable[[Row], bool]) -> "FoundOrders[Row]":
        kept = [order for order in self.orders if keep(order)]
        is_rough = self.unread and len(kept) < len(self.orders)
        return FoundOrders(kept, self.unread, self.caveat or (ROUGH if is_rough else ""))

    def given_up(self) -> "FoundOrders[Row]":
        return FoundOrders(self.orders, 0, INCOMPLETE) if self.unread else self


def union(parts: Sequence[FoundOrders[Row]], filters: Params) -> FoundOrders[Row]:
    orders = {order.id: order for part in parts for order in part.orders}.values()
    by_date = sorted(orders, key=lambda order: (order.date_created_gmt, order.id), reverse="order" not in filters)
    caveat = next((part.caveat for part in parts if part.caveat), "")
    return FoundOrders(by_date, sum(part.unread for part in parts), caveat)


async def glance(
    entity: type[Row], filters: Params, context: ToolContext, size: int = GLANCE, page: int = 1
) -> FoundOrders[Row]:
    """One page, read once however many tools of a turn ask."""
    if (known := _whole_list(entity, filters, context)) is not None:
        return FoundOrders(known[(page - 1) * size : page * size], max(len(known) - page * size, 0))
    params = {**filters, "per_page": size, "page": page}
    key = entity, frozenset(params.items())
    orders, total = await context.once(key, lambda: context.reader.page(entity, ORDERS, params))
    if page == 1 and total == len(orders):
        context.whole_lists[frozenset(filters.items())] = orders
    return FoundOrders(orders, max(total - page * size, 0))


def _whole_list(entity: type[Row], filters: Params, context: ToolContext) -> list[Row] | None:
    """What an earlier answer says already. Each search makes the store read all of its orders."""
    asked = frozenset(filters.items())
    known = context.whole_lists.get(asked)
    if known is None and (of_anyone := context.whole_lists.get(asked - {("customer", 0)})) is not None:
        known = [order for order in of_anyone if not order.customer_id]
    return known if known is not None and all(isinstance(order, entity) for order in known) else None


async def scan(
    entity: type[Row],
    filters: Params,
    context: ToolContext,
    want: int = MAX_SCANNED,
    keep: Callable[[Row], bool] = lambda _: True,
    patience: int = MAX_SCANNED,
) -> FoundOrders[Row]:
    """Reads on until it has `want` orders to keep, or has passed over `patience` others."""
    if want <= GLANCE and (first := (await glance(entity, filters, context)).where(keep)).caveat != ROUGH:
        return first
    read: list[Row] = []
    page = 0
    while True:
        page += 1
        last = await glance(entity, filters, context, PAGE, page)
        read += last.orders
        found = union([FoundOrders(read, last.unread)], filters).where(keep)
        if not last.unread or len(found.orders) >= want:
            return found
        if page * PAGE - len(found.orders) >= patience:
            return found.given_up()


async def scan_for(
    entity: type[Row],
    needles: Iterable[str],
    filters: Params,
    context: ToolContext,
    want: int,
    keep: Callable[[Row], bool],
    patience: int = MAX_SCANNED,
) -> FoundOrders[Row]:
    scans = (scan(entity, {**filters, "search": needle}, context, want, keep, patience) for needle in needles)
    return union(await asyncio.gather(*scans), filters)


async def by_email(
    entity: type[Row], email: str, filters: Params, context: ToolContext, want: int = MAX_SCANNED
) -> FoundOrders[Row]:
    """A search for lee@example.org also returns ashlee@example.org."""

    def is_theirs(order: Row) -> bool:
        return order.billing.email.lower() == email

    # With their lines, since most people have a few orders, and asking again for those would cost the store more.
    first = await glance(cast(type[Row], Order), {**filters, "search": email}, context)
    if first.complete:
        return first.where(is_theirs)
    found = await scan_for(entity, [WORD_START + email], filters, context, want, is_theirs)
    # A database may tell the two spaces apart, and an imported order may lack the text that is searched.
    if found.orders and {each.id for each in first.where(is_theirs).orders} <= {each.id for each in found.orders}:
        return found
    return await scan_for(entity, [email], filters, context, want, is_theirs)


async def by_account(
    entity: type[Row], account: Account, filters: Params, context: ToolContext, want: int = MAX_SCANNED
) -> FoundOrders[Row]:
    """The account's orders, and those placed as a guest with its email."""
    rows = cast(type[Row], Order) if want <= GLANCE else entity
    scans = [scan(rows, {**filters, "customer": account.id}, context, want)]
    if account.email:
        scans.append(by_email(entity, account.email.lower(), {**filters, "customer": 0}, context, want))
    return union(await asyncio.gather(*scans), filters)


async def in_full(orders: Sequence[OrderBrief], entity: type[Row], context: ToolContext) -> list[Row]:
    """The same orders with all of `entity`, in one request."""
    read = {order.id: order for order in orders if isinstance(order, entity)}
    if ids := [str(order.id) for order in orders if order.id not in read]:
        rows = await context.reader.rows(entity, ORDERS, {"include": ",".join(ids), "per_page": PAGE})
        read |= {order.id: order for order in rows}
    return [read[order.id] for order in orders if order.id in read]
