"""`order_items_update`: an exchange on a paid order, or any change of items on an unpaid one.

The store taxes the whole order again on any such request, and keeps half of one that it refuses midway. So the
total is worked out here beforehand, one request is sent, and whatever comes of it is reported and never repaired.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from decimal import Decimal
from typing import Any, Self

from pydantic import Field, model_validator

from woo_assist.agent.tools import ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.lookup.concerns import concerns_of
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import figure, money, units
from woo_assist.lookup.facts import read_own_facts
from woo_assist.lookup.orders import ORDERS, find_order, read_notes
from woo_assist.lookup.remedies import requests_of
from woo_assist.lookup.statuses import store_statuses
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.base import Effect, Sign, note_sign
from woo_assist.shop.effects.emails import NobodyEmailed
from woo_assist.shop.effects.goods import (
    AddedAtTodaysPrice,
    BuyerToldOldTotal,
    BuyerWillOwe,
    DetailsNotCarriedOver,
    ExchangeKeepsTotal,
    LineSplitUnevenly,
    PriceDiffers,
    PriceNotComparable,
    ReturnsStock,
    SamePrices,
    ShipmentListsOldItems,
    StockWaitsForPayment,
    SubscriptionKeepsItems,
    TakesStock,
)
from woo_assist.shop.effects.orders import HOW_FAR, ParcelNotChanged
from woo_assist.shop.payment import fixes_total
from woo_assist.shop.plan import Plan, RecordPlan, Value, Values
from woo_assist.shop.status import Statuses, holds_stock, takes_payment
from woo_assist.tools.definition import Command, WriteDefinition
from woo_assist.tools.operations import Receipt, Verdict
from woo_assist.tools.orders.cautions import parcel_warning
from woo_assist.tools.orders.goods import (
    NewLine,
    backorders,
    contents,
    find_goods,
    own_details,
    products_on,
    read_taxes,
)
from woo_assist.tools.orders.items import Item, lines_named
from woo_assist.tools.orders.update import OrderUpdate
from woo_assist.tools.orders.writing import call_for, check_target, order_draft, order_values, watch_notes
from woo_assist.values import JsonObject
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import LineItem, Order
from woo_assist.woo.products import Product
from woo_assist.woo.reader import parse
from woo_assist.woo.taxes import PLACES, Charge, Charges, Taxes, fetch_charges

OPERATION = "order_items"
_INSTEAD = "Send a replacement order instead, and request a refund for any money due."
_FOLLOWS_THE_TOTAL = ("total_tax", "cart_tax", "shipping_tax", "discount_*", "tax_lines.*", "*_lines.*tax")
_SHIFTS = sorted((step * Decimal("0.3") for step in range(-40, 41)), key=abs)
"""In cents, the least first. Whole ones would not do: a line's amount is rounded, as well as its tax."""


class ItemsUpdate(OrderUpdate):
    def values(self, data: Any, context: ToolContext) -> Values:
        return _values(parse(Order, data), Statuses(), context)

    def is_safe_to_repeat(self, record: RecordPlan) -> bool:
        return False

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        planned = before | {change.field: change.after for change in record.changes}
        if after is None or all(after[name].raw == before[name].raw for name in ("contents", "total")):
            return super().judge(record, before, receipt, after)
        problems = [
            f"{label} now {after[name].text}, not {planned[name].text}."
            for name, label in (("contents", "The items are"), ("total", "The total is"))
            if after[name].raw != planned[name].raw
        ]
        if not problems:
            return Verdict("applied")
        return Verdict("partly_applied", f"{' '.join(problems)} No money has moved. Correct the order in wp-admin.")


