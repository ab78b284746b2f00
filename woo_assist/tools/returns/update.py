"""`returns_update`: opening a return, moving its last day, marking its goods as received, and closing it.

Each sends one note. The refund or the other item is a proposal of its own, which receiving the goods offers.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.cards.remedies import ReturnSummary, return_sentence, units_text
from woo_assist.db.tables.refunds import ReturnRow
from woo_assist.errors import InvalidInput
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import find_order
from woo_assist.lookup.remedies import read_remedies
from woo_assist.lookup.remedy_book import RETURN_OPERATION, ReturnMark, ReturnStep
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.goods import PriceDiffers
from woo_assist.shop.effects.remedies import (
    AwaitsGoods,
    BuyerKeepsBoth,
    ExchangeOnReceipt,
    GoodsAreBack,
    GoodsBackForNothing,
    RefundOnReceipt,
    RestNotAwaited,
    ReturnEnds,
)
from woo_assist.shop.plan import NONE, Call, Change, Offer, Plan, RecordPlan, Value, text_value
from woo_assist.shop.remedies import Remedies, Return, ReturnTerms, Units, note_tag, return_remedy
from woo_assist.tools.arguments import Keyword
from woo_assist.tools.definition import Command, WriteDefinition
from woo_assist.tools.orders.giving import given_effects
from woo_assist.tools.orders.goods import NewLine, backorders, find_goods, products_on
from woo_assist.tools.orders.items import Item, lines_named
from woo_assist.tools.orders.writing import call_for, check_target
from woo_assist.tools.refunds.due import Refundable, read_refundable, total_of
from woo_assist.tools.refunds.noting import StepNoting, graded_step, step_record
from woo_assist.tools.refunds.requesting import refuse_if_nothing_is_left
from woo_assist.tools.returns.calls import call_for_outcome, outcome_call
from woo_assist.values import JsonObject
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import Order
from woo_assist.woo.products import Product
from woo_assist.woo.store_time import day_text

RETURN = "return"
DAYS_TO_SEND_BACK = 14
LONGEST_RETURN = timedelta(days=366)


class ReturnsUpdate(WriteDefinition):
    """Propose a return, which ends in a refund or an exchange. Name no items for all. Or mark an open one."""

    tool = "returns_update"
    title = "Returns"
    default_rule = WriteRule.STRAIGHT_THROUGH
    reads_items = True
    operations = {RETURN_OPERATION: StepNoting(ReturnStep, ReturnRow)}
    graded = {"order": (RETURN,)}

    order: str
    reason: str = Field(max_length=300)
    items: list[Item] | None = Field(None, max_length=100)
    instead: list[Item] | None = Field(None, max_length=50, description="For an exchange")
    shipping: bool = Field(False, description="Refund it too")
    last_day: date | None = Field(None, description="YYYY-MM-DD")
    mark: Annotated[ReturnMark | None, Keyword] = None
    number: int | None = Field(None, description="Of an open return")

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if self.mark or self.number:
            if self.instead or self.shipping or (self.items and self.mark != "received"):
                raise ValueError("a return's items and outcome cannot be changed: close it, and open another")
            if bool(self.mark) == bool(self.last_day):
                raise ValueError("either mark the return as received or closed, or give it a new last day")
        elif self.instead and self.shipping:
            raise ValueError("an exchange refunds nothing, so not the shipping either")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        return []  # Its items are chosen on the order's card.

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable):
            return []
        fields = (
            FormField(
                "items", "What comes back. Choose another size for an exchange.", "items", picks=card.picks(swaps=True)
            ),
            FormField("reason", "Reason", needed=True, hint="Too small"),
            FormField("sku", "Or exchange for", hint="A SKU"),
            FormField("last_day", f"Last day, if not in {DAYS_TO_SEND_BACK} days", "day"),
            FormField("shipping", "Refund the shipping", "tick"),
        )
        opening = Form(
            RETURN,
            "Return or exchange",
            cls.call(order=f"id:{card.id}"),
            fields,
            _arrange,
            prominent=bool(card.tracking),
        )
        still_open = [row for row in card.returns if row.is_open]
        return [opening, *(form for row in still_open for form in cls._forms_of(row, card, len(still_open) > 1))]

    @classmethod
    def _forms_of(cls, row: ReturnSummary, card: OrderCard, is_one_of_several: bool) -> Iterator[Form]:
        def form(name: str, label: str, call: Call, *fields: FormField, prominent: bool = False) -> Form:
            label += f" (return {row.number})" * is_one_of_several
            return Form(f"return-{row.number}-{name}", label, call, fields, prominent=prominent)

        target = {"order": f"id:{card.id}", "number": row.number}
        if row.state == "awaited":
            some = FormField("items", "Only if some of it is missing: what came back.", "items", picks=row.picks)
            remark = FormField("reason", "Remark", needed=True, suggested="Returned in good order")
            fields = (some, remark) if sum(pick.most for pick in row.picks) > 1 else (remark,)
            yield form("received", "Goods received", cls.call(**target, mark="received"), *fields, prominent=True)
            day = FormField("last_day", "New last day", "day", needed=True)
            yield form("later", "Give more time", cls.call(**target), day, FormField("reason", "Reason", needed=True))
        else:
            outcome = call_for_outcome(int(card.id), row.number, row.reason, row.instead)
            yield form("outcome", _outcome_label(bool(row.instead)), outcome, prominent=True)
        yield form(
            "closed", "Close return", cls.call(**target, mark="closed"), FormField("reason", "Reason", needed=True)
        )

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {RETURN: graded_step("Return", record.payload["note"])}

    def doing(self) -> str:
        return f"Preparing a return on order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order = await find_order(self.order, context)
        check_target(order, self.order, context)
        if self.last_day and not context.today() <= self.last_day <= context.today() + LONGEST_RETURN:
            problem = f"The last day must be within a year from today, which is {context.today()}."
            raise ToolError(problem, Failure.BAD_ARGUMENTS)
        given = self.model_dump(mode="json", exclude={"order"}, exclude_defaults=True)
        if self.mark or self.number:
            return await self._changing(order, call_for(order, self.tool, given), context)
        # The day is part of the call, so that a proposal that is confirmed tomorrow is still the same one.
        last_day = self.last_day or context.today() + timedelta(days=DAYS_TO_SEND_BACK)
        call = call_for(order, self.tool, given | {"last_day": str(last_day)})
        return await self._opening(order, last_day, call, context)

    async def _opening(self, order: Order, last_day: date, call: Call, context: ToolContext) -> Plan:
        async def exchange() -> tuple[Mapping[int, Product], list[NewLine]]:
            products = await products_on(order, context) if self.instead else {}
            return products, await find_goods(self.instead or (), order, products, context)

        left, (products, wanted) = await asyncio.gather(read_refundable(order, context, call), exchange())
        remedies, reason = left.remedies, " ".join(self.reason.split())
        if not wanted:
            refuse_if_nothing_is_left(remedies, context)
        items = _coming_back(self._named(order), left, context)
        terms = ReturnTerms(
            items=items,
            reason=reason,
            instead=[Units(name=x.product.full_name, quantity=x.quantity, item=x.item["sku"]) for x in wanted],
            amount=min(total_of(left.returned(items, shipping=self.shipping)), left.amount),
            with_shipping=self.shipping,
        )
        number, amount, goods = remedies.next_return, left.currency.text(terms.amount), units_text(items)
        effects = [
            *given_effects(remedies, return_remedy(terms, number), context),
            AwaitsGoods(number=number, last_day=day_text(last_day)),
        ]
        if wanted:
            outcome = f"in exchange for {units_text(terms.instead)}"
            effects += [ExchangeOnReceipt(items=units_text(terms.instead)), *backorders(wanted)]
            effects += _price_gap(items, wanted, order, products, context)
        elif terms.amount > 0:
            outcome = f"for a refund of {amount}"
            effects.append(RefundOnReceipt(amount=amount))
        else:
            raise ToolError(f"Nothing is left to refund for {goods}.")
        note = f"{note_tag('Return', number)} {goods}, {outcome}. Due back by {day_text(last_day)}. Reason: {reason}"
        record = step_record(
            order,
            ReturnStep(order_id=order.id, number=number, note=note, terms=terms, last_day=last_day, is_new=True),
            context,
            changes=[
                Change(field=RETURN, label=f"Return {number}", before=NONE, after=text_value(f"{goods}, {outcome}")),
                Change(field="last_day", label="Due back by", before=NONE, after=_day(last_day)),
                Change(field="reason", label="Reason", before=NONE, after=text_value(reason)),
            ],
            effects=effects,
            call=call,
            undo=self.call(order=f"id:{order.id}", number=number, mark="closed", reason="Undone"),
        )
        summary = f"Open a return on order #{order.number}: {goods}, {outcome}"
        return Plan(tool=self.tool, summary=summary, records=(record,))

    async def _changing(self, order: Order, call: Call, context: ToolContext) -> Plan:
        returned = self._meant(await read_remedies(order, context, own=call), context)
        number, terms, offer = returned.number, returned.terms, None
        name, where = f"Return {number}, of {units_text(returned.items)}", f"return {number} on order #{order.number}"
        before = text_value("Received" if returned.received_at else "Waiting for the goods")
        effects: list[Effect] = []
        if self.last_day:
            summary, lead = (
                f"Move the last day of {where}",
                f"{note_tag('Return', number)} due back by {day_text(self.last_day)}.",
            )
            change = Change(
                field="last_day", label="Due back by", before=_day(returned.last_day), after=_day(self.last_day)
            )
            effects.append(AwaitsGoods(number=number, last_day=day_text(self.last_day)))
        elif self.mark == "closed":
            summary, lead = f"Close {where}", note_tag("Return", number, "closed")
            change = Change(field=RETURN, label=name, before=before, after=text_value("Closed"))
            effects += [ReturnEnds(), *[GoodsBackForNothing()] * bool(returned.received_at)]
            effects += [BuyerKeepsBoth()] * returned.has_outcome
        else:
            arrived, missing = self._arrived(returned, order)
            terms = terms.model_copy(update={"arrived": arrived if missing else ()})
            summary = f"Mark the goods of {where} as received"
            lead = f"{note_tag('Return', number)} received. {units_text(arrived)} came back."
            change = Change(
                field=RETURN, label=name, before=before, after=text_value(f"Received {units_text(arrived)}")
            )
            effects.append(GoodsAreBack(is_exchange=returned.is_exchange, is_owed=not returned.has_outcome))
            effects += [RestNotAwaited(items=units_text(missing))] * bool(missing)
            if outcome := outcome_call(order.id, returned):
                offer = Offer(label=_outcome_label(returned.is_exchange), call=outcome, is_due=True)
        step = ReturnStep(
            order_id=order.id,
            number=number,
            note=f"{lead} {' '.join(self.reason.split())}",
            terms=terms,
            last_day=self.last_day or returned.last_day,
            mark=self.mark,
        )
        # With the number, so that it cannot come to mean another return.
        call = self.call(**call.arguments | {"number": number})
        record = step_record(order, step, context, changes=[change], effects=effects, call=call, offer=offer)
        return Plan(tool=self.tool, summary=summary, records=(record,))

    def _named(self, order: Order) -> tuple[Units, ...]:
        return tuple(
            Units(name=line.name, quantity=quantity, item=line.handle, line_id=line.id)
            for line, quantity in lines_named(self.items or (), order)
        )

    def _meant(self, remedies: Remedies, context: ToolContext) -> Return:
        named = [each for each in remedies.returns if self.number in (None, each.number)]
        fitting = [each for each in named if (each.is_open if self.mark == "closed" else each.state == "awaited")]
        if len(fitting) == 1:
            return fitting[0]
        problem = "several returns, so say which" if fitting else "no such return that is still waiting"
        found = (return_sentence(each, context) for each in fitting or named)
        raise ToolError(" ".join([f"Order #{remedies.order.number} has {problem}.", *found]))

    def _arrived(self, returned: Return, order: Order) -> tuple[tuple[Units, ...], tuple[Units, ...]]:
        """What came back, and what did not."""
        if not self.items:
            return returned.items, ()
        counts: dict[str, Decimal] = {}
        for each in self._named(order):
            counts[each.item] = counts.get(each.item, Decimal()) + each.quantity
        arrived, missing = [], []
        for each in returned.items:
            came = min(each.quantity, counts.get(each.item, Decimal()))
            counts[each.item] = counts.get(each.item, Decimal()) - came
            arrived += [each.model_copy(update={"quantity": came})] * bool(came)
            missing += [each.model_copy(update={"quantity": each.quantity - came})] * (came < each.quantity)
        if any(counts.values()):
            raise ToolError(f"Return {returned.number} is only of {units_text(returned.items)}.", Failure.BAD_ARGUMENTS)
        if missing and returned.is_exchange:
            raise ToolError("An exchange is received whole. Close it, and open another for what came back.")
        return tuple(arrived), tuple(missing)


def receiving_call(order_id: int, returned: Return) -> Call:
    """For when all of a return's goods have arrived."""
    return ReturnsUpdate.call(
        order=f"id:{order_id}", reason="Returned in good order", number=returned.number, mark="received"
    )


