"""Planning a stock change. The store answers 200 to each of the changes refused here, and ignores them."""

from functools import partial

from woo_assist.agent.tools import ToolError
from woo_assist.lookup.product_text import link_to, stock_status_text
from woo_assist.lookup.products import parents_of
from woo_assist.shop.effects.products import (
    STOCK_STATUS_MEANS,
    StockBelowZero,
    StockIsShared,
    StockMovesBy,
    StockShowsAs,
)
from woo_assist.shop.plan import Value
from woo_assist.tools.products.arguments import PriceAndStock
from woo_assist.tools.products.draft import ProductDraft, quantity_value
from woo_assist.woo.options import fetch_option


async def plan_stock(draft: ProductDraft, edit: PriceAndStock) -> None:
    item = draft.item
    if item.type in ("grouped", "external"):
        raise draft.refusal(f"{draft.name} has no stock of its own: its type is {item.type}.")
    if item.stock_keeper == "parent":
        raise ToolError(
            f"{draft.name} shares one stock of {item.stock_quantity} with the other variations. "
            f"Change the stock of the product itself, which has the id {item.parent_id}.",
            link=link_to(item, draft.context),
            references=parents_of([item]),
        )
    draft.expect("stock_keeper")
    if item.stock_keeper == "own":
        await _plan_counted(draft, edit)
    elif edit.sets_quantity:
        raise draft.refusal(
            f"The store does not count the stock of {draft.name}, so it would ignore a quantity. "
            "Mark it in or out of stock instead, or switch on stock management for it in wp-admin."
        )
    elif edit.stock_status:
        status = Value(raw=edit.stock_status, text=stock_status_text(edit.stock_status))
        if draft.differs("stock_status", status):
            was = item.stock_status if item.stock_status in STOCK_STATUS_MEANS else None
            draft.set("stock_status", status, edit.stock_status, restore=was)
            draft.follows(StockShowsAs(status=edit.stock_status))


async def _plan_counted(draft: ProductDraft, edit: PriceAndStock) -> None:
    item = draft.item
    quantity = edit.stock_quantity
    after = (item.stock_quantity or 0) + (edit.stock_change or 0) if quantity is None else quantity
    status = await _status_at(draft, after) if edit.sets_quantity else item.stock_status
    if edit.stock_status not in (None, status):
        reason = (
            f"The store counts the stock of {draft.name}, so its stock status follows the quantity: at {after} it is "
            f"{stock_status_text(status).lower()}. Change the quantity instead."
        )
        raise draft.refusal(" ".join([reason, *draft.blank_remarks(edit.left_out)]))
    if edit.stock_change:
        # The quantity is not expected: a sale while the proposal waits must not make it stale.
        draft.ask("stock_quantity", quantity_value(after), "stock_change", edit.stock_change)
        draft.payload["inventory_delta"] = edit.stock_change
        draft.undo_with("stock_change", -edit.stock_change)
        draft.follows(StockMovesBy(units=edit.stock_change))
    elif quantity is not None and draft.differs("stock_quantity", quantity_value(quantity)):
        was = item.stock_quantity if isinstance(item.stock_quantity, int) else None
        draft.set("stock_quantity", quantity_value(quantity), quantity, restore=was)
    else:
        if quantity is None:
            draft.differs("stock_status", draft.now["stock_status"])
        return
    if item.is_variable:
        draft.follows(StockIsShared())
    elif status != item.stock_status or edit.stock_change:
        # Said of every addition, so that its preview reads the same whatever sells while it waits.
        draft.follows(StockShowsAs(status=status))
    if after < 0:
        draft.follows(StockBelowZero())


async def _status_at(draft: ProductDraft, quantity: float) -> str:
    name = "woocommerce_notify_no_stock_amount"
    threshold = await draft.context.once(name, partial(fetch_option, draft.context.reader, "products", name))
    if quantity > (int(threshold) if threshold.isdecimal() else 0):
        return "instock"
    return "outofstock" if draft.item.backorders == "no" else "onbackorder"
