"""Reading all that `shop.order` needs to say what an order's records mean."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from woo_assist.lookup.as_if import payment_as_if
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.linked import made_for
from woo_assist.lookup.orders import fetch_notes, read_refunds
from woo_assist.lookup.regions import in_words
from woo_assist.lookup.statuses import statuses_to_show
from woo_assist.lookup.subscriptions import subscriptions_of
from woo_assist.shop.delivery import Units, goods_of, not_in, wants_products
from woo_assist.shop.order import OrderFacts, facts_of
from woo_assist.shop.plugins.fulfillments import has_fulfillments
from woo_assist.woo.orders import Note, Order
from woo_assist.woo.products import Product, fetch_products
from woo_assist.woo.shipments import Fulfillment, Shipment, fetch_fulfillments


async def read_facts(order: Order, context: ToolContext) -> OrderFacts:
    """All of them, in one wait on the store. A replacement, a part shipment or a backorder can cost a second."""

    async def made() -> list[OrderFacts]:
        orders = await context.once(("made for", order.id), lambda: made_for(order.id, context))
        return await asyncio.gather(*(read_own_facts(each, context) for each in orders))

    own, linked, subscriptions, ship_to = await asyncio.gather(
        read_own_facts(order, context), made(), subscriptions_of(order, context), in_words(order.shipping, context)
    )
    return replace(own, made=linked, subscriptions=subscriptions, ship_to=ship_to)


async def read_own_facts(order: Order, context: ToolContext) -> OrderFacts:
    """Without the records that are linked to it, and with its address as it is stored."""
    statuses, notes, refunds, fulfillments = await asyncio.gather(
        statuses_to_show([order], context),
        notes_of(order, context),
        read_refunds(order, context),
        _fulfillments(order, context),
    )
    facts = facts_of(order, statuses, context.store.zone, notes, refunds, fulfillments)
    if wants_products(order, facts.delivery):
        products = await products_by_line(order, context)
        facts = facts_of(order, statuses, context.store.zone, notes, refunds, fulfillments, products)
    return replace(facts, payment=payment_as_if(order, facts.payment, context))


async def facts_for_rows(orders: Sequence[Order], context: ToolContext) -> list[OrderFacts]:
    """For a list. It asks the store only about an order whose own fields show that there is more to know."""

    async def one(order: Order) -> OrderFacts:
        facts = facts_of(order, context.statuses, context.store.zone)
        return await read_own_facts(order, context) if facts.payment.wants_notes or has_fulfillments(order) else facts

    return await asyncio.gather(*map(one, orders))


async def left_to_ship(order: Order, shipments: Sequence[Shipment], context: ToolContext) -> list[Units]:
    products, refunds = await asyncio.gather(products_by_line(order, context), read_refunds(order, context))
    return not_in(shipments, goods_of(order, refunds.values(), products))


async def notes_of(order: Order, context: ToolContext) -> list[Note]:
    """Newest first."""
    return await context.once(("notes", order.id, order.date_modified_gmt), lambda: context.read(fetch_notes, order.id))


async def products_by_line(order: Order, context: ToolContext) -> dict[int, Product]:
    """A line does not say whether it needs shipping, or is a download."""
    ids = {item.id: item.goods_id for item in order.line_items if item.product_id}
    wanted = tuple(sorted(set(ids.values())))
    found = await context.once(("products", wanted), lambda: fetch_products(context.reader, wanted))
    return {line: found[id] for line, id in ids.items() if id in found}


async def _fulfillments(order: Order, context: ToolContext) -> list[Fulfillment]:
    if not has_fulfillments(order):
        return []
    key = "fulfillments", order.id, order.date_modified_gmt
    return await context.once(key, lambda: context.read(fetch_fulfillments, order.id))
