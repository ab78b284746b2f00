"""An order's notes and refunds, which the store keeps at routes of their own."""

import asyncio
from dataclasses import dataclass

from woo_assist.tools.context import ToolContext
from woo_assist.tools.orders.display import reference_to
from woo_assist.tools.orders.numbers import ORDERS
from woo_assist.woo.orders import Note, Order, Refund
from woo_assist.woo.reader import PAGE


@dataclass(frozen=True)
class History:
    notes: list[Note]
    """Newest first."""
    refunds: dict[int, Refund]


async def read_notes(order_id: int, context: ToolContext) -> list[Note]:
    notes = await context.reader.rows(Note, f"{ORDERS}/{order_id}/notes")
    # Within one second the store's order varies.
    return sorted(notes, key=lambda note: note.id, reverse=True)


async def read_history(order: Order, context: ToolContext) -> History:
    async def refunds() -> dict[int, Refund]:
        if not order.refunds:
            return {}
        found = await context.reader.rows(Refund, f"{ORDERS}/{order.id}/refunds", {"per_page": PAGE})
        return {refund.id: refund for refund in found}

    async def fetch() -> History:
        return History(*await asyncio.gather(read_notes(order.id, context), refunds()))

    return await context.once(("history", reference_to(order)), fetch)
