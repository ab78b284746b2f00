"""Products and their variations."""

from collections.abc import Callable
from typing import Any

from woo_assist.demo.rest.params import BOOLEAN, IDS, INTEGER, OBJECTS, STRING, as_list, one_of
from woo_assist.demo.rest.replies import LISTING, PAGING, created, page_of, refuse_second_trashing, run_batch, select
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.routes.product_shapes import product_shape, variation_shape
from woo_assist.demo.routes.product_writes import STATUSES, STOCK_STATUSES, write_product
from woo_assist.demo.shop import catalog
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredProduct
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_decimal, as_int, fold, slug

routes = Routes("/wc/v3")
_TYPE = one_of("simple", "grouped", "external", "variable", "subscription")
_SORTS = ("date", "id", "include", "title", "slug", "modified", "price", "popularity", "rating", "menu_order")
_FILTERS = LISTING | {
    "orderby": one_of(*_SORTS, default="date"),
    "status": one_of("any", "future", "trash", "draft", "pending", "private", "publish", default="any"),
    "type": _TYPE,
    "stock_status": one_of(*STOCK_STATUSES),
    "parent": IDS,
    "search_fields": {"type": "array", "items": STRING},
    **dict.fromkeys(("on_sale", "featured"), BOOLEAN),
    **dict.fromkeys(("sku", "search_sku", "search_name_or_sku", "category", "min_price", "max_price"), STRING),
}
_FIELDS = {
    "type": _TYPE,
    "status": one_of(*STATUSES),
    "stock_quantity": INTEGER,
    "stock_status": one_of(*STOCK_STATUSES),
    "backorders": one_of("no", "notify", "yes"),
    "tax_status": one_of("taxable", "shipping", "none"),
    "low_stock_amount": {"type": ["integer", "null"]},
    **dict.fromkeys(("manage_stock", "virtual", "featured"), BOOLEAN),
    **dict.fromkeys(("name", "sku", "description", "short_description", "regular_price", "sale_price"), STRING),
    **dict.fromkeys(("categories", "attributes", "meta_data"), OBJECTS),
}
_VARIATION_FIELDS = _FIELDS | {
    "manage_stock": {"type": ["boolean", "string"]},
    "status": one_of("draft", "pending", "private", "publish"),
}


def _has_words(text: str, words: str) -> bool:
    return all(word in fold(text) for word in fold(words).split())


def _filters(shop: Shop) -> dict[str, Callable[[StoredProduct, Any], bool]]:
    def price(product: StoredProduct) -> Any:
        return as_decimal(catalog.price_of(shop, product))

    return {
        "status": lambda p, status: p.status != "trash" if status == "any" else p.status == status,
        "type": lambda p, kind: p.type == kind,
        "parent": lambda p, ids: p.parent_id in ids,
        "featured": lambda p, wanted: p.featured == wanted,
        "category": lambda p, ids: any(as_int(id_) in p.category_ids for id_ in as_list(ids)),
        "stock_status": lambda p, status: catalog.stock_status_of(shop, p) == status,
        "on_sale": lambda p, wanted: catalog.is_on_sale(shop, p) == wanted,
        "min_price": lambda p, bound: price(p) >= as_decimal(bound),
        "max_price": lambda p, bound: price(p) <= as_decimal(bound),
        "sku": lambda p, skus: bool(p.sku) and fold(p.sku) in (fold(skus), *fold(skus).split(",")),
        "search_sku": lambda p, part: fold(part) in fold(p.sku),
        "search_name_or_sku": lambda p, words: _has_words(f"{catalog.full_name(shop, p)} {p.sku}", words),
        "search": lambda p, words: _has_words(
            f"{catalog.full_name(shop, p)} {p.description} {p.short_description}", words
        ),
    }


def _select(call: RestRequest, products: list[StoredProduct]) -> list[StoredProduct]:
    shop = call.shop
    for name, keeps in _filters(shop).items():
        if call.args.get(name, "") not in ("", []):
            products = [product for product in products if keeps(product, call.args[name])]
    sort_keys: dict[str, Callable[[StoredProduct], Any]] = {
        **dict.fromkeys(("title", "slug", "menu_order"), lambda product: fold(catalog.full_name(shop, product))),
        "price": lambda product: as_decimal(catalog.price_of(shop, product)),
        "popularity": lambda product: product.total_sales,
    }
    return select(call, products, sort_keys)


