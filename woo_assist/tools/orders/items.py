"""Items as a call names them, and the lines and products that they stand for."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field, model_validator

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.display import units
from woo_assist.tools.definition import Arguments
from woo_assist.woo.orders import LineItem, Order


class Item(Arguments):
    takes_zero = frozenset({"quantity"})

    sku: str = Field(max_length=200, description="Or id:123")
    quantity: int = Field(1, ge=1, le=10_000)

    @model_validator(mode="before")
    @classmethod
    def _bare_sku(cls, given: Any) -> Any:
        return {"sku": given} if isinstance(given, str) else given

    @property
    def id(self) -> int | None:
        found = re.fullmatch(r"id\s*:\s*([0-9]{1,18})", self.sku, re.IGNORECASE)
        return int(found[1]) if found else None

    def names(self, line: LineItem) -> bool:
        return line.goods_id == self.id or line.sku.casefold() == self.sku.casefold()


def lines_named(items: Sequence[Item], order: Order) -> list[tuple[LineItem, int]]:
    """The order's lines that the items name, each once and with how many of it. Raises `ToolError`."""
    taken: dict[int, int] = {}
    for item in items:
        lines = [line for line in order.line_items if item.names(line)]
        if len({line.goods_id for line in lines}) != 1:
            problem = "several different items" if lines else "no item"
            has = "; ".join(
                f"{units(line.quantity, line.name)} ({line.handle or 'deleted'})" for line in order.line_items
            )
            raise ToolError(f"Order #{order.number} has {problem} “{item.sku}”. It has: {has}.", Failure.BAD_ARGUMENTS)
        wanted = item.quantity
        for line in lines:
            if share := min(wanted, int(line.quantity) - taken.get(line.id, 0)):
                taken[line.id], wanted = taken.get(line.id, 0) + share, wanted - share
        if wanted:
            has = units(sum((line.quantity for line in lines[1:]), lines[0].quantity), lines[0].name)
            raise ToolError(f"Order #{order.number} has only {has}.", Failure.BAD_ARGUMENTS)
    by_id = {line.id: line for line in order.line_items}
    return [(by_id[id], count) for id, count in taken.items()]
