"""A change to one order: what is sent, what it leads to, and what undoes it."""

from dataclasses import dataclass, field

from woo_assist.agent.plan import Change, RecordPlan, Value
from woo_assist.agent.values import JsonObject
from woo_assist.tools.context import ToolContext
from woo_assist.tools.orders.address import way_back
from woo_assist.tools.orders.effects import address_effects, email_effects, note_effects, status_effects
from woo_assist.tools.orders.matching import email_in
from woo_assist.tools.orders.numbers import ORDERS
from woo_assist.tools.orders.operation import OPERATION
from woo_assist.tools.orders.statuses import Statuses
from woo_assist.tools.orders.stock import Stock
from woo_assist.tools.orders.targets import (
    FIELD_LABELS,
    Effect,
    call_for,
    expectations,
    order_values,
    record_plan,
    text_value,
)
from woo_assist.tools.phrases import joined, not_undone
from woo_assist.woo.orders import Order

UPDATE_TOOL = "orders_update"


@dataclass(frozen=True)
class Edit:
    """The values that differ from the order's present ones."""

    status: str | None = None
    billing_email: str | None = None
    shipping: dict[str, str] = field(default_factory=dict)
    customer_note: str | None = None

    @property
    def fields(self) -> dict[str, str]:
        """By the dotted path of the argument."""
        fields = {
            "status": self.status,
            "billing_email": self.billing_email,
            **{f"shipping.{name}": value for name, value in self.shipping.items()},
            "customer_note": self.customer_note,
        }
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def arguments(self) -> JsonObject:
        plain: JsonObject = {name: value for name, value in self.fields.items() if "." not in name}
        return plain | ({"shipping": self.shipping} if self.shipping else {})

    @property
    def payload(self) -> JsonObject:
        # A request that names `billing` or `shipping` re-taxes the order at today's rates, even a paid one.
        # These keys set the same fields and leave the totals alone.
        meta = [
            {"key": f"_{name.replace('.', '_')}", "value": value}
            for name, value in self.fields.items()
            if name not in ("status", "customer_note")
        ]
        payload: JsonObject = {"meta_data": meta} if meta else {}
        if self.status:
            payload |= {"status": self.status, "manual_update": True}
        if self.customer_note is not None:
            payload["customer_note"] = self.customer_note
        return payload

    def summary(self, order: Order, statuses: Statuses) -> str:
        parts = list(dict.fromkeys(FIELD_LABELS[name.partition(".")[0]].lower() for name in self.fields))
        if self.status and len(parts) == 1:
            return f"Change order #{order.number} to {statuses.name(self.status)}"
        return f"Change the {joined(parts)} of order #{order.number}"


async def plan_edit(order: Order, edit: Edit, statuses: Statuses, stock: Stock, context: ToolContext) -> RecordPlan:
    values = order_values(order, statuses, context)
    reverse = await _reverse(order, edit, statuses, context)
    effects = await _effects(order, edit, stock, context) + _lasting(order, edit, reverse, statuses)
    return record_plan(
        order,
        context,
        changes=(
            Change(
                field=name,
                label=FIELD_LABELS[name],
                before=values[name],
                after=Value(raw=value, text=statuses.name(value)) if name == "status" else text_value(value),
                argument=name,
            )
            for name, value in edit.fields.items()
        ),
        effects=effects,
        expects=expectations(values, [*edit.fields, *(name for effect in effects for name in effect.depends_on)]),
        operation=OPERATION,
        route=ORDERS,
        payload={"id": order.id, **edit.payload},
        call=call_for(order, UPDATE_TOOL, edit.arguments),
        undo=call_for(order, UPDATE_TOOL, reverse.arguments) if reverse.fields else None,
    )


async def _effects(order: Order, edit: Edit, stock: Stock, context: ToolContext) -> list[Effect]:
    effects = [
        *(address_effects(order, edit.shipping, context) if edit.shipping else []),
        *(email_effects(order, edit.billing_email) if edit.billing_email else []),
        *(note_effects(order) if edit.customer_note is not None else []),
    ]
    if not edit.status:
        return [*effects, Effect("Nobody is emailed.")]
    return await status_effects(order, edit.status, edit.billing_email or order.billing.email, stock, context) + effects


async def _reverse(order: Order, edit: Edit, statuses: Statuses, context: ToolContext) -> Edit:
    """The edit that restores the order, as far as the tool would accept the old values."""
    return Edit(
        order.status if edit.status and order.status in statuses.settable else None,
        order.billing.email if edit.billing_email and email_in(order.billing.email) else None,
        await way_back(edit.shipping, order.shipping, context),
        None if edit.customer_note is None else order.customer_note,
    )


def _lasting(order: Order, edit: Edit, reverse: Edit, statuses: Statuses) -> list[Effect]:
    sentences = {
        "status": f"The status cannot be set back to {statuses.name(order.status)} from here.",
        "billing_email": f"The billing email can be put back to {order.billing.email or 'none'} only in wp-admin.",
        "shipping": "The shipping address can be put back as it was only in wp-admin.",
    }
    lost = edit.arguments.keys() - reverse.arguments.keys()
    return [Effect(not_undone(text), irreversible=text) for name, text in sentences.items() if name in lost]
