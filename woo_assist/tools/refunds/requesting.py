"""`refunds_request`: asking for a refund, or marking an open request. Each sends one note."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from decimal import Decimal
from itertools import zip_longest
from typing import Annotated, Any, Self

from pydantic import Field, WithJsonSchema, model_validator
from pydantic.json_schema import SkipJsonSchema

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import REFUND_FORM, OrderCard
from woo_assist.cards.remedies import request_sentence
from woo_assist.db.tables.refunds import RefundRequestRow
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.coupon_terms import offer_text
from woo_assist.lookup.discounts import read_discount, refusal_text
from woo_assist.lookup.display import figure, lines_add_up, money
from woo_assist.lookup.orders import find_order
from woo_assist.lookup.remedy_book import REQUEST_OPERATION, RequestMark, RequestStep
from woo_assist.lookup.subscriptions import subscriptions_of
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.discounts import Discount
from woo_assist.shop.effects.base import Effect, Severity
from woo_assist.shop.effects.remedies import (
    GiftCardPaidPart,
    LeftToRefund,
    LessIsLeft,
    LessThanCharged,
    LinesDoNotAddUp,
    PercentOfPrice,
    PricePartlyTaken,
    RefundAndSubscription,
    RefundToMake,
    ShippingNotIncluded,
    TypeUnderRefund,
    WorthOfCoupon,
)
from woo_assist.shop.plan import NONE, Call, Change, Plan, RecordPlan, Value, text_value
from woo_assist.shop.remedies import LineShare, Remedies, RequestTerms, note_tag, request_remedy
from woo_assist.shop.subscriptions import ACTIVE, ENDING, PAUSED
from woo_assist.tools.arguments import Amount, Keyword, too_precise
from woo_assist.tools.definition import Command, WriteDefinition
from woo_assist.tools.orders.giving import given_effects, outcome_effect, return_to_fulfil
from woo_assist.tools.orders.items import Item, lines_named
from woo_assist.tools.orders.writing import REFUNDS_REQUEST, call_for, check_target
from woo_assist.tools.refunds.due import Refundable, read_refundable, total_of
from woo_assist.tools.refunds.marking import marked_request, marking_forms, marking_plan
from woo_assist.tools.refunds.noting import StepNoting, graded_step, step_record
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import Order
from woo_assist.woo.subscriptions import Subscription

REFUND_REQUEST = "refund_request"
_OFFERED_MARKS = WithJsonSchema({"type": "string", "enum": ["withdrawn", "closed", "counted", "not_counted"]})


@dataclass(frozen=True)
class _AmountDue:
    amount: Decimal
    shares: Sequence[LineShare]
    """The lines that it goes on."""
    effects: Sequence[Effect] = field(default=())
    """How it was worked out, and what is surprising about it."""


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
    percent: Amount | None = None
    coupon: str | None = Field(None, max_length=100, description="A code that the buyer forgot")
    mark: Annotated[RequestMark | None, Keyword, _OFFERED_MARKS] = Field(None, description="For an open request")
    request: int | None = Field(None, description="Its number, if several")
    # Cards, offers and stored proposals set the rest. A model is not told of them.
    refund: SkipJsonSchema[int | None] = None
    """The id of the one refund that is counted or not, where there are several."""
    for_return: SkipJsonSchema[int | None] = None
    after_return: SkipJsonSchema[bool] = False
    """Only for proposals that 0.2.0 stored, which are planned again from their calls before they are sent."""

    @model_validator(mode="before")
    @classmethod
    def _read_percent_sign(cls, given: Any) -> Any:
        """People type "10%" as the amount too."""
        for name in ("percent", "amount") if isinstance(given, dict) else ():
            if (typed := str(given.get(name) or "").strip()).endswith("%"):
                given = {key: value for key, value in given.items() if key != name} | {"percent": typed[:-1]}
        return given

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        ways = [each for each in (self.amount, self.percent, self.coupon, self.for_return) if each is not None]
        if self.mark and (ways or self.items or self.shipping or self.after_return):
            raise ValueError("a request's figures cannot be changed: withdraw it, and then ask again")
        if self.request and not self.mark:
            raise ValueError(f"say how request {self.request} is to be marked")
        if len(ways) > 1:
            raise ValueError("give only one of an amount, a percentage and a coupon")
        if (self.coupon or self.for_return) and self.items:
            raise ValueError(f"the {'coupon' if self.coupon else 'return'} decides which items count, so name none")
        if self.percent is not None and not 0 < self.percent <= 100:
            raise ValueError("a percentage must be above 0, and at most 100")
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
            FormField("amount", "Amount, or 10%", hint="Worked out if empty"),
            FormField("coupon", "Forgotten coupon", hint="Its code"),
            FormField("shipping", "Refund the shipping", "tick"),
        )
        forms = [Form(REFUND_FORM, "Request refund", target, asking, prominent=not card.is_open)]
        forms = forms if card.left_to_refund else []
        return forms + marking_forms(target, [row for row in card.refund_requests if row.is_open])

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {REFUND_REQUEST: graded_step("Refund request", record.payload["note"])}

    def doing(self) -> str:
        return f"Preparing a refund request on order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order = await find_order(self.order, context)
        check_target(order, self.order, context)
        call = call_for(order, self.tool, self.model_dump(mode="json", exclude={"order"}, exclude_defaults=True))
        reason = " ".join(self.reason.split())
        if not self.mark:
            return await self._asking(order, reason, call, context)
        left, setup = await asyncio.gather(read_refundable(order, context, call), context.setup())
        request = marked_request(left.remedies, self.mark, self.request, self.refund, context)
        return marking_plan(request, self.mark, self.refund, reason, left, setup, call, context)

    async def _asking(self, order: Order, reason: str, call: Call, context: ToolContext) -> Plan:
        async def forgotten() -> Discount | None:
            return await read_discount(self.coupon, order, context) if self.coupon else None

        left, setup, subscriptions, discount = await asyncio.gather(
            read_refundable(order, context, call), context.setup(), subscriptions_of(order, context), forgotten()
        )
        refuse_if_nothing_is_left(left.remedies, context)
        due = self._for_coupon(discount, left, context) if discount else self._due(left, context)
        amount, text, number = due.amount, left.currency.text, left.remedies.next_request
        terms = RequestTerms(
            amount=amount,
            reason=reason,
            shares=tuple(due.shares),
            figures=left.figures(due.shares, amount, setup),
            after_return=self.after_return,
            last_refund=max((refund.id for refund in order.refunds), default=0),
            is_spread=bool(self.amount) and not (self.items or self.shipping),
            coupon=discount.coupon.code if discount else "",
            for_return=self.for_return or 0,
        )
        is_the_rest = not (self.items or self.shipping or self.amount or self.percent or discount or self.for_return)
        doubts = [*due.effects, *_doubts(order, context), *_billing(subscriptions, is_full=amount == left.amount)]
        effects = [
            *given_effects(left.remedies, request_remedy(terms, number, is_the_rest=is_the_rest), context),
            RefundToMake(number=number, after_return=self.after_return),
            *(
                TypeUnderRefund(share=share, boxes=boxes)
                for boxes, share in zip_longest(terms.figures[:-1], due.shares)
            ),
            left.gateway_step(amount, setup),
            *doubts,
            LeftToRefund(total=text(order.total), left=text(left.amount - amount)),
        ]
        asked = text(amount) + ", after the return" * self.after_return
        lead = f"{note_tag('Refund request', number)} {asked}. Reason: {reason}"
        warnings = (each.sentence() for each in doubts if each.severity is not Severity.STATEMENT)
        note = "\n".join([lead, "To type under Refund:", *terms.figures, *warnings])
        after = Value(raw=figure(order, amount, context), text=asked)
        record = step_record(
            order,
            RequestStep(order_id=order.id, number=number, note=note, terms=terms),
            context,
            changes=[
                Change(field="amount", label=f"Refund request {number}", before=NONE, after=after),
                Change(field="reason", label="Reason", before=NONE, after=text_value(reason)),
            ],
            effects=effects,
            call=call,
            undo=self.call(order=f"id:{order.id}", request=number, mark="withdrawn", reason="Undone"),
        )
        summary = f"Request a refund of {text(amount)} on order #{order.number}"
        return Plan(tool=self.tool, summary=summary, records=(record,))

    def _due(self, left: Refundable, context: ToolContext) -> _AmountDue:
        if self.for_return:
            returned = return_to_fulfil(left.remedies, self.for_return, context, is_exchange=False)
            shares = left.returned(returned.items, shipping=bool(self.shipping) or returned.terms.with_shipping)
            return _all_of(shares, left, outcome_effect(returned))
        if self.amount is not None:
            _check_amount(self.amount, left)
        shares = [left.units(line.id, quantity) for line, quantity in lines_named(self.items or (), left.order)]
        if self.percent:
            shares = (shares or left.everything(shipping=False)) + (left.shipping() if self.shipping else [])
            how = PercentOfPrice(percent=shortest(self.percent), whole=left.currency.text(total_of(shares)))
            return _all_of(left.off(shares, left.currency.round(total_of(shares) * self.percent / 100)), left, how)
        if self.items or self.shipping:
            shares += left.shipping() if self.shipping else []
            return _part_of(shares, self.amount, left) if self.amount else _all_of(shares, left)
        if self.amount:
            return _AmountDue(self.amount, left.spread(self.amount))
        if self.shipping is None or not left.shipping():
            return _AmountDue(left.amount, left.fitted(left.everything(shipping=True), left.amount))
        return _all_of(left.everything(shipping=False), left, most=left.amount - total_of(left.shipping()))

    def _for_coupon(self, discount: Discount, left: Refundable, context: ToolContext) -> _AmountDue:
        coupon, order = discount.coupon, left.order
        if discount.refusal:
            raise ToolError(
                f"{coupon.code} does not apply to order #{order.number}: {refusal_text(discount, context)}."
            )
        for earlier in left.remedies.requests:
            if earlier.terms.coupon == coupon.code and not earlier.withdrawn_by:
                said = request_sentence(earlier, order, context)
                raise ToolError(f"What {coupon.code} would have saved has been requested already. {said}")
        shares = left.discounted(discount.by_line)
        is_limited = bool(coupon.usage_limit or coupon.usage_limit_per_user)
        effects: list[Effect] = [
            WorthOfCoupon(coupon=coupon.code, offer=offer_text(coupon, context), is_limited=is_limited)
        ]
        # Whether the zone has a method that the coupon unlocks is for staff to say, unless that is all it gives.
        if self.shipping or (coupon.free_shipping and not shares):
            shares += left.shipping()
        elif coupon.free_shipping and left.shipping():
            effects.append(ShippingNotIncluded())
        return _all_of(shares, left, *effects)


def refuse_if_nothing_is_left(remedies: Remedies, context: ToolContext) -> None:
    order, payment = remedies.order, remedies.payment
    link = context.link(f"Open order #{order.number} in wp-admin", "order", order.id)
    if not payment.is_paid:
        refusal = f"Order #{order.number} has no payment recorded, so no refund can be requested."
        advice = " If the buyer says that they were charged, look at the gateway." * payment.is_online
        raise ToolError(refusal + advice, link=link)
    if not remedies.left:
        sums = f"Of its total of {money(order, order.total, context)}, {money(order, payment.refunded, context)} is"
        taken = [f"The bank has returned {money(order, payment.charged_back, context)}."] * bool(payment.charged_back)
        waiting = (request_sentence(each, order, context) for each in remedies.open_requests)
        lead = f"Nothing is left to request on order #{order.number}. {sums} refunded."
        raise ToolError(" ".join([lead, *taken, *waiting]), link=link)


def _check_amount(amount: Decimal, left: Refundable) -> None:
    if not amount or not left.currency.fits(amount):
        problem = too_precise(amount, left.currency) if amount else "A refund must be more than nothing."
        raise ToolError(problem, Failure.BAD_ARGUMENTS)
    if amount > left.amount:
        raise ToolError(
            f"Only {left.currency.text(left.amount)} of order #{left.order.number} is neither refunded nor requested, "
            f"so {left.currency.text(amount)} cannot be requested."
        )


def _all_of(shares: Sequence[LineShare], left: Refundable, *how: Effect, most: Decimal | None = None) -> _AmountDue:
    """Or as much as is left of the order's total."""
    worth, text = total_of(shares), left.currency.text
    amount = min(worth, left.amount if most is None else most)
    if amount <= 0:
        raise ToolError(f"Nothing is left to refund for {_names(shares)}.")
    short = [LessIsLeft(worth=text(worth), left=text(amount))] if amount < worth else []
    return _AmountDue(amount, left.fitted(shares, amount), [*how, *_partly_taken(shares, left), *short])


