"""`orders_update` and `orders_bulk_update`."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field, field_validator

from woo_assist.agent.plan import Change, Plan, RecordPlan, Value
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.agent.values import JsonObject
from woo_assist.tools.arguments import MAX_BULK_RECORDS
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import WriteDefinition
from woo_assist.tools.operations.fields import FieldUpdate
from woo_assist.tools.operations.protocol import Receipt, Values, Verdict
from woo_assist.tools.orders.address import Shipping, address_changes
from woo_assist.tools.orders.display import counted, joined
from woo_assist.tools.orders.effects import address_effects, email_effects, note_effects, status_effects
from woo_assist.tools.orders.matching import Email
from woo_assist.tools.orders.numbers import ORDERS, find_order, find_orders
from woo_assist.tools.orders.statuses import Statuses, store_statuses
from woo_assist.tools.orders.stock import Stock, read_stock
from woo_assist.tools.orders.targets import (
    FIELD_LABELS,
    Effect,
    call_for,
    check_target,
    expectations,
    order_values,
    record_plan,
    text_value,
    with_total,
)
from woo_assist.woo.orders import DRAFT_STATUSES, Order
from woo_assist.woo.reader import fields_of, parse

OPERATION = "order_update"


class OrdersUpdate(WriteDefinition):
    """Propose changing one order's status, billing email or shipping address. Give only what changes.
    Cannot refund or delete."""

    tool = "orders_update"
    title = "Changes to one order"
    clearable = frozenset({"customer_note"})

    order: str = Field(description="Order number")
    status: str | None = Field(None, description="Such as processing, on-hold, completed, cancelled")
    billing_email: Email | None = None
    shipping: Shipping | None = None
    customer_note: str | None = Field(
        None, max_length=5000, description="Replaces the buyer's own checkout message. For a note use order_notes_add"
    )

    def doing(self) -> str:
        return f"Preparing a change to order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order, statuses = await asyncio.gather(find_order(self.order, context), store_statuses(context))
        status = _allowed_status(self.status, statuses, [order], context) if self.status else None
        check_target(order, self.order, context)
        edit = _Edit(
            status if status != order.status else None,
            self.billing_email if self.billing_email != order.billing.email.lower() else None,
            await address_changes(self.shipping, order.shipping, context) if self.shipping else {},
            self.customer_note if self.customer_note != order.customer_note.strip() else None,
        )
        already = f"Order #{order.number} is already {statuses.name(order.status)}." if status == order.status else ""
        if not edit.fields:
            if self.model_fields_set == {"order"}:
                message = "Say what to change: the status, billing email, shipping address or buyer's note."
                raise ToolError(message, Failure.BAD_ARGUMENTS)
            raise ToolError(f"{already or f'Order #{order.number} already has those values.'} Nothing was proposed.")
        stock = await read_stock([order], edit.status, context) if edit.status else {}
        return Plan(
            tool=self.tool,
            summary=edit.summary(order, statuses),
            records=(await _record(order, edit, statuses, stock, context),),
            remarks=(already,) if already else (),
        )


class OrdersBulkUpdate(WriteDefinition):
    """Propose one status for several orders."""

    tool = "orders_bulk_update"
    title = "Changes to several orders"

    orders: list[str] = Field(description="Order numbers")
    status: str

    @field_validator("orders", mode="before")
    @classmethod
    def _as_list(cls, orders: Any) -> Any:
        if isinstance(orders, str | int):
            orders = re.findall(r"[^\s,;]+", str(orders))
        if isinstance(orders, list) and not 0 < len(orders) <= MAX_BULK_RECORDS:
            raise ValueError(f"give from 1 to {MAX_BULK_RECORDS} orders at a time")
        return orders

    def doing(self) -> str:
        return f"Preparing a change to {counted(len(self.orders), 'order')}"

    async def plan(self, context: ToolContext) -> Plan:
        found, statuses = await asyncio.gather(find_orders(self.orders, context), store_statuses(context))
        orders = list({order.id: order for order in found if isinstance(order, Order)}.values())
        # The batch route takes any text for a status, and makes an order Pending for one that it does not know.
        status = _allowed_status(self.status, statuses, orders, context)
        self._check_all(found, context)

        name = statuses.name(status)
        moving = [order for order in orders if order.status != status]
        left_out = [f"#{order.number}" for order in orders if order.status == status]
        if not moving:
            raise ToolError(f"Already {name}: {joined(left_out)}. Nothing was proposed.")
        stock = await read_stock(moving, status, context)
        records = await asyncio.gather(*(_record(order, _Edit(status), statuses, stock, context) for order in moving))
        return Plan(
            tool=self.tool,
            summary=f"Change {records[0].entity if len(records) == 1 else f'{len(records)} orders'} to {name}",
            records=tuple(records),
            remarks=(f"Left out because already {name}: {joined(left_out)}.",) if left_out else (),
        )

    def _check_all(self, found: Sequence[Order | ToolError], context: ToolContext) -> None:
        """A wrong number may be a typing slip for an order that should change, so one is enough to refuse all."""
        errors = []
        for typed, order in zip(self.orders, found, strict=True):
            try:
                if isinstance(order, ToolError):
                    raise order
                check_target(order, typed, context)
            except ToolError as error:
                errors.append(error.result)
        if errors:
            reasons = list(dict.fromkeys(error.summary for error in errors))
            further = [f"{len(reasons) - 10} more cannot be used either."] if len(reasons) > 10 else []
            message = " ".join([*reasons[:10], *further, "No change was proposed for any of the orders."])
            raise ToolError(message, errors[0].failure or Failure.REFUSED, link=errors[0].link)


def _allowed_status(typed: str, statuses: Statuses, orders: Sequence[Order], context: ToolContext) -> str:
    status = statuses.slug(typed, statuses.settable)
    if status in DRAFT_STATUSES:
        raise ToolError("An order cannot be made a draft: the store deletes drafts by itself.")
    if status in statuses.settable:
        return status
    if len(orders) == 1:
        link = context.link(f"Open order #{orders[0].number} in wp-admin", "order", orders[0].id)
    else:
        link = context.link("Open the orders in wp-admin", "orders")
    if status == "trash":
        raise ToolError("Orders are deleted in wp-admin, not here. Nothing was proposed.", link=link)
    raise ToolError(
        "Refunds are made in wp-admin, not here. Marking an order Refunded would tell the buyer that they were "
        "refunded and move no money. Nothing was proposed.",
        link=link,
    )


@dataclass(frozen=True)
class _Edit:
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

    def reverse(self, order: Order, statuses: Statuses) -> "_Edit | None":
        """The edit that restores the order, if the tool can express it."""
        shipping = {name: getattr(order.shipping, name) for name in self.shipping}
        if (
            (self.status and order.status not in statuses.settable)
            or (self.billing_email and not order.billing.email)
            or any(not value and name not in Shipping.clearable for name, value in shipping.items())
        ):
            return None
        return _Edit(
            self.status and order.status,
            self.billing_email and order.billing.email,
            shipping,
            None if self.customer_note is None else order.customer_note,
        )

    def summary(self, order: Order, statuses: Statuses) -> str:
        parts = list(dict.fromkeys(FIELD_LABELS[name.partition(".")[0]].lower() for name in self.fields))
        if self.status and len(parts) == 1:
            return f"Change order #{order.number} to {statuses.name(self.status)}"
        return f"Change the {joined(parts)} of order #{order.number}"


async def _record(order: Order, edit: _Edit, statuses: Statuses, stock: Stock, context: ToolContext) -> RecordPlan:
    values = order_values(order, statuses, context)
    effects = await _effects(order, edit, stock, context)
    reverse = edit.reverse(order, statuses)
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
        call=call_for(order, OrdersUpdate.tool, edit.arguments),
        undo=call_for(order, OrdersUpdate.tool, reverse.arguments) if reverse else None,
    )


async def _effects(order: Order, edit: _Edit, stock: Stock, context: ToolContext) -> list[Effect]:
    effects = [
        *(address_effects(order, edit.shipping, context) if edit.shipping else []),
        *(email_effects(order, edit.billing_email) if edit.billing_email else []),
        *(note_effects(order) if edit.customer_note is not None else []),
    ]
    if not edit.status:
        return [*effects, Effect("Nobody is emailed.")]
    return await status_effects(order, edit.status, edit.billing_email or order.billing.email, stock, context) + effects


class OrderUpdate(FieldUpdate):
    fields = fields_of(Order)

    def values(self, data: Any, context: ToolContext) -> Values:
        return order_values(parse(Order, data), Statuses(), context)

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        found, statuses = await asyncio.gather(super().observe(records, context), store_statuses(context))
        for values in filter(None, found):
            slug = str(values["status"].raw)
            values["status"] = Value(raw=slug, text=statuses.name(slug))
        return found

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        verdict = super().judge(record, before, receipt, after)
        if verdict.state == "applied" and receipt is None and "status" in record.payload:
            # A request that PHP ended midway leaves the status without its stock change or email.
            lost = "The status is set, but the answer was lost. The order's notes show if stock and email followed."
            verdict = replace(verdict, detail=lost)
        return with_total(verdict, before, after)
