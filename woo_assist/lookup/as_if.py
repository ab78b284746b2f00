"""A record as it will be once the changes that were proposed before this one have applied."""

import re
from collections.abc import Container, Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import TypeVar

from woo_assist.agent.tools import ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.shop.effects.payments import ChargesBuyer
from woo_assist.shop.payment import Basis, Payment, PaymentState
from woo_assist.shop.plan import Change, Plan, RecordPlan
from woo_assist.values import JsonObject
from woo_assist.woo.orders import Order
from woo_assist.woo.products import Product
from woo_assist.woo.subscriptions import Subscription

T = TypeVar("T", Order, Subscription)

_FORESEEN = {
    "order": r"status|billing_email|customer_note|(billing|shipping)\.\w+",
    "product": r"name|sku|status|\w+_price|sale_dates|stock_\w+",
    "subscription": r"status|\w+_date|shipping\.\w+",
}


def foreseen_changes(record: RecordPlan) -> list[Change]:
    """Those that a later preview takes into account."""
    fields = _FORESEEN.get(record.key.partition(":")[0])
    return [change for change in record.changes if fields and re.fullmatch(fields, change.field)]


def overrules(later: Plan, earlier: Plan) -> bool:
    """A second value for the same field is a change of mind. An addition to the stock is no value."""
    values = {(each.key, one.field) for each in later.records for one in _asked(each) if one.argument != "stock_change"}
    return any((each.key, one.field) in values for each in earlier.records for one in _asked(each))


def not_overruled(records: Iterable[RecordPlan], kinds: Container[str], arguments: JsonObject) -> list[RecordPlan]:
    """A change of mind starts from what the store holds. `kinds` are the kinds of record that the new call changes."""
    inner = (f"{name}.{part}" for name, value in arguments.items() if isinstance(value, dict) for part in value)
    paths = {*("sale_price" if name == "discount_percent" else name for name in arguments), *inner} - {"stock_change"}
    return [
        record
        for record in records
        if record.key.partition(":")[0] not in kinds
        or not any({change.field, change.argument} & paths for change in _asked(record))
    ]


def _asked(record: RecordPlan) -> list[Change]:
    """Without what only follows, as the end of a sale does from a lower price. An address is one whole."""
    return [change for change in foreseen_changes(record) if change.argument or record.key.startswith("order:")]


def refuse_behind_new_items(plan: Plan, earlier: Iterable[RecordPlan], *, reads_items: bool) -> None:
    """Only the store can say what lines a change of items leaves, so nothing can be previewed from them yet."""
    for other in (each for each in earlier if any(change.field == "contents" for change in each.changes)):
        for record in plan.records:
            is_same_order = other.key in (record.key, f"order:{record.note_on}")
            depends = reads_items or any(each.field == "items" for each in record.expects)
            if is_same_order and depends and record.call != other.call:
                raise ToolError(
                    f"A change to the items of {other.entity} is still open, and this depends on what it leaves. "
                    "Decide that one first, and then ask again. Nothing was proposed."
                )


def as_if(order: Order, context: ToolContext) -> Order:
    for record in (record for record in context.assumed if record.key == f"order:{order.id}"):
        for change in foreseen_changes(record):
            order = _with(order, change.field, str(change.after.raw or ""))
        if not order.date_paid_gmt and any(sign.field == "date_paid" for sign in record.signs):
            order = order.model_copy(update={"date_paid_gmt": context.clock()})
    return order


def payment_as_if(order: Order, payment: Payment, context: ToolContext) -> Payment:
    """A status that is only proposed has left none of the gateway's records or the console's notes yet."""
    earlier = [record for record in context.assumed if record.key == f"order:{order.id}"]
    is_set_here = any(change.field == "status" for record in earlier for change in record.changes)
    if any(record.has(ChargesBuyer) for record in earlier) or (is_set_here and payment.state is PaymentState.HELD):
        return replace(payment, state=PaymentState.PAID, basis=Basis.PAID_DATE, paid_at=order.date_paid_gmt)
    return payment


def subscription_as_if(subscription: Subscription, context: ToolContext) -> Subscription:
    """A change to one of its orders can move its status too."""
    key = f"subscription:{subscription.id}"
    for record in context.assumed:
        for sign in record.signs:
            if sign.field == f"subscriptions.{subscription.id}.status":
                subscription = _with(subscription, "status", sign.becomes)
        for change in foreseen_changes(record) if record.key == key else ():
            value = str(change.after.raw or "")
            if change.field.endswith("_date"):
                moment = datetime.fromisoformat(value) if value else None
                subscription = subscription.model_copy(update={f"{change.field}_gmt": moment})
            else:
                subscription = _with(subscription, change.field, value)
    return subscription


def product_as_if(item: Product, context: ToolContext) -> Product:
    changes = [one for each in context.assumed if each.key == f"product:{item.id}" for one in foreseen_changes(each)]
    update: JsonObject = {change.field: change.after.raw for change in changes}
    if update.pop("sale_dates", False) is None:
        update |= {"date_on_sale_from_gmt": None, "date_on_sale_to_gmt": None}
    prices = {name: raw and Decimal(raw) for name, raw in update.items() if name.endswith("_price")}
    item = item.model_copy(update=update | prices)
    if "sale_price" not in prices:
        return item
    has_begun = not item.date_on_sale_from_gmt or item.date_on_sale_from_gmt <= context.now()
    is_running = item.sale_price is not None and has_begun and not item.sale_is_over(context.now())
    return item.model_copy(update={"on_sale": is_running})


def _with(record: T, field: str, value: str) -> T:
    name, _, part = field.replace("billing_email", "billing.email").partition(".")
    return record.model_copy(update={name: getattr(record, name).changed({part: value}) if part else value})
