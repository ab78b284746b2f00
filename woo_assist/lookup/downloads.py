"""Whether the buyer can still download what an order holds."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import day
from woo_assist.lookup.facts import products_by_line
from woo_assist.phrases import counted
from woo_assist.shop.status import Stage, Statuses
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Order
from woo_assist.woo.records import Markup, Record, Text

Access = Literal["granted", "not_in_this_status", "guest", "not_listed", "none"]
_LACKING: dict[Access, str] = {
    "not_in_this_status": "No access while the order has this status",
    "guest": "The store does not show a guest's downloads. wp-admin does.",
    "not_listed": "The store did not list the downloads. wp-admin does.",
    # The list leaves these out, with no sign of which it is.
    "none": "No working link: it may be used up, expired or not granted. Grant it again in wp-admin.",
}


class _Permission(Record):
    """Without its address, which holds the order's key."""

    order_id: int
    product_id: int
    download_name: Markup = ""
    downloads_remaining: Text = "unlimited"
    access_expires_gmt: Text = "never"


@dataclass(frozen=True)
class DownloadAccess:
    name: str
    access: Access
    state: str
    """In words, for staff."""


async def read_downloads(order: Order, context: ToolContext) -> list[DownloadAccess]:
    products = await products_by_line(order, context)
    items = [item for item in order.line_items if item.id in products and products[item.id].downloadable]
    granted: list[_Permission] = []
    lacking: Access = "not_listed"
    if Statuses().stage(order.status) not in (Stage.PREPARING, Stage.COMPLETED):
        lacking = "not_in_this_status"
    elif not order.customer_id:
        lacking = "guest"
    elif items:
        with suppress(StoreRefused):
            granted = await context.reader.rows(_Permission, f"wc/v3/customers/{order.customer_id}/downloads")
            lacking = "none"
    downloads = []
    for item in items:
        own = [each for each in granted if (each.order_id, each.product_id) == (order.id, item.goods_id)]
        downloads += [
            DownloadAccess(f"{item.name}: {each.download_name}", "granted", _state(each, context)) for each in own
        ]
        downloads += [] if own else [DownloadAccess(item.name, lacking, _LACKING[lacking])]
    return downloads


def _state(permission: _Permission, context: ToolContext) -> str:
    left = permission.downloads_remaining
    state = f"{counted(int(left), 'download')} left" if left.isdecimal() else "Any number of downloads"
    with suppress(ValueError):
        state += f", until {day(datetime.fromisoformat(permission.access_expires_gmt).replace(tzinfo=UTC), context)}"
    return state
