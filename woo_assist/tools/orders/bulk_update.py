"""`orders_bulk_update`: one status for several orders, each planned as `orders_update` would plan it."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_validator

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import find_orders
from woo_assist.lookup.statuses import store_statuses
from woo_assist.phrases import counted, joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.plan import Plan
from woo_assist.tools.arguments import MAX_BULK_RECORDS
from woo_assist.tools.commands import WrongUse, orders_and_words, propose, status_slug
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.orders.stock import read_stock, shortages
from woo_assist.tools.orders.update import Edit, OrdersUpdate, allowed_status, plan_edit
from woo_assist.tools.orders.writing import check_target, order_draft, order_values
from woo_assist.woo.orders import Order

# Beside an order's longer number, as in "1042 3PL hold" and "1042 stage 2".
_PART_OF_A_STATUS = re.compile(
    r"(?<![^\s,;])(?![\w-]*\d{3})(?=[\d-]*[^\W\d])[\w-]++(?!\S)|(?<=[^\W\d] )(?<!and )\d\d?$"
)


class OrdersBulkUpdate(WriteDefinition):
    """Propose one status for several orders."""

    tool = "orders_bulk_update"
    title = "Changes to several orders"
    default_rule = WriteRule.REVIEW
    operations = OrdersUpdate.operations
    graded = {"order": ("status",)}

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

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/status",
                "/status 1042 1043 completed",
                "Propose a new status",
                _status_command,
                ("complete", "mark", "hold"),
            ),
            Command("/cancel", "/cancel 1042", "Propose cancelling an order", _cancel_command),
        ]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        return []  # A card is one order.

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
        drafts = [(order_draft(order, context, order_values(order, statuses, context)), order) for order in moving]
        records = await asyncio.gather(*(plan_edit(*each, Edit(status), statuses, stock, context) for each in drafts))
        remarks = [f"Left out because already {name}: {joined(left_out)}."] if left_out else []
        alone = [short for order in moving for short in shortages([order], status, stock)]
        remarks += [short.sentence() for short in shortages(moving, status, stock) if short not in alone]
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


def _status_command(typed: str, _: Clock) -> Script:
    orders, words = orders_and_words(typed)
    if any(re.search(r"\d{3}", order) for order in orders):
        orders, words = orders_and_words(typed, but=_PART_OF_A_STATUS.findall(typed))
    if words[:1] in (["to"], ["as"]):
        words = words[1:]
    if not words and len(orders) > 1 and orders[0][0].isdigit() and re.fullmatch(r"[^\W\d][\w-]*", orders[-1]):
        words = [orders.pop().lower()]  # A store's own status may have a digit, as in "stage-2".
    if not (orders and words):
        raise WrongUse
    return _set_status(orders, status_slug(words))


def _cancel_command(typed: str, _: Clock) -> Script:
    orders, words = orders_and_words(typed)
    if not orders or words:
        raise WrongUse("Give only order numbers. To record why, use /note." if orders else "")
    return _set_status(orders, "cancelled")


def _set_status(orders: list[str], status: str) -> Script:
    if len(orders) == 1:
        return propose(OrdersUpdate.call(order=orders[0], status=status))
    return propose(OrdersBulkUpdate.call(orders=orders, status=status))