def _coming_back(named: Sequence[Units], left: Refundable, context: ToolContext) -> Sequence[Units]:
    """Those named, or else all that are neither refunded nor in another return. Raises `ToolError`."""
    # The items of a return whose refund is requested are gone from `left` already.
    others = [each for each in left.remedies.open_returns if each.is_exchange or not each.has_outcome]
    most = {id: share.quantity for id, share in left.lines.items()}
    for item in (item for each in others for item in each.items if item.line_id in most):
        most[item.line_id] -= item.quantity
    lines = [line for line in left.order.line_items if most[line.id] > 0]
    items = named or [Units(name=x.name, quantity=most[x.id], item=x.handle, line_id=x.id) for x in lines]
    over = next((item for item in items if item.quantity > most[item.line_id]), None)
    if items and not over:
        return items
    which = f"Only {shortest(most[over.line_id])} of {over.name}" if over and most[over.line_id] > 0 else "None of that"
    lead = f"{which} can still come back: the rest is refunded, requested or in a return."
    raise ToolError(" ".join([lead, *(return_sentence(each, context) for each in others)]))


def _price_gap(
    items: Sequence[Units],
    wanted: Sequence[NewLine],
    order: Order,
    products: Mapping[int, Product],
    context: ToolContext,
) -> list[Effect]:
    goods = {line.id: products.get(line.goods_id) for line in order.line_items}
    old = [(product.price or Decimal()) * each.quantity for each in items if (product := goods[each.line_id])]
    gap = sum(((each.product.price or Decimal()) * each.quantity for each in wanted), -sum(old, Decimal()))
    if not gap or len(old) < len(items):
        return []
    return [PriceDiffers(item=", ".join(map(str, wanted)), gap=context.store.currency.text(abs(gap)), is_more=gap > 0)]


def _outcome_label(is_exchange: bool) -> str:
    return "Order the exchange" if is_exchange else "Refund the return"


def _day(day: date) -> Value:
    return Value(raw=str(day), text=day_text(day))


def _arrange(changed: JsonObject) -> JsonObject:
    picked = changed.get("items", [])
    if not picked:
        raise InvalidInput("Choose at least one item that is to come back.")
    instead = [{"sku": x["instead"], "quantity": x["quantity"]} for x in picked if "instead" in x]
    if "sku" in changed:
        instead.append({"sku": changed["sku"]})
    elif 0 < len(instead) < len(picked):
        raise InvalidInput("A return ends in either a refund or an exchange. Propose one return for each.")
    items = [{"sku": x["sku"], "quantity": x["quantity"]} for x in picked]
    return {name: value for name, value in changed.items() if name != "sku"} | {"items": items, "instead": instead}
