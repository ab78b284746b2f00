"""What a buyer has been given or promised for an order, and what is still owed.

The store holds the refunds, replacements and coupons. It has no record for a refund request or a return, so the console
keeps those, and the store's records decide when they are finished.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from pydantic import Field

from woo_assist.shop.payment import Payment, PaymentState, RefundState
from woo_assist.shop.status import Stage
from woo_assist.values import Frozen
from woo_assist.woo.coupons import Coupon
from woo_assist.woo.orders import CONSOLE_NOTE, MADE_FOR, MADE_FOR_RETURN, LineItem, Note, Order, OrderBrief, Refund


class Units(Frozen):
    """A quantity of one product."""

    name: str
    quantity: Decimal
    item: str = ""
    """As a tool takes it: the SKU, or `id:123`."""
    line_id: int = 0
    """The order's line that these are of, or stand in for. 0 for another product."""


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


# Refund requests

RequestState = Literal["awaiting_return", "ready", "refunded", "charged_back", "closed", "withdrawn"]


class RequestTerms(Frozen):
    """What was asked for. It is stored, so a new field needs a default."""

    amount: Decimal
    reason: str
    shares: tuple[LineShare, ...]
    figures: tuple[str, ...]
    """What to do in wp-admin, a step to a line."""
    after_return: bool
    last_refund: int
    """The id of the order's newest refund at the time. Only later ones count toward the request."""
    is_spread: bool = False
    """The request names no part of the order, and its shares only say where to type the amount."""
    coupon: str = ""
    """The forgotten code that it makes up for."""
    for_return: int = 0
    """The number of the return whose outcome it is."""


class Counting(Frozen):
    """What staff have said of the smaller refunds that were made after a request. It is stored."""

    counts: dict[int, bool] = Field(default_factory=dict)
    """By the refund's id."""
    rest: Decimal | None = None
    """What was left of the request when a refund was last counted."""
    shares: tuple[LineShare, ...] = ()
    figures: tuple[str, ...] = ()
    """These two are for that rest."""


@dataclass(frozen=True)
class RefundPart:
    """A refund, or what other requests have left of it."""

    refund_id: int
    amount: Decimal


@dataclass(frozen=True)
class RefundRequest:
    number: int
    terms: RequestTerms
    requester: str
    filed_at: datetime
    ready_at: datetime | None
    withdrawn_by: str | None = None
    closed_by: str | None = None
    """The person who said that it was settled in another way."""
    counting: Counting = field(default_factory=Counting)
    is_proposed: bool = False
    """It stands so only once an open proposal has applied."""

    # The rest is worked out by `settled`.
    refunds: tuple[RefundPart, ...] = ()
    """Those that count toward it."""
    undecided: tuple[RefundPart, ...] = ()
    """Smaller refunds made since, of which staff have yet to say whether they count."""
    room: Decimal | None = None
    """What the store still holds of the order, less the older open requests."""
    is_charged_back: bool = False

    @property
    def unpaid(self) -> Decimal:
        return self.terms.amount - sum_of(self.refunds)

    @property
    def amount(self) -> Decimal:
        """What is still to be refunded for it."""
        return self.unpaid if self.room is None else min(self.unpaid, self.room)

    @property
    def state(self) -> RequestState:
        if self.withdrawn_by:
            return "withdrawn"
        if self.closed_by:
            return "closed"
        if self.is_charged_back:
            return "charged_back"
        return "refunded" if self.unpaid <= 0 else "ready" if self.ready_at else "awaiting_return"

    @property
    def is_open(self) -> bool:
        return self.state in ("awaiting_return", "ready")

    @property
    def since(self) -> datetime:
        return self.ready_at or self.filed_at

    @property
    def shares(self) -> tuple[LineShare, ...]:
        return self.counting.shares if self.counting.rest == self.amount else self.terms.shares

    @property
    def figures(self) -> tuple[str, ...]:
        """Empty where following them could refund too much."""
        if not self.is_open or self.undecided:
            return ()
        return {self.counting.rest: self.counting.figures, self.terms.amount: self.terms.figures}.get(self.amount, ())

    def may_take(self, refund_id: int) -> bool:
        return self.is_open and self.terms.last_refund < refund_id and self.counting.counts.get(refund_id, True)


