"""`orders_list`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from woo_assist.agent.tools import Failure, ToolError, ToolResult
from woo_assist.clock import Clock
from woo_assist.lookup.concerns import concerns_of
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import age, clip, day, figure, items_in_brief, reference_to, stamp
from woo_assist.lookup.facts import facts_for_rows
from woo_assist.lookup.matching import Email
from woo_assist.lookup.statuses import status_meant, store_statuses
from woo_assist.phrases import counted, joined, page_sentence
from woo_assist.search.orders import Found, OrderQuery, page_of, text_query
from woo_assist.search.scanning import FoundOrders, by_account, by_email, in_full, scan
from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.status import Stage, is_core
from woo_assist.tools.arguments import Amount, Dated, Keyword, PageNumber, PerPage
from woo_assist.tools.commands import BY_PERSON, WrongUse, present, status_slug
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.periods import PERIOD_HELP, read_period
from woo_assist.tools.show_cards import MAX_CARDS
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.connection import Params
from woo_assist.woo.customers import Account
from woo_assist.woo.orders import Order, OrderBrief
from woo_assist.woo.reader import PAGE
from woo_assist.woo.records import Markup, Record

MAX_COMPARED = 1500
"""The store neither filters nor sorts by amount, so that takes a request for each 100 orders."""
_SORT = re.compile(r"\b(newest|oldest|largest|biggest)(?: first)?\b")
_SUM = re.compile(r"\bsum\b")
_AGE = re.compile(r"\b(?:older than|over|more than) (\d{1,4}|an?|one) ?(day|week)s?(?: old)?\b")
_TOTAL = re.compile(
    r"(?:\b(?:total(?:ling|ing)?|of|for) )?(?<![\w./-])([$€£]?\d[\d,]*[.,]\d\d|[$€£]\d+)(?![\w./-])|\btotal (\d+)\b"
)


class _ProductName(Record):
    id: int
    name: Markup = ""
    type: str = "simple"
    parent_id: int = 0


class OrdersList(Dated, ReadDefinition):
    """List or search orders. Dates are when the order was placed."""

    tool = "orders_list"
    title = "Order search"

    search: str | None = Field(
        None, max_length=200, description="Order numbers, name, phone, address, item, coupon or tracking number"
    )
    email: Email | None = Field(None, description="Exact billing email; finds guests too")
    status: str | None = Field(None, description="Such as processing, or pending,on-hold")
    customer_id: PositiveInt | None = None
    product_id: PositiveInt | None = None
    older_than: int | None = Field(None, ge=1, le=9999, description="Days")
    total: Amount | None = None
    sort: Annotated[Literal["newest", "oldest", "largest"], Keyword] = "newest"
    sum: bool = Field(False, description="Add up the totals of all that match")
    page: PageNumber = 1
    per_page: PerPage = 10

    @model_validator(mode="after")
    def _age_or_days(self) -> Self:
        if self.older_than and (self.period or self.after or self.before):
            raise ValueError("give either an age or a period")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/orders",
                "/orders [statuses] [period or older than 3 days] [126.56] [oldest or largest] [sum]",
                "List orders",
                _orders_command,
                ("recent",),
            )
        ]

    def doing(self) -> str:
        whose = self.search or self.email
        return f"Searching orders for {whose}" if whose else "Listing orders"

    async def run(self, context: ToolContext) -> ToolResult:
        query = await self._query(context)
        found, total = await page_of(query, self.page, self.per_page, context)
        context.fetched.update({reference_to(order): order for order in found.orders})
        facts = await facts_for_rows(found.orders, context)

        order_text = "people first" if query.people_first else f"{self.sort} first"
        summary = page_sentence("order", query.searched, total, self.page, self.per_page, order_text)
        numbers = Counter(order.number for order in found.orders)
        structured: JsonObject = {
            "total": total,
            "filters": query.searched or "none",
            "page": self.page,
            "more": self.page * self.per_page < total,
            "currency": context.store.currency.code,
            "orders": [_row(each, numbers[each.order.number] > 1, query.why(each.order), context) for each in facts],
        }
        every = query.found.orders if query.found else found.orders
        if len(every) == total and (total > 1 or (total and self.sum)):
            structured["sum"] = _sum_text(every, context)
            summary += f" Together: {structured['sum']}." * self.sum
        if found.caveat:
            structured["incomplete"] = found.caveat
            summary += f" {found.caveat}"
        return ToolResult(
            structured,
            summary,
            empty=not found.orders,
            references=tuple(map(reference_to, found.orders)),
            related=tuple(Reference("customer", str(order.customer_id)) for order in found.orders if order.customer_id),
        )

    async def _query(self, context: ToolContext) -> OrderQuery:
        status_filter, in_status = await self._status_filter(context)
        day_filter, on_days = self._day_filter(context)
        filters = {**status_filter, **day_filter, **({"order": "asc"} if self.sort == "oldest" else {})}
        product = await self._product(context)
        if product:
            filters["product"] = product.parent_id if product.type == "variation" else product.id

        variation = product.id if product and product.type == "variation" else None
        by_amount = self.total is not None or self.sort == "largest"
        people = [each for each in (self.search, self.email, self.customer_id) if each]
        is_sifted = variation or by_amount or self.sum or len(people) > 1
        want = MAX_COMPARED if is_sifted else self.page * self.per_page
        query, *others = await self._people_queries(filters, context, want) or [OrderQuery("", filters)]
        if is_sifted:
            found = await _all_of(query, context)
            for other in others:
                found = _both(found, await _all_of(other, context))
            if variation:
                found = await _containing(variation, found, context)
            query = replace(query, found=self._by_amount(found, context), people_first=False)
        conditions = (
            *(each.searched for each in (query, *others)),
            in_status,
            f"containing {product.name or f'product {product.id}'}" if product else "",
            f"with a total of {context.store.currency.plain(self.total)}" if self.total is not None else "",
            on_days,
        )
        return replace(query, searched=", ".join(filter(None, conditions)))

    def _by_amount(self, found: Found, context: ToolContext) -> Found:
        def size(order: OrderBrief) -> tuple[bool, Decimal]:
            return order.currency == context.store.currency.code, order.total

        if self.total is not None:
            found = found.where(lambda order: order.total == self.total)
        if self.sort != "largest":
            return found
        is_mixed = len({order.currency for order in found.orders}) > 1
        caveat = f"{found.caveat} {'Orders in other currencies come last.' * is_mixed}".strip()
        return FoundOrders(sorted(found.orders, key=size, reverse=True), 0, caveat)

    async def _people_queries(self, filters: Params, context: ToolContext, want: int) -> list[OrderQuery]:
        queries = []
        if self.search:
            queries.append(await text_query(self.search, filters, context, want))
        if self.email:
            found = await by_email(OrderBrief, self.email, filters, context, want)
            queries.append(OrderQuery(f"with the billing email {self.email}", filters, found))
        if self.customer_id:
            known = context.fetched.get(Reference("customer", str(self.customer_id)))
            account = (
                known.account if known else await context.reader.one(Account, f"wc/v3/customers/{self.customer_id}")
            )
            if not account:
                raise ToolError(f"There is no customer with the id {self.customer_id}.", Failure.NOT_FOUND)
            found = await by_account(OrderBrief, account, filters, context, want)
            queries.append(OrderQuery(f"of {account.name or account.email} (guest orders included)", filters, found))
        return queries

    async def _status_filter(self, context: ToolContext) -> tuple[Params, str]:
        typed = [part.strip() for part in re.split(r",|\bor\b", self.status or "") if part.strip()]
        if not typed or {"any", "all"} & {part.lower() for part in typed}:
            return {}, ""
        statuses = await store_statuses(context)
        slugs = list(dict.fromkeys(status_meant(part, statuses, statuses.names) for part in typed))
        return {"status": ",".join(slugs)}, f"with the status {joined(map(statuses.name, slugs), 'or')}"

    def _day_filter(self, context: ToolContext) -> tuple[Params, str]:
        if self.older_than:
            cutoff = context.store.local(context.clock() - timedelta(days=self.older_than))
            return {"before": f"{cutoff:%Y-%m-%dT%H:%M:%S}"}, f"older than {counted(self.older_than, 'day')}"
        return self.day_filter(context, "placed")

    async def _product(self, context: ToolContext) -> _ProductName | None:
        """The store filters by a variation's parent only, and a product that it has deleted can still have orders."""
        if not self.product_id:
            return None
        return await context.reader.one(_ProductName, f"wc/v3/products/{self.product_id}") or _ProductName(
            id=self.product_id
        )


