"""One product's or variation's plan, put together field by field."""

from collections.abc import Callable
from decimal import Decimal

from pydantic import JsonValue

from woo_assist.agent.tools import ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.product_text import (
    link_to,
    price_text,
    reference_of,
    sale_dates_text,
    status_text,
    stock_status_text,
    stock_text,
    title_of,
)
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.base import Effect, Sign
from woo_assist.shop.plan import NONE, Call, RecordPlan, Value, Values, text_value
from woo_assist.values import JsonObject, Reference
from woo_assist.woo.money import shortest
from woo_assist.woo.products import PRODUCTS, Product, variations_route

OPERATION = "product_update"

LABELS = {
    "name": "Name",
    "sku": "SKU",
    "status": "Status",
    "regular_price": "Regular price",
    "sale_price": "Sale price",
    "sale_dates": "Sale dates",
    "stock_keeper": "Stock counting",
    "stock_quantity": "Stock",
    "stock_status": "Stock status",
}
_KEEPERS = {"own": "counted", "parent": "counted on the parent product", "none": "not counted"}

_FOLLOWING = {
    "stock_quantity": ("stock_status",),
    "sale_dates": ("date_on_sale_*",),
    "status": ("slug", "date_created"),
}
"""What the store changes by itself along with a field."""


def price_value(price: Decimal | None, context: ToolContext) -> Value:
    return NONE if price is None else Value(raw=shortest(price), text=context.store.currency.unrounded_text(price))


def quantity_value(quantity: float | None) -> Value:
    return NONE if quantity is None else Value(raw=quantity, text=str(quantity))


def values_of(item: Product, context: ToolContext) -> Values:
    dates = [moment and moment.isoformat() for moment in (item.date_on_sale_from_gmt, item.date_on_sale_to_gmt)]
    return {
        "name": text_value(item.name),
        "sku": text_value(item.sku),
        "status": Value(raw=item.status, text=status_text(item.status, item)),
        "regular_price": price_value(item.regular_price, context),
        "sale_price": price_value(item.sale, context),
        "sale_dates": Value(raw=dates, text=sale_dates_text(item, context)) if any(dates) else NONE,
        "stock_keeper": Value(raw=item.stock_keeper, text=_KEEPERS[item.stock_keeper]),
        "stock_quantity": quantity_value(item.stock_quantity),
        "stock_status": Value(raw=item.stock_status, text=stock_status_text(item.stock_status)),
    }


class ProductDraft(PlanDraft):
    """It also gathers the payload, the call that plans it again and the one that undoes it."""

    def __init__(self, item: Product, context: ToolContext) -> None:
        super().__init__(
            key=f"product:{item.id}",
            entity=item.full_name,
            sku=item.sku,
            title=" · ".join(filter(None, [item.full_name, item.sku, price_text(item, context), stock_text(item)])),
            reference=reference_of(item),
            link=link_to(item, context),
            now=values_of(item, context),
            labels=LABELS,
        )
        self.item, self.context, self.name = item, context, title_of(item)
        self.payload: JsonObject = {}
        self.unchanged: list[str] = []
        """A sentence for each value asked for that the record already has."""
        self._arguments: JsonObject = {}
        self._undo: JsonObject = {}

    def differs(self, name: str, after: Value) -> bool:
        if self.now[name].raw == after.raw:
            self.unchanged.append(f"{LABELS[name]} is already {after.text}.")
        return self.now[name].raw != after.raw

    def ask(self, name: str, after: Value, argument: str, given: JsonValue) -> None:
        """A change that `argument` asked for with the value `given`, unlike one that follows from another."""
        self.change(name, after, argument=argument)
        self._arguments[argument] = given

    def set(self, name: str, after: Value, sent: JsonValue, *, restore: JsonValue) -> None:
        """Change a field whose argument has the same name. `restore` undoes it, or is None if nothing can."""
        self.ask(name, after, name, sent)
        self.payload[name] = sent
        self.expect(name)
        self.undo_with(name, restore)

    def follows(self, effect: Effect) -> None:
        """An effect of the change that was added last."""
        self.add(effect, causes=[self.changes[-1].field])

    def undo_with(self, argument: str, value: JsonValue) -> None:
        if value is None:
            self.cannot_undo(argument)
        else:
            self._undo[argument] = value

    def refusal(self, message: str) -> ToolError:
        return ToolError(message, link=self.link)

    def record(self, call_for: Callable[[Reference, JsonObject], Call]) -> RecordPlan:
        item, reference = self.item, reference_of(self.item)
        self.bookkeeping = [Sign(field=name) for change in self.changes for name in _FOLLOWING.get(change.field, ())]
        return self.finish(
            operation=OPERATION,
            route=variations_route(item.parent_id) if item.is_variation else PRODUCTS,
            payload={"id": item.id} | self.payload,
            call=call_for(reference, self._arguments),
            undo=call_for(reference, self._undo) if self._undo else None,
        )
