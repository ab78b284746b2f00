"""What a write needs to know of an order's shipments."""

import asyncio
from collections.abc import Sequence

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.facts import products_by_line, read_own_facts
from woo_assist.lookup.orders import read_refunds
from woo_assist.shop.delivery import Delivery, Units, goods_of, not_in
from woo_assist.woo.orders import Order
from woo_assist.woo.shipments import Shipment


async def read_delivery(order: Order, context: ToolContext) -> Delivery:
    return (await read_own_facts(order, context)).delivery


async def left_to_ship(order: Order, shipments: Sequence[Shipment], context: ToolContext) -> list[Units]:
    products, refunds = await asyncio.gather(products_by_line(order, context), read_refunds(order, context))
    return not_in(shipments, goods_of(order, refunds.values(), products))