async def _all_of(query: OrderQuery, context: ToolContext) -> Found:
    """Or as many as are compared, with how far they go."""
    found = query.found or await scan(OrderBrief, query.filters, context, MAX_COMPARED)
    if not found.unread or not found.orders:
        return found
    reach = day(found.orders[-1].date_created_gmt, context)
    looked = f"Only {len(found.orders):,} of {found.total:,} orders were compared, as far as those of {reach}."
    return FoundOrders(found.orders, 0, f"{looked} Give a period to look at others.")


def _both(one: Found, other: Found) -> Found:
    ids = {order.id for order in other.orders}
    return FoundOrders([order for order in one.orders if order.id in ids], 0, one.caveat or other.caveat)


async def _containing(variation: int, found: Found, context: ToolContext) -> Found:
    orders: list[OrderBrief] = []
    for start in range(0, len(found.orders), PAGE):
        read = await in_full(found.orders[start : start + PAGE], Order, context)
        orders += [order for order in read if any(item.variation_id == variation for item in order.line_items)]
    return replace(found, orders=orders)


def _sum_text(orders: Sequence[OrderBrief], context: ToolContext) -> str:
    """Currencies are not converted, so each has a sum of its own."""
    sums = []
    for code in dict.fromkeys(order.currency for order in orders):
        same = [order for order in orders if order.currency == code]
        total, refunded = sum((x.total for x in same), Decimal()), sum((x.refunded for x in same), Decimal())
        text = context.store.currency.for_code(code).text
        sums.append(text(total) + f" (of which {text(refunded)} is refunded)" * bool(refunded))
    return f"{joined(sums)}, paid or not"


