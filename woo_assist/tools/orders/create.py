"""`orders_create`: a new order for the buyer of another, free or to be paid.

It is linked by `parent_id`, which is how it is found again, and which keeps a free order out of Analytics' average.
"""

import asyncio
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from decimal import Decimal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.clock import Clock
from woo_assist.errors import InvalidInput
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import LABELS, day, figure, money
from woo_assist.lookup.linked import items_text, made_for, replacements_for
from woo_assist.lookup.orders import ORDERS, find_order, read_notes
from woo_assist.lookup.remedies import read_remedies
from woo_assist.lookup.statuses import store_statuses
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.goods import (
    EarlierReplacements,
    FirstOrderStaysOpen,
    FirstOrderUnpaid,
    GivesAway,
    NewOrderAtTodaysPrices,
    NoEarlierReplacements,
    OtherOrderAwaitsPayment,
    PassOnPayLink,
    StockWaitsForPayment,
    TakesStock,
)
from woo_assist.shop.plan import NONE, Giveaway, Plan, RecordPlan, Value, Values, text_value
from woo_assist.shop.remedies import Remedies, Units, replacement_remedy, stands_for
from woo_assist.shop.status import PENDING, PROCESSING, Stage, Statuses
from woo_assist.tools.commands import leading_order, present, propose
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import MadeOrder, Receipt, Verdict
from woo_assist.tools.orders.address import Shipping, address_changes, address_fields, left_over
from woo_assist.tools.orders.get import OrdersGet
from woo_assist.tools.orders.giving import given_effects, outcome_effect, return_to_fulfil
from woo_assist.tools.orders.goods import (
    NewLine,
    backorders,
    contents,
    find_goods,
    own_details,
    products_on,
    read_taxes,
)
from woo_assist.tools.orders.items import Item
from woo_assist.tools.orders.mail import customer_mail, staff_mail
from woo_assist.tools.orders.writing import check_target, order_draft, order_values, text_or_blank, watch_notes
from woo_assist.values import JsonObject
from woo_assist.woo.links import pay_url
from woo_assist.woo.orders import CREATED_HERE, MADE_BECAUSE, MADE_FOR, MADE_FOR_RETURN, Address, Order
from woo_assist.woo.products import Product
from woo_assist.woo.reader import Writer, parse
from woo_assist.woo.taxes import Charge, Charges, fetch_charges

OPERATION = "order_create"
_LABELS = {
    "new_items": "New order",
    "new_total": "Its total",
    "new_status": "Its status",
    "new_address": "Ship to",
    "new_reason": "Reason",
}
_PAID_EFFECTS = NewOrderAtTodaysPrices(), PassOnPayLink(), StockWaitsForPayment()
_ON_THE_FORM = ("address_1", "address_2", "city", "state", "postcode", "country")


class OrderCreate:
    """A record's key is the first order's, so nothing else is made for that one while an answer is outstanding."""

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        (record,) = records
        id = record.payload["parent_id"]
        order, made, statuses = await asyncio.gather(
            context.reader.one(Order, f"{ORDERS}/{id}"), made_for(id, context), store_statuses(context)
        )
        if not order or not order.is_live:
            return [None]
        newest = _new_values(made[-1], statuses, context) if made else {}
        return [order_values(order, statuses, context) | {"linked": _linked(made)} | newest]

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        (record,) = records
        reply = await writer.send("POST", record.route, record.payload)
        return [Receipt(_new_values(parse(Order, reply.data), Statuses(), context))]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        # By now the warehouse may have moved it on, so the store's answer counts for more than a later reading.
        new = receipt.values if receipt else after or {}
        id, earlier = new.get("new_order", NONE).raw, before["linked"].raw
        if not isinstance(id, int) or (isinstance(earlier, list) and id in earlier):
            return Verdict("failed", "The store has no new order for this one.")
        made = MadeOrder(id=id, number=new["new_order"].text, pay_link=str(new.get("pay_link", NONE).raw or ""))
        faults = [
            f"{change.label.lower()}: {new[change.field].text}, not {change.after.text}"
            for change in record.changes
            if new[change.field].raw != change.after.raw
            and not (change.field == "new_status" and Statuses().stage(str(new[change.field].raw)) is Stage.COMPLETED)
        ]
        if faults:
            detail = f"Order #{made.number} was made, but not as proposed ({'; '.join(faults)}). Fix it in wp-admin."
            return Verdict("partly_applied", detail, made=made)
        return Verdict("applied", f"The new order is #{made.number}.", made=made)