def sum_of(parts: Iterable[RefundPart]) -> Decimal:
    return sum((part.amount for part in parts), Decimal())


def _refunds(payment: Payment) -> list[RefundPart]:
    """Oldest first. One that was only recorded counts, since staff may have sent the money another way."""
    made = sorted(payment.refunds, key=lambda each: each.id)
    return [RefundPart(each.id, each.amount) for each in made if each.state is not RefundState.CHARGEBACK]


def _not_returned(payment: Payment) -> Decimal:
    """Unlike `Payment.kept`, it holds for an order that was paid only by a status that it has since left."""
    return max(payment.total - payment.refunded - payment.charged_back, Decimal())


def settled(requests: Sequence[RefundRequest], payment: Payment) -> tuple[RefundRequest, ...]:
    """Share the refunds out among the requests, which come oldest first.

    A refund goes to the request that staff counted it toward, else to one of exactly its amount, else to the oldest
    that the refunds so far reach. None of this is stored, so a request is open again once its refund has failed.
    """
    by_number = {request.number: request for request in requests}
    refunds, held = _refunds(payment), _not_returned(payment)
    spare: dict[int, Decimal] = {}

    def within_reach(request: RefundRequest) -> list[RefundPart]:
        return [RefundPart(id, amount) for id, amount in spare.items() if amount and request.may_take(id)]

    def pay(request: RefundRequest, refund_ids: Iterable[int]) -> None:
        for id in refund_ids:
            if taken := min(spare[id], request.unpaid):
                spare[id] -= taken
                request = replace(request, refunds=(*request.refunds, RefundPart(id, taken)))
        by_number[request.number] = request

    for refund in refunds:
        id = refund.refund_id
        spare[id] = refund.amount
        counted = [each for each in by_number.values() if each.counting.counts.get(id)]
        exact = [each for each in by_number.values() if each.may_take(id) and each.unpaid == refund.amount]
        for request in counted or exact[:1]:
            pay(request, [id])
        for request in sorted(by_number.values(), key=lambda each: sum_of(within_reach(each)) != each.unpaid):
            if sum_of(parts := within_reach(request)) >= request.unpaid:
                pay(request, [part.refund_id for part in parts])

    room = held
    for request in [each for each in by_number.values() if each.is_open]:
        if payment.charged_back and not held:
            request = replace(request, is_charged_back=True)
        elif refunds and not held:
            # The whole order is refunded, whatever each refund was meant for.
            last = refunds[-1].refund_id
            request = replace(request, refunds=(*request.refunds, RefundPart(last, request.unpaid)))
        else:
            request = replace(request, undecided=tuple(within_reach(request)), room=room)
            room -= request.amount
        by_number[request.number] = request
    return tuple(by_number.values())


def requested(requests: Iterable[RefundRequest]) -> Decimal:
    return sum((request.amount for request in requests if request.is_open), Decimal())


def refund_due_on_cancelling(payment: Payment) -> Decimal:
    """Nothing while a dispute or a hold may return the money by another road."""
    return Decimal() if payment.is_in_doubt and payment.state is not PaymentState.CHARGED_BACK else payment.kept


def unrequested(stage: Stage, payment: Payment, asked: Decimal) -> Decimal:
    """What is owed and in no request: all of a cancelled order, or else a failed refund of a known amount."""
    failed = payment.failed_refund.amount if payment.failed_refund else None
    owed = payment.kept if stage is Stage.CANCELLED else min(failed or Decimal(), payment.kept)
    return max(owed - asked, Decimal())


# Returns

ReturnState = Literal["awaited", "received", "done", "closed"]
"""`received`: the goods are back, and the refund or the other item is still owed. `closed`: by a person."""


