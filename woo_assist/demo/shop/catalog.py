"""Prices and stock of products and variations."""

from woo_assist.demo.shop.records import Line, StoredProduct
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_decimal, as_int


def variations_of(shop: Shop, parent: StoredProduct) -> list[StoredProduct]:
    return [product for product in shop.products.values() if product.parent_id == parent.id]


def _variations_for_sale(shop: Shop, parent: StoredProduct) -> list[StoredProduct]:
    return [variation for variation in variations_of(shop, parent) if variation.status == "publish"]


def remove_product(shop: Shop, product: StoredProduct, *, force: bool) -> None:
    """Trash a product, or delete it for good. Its variations go with it."""
    for record in (product, *variations_of(shop, product)):
        record.status = "trash"
        if force:
            del shop.products[record.id]


def options_of(variation: StoredProduct) -> str:
    return ", ".join(options[0] for options in variation.attributes.values())


def full_name(shop: Shop, product: StoredProduct) -> str:
    if not product.parent_id:
        return product.name
    return " - ".join(filter(None, [shop.products[product.parent_id].name, options_of(product)]))


def sku_of(shop: Shop, product: StoredProduct) -> str:
    """A variation without a SKU shows its parent's."""
    return product.sku or shop.products.get(product.parent_id, product).sku


def ids_on_a_line(product: StoredProduct) -> tuple[int, int]:
    """A line's `product_id` and `variation_id`."""
    return (product.parent_id, product.id) if product.parent_id else (product.id, 0)


def product_on(shop: Shop, line: Line) -> StoredProduct | None:
    return shop.products.get(line.variation_id or line.product_id)


def is_on_sale(shop: Shop, product: StoredProduct) -> bool:
    if product.type == "variable":
        return any(is_on_sale(shop, variation) for variation in _variations_for_sale(shop, product))
    return product.sale_price != "" and (product.sale_from or shop.now) <= shop.now <= (product.sale_to or shop.now)


def price_of(shop: Shop, product: StoredProduct) -> str:
    """What a buyer pays now. For a variable product, its cheapest variation."""
    if product.type == "variable":
        prices = (price_of(shop, variation) for variation in _variations_for_sale(shop, product))
        return min(filter(None, prices), key=as_decimal, default="")
    return product.sale_price if is_on_sale(shop, product) else product.regular_price


def stock_owner(shop: Shop, product: StoredProduct) -> StoredProduct | None:
    """The record whose quantity a sale lowers: the product, its parent, or none."""
    if product.manage_stock:
        return product
    parent = shop.products.get(product.parent_id)
    return parent if parent and parent.manage_stock else None


def stock_status_of(shop: Shop, product: StoredProduct) -> str:
    if owner := stock_owner(shop, product):
        if (owner.stock_quantity or 0) > as_int(shop.option("notify_no_stock_amount", "products")):
            return "instock"
        return "outofstock" if owner.backorders == "no" else "onbackorder"
    if product.type == "variable":
        statuses = {stock_status_of(shop, variation) for variation in variations_of(shop, product)}
        return next((status for status in ("instock", "onbackorder") if status in statuses), "outofstock")
    return product.stock_status


def low_stock_amount_of(shop: Shop, product: StoredProduct) -> int:
    if product.low_stock_amount is not None:
        return product.low_stock_amount
    return as_int(shop.option("notify_low_stock_amount", "products"))


def move_stock(shop: Shop, line: Line, change: int) -> str | None:
    """Change the quantity behind an order line, and describe it as order notes do. None where stock is not counted."""
    product = product_on(shop, line)
    owner = product and stock_owner(shop, product)
    if not product or not owner:
        return None
    before = owner.stock_quantity or 0
    owner.stock_quantity = before + change
    owner.modified = shop.now
    return f"{full_name(shop, product)} ({before}&rarr;{owner.stock_quantity})"
