"""Products and variations as they go over the wire."""

from woo_assist.demo.rest.dates import date_fields
from woo_assist.demo.rest.replies import links, meta_shape
from woo_assist.demo.rest.routing import RestRequest
from woo_assist.demo.shop import catalog
from woo_assist.demo.shop.records import Json, StoredProduct
from woo_assist.demo.shop.text import slug


def _paragraph(text: str) -> str:
    return f"<p>{text}</p>\n" if text else ""


def attributes_shape(product: StoredProduct) -> list[Json]:
    if product.parent_id:
        return [
            {"id": 0, "name": name, "slug": slug(name), "option": options[0]}
            for name, options in product.attributes.items()
        ]
    variation = product.type == "variable"
    return [
        {
            "id": 0,
            "name": name,
            "slug": name,
            "position": at,
            "visible": True,
            "variation": variation,
            "options": options,
        }
        for at, (name, options) in enumerate(product.attributes.items())
    ]


def _shared_shape(call: RestRequest, product: StoredProduct) -> Json:
    shop = call.shop
    parent = shop.products.get(product.parent_id, product)
    stock = catalog.stock_owner(shop, product) or product
    price, stock_status = catalog.price_of(shop, product), catalog.stock_status_of(shop, product)
    return {
        "id": product.id,
        "parent_id": product.parent_id,
        "type": product.type,
        "status": product.status,
        "permalink": f"{call.home}/product/{slug(parent.name)}/",
        **date_fields(
            shop,
            created=product.created,
            modified=product.modified,
            on_sale_from=product.sale_from,
            on_sale_to=product.sale_to,
        ),
        "description": _paragraph(product.description),
        "sku": catalog.sku_of(shop, product),
        "global_unique_id": "",
        "price": price,
        "regular_price": product.regular_price,
        "sale_price": product.sale_price,
        "on_sale": catalog.is_on_sale(shop, product),
        "purchasable": price != ""
        and product.status != "trash"
        and (not product.parent_id or product.status == "publish"),
        "virtual": product.virtual,
        "downloadable": product.downloadable,
        "downloads": product.downloads,
        "download_limit": product.download_limit,
        "download_expiry": product.download_expiry,
        "tax_status": product.tax_status,
        "tax_class": "",
        "manage_stock": product.manage_stock if stock is product else "parent",
        "stock_quantity": stock.stock_quantity,
        "stock_status": stock_status,
        "backorders": stock.backorders,
        "backorders_allowed": stock.backorders != "no",
        "backordered": stock_status == "onbackorder",
        "low_stock_amount": product.low_stock_amount,
        "weight": product.weight or parent.weight,
        "dimensions": {"length": "", "width": "", "height": ""},
        "shipping_class": "",
        "shipping_class_id": 0,
        "attributes": attributes_shape(product),
        "menu_order": 0,
        "meta_data": meta_shape(product.meta),
    }


def product_shape(call: RestRequest, product: StoredProduct) -> Json:
    shop = call.shop
    name = catalog.full_name(shop, product)
    return _shared_shape(call, product) | {
        "name": name,
        "slug": slug(name),
        # PHP takes "0" for empty, so a product given away reads as having no sale price.
        "sale_price": "" if product.sale_price == "0" else product.sale_price,
        "featured": product.featured,
        "catalog_visibility": "visible",
        "short_description": _paragraph(product.short_description),
        "total_sales": "0" if product.parent_id else product.total_sales,
        "sold_individually": False,
        "shipping_required": not product.virtual,
        "average_rating": "0.00",
        "rating_count": 0,
        "categories": [
            {"id": id_, "name": shop.categories[id_], "slug": slug(shop.categories[id_])}
            for id_ in product.category_ids
        ],
        "tags": [],
        "images": [],
        "default_attributes": [],
        "variations": [variation.id for variation in catalog.variations_of(shop, product)],
        "grouped_products": [],
        "has_options": product.type == "variable",
        **links(call, "products", product.id),
    }


def variation_shape(call: RestRequest, variation: StoredProduct) -> Json:
    return _shared_shape(call, variation) | {
        "name": catalog.options_of(variation),
        "image": None,
        **links(call, f"products/{variation.parent_id}/variations", variation.id),
    }
