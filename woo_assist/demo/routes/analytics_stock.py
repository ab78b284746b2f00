"""Analytics: two lists of low stock, which disagree about what is sold out."""

from collections.abc import Callable
from typing import Any

from woo_assist.demo.rest.dates import wall_time
from woo_assist.demo.rest.params import IDS, one_of
from woo_assist.demo.rest.replies import PAGING, page_of, select
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.routes.product_shapes import attributes_shape
from woo_assist.demo.routes.product_writes import STOCK_STATUSES
from woo_assist.demo.shop import catalog
from woo_assist.demo.shop.records import Json, StoredProduct
from woo_assist.demo.shop.state import Shop

routes = Routes("/wc-analytics")
_FILTERS = PAGING | {
    "type": one_of("all", "lowstock", *STOCK_STATUSES, default="all"),
    "order": one_of("asc", "desc", default="asc"),
    "orderby": one_of(
        "stock_status", "stock_quantity", "date", "id", "include", "title", "sku", default="stock_status"
    ),
    "include": IDS,
    "exclude": IDS,
}


def _is_low(shop: Shop, product: StoredProduct) -> bool:
    return product.stock_quantity is not None and product.stock_quantity <= catalog.low_stock_amount_of(shop, product)


def _is_of_type(shop: Shop, product: StoredProduct, kind: str) -> bool:
    status = catalog.stock_status_of(shop, product)
    return status == "instock" and _is_low(shop, product) if kind == "lowstock" else kind in ("all", status)


def _stock_row(call: RestRequest, product: StoredProduct) -> Json:
    shop = call.shop
    owner = catalog.stock_owner(shop, product)
    return {
        "id": product.id,
        "parent_id": product.parent_id,
        "name": catalog.full_name(shop, product),
        "sku": catalog.sku_of(shop, product),
        "stock_status": catalog.stock_status_of(shop, product),
        "stock_quantity": (owner or product).stock_quantity or 0,
        "manage_stock": "parent" if owner and owner is not product else product.manage_stock,
        "low_stock_amount": catalog.low_stock_amount_of(shop, product),
    }


@routes.on("GET", "/reports/stock", _FILTERS)
def stock_report(call: RestRequest) -> RestReply:
    """`lowstock` leaves out what is sold out."""
    shop = call.shop
    products = [
        product
        for product in shop.products.values()
        if product.status in ("publish", "private") and _is_of_type(shop, product, call.args["type"])
    ]
    urgency = ("outofstock", "onbackorder", "instock")
    sort_keys: dict[str, Callable[[StoredProduct], Any]] = {
        "stock_status": lambda p: (urgency.index(catalog.stock_status_of(shop, p)), p.stock_quantity or 0),
        "stock_quantity": lambda p: p.stock_quantity or 0,
        "title": lambda p: catalog.full_name(shop, p),
        "sku": lambda p: p.sku,
    }
    return page_of(call, select(call, products, sort_keys), _stock_row)


def _low_row(call: RestRequest, product: StoredProduct) -> Json:
    shop = call.shop
    ordered = (
        order.created
        for order in shop.orders.values()
        if any(product.id in (line.product_id, line.variation_id) for line in order.items)
    )
    return {
        "id": product.id,
        "images": [],
        "attributes": attributes_shape(product),
        "low_stock_amount": product.low_stock_amount,
        "last_order_date": wall_time(max(ordered, default=None), shop.zone),
        "name": catalog.full_name(shop, product),
        "parent_id": product.parent_id,
        "stock_quantity": product.stock_quantity,
        "type": product.type,
    }


@routes.on("GET", "/products/low-in-stock", PAGING)
def low_in_stock(call: RestRequest) -> RestReply:
    """Includes what is sold out, but not what is on backorder, and has no SKUs."""
    shop = call.shop
    products = [
        product
        for product in shop.products.values()
        if product.status == "publish"
        and _is_low(shop, product)
        and catalog.stock_status_of(shop, product) != "onbackorder"
    ]
    return page_of(call, sorted(products, key=lambda product: -product.id), _low_row)