class OrderItemsUpdate(WriteDefinition):
    """Propose changing the items of an order that has not shipped. If paid: only a one-for-one exchange."""

    tool = "order_items_update"
    title = "Exchanges and changes of items"
    default_rule = WriteRule.REVIEW
    reads_items = True
    operations = {OPERATION: ItemsUpdate()}
    graded = {"order": ("items", "total")}

    order: str = Field(description="Order number")
    remove: list[Item] = Field([], max_length=50)
    add: list[Item] = Field([], max_length=50)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.remove or self.add):
            raise ValueError("say which items to remove or add")
        return self

    @classmethod
    def commands(cls) -> list[Command]:
        return []  # Lines and sizes are picked on the order's card.

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable) or card.tracking:
            return []
        if not card.stage.is_open:
            return []
        fields = (
            FormField("remove", "Take off the order, or change", "items", picks=card.picks(swaps=True)),
            FormField("sku", "Add another product", hint="Its SKU"),
            FormField("quantity", "How many of it", "count"),
        )
        return [
            Form(
                "items",
                "Exchange" if card.paid else "Items",
                cls.call(order=f"id:{card.id}"),
                fields,
                _arrange,
                prominent=card.is_to_go_out,
            )
        ]

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        total = {change.field: str(change.after.raw) for change in record.changes[1:]}
        return {"items": record.changes[0].after.text, **total}

    def doing(self) -> str:
        return f"Preparing a change to the items of order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order, statuses = await asyncio.gather(find_order(self.order, context), store_statuses(context))
        check_target(order, self.order, context)
        removed = lines_named(self.remove, order)
        await _refuse_if_too_late(order, removed, statuses, context)
        products, charges, taxes, notes = await asyncio.gather(
            products_on(order, context),
            fetch_charges(context.reader, order.id),
            read_taxes(context),
            read_notes(order.id, context),
        )
        added = await find_goods(self.add, order, products, context)
        items = _OrderItems(order, products, charges, taxes, context)
        items.check(removed, added, statuses)
        exchange = items.exchange(removed, added)

        draft = order_draft(order, context, _values(order, statuses, context))
        draft.expect("status", "items", "paid", "refunded", "total", "lines")
        draft.change("contents", items.contents(exchange), label="Items")
        if (total := items.total(exchange)) != order.total:
            draft.change("total", Value(raw=figure(order, total, context), text=money(order, total, context)))
        draft.add(*items.money_effects(exchange), *items.stock_effects(removed, added), *items.cautions(exchange))
        facts = await read_own_facts(order, context)
        draft.add(*concerns_of(facts, context, with_notes=True), *parcel_warning(ParcelNotChanged, facts.delivery))
        draft.add(NobodyEmailed())
        watch_notes(draft, notes, context)
        draft.bookkeeping += [
            *(Sign(field=f"line_items.{line.id}{rest}") for line, _ in removed for rest in ("", ".*")),
            Sign(field="line_items.*", becomes=r"\d+ × .*"),
            # Worked out line by line, so splitting a line can round it the other way. It is no part of the total.
            Sign(field="discount_tax"),
            *[note_sign("Adjusted stock: .*")] * (len(removed) + len(exchange.added)),
            *(() if items.is_paid else (Sign(field=field) for field in _FOLLOWS_THE_TOTAL)),
        ]
        taken_off = [{"sku": f"id:{line.goods_id}", "quantity": count} for line, count in removed]
        put_on = [line.item for line in added]
        can_undo = all(line.goods_id in products for line, _ in removed)
        record = draft.finish(
            operation=OPERATION,
            route=ORDERS,
            payload={"id": order.id, "line_items": exchange.payload},
            call=call_for(order, self.tool, self.model_dump(include={"remove"}) | {"add": put_on}),
            undo=call_for(order, self.tool, {"remove": put_on, "add": taken_off}) if can_undo else None,
        )
        return Plan(tool=self.tool, summary=_summary(order, removed, added), records=(record,))


Removed = Sequence[tuple[LineItem, int]]


def _arrange(changed: JsonObject) -> JsonObject:
    picked = changed.get("remove", [])
    add = [{"sku": item["instead"], "quantity": item["quantity"]} for item in picked if "instead" in item]
    if "sku" in changed:
        unmatched = sum(item["quantity"] for item in picked if "instead" not in item)
        add.append({"sku": changed["sku"], "quantity": changed.get("quantity") or unmatched or 1})
    return {"remove": [{"sku": item["sku"], "quantity": item["quantity"]} for item in picked], "add": add}


