"""`refunds_list`."""

import math
import re

from pydantic import Field

from woo_assist.agent.tools import ToolResult
from woo_assist.clock import Clock
from woo_assist.folding import fold
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import clip, day, figure, money, reference_to, stamp, units
from woo_assist.lookup.orders import orders_in_brief
from woo_assist.phrases import page_sentence
from woo_assist.tools.arguments import Dated, PageNumber
from woo_assist.tools.commands import look_up
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.periods import read_period
from woo_assist.values import JsonObject
from woo_assist.woo.connection import Params
from woo_assist.woo.orders import OrderBrief
from woo_assist.woo.reader import PAGE
from woo_assist.woo.refunds import REFUNDS, ListedRefund

PER_PAGE = 10
MAX_SEARCHED = 500


class RefundsList(Dated, ReadDefinition):
    """Refunds made, partial ones too, newest first."""

    tool = "refunds_list"
    title = "Refund search"

    search: str | None = Field(None, max_length=200, description="In the reason or items")
    page: PageNumber = 1

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("/refunds", "/refunds [period or words]", "List the latest refunds", _refunds_command)]

    def doing(self) -> str:
        return "Listing refunds"

    async def run(self, context: ToolContext) -> ToolResult:
        filters, days = self.day_filter(context, "made")
        refunds, total, caveat = await self._find(filters, context)
        orders = {each.id: each for each in await orders_in_brief([each.parent_id for each in refunds], context)}
        found = [(refund, orders.get(refund.parent_id)) for refund in refunds]
        searched = ", ".join(filter(None, (self.search and f"matching “{self.search}”", days)))
        lead = f"{page_sentence('refund', searched, total, self.page, PER_PAGE, 'newest first')} {caveat}".strip()
        structured = {
            "total": total,
            "filters": searched or "none",
            "page": self.page,
            "more": self.page * PER_PAGE < total,
            "refunds": [_row(*pair, context) for pair in found],
        }
        return ToolResult(
            structured | ({"incomplete": caveat} if caveat else {}),
            "\n".join([lead, *(_line(*pair, context) for pair in found)]),
            empty=not found,
            references=tuple(dict.fromkeys(reference_to(order) for _, order in found if order)),
        )

    async def _find(self, filters: Params, context: ToolContext) -> tuple[list[ListedRefund], int, str]:
        if not self.search:
            paging = {"page": self.page, "per_page": PER_PAGE}
            return *await context.reader.page(ListedRefund, REFUNDS, {**filters, **paging}), ""
        # The store searches neither reasons nor items.
        refunds, total = await context.reader.page(ListedRefund, REFUNDS, {**filters, "per_page": PAGE})
        for page in range(2, math.ceil(min(total, MAX_SEARCHED) / PAGE) + 1):
            refunds += await context.reader.rows(ListedRefund, REFUNDS, {**filters, "page": page, "per_page": PAGE})
        starts = [re.compile(rf"(?<![a-z]){re.escape(word)}") for word in fold(self.search).split()]
        hits = [
            each for each in refunds if all(start.search(fold(f"{each.reason} {_parts(each)}")) for start in starts)
        ]
        caveat = f"Only the newest {MAX_SEARCHED} of {total} refunds were searched." if total > MAX_SEARCHED else ""
        return hits[(self.page - 1) * PER_PAGE :][:PER_PAGE], len(hits), caveat


def _parts(refund: ListedRefund) -> str:
    items = [units(abs(line.quantity), line.name) if line.quantity else line.name for line in refund.line_items]
    return ", ".join(items + ["shipping"] * bool(refund.shipping_lines))


def _absence(context: ToolContext) -> str:
    return "that is unreadable or in the trash" if context.reader.left_out else "in the trash"


def _row(refund: ListedRefund, order: OrderBrief | None, context: ToolContext) -> JsonObject:
    row: JsonObject = {
        "date": stamp(refund.date_created_gmt, context),
        "amount": figure(order, refund.amount, context) if order else str(refund.amount),
        "reason": clip(refund.reason, 120) or "none given",
        "items": clip(_parts(refund), 200) or "none named",
        "through_gateway": refund.refunded_payment,
    }
    if not order:
        return row | {"order": _absence(context)}
    whose = {"order": order.number, "customer": order.buyer, "currency": order.currency}
    return whose | row | {"order_total": figure(order, order.total, context)}


def _line(refund: ListedRefund, order: OrderBrief | None, context: ToolContext) -> str:
    what = f"{refund.amount} on an order {_absence(context)}"
    if order:
        what = f"{money(order, refund.amount, context)} on order #{order.number}, {order.buyer}"
    parts = day(refund.date_created_gmt, context), what, clip(_parts(refund), 200), clip(refund.reason, 120)
    return " · ".join(filter(None, parts))


def _refunds_command(typed: str, clock: Clock) -> Script:
    filters = (read_period(typed, clock) or {"search": " ".join(typed.split())}) if typed else {}
    return look_up(RefundsList.call(**filters))
