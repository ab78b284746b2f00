"""What a change of status does to stock."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import units
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.goods import StatusReturnsStock, StatusTakesStock, StockNotReturned, StockRunsShort
from woo_assist.shop.status import Stage, holds_stock, returns_stock
from woo_assist.woo.orders import LineItem, Order
from woo_assist.woo.reader import PAGE
from woo_assist.woo.records import Record

Stock = dict[int, Decimal]
"""The quantity of each product and variation whose stock the store counts."""


class _Stocked(Record):
    id: int
    manage_stock: bool | str
    """"parent" for a variation that draws on its product's stock."""
    stock_quantity: Decimal | None = None


async def read_stock(orders: Sequence[Order], status: str, context: ToolContext) -> Stock:
    """The stock of whatever moving these orders to `status` may take or return."""
    routes: dict[str, set[int]] = {}
    for item in (item for order in orders for item in _moving(order, status, context) if item.product_id):
        route = f"wc/v3/products/{item.product_id}/variations" if item.variation_id else "wc/v3/products"
        routes.setdefault(route, set()).add(_stock_id(item))
    pages = await asyncio.gather(
        *(
            context.reader.rows(_Stocked, route, {"include": ",".join(map(str, chunk)), "per_page": PAGE})
            for route, ids in routes.items()
            for chunk in _chunks(sorted(ids))
        )
    )
    return {row.id: row.stock_quantity or Decimal() for rows in pages for row in rows if row.manage_stock}


def stock_effects(order: Order, status: str, stock: Stock, context: ToolContext) -> list[Effect]:
    items = [item for item in _moving(order, status, context) if _stock_id(item) in stock]
    if not items:
        keeps = context.statuses.stage(status) is Stage.FAILED and not returns_stock(status, context.store)
        return [StockNotReturned()] if keeps and any(item.stock_taken for item in order.line_items) else []
    if returns_stock(status, context.store):
        return [StatusReturnsStock(items=[units(item.stock_taken, item.name) for item in items])]
    taken = StatusTakesStock(items=[units(item.quantity, item.name) for item in items])
    return [taken, *shortages([order], status, stock)]


def shortages(orders: Sequence[Order], status: str, stock: Stock) -> list[Effect]:
    """A warning for each item of which these orders together would take more than there is."""
    taking: defaultdict[int, list[LineItem]] = defaultdict(list)
    for item in (item for order in orders for item in _taking(order, status)):
        taking[_stock_id(item)].append(item)
    return [
        StockRunsShort(name=items[0].name, in_stock=str(stock[id]))
        for id, items in taking.items()
        if id in stock and sum(item.quantity for item in items) > stock[id]
    ]


def _moving(order: Order, status: str, context: ToolContext) -> list[LineItem]:
    if returns_stock(status, context.store):
        return [item for item in order.line_items if item.stock_taken]
    return _taking(order, status)


def _taking(order: Order, status: str) -> list[LineItem]:
    """The store takes an order's stock once, even if it has since begun to count one of the items."""
    has_taken = holds_stock(order.status) or any(item.stock_taken for item in order.line_items)
    return list(order.line_items) if holds_stock(status) and not has_taken else []


def _stock_id(item: LineItem) -> int:
    return item.variation_id or item.product_id


def _chunks(ids: list[int]) -> Iterable[list[int]]:
    return (ids[start : start + PAGE] for start in range(0, len(ids), PAGE))