def _values(order: Order, statuses: Statuses, context: ToolContext) -> Values:
    lines = order.line_items
    text = ", ".join(units(line.quantity, line.name) for line in lines) or "none"
    return order_values(order, statuses, context) | {
        "contents": Value(raw=contents([(line.goods_id, line.quantity) for line in lines]), text=text),
        "lines": Value(raw=[f"{line.id}:{line.subtotal}:{order.discount_total}" for line in lines], text=text),
    }


def _summary(order: Order, removed: Removed, added: Sequence[NewLine]) -> str:
    off = removed and joined(units(Decimal(count), line.name) for line, count in removed)
    on = added and joined(map(str, added))
    if off and on:
        return f"Exchange {off} for {on} on order #{order.number}"
    return f"Add {on} to order #{order.number}" if on else f"Take {off} off order #{order.number}"


async def _refuse_if_too_late(order: Order, removed: Removed, statuses: Statuses, context: ToolContext) -> None:
    name = f"Order #{order.number}"
    facts = await read_own_facts(order, context)
    delivery, refunds = facts.delivery, facts.refunds
    if delivery.has_left:
        raise ToolError(f"{name} {HOW_FAR[delivery.state]}, so its items stay as they are. {_INSTEAD}")
    if not facts.stage.is_open:
        raise ToolError(f"{name} is {statuses.name(order.status)}, so its items stay as they are. {_INSTEAD}")
    refunded = {each.refunded_item_id for refund in refunds.values() for each in refund.line_items}
    for line in (line for line, _ in removed if line.id in refunded):
        raise ToolError(f"Some of {line.name} has been refunded, and that refund needs its line. {_INSTEAD}")
    asked = {share.line_id for each in await requests_of(order, context) if each.is_open for share in each.terms.shares}
    for line in (line for line, _ in removed if line.id in asked):
        raise ToolError(f"An open refund request names {line.name}. Withdraw it, or make the refund, first.")


@dataclass(frozen=True)
class _Swap:
    left: Mapping[int, tuple[int, Charge]]
    """By the id of each line that is cut: the quantity and the amounts that it keeps."""
    added: Sequence[NewLine]
    stands_for: Sequence[LineItem | None]
    """For each added line, the line whose amounts it takes over."""
    shifted: bool = False

    @property
    def payload(self) -> list[JsonObject]:
        """Removals come first: then a repeat is refused before it has added anything."""
        cut = [
            {"id": id, "quantity": count}
            | ({"subtotal": shortest(rest.subtotal), "total": shortest(rest.total)} if count else {})
            for id, (count, rest) in sorted(self.left.items(), key=lambda each: each[1][0])
        ]
        return [*cut, *(line.payload for line in self.added)]

    def shifting(self, amount: Decimal) -> "_Swap":
        """With that much moved from the first line that is split to the new line that takes the rest of it."""
        for place, old in enumerate(self.stands_for):
            if old and self.left[old.id][0]:
                (count, rest), added = self.left[old.id], list(self.added)
                new = added[place]
                if min(rest.total - amount, new.total + amount) < 0:
                    break
                added[place] = replace(new, subtotal=new.subtotal + amount, total=new.total + amount)
                left = {**self.left, old.id: (count, _less(rest, amount, amount))}
                return replace(self, left=left, added=added, shifted=bool(amount))
        return self


def _less(charge: Charge, subtotal: Decimal, total: Decimal) -> Charge:
    return charge.model_copy(update={"subtotal": charge.subtotal - subtotal, "total": charge.total - total})