def _row(facts: OrderFacts, ambiguous: bool, why: str, context: ToolContext) -> JsonObject:
    """Clipped so that twenty rows stay near 8 KB whatever the store holds."""
    order, delivery = facts.order, facts.delivery
    # A row has not read the notes, which may hold a shipment.
    is_unsure = delivery.state is DeliveryState.NOT_SHIPPED and facts.notes is None
    shipped = "no shipment recorded; notes not read" if is_unsure else delivery.state
    row = {
        "number": order.number,
        "order": ambiguous and f"id:{order.id}",
        "status": order.status,
        "placed": stamp(order.date_created_gmt, context),
        "age": age(order.date_created_gmt, context),
        "customer": clip(order.buyer, 36),
        "recipient": order.shipping.name != order.billing.name and clip(order.shipping.name, 36),
        "email": clip(order.billing.email, 60),
        "total": figure(order, order.total, context),
        "currency": order.currency != context.store.currency.code and order.currency,
        "refunded": order.refunded and figure(order, order.refunded, context),
        "payment": clip(order.payment_method_title, 24),
        "items": items_in_brief(order),
        "delivery": (delivery.may_have_left or facts.stage is Stage.PREPARING) and shipped,
        "concerns": ", ".join(each.label for each in concerns_of(facts, context)),
        "customer_note": facts.stage.is_open and clip(order.customer_note, 120),
        "matched": clip(why, 60),
    }
    return {key: value for key, value in row.items() if value}


def _orders_command(typed: str, clock: Clock) -> Script:
    filters = order_filters(typed, clock)
    (found,) = yield [OrdersList.call(**filters, per_page=MAX_CARDS)]
    if not found.ok and "status" in filters and not all(map(is_core, filters["status"].split(","))):
        return f"{found.summary}\n{BY_PERSON}"
    return (yield from present([found]))


def order_filters(typed: str, clock: Clock) -> JsonObject:
    """Statuses, a period or an age, an amount, a sort and a sum, in any order."""
    text = typed.lower()
    filters: JsonObject = {}
    if sort := _SORT.search(text):
        filters["sort"] = sort[1].replace("biggest", "largest")
    if old := _AGE.search(text):
        days = (int(old[1]) if old[1].isdecimal() else 1) * (7 if old[2] == "week" else 1)
        filters["older_than"] = days
    if _SUM.search(text):
        filters["sum"] = True
    text = _SUM.sub(" ", _AGE.sub(" ", _SORT.sub(" ", text)))
    if total := _TOTAL.search(text):
        if re.search(r"(?:over|under|above|below|than|least|most|from|to|[<>=])\s*$", text[: total.start()]):
            raise WrongUse("An amount must be exact. For the highest ones, add the word largest.")
        filters["total"] = total[1] or total[2]
    return filters | _status_and_period(_TOTAL.sub(" ", text), clock)


def _status_and_period(text: str, clock: Clock) -> JsonObject:
    words = [word for word in text.replace(",", " , ").split() if word not in ("all", "recent", "latest")]
    splits = [(words[:cut], words[cut:]) for cut in range(len(words))]
    splits += [(words[cut:], words[:cut]) for cut in range(len(words) - 1, 0, -1)]
    for status, rest in splits:
        if period := read_period(re.sub(r"^from (?=[tly])", "", " ".join(rest)), clock):
            return _status_filter(status) | period
    return _status_filter(words)


def _status_filter(words: list[str]) -> JsonObject:
    if any(word[0].isdigit() or word[0] == "#" or "@" in word or word in ("last", "this") for word in words):
        raise WrongUse(f"{PERIOD_HELP} For one order use /order, and for a person use /find.")
    slugs: list[str] = []
    for part in re.split(r",|\bor\b", " ".join(words)):
        # "Pending and failed" is two statuses, and "Pick and pack" may be one.
        halves = [status_slug(half.split()) for half in part.split(" and ")]
        slugs += halves if all(map(is_core, halves)) else filter(None, [status_slug(part.split())])
    return {"status": ",".join(slugs)} if slugs else {}
