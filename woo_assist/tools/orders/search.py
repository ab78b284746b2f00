"""Searching orders, by more than the store's own filters can express."""

import asyncio
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from woo_assist.agent.plan import Frozen
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.tools.context import ToolContext
from woo_assist.tools.matching import Phone, Words, email_in
from woo_assist.tools.orders.display import day, money
from woo_assist.tools.orders.lookup import ORDERS, Wanted, is_admin_link, is_own_link, look_up
from woo_assist.tools.orders.statuses import Statuses, store_statuses
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.orders import Order, OrderBrief
from woo_assist.woo.reader import PAGE

MAX_SEARCH_LENGTH = 200

MAX_SCANNED = 500
INCOMPLETE = f"Only the newest {MAX_SCANNED} possible matches were checked, so older ones may be missing."

_NUMBER = re.compile(r"(?:order\s*)?#\s*[\w./-]*\d[\w./-]*|(?:order\s+)?(?:\d+|[a-z]{1,6}[-/]?\d{3}[\w/-]*)|id:\s*\d+")

Row = TypeVar("Row", bound=OrderBrief)


@dataclass(frozen=True)
class FoundOrders(Generic[Row]):
    """Newest first."""

    orders: list[Row]
    complete: bool = True

    def where(self, keep: Callable[[Row], bool]) -> "FoundOrders[Row]":
        return replace(self, orders=[order for order in self.orders if keep(order)])


def union(parts: Sequence[FoundOrders[Row]]) -> FoundOrders[Row]:
    orders = {order.id: order for part in parts for order in part.orders}.values()
    newest_first = sorted(orders, key=lambda order: (order.date_created_gmt, order.id), reverse=True)
    return FoundOrders(newest_first, all(part.complete for part in parts))


async def scan(entity: type[Row], filters: Params, context: ToolContext) -> FoundOrders[Row]:
    """Every order that the store returns for the filters, up to the bound."""
    first, total = await context.reader.page(entity, ORDERS, {**filters, "per_page": PAGE})
    pages = range(2, math.ceil(min(total, MAX_SCANNED) / PAGE) + 1)
    rest = await asyncio.gather(
        *(context.reader.rows(entity, ORDERS, {**filters, "per_page": PAGE, "page": page}) for page in pages)
    )
    return union([FoundOrders(first, total <= MAX_SCANNED), *map(FoundOrders, rest)])


async def scan_for(
    entity: type[Row], needles: Iterable[str], filters: Params, context: ToolContext
) -> FoundOrders[Row]:
    return union(await asyncio.gather(*(scan(entity, {**filters, "search": needle}, context) for needle in needles)))


async def scan_words(entity: type[Row], words: Words, filters: Params, context: ToolContext) -> FoundOrders[Row]:
    found = await scan_for(entity, [words.needle], filters, context)
    if found.complete or words.is_one_plain_word:
        return found
    # A common surname overflows the scan, but the whole name still reaches that person's older orders.
    return union([found, await scan_for(entity, words.phrases, filters, context)])


async def by_email(entity: type[Row], email: str, filters: Params, context: ToolContext) -> FoundOrders[Row]:
    # A search for ann@example.com also returns joann@example.com.
    found = await scan_for(entity, [email], filters, context)
    return found.where(lambda order: order.billing.email.lower() == email)


async def by_account(entity: type[Row], account: Account, filters: Params, context: ToolContext) -> FoundOrders[Row]:
    """The account's orders, and those placed as a guest with its email."""
    scans = [scan(entity, {**filters, "customer": account.id}, context)]
    if account.email:
        scans.append(by_email(entity, account.email.lower(), {**filters, "customer": 0}, context))
    return union(await asyncio.gather(*scans))


@dataclass(frozen=True)
class OrderQuery:
    """One way to look for orders."""

    searched: str
    """In words that follow "orders": "with the phone number 555-0142"."""
    filters: Params
    """The store's own filters, used if nothing was `found` here."""
    found: FoundOrders[Order] | None = None


async def text_query(text: str, filters: Params, context: ToolContext) -> OrderQuery:
    """Read a text as an email, an order number, a phone number or words, whichever it is."""
    if email := email_in(text):
        return OrderQuery(f"with the billing email {email}", filters, await by_email(Order, email, filters, context))

    if is_admin_link(text) and not is_own_link(text, context):
        # The search box asks every store.
        return OrderQuery("for that link, which is to another site", filters, FoundOrders([]))
    if is_admin_link(text) or (_NUMBER.fullmatch(text.lower()) and len(text) <= 40):
        wanted = Wanted.read(text, context)
        [(orders, _)] = await look_up([wanted], context)
        # The store takes a search for "0" as no search, and returns every order.
        if orders or "#" in text or not wanted.number or text == "0":
            searched = f"with the number {wanted.number}" if wanted.number else f"with the id {wanted.id}"
            if orders and filters:
                return OrderQuery(searched, {**filters, "include": ",".join(str(order.id) for order in orders)})
            return OrderQuery(searched, filters, FoundOrders(orders))

    if phone := Phone.read(text):
        found = await scan_for(Order, phone.needles, filters, context)
        found = found.where(lambda order: phone.matches(order.billing.phone) or phone.matches(order.shipping.phone))
        if found.orders:
            return OrderQuery(f"with the phone number {text}", filters, found)
        # A postcode such as 97205-1234 also reads as a phone number.
        found = union([found, await scan_for(Order, [text], filters, context)])
        return OrderQuery(f"with “{text}” as the phone number, or in an address", filters, found)

    words = Words(text)
    query = await _words_query(words, filters, context)
    if query.found and not query.found.orders and (other := words.respelled()):
        query = await _words_query(other, filters, context)
    return replace(query, searched=f"with “{text}” in a name, address, email, phone, item or coupon")


async def _words_query(words: Words, filters: Params, context: ToolContext) -> OrderQuery:
    if words.is_one_plain_word:
        # The store answers this rightly by itself, however many match.
        search = {**filters, "search": words.typed}
        orders, total = await context.reader.page(Order, ORDERS, {**search, "per_page": 20})
        return OrderQuery("", search, FoundOrders(orders) if len(orders) == total else None)
    found = await scan_words(Order, words, filters, context)
    return OrderQuery("", filters, found.where(lambda order: any(map(words.matches, _searchable(order)))))


def _searchable(order: Order) -> list[str]:
    """Texts that all the words must be in one of, so that Ann Smith of Lee Street is not Ann Lee."""
    texts = [order.billing.email, *(item.name for item in order.line_items), *(c.code for c in order.coupon_lines)]
    for address in (order.billing, order.shipping):
        place = address.model_copy(update={"first_name": "", "last_name": "", "company": ""})
        texts += [address.name, address.company, " ".join(place.lines)]
    return texts


async def page_of(query: OrderQuery, page: int, per_page: int, context: ToolContext) -> tuple[FoundOrders[Order], int]:
    """One page of the query's orders, and how many there are in all."""
    if query.found:
        orders = query.found.orders
        return replace(query.found, orders=orders[(page - 1) * per_page : page * per_page]), len(orders)
    orders, total = await context.reader.page(Order, ORDERS, {**query.filters, "page": page, "per_page": per_page})
    return FoundOrders(orders), total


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
