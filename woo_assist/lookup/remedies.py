"""Reading what a buyer has been given for an order, from the store and from the console's own requests and returns."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from itertools import takewhile

from woo_assist.db.tables.refunds import RefundRequestRow, ReturnRow
from woo_assist.lookup.as_if import payment_as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.facts import notes_of
from woo_assist.lookup.linked import made_for
from woo_assist.lookup.orders import ORDERS, fetch_notes, orders_in_brief, read_refunds
from woo_assist.lookup.remedy_book import REQUEST_OPERATION, RETURN_OPERATION, RequestStep, ReturnStep
from woo_assist.shop.payment import Payment, payment_of
from woo_assist.shop.plan import Call, RecordPlan
from woo_assist.shop.remedies import (
    Counting,
    RefundRequest,
    Remedies,
    RequestTerms,
    Return,
    ReturnTerms,
    is_coupon_for,
    only_in_notes,
    other_refunds,
    settled,
    with_outcomes,
)
from woo_assist.shop.status import TRASH
from woo_assist.woo.coupons import COUPONS, Coupon
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Note, Order, OrderBrief, Refund
from woo_assist.woo.reader import PAGE, StoreReader

GONE = "No longer in the store"
"""In place of the status of an order that has been deleted."""
_PARENTS = 25
_WATCHED_FOR = timedelta(days=14)
"""After an exchange's goods are back. No list of changes shows that its order was trashed."""


@dataclass(frozen=True)
class Kept:
    """An order's requests and returns, oldest first, and finished ones too."""

    order: OrderBrief
    payment: Payment
    requests: tuple[RefundRequest, ...]
    returns: tuple[Return, ...]

    @property
    def is_open(self) -> bool:
        return any(each.is_open for each in self.requests) or any(each.is_open for each in self.returns)


async def read_remedies(order: Order, context: ToolContext, *, own: Call | None = None) -> Remedies:
    """All of it, in one wait for the store. Raises `StoreError`.

    While a write is planned it is as if the conversation's open proposals had applied, up to the one made by `own`.
    So asking for the same again gives the same proposal.
    """
    notes, refunds, made, coupons = await asyncio.gather(
        notes_of(order, context),
        read_refunds(order, context),
        context.once(("made for", order.id), lambda: made_for(order.id, context)),
        _coupons_for(order, context),
    )
    return await remedies_from(order, notes, refunds, made, context, coupons=coupons, own=own)


async def remedies_from(
    order: Order,
    notes: Sequence[Note] | None,
    refunds: Mapping[int, Refund],
    made: Sequence[Order] | None,
    context: ToolContext,
    *,
    coupons: tuple[Coupon, ...] | None = None,
    own: Call | None = None,
) -> Remedies:
    """For a caller that has read the store already. `notes` and `made` are None where they were not read."""
    payment = payment_as_if(order, payment_of(order, context.statuses, notes, refunds), context)
    [kept] = await _kept([(order, payment)], made, context, own)
    return Remedies(
        order=order,
        stage=context.statuses.stage(order.status),
        payment=payment,
        refunds=other_refunds(payment, refunds, kept.requests),
        requests=kept.requests,
        returns=kept.returns,
        made=tuple(made or ()),
        coupons=coupons,
        notes=notes or (),
        noted=only_in_notes(
            notes or (),
            {"Refund request": [x.number for x in kept.requests], "Return": [x.number for x in kept.returns]},
        ),
    )


async def requests_of(order: OrderBrief, context: ToolContext) -> tuple[RefundRequest, ...]:
    """It asks nothing of the store, unless only the notes can say where the money is."""
    [kept] = await _kept([await _with_payment(order, context)], None, context)
    return kept.requests


async def open_work(context: ToolContext, changed: Collection[int] = ()) -> list[Kept]:
    """The store's orders that have an open request or return, also those in the trash or `GONE`.

    The finished ones of the `changed` orders are worked out again, and may turn out to be open.
    It takes a request for each hundred orders, and more if some are in the trash or have exchanges.
    Raises `StoreError`.
    """
    book, since = context.remedy_book, context.clock() - _WATCHED_FOR
    if not book or not (ids := await asyncio.to_thread(book.orders_to_check, changed, since)):
        return []
    requests, returns = await asyncio.to_thread(book.rows, ids)
    exchanged = sorted({row.order_id for row in returns if row.terms["instead"]})
    orders, replacements = await asyncio.gather(orders_in_brief(ids, context), _made_for_each(exchanged, context))
    orders += await orders_in_brief(list(set(ids) - {order.id for order in orders}), context, status=TRASH)
    found = await _kept(await asyncio.gather(*(_with_payment(x, context) for x in orders)), replacements, context)
    found += [
        Kept(
            *_gone(id, context),
            tuple(_request(row) for row in requests if row.order_id == id and row.is_open),
            tuple(_return(row) for row in returns if row.order_id == id and row.is_open),
        )
        for id in sorted(set(ids) - {order.id for order in orders})
    ]
    return [kept for kept in found if kept.is_open]


