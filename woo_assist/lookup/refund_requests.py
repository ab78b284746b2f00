"""Refund requests: what the console keeps of them, and how the store's refunds close them.

The store has no such record, and cannot be searched for a note. So a request is kept here, once it is noted there.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import Field

from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day, money
from woo_assist.lookup.orders import orders_in_brief
from woo_assist.lookup.request_book import RequestBook
from woo_assist.values import Frozen
from woo_assist.woo.orders import OrderBrief, RefundLine


class LineShare(Frozen):
    """An amount of one line of an order."""

    line_id: int
    name: str
    quantity: Decimal = Decimal()
    net: Decimal
    taxes: dict[str, Decimal] = Field(default_factory=dict)
    """By rate."""

    @property
    def gross(self) -> Decimal:
        return self.net + sum(self.taxes.values())

    def times(self, factor: Decimal) -> "LineShare":
        taxes = {rate: tax * factor for rate, tax in self.taxes.items()}
        return self.model_copy(update={"net": self.net * factor, "taxes": taxes})

    def less(self, other: "LineShare") -> "LineShare":
        taxes = {rate: tax - other.taxes.get(rate, 0) for rate, tax in self.taxes.items()}
        rest = {"quantity": self.quantity - other.quantity, "net": self.net - other.net, "taxes": taxes}
        return self.model_copy(update=rest)


class RequestTerms(Frozen):
    """What was asked for. It is stored, so a new field needs a default."""

    amount: Decimal
    reason: str
    shares: tuple[LineShare, ...]
    figures: tuple[str, ...]
    """What to do in wp-admin, a step to a line."""
    after_return: bool
    last_refund: int
    """The id of the order's newest refund at the time. Only a later one can close the request."""


@dataclass(frozen=True)
class RefundRequest:
    number: int
    terms: RequestTerms
    requester: str
    filed_at: datetime
    ready_at: datetime | None
    withdrawn_by: str | None
    amount: Decimal
    """What was asked for, unless other refunds have since left less than that of the order."""
    closed_by: RefundLine | None = None
    is_proposed: bool = False
    """It stands so only once an open proposal has applied."""

    @property
    def state(self) -> Literal["awaiting_return", "ready", "refunded", "withdrawn"]:
        if self.withdrawn_by:
            return "withdrawn"
        return "refunded" if self.closed_by else "ready" if self.ready_at else "awaiting_return"

    @property
    def is_open(self) -> bool:
        return self.state in ("awaiting_return", "ready")

    @property
    def since(self) -> datetime:
        return self.ready_at or self.filed_at

    @property
    def reason(self) -> str:
        return self.terms.reason

    @property
    def differs(self) -> bool:
        """Whether what was refunded, or can still be, is not what was asked for."""
        return (abs(self.closed_by.total) if self.closed_by else self.amount) != self.terms.amount

    @property
    def figures(self) -> tuple[str, ...]:
        return self.terms.figures if self.is_open and not self.differs else ()

    def sentence(self, order: OrderBrief, context: ToolContext) -> str:
        asked = money(order, self.terms.amount, context)
        lead = f"Refund request {self.number}, for {asked} ({self.requester}, {day(self.filed_at, context)}),"
        if self.is_proposed:
            return f"{lead} is in a proposal that is still open. Decide that one first."
        if self.withdrawn_by:
            return f"{lead} was withdrawn by {self.withdrawn_by}."
        if self.closed_by:
            made = money(order, abs(self.closed_by.total), context)
            return f"{lead} was closed by a refund of {made}{', which is another amount' * self.differs}."
        if self.differs:
            left = money(order, self.amount, context)
            return f"{lead} no longer fits: other refunds leave {left} for it. Withdraw it, and ask again."
        return f"{lead} {'is ready to be made in wp-admin' if self.ready_at else 'waits for the goods to come back'}."


async def requests_of(order: OrderBrief, context: ToolContext) -> list[RefundRequest]:
    """Oldest first, closed ones too. It asks nothing of the store."""
    return (await requests_by_order([order], context))[order.id]


async def requests_by_order(orders: Sequence[OrderBrief], context: ToolContext) -> dict[int, list[RefundRequest]]:
    def read(book: RequestBook) -> dict[int, list[RefundRequest]]:
        rows, found = book.rows([order.id for order in orders]), {}
        for order in orders:
            own = [row for row in rows if row.order_id == order.id]
            found[order.id] = settled([_request(row) for row in own], order)
            for row, request in zip(own, found[order.id], strict=True):
                if row.is_open != request.is_open:
                    book.set_open(row, is_open=request.is_open)
        return found

    book = context.refund_requests
    return await asyncio.to_thread(read, book) if book else {order.id: [] for order in orders}


async def open_requests(context: ToolContext) -> list[tuple[OrderBrief, RefundRequest]]:
    """The store's, oldest first, for one request to it a hundred orders. Raises `StoreError`."""
    ids = await asyncio.to_thread(context.refund_requests.open_order_ids) if context.refund_requests else []
    orders = await orders_in_brief(ids, context)
    requests = await requests_by_order(orders, context)
    found = [(order, request) for order in orders for request in requests[order.id] if request.is_open]
    return sorted(found, key=lambda pair: pair[1].since)


def settled(requests: Sequence[RefundRequest], order: OrderBrief) -> list[RefundRequest]:
    """Each refund closes the open request of its amount, else the oldest. The rest must fit in what is left."""
    by_number = {request.number: request for request in requests}
    refunds = sorted(order.refunds, key=lambda refund: refund.id)
    for refund in refunds:
        waiting = [each for each in by_number.values() if each.is_open and each.terms.last_refund < refund.id]
        exact = [each for each in waiting if each.amount == abs(refund.total)]
        for request in (exact or waiting)[:1]:
            by_number[request.number] = replace(request, closed_by=refund)
    left = max(order.total - order.refunded, Decimal())
    for request in [each for each in by_number.values() if each.is_open]:
        amount = min(request.amount, left)
        closed_by = refunds[-1] if refunds and order.refunded >= order.total else None
        by_number[request.number], left = replace(request, amount=amount, closed_by=closed_by), left - amount
    return list(by_number.values())


def requested(requests: Sequence[RefundRequest]) -> Decimal:
    return sum((request.amount for request in requests if request.is_open), Decimal())


def _request(row: RefundRequestRow) -> RefundRequest:
    terms = RequestTerms.model_validate(row.terms)
    return RefundRequest(row.number, terms, row.requester, row.filed_at, row.ready_at, row.withdrawn_by, terms.amount)
