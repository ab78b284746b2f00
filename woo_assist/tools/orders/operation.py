"""Applying a change to an order's fields."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from woo_assist.agent.plan import RecordPlan, Value
from woo_assist.tools.context import ToolContext
from woo_assist.tools.operations.fields import FieldUpdate
from woo_assist.tools.operations.protocol import Receipt, Values, Verdict
from woo_assist.tools.orders.statuses import Statuses, store_statuses
from woo_assist.tools.orders.targets import (
    order_values,
    with_total,
)
from woo_assist.woo.orders import Order
from woo_assist.woo.reader import fields_of, parse

OPERATION = "order_update"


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
