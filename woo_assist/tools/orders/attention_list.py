"""`orders_attention`."""

import asyncio
from typing import Annotated

from woo_assist.agent.tools import ToolResult
from woo_assist.clock import Clock
from woo_assist.lookup.attention import read_attention
from woo_assist.lookup.attention_items import REASONS, Reason
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day
from woo_assist.phrases import joined
from woo_assist.tools.arguments import Keyword
from woo_assist.tools.commands import WrongUse, look_up
from woo_assist.tools.definition import Command, ReadDefinition, Script

_ROWS_FOR_A_MODEL = 50


class OrdersAttention(ReadDefinition):
    """Orders that need attention, oldest first: disputed, late to ship, unpaid, or owed a refund."""

    tool = "orders_attention"
    title = "Orders that need attention"

    reason: Annotated[Reason, Keyword] | None = None

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command("/attention", "/attention unshipped", "List the orders that need attention", _command, ("late",))
        ]

    def doing(self) -> str:
        return "Looking for orders that need attention"

    async def run(self, context: ToolContext) -> ToolResult:
        found = await read_attention(context)
        put_off = await asyncio.to_thread(context.attention.put_off, context.today()) if context.attention else set()
        wanted = [item for item in found.items if self.reason in (None, item.reason)]
        items = [item for item in wanted if (item.order_id, item.reason) not in put_off]
        counts = {reason: count for reason in REASONS if (count := sum(item.reason == reason for item in items))}
        kinds = joined([f"{count} {REASONS[reason].lower()}" for reason, count in counts.items()] or ["none"])
        sentences = [
            f"Needing attention: {kinds}.",
            f"{len(wanted) - len(items)} more have been put off." * (len(wanted) > len(items)),
            *found.caveats,
        ]
        rows = [
            item.model_dump(exclude={"order_id", "twin_id"}, exclude_defaults=True)
            | {"since": day(item.since, context)}
            for item in items[:_ROWS_FOR_A_MODEL]
        ]
        return ToolResult(
            {"total": len(items), "by_reason": counts, "caveats": sentences[1:], "orders": rows},
            " ".join(filter(None, sentences)),
            references=tuple(dict.fromkeys(item.reference for item in items[:_ROWS_FOR_A_MODEL])),
        )


def _command(typed: str, _: Clock) -> Script:
    words = "_".join(typed.lower().replace("-", " ").split())
    meant = [reason for reason in REASONS if words in reason]
    meant = [reason for reason in meant if reason == words] or meant
    if words and len(meant) != 1:
        raise WrongUse(f"The reasons are {joined(reason.replace('_', ' ') for reason in meant or REASONS)}.")
    return look_up(OrdersAttention.call(reason=meant[0]) if words else OrdersAttention.call())
