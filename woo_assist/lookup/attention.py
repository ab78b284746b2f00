"""Reading which orders of one store are about to become tickets, or to cost money."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import combinations
from typing import Any, Generic, TypeVar
from zlib import crc32

from woo_assist.lookup.attention_items import AttentionItem, Changes, OrderSummary, Reason, StoreAttention
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, day, money
from woo_assist.lookup.facts import read_own_facts
from woo_assist.lookup.orders import ORDERS
from woo_assist.lookup.remedies import GONE, Kept, open_work
from woo_assist.phrases import counted, joined
from woo_assist.shop.delivery import DeliveryState, delivery_of
from woo_assist.shop.duplicates import WITHIN, holds_money, looks_the_same
from woo_assist.shop.order import is_withdrawn
from woo_assist.shop.payment import Payment, PaymentState, payment_of
from woo_assist.shop.plugins.fulfillments import has_fulfillments
from woo_assist.shop.remedies import requested, unrequested
from woo_assist.shop.status import Stage
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Order, OrderBrief
from woo_assist.woo.products import PRODUCTS, only
from woo_assist.woo.reader import PAGE
from woo_assist.woo.records import Record

MAX_REQUESTS = 8
"""For lists of orders and products. The console's own refund requests and returns are read besides."""
MAX_LOOKED_INTO = 10
"""Orders whose notes one reading asks for besides. Each is asked for once, and again only after it has changed."""
CLOSED_FOR = timedelta(days=120)
CHANGED_FOR = timedelta(days=30)
"""How far back a store's first readings look among orders of any status."""
AUTHORISED_FOR = timedelta(days=3)
_LOOK_AGAIN = timedelta(days=1)
"""A note does not count as a change of its order, and may hold the tracking number of one that is listed as late."""
_OVERLAP = timedelta(minutes=5)
"""For a store whose clock differs from ours."""
_KEPT_FOR_CHECKS = 3
"""Requests that long lists leave over: for older changes, orders by id, and what needs no shipping."""
_WAITS_TO_SHIP = {
    DeliveryState.NOT_SHIPPED: "",
    DeliveryState.PARTLY_SHIPPED: "",
    DeliveryState.LABELLED: "a label has been bought",
    DeliveryState.UNKNOWN: "it may have shipped: see its card",
}

Row = TypeVar("Row", bound=OrderBrief)


