"""One product's or variation's plan, put together field by field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
from woo_assist.phrases import joined, not_undone
from woo_assist.shop.plan import NONE, Call, Change, Expectation, RecordPlan, Sign, Value, Values, text_value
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
    return {
        "name": text_value(item.name),
        "sku": text_value(item.sku),
        "status": Value(raw=item.status, text=status_text(item.status, item)),
        "regular_price": price_value(item.regular_price, context),
        "sale_price": price_value(item.sale, context),
        "sale_dates": text_value(sale_dates_text(item, context)),
        "stock_keeper": Value(raw=item.stock_keeper, text=_KEEPERS[item.stock_keeper]),
        "stock_quantity": quantity_value(item.stock_quantity),
        "stock_status": Value(raw=item.stock_status, text=stock_status_text(item.stock_status)),
    }


def padding_remarks(drafts: "Sequence[ProductDraft]") -> list[str]:
    parts = dict.fromkeys(part for draft in drafts for part in draft.left_out)
    return [f"Taken for blanks and left out: {joined(parts)}. If one is meant, ask for that alone."] if parts else []


@dataclass
class ProductDraft:
    item: Product
    context: ToolContext
    changes: list[Change] = field(default_factory=list)
    payload: JsonObject = field(default_factory=dict)
    unchanged: list[str] = field(default_factory=list)
    """A sentence for each value asked for that the record already has."""
    left_out: list[str] = field(default_factory=list)
    """What the arguments that were taken for padding would have done to the record."""
    _expects: dict[str, Expectation] = field(default_factory=dict)
    _effects: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _arguments: JsonObject = field(default_factory=dict)
    _undo: JsonObject = field(default_factory=dict)
    _irreversible: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.now = values_of(self.item, self.context)
        self.name = title_of(self.item)

    def differs(self, name: str, after: Value) -> bool:
        if self.now[name].raw == after.raw:
            self.unchanged.append(f"{LABELS[name]} is already {after.text}.")
        return self.now[name].raw != after.raw

    def change(self, name: str, after: Value, argument: str | None = None, given: JsonValue = None) -> None:
        """`argument` and `given` are what asked for the change; one that follows from another has neither."""
        self.changes.append(
            Change(field=name, label=LABELS[name], before=self.now[name], after=after, argument=argument)
        )
        if argument:
            self._arguments[argument] = given

    def set(self, name: str, after: Value, sent: JsonValue, *, restore: JsonValue) -> None:
        """Change a field whose argument has the same name. `restore` undoes it, or is None if nothing can."""
        self.change(name, after, name, sent)
        self.payload[name] = sent
        self.expect(name)
        self.undo_with(name, restore)

    def foretell(self, effect: str) -> None:
        """An effect of the change that was added last."""
        self._effects[effect] = (self.changes[-1].field,)

    def expect(self, *names: str) -> None:
        self._expects |= {name: Expectation(field=name, label=LABELS[name], value=self.now[name]) for name in names}

    def undo_with(self, argument: str, value: JsonValue) -> None:
        if value is None:
            self.cannot_undo(argument)
        else:
            self._undo[argument] = value

    def cannot_undo(self, name: str) -> None:
        self._irreversible.append(f"{LABELS[name]} can be put back to {self.now[name].text} only in wp-admin.")

    def refusal(self, message: str) -> ToolError:
        return ToolError(message, link=link_to(self.item, self.context))

    def finish(self, call_for: Callable[[Reference, JsonObject], Call]) -> RecordPlan:
        item, reference = self.item, reference_of(self.item)
        return RecordPlan(
            key=f"product:{item.id}",
            entity=item.full_name,
            sku=item.sku,
            title=" · ".join(
                filter(None, [item.full_name, item.sku, price_text(item, self.context), stock_text(item)])
            ),
            reference=reference,
            link=link_to(item, self.context),
            changes=tuple(self.changes),
            effects=(*self._effects, *map(not_undone, self._irreversible)),
            causes=self._effects,
            signs=tuple(Sign(field=name) for change in self.changes for name in _FOLLOWING.get(change.field, ())),
            expects=tuple(self._expects.values()),
            operation=OPERATION,
            route=variations_route(item.parent_id) if item.is_variation else PRODUCTS,
            payload={"id": item.id} | self.payload,
            call=call_for(reference, self._arguments),
            undo=call_for(reference, self._undo) if self._undo else None,
            irreversible=tuple(self._irreversible),
        )