class OrdersCreate(WriteDefinition):
    """Propose a new order for an order's buyer: a free replacement, or with free=false one for them to pay."""

    tool = "orders_create"
    title = "Replacements and new orders"
    default_rule = WriteRule.REVIEW
    reads_items = True
    operations = {OPERATION: OrderCreate()}
    graded = {"order": ("new_items", "new_total")}
    takes_zero = frozenset({"free"})

    for_order: str = Field(description="Order number")
    items: list[Item] = Field(max_length=50)
    reason: str = Field(max_length=300)
    free: bool = True
    shipping: Shipping | None = Field(None, description="Only what differs")
    for_return: SkipJsonSchema[int | None] = None
    """The exchange that it is the outcome of. A model is not told of it."""

    @classmethod
    def commands(cls) -> list[Command]:
        about = "Propose a free replacement of an order, or of some of its items"
        return [Command("/replace", "/replace 1042 [SKU] [REASON]", about, _replace_command, ("damaged", "lost"))]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable):
            return []
        fields = (
            FormField("items", "Send again, or in another size", "items", picks=card.picks(swaps=True)),
            FormField("reason", "Reason", needed=True, hint="Arrived broken"),
            FormField("sku", "Another product", hint="Its SKU"),
            *address_fields(each for each in card.shipping_fields if each.name in _ON_THE_FORM),
            FormField("charged", "The buyer pays for it", "tick"),
        )
        arrived = card.stage.is_done or bool(card.tracking)
        return [
            Form("replace", "Replacement", cls.call(for_order=f"id:{card.id}"), fields, _arrange, prominent=arrived)
        ]

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        items, total, *_ = record.changes
        return {items.field: items.after.text, total.field: str(total.after.raw)}

    def doing(self) -> str:
        return f"Preparing a new order for order {self.for_order}"

    async def plan(self, context: ToolContext) -> Plan:
        order, statuses = await asyncio.gather(find_order(self.for_order, context), store_statuses(context))
        check_target(order, self.for_order, context)
        products, charges, remedies, earlier, notes = await asyncio.gather(
            products_on(order, context),
            fetch_charges(context.reader, order.id),
            read_remedies(order, context),
            replacements_for(order.billing.email, context),
            read_notes(order.id, context),
        )
        asked = await find_goods(self.items, order, products, context)
        lines = [_with_details(line, order, products) for line in asked if not line.product.virtual]
        unsent = [line.product.full_name for line in asked if line.product.virtual]
        if not lines:
            raise ToolError(f"There is nothing to ship of {joined(unsent)}. For a download, resend the order's email.")
        usual = order.shipping if order.shipping.address_1 else order.billing.as_shipping()
        moved = await address_changes(self.shipping, usual, context, self.left_out)
        address = usual.changed(moved)
        if not address.address_1:
            raise ToolError(f"Order #{order.number} has no address. Give the one to ship to.")
        # A warehouse picks its carrier by the method, so that is kept, at no charge.
        methods = [Charge(method_id=each.method_id) for each in charges.shipping_lines[:1] if each.method_id]

        total, status = Decimal(), PROCESSING if self.free else PENDING
        if not self.free:
            taxes = await read_taxes(context)
            lines = [line.at_todays_price(order, taxes, context) for line in lines]
            due = Charges(line_items=[line.charge for line in lines], shipping_lines=methods)
            total = taxes.total(due, taxes.place_of(order.billing, address, due), context.store.currency)
        reason = " ".join(self.reason.split())
        planned = {
            "new_items": Value(
                raw=contents([(line.product.id, line.quantity) for line in lines]), text=", ".join(map(str, lines))
            ),
            "new_total": Value(raw=figure(order, total, context), text=money(order, total, context)),
            "new_status": Value(raw=status, text=statuses.name(status)),
            "new_address": _address(address),
            "new_reason": Value(raw=True, text=reason),
        }
        now = order_values(order, statuses, context) | {"linked": _linked(remedies.made)}
        draft = order_draft(order, context, now, redirects=bool(moved))
        draft.expect("linked", "billing_email", "shipping")
        for name, value in planned.items():
            draft.change(name, value, label=_LABELS[name])
        meta = {MADE_FOR: order.number, MADE_BECAUSE: reason}
        meta |= {key: each.value for each in (*order.billing.added, *address.added) for key in each.keys}
        if self.for_return:
            if not self.free:
                raise ToolError("An exchange is free.", Failure.BAD_ARGUMENTS)
            draft.add(outcome_effect(return_to_fulfil(remedies, self.for_return, context, is_exchange=True)))
            meta[MADE_FOR_RETURN] = str(self.for_return)
        if self.free:
            sent = [(Units(name=x.product.full_name, quantity=x.quantity), *x.ids) for x in lines]
            draft.gives = replacement_remedy(sent, order, remedies.returns, self.for_return or 0)
        if self.free and not self.for_return:
            draft.giveaway = Giveaway(kind="replacement", amount=_worth(lines), currency=context.store.currency.code)
        draft.add(*given_effects(remedies, draft.gives, context))
        draft.add(*(await _free_effects(order, lines, context) if self.free else _PAID_EFFECTS), *backorders(lines))
        draft.add(*left_over(moved, usual), *_history(remedies, earlier, context))
        watch_notes(draft, notes, context)
        record = draft.finish(
            operation=OPERATION,
            route=ORDERS,
            payload={
                "parent_id": order.id,
                "created_via": CREATED_HERE,
                "status": status,
                "currency": order.currency,
                # An account alone would bring its email, and no address.
                "customer_id": order.customer_id,
                "billing": {name: value for name, value in order.billing.model_dump().items() if value},
                "shipping": address.model_dump(include=set(LABELS)),
                "line_items": [line.payload for line in lines],
                "shipping_lines": [
                    {"method_id": each.method_id, "method_title": order.shipping_lines[0].method_title, "total": "0"}
                    for each in methods
                ],
                "meta_data": [{"key": key, "value": value} for key, value in meta.items()],
            },
            call=self.call(
                for_order=f"id:{order.id}",
                items=[line.item for line in lines],
                reason=reason,
                free=self.free,
                shipping=moved,
                **({"for_return": self.for_return} if self.for_return else {}),
            ),
        )
        kind = "a free replacement" if self.free else "an order to be paid"
        summary = f"Make {kind} for order #{order.number}: {planned['new_items'].text}"
        remarks = [f"Left out, since there is nothing to ship: {joined(unsent)}."] if unsent else []
        return Plan(
            tool=self.tool, summary=summary, records=(record,), remarks=(*remarks, *draft.blank_remarks(self.left_out))
        )