class ReturnTerms(Frozen):
    """It is stored, so a new field needs a default."""

    items: tuple[Units, ...]
    reason: str
    instead: tuple[Units, ...] = ()
    """What the buyer gets in exchange. With none, the outcome is a refund."""
    amount: Decimal = Decimal()
    """What that refund came to when the return was opened."""
    with_shipping: bool = False
    arrived: tuple[Units, ...] = ()
    """What came back, if that was not all of `items`."""


@dataclass(frozen=True)
class Return:
    number: int
    terms: ReturnTerms
    last_day: date
    requester: str
    filed_at: datetime
    received_at: datetime | None = None
    closed_by: str | None = None
    is_proposed: bool = False
    has_outcome: bool = False
    """Its refund is requested or nothing is left to refund, or its other item has been ordered."""

    @property
    def state(self) -> ReturnState:
        if self.closed_by:
            return "closed"
        return "awaited" if not self.received_at else "done" if self.has_outcome else "received"

    @property
    def is_open(self) -> bool:
        return self.state in ("awaited", "received")

    @property
    def is_exchange(self) -> bool:
        return bool(self.terms.instead)

    @property
    def items(self) -> tuple[Units, ...]:
        return self.terms.arrived or self.terms.items

    def is_overdue(self, today: date) -> bool:
        return self.state == "awaited" and today > self.last_day


def with_outcomes(
    returns: Iterable[Return],
    requests: Sequence[RefundRequest],
    payment: Payment,
    made: Sequence[Order] | None,
    finished: Collection[int],
) -> tuple[Return, ...]:
    """Where `made` was not read, an exchange has its outcome if it was `finished` when last worked out."""
    asked = {each.terms.for_return for each in requests if each.state != "withdrawn"}
    sent = finished if made is None else {return_of(each) for each in made if is_replacement(each)}
    is_spent = _not_returned(payment) <= requested(requests)
    return tuple(
        replace(each, has_outcome=each.number in sent if each.is_exchange else each.number in asked or is_spent)
        for each in returns
    )


# The order's notes, which outlast a restore of the console's database

NoteKind = Literal["Refund request", "Return"]
_NOTE = re.compile(rf"{re.escape(CONSOLE_NOTE)} (Refund request|Return) ([0-9]{{1,6}}): (withdrawn\.|closed\.)?")


def note_tag(kind: NoteKind, number: int, ending: Literal["withdrawn", "closed", ""] = "") -> str:
    """How each note of a request or a return begins. Stores hold these, so this is a format and is never reworded."""
    return f"{CONSOLE_NOTE} {kind} {number}:" + (f" {ending}." if ending else "")


@dataclass(frozen=True)
class Noted:
    """A request or a return that the order's notes hold, and the console does not."""

    kind: str
    number: int
    note: Note
    """The first about it."""
    is_ended: bool

    @property
    def text(self) -> str:
        return self.note.note.removeprefix(CONSOLE_NOTE).strip().splitlines()[0]


def only_in_notes(notes: Iterable[Note], known: Mapping[NoteKind, Iterable[int]]) -> tuple[Noted, ...]:
    kept = {(kind, number) for kind, numbers in known.items() for number in numbers}
    found: dict[tuple[str, int], Noted] = {}
    for note in sorted(notes, key=lambda each: each.id):
        if note.by_console and (tag := _NOTE.match(note.note)) and (key := (tag[1], int(tag[2]))) not in kept:
            first = found[key].note if key in found else note
            found[key] = Noted(*key, first, bool(tag[3]))
    return tuple(found.values())


# The account

RemedyKind = Literal["refund", "request", "replacement", "coupon", "return", "exchange", "noted"]


