"""`refunds_request`: asking for a refund, marking its goods as received, and withdrawing it. Each sends one note."""

import asyncio
import re
from collections.abc import Sequence
from datetime import tzinfo
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import REFUND_FORM, OrderCard
from woo_assist.cards.remedies import RequestRow, request_sentence
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import amounts_of, figure, money
from woo_assist.lookup.orders import find_order
from woo_assist.lookup.remedy_book import REQUEST_OPERATION, RequestMark, RequestStep
from woo_assist.lookup.subscriptions import subscriptions_of
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.refunds import LeftToRefund, RefundDoubt, RefundStep, RefundToMake
from woo_assist.shop.plan import NONE, Call, Change, Plan, RecordPlan, Value, text_value
from woo_assist.shop.remedies import Counting, LineShare, RefundRequest, Remedies, RequestTerms, note_tag, sum_of
from woo_assist.tools.arguments import Amount, Keyword, too_precise
from woo_assist.tools.definition import Command, WriteDefinition
from woo_assist.tools.orders.items import Item, lines_named
from woo_assist.tools.orders.writing import REFUNDS_REQUEST, call_for, check_target
from woo_assist.tools.refunds.due import Refundable, read_refundable, total_of
from woo_assist.tools.refunds.noting import StepNoting, step_record
from woo_assist.woo.orders import CONSOLE_NOTE, Order
from woo_assist.woo.records import unescaped
from woo_assist.woo.setup import Setup
from woo_assist.woo.subscriptions import Subscription

REFUND_REQUEST = "refund_request"