def _with_details(new: NewLine, order: Order, products: Mapping[int, Product]) -> NewLine:
    """Those of the line that it replaces, where only one can be meant."""
    same = stands_for(order, *new.ids)
    was = products.get(same[0].goods_id) if len(same) == 1 else None
    return replace(new, details=own_details(same[0], was)) if was else new


def _worth(lines: Sequence[NewLine]) -> Decimal:
    return sum(((line.product.price or Decimal()) * line.quantity for line in lines), Decimal())


async def _free_effects(order: Order, lines: Sequence[NewLine], context: ToolContext) -> list[Effect]:
    counted = [str(line) for line in lines if line.product.manage_stock]
    to_customer, to_staff = await asyncio.gather(
        customer_mail("customer_processing_order", order.billing.email, context, is_new=True),
        staff_mail("new_order", context, is_new=True),
    )
    taken = [TakesStock(items=counted)] if counted else []
    return [GivesAway(worth=context.store.currency.text(_worth(lines))), *taken, to_customer, *to_staff]


def _history(remedies: Remedies, replacements: Sequence[Order], context: ToolContext) -> Iterator[Effect]:
    """`replacements` are the buyer's, for any order."""
    order = remedies.order
    others = [
        (x.number, day(x.date_created_gmt, context), items_text(x)) for x in replacements if x.made_for != order.id
    ]
    yield EarlierReplacements(orders=others) if others else NoEarlierReplacements()
    for each in remedies.made:
        if context.statuses.stage(each.status) is Stage.AWAITING_PAYMENT:
            yield OtherOrderAwaitsPayment(number=each.number)
    if not remedies.payment.is_paid:
        yield FirstOrderUnpaid(number=order.number)
    if remedies.stage in (Stage.PREPARING, Stage.ON_HOLD):
        yield FirstOrderStaysOpen(number=order.number)


