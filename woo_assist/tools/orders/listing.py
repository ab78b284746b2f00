"""`orders_list`."""

import re
from collections import Counter
from dataclasses import replace

from pydantic import Field, PositiveInt

from woo_assist.agent.tools import Failure, ToolError, ToolResult
from woo_assist.agent.values import JsonObject, Reference
from woo_assist.clock import Clock
from woo_assist.tools.arguments import Dated, PageNumber, PerPage
from woo_assist.tools.cards.show import MAX_CARDS
from woo_assist.tools.commands import BY_PERSON, WrongUse, present, status_slug
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.matching import Email
from woo_assist.tools.orders.display import clip, figure, reference_to, stamp, units
from woo_assist.tools.orders.search import (
    INCOMPLETE,
    FoundOrders,
    OrderQuery,
    by_account,
    by_email,
    page_of,
    scan,
    text_query,
)
from woo_assist.tools.orders.statuses import store_statuses
from woo_assist.tools.periods import PERIOD_HELP, read_period
from woo_assist.tools.phrases import joined, page_sentence
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.orders import CORE_STATUSES, Order
from woo_assist.woo.records import Markup, Record

ITEMS_IN_A_ROW = 3


class _Product(Record):
    id: int
    name: Markup = ""
    type: str = "simple"
    parent_id: int = 0


class OrdersList(Dated, ReadDefinition):
    """List or search orders, newest first. Dates are when the order was placed."""

    tool = "orders_list"
    title = "Order search"

    search: str | None = Field(None, max_length=200, description="Name, phone, address, item or coupon")
    email: Email | None = Field(None, description="Exact billing email; finds guests too")
    status: str | None = Field(None, description="Such as processing, or pending,on-hold")
    customer_id: PositiveInt | None = None
    product_id: PositiveInt | None = None
    page: PageNumber = 1
    per_page: PerPage = 10

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command("/orders", "/orders [status or period]", "List the latest orders", _orders_command, ("recent",))
        ]

    def doing(self) -> str:
        whose = self.search or self.email
        return f"Searching orders for {whose}" if whose else "Listing orders"

    async def run(self, context: ToolContext) -> ToolResult:
        query = await self._query(context)
        found, total = await page_of(query, self.page, self.per_page, context)
        context.fetched.update({reference_to(order): order for order in found.orders})

        summary = page_sentence("order", query.searched, total, self.page, self.per_page, "newest first")
        numbers = Counter(order.number for order in found.orders)
        structured: JsonObject = {
            "total": total,
            "filters": query.searched or "none",
            "page": self.page,
            "more": self.page * self.per_page < total,
            "currency": context.store.currency.code,
            "orders": [_row(order, numbers[order.number] > 1, context) for order in found.orders],
        }
        if not found.complete:
            structured["incomplete"] = INCOMPLETE
            summary += f" {INCOMPLETE}"
        return ToolResult(
            structured,
            summary,
            empty=not found.orders,
            references=tuple(map(reference_to, found.orders)),
            related=tuple(Reference("customer", str(order.customer_id)) for order in found.orders if order.customer_id),
        )

    async def _query(self, context: ToolContext) -> OrderQuery:
        status_filter, in_status = await self._status_filter(context)
        day_filter, on_days = self.day_filter(context, "placed")
        filters = {**status_filter, **day_filter}
        product = await self._product(context)
        if product:
            filters["product"] = product.parent_id if product.type == "variation" else product.id

        queries = await self._people_queries(filters, context)
        query = queries[0] if queries else OrderQuery("", filters)
        for other in queries[1:]:
            query = await _both(query, other, context)
        if product and product.type == "variation":
            found = (await _all_of(query, context)).where(
                lambda order: any(item.variation_id == product.id for item in order.line_items)
            )
            query = replace(query, found=found)
        containing = f"containing {product.name or f'product {product.id}'}" if product else ""
        return replace(query, searched=", ".join(filter(None, (query.searched, in_status, containing, on_days))))

    async def _people_queries(self, filters: Params, context: ToolContext) -> list[OrderQuery]:
        queries = []
        if self.search:
            queries.append(await text_query(self.search, filters, context))
        if self.email:
            found = await by_email(Order, self.email, filters, context)
            queries.append(OrderQuery(f"with the billing email {self.email}", filters, found))
        if self.customer_id:
            account = await context.reader.one(Account, f"wc/v3/customers/{self.customer_id}")
            if not account:
                raise ToolError(f"There is no customer with the id {self.customer_id}.", Failure.NOT_FOUND)
            found = await by_account(Order, account, filters, context)
            queries.append(OrderQuery(f"of {account.name or account.email} (guest orders included)", filters, found))
        return queries

    async def _status_filter(self, context: ToolContext) -> tuple[Params, str]:
        typed = [part.strip() for part in re.split(r",|\bor\b", self.status or "") if part.strip()]
        if not typed or {"any", "all"} & {part.lower() for part in typed}:
            return {}, ""
        statuses = await store_statuses(context)
        slugs = list(dict.fromkeys(statuses.slug(part, list(statuses.names)) for part in typed))
        return {"status": ",".join(slugs)}, f"with the status {joined(map(statuses.name, slugs), 'or')}"

    async def _product(self, context: ToolContext) -> _Product | None:
        """The store filters by a variation's parent only, and a product that it has deleted can still have orders."""
        if not self.product_id:
            return None
        return await context.reader.one(_Product, f"wc/v3/products/{self.product_id}") or _Product(id=self.product_id)


