"""`refunds_request`: asking for a refund, marking its goods as received, and withdrawing it. Each sends one note."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from sqlmodel import Session, func, select, update

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import REFUND_FORM, OrderCard
from woo_assist.db.tables.attention import AttentionRow
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import amounts_of, figure, money
from woo_assist.lookup.orders import ORDERS, find_order
from woo_assist.lookup.refund_requests import LineShare, RefundRequest, RequestTerms, requested, requests_of
from woo_assist.lookup.subscriptions import subscriptions_of
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.plan import NONE, Call, Change, Plan, RecordPlan, Value, Values, text_value
from woo_assist.tools.arguments import Amount, Keyword, too_precise
from woo_assist.tools.definition import Command, WriteDefinition
from woo_assist.tools.operations import KeptOperation, Receipt, Verdict
from woo_assist.tools.orders.items import Item, lines_named
from woo_assist.tools.orders.mail import NO_MAIL, is_newer
from woo_assist.tools.orders.notes import as_markup, same_note
from woo_assist.tools.orders.writing import REFUNDS_REQUEST, Effect, NotedWrite, call_for, check_target, record_plan
from woo_assist.tools.refunds.due import Refundable, read_refundable, total_of
from woo_assist.values import Frozen, JsonObject
from woo_assist.woo.orders import CONSOLE_NOTE, Note, Order
from woo_assist.woo.reader import Writer
from woo_assist.woo.records import unescaped
from woo_assist.woo.setup import Setup
from woo_assist.woo.subscriptions import Subscription

OPERATION = "refund_request"
REFUND_REQUEST = "refund_request"
Mark = Literal["received", "withdrawn"]


class RequestStep(Frozen):
    """A record's payload. The note goes to the store, and the console keeps the rest once the note is there."""

    order_id: int
    number: int
    note: str
    terms: RequestTerms | None = None
    mark: Mark | None = None


