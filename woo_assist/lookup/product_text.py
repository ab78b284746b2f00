"""A product or a variation in words for staff, and as a row for the model."""

from collections.abc import Sequence
from decimal import Decimal

from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.values import JsonObject, Link, Reference
from woo_assist.woo.products import Product
from woo_assist.woo.store_time import moment_text

_STATUSES = {"publish": "Published", "pending": "Pending review", "future": "Scheduled", "trash": "In the trash"}
_VARIATION_STATUSES = {"publish": "Enabled", "private": "Disabled"}
_STOCK_STATUSES = {"instock": "In stock", "outofstock": "Out of stock", "onbackorder": "On backorder"}


def reference_of(item: Product) -> Reference:
    if item.is_variation:
        return Reference("variation", f"{item.parent_id}/{item.id}")
    return Reference("product", str(item.id))


def link_to(item: Product, context: ToolContext) -> Link:
    """A variation is edited on its parent's screen."""
    return context.link("Open the product in wp-admin", "product", item.parent_id if item.is_variation else item.id)


def title_of(item: Product) -> str:
    return f"{item.full_name} ({item.sku})" if item.sku else item.full_name


def status_text(status: str, item: Product) -> str:
    return (_STATUSES | _VARIATION_STATUSES if item.is_variation else _STATUSES).get(status, status.capitalize())


def stock_status_text(status: str) -> str:
    return _STOCK_STATUSES.get(status, status)


def stock_text(item: Product) -> str:
    status = stock_status_text(item.stock_status)
    if item.stock_keeper == "none" or item.stock_quantity is None:
        return status
    shared = ", shared by its variations" if item.is_variable else ""
    if item.stock_keeper == "parent":
        shared = ", shared with the other variations"
    if item.stock_status == "instock":
        return f"{item.stock_quantity} in stock{shared}"
    return f"{status} ({item.stock_quantity}{shared})"


def price_text(item: Product, context: ToolContext, variations: Sequence[Product] = ()) -> str:
    """What a customer pays now. A parent's own price is that of its cheapest variation."""
    money = context.store.currency.text
    if item.price is None:
        return "No price"
    if item.has_own_price:
        return money(item.price)
    prices = [each.price for each in variations if each.price is not None and each.status == "publish"]
    if not prices or len(variations) < len(item.variations):
        return f"From {money(item.price)}"
    return " to ".join(dict.fromkeys([money(min(prices)), money(max(prices))]))


def sale_dates_text(item: Product, context: ToolContext) -> str:
    ends = {"from": item.date_on_sale_from_gmt, "until": item.date_on_sale_to_gmt}
    return " ".join(f"{word} {moment_text(context.store.local(moment))}" for word, moment in ends.items() if moment)


def sale_text(item: Product, context: ToolContext) -> str:
    """A sale price can be set and yet not be charged, when its dates lie ahead or behind."""
    money, dates = context.store.currency.text, sale_dates_text(item, context)
    if item.sale is None or item.regular_price is None:
        return "On sale" if item.on_sale else ""
    if item.on_sale:
        return f"On sale{f' {dates}' if dates else ''}; the regular price is {money(item.regular_price)}"
    if item.sale_is_over(context.now()):
        return f"A sale at {money(item.sale)} ran {dates}"
    return f"A sale at {money(item.sale)} is {f'scheduled {dates}' if dates else 'not in effect'}"


def sentence_of(item: Product, context: ToolContext, variations: Sequence[Product] = ()) -> str:
    price = price_text(item, context, variations) + (" on sale" if item.on_sale and item.has_own_price else "")
    status = [] if item.status == "publish" else [status_text(item.status, item)]
    count = [counted(len(item.variations), "variation")] if item.is_variable else []
    return f"{title_of(item)}: {' · '.join([price, stock_text(item), *count, *status])}."


def row_of(item: Product, context: ToolContext) -> JsonObject:
    def plain(amount: Decimal | None) -> str | None:
        return None if amount is None else context.store.currency.plain(amount)

    row = {
        "id": item.id,
        "product_id": item.parent_id if item.is_variation else None,
        "type": item.type,
        "name": item.full_name,
        "sku": item.sku,
        "status": item.status,
        "categories": ", ".join(each.name for each in item.categories),
        "price" if item.has_own_price else "lowest_price": plain(item.price),
        "regular_price": plain(item.regular_price) if item.sale is not None else None,
        "sale_price": plain(item.sale),
        "sale": sale_text(item, context),
        "stock_status": item.stock_status,
        "stock_quantity": item.stock_quantity if item.stock_keeper != "none" else None,
        "stock": _stock_remark(item),
        "variation_count": len(item.variations) if item.is_variable else None,
    }
    return {name: value for name, value in row.items() if value not in (None, "")}


def _stock_remark(item: Product) -> str:
    if item.stock_keeper == "parent":
        return "counted on the parent product"
    if item.stock_keeper == "none":
        return "see its variations" if item.is_variable else "not counted"
    return ""


def rows_of(key: str, items: Sequence[Product], context: ToolContext) -> JsonObject:
    return {"currency": context.store.currency.code, key: [row_of(item, context) for item in items]}