async def _with_payment(order: OrderBrief, context: ToolContext) -> tuple[OrderBrief, Payment]:
    payment = payment_of(order, context.statuses)
    if payment.wants_notes and payment.gateway and order.is_live:
        payment = payment_of(order, context.statuses, await fetch_notes(context.reader, order.id))
    return order, payment


def _gone(id: int, context: ToolContext) -> tuple[OrderBrief, Payment]:
    known = {"id": id, "number": f"id:{id}", "status": GONE, "billing": {"company": "Unknown buyer"}}
    order = OrderBrief(**known, currency="", total=Decimal(), customer_id=0, date_created_gmt=context.clock())
    return order, payment_of(order, context.statuses)


async def _made_for_each(ids: Sequence[int], context: ToolContext) -> list[Order]:
    """Few orders to a request, so that one page holds all that was made for them."""
    batches = (",".join(map(str, ids[start : start + _PARENTS])) for start in range(0, len(ids), _PARENTS))
    pages = (context.reader.rows(Order, ORDERS, {"parent": batch, "per_page": PAGE}) for batch in batches)
    return [order for page in await asyncio.gather(*pages) for order in page]


async def _kept(
    orders: Sequence[tuple[OrderBrief, Payment]],
    made: Sequence[Order] | None,
    context: ToolContext,
    own: Call | None = None,
) -> list[Kept]:
    book, assumed = context.remedy_book, list(takewhile(lambda record: not _is_own(record, own), context.assumed))

    def read() -> list[Kept]:
        all_requests, all_returns = book.rows([order.id for order, _ in orders]) if book else ([], [])
        found = []
        for order, payment in orders:
            requests = [row for row in all_requests if row.order_id == order.id]
            returns = [row for row in all_returns if row.order_id == order.id]
            steps = [record for record in assumed if record.key == f"order:{order.id}"]
            found.append(kept := _worked_out(order, payment, requests, returns, made, steps, context))
            # An open proposal may never apply.
            if book and not steps:
                for request_row, request in zip(requests, kept.requests, strict=True):
                    book.set_open(request_row, is_open=request.is_open)
                for return_row, returned in zip(returns, kept.returns, strict=True):
                    book.set_open(return_row, is_open=returned.is_open)
        return found

    return await asyncio.to_thread(read)


def _is_own(record: RecordPlan, own: Call | None) -> bool:
    """A proposal's call also has the number that it found, which the same call made again may leave out."""
    if not own or record.call.tool != own.tool:
        return False
    return own.arguments in (record.call.arguments, record.call.without(["request", "number"]).arguments)


def _worked_out(
    order: OrderBrief,
    payment: Payment,
    request_rows: list[RefundRequestRow],
    return_rows: list[ReturnRow],
    made: Sequence[Order] | None,
    assumed: Sequence[RecordPlan],
    context: ToolContext,
) -> Kept:
    requests = {row.number: _request(row) for row in request_rows}
    returns = {row.number: _return(row) for row in return_rows}
    by = "", context.user, context.clock()
    for record in assumed:
        if record.operation == REQUEST_OPERATION and (
            asked := RequestStep.model_validate(record.payload).taken(request_rows, *by)
        ):
            request_rows.append(asked)
            requests[asked.number] = replace(_request(asked), is_proposed=True)
        if record.operation == RETURN_OPERATION and (
            opened := ReturnStep.model_validate(record.payload).taken(return_rows, *by)
        ):
            return_rows.append(opened)
            returns[opened.number] = replace(_return(opened), is_proposed=True)
    asked_for = settled(list(requests.values()), payment)
    finished = {row.number for row in return_rows if not row.is_open}
    replacements = None if made is None else [each for each in made if each.made_for == order.id]
    return Kept(order, payment, asked_for, with_outcomes(returns.values(), asked_for, payment, replacements, finished))


def _request(row: RefundRequestRow) -> RefundRequest:
    terms, counting = RequestTerms.model_validate(row.terms), Counting.model_validate(row.counting or {})
    return RefundRequest(
        row.number, terms, row.requester, row.filed_at, row.ready_at, row.withdrawn_by, row.closed_by, counting
    )


def _return(row: ReturnRow) -> Return:
    terms = ReturnTerms.model_validate(row.terms)
    return Return(row.number, terms, row.last_day, row.requester, row.filed_at, row.received_at, row.closed_by)


async def fetch_coupons_naming(reader: StoreReader, number: str) -> list[Coupon]:
    """The store searches a coupon's code and description."""
    return await reader.rows(Coupon, COUPONS, {"search": number, "per_page": PAGE})


async def _coupons_for(order: Order, context: ToolContext) -> tuple[Coupon, ...] | None:
    """None if this key may not list coupons."""
    try:
        found = await context.read(fetch_coupons_naming, order.number)
    except StoreRefused as refusal:
        if refusal.status not in (401, 403, 404):
            raise
        return None
    return tuple(coupon for coupon in reversed(found) if is_coupon_for(coupon, order))
