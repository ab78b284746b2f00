"""`orders_update` and `orders_bulk_update`."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, field_validator

from woo_assist.agent.plan import Plan
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.tools.arguments import MAX_BULK_RECORDS
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import WriteDefinition
from woo_assist.tools.orders.address import Shipping, address_changes
from woo_assist.tools.orders.edit import UPDATE_TOOL, Edit, plan_edit
from woo_assist.tools.orders.matching import Email
from woo_assist.tools.orders.numbers import find_order, find_orders
from woo_assist.tools.orders.statuses import Statuses, store_statuses
from woo_assist.tools.orders.stock import read_stock, shortages
from woo_assist.tools.orders.targets import (
    FIELD_LABELS,
    check_target,
)
from woo_assist.tools.phrases import counted, joined
from woo_assist.woo.orders import DRAFT_STATUSES, Order

_GOES_WITH = {"address_2": "address_1", "state": "country"}
"""A blank for one of these is meant where the other changes: the new address has none."""


class OrdersUpdate(WriteDefinition):
    """Propose changing one order's status, billing email or shipping address. Give only what changes.
    Cannot refund or delete."""

    tool = UPDATE_TOOL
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
        asked, ignored = self._without_padding(order) if context.known else (self, "")
        edit = Edit(
            status if status != order.status else None,
            self.billing_email if self.billing_email != order.billing.email.lower() else None,
            await address_changes(asked.shipping, order.shipping, context) if asked.shipping else {},
            asked.customer_note if asked.customer_note != order.customer_note.strip() else None,
        )
        if "\\" in (edit.customer_note or "") and not context.store.hpos:
            # WordPress drops them from a post's excerpt, which is where the older order storage keeps this note.
            raise ToolError(
                "This store would drop the \\ in the buyer's note. Write it without.", Failure.BAD_ARGUMENTS
            )
        already = f"Order #{order.number} is already {statuses.name(order.status)}." if status == order.status else ""
        if not edit.fields:
            if self.model_fields_set == {"order"}:
                message = "Say what to change: the status, billing email, shipping address or buyer's note."
                raise ToolError(message, Failure.BAD_ARGUMENTS)
            reason = f"{already} {ignored}".strip() or f"Order #{order.number} already has those values."
            raise ToolError(f"{reason} Nothing was proposed.")
        stock = await read_stock([order], edit.status, context) if edit.status else {}
        return Plan(
            tool=self.tool,
            summary=edit.summary(order, statuses),
            records=(await plan_edit(order, edit, statuses, stock, context),),
            remarks=tuple(filter(None, (already, ignored))),
        )

    def _without_padding(self, order: Order) -> tuple[Self, str]:
        """A model fills in "" for what it means to leave alone, so its blank clears a field only when sent by itself.

        The sentence names what a blank would otherwise have cleared.
        """
        shipping = self.shipping.model_dump(exclude_none=True) if self.shipping else {}
        if len(self.model_fields_set - {"order", "shipping"}) + len(shipping) <= 1:
            return self, ""
        moved = {name for name, value in shipping.items() if value != getattr(order.shipping, name)}
        blank = [name for name, value in shipping.items() if not value and _GOES_WITH.get(name) not in moved]
        spared = [f"shipping.{name}" for name in blank if name in moved]
        if self.customer_note == "" and order.customer_note:
            spared.append("customer_note")
        kept = self.shipping and self.shipping.model_copy(update=dict.fromkeys(blank))
        asked = self.model_copy(update={"shipping": kept, "customer_note": self.customer_note or None})
        labels = [FIELD_LABELS[name].lower() for name in spared]
        return asked, f"Not cleared: the {joined(labels)}. To clear a field, ask for that alone." if labels else ""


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
        records = await asyncio.gather(*(plan_edit(order, Edit(status), statuses, stock, context) for order in moving))
        remarks = [f"Left out because already {name}: {joined(left_out)}."] if left_out else []
        said = {effect for record in records for effect in record.effects}
        remarks += [warning for warning in shortages(moving, status, stock) if warning not in said]
        return Plan(
            tool=self.tool,
            summary=f"Change {records[0].entity if len(records) == 1 else f'{len(records)} orders'} to {name}",
            records=tuple(records),
            remarks=tuple(remarks),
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
