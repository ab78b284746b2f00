"""What every write to an order shares: which orders it may touch, and the values that are watched."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from woo_assist.agent.plan import Call, Change, Expectation, RecordPlan, Value
from woo_assist.agent.tools import ToolError
from woo_assist.agent.values import JsonObject
from woo_assist.tools.context import ToolContext
from woo_assist.tools.operations.protocol import Values, Verdict
from woo_assist.tools.orders.address import LABELS
from woo_assist.tools.orders.display import clip, figure, money, reference_to, title, units
from woo_assist.tools.orders.numbers import Wanted
from woo_assist.tools.orders.statuses import Statuses
from woo_assist.woo.orders import Order

FIELD_LABELS = {
    "status": "Status",
    "billing_email": "Billing email",
    "customer_note": "Buyer's note",
    "shipping": "Shipping address",
    "paid": "Paid",
    "refunded": "Refunded",
    "items": "Items",
    **{f"shipping.{name}": f"Shipping {label.lower()}" for name, label in LABELS.items()},
}


@dataclass(frozen=True)
class Effect:
    text: str
    depends_on: tuple[str, ...] = ()
    """The fields whose moving would make it untrue."""
    irreversible: str = ""


def check_target(order: Order, typed: str, context: ToolContext) -> None:
    # The bare id names nothing: staff who say 1042 mean the number, which may be another order's id.
    names = [f"{prefix}{order.id}" for prefix in ("id:", "id: ", "id ", "id=", "post=")]
    number = Wanted.read(typed, context).number or ""
    context.require_known(reference_to(order), f"order #{order.number}", order.number, number, *names)
    if not order.is_live:
        what = "in the trash" if order.status == "trash" else "a draft: its checkout was never finished"
        link = context.link("Open the orders in wp-admin", "orders")
        raise ToolError(f"Order #{order.number} is {what}, so it cannot be changed here.", link=link)


def text_value(text: str) -> Value:
    return Value(raw=text, text=text or "none")


def order_values(order: Order, statuses: Statuses, context: ToolContext) -> Values:
    amounts = {"total": order.total, "paid": order.paid, "refunded": order.refunded}
    items = [f"{item.variation_id or item.product_id}:{item.quantity}:{item.stock_taken}" for item in order.line_items]
    return {
        "status": Value(raw=order.status, text=statuses.name(order.status)),
        "billing_email": text_value(order.billing.email.lower()),
        "customer_note": text_value(order.customer_note),
        "shipping": text_value(", ".join(order.shipping.lines)),
        "items": Value(
            raw=" ".join(items), text=clip(", ".join(units(item.quantity, item.name) for item in order.line_items), 200)
        ),
        **{f"shipping.{name}": text_value(getattr(order.shipping, name)) for name in LABELS},
        **{
            name: Value(raw=figure(order, amount, context), text=money(order, amount, context))
            for name, amount in amounts.items()
        },
    }


def expectations(values: Values, fields: Iterable[str]) -> list[Expectation]:
    return [Expectation(field=field, label=FIELD_LABELS[field], value=values[field]) for field in dict.fromkeys(fields)]


def call_for(order: Order, tool: str, arguments: JsonObject) -> Call:
    return Call(tool=tool, arguments={"order": f"id:{order.id}", **arguments})


def record_plan(
    order: Order,
    context: ToolContext,
    *,
    changes: Iterable[Change],
    effects: list[Effect],
    expects: Iterable[Expectation],
    operation: str,
    route: str,
    payload: JsonObject,
    call: Call,
    undo: Call | None = None,
) -> RecordPlan:
    return RecordPlan(
        key=f"order:{order.id}",
        entity=f"order #{order.number}",
        title=title(order, context),
        reference=reference_to(order),
        link=context.link("Open in wp-admin", "order", order.id),
        changes=tuple(changes),
        effects=tuple(effect.text for effect in effects),
        expects=tuple(expects),
        operation=operation,
        route=route,
        payload=payload,
        call=call,
        undo=undo,
        irreversible=tuple(effect.irreversible for effect in effects if effect.irreversible),
    )


def with_total(verdict: Verdict, before: Values, after: Values | None) -> Verdict:
    """No write here should move the total, so say so if it has."""
    if after is None or after["total"].raw == before["total"].raw:
        return verdict
    moved = f"The order's total changed from {before['total'].text} to {after['total'].text}. Check it in wp-admin."
    return replace(verdict, detail=f"{verdict.detail} {moved}".strip())