class Remedy(Frozen):
    """One thing that was given or promised, or is about to be."""

    kind: RemedyKind
    name: str = ""
    """What staff know it by: a request's, return's or order's number, a coupon's code, or the note's first line."""
    amount: Decimal | None = None
    is_percent: bool = False
    items: tuple[Units, ...] = ()
    lines: frozenset[int] = frozenset()
    """The order's lines that it is for, shipping too. With none, it could be for any of them."""
    for_return: int = 0
    """The return that it is, or whose outcome it is."""
    is_the_rest: bool = False
    """A request for all the money that is left, which cannot repeat a refund or another request."""
    is_proposed: bool = False

    def is_outcome_of(self, earlier: "Remedy") -> bool:
        return earlier.kind in ("return", "exchange") and earlier.for_return == self.for_return

    def repeats(self, earlier: "Remedy") -> bool:
        """Whether both could be for the same item. A coupon is an apology, so only another coupon repeats it."""
        if "coupon" in (self.kind, earlier.kind):
            return self.kind == earlier.kind
        if self.is_outcome_of(earlier):
            return False
        if self.is_the_rest and earlier.kind in ("refund", "request"):
            return False
        return not (self.lines and earlier.lines) or bool(self.lines & earlier.lines)


@dataclass(frozen=True)
class Remedies:
    order: Order
    stage: Stage
    payment: Payment
    refunds: tuple[Remedy, ...]
    """Without those that count toward a request."""
    requests: tuple[RefundRequest, ...]
    """Oldest first, finished ones too. So are the returns."""
    returns: tuple[Return, ...]
    made: tuple[Order, ...]
    """The orders that the console made for this one, free or to be paid."""
    coupons: tuple[Coupon, ...] | None
    """None where they were not read."""
    noted: tuple[Noted, ...]
    notes: Sequence[Note] = ()
    proposed: tuple[Remedy, ...] = ()
    """Replacements and coupons in the open proposals that a preview comes after."""

    @property
    def held(self) -> Decimal:
        return self.payment.kept

    @property
    def replacements(self) -> tuple[Order, ...]:
        return tuple(filter(is_replacement, self.made))

    @property
    def open_requests(self) -> tuple[RefundRequest, ...]:
        return tuple(each for each in self.requests if each.is_open)

    @property
    def open_returns(self) -> tuple[Return, ...]:
        return tuple(each for each in self.returns if each.is_open)

    @property
    def requested(self) -> Decimal:
        return requested(self.requests)

    @property
    def left(self) -> Decimal:
        """What is neither refunded nor requested."""
        return max(self.held - self.requested, Decimal())

    @property
    def unrequested(self) -> Decimal:
        return unrequested(self.stage, self.payment, self.requested)

    @property
    def owed(self) -> Decimal:
        return self.requested + self.unrequested

    @property
    def next_request(self) -> int:
        return self._next("Refund request", self.requests)

    @property
    def next_return(self) -> int:
        return self._next("Return", self.returns)

    def _next(self, kind: NoteKind, kept: Iterable[RefundRequest | Return]) -> int:
        return max((each.number for each in (*kept, *(x for x in self.noted if x.kind == kind))), default=0) + 1

    @property
    def given(self) -> tuple[Remedy, ...]:
        """Each thing once: a request stands for the refunds that count toward it, and an outcome for its return."""
        return *self.refunds, *self._requests(), *self._goods(), *self._coupons(), *self._noted(), *self.proposed

    def for_line(self, line_id: int) -> tuple[Remedy, ...]:
        return tuple(each for each in self.given if line_id in each.lines)

    def repeated_by(self, new: Remedy) -> tuple[Remedy, ...]:
        return tuple(each for each in self.given if new.repeats(each))

    def _requests(self) -> Iterator[Remedy]:
        for request in self.requests:
            asked = request_remedy(request.terms, request.number)
            if request.is_open or request.closed_by:
                yield asked.model_copy(update={"is_proposed": request.is_proposed})
            elif request.refunds:
                yield asked.model_copy(update={"kind": "refund", "amount": sum_of(request.refunds)})

    def _goods(self) -> Iterator[Remedy]:
        for made in self.replacements:
            sent = [
                (Units(name=line.name, quantity=line.quantity, item=line.handle), line.product_id, line.variation_id)
                for line in made.line_items
            ]
            remedy = replacement_remedy(sent, self.order, self.returns, return_of(made))
            yield remedy.model_copy(update={"name": made.number})
        for each in self.open_returns:
            if not each.has_outcome:
                yield return_remedy(each.terms, each.number).model_copy(update={"is_proposed": each.is_proposed})

    def _coupons(self) -> Iterator[Remedy]:
        for each in self.coupons or ():
            yield coupon_remedy(each)

    def _noted(self) -> Iterator[Remedy]:
        for each in self.noted:
            if not each.is_ended:
                yield Remedy(kind="noted", name=each.text)