def _part_of(shares: Sequence[LineShare], amount: Decimal, left: Refundable) -> _AmountDue:
    worth, text = total_of(shares), left.currency.text
    if worth <= 0:
        raise ToolError(f"Nothing is left to refund for {_names(shares)}.")
    if amount > worth:
        raise ToolError(f"Only {text(worth)} is due for {_names(shares)}, with tax. For more, give the amount alone.")
    less = [LessThanCharged(gap=text(worth - amount), charged=text(worth))] if amount < worth else []
    return _AmountDue(amount, left.fitted(shares, amount), [*_partly_taken(shares, left), *less])


def _names(shares: Sequence[LineShare]) -> str:
    return joined([share.name for share in shares] or ["that part of the order"])


def _partly_taken(shares: Sequence[LineShare], left: Refundable) -> list[Effect]:
    return [PricePartlyTaken(name=share.name) for share in shares if share.line_id in left.touched]


def _doubts(order: Order, context: ToolContext) -> Iterator[Effect]:
    """No field keeps the amount paid."""
    if order.gift_cards:
        yield GiftCardPaidPart()
    if not lines_add_up(order, context):
        yield LinesDoNotAddUp()


def _billing(subscriptions: Sequence[Subscription], *, is_full: bool) -> Iterator[Effect]:
    states = {ACTIVE: "billing", PAUSED: "paused"} | ({ENDING: "ending"} if is_full else {})
    for each in subscriptions:
        if each.status in states:
            yield RefundAndSubscription(subscription=each.id, state=states[each.status])