def _product(call: RestRequest, status: int = 404) -> StoredProduct:
    product = call.shop.products.get(call.args["id"])
    if product is None:
        raise RestError(status, "woocommerce_rest_product_invalid_id", "Invalid ID.")
    if product.parent_id and call.method != "GET":
        route = "/products/&lt;product_id&gt;/variations/&lt;id&gt;"
        message = f"To manipulate product variations you should use the {route} endpoint."
        raise RestError(404, "woocommerce_rest_invalid_product_id", message)
    return product


def _variation(call: RestRequest) -> StoredProduct:
    variation = call.shop.products.get(call.args["id"])
    if variation is None or not variation.parent_id or variation.parent_id != call.args["product_id"]:
        raise RestError(404, "woocommerce_rest_product_variation_invalid_id", "Invalid ID.")
    return variation


def _remove(call: RestRequest, product: StoredProduct) -> None:
    force = call.args.get("force", False)
    if not force:
        refuse_second_trashing(product.status, "product")
    catalog.remove_product(call.shop, product, force=force)


@routes.on("GET", "/products", _FILTERS)
def list_products(call: RestRequest) -> RestReply:
    """Variations turn up only in a search that reaches SKUs."""
    if "sku" in call.args.get("search_fields", []):
        call.args["search_name_or_sku"] = call.args.pop("search", "")
    if call.args.get("search_name_or_sku"):
        call.args.pop("search", None)
    by_sku = any(call.args.get(name) for name in ("sku", "search_sku", "search_name_or_sku"))
    products = [product for product in call.shop.products.values() if by_sku or not product.parent_id]
    return page_of(call, _select(call, products), product_shape)


@routes.on("GET", "/products/categories", PAGING)
def list_categories(call: RestRequest) -> RestReply:
    named = sorted(call.shop.categories.items(), key=lambda category: category[1])
    return page_of(call, named, lambda _, category: {"id": category[0], "name": category[1], "slug": slug(category[1])})


@routes.on("POST", "/products", _FIELDS)
def create_product(call: RestRequest) -> RestReply:
    product = StoredProduct(id=call.shop.next_id("post"), created=call.shop.now, modified=call.shop.now)
    return created(product_shape(call, write_product(call, product)))


@routes.on("GET", "/products/{id}")
def get_product(call: RestRequest) -> Json:
    return product_shape(call, _product(call))


@routes.on(EDIT, "/products/{id}", _FIELDS)
def update_product(call: RestRequest) -> Json:
    return product_shape(call, write_product(call, _product(call, 400)))


@routes.on("DELETE", "/products/{id}", {"force": BOOLEAN})
def delete_product(call: RestRequest) -> Json:
    before = product_shape(call, _product(call))
    _remove(call, _product(call))
    return before


@routes.on(EDIT, "/products/batch")
def batch_products(call: RestRequest) -> object:
    return run_batch(call, create_product, update_product, delete_product)


@routes.on("GET", "/variations", _FILTERS)
@routes.on("GET", "/products/{product_id}/variations", _FILTERS)
def list_variations(call: RestRequest) -> RestReply:
    wanted = call.args.get("product_id")
    variations = [p for p in call.shop.products.values() if p.parent_id and wanted in (None, p.parent_id)]
    return page_of(call, _select(call, variations), variation_shape)


@routes.on("POST", "/products/{product_id}/variations", _VARIATION_FIELDS)
def create_variation(call: RestRequest) -> RestReply:
    shop, parent_id = call.shop, call.args["product_id"]
    if parent_id not in shop.products:
        raise RestError(
            404,
            "woocommerce_rest_product_variation_invalid_parent",
            "Cannot set attributes due to invalid parent product.",
        )
    variation = StoredProduct(
        id=shop.next_id("post"), created=shop.now, modified=shop.now, type="variation", parent_id=parent_id
    )
    return created(variation_shape(call, write_product(call, variation)))


@routes.on("GET", "/products/{product_id}/variations/{id}")
def get_variation(call: RestRequest) -> Json:
    return variation_shape(call, _variation(call))


@routes.on(EDIT, "/products/{product_id}/variations/{id}", _VARIATION_FIELDS)
def update_variation(call: RestRequest) -> Json:
    return variation_shape(call, write_product(call, _variation(call)))


@routes.on("DELETE", "/products/{product_id}/variations/{id}", {"force": BOOLEAN})
def delete_variation(call: RestRequest) -> Json:
    before = variation_shape(call, _variation(call))
    _remove(call, _variation(call))
    return before


@routes.on(EDIT, "/products/{product_id}/variations/batch")
def batch_variations(call: RestRequest) -> object:
    return run_batch(call, create_variation, update_variation, delete_variation)