async def read_attention(context: ToolContext) -> StoreAttention:
    """Raises `StoreError`."""
    last = await asyncio.to_thread(context.attention.last_reading) if context.attention else StoreAttention()
    return await _StoreSweep(context, last).read()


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
    """One reading of a store, within `MAX_REQUESTS` and `MAX_LOOKED_INTO`."""

    def __init__(self, context: ToolContext, last: StoreAttention) -> None:
        self._context, self._last, self._now = context, last, context.now()
        self._statuses = context.statuses
        self._left = MAX_REQUESTS
        self._caveats: list[str] = []
        self._summaries: dict[int, OrderSummary] = {}
        self._watched: list[int] = []
        rules = context.attention
        self._unshipped_days, self._unpaid_days = (rules.unshipped_days, rules.unpaid_days) if rules else (0, 0)

    async def read(self) -> StoreAttention:
        at, since = self._statuses.at, self._last.changes.last - _OVERLAP if self._last.changes else None
        to_ship, to_pay = at(Stage.PREPARING, Stage.PARTLY_SHIPPED), at(Stage.AWAITING_PAYMENT, Stage.ON_HOLD)
        shipping, paying, closed, changed = (
            _OrderPages("paid orders", Order, self._oldest_first(to_ship, self._unshipped_days)),
            _OrderPages("unpaid orders", Order, self._oldest_first(to_pay, 0)),
            _OrderPages("cancelled and failed orders", OrderBrief, self._closed_lately()),
            _OrderPages("", Order, self._changed(since or self._now - CHANGED_FOR)),
        )
        lists: list[_OrderPages[Any]] = [shipping, paying, closed]
        await asyncio.gather(*map(self._next_page, [*lists, changed]))
        for each in lists:
            while not each.is_whole and self._left > _KEPT_FOR_CHECKS:
                await self._next_page(each)
            if not each.is_whole:
                end = "newest" if each is closed else "oldest"
                self._caveats.append(f"Only the {end} {len(each.orders)} {each.what} were looked at.")
        changes = await self._catch_up(changed)
        recent = self._recent(changed.orders)
        whole = {order.id: order for order in (*changed.orders, *shipping.orders, *paying.orders)}
        whole |= await self._by_id([*self._last.watched, *_twins(recent, whole), *self._unclear(closed.orders)], whole)
        orders: dict[int, OrderBrief] = {order.id: order for order in closed.orders} | whole
        await self._summarise(list(orders.values()))
        unfinished, asked = await self._requested(changed.orders)
        costly = [item for order in orders.values() for item in self._costly(order, asked)]
        items = [
            *costly,
            *self._duplicates(list(whole.values()), asked),
            *await self._unshipped([*shipping.orders, *paying.orders]),
            *self._unpaid(paying.orders),
            *await self._failed(closed.orders),
            *self._refund_due(closed.orders, asked),
            *unfinished,
        ]
        if left_out := self._context.reader.left_out:
            self._caveats.append(f"The store's answer could not be read for {counted(left_out, 'order')}.")
        return StoreAttention(
            items=sorted(items, key=lambda item: item.since),
            caveats=self._caveats,
            changes=changes,
            watched=tuple(dict.fromkeys([*self._watched, *(item.order_id for item in costly)])),
            summaries={id: each for id, each in self._summaries.items() if each.read_at},
            recent=recent,
        )

    # Finding the orders

    async def _catch_up(self, changed: _OrderPages[Order]) -> Changes:
        """Go on from the newest changes to those that no reading has reached, and add them to `changed`."""
        earliest, known = self._now - CHANGED_FOR, self._last.changes
        while not changed.is_whole and self._left > _KEPT_FOR_CHECKS:
            await self._next_page(changed)
        first = (known.first if known else earliest) if changed.is_whole else _reached(changed.orders, self._now)
        if first > earliest and changed.is_whole and self._left > 0:
            older = _OrderPages("", Order, self._changed(earliest) | {"modified_before": _moment(first)})
            await self._next_page(older)
            changed.orders += older.orders
            first = earliest if older.is_whole else _reached(older.orders, first)
        if first > earliest:
            self._caveats.append(
                f"Finished orders that last changed before {day(first, self._context)} have not been checked for "
                "failed refunds and withdrawals yet. Later readings go on from there."
            )
        return Changes(first=first, last=self._now)

    def _recent(self, orders: Sequence[Order]) -> dict[int, tuple[datetime, str]]:
        marks = self._last.recent | {order.id: (order.date_created_gmt, _mark(order)) for order in orders}
        return {id: mark for id, mark in marks.items() if self._now - mark[0] <= 2 * WITHIN}

    def _unclear(self, closed: Iterable[OrderBrief]) -> Iterator[int]:
        """Those that only their notes explain."""
        return (each.id for each in closed if not self._kept(each) and payment_of(each, self._statuses).wants_notes)

    async def _by_id(self, ids: Sequence[int], have: dict[int, Order]) -> dict[int, Order]:
        """Those in the trash do not come."""
        wanted = [id for id in dict.fromkeys(ids) if id not in have]
        if not wanted:
            return {}
        self._left -= 1
        if wanted[PAGE:]:
            self._watched += wanted[PAGE:]
            self._caveats.append(f"{counted(len(wanted[PAGE:]), 'more order')} will be looked at by the next reading.")
        return {order.id: order for order in await self._context.reader.rows(Order, ORDERS, only(wanted[:PAGE]))}

    # What each order's facts are

    def _kept(self, order: OrderBrief) -> OrderSummary | None:
        kept = self._last.summaries.get(order.id)
        return kept if kept and kept.modified == order.date_modified_gmt else None

    async def _summarise(self, orders: Sequence[OrderBrief]) -> None:
        unclear, late, zone = [], [], self._context.store.zone
        for order in orders:
            payment, kept = payment_of(order, self._statuses), self._kept(order)
            delivery = delivery_of(order, self._statuses, zone).state if isinstance(order, Order) else None
            summary = self._summaries[order.id] = kept or self._summary(order, payment, delivery)
            if not isinstance(order, Order):
                continue
            is_late = self._is_late(order)
            if not kept and (payment.wants_notes or (is_late and has_fulfillments(order))):
                unclear.append(order)
            elif is_late and not (summary.read_at and self._now - summary.read_at < _LOOK_AGAIN):
                late.append(order)
        late.sort(key=lambda order: self._summaries[order.id].read_at or datetime.min.replace(tzinfo=UTC))
        if waiting := unclear[MAX_LOOKED_INTO:]:
            self._watched += [order.id for order in waiting]
            self._caveats.append(f"The notes of {counted(len(waiting), 'order')} are left for the next reading.")
        await asyncio.gather(*map(self._look_into, [*unclear, *late][:MAX_LOOKED_INTO]))

    async def _look_into(self, order: Order) -> None:
        # The order may be gone by now, and its own fields still say what they said.
        with suppress(StoreRefused):
            facts = await read_own_facts(order, self._context)
            self._summaries[order.id] = self._summary(order, facts.payment, facts.delivery.state, read_at=self._now)

    def _summary(
        self, order: OrderBrief, payment: Payment, delivery: DeliveryState | None, read_at: datetime | None = None
    ) -> OrderSummary:
        noted = payment.dispute or payment.failed_refund
        return OrderSummary(
            modified=order.date_modified_gmt,
            read_at=read_at,
            payment=payment.state,
            delivery=delivery,
            kept=payment.kept,
            owed=unrequested(self._stage(order), payment, Decimal()),
            is_refund_failed=payment.failed_refund is not None,
            respond_by=payment.dispute.respond_by if payment.dispute else "",
            noted_at=noted.note.date_created_gmt if noted and noted.note else None,
        )

    def _stage(self, order: OrderBrief) -> Stage:
        return self._statuses.stage(order.status)

    # The items

    def _costly(self, order: OrderBrief, asked: dict[int, Decimal]) -> Iterator[AttentionItem]:
        summary, stage = self._summaries[order.id], self._stage(order)
        changed = order.date_modified_gmt or order.date_created_gmt
        noted = summary.noted_at or changed
        if self._now - changed > CLOSED_FOR and not stage.is_open:
            return
        if summary.payment is PaymentState.DISPUTED:
            due = f"answer by {summary.respond_by}" if summary.respond_by else "the gateway has the deadline"
            yield self._item("disputed", order, summary.kept, noted, due)
        elif summary.payment is PaymentState.HELD:
            yield self._item("held", order, summary.kept, changed, f"now {self._statuses.name(order.status)}")
        elif summary.payment is PaymentState.AUTHORISED:
            self._watched.append(order.id)
            if self._now - order.date_created_gmt > AUTHORISED_FOR:
                yield self._item("authorised", order, order.total, order.date_created_gmt, "it lapses if not charged")
        if summary.is_refund_failed:
            details = "its amount is in the notes" * (not summary.owed), "a request is open" * (order.id in asked)
            detail = "; ".join(filter(None, details))
            yield self._item("refund_failed", order, summary.owed or summary.kept, noted, detail)
        is_settled = stage.is_called_off or order.id in asked or 0 < order.total <= order.refunded
        if is_withdrawn(order) and not is_settled:
            yield self._item("withdrawn", order, order.total, changed, "part is refunded" * bool(order.refunded))

    def _duplicates(self, orders: Sequence[Order], asked: dict[int, Decimal]) -> Iterator[AttentionItem]:
        """The later of two that both took the buyer's money, while it can still be stopped."""
        alike: defaultdict[str, list[Order]] = defaultdict(list)
        for order in sorted(orders, key=lambda order: order.id):
            if holds_money(order, self._stage(order), self._summaries[order.id].payment) and order.id not in asked:
                alike[_mark(order)].append(order)
        pairs = (pair for same in alike.values() for pair in combinations(same, 2) if looks_the_same(*pair))
        for first, later in {later.id: (first, later) for first, later in pairs}.values():
            if self._stage(later).is_open:
                self._watched += [first.id, later.id]
                item = self._item("duplicate", later, later.total, later.date_created_gmt, f"same as #{first.number}")
                yield item.model_copy(update={"twin_id": first.id})

    def _is_late(self, order: Order) -> bool:
        summary, stage = self._summaries[order.id], self._stage(order)
        is_released = stage in (Stage.PREPARING, Stage.PARTLY_SHIPPED) or (
            stage is Stage.ON_HOLD and summary.payment is PaymentState.PAID
        )
        waited = business_days(self._context.store.local(_paid_at(order)).date(), self._context.today())
        is_wanted = not (0 < order.total <= order.refunded or summary.is_refund_failed or is_withdrawn(order))
        return is_released and is_wanted and waited > self._unshipped_days and summary.delivery in _WAITS_TO_SHIP

    async def _unshipped(self, orders: Sequence[Order]) -> list[AttentionItem]:
        late = list(filter(self._is_late, orders))
        virtual = await self._virtual([order for order in late if not order.shipping_lines])
        return [
            self._item(
                "partly_shipped" if state is DeliveryState.PARTLY_SHIPPED else "unshipped",
                order,
                order.total,
                _paid_at(order),
                _WAITS_TO_SHIP[state],
            )
            for order in late
            if (state := self._summaries[order.id].delivery)
            and not (order.line_items and {item.product_id for item in order.line_items} <= virtual)
        ]

    async def _virtual(self, orders: Sequence[Order]) -> set[int]:
        """`needs_processing` is false only for downloads, and not for a service or a ticket."""
        ids = sorted({item.product_id for order in orders for item in order.line_items} - {0})[:PAGE]
        if not ids:
            return set()
        self._left -= 1
        return {each.id for each in await self._context.reader.rows(_Virtual, PRODUCTS, only(ids)) if each.virtual}

    def _unpaid(self, orders: Sequence[Order]) -> Iterator[AttentionItem]:
        details = {PaymentState.UNPAID: "", PaymentState.UNKNOWN: "the gateway may have the payment"}
        for order in orders:
            state = self._summaries[order.id].payment
            # A paid order that is put back to Pending asks its buyer to pay again.
            is_unpaid = state in details or (
                self._stage(order) is Stage.AWAITING_PAYMENT and state is PaymentState.PAID
            )
            if is_unpaid and self._now - order.date_created_gmt > timedelta(days=self._unpaid_days):
                detail = details.get(state, "it has a paid date")
                yield self._item("unpaid", order, order.total, order.date_created_gmt, detail)

    def _refund_due(self, orders: Sequence[OrderBrief], asked: dict[int, Decimal]) -> Iterator[AttentionItem]:
        for order in orders:
            summary = self._summaries[order.id]
            is_listed = summary.is_refund_failed or summary.payment is PaymentState.DISPUTED
            if self._stage(order) is Stage.CANCELLED and not is_listed:
                is_unsure = summary.payment is PaymentState.UNKNOWN
                detail = (
                    "the gateway may have returned it" if is_unsure else "besides its request" * (order.id in asked)
                )
                if (rest := summary.owed - asked.get(order.id, 0)) > 0:
                    yield self._item("refund_due", order, rest, _paid_at(order), detail)

    async def _failed(self, closed: Sequence[OrderBrief]) -> list[AttentionItem]:
        """Only those whose buyer is seen not to have ordered since."""
        recent = [order for order in closed if self._now - order.date_created_gmt < CLOSED_FOR]
        unsure = [order for order in recent if self._has_failed(order) and not _has_later(order, closed)]
        if not unsure:
            return []
        oldest = min(order.date_created_gmt for order in unsure)
        newest = _OrderPages("", OrderBrief, {"after": _moment(oldest - timedelta(seconds=1))})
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

    def _has_failed(self, order: OrderBrief) -> bool:
        return self._stage(order) is Stage.FAILED and self._summaries[order.id].payment is PaymentState.UNPAID

    async def _searched_for(self, order: OrderBrief) -> list[OrderBrief]:
        """The newest orders of its buyer, among others."""
        self._left -= 1
        buyer = {"search": order.billing.email} if order.billing.email else {"customer": order.customer_id}
        return await self._context.reader.rows(OrderBrief, ORDERS, {**buyer, "per_page": PAGE})

    async def _requested(self, changed: Sequence[Order]) -> tuple[list[AttentionItem], dict[int, Decimal]]:
        """Open requests and returns, and by order how much is requested."""
        # A refund that fails or is deleted reopens its request, and an exchange order that is cancelled its return.
        work = await open_work(self._context, changed={id for order in changed for id in (order.id, order.made_for)})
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
        before = _moment(self._now - timedelta(days=older_than_days))
        return {"status": ",".join(statuses), "order": "asc", "before": before}

    def _closed_lately(self) -> dict[str, Any]:
        """By their last change: an old order that is cancelled today is owed its refund too."""
        statuses = self._statuses.at(Stage.CANCELLED, Stage.FAILED)
        return {"status": ",".join(statuses), "modified_after": _moment(self._now - CLOSED_FOR)}

    def _changed(self, since: datetime) -> dict[str, Any]:
        return {"modified_after": _moment(since), "orderby": "modified", "order": "desc"}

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
            buyers_note=clip(order.customer_note, 120) if isinstance(order, Order) else "",
            is_gone=not order.is_live or order.status == GONE,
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


def _moment(moment: datetime) -> str:
    """In UTC, since a store's own clock shows one hour twice a year."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z"


def _reached(orders: Sequence[Order], start: datetime) -> datetime:
    """How far back a list that was cut short is whole. Its bounds are exclusive, and count whole seconds."""
    oldest = min((order.date_modified_gmt or start for order in orders), default=start)
    return min(oldest + timedelta(seconds=1), start - timedelta(seconds=1))


def _mark(order: Order) -> str:
    """Too short to tell whose order it is."""
    goods = sorted((line.goods_id, line.quantity) for line in order.line_items)
    return f"{crc32(f'{order.billing.email.lower()} {order.total} {goods}'.encode()) % 2**16:x}"


def _twins(recent: dict[int, tuple[datetime, str]], read: dict[int, Order]) -> Iterator[int]:
    """Orders that an earlier reading saw, and that may be the same as one of this reading's."""
    marks = {mark for id, (_, mark) in recent.items() if id in read}
    return (id for id, (_, mark) in recent.items() if mark in marks)