def _linked(made: Sequence[Order]) -> Value:
    return Value(raw=[each.id for each in made], text=", ".join(f"#{each.number}" for each in made) or "empty")


def _address(address: Address) -> Value:
    return text_or_blank(" ".join(", ".join(address.lines).split()))


def _new_values(order: Order, statuses: Statuses, context: ToolContext) -> Values:
    values, reason = order_values(order, statuses, context), str(order.meta.get(MADE_BECAUSE) or "")
    held = contents([(line.goods_id, line.quantity) for line in order.line_items])
    return {
        "new_order": Value(raw=order.id, text=order.number),
        "pay_link": text_value(pay_url(context.store, order)),
        "new_items": Value(raw=held, text=items_text(order) or "none"),
        "new_total": values["total"],
        "new_status": values["status"],
        "new_address": _address(order.shipping),
        "new_reason": Value(raw=bool(reason), text=reason or "none"),
    }


def _arrange(changed: JsonObject) -> JsonObject:
    items = [{"sku": x.get("instead") or x["sku"], "quantity": x["quantity"]} for x in changed.get("items", [])]
    items += [{"sku": changed["sku"]}] if "sku" in changed else []
    if not items:
        raise InvalidInput("Choose at least one item to send.")
    address = {name: changed[name] for name in _ON_THE_FORM if name in changed}
    return {"items": items, "reason": changed["reason"], "free": "charged" not in changed, "shipping": address}


def _replace_command(typed: str, _: Clock) -> Script:
    """Words that are the order's SKUs choose those lines, and the rest are the reason."""
    order, rest = leading_order(typed)
    (found,) = yield [OrdersGet.call(order=order)]
    if not found.ok:
        return (yield from present([found]))
    details, words = json.loads(found.content or "{}"), rest.split()
    lines = [line for line in details.get("items", []) if line.get("product_id")]
    skus = {line["sku"].casefold() for line in lines if "sku" in line}
    named = {word.strip(",:").casefold() for word in words} & skus
    # What has been refunded is sent again only where its SKU is typed.
    counts = [
        (line, Decimal(line["quantity"]) - (0 if named else Decimal(line.get("refunded", 0))))
        for line in lines
        if not named or line.get("sku", "").casefold() in named
    ]
    items = [
        {"sku": f"id:{line.get('variation_id') or line['product_id']}", "quantity": str(count)}
        for line, count in counts
        if count > 0
    ]
    if not items or details.get("items_left_out"):
        return f"{(yield from present([found]))} Choose the items under Replacement on its card."
    reason = " ".join(word for word in words if word.strip(",:").casefold() not in named) or "No reason given"
    return (yield from propose(OrdersCreate.call(for_order=order, items=items, reason=reason)))
