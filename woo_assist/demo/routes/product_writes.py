"""Applying a request's fields to a product or variation. Much that WooCommerce ignores still gets a 200."""

from copy import deepcopy

from woo_assist.demo.rest.dates import written_date
from woo_assist.demo.rest.replies import write_meta
from woo_assist.demo.rest.routing import RestRequest
from woo_assist.demo.shop import catalog
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredProduct
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_decimal, as_int, as_text, clean_price, filter_html

STATUSES = ("draft", "pending", "private", "publish", "future", "auto-draft", "trash")
STOCK_STATUSES = ("instock", "outofstock", "onbackorder")


def write_product(call: RestRequest, stored: StoredProduct) -> StoredProduct:
    shop, args, product = call.shop, call.args, deepcopy(stored)
    _write_sku(shop, product, args)
    _write_details(shop, product, args)
    _write_prices(shop, product, args)
    _write_stock(shop, product, args)
    write_meta(call, product.meta)
    product.modified = shop.products.get(product.parent_id, product).modified = shop.now
    shop.products[product.id] = product
    return product


def _write_sku(shop: Shop, product: StoredProduct, args: Json) -> None:
    product.sku = as_text(args.get("sku", product.sku)).strip()
    for other in shop.products.values():
        if (
            product.sku
            and other.sku.lower() == product.sku.lower()
            and other.id != product.id
            and other.status != "trash"
        ):
            message = "Invalid or duplicated SKU."
            raise RestError(400, "product_invalid_sku", message, resource_id=other.id, unique_sku=f"{product.sku}-1")


def _write_details(shop: Shop, product: StoredProduct, args: Json) -> None:
    for name in args.keys() & {"name", "description", "short_description"}:
        setattr(product, name, filter_html(as_text(args[name])).strip())
    for name in args.keys() & {"weight", "tax_status"}:
        setattr(product, name, as_text(args[name]))
    for name in args.keys() & {"virtual", "featured", "downloadable"}:
        setattr(product, name, bool(args[name]))
    for name in args.keys() & {"download_limit", "download_expiry"}:
        setattr(product, name, as_int(args[name]))
    if "downloads" in args:
        product.downloads = [{"id": f"file-{product.id}-{at}", **file} for at, file in enumerate(args["downloads"])]
    if "status" in args:
        product.status = args["status"] if args["status"] in STATUSES else "draft"
    if "type" in args and not product.parent_id:
        product.type = as_text(args["type"])
    if "categories" in args:
        wanted = (as_int(category.get("id")) for category in args["categories"])
        product.category_ids = [id_ for id_ in wanted if id_ in shop.categories]
    if "attributes" in args:
        product.attributes = {
            as_text(given.get("name")): [as_text(option) for option in given.get("options") or [given.get("option")]]
            for given in args["attributes"]
        }


def _write_prices(shop: Shop, product: StoredProduct, args: Json) -> None:
    if product.type in ("variable", "grouped"):
        product.regular_price = product.sale_price = ""
        return
    for name in args.keys() & {"regular_price", "sale_price"}:
        setattr(product, name, clean_price(args[name], shop.option("price_decimal_sep")))
    product.sale_from = written_date(shop, args, "date_on_sale_from", product.sale_from)
    product.sale_to = written_date(shop, args, "date_on_sale_to", product.sale_to)
    if as_decimal(product.sale_price) >= as_decimal(product.regular_price):
        product.sale_price = ""


def _write_stock(shop: Shop, product: StoredProduct, args: Json) -> None:
    status = args.get("stock_status", catalog.stock_status_of(shop, product))
    product.stock_status = status if status in STOCK_STATUSES else "instock"
    if "manage_stock" in args:
        product.manage_stock = args["manage_stock"] in (True, "true", "yes", "1")
    if not product.manage_stock:
        product.stock_quantity, product.backorders, product.low_stock_amount = None, "no", None
        return
    product.backorders = as_text(args.get("backorders", product.backorders))
    if "stock_quantity" in args:
        product.stock_quantity = as_int(args["stock_quantity"])
    elif "inventory_delta" in args:
        product.stock_quantity = (product.stock_quantity or 0) + as_int(args["inventory_delta"])
    if "low_stock_amount" in args:
        product.low_stock_amount = None if args["low_stock_amount"] is None else as_int(args["low_stock_amount"])
