"""`orders_bulk_update`: one status for several orders, each planned as `orders_update` would plan it."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_validator

from woo_assist.agent.plan import Plan
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.tools.arguments import MAX_BULK_RECORDS
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import WriteDefinition
from woo_assist.tools.orders.lookup import find_orders
from woo_assist.tools.orders.statuses import store_statuses
from woo_assist.tools.orders.stock import read_stock, shortages
from woo_assist.tools.orders.update import Edit, allowed_status, plan_edit
from woo_assist.tools.orders.writing import check_target
from woo_assist.tools.phrases import counted, joined
from woo_assist.woo.orders import Order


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
        status = allowed_status(self.status, statuses, orders, context)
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