class RequestNoting(NotedWrite, KeptOperation):
    def traces(self, record: RecordPlan, notes: list[Note], context: ToolContext) -> Values:
        return {"note": same_note(notes, record.payload["note"], False, context)}

    def outcome(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
        if is_newer("note", before, after):
            return Verdict("applied")
        return Verdict("failed", "The note is not on the order, so the refund requests are as they were.")

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        [record] = records
        await writer.send("POST", record.route, {"note": as_markup(record.payload["note"]), "customer_note": False})
        return [Receipt({})]

    def keep(self, session: Session, record: RecordPlan, store: str, requester: str, now: datetime) -> None:
        step = RequestStep.model_validate(record.payload)
        key: JsonObject = {"store": store, "order_id": step.order_id}
        if step.terms:
            # After a restore, two proposals that were planned with the same number can both be settled as applied.
            count = session.exec(select(func.count()).select_from(RefundRequestRow).filter_by(**key)).one()
            request: JsonObject = {"terms": step.terms.model_dump(mode="json"), "requester": requester, "filed_at": now}
            ready_at = None if step.terms.after_return else now
            session.add(RefundRequestRow(**key, **request, number=count + 1, ready_at=ready_at))
        else:
            marked = {"ready_at": now} if step.mark == "received" else {"withdrawn_by": requester, "is_open": False}
            session.exec(update(RefundRequestRow).filter_by(**key, number=step.number).values(marked))
        # The preview and the webhook say that it is under Attention, so that page's reading is now out of date.
        last_reading = update(AttentionRow).filter_by(store=store, is_reading=False)
        session.exec(last_reading.values(claimed_at=now - timedelta(days=1)))


class RefundsRequest(WriteDefinition):
    """Propose a refund request, for staff to make in wp-admin. Moves no money. Name no part for all that is left."""

    tool = REFUNDS_REQUEST
    title = "Refund requests"
    default_rule = WriteRule.STRAIGHT_THROUGH
    reads_items = True
    operations = {OPERATION: RequestNoting()}
    graded = {"order": (REFUND_REQUEST,)}
    takes_zero = frozenset({"shipping"})

    order: str
    reason: str = Field(max_length=300)
    items: list[Item] | None = Field(None, max_length=100)
    shipping: bool | None = None
    amount: Amount | None = None
    after_return: bool = False
    mark: Annotated[Mark | None, Keyword] = Field(None, description="For an open request; received is its return")
    request: int | None = Field(None, description="Its number, if several")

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
        marks: list[tuple[Mark, str, str, tuple[str, ...]]] = [
            ("received", "Goods received", "Returned in good order", ("awaiting_return",)),
            ("withdrawn", "Withdraw request", "", ("awaiting_return", "ready")),
        ]
        for mark, label, usual, states in marks:
            if choices := {str(row.number): row.label for row in card.refund_requests if row.state in states}:
                only = next(iter(choices)) if len(choices) == 1 else ""
                which = FormField("request", "Refund request", "choice", suggested=only, needed=True, choices=choices)
                why = FormField("reason", "Remark" if usual else "Reason", needed=True, suggested=usual)
                marking = cls.call(**target.arguments, mark=mark)
                forms.append(Form(f"refund-{mark}", label, marking, (which, why), prominent=mark == "received"))
        return forms

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {REFUND_REQUEST: graded_request(record.payload["note"])}

    def doing(self) -> str:
        return f"Preparing a refund request on order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order = await find_order(self.order, context)
        check_target(order, self.order, context)
        requests = self._after_earlier(await requests_of(order, context), order, context)
        return await (
            self._marking(self.mark, order, requests, context) if self.mark else self._asking(order, requests, context)
        )

    def _after_earlier(self, requests: list[RefundRequest], order: Order, context: ToolContext) -> list[RefundRequest]:
        """As if the conversation's open proposals had applied. Asking for the same again gives the same proposal."""
        by_number, now = {each.number: each for each in requests}, context.clock()
        for record in context.assumed:
            if (record.key, record.operation) != (f"order:{order.id}", OPERATION):
                continue
            step, own = RequestStep.model_validate(record.payload), self._call(order).arguments
            if record.call.arguments in (own, {"request": step.number} | own):
                break
            if terms := step.terms:
                ready_at = None if terms.after_return else now
                asked = RefundRequest(step.number, terms, context.user, now, ready_at, None, terms.amount)
                by_number.setdefault(step.number, replace(asked, is_proposed=True))
            elif (marked := by_number.get(step.number)) and step.mark == "received":
                by_number[step.number] = replace(marked, ready_at=now, is_proposed=True)
            elif marked:
                by_number[step.number] = replace(marked, withdrawn_by=context.user, is_proposed=True)
        return list(by_number.values())

    def _call(self, order: Order) -> Call:
        return call_for(order, self.tool, self.model_dump(mode="json", exclude={"order"}, exclude_defaults=True))

    # Asking

    async def _asking(self, order: Order, requests: list[RefundRequest], context: ToolContext) -> Plan:
        _refuse_if_nothing_is_left(order, requests, context)
        left, setup, subscriptions = await asyncio.gather(
            read_refundable(order, requests, context), context.setup(), subscriptions_of(order, context)
        )
        amount, shares, cautions = self._due(left)
        due, number, reason = left.currency.text(amount), len(requests) + 1, " ".join(self.reason.split())
        cautions += [*_doubts(order, context), *_billing(subscriptions, order, is_full=amount == left.amount)]
        boxes = [left.typed(share) for share in shares] or [f"Refund amount {left.currency.plain(amount)}"]
        gateway = _gateway_step(order, setup, due)
        terms = RequestTerms(
            amount=amount,
            reason=reason,
            shares=tuple(shares),
            figures=(*boxes, gateway),
            after_return=self.after_return,
            last_refund=max((refund.id for refund in order.refunds), default=0),
        )
        waits = ", after the return" if self.after_return else ""
        lead = f"Refund request {number}: {due}{waits}. Reason: {reason}"
        note = "\n".join([lead, "To type under Refund:", *terms.figures, *cautions])
        listed = "once the goods are marked as received" if self.after_return else "until the store shows a refund"
        effects = [
            f"No money moves, and no stock. It is listed under Attention as a refund to make in wp-admin {listed}.",
            *(f"To type there, {box}" for box in boxes),
            gateway,
            *cautions,
            f"Of the total of {left.currency.text(order.total)}, that leaves "
            f"{left.currency.text(left.amount - amount)} to refund or request.",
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
        record = await self._record(order, step, changes, effects, context, undo)
        record = record.model_copy(update={"warnings": tuple(cautions)})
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

    async def _marking(self, mark: Mark, order: Order, requests: list[RefundRequest], context: ToolContext) -> Plan:
        request = self._marked(order, requests, context)
        name, due = f"Refund request {request.number}", money(order, request.amount, context)
        if mark == "received":
            summary = f"Mark the goods for the refund of {due} on order #{order.number} as received"
            after, effect = "Ready to be made", "It is listed under Attention as a refund to make in wp-admin."
            lead = f"{name}: received. The goods are back, and {due} is ready to be refunded."
        else:
            summary = f"Withdraw the request for a refund of {due} on order #{order.number}"
            after, effect = "Withdrawn", "It leaves Attention. A refund can be requested again."
            lead = f"{name}: withdrawn. The {due} is not to be refunded."
        before = text_value("Ready to be made" if request.ready_at else "Waiting for the return")
        change = Change(field="request", label=f"{name}, for {due}", before=before, after=text_value(after))
        note = f"{lead} {' '.join(self.reason.split())}"
        step = RequestStep(order_id=order.id, number=request.number, note=note, mark=mark)
        record = await self._record(order, step, [change], [f"No money moves, and no stock. {effect}"], context)
        # With the number, so that it cannot come to mean another request.
        call = record.call.model_copy(update={"arguments": record.call.arguments | {"request": request.number}})
        return Plan(tool=self.tool, summary=summary, records=(record.model_copy(update={"call": call}),))

    def _marked(self, order: Order, requests: list[RefundRequest], context: ToolContext) -> RefundRequest:
        named = [each for each in requests if self.request in (None, each.number)]
        fitting = [each for each in named if each.is_open and (self.mark == "withdrawn" or not each.ready_at)]
        if len(fitting) == 1:
            return fitting[0]
        problem = "several requests, so say which" if fitting else f"no such request to mark as {self.mark}"
        found = (each.sentence(order, context) for each in fitting or named)
        raise ToolError(" ".join([f"Order #{order.number} has {problem}.", *found]))

    async def _record(
        self,
        order: Order,
        step: RequestStep,
        changes: list[Change],
        effects: list[str],
        context: ToolContext,
        undo: Call | None = None,
    ) -> RecordPlan:
        step = step.model_copy(update={"note": f"{CONSOLE_NOTE} {step.note}\n— {context.user}"})
        noted = Effect(f"Leaves a private note on the order, as refund request {step.number}. Nobody is emailed.")
        return record_plan(
            order,
            context,
            changes=changes,
            effects=[*map(Effect, effects), replace(noted, signs=NO_MAIL)],
            expects=(),
            operation=OPERATION,
            route=f"{ORDERS}/{order.id}/notes",
            payload=step.model_dump(mode="json"),
            call=self._call(order),
            undo=undo,
            noted=False,
        )


def graded_request(note: str) -> str:
    """What a note of this write comes to: "$21.45", "$21.45, after the return", "received" or "withdrawn"."""
    found = re.match(rf"{re.escape(CONSOLE_NOTE)} Refund request \d+: (.+?)\. ", unescaped(note))
    return found[1] if found else ""


def _refuse_if_nothing_is_left(order: Order, requests: list[RefundRequest], context: ToolContext) -> None:
    link = context.link(f"Open order #{order.number} in wp-admin", "order", order.id)
    if not context.is_paid(order):
        raise ToolError(f"Order #{order.number} has no payment recorded, so there is nothing to refund.", link=link)
    if order.total <= order.refunded + requested(requests):
        sums = f"Of its total of {money(order, order.total, context)}, {money(order, order.refunded, context)} is"
        waiting = (each.sentence(order, context) for each in requests if each.is_open)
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