async def _all_of(query: OrderQuery, context: ToolContext) -> FoundOrders[Order]:
    return query.found or await scan(Order, query.filters, context)


async def _both(one: OrderQuery, other: OrderQuery, context: ToolContext) -> OrderQuery:
    first, second = await _all_of(one, context), await _all_of(other, context)
    ids = {order.id for order in second.orders}
    found = FoundOrders([order for order in first.orders if order.id in ids], first.complete and second.complete)
    return OrderQuery(f"{one.searched}, {other.searched}", one.filters, found)


def _row(order: Order, ambiguous: bool, context: ToolContext) -> JsonObject:
    """Clipped so that twenty rows stay under 8 KB whatever the store holds."""
    items = clip("; ".join(units(item.quantity, item.name) for item in order.line_items[:ITEMS_IN_A_ROW]), 90)
    further = len(order.line_items) - ITEMS_IN_A_ROW
    row = {
        "number": order.number,
        "order": ambiguous and f"id:{order.id}",
        "status": order.status,
        "placed": stamp(order.date_created_gmt, context),
        "customer": clip(order.buyer, 36),
        "email": clip(order.billing.email, 60),
        "total": figure(order, order.total, context),
        "currency": order.currency != context.store.currency.code and order.currency,
        "refunded": order.refunded and figure(order, order.refunded, context),
        "payment": clip(order.payment_method_title, 24),
        "items": f"{items}; {further} more" if further > 0 else items,
    }
    return {key: value for key, value in row.items() if value}


def _orders_command(typed: str, clock: Clock) -> Script:
    filters = order_filters(typed, clock)
    (found,) = yield [OrdersList.call(**filters, per_page=MAX_CARDS)]
    if not found.ok and filters.get("status") not in (None, *CORE_STATUSES):
        return f"{found.summary}\n{BY_PERSON}"
    return (yield from present([found]))


def order_filters(typed: str, clock: Clock) -> JsonObject:
    """A status, a period, or both in either order."""
    words = [word for word in typed.lower().replace(",", " ").split() if word not in ("all", "recent", "latest")]
    splits = [(words[:cut], words[cut:]) for cut in range(len(words))]
    splits += [(words[cut:], words[:cut]) for cut in range(len(words) - 1, 0, -1)]
    for status, rest in splits:
        if period := read_period(re.sub(r"^from (?=[tly])", "", " ".join(rest)), clock):
            return _status_filter(status) | period
    return _status_filter(words)


def _status_filter(words: list[str]) -> JsonObject:
    if any(word[0].isdigit() or word[0] == "#" or "@" in word or word in ("last", "this") for word in words):
        raise WrongUse(f"{PERIOD_HELP} For one order use /order, and for a person use /find.")
    return {"status": status_slug(words)} if words else {}