class RefundsRequest(WriteDefinition):
    """Propose a refund request, for staff to make in wp-admin. Moves no money. Name no part for all that is left."""

    tool = REFUNDS_REQUEST
    title = "Refund requests"
    default_rule = WriteRule.STRAIGHT_THROUGH
    reads_items = True
    operations = {REQUEST_OPERATION: StepNoting(RequestStep, RefundRequestRow)}
    graded = {"order": (REFUND_REQUEST,)}
    takes_zero = frozenset({"shipping"})

    order: str
    reason: str = Field(max_length=300)
    items: list[Item] | None = Field(None, max_length=100)
    shipping: bool | None = None
    amount: Amount | None = None
    after_return: bool = False
    mark: Annotated[RequestMark | None, Keyword] = Field(None, description="For an open request")
    request: int | None = Field(None, description="Its number, if several")
    refund: SkipJsonSchema[int | None] = None
    """The id of the one refund that is counted or not, where there are several."""

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if self.mark and (self.items or self.shipping or self.amount or self.after_return):
            raise ValueError("a request's figures cannot be changed: withdraw it, and then ask again")
        if self.request and not self.mark:
            raise ValueError(f"say whether request {self.request} is to be marked received or withdrawn")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        """`/refund` files nothing, and opens the form."""
        return []

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable):
            return []
        target = cls.call(order=f"id:{card.id}")
        asking = (
            FormField(
                "items",
                f"Name items, shipping or an amount. With none, it is all that is left: {card.left_to_refund}.",
                "items",
                picks=card.picks(),
            ),
            FormField("reason", "Reason", needed=True, suggested=card.status.label if card.owes_refund else ""),
            FormField("amount", "Amount", hint="Worked out if empty"),
            FormField("shipping", "Refund the shipping", "tick"),
            FormField("after_return", "After a return", "tick"),
        )
        forms = [Form(REFUND_FORM, "Request refund", target, asking, prominent=not card.is_open)]
        forms = forms if card.left_to_refund else []
        return forms + _marking_forms(target, [row for row in card.refund_requests if row.is_open])

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {REFUND_REQUEST: graded_request(record.payload["note"])}

    def doing(self) -> str:
        return f"Preparing a refund request on order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order = await find_order(self.order, context)
        check_target(order, self.order, context)
        if self.mark:
            return await self._marking(self.mark, order, context)
        return await self._asking(order, context)

    def _call(self, order: Order) -> Call:
        return call_for(order, self.tool, self.model_dump(mode="json", exclude={"order"}, exclude_defaults=True))

    # Asking

    async def _asking(self, order: Order, context: ToolContext) -> Plan:
        left, setup, subscriptions = await asyncio.gather(
            read_refundable(order, context, self._call(order)), context.setup(), subscriptions_of(order, context)
        )
        _refuse_if_nothing_is_left(left.remedies, context)
        amount, shares, cautions = self._due(left)
        due, number, reason = left.currency.text(amount), left.remedies.next_request, " ".join(self.reason.split())
        cautions += [*_doubts(order, context), *_billing(subscriptions, order, is_full=amount == left.amount)]
        *boxes, gateway = _figures(left, shares, amount, setup)
        terms = RequestTerms(
            amount=amount,
            reason=reason,
            shares=tuple(shares),
            figures=(*boxes, gateway),
            after_return=self.after_return,
            last_refund=max((refund.id for refund in order.refunds), default=0),
            is_spread=bool(self.amount) and not (self.items or self.shipping),
        )
        waits = ", after the return" if self.after_return else ""
        lead = f"{note_tag('Refund request', number)} {due}{waits}. Reason: {reason}"
        note = "\n".join([lead, "To type under Refund:", *terms.figures, *cautions])
        effects = [
            RefundToMake(after_return=self.after_return),
            *(RefundStep(step=f"To type there, {box}") for box in boxes),
            RefundStep(step=gateway),
            *(RefundDoubt(step=each) for each in cautions),
            LeftToRefund(total=left.currency.text(order.total), left=left.currency.text(left.amount - amount)),
        ]
        changes = [
            Change(
                field="amount",
                label=f"Refund request {number}",
                before=NONE,
                after=Value(raw=figure(order, amount, context), text=f"{due}{waits}"),
            ),
            Change(field="reason", label="Reason", before=NONE, after=text_value(reason)),
        ]
        undo = self.call(order=f"id:{order.id}", request=number, mark="withdrawn", reason="Undone")
        step = RequestStep(order_id=order.id, number=number, note=note, terms=terms)
        record = step_record(order, step, context, changes=changes, effects=effects, call=self._call(order), undo=undo)
        return Plan(tool=self.tool, summary=f"Request a refund of {due} on order #{order.number}", records=(record,))

    def _due(self, left: Refundable) -> tuple[Decimal, list[LineShare], list[str]]:
        """The amount, the lines that it goes on, and what is surprising about it."""
        text, amount = left.currency.text, self.amount
        if amount is not None:
            if not amount or not left.currency.fits(amount):
                problem = too_precise(amount, left.currency) if amount else "A refund must be more than nothing."
                raise ToolError(problem, Failure.BAD_ARGUMENTS)
            if amount > left.amount:
                raise ToolError(
                    f"Only {text(left.amount)} of order #{left.order.number} is neither refunded nor requested, so "
                    f"{text(amount)} cannot be requested."
                )
        if not (self.items or self.shipping):
            if amount:
                return amount, left.spread(amount), []
            if self.shipping is None or not left.shipping():
                return left.amount, left.fitted(left.everything(shipping=True), left.amount), []
            shares = left.everything(shipping=False)
            amount = min(total_of(shares), left.amount - total_of(left.shipping()))
        else:
            shares = [left.units(line.id, quantity) for line, quantity in lines_named(self.items or (), left.order)]
            shares += left.shipping() if self.shipping else []
        worth, names = total_of(shares), joined([share.name for share in shares] or ["that part of the order"])
        if worth <= 0 or (amount is not None and amount <= 0):
            raise ToolError(f"Nothing is left to refund for {names}.")
        if amount and amount > worth:
            raise ToolError(f"Only {text(worth)} is due for {names}, with tax. For more, give the amount alone.")
        cautions = [
            f"An earlier refund or request has taken part of the price of {share.name}."
            for share in shares
            if share.line_id in left.touched
        ]
        if self.amount and self.amount < worth:
            cautions.append(f"That is {text(worth - self.amount)} less than the {text(worth)} charged for these.")
        elif worth > left.amount:
            cautions.append(f"These came to {text(worth)}, but only {text(left.amount)} is left of the order's total.")
        amount = amount or min(worth, left.amount)
        return amount, left.fitted(shares, amount), cautions

    # Marking

    async def _marking(self, mark: RequestMark, order: Order, context: ToolContext) -> Plan:
        left, setup = await asyncio.gather(read_refundable(order, context, self._call(order)), context.setup())
        request = self._marked(mark, left.remedies, context)
        name, due = f"Refund request {request.number}", left.currency.text(request.amount)
        tag, counting = note_tag("Refund request", request.number), None
        before = "Ready to be made" if request.ready_at else "Waiting for the return"
        match mark:
            case "received":
                summary = f"Mark the goods for the refund of {due} on order #{order.number} as received"
                after, effect = "Ready to be made", "It is listed under Attention as a refund to make in wp-admin."
                lead = f"{tag} received. The goods are back, and {due} is ready to be refunded."
            case "withdrawn":
                summary = f"Withdraw the request for a refund of {due} on order #{order.number}"
                after, effect = "Withdrawn", "It leaves Attention. A refund can be requested again."
                lead = f"{note_tag('Refund request', request.number, mark)} The {due} is not to be refunded."
            case "closed":
                summary = f"Close the request for a refund of {due} on order #{order.number} as settled"
                after, effect = "Closed", "It leaves Attention, and counts as given."
                lead = f"{note_tag('Refund request', request.number, mark)} Nothing more is to be refunded for it."
                counts = request.counting.counts | {part.refund_id: True for part in request.undecided}
                counting = request.counting.model_copy(update={"counts": counts})
            case "counted" | "not_counted":
                parts = [part for part in request.undecided if self.refund in (None, part.refund_id)]
                made, counts_it = left.currency.text(sum_of(parts)), mark == "counted"
                rest = min(request.unpaid - sum_of(parts) * counts_it, request.amount)
                counts = request.counting.counts | {part.refund_id: counts_it for part in parts}
                shares = left.rest_of(request, [id for id in counts if counts[id]], rest)
                figures = _figures(left, shares, rest, setup)
                counting = Counting(counts=counts, rest=rest, shares=tuple(shares), figures=figures)
                still = left.currency.text(rest)
                verdict = f"{'counts' if counts_it else 'does not count'} toward"
                summary = f"Say that the refund of {made} {verdict} request {request.number} on order #{order.number}"
                before, after = f"Open, with {made} refunded since", f"{still} still to refund"
                effect = f"It stays under Attention, for {still}."
                lead = f"{tag} {mark.replace('_', ' ')}. The refund of {made} {verdict} it, which leaves {still}."
        label = f"{name}, for {left.currency.text(request.terms.amount)}"
        note = f"{lead} {' '.join(self.reason.split())}"
        # With the number, so that it cannot come to mean another request.
        call = self.call(**self._call(order).arguments | {"request": request.number})
        record = step_record(
            order,
            RequestStep(order_id=order.id, number=request.number, note=note, mark=mark, counting=counting),
            context,
            changes=[Change(field="request", label=label, before=text_value(before), after=text_value(after))],
            effects=[RefundStep(step=f"No money moves, and no stock. {effect}")],
            call=call,
        )
        return Plan(tool=self.tool, summary=summary, records=(record,))

    def _marked(self, mark: RequestMark, remedies: Remedies, context: ToolContext) -> RefundRequest:
        def fits(request: RefundRequest) -> bool:
            if mark in ("counted", "not_counted"):
                return any(self.refund in (None, part.refund_id) for part in request.undecided)
            return request.state == "awaiting_return" if mark == "received" else request.is_open

        named = [each for each in remedies.requests if self.request in (None, each.number)]
        fitting = list(filter(fits, named))
        if len(fitting) == 1:
            return fitting[0]
        marked = mark.replace("_", " ")
        problem = "several requests, so say which" if fitting else f"no such request to mark as {marked}"
        found = (request_sentence(each, remedies.order, context) for each in fitting or named)
        raise ToolError(" ".join([f"Order #{remedies.order.number} has {problem}.", *found]))


