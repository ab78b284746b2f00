"""An order's downloads on its card."""

from woo_assist.cards.markup import Markup, phrase, quiet, tag
from woo_assist.lookup import downloads
from woo_assist.lookup.context import ToolContext
from woo_assist.values import Frozen
from woo_assist.woo.orders import Order


class DownloadRow(Frozen):
    name: str
    state: str

    def markup(self) -> Markup:
        return phrase("div", tag("div", self.name), quiet(self.state))


async def read_downloads(order: Order, context: ToolContext) -> tuple[DownloadRow, ...] | None:
    """None if a turn has not looked. Only products say what is a download, and reading them is a second wait."""
    if context.in_turn and not _seems_to_hold_one(order, context):
        return None
    return tuple(
        DownloadRow(name=each.name, state=each.state) for each in await downloads.read_downloads(order, context)
    )


def _seems_to_hold_one(order: Order, context: ToolContext) -> bool:
    known = context.store.setup.download_ids if context.store.setup else ()
    is_shipped = order.shipping_lines and order.needs_processing
    return not is_shipped or any(item.product_id in known for item in order.line_items)