@dataclass(frozen=True)
class _OrderItems:
    """An order with all that is needed to preview a change of its items."""

    order: Order
    products: Mapping[int, Product]
    charges: Charges
    taxes: Taxes
    context: ToolContext

    @property
    def is_paid(self) -> bool:
        """Or may be."""
        return fixes_total(self.order, self.context.statuses)

    def check(self, removed: Removed, added: Sequence[NewLine], statuses: Statuses) -> None:
        order, name = self.order, f"Order #{self.order.number}"
        old = [self.products[line.goods_id] for line, _ in removed if line.goods_id in self.products]
        if same := next((line.product for line in added if line.product in old), None):
            raise ToolError(f"{same.full_name} is both removed and added. Give only the difference.")
        if not added and sum(count for _, count in removed) == sum(line.quantity for line in order.line_items):
            raise ToolError(f"That would leave {name.lower()} with no items. Cancel it instead.")
        for product in (*old, *(line.product for line in added)):
            if product.type not in ("simple", "variation") or (product.downloadable and takes_payment(order.status)):
                kind = "a download, whose access" if product.downloadable else f"a {product.type} product, whose parts"
                raise ToolError(f"{product.full_name} is {kind} would not follow this change. Make it in wp-admin.")
        if not holds_stock(order.status) and any(line.stock_taken for line in order.line_items):
            raise ToolError(
                f"While {name.lower()} is {statuses.name(order.status)}, the store would leave its stock wrong. "
                "Change it to Processing or On hold first."
            )
        if any(fee.total < 0 for fee in self.charges.fee_lines) and self.taxes.rates:
            raise ToolError(f"{name} has a discount as a fee, so its tax cannot be worked out in advance. {_INSTEAD}")
        if not self.is_paid:
            return
        if sum(count for _, count in removed) != sum(line.quantity for line in added):
            raise ToolError(
                f"{name} is paid, so its total must not move: items can only be exchanged one for one. "
                "For more items, make a new order for this one. For fewer, request a refund."
            )
        if (today := self.total(_Swap({}, (), ()))) != order.total:
            raise ToolError(
                f"{name} is paid, and any change of its items would move its total from {self._money(order.total)} to "
                f"{self._money(today)}: the store would add it up again, at today's tax for its present address. "
                f"{_INSTEAD}"
            )

    def exchange(self, removed: Removed, added: Sequence[NewLine]) -> _Swap:
        exchange = self._paired(removed, added)
        if not self.is_paid:
            return exchange
        # Tax is rounded line by line, so two parts of a line can come to a cent more or less than the whole.
        cent = Decimal(1).scaleb(-self.context.store.currency.for_code(self.order.currency).decimals)
        for cents in _SHIFTS:
            if self.total(shifted := exchange.shifting(cents * cent)) == self.order.total:
                return shifted
        raise ToolError(
            f"Order #{self.order.number} is paid, and this exchange is taxed differently: its total would move from "
            f"{self._money(self.order.total)} to {self._money(self.total(exchange))}. {_INSTEAD}"
        )

    def _paired(self, removed: Removed, added: Sequence[NewLine]) -> _Swap:
        """Each unit that is added takes over the amounts of one that is removed, another size of it first.

        On an unpaid order that holds only at an equal price, so that a discount survives a change of size.
        """
        charges = {charge.id: charge for charge in self.charges.line_items}
        left = {line.id: (int(line.quantity), charges[line.id]) for line, _ in removed}

        def cut(line: LineItem, count: int) -> tuple[Decimal, Decimal]:
            had, rest = left[line.id]
            subtotal, total = ((amount * count / had).quantize(PLACES) for amount in (rest.subtotal, rest.total))
            left[line.id] = had - count, _less(rest, subtotal, total)
            return subtotal, total

        to_remove = {line.id: count for line, count in removed}
        to_add = {new.product.id: new.quantity for new in added}
        lines: list[tuple[NewLine, LineItem | None]] = []
        pairs = [(old, new) for old, _ in removed for new in added]
        for old, new in sorted(pairs, key=lambda pair: pair[0].product_id != pair[1].product.parent_id):
            count, was = min(to_remove[old.id], to_add[new.product.id]), self.products.get(old.goods_id)
            if count and (self.is_paid or (was and was.price == new.product.price)):
                to_remove[old.id] -= count
                to_add[new.product.id] -= count
                details = own_details(old, was) if was and old.product_id == new.product.parent_id else ()
                lines.append((NewLine(new.product, count, *cut(old, count), details), old))
        for old in (old for old, _ in removed if to_remove[old.id]):
            cut(old, to_remove[old.id])
        for new in (new for new in added if to_add[new.product.id]):
            rest = replace(new, quantity=to_add[new.product.id])
            lines.append((rest.at_todays_price(self.order, self.taxes, self.context), None))
        return _Swap(left, [new for new, _ in lines], [old for _, old in lines])

    def total(self, exchange: _Swap) -> Decimal:
        order, items = self.order, []
        goods = {line.id: self.products.get(line.goods_id) for line in order.line_items}
        for charge in self.charges.line_items:
            count, rest = exchange.left.get(charge.id, (1, charge))
            if count:
                product = goods.get(charge.id)
                items.append(rest.model_copy(update={"tax_status": product.tax_status if product else "taxable"}))
        charges = self.charges.model_copy(update={"line_items": (*items, *(new.charge for new in exchange.added))})
        taxes = replace(self.taxes, rates=()) if order.meta.get("is_vat_exempt") == "yes" else self.taxes
        place = taxes.place_of(order.billing, order.shipping, charges)
        return taxes.total(charges, place, self.context.store.currency.for_code(order.currency))

    def contents(self, exchange: _Swap) -> Value:
        kept = [
            (x, Decimal(exchange.left[x.id][0]) if x.id in exchange.left else x.quantity) for x in self.order.line_items
        ]
        lines = [(line.goods_id, count, line.name) for line, count in kept if count]
        lines += [(new.product.id, Decimal(new.quantity), new.product.full_name) for new in exchange.added]
        text = ", ".join(units(count, name) for _, count, name in lines)
        return Value(raw=contents([(id, count) for id, count, _ in lines]), text=text)

    def money_effects(self, exchange: _Swap) -> Iterator[Effect]:
        order, total = self.order, self.total(exchange)
        if self.is_paid:
            yield ExchangeKeepsTotal(total=self._money(total))
            yield from list(self._price_gaps(exchange)) or [SamePrices()]
            if exchange.shifted:
                yield LineSplitUnevenly()
            return
        yield BuyerWillOwe(total=self._money(total))
        if total != order.total and holds_stock(order.status):
            yield BuyerToldOldTotal(total=self._money(order.total))
        if None in exchange.stands_for:
            yield AddedAtTodaysPrice(has_coupon=bool(order.coupon_lines))

    def _price_gaps(self, exchange: _Swap) -> Iterator[Effect]:
        for new, old in zip(exchange.added, exchange.stands_for, strict=True):
            was = self.products.get(old.goods_id) if old else None
            if not was or was.price is None or new.product.price is None:
                yield PriceNotComparable(name=new.product.full_name)
            elif gap := (new.product.price - was.price) * new.quantity:
                yield PriceDiffers(item=str(new), gap=self.context.store.currency.text(abs(gap)), is_more=gap > 0)

    def stock_effects(self, removed: Removed, added: Sequence[NewLine]) -> list[Effect]:
        back = [
            NewLine(self.products[line.goods_id], count)
            for line, count in removed
            if line.stock_taken and line.goods_id in self.products
        ]
        waiting = backorders(added, back)
        taken = [line for line in added if line.product.manage_stock]
        if not holds_stock(self.order.status):
            return [StockWaitsForPayment(), *waiting]
        returns = [ReturnsStock(items=map(str, back))] if back else []
        takes = [TakesStock(items=map(str, taken))] if taken else []
        return [*returns, *takes, *waiting]

    def cautions(self, exchange: _Swap) -> Iterator[Effect]:
        carried = [meta for new in exchange.added for meta in new.details]
        for line in (line for line in self.order.line_items if line.id in exchange.left):
            details = own_details(line, self.products.get(line.goods_id))
            if exchange.added and (lost := [meta for meta in details if meta not in carried]):
                said = ", ".join(f"{meta.display_key or meta.key}: {meta.display_value}" for meta in lost)
                yield DetailsNotCarriedOver(details=said, name=line.name)
        if self.order.meta.get("_fulfillment_status") == "unfulfilled":
            yield ShipmentListsOldItems()
        if self.order.renews:
            yield SubscriptionKeepsItems(subscription=self.order.renews)

    def _money(self, amount: Decimal) -> str:
        return money(self.order, amount, self.context)
