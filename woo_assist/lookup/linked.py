"""The orders that the console has made for another: replacements, and follow-on orders for the buyer to pay."""

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import units
from woo_assist.lookup.orders import ORDERS
from woo_assist.shop.remedies import is_replacement
from woo_assist.woo.connection import Params
from woo_assist.woo.orders import CREATED_HERE, Order
from woo_assist.woo.reader import PAGE, StoreReader


async def made_for(order_id: int, context: ToolContext) -> list[Order]:
    return await context.read(fetch_made_for, order_id)


async def fetch_made_for(reader: StoreReader, order_id: int) -> list[Order]:
    """Oldest first. Other plugins give orders a parent too, and older stores ignore `created_via`."""
    found = await reader.rows(Order, ORDERS, {"parent": order_id, "per_page": PAGE})
    return sorted((each for each in found if each.made_for == order_id), key=lambda each: each.id)


async def replacements_for(email: str, context: ToolContext) -> list[Order]:
    """The free orders that were made for this buyer, newest first."""
    params: Params = {"created_via": CREATED_HERE, "search": email, "per_page": PAGE}
    found = await context.reader.rows(Order, ORDERS, params) if email else []
    return [each for each in found if is_replacement(each) and each.billing.email.lower() == email.lower()]


def items_text(order: Order) -> str:
    return ", ".join(units(line.quantity, line.name) for line in order.line_items)
