"""A card's form as plain data: its fields, and the call that it makes of what was typed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from woo_assist.errors import InvalidInput
from woo_assist.numbers import whole_number
from woo_assist.shop.plan import Call
from woo_assist.values import JsonObject


@dataclass(frozen=True)
class Pick:
    """One row of an `items` field. The field's value is a list of `{"sku", "quantity"}`, for the rows that are used."""

    sku: str
    label: str
    most: int
    swaps_within: str = ""
    """The id of a product, one of whose variations can be chosen. The item then has its SKU as `instead`."""

    def item(self, typed: str, instead: str | None) -> JsonObject | None:
        """A variation that is chosen with no quantity is meant for the whole line. Raises `InvalidInput`."""
        quantity = whole_number(typed, self.label, most=self.most)
        if instead:
            return {"sku": self.sku, "quantity": quantity or self.most, "instead": instead}
        return {"sku": self.sku, "quantity": quantity} if quantity else None


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    kind: Literal["line", "text", "choice", "tick", "count", "day", "items"] = "line"
    present: str = ""
    """What the record holds. The field starts with it, and is sent only if it then differs."""
    suggested: str = ""
    """What the field starts with, where it is to be sent as it is."""
    needed: bool = False
    clearable: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    picks: tuple[Pick, ...] = ()
    hint: str | None = None


def choice_field(name: str, label: str, choices: Mapping[str, str]) -> FormField:
    """One that must be made, unless there is only one."""
    only = next(iter(choices)) if len(choices) == 1 else ""
    return FormField(name, label, "choice", suggested=only, needed=True, choices=choices)


@dataclass(frozen=True)
class Form:
    name: str
    label: str
    target: Call
    """The tool, and the arguments that name the record."""
    fields: tuple[FormField, ...]
    arrange: Callable[[JsonObject], JsonObject] = dict
    """Makes the tool's arguments of the changed fields."""
    prominent: bool = False
    """It suits the record as it is. The card's other forms come after, and may be folded away."""

    def call(self, typed: Mapping[str, Any]) -> Call:
        changed = {}
        for each in self.fields:
            value = whole_number(typed[each.name], each.label) if each.kind == "count" else typed[each.name]
            value = "" if value in (None, []) else value
            value = value.isoformat() if isinstance(value, date) else value
            value = value.strip() if isinstance(value, str) else value
            if value == "" and (each.needed or (each.present and not each.clearable)):
                raise InvalidInput(f"{each.label} cannot be empty.")
            if value != each.present.strip() and value is not False:
                changed[each.name] = value
        if self.fields and not changed:
            raise InvalidInput("Nothing was changed, so there is nothing to propose.")
        return Call(tool=self.target.tool, arguments=self.target.arguments | self.arrange(changed))
