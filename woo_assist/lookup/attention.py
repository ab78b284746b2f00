"""`orders_attention`: the orders of one store that are about to become tickets."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Generic, Literal, TypeVar

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day, money
from woo_assist.lookup.orders import ORDERS
from woo_assist.lookup.remedies import Kept, open_work
from woo_assist.phrases import counted, joined
from woo_assist.shop.remedies import requested
from woo_assist.shop.status import Statuses
from woo_assist.values import Frozen, Reference
from woo_assist.woo.orders import Order, OrderBrief
from woo_assist.woo.products import PRODUCTS, only
from woo_assist.woo.reader import PAGE
from woo_assist.woo.records import Record
from woo_assist.woo.shipments import shipments_in_meta

Reason = Literal[
    "unshipped", "unpaid", "payment_failed", "refund_due", "refund_requested", "return_overdue", "return_received"
]
REASONS: dict[Reason, str] = {
    "unshipped": "No shipment recorded",
    "unpaid": "Awaiting payment",
    "payment_failed": "Payment failed",
    "refund_due": "Cancelled, not refunded",
    "refund_requested": "Refund requested",
    "return_overdue": "Return overdue",
    "return_received": "Return received",
}

MAX_REQUESTS = 8
CLOSED_FOR = timedelta(days=120)
_KEPT_FOR_CHECKS = 3
"""Requests that long lists leave over, to see what needs no shipping and who has ordered again."""

Row = TypeVar("Row", bound=OrderBrief)


class AttentionItem(Frozen):
    reason: Reason
    order_id: int
    number: str
    buyer: str
    status: str
    amount: str
    since: datetime
    detail: str = ""

    @property
    def reference(self) -> Reference:
        return Reference("order", str(self.order_id))


class StoreAttention(Frozen):
    """The last one is stored, so a new field needs a default."""

    items: tuple[AttentionItem, ...] = ()
    """Oldest first."""
    caveats: tuple[str, ...] = ()
    """Where the limit on requests cut the list short."""


async def read_attention(context: ToolContext) -> StoreAttention:
    """Raises `StoreError`."""
    return await _StoreSweep(context).read()


def business_days(first: date, last: date) -> int:
    """The weekdays after `first`, up to and with `last`."""
    weeks, rest = divmod(max((last - first).days, 0), 7)
    return 5 * weeks + sum((first.weekday() + step) % 7 < 5 for step in range(1, rest + 1))


@dataclass
class _OrderPages(Generic[Row]):
    what: str
    entity: type[Row]
    filters: dict[str, Any]
    orders: list[Row] = field(default_factory=list)
    pages: int = 0
    is_whole: bool = False


class _Virtual(Record):
    id: int
    virtual: bool = False


class _StoreSweep:
    """One reading of a store, within `MAX_REQUESTS`."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._statuses = Statuses(context.store.statuses)
        self._left = MAX_REQUESTS
        self._caveats: list[str] = []
        rules = context.attention
        self._unshipped_days, self._unpaid_days = (rules.unshipped_days, rules.unpaid_days) if rules else (0, 0)
        paid = [slug for slug, meaning in context.status_meanings.items() if meaning == "paid"]
        # A status that the store has dropped would make it refuse the whole list.
        self._to_ship = ["processing", *(slug for slug in (*paid, "partial-shipped") if slug in self._statuses.names)]

    async def read(self) -> StoreAttention:
        shipping, paying, closed = (
            _OrderPages("paid orders", Order, self._oldest_first(self._to_ship, self._unshipped_days)),
            _OrderPages("unpaid orders", Order, self._oldest_first(["pending", "on-hold"], 0)),
            _OrderPages("cancelled and failed orders", OrderBrief, self._closed_lately()),
        )
        lists: list[_OrderPages[Any]] = [shipping, paying, closed]
        (unfinished, asked), _ = await asyncio.gather(self._requested(), asyncio.gather(*map(self._next_page, lists)))
        for each in lists:
            while not each.is_whole and self._left > _KEPT_FOR_CHECKS:
                await self._next_page(each)
            if not each.is_whole:
                end = "newest" if each is closed else "oldest"
                self._caveats.append(f"Only the {end} {len(each.orders)} {each.what} were looked at.")
        waiting = [*shipping.orders, *paying.orders]
        items = [
            *await self._unshipped(waiting),
            *self._unpaid(waiting),
            *await self._failed(closed.orders),
            *self._refund_due(closed.orders, asked),
            *unfinished,
        ]
        if left_out := self._context.reader.left_out:
            self._caveats.append(f"The store's answer could not be read for {counted(left_out, 'order')}.")
        return StoreAttention(items=sorted(items, key=lambda item: item.since), caveats=self._caveats)

    async def _unshipped(self, orders: Sequence[Order]) -> list[AttentionItem]:
        context = self._context
        late = [
            order
            for order in orders
            if (order.status in self._to_ship or (order.status == "on-hold" and order.date_paid_gmt))
            and business_days(context.store.local(_paid_at(order)).date(), context.today()) > self._unshipped_days
            and order.needs_processing
            and not (order.is_collected or self._has_shipped(order) or 0 < order.total <= order.refunded)
        ]
        virtual = await self._virtual([order for order in late if not order.shipping_lines])
        return [
            self._item("unshipped", order, order.total, _paid_at(order))
            for order in late
            if not (order.line_items and {item.product_id for item in order.line_items} <= virtual)
        ]

    def _has_shipped(self, order: Order) -> bool:
        shipments = shipments_in_meta(order, self._context.store.zone)
        is_tracked = bool(shipments) and not shipments[-1].is_part and order.status != "partial-shipped"
        if is_tracked and all(each.items for each in shipments):
            is_tracked = all(
                sum(each.items.get(line.id, 0) for each in shipments) >= line.quantity for line in order.line_items
            )
        return is_tracked or order.meta.get("_fulfillment_status") == "fulfilled"

    async def _virtual(self, orders: Sequence[Order]) -> set[int]:
        """`needs_processing` is false only for downloads, and not for a service or a ticket."""
        ids = sorted({item.product_id for order in orders for item in order.line_items} - {0})[:PAGE]
        if not ids:
            return set()
        self._left -= 1
        return {each.id for each in await self._context.reader.rows(_Virtual, PRODUCTS, only(ids)) if each.virtual}

    def _unpaid(self, orders: Sequence[Order]) -> Iterator[AttentionItem]:
        for order in orders:
            is_unpaid = order.status == "pending" or (order.status == "on-hold" and not order.date_paid_gmt)
            if is_unpaid and self._context.now() - order.date_created_gmt > timedelta(days=self._unpaid_days):
                yield self._item("unpaid", order, order.total, order.date_created_gmt)

    def _refund_due(self, orders: Sequence[OrderBrief], asked: dict[int, Decimal]) -> Iterator[AttentionItem]:
        for order in orders:
            if order.status == "cancelled" and (rest := order.paid - order.refunded - asked.get(order.id, 0)) > 0:
                yield self._item(
                    "refund_due", order, rest, _paid_at(order), "besides its request" * (order.id in asked)
                )

    async def _failed(self, closed: Sequence[OrderBrief]) -> list[AttentionItem]:
        """Only those whose buyer is seen not to have ordered since."""
        recent = [order for order in closed if self._context.now() - order.date_created_gmt < CLOSED_FOR]
        unsure = [order for order in recent if order.status == "failed" and not _has_later(order, closed)]
        if not unsure:
            return []
        oldest = min(order.date_created_gmt for order in unsure)
        newest = _OrderPages("", OrderBrief, {"after": self._local(oldest - timedelta(seconds=1))})
        alone: list[OrderBrief] = []
        while unsure and self._left > 0:
            if newest.pages and len(unsure) <= self._left:
                later = await asyncio.gather(*map(self._searched_for, unsure))
                alone += [order for order, found in zip(unsure, later, strict=True) if not _has_later(order, found)]
                unsure = []
                break
            await self._next_page(newest)
            unsure = [order for order in unsure if not _has_later(order, newest.orders)]
            alone += [order for order in unsure if newest.is_whole or order.id in {each.id for each in newest.orders}]
            unsure = [order for order in unsure if order not in alone]
        if unsure:
            last = day(max(order.date_created_gmt for order in unsure), self._context)
            self._caveats.append(
                f"Left out: {counted(len(unsure), 'failed payment')} of {last} or before, whose buyers may have "
                "ordered since."
            )
        return [self._item("payment_failed", order, order.total, order.date_created_gmt) for order in alone]

    async def _searched_for(self, order: OrderBrief) -> list[OrderBrief]:
        """The newest orders of its buyer, among others."""
        self._left -= 1
        buyer = {"search": order.billing.email} if order.billing.email else {"customer": order.customer_id}
        return await self._context.reader.rows(OrderBrief, ORDERS, {**buyer, "per_page": PAGE})

    async def _requested(self) -> tuple[list[AttentionItem], dict[int, Decimal]]:
        """Open requests and returns, and by order how much is requested."""
        work = await open_work(self._context)
        self._left -= -(-len(work) // PAGE)
        items = [item for kept in work for item in self._unfinished(kept)]
        return items, {kept.order.id: requested(kept.requests) for kept in work}

    def _unfinished(self, kept: Kept) -> Iterator[AttentionItem]:
        order, context = kept.order, self._context
        if asked := [each for each in kept.requests if each.is_open]:
            details = [
                "waits for the return" * all(each.state == "awaiting_return" for each in asked),
                "a smaller refund has been made since" * any(each.undecided for each in asked),
            ]
            since = min(each.since for each in asked)
            yield self._item("refund_requested", order, requested(asked), since, "; ".join(filter(None, details)))
        if late := [each for each in kept.returns if each.is_overdue(context.today())]:
            since = datetime.combine(
                min(each.last_day for each in late) + timedelta(days=1), time(), context.store.zone
            )
            given = "the exchange has been ordered" * any(each.is_exchange and each.has_outcome for each in late)
            yield self._item(
                "return_overdue", order, sum((each.terms.amount for each in late), Decimal()), since, given
            )
        if back := [each for each in kept.returns if each.state == "received"]:
            since = min(each.received_at for each in back if each.received_at)
            owed = joined(sorted({"order the exchange" if x.is_exchange else "request the refund" for x in back}))
            yield self._item(
                "return_received", order, sum((each.terms.amount for each in back), Decimal()), since, owed
            )

    async def _next_page(self, pages: _OrderPages[Any]) -> None:
        self._left -= 1
        pages.pages += 1
        reader, unreadable = self._context.reader, self._context.reader.left_out
        orders = await reader.rows(pages.entity, ORDERS, {**pages.filters, "page": pages.pages, "per_page": PAGE})
        pages.orders += [order for order in orders if order not in pages.orders[-PAGE:]]
        pages.is_whole = len(orders) + reader.left_out - unreadable < PAGE

    def _oldest_first(self, statuses: Sequence[str], older_than_days: int) -> dict[str, Any]:
        before = self._local(self._context.now() - timedelta(days=older_than_days))
        return {"status": ",".join(statuses), "order": "asc", "before": before}

    def _closed_lately(self) -> dict[str, Any]:
        """By their last change: an old order that is cancelled today is owed its refund too."""
        return {"status": "cancelled,failed", "modified_after": self._local(self._context.now() - CLOSED_FOR)}

    def _local(self, moment: datetime) -> str:
        return f"{self._context.store.local(moment):%Y-%m-%dT%H:%M:%S}"

    def _item(
        self, reason: Reason, order: OrderBrief, amount: Decimal, since: datetime, detail: str = ""
    ) -> AttentionItem:
        return AttentionItem(
            reason=reason,
            order_id=order.id,
            number=order.number,
            buyer=order.buyer,
            status=self._statuses.name(order.status),
            amount=money(order, amount, self._context),
            since=since,
            detail=detail,
        )


def _paid_at(order: OrderBrief) -> datetime:
    """Cash on delivery has no such date before it is completed."""
    return order.date_paid_gmt or order.date_created_gmt


def _has_later(order: OrderBrief, others: Sequence[OrderBrief]) -> bool:
    email = order.billing.email.lower()
    return any(
        (other.date_created_gmt, other.id) > (order.date_created_gmt, order.id)
        and ((email and email == other.billing.email.lower()) or 0 < order.customer_id == other.customer_id)
        for other in others
    )
