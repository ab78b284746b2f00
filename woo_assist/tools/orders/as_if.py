"""An order as it will be once the changes that were proposed before this one have applied."""

import re
from collections.abc import Iterable

from woo_assist.agent.plan import Change, Plan, RecordPlan
from woo_assist.agent.tools import ToolError
from woo_assist.agent.values import JsonObject
from woo_assist.tools.context import ToolContext
from woo_assist.woo.orders import Order

_FORESEEN = re.compile(r"status|billing_email|customer_note|shipping\.\w+")


def foreseen_changes(record: RecordPlan) -> list[Change]:
    """Those that a later preview takes into account."""
    is_order = record.key.startswith("order:")
    return [change for change in record.changes if is_order and _FORESEEN.fullmatch(change.field)]


def not_overruled(records: Iterable[RecordPlan], arguments: JsonObject) -> list[RecordPlan]:
    """A second value for the same field is a change of mind, and so starts from what the store holds."""
    inner = (f"{name}.{part}" for name, value in arguments.items() if isinstance(value, dict) for part in value)
    paths = {*arguments, *inner}
    return [
        record
        for record in records
        if not any({change.field, change.argument} & paths for change in foreseen_changes(record))
    ]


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


def _with(order: Order, field: str, value: str) -> Order:
    name, _, part = field.replace("billing_email", "billing.email").partition(".")
    return order.model_copy(update={name: getattr(order, name).model_copy(update={part: value}) if part else value})
