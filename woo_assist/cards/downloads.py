"""Whether the buyer can still download what an order holds."""

from contextlib import suppress
from datetime import UTC, datetime

from woo_assist.cards.markup import Markup, phrase, quiet, tag
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day
from woo_assist.lookup.facts import products_by_line
from woo_assist.phrases import counted
from woo_assist.values import Frozen
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Order
from woo_assist.woo.records import Markup as StoreText
from woo_assist.woo.records import Record, Text

_GRANTING = ("processing", "completed")


class _Permission(Record):
    """Without its address, which holds the order's key."""

    order_id: int
    product_id: int
    download_name: StoreText = ""
    downloads_remaining: Text = "unlimited"
    access_expires_gmt: Text = "never"


class DownloadRow(Frozen):
    name: str
    state: str

    def markup(self) -> Markup:
        return phrase("div", tag("div", self.name), quiet(self.state))


async def read_downloads(order: Order, context: ToolContext) -> tuple[DownloadRow, ...] | None:
    """None if a turn has not looked. Only products say what is a download, and reading them is a second wait."""
    if context.in_turn and not _seems_to_hold_one(order, context):
        return None
    products = await products_by_line(order, context)
    items = [item for item in order.line_items if item.id in products and products[item.id].downloadable]
    if not items:
        return ()
    granted: list[_Permission] = []
    if order.status not in _GRANTING:
        lacking = "No access while the order has this status"
    elif not order.customer_id:
        lacking = "The store does not show a guest's downloads. wp-admin does."
    else:
        lacking = "The store did not list the downloads. wp-admin does."
        with suppress(StoreRefused):
            granted = await context.reader.rows(_Permission, f"wc/v3/customers/{order.customer_id}/downloads")
            # The list leaves these out, with no sign of which it is.
            lacking = "No working link: it may be used up, expired or not granted. Grant it again in wp-admin."
    rows = []
    for item in items:
        own = [each for each in granted if (each.order_id, each.product_id) == (order.id, item.goods_id)]
        rows += [
            DownloadRow(name=f"{item.name}: {each.download_name}", state=_state(each, context)) for each in own
        ] or [DownloadRow(name=item.name, state=lacking)]
    return tuple(rows)


def _seems_to_hold_one(order: Order, context: ToolContext) -> bool:
    known = context.store.setup.download_ids if context.store.setup else ()
    is_shipped = order.shipping_lines and order.needs_processing
    return not is_shipped or any(item.product_id in known for item in order.line_items)


def _state(permission: _Permission, context: ToolContext) -> str:
    left = permission.downloads_remaining
    state = f"{counted(int(left), 'download')} left" if left.isdecimal() else "Any number of downloads"
    with suppress(ValueError):
        state += f", until {day(datetime.fromisoformat(permission.access_expires_gmt).replace(tzinfo=UTC), context)}"
    return state