def _marking_forms(target: Call, rows: Sequence[RequestRow]) -> list[Form]:
    def choice(name: str, label: str, choices: dict[str, str]) -> FormField:
        only = next(iter(choices)) if len(choices) == 1 else ""
        return FormField(name, label, "choice", suggested=only, needed=True, choices=choices)

    def form(mark: RequestMark, label: str, fitting: Sequence[RequestRow], usual: str = "") -> list[Form]:
        which = choice("request", "Refund request", {str(row.number): row.label for row in fitting})
        why = FormField("reason", "Remark" if usual else "Reason", needed=True, suggested=usual)
        refunds = {str(id): label for row in fitting for id, label in row.undecided.items()}
        fields = (which, choice("refund", "Refund", refunds), why) if mark.endswith("counted") else (which, why)
        marking = Call(tool=target.tool, arguments=target.arguments | {"mark": mark})
        return [Form(f"refund-{mark}", label, marking, fields, prominent=bool(usual))] if fitting else []

    waiting, unsure = [row for row in rows if row.state == "awaiting_return"], [row for row in rows if row.undecided]
    return [
        *form("received", "Goods received", waiting, "Returned in good order"),
        *form("counted", "The refund counts", unsure, "Part of this request"),
        *form("not_counted", "It was for something else", unsure, "Not part of this request"),
        *form("closed", "Close request as settled", rows),
        *form("withdrawn", "Withdraw request", rows),
    ]


