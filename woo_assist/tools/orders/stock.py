"""What a change of status does to stock."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import units
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.goods import StatusReturnsStock, StatusTakesStock, StockNotReturned, StockRunsShort
from woo_assist.woo.orders import LineItem, Order
from woo_assist.woo.reader import PAGE
from woo_assist.woo.records import Record

HOLD_STOCK = ("on-hold", "processing", "completed")
_RETURN_STOCK = ("cancelled", "pending")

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
    status = _counted_as(status, context)
    for item in (item for order in orders for item in _moving(order, status) if item.product_id):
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
    status = _counted_as(status, context)
    items = [item for item in _moving(order, status) if _stock_id(item) in stock]
    if not items:
        kept = status == "failed" and any(item.stock_taken for item in order.line_items)
        return [StockNotReturned()] if kept else []
    if status in _RETURN_STOCK:
        return [StatusReturnsStock(items=[units(item.stock_taken, item.name) for item in items])]
    taken = StatusTakesStock(items=[units(item.quantity, item.name) for item in items])
    return [taken, *shortages([order], status, stock)]


def shortages(orders: Sequence[Order], status: str, stock: Stock) -> list[Effect]:
    """A warning for each item of which these orders together would take more than there is."""
    taking: defaultdict[int, list[LineItem]] = defaultdict(list)
    for item in (item for order in orders for item in _moving(order, status) if status in HOLD_STOCK):
        taking[_stock_id(item)].append(item)
    return [
        StockRunsShort(name=items[0].name, in_stock=str(stock[id]))
        for id, items in taking.items()
        if id in stock and sum(item.quantity for item in items) > stock[id]
    ]


def _counted_as(status: str, context: ToolContext) -> str:
    """From WooCommerce 11, a failed order gives its stock back."""
    return "cancelled" if status == "failed" and context.store.at_least(11, 0) else status


def _moving(order: Order, status: str) -> list[LineItem]:
    taken = [item for item in order.line_items if item.stock_taken]
    if status in _RETURN_STOCK:
        return taken
    # The store takes an order's stock once, even if it has since begun to count one of the items.
    return list(order.line_items) if status in HOLD_STOCK and order.status not in HOLD_STOCK and not taken else []


def _stock_id(item: LineItem) -> int:
    return item.variation_id or item.product_id


def _chunks(ids: list[int]) -> Iterable[list[int]]:
    return (ids[start : start + PAGE] for start in range(0, len(ids), PAGE))
