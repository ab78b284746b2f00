"""What has shipped of an order and what has not, told once for the card, the model, replies and previews."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import units
from woo_assist.lookup.orders import read_refunds
from woo_assist.woo.orders import LineItem, Order
from woo_assist.woo.products import Product, fetch_products
from woo_assist.woo.shipments import Shipment, fetch_fulfillments, shipments_in_meta

DeliveryState = Literal["shipped", "partly shipped", "no shipment recorded"]

_PARTLY_SHIPPED = "partial-shipped"
"""The status that Advanced Shipment Tracking adds."""


@dataclass(frozen=True)
class Delivery:
    state: DeliveryState
    shipments: Sequence[Shipment] = ()
    to_ship: Sequence[tuple[LineItem, Decimal]] = ()
    """What is left of a partly shipped order, where the store says what each shipment holds."""

    def __str__(self) -> str:
        return f"{self.state} ({self.numbers})" if self.numbers else self.state

    @property
    def has_left(self) -> bool:
        return self.state != "no shipment recorded"

    @property
    def last_day(self) -> date | None:
        return max((shipment.shipped for shipment in self.shipments if shipment.shipped), default=None)

    @property
    def left_to_ship(self) -> list[str]:
        return [units(quantity, item.name) for item, quantity in self.to_ship]

    @property
    def numbers(self) -> str:
        return ", ".join(filter(None, map(str, self.shipments)))


async def read_delivery(order: Order, context: ToolContext) -> Delivery:
    """Costs no request unless the order has fulfillments."""
    return await context.once(("delivery", order.model_dump_json()), lambda: _read(order, context))


async def _read(order: Order, context: ToolContext) -> Delivery:
    fulfilled = await _fulfilled(order, context)
    numbers = {shipment.number for shipment in fulfilled}
    shipments = [
        *fulfilled,
        *(one for one in shipments_in_meta(order, context.store.zone) if one.number not in numbers),
    ]
    if shipments and all(shipment.items for shipment in shipments):
        to_ship = await left_to_ship(order, shipments, context)
        return Delivery("partly shipped" if to_ship else "shipped", shipments, to_ship)
    is_part = shipments and shipments[-1].is_part and order.status != "completed"
    if is_part or order.status == _PARTLY_SHIPPED:
        return Delivery("partly shipped", shipments)
    if shipments or context.status_meanings.get(order.status) == "shipped":
        return Delivery("shipped", shipments)
    # Completed is no evidence: the order may be a download, or collected, or just tidied away.
    return Delivery("no shipment recorded")


async def _fulfilled(order: Order, context: ToolContext) -> list[Shipment]:
    if order.meta.get("_fulfillment_status") in (None, "", "unfulfilled", "no_fulfillments"):
        return []
    fulfillments = await context.read(fetch_fulfillments, order.id)
    shipments = [each.shipment(context.store.zone) for each in fulfillments if each.status == "fulfilled"]
    if all(shipment.number for shipment in shipments):
        return shipments
    # Downloads fulfil themselves at payment, and nothing has left the building.
    products = await products_by_line(order, context)
    downloads = {id for id, product in products.items() if product.virtual or product.downloadable}
    return [each for each in shipments if each.number or not each.items.keys() <= downloads]


async def left_to_ship(
    order: Order, shipments: Sequence[Shipment], context: ToolContext
) -> list[tuple[LineItem, Decimal]]:
    left = {item.id: item.quantity - sum(each.items.get(item.id, 0) for each in shipments) for item in order.line_items}
    if not any(quantity > 0 for quantity in left.values()):
        return []
    products, refunds = await asyncio.gather(products_by_line(order, context), read_refunds(order, context))
    refunded = {item.id: item.refunded_in(refunds.values()) for item in order.line_items}
    return [
        (item, left[item.id] - refunded[item.id])
        for item in order.line_items
        if left[item.id] > refunded[item.id] and not (item.id in products and products[item.id].virtual)
    ]


async def products_by_line(order: Order, context: ToolContext) -> dict[int, Product]:
    """A line does not say whether it needs shipping, or is a download."""
    ids = {item.id: item.variation_id or item.product_id for item in order.line_items if item.product_id}
    wanted = tuple(sorted(set(ids.values())))
    found = await context.once(("products", wanted), lambda: fetch_products(context.reader, wanted))
    return {line: found[id] for line, id in ids.items() if id in found}