def _figures(left: Refundable, shares: Sequence[LineShare], amount: Decimal, setup: Setup) -> tuple[str, ...]:
    boxes = [left.typed(share) for share in shares] or [f"Refund amount {left.currency.plain(amount)}"]
    return *boxes, _gateway_step(left.order, setup, left.currency.text(amount))


def graded_request(note: str) -> str:
    """What a note of this write comes to: "$21.45", "$21.45, after the return", "received" or "withdrawn"."""
    found = re.match(rf"{re.escape(CONSOLE_NOTE)} Refund request \d+: (.+?)\. ", unescaped(note))
    return found[1] if found else ""


def _refuse_if_nothing_is_left(remedies: Remedies, context: ToolContext) -> None:
    order = remedies.order
    link = context.link(f"Open order #{order.number} in wp-admin", "order", order.id)
    if not context.is_paid(order):
        raise ToolError(f"Order #{order.number} has no payment recorded, so there is nothing to refund.", link=link)
    if remedies.left <= 0:
        sums = f"Of its total of {money(order, order.total, context)}, {money(order, order.refunded, context)} is"
        waiting = (request_sentence(each, order, context) for each in remedies.open_requests)
        raise ToolError(
            " ".join([f"Nothing is left to request on order #{order.number}. {sums} refunded.", *waiting]), link=link
        )


def _gateway_step(order: Order, setup: Setup, due: str) -> str:
    gateway, name = setup.gateway(order.payment_method), order.payment_method_title or "The payment method"
    manual = f"“Refund {due} manually” only records it, and the money must be sent back by other means."
    if gateway and gateway.can_refund:
        unless = "" if order.transaction_id else " The order has no transaction id, so the gateway may refuse."
        return f"{name} can refund: “Refund {due} via …” sends the money back.{unless}"
    if gateway or not order.payment_method:
        return f"{name} cannot refund: {manual}"
    return f"{name} was not among the store's gateways at its last check, so it may not be able to refund: {manual}"


def _doubts(order: Order, context: ToolContext) -> list[str]:
    """No field keeps the amount paid."""
    doubts = ["A gift card paid part of this order. That part is not in these figures."] if order.gift_cards else []
    if "Unexplained difference" in dict(amounts_of(order, context)):
        doubts.append("The order's lines do not add up to its total. Check at the gateway what was really paid.")
    return doubts


def _billing(subscriptions: list[Subscription], order: Order, *, is_full: bool) -> list[str]:
    sentences = {
        "active": "Subscription #{} goes on billing: a refund does not stop it.",
        "on-hold": "Subscription #{} is paused, and bills again if it is resumed: a refund does not end it.",
    }
    if is_full:
        sentences["pending-cancel"] = "Subscription #{} is due to end, and a full refund may end it at once."
    return [sentences[each.status].format(each.id) for each in subscriptions if each.status in sentences]
