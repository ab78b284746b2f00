"""Writes that change no field, and so are known only by the notes that they leave on an order."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence

from woo_assist.agent.plan import RecordPlan
from woo_assist.tools.context import ToolContext
from woo_assist.tools.operations.protocol import Receipt, Values, Verdict
from woo_assist.tools.orders.history import read_notes
from woo_assist.tools.orders.numbers import ORDERS
from woo_assist.tools.orders.statuses import store_statuses
from woo_assist.tools.orders.targets import order_values, with_total
from woo_assist.woo.orders import Note, Order
from woo_assist.woo.reader import Writer


class NotedWrite(ABC):
    """A record's `route` is the order's own action, so a call has one record."""

    @abstractmethod
    def traces(self, record: RecordPlan, notes: list[Note], context: ToolContext) -> Values:
        """The newest notes of the kinds that this write leaves."""

    @abstractmethod
    def outcome(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict: ...

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        return [await self._observe(record, context) for record in records]

    async def _observe(self, record: RecordPlan, context: ToolContext) -> Values | None:
        id = int(record.key.removeprefix("order:"))
        order = await context.reader.one(Order, f"{ORDERS}/{id}")
        # A trashed order would still take a note.
        if not order or not order.is_live:
            return None
        notes, statuses = await asyncio.gather(read_notes(id, context), store_statuses(context))
        values = order_values(order, statuses, context)
        kept = {field: values[field] for field in ("status", "billing_email", "total")}
        return kept | self.traces(record, notes, context)

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        [record] = records
        await writer.send("POST", record.route, record.payload)
        return [Receipt({})]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        if after is None:
            gone = "The order has since been trashed or deleted, so the result could not be checked."
            return (
                Verdict("partly_applied", f"The store accepted the request. {gone}")
                if receipt
                else Verdict("failed", gone)
            )
        return with_total(self.outcome(record, before, receipt, after), before, after)
