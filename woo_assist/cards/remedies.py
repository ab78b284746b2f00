"""An order's refund requests and returns in words: on its card, and in what the tools say."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from pydantic import Field

from woo_assist.cards.forms import Pick
from woo_assist.cards.markup import Markup, dotted, lines, quiet, tag
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, day, money, units
from woo_assist.phrases import joined
from woo_assist.shop.remedies import Noted, RefundPart, RefundRequest, Remedies, Remedy, Return, Units
from woo_assist.values import Frozen
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.store_time import day_text

_PROPOSED = "is in a proposal that is still open. Decide that one first."


def units_text(items: Iterable[Units]) -> str:
    return ", ".join(units(each.quantity, each.name) if each.quantity else each.name for each in items)


def remedy_text(remedy: Remedy, order: OrderBrief, context: ToolContext) -> str:
    size = remedy.amount or Decimal()
    amount = money(order, size, context)
    off = f"{shortest(size)}%" if remedy.is_percent else context.store.currency.text(size)
    what = {
        "refund": f"a refund of {amount}",
        "request": f"refund request {remedy.name} for {amount}",
        "replacement": f"replacement #{remedy.name}" if remedy.name else "a replacement",
        "coupon": f"coupon {remedy.name} for {off} off",
        "return": f"a refund after return {remedy.name}",
        "exchange": f"an exchange after return {remedy.name}",
        "noted": f"“{remedy.name}”, which is only in the order's notes",
    }[remedy.kind]
    details = ", ".join(filter(None, (clip(units_text(remedy.items), 200), "proposed" * remedy.is_proposed)))
    return f"{what} ({details})" if details else what


def request_sentence(request: RefundRequest, order: OrderBrief, context: ToolContext) -> str:
    def refunds(parts: Sequence[RefundPart]) -> str:
        totals = {refund.id: abs(refund.total) for refund in order.refunds}
        amounts = [money(order, totals[id], context) for id in dict.fromkeys(part.refund_id for part in parts)]
        return f"{'refunds' if len(amounts) > 1 else 'a refund'} of {joined(amounts)}"

    asked, rest = money(order, request.terms.amount, context), money(order, request.amount, context)
    lead = f"Refund request {request.number}, for {asked} ({request.requester}, {day(request.filed_at, context)}),"
    if request.is_proposed:
        return f"{lead} {_PROPOSED}"
    if request.withdrawn_by or request.closed_by:
        return f"{lead} was {request.state} by {request.withdrawn_by or request.closed_by}."
    if request.is_charged_back:
        return f"{lead} must not be refunded: the bank has returned the payment to the buyer."
    if not request.is_open:
        return f"{lead} was closed by {refunds(request.refunds)}."
    if request.undecided:
        return f"{lead} is still open after {refunds(request.undecided)}. Say whether that counts toward it."
    if request.amount < request.unpaid:
        then = "" if request.figures else " Withdraw it, and ask again."
        return f"{lead} no longer fits: other refunds leave {rest} for it.{then}"
    state = "is ready to be made in wp-admin" if request.ready_at else "waits for the goods to come back"
    if request.refunds:
        return f"{lead} has {rest} left after {refunds(request.refunds)}. That {state}."
    return f"{lead} {state}."


def return_sentence(returned: Return, context: ToolContext) -> str:
    outcome = f"in exchange for {units_text(returned.terms.instead)}" if returned.is_exchange else "for a refund"
    lead = f"Return {returned.number}, of {units_text(returned.items)} {outcome},"
    if returned.is_proposed:
        return f"{lead} {_PROPOSED}"
    if returned.closed_by:
        return f"{lead} was closed by {returned.closed_by}."
    if not returned.received_at:
        due = "was due" if returned.is_overdue(context.today()) else "is due"
        given = "The exchange has been ordered already." if returned.is_exchange else "No refund is left to request."
        return f"{lead} {due} back by {day_text(returned.last_day)}. {given * returned.has_outcome}".strip()
    owed = "The exchange is still to be ordered." if returned.is_exchange else "Its refund is still to be requested."
    return f"{lead} was received on {day(returned.received_at, context)}. {owed * returned.is_open}".strip()


def noted_sentence(noted: Noted, context: ToolContext) -> str:
    written = day(noted.note.date_created_gmt, context)
    return f"A note of {written} says “{noted.text}”. The console has no record of it, as after restoring a backup."


def open_sentences(remedies: Remedies, context: ToolContext) -> list[str]:
    return [
        *(request_sentence(each, remedies.order, context) for each in remedies.open_requests),
        *(return_sentence(each, context) for each in remedies.open_returns),
        *(noted_sentence(each, context) for each in remedies.noted if not each.is_ended),
    ]


class RequestRow(Frozen):
    number: int
    state: str
    label: str
    sentence: str
    reason: str
    figures: tuple[str, ...]
    differs: bool
    """Whether staff should look before they refund: what was refunded, or can be, is not what was asked for."""
    undecided: dict[int, str] = Field(default_factory=dict)
    """By id, the refunds that may count toward it."""

    @property
    def is_open(self) -> bool:
        return self.state in ("awaiting_return", "ready")

    def markup(self) -> Markup:
        if not (self.is_open or self.differs):
            return quiet(self.sentence)
        lead = f"{'Now' if self.state == 'ready' else 'Then'} press Refund in wp-admin, and type:"
        steps = lines([lead, *self.figures] if self.figures else [])
        box = "div.warning" if self.differs else "div.note"
        return tag(box, tag("b", self.sentence), quiet(f"Reason: {self.reason}"), steps)


class ReturnSummary(Frozen):
    number: int
    state: str
    sentence: str
    reason: str
    is_late: bool
    """The goods are overdue, or they are back and the buyer is waiting."""
    picks: tuple[Pick, ...]
    """What can be marked as received apart from the rest."""
    instead: tuple[Units, ...]

    @property
    def is_open(self) -> bool:
        return self.state in ("awaited", "received")

    def markup(self) -> Markup:
        if not self.is_open:
            return quiet(self.sentence)
        box = "div.warning" if self.is_late else "div.note"
        return tag(box, tag("b", self.sentence), quiet(f"Reason: {self.reason}"))


def request_rows(remedies: Remedies, context: ToolContext) -> tuple[RequestRow, ...]:
    order = remedies.order
    reasons = {refund.id: refund.reason for refund in order.refunds}
    return tuple(
        RequestRow(
            number=each.number,
            state=each.state,
            label=dotted(money(order, each.terms.amount, context), each.terms.reason),
            sentence=request_sentence(each, order, context),
            reason=each.terms.reason,
            figures=each.figures,
            differs=each.is_charged_back or (each.is_open and not each.figures),
            undecided={
                part.refund_id: dotted(money(order, part.amount, context), reasons[part.refund_id])
                for part in each.undecided
            },
        )
        for each in remedies.requests
    )


def return_rows(remedies: Remedies, context: ToolContext) -> tuple[ReturnSummary, ...]:
    return tuple(
        ReturnSummary(
            number=each.number,
            state=each.state,
            sentence=return_sentence(each, context),
            reason=each.terms.reason,
            is_late=each.is_overdue(context.today()) or each.state == "received",
            picks=tuple(Pick(x.item, x.name, int(x.quantity)) for x in each.items if not each.is_exchange),
            instead=each.terms.instead,
        )
        for each in remedies.returns
    )
