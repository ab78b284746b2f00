"""The forms that a card offers: their fields, and the call that each makes of what was typed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from woo_assist.agent.plan import Call
from woo_assist.agent.values import JsonObject
from woo_assist.errors import InvalidInput
from woo_assist.tools.cards.base import Card
from woo_assist.tools.customers.card import CustomerCard
from woo_assist.tools.orders.address import Shipping
from woo_assist.tools.orders.card import OrderCard
from woo_assist.tools.products.cards import ItemCard


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    kind: Literal["line", "text", "choice", "tick", "count", "day"] = "line"
    present: str = ""
    """What the record holds. The field starts with it, and is sent only if it then differs."""
    suggested: str = ""
    """What the field starts with, where it is to be sent as it is."""
    needed: bool = False
    clearable: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    hint: str | None = None


@dataclass(frozen=True)
class Form:
    name: str
    label: str
    target: Call
    """The tool, and the arguments that name the record."""
    fields: tuple[Field, ...]
    arrange: Callable[[JsonObject], JsonObject] = dict
    """Makes the tool's arguments of the changed fields."""

    def call(self, typed: Mapping[str, Any]) -> Call:
        changed = {}
        for each in self.fields:
            value = "" if typed[each.name] is None else typed[each.name]
            value = value.isoformat() if isinstance(value, date) else value
            value = value.strip() if isinstance(value, str) else value
            if value == "" and (each.needed or (each.present and not each.clearable)):
                raise InvalidInput(f"{each.label} cannot be empty.")
            if value != each.present.strip() and value is not False:
                changed[each.name] = value
        if not changed:
            raise InvalidInput("Nothing was changed, so there is nothing to propose.")
        return Call(tool=self.target.tool, arguments=self.target.arguments | self.arrange(changed))


def forms_of(card: Card) -> list[Form]:
    match card:
        case OrderCard() if card.editable:
            return [*_order_forms(card), _coupon_form(card.email, f"sorry-{card.number}".lower())]
        case ItemCard():
            return [form for form in (_price_form(card), _stock_form(card)) if form]
        case CustomerCard():
            return [_coupon_form(card.email, "")]
    return []


def _order_forms(card: OrderCard) -> list[Form]:
    def on_order(tool: str) -> Call:
        return Call(tool=tool, arguments={"order": f"id:{card.id}"})

    update = on_order("orders_update")
    statuses = {choice.value: choice.label for choice in card.status_choices}
    templates = {choice.value: choice.label for choice in card.email_templates}
    note = Field("note", "Note", "text", needed=True), Field("to_customer", "Email it to the customer", "tick")
    address = tuple(
        Field(each.name, each.label, present=each.value, clearable=each.name in Shipping.clearable)
        for each in card.shipping_fields
    )
    template = Field("template", "Which email", "choice", suggested=next(iter(templates), ""), choices=templates)
    forms = [
        Form("status", "Status", update, (Field("status", "New status", "choice", needed=True, choices=statuses),)),
        Form("note", "Add note", on_order("order_notes_add"), note),
        Form("address", "Address", update, address, lambda changed: {"shipping": changed}),
        Form("email", "Email", update, (Field("billing_email", "Billing email", present=card.email),)),
    ]
    return [*forms, Form("resend", "Resend", on_order("orders_resend_email"), (template,))] if templates else forms


def _coupon_form(email: str, code: str) -> Form:
    kinds = {"fixed_cart": "Money off the order", "percent": "Percent off"}
    fields = (
        Field("code", "Code", suggested=code, needed=True),
        Field("amount", "Amount", needed=True),
        Field("kind", "Kind", "choice", suggested="fixed_cart", choices=kinds),
        Field("email", "Only for", suggested=email, hint="Anyone"),
        Field("expires", "Last valid day", "day"),
    )
    return Form("coupon", "Goodwill coupon", Call(tool="coupons_create", arguments={}), fields)


def _price_form(card: ItemCard) -> Form | None:
    fields = (
        Field("regular_price", f"Regular price ({card.currency})", present=card.regular_price),
        Field("sale_price", "Sale price, or percent off", present=card.sale_price, clearable=True, hint="No sale"),
    )
    return Form("price", "Price and sale", card.update, fields, _prices) if card.has_price_form else None


def _prices(changed: JsonObject) -> JsonObject:
    return {
        "discount_percent" if name == "sale_price" and value.endswith("%") else name: value
        for name, value in changed.items()
    }


def _stock_form(card: ItemCard) -> Form | None:
    if card.stock_form == "status":
        states = {"instock": "In stock", "outofstock": "Out of stock", "onbackorder": "On backorder"}
        status = Field("stock_status", "Stock status", "choice", present=card.stock_status, choices=states)
        return Form("stock", "Stock", card.update, (status,))
    ways = {"add": "Add", "remove": "Remove", "set": "Set the total to"}
    fields = (
        Field("way", "Change", "choice", suggested="add", choices=ways),
        Field("units", "Units", "count", needed=True),
    )
    return Form("stock", "Stock", card.update, fields, _stock) if card.stock_form == "quantity" else None


def _stock(changed: JsonObject) -> JsonObject:
    if changed["way"] == "set":
        return {"stock_quantity": changed["units"]}
    return {"stock_change": changed["units"] if changed["way"] == "add" else -changed["units"]}