def request_remedy(terms: RequestTerms, number: int, *, is_the_rest: bool = False) -> Remedy:
    shares = () if terms.is_spread else terms.shares
    return Remedy(
        kind="request",
        name=str(number),
        is_the_rest=is_the_rest,
        amount=terms.amount,
        items=tuple(Units(name=each.name, quantity=each.quantity, line_id=each.line_id) for each in shares),
        lines=frozenset(each.line_id for each in shares),
        for_return=terms.for_return,
    )


def return_remedy(terms: ReturnTerms, number: int) -> Remedy:
    items = terms.arrived or terms.items
    return Remedy(
        kind="exchange" if terms.instead else "return",
        name=str(number),
        items=items,
        lines=frozenset(each.line_id for each in items),
        for_return=number,
    )


def replacement_remedy(
    sent: Sequence[tuple[Units, int, int]], order: Order, returns: Sequence[Return], for_return: int
) -> Remedy:
    """`sent` has each product with its id and its variation's. Another product could stand in for any line."""
    lines = [{line.id for line in stands_for(order, product, variation)} for _, product, variation in sent]
    returned = {units.line_id for each in returns if each.number == for_return for units in each.items}
    return Remedy(
        kind="replacement",
        items=tuple(units for units, _, _ in sent),
        lines=frozenset(returned or (set().union(*lines) if all(lines) else ())),
        for_return=for_return,
    )


def coupon_remedy(coupon: Coupon) -> Remedy:
    return Remedy(kind="coupon", name=coupon.code, amount=coupon.amount, is_percent=coupon.discount_type == "percent")


def other_refunds(
    payment: Payment, details: Mapping[int, Refund], requests: Iterable[RefundRequest]
) -> tuple[Remedy, ...]:
    """What is left of each refund, after the requests that it counts toward."""
    taken = [part for request in requests for part in request.refunds]
    rests = [
        (each.amount - sum_of(part for part in taken if part.refund_id == each.refund_id), details.get(each.refund_id))
        for each in _refunds(payment)
    ]
    return tuple(_refund_remedy(rest, refund) for rest, refund in rests if rest > 0)


def _refund_remedy(amount: Decimal, refund: Refund | None) -> Remedy:
    lines = (*refund.line_items, *refund.shipping_lines, *refund.fee_lines) if refund else ()
    items = tuple(
        Units(name=line.name or line.method_title, quantity=abs(line.quantity), line_id=line.refunded_item_id)
        for line in lines
    )
    return Remedy(kind="refund", amount=amount, items=items, lines=frozenset(each.line_id for each in items) - {0})


def stands_for(order: Order, product_id: int, variation_id: int) -> list[LineItem]:
    """The order's lines of the same goods, or else of the same product in another size."""
    same = [line for line in order.line_items if line.goods_id == (variation_id or product_id)]
    return same or [line for line in order.line_items if line.product_id == product_id]


def is_replacement(order: Order) -> bool:
    return bool(order.made_for) and not order.total and order.status not in ("cancelled", "failed")


def return_of(made: Order) -> int:
    number = str(made.meta.get(MADE_FOR_RETURN) or "")
    return int(number) if number.isdecimal() else 0


def is_coupon_for(coupon: Coupon, order: OrderBrief) -> bool:
    """One that the console marked, or one for this buyer alone that has the order's number in its code or text."""
    if MADE_FOR in coupon.meta:
        return str(coupon.meta[MADE_FOR]) == order.number
    names_it = re.search(rf"(?<!\d){re.escape(order.number)}(?!\d)", f"{coupon.code} {coupon.description}", re.I)
    return bool(names_it) and order.billing.email.lower() in map(str.lower, coupon.email_restrictions)
