"""Builds the demo shop from the files in `data/demo/`."""

import csv
import tomllib
from copy import deepcopy
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import cache

from woo_assist.demo.history import SeededBuyer, play_history
from woo_assist.demo.shop.extensions import ON_AT_FIRST
from woo_assist.demo.shop.records import (
    BILLING_FIELDS,
    SHIPPING_FIELDS,
    Customer,
    Json,
    StoredCoupon,
    StoredPage,
    StoredProduct,
    StoredTaxRate,
)
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import filter_html
from woo_assist.resources import data_path

_OPENED_DAYS_AGO = 400
_FIRST_PRODUCT_ID, _FIRST_VARIATION_ID, _FIRST_COUPON_ID = 101, 201, 301


@cache
def _facts(name: str) -> Json:
    return tomllib.loads(data_path(f"demo/{name}.toml").read_text(encoding="utf-8"))


def first_settings() -> dict[str, Json]:
    return {group: dict(options) for group, options in _facts("shop")["settings"].items()}


def seed_shop(now: datetime) -> Shop:
    """The same shop every time. Only its dates follow `now`."""
    facts = _facts("shop")
    shop = Shop(
        now=now - timedelta(days=_OPENED_DAYS_AGO),
        site=dict(facts["site"]),
        settings=first_settings(),
        loyalty_points=dict(facts["loyalty_points"]),
        shipping_zones=deepcopy(facts["shipping_zones"]),
    )
    rate = StoredTaxRate(id=shop.next_id("tax"), **facts["tax"] | {"rate": Decimal(facts["tax"]["rate"])})
    shop.tax_rates[rate.id] = rate
    _add_products(shop)
    _add_coupons(shop, facts["coupons"], now)
    for page in _facts("pages")["pages"]:
        fields = {"status": "publish", **page}
        modified = now - timedelta(days=fields.pop("days_old"))
        shop.pages[page["id"]] = StoredPage(created=shop.now, modified=modified, **fields)
    play_history(shop, _add_people(shop), _facts("orders"), now)
    shop.extensions = set(ON_AT_FIRST)
    shop.emails.clear()
    shop.now = now
    return shop


def _add_products(shop: Shop) -> None:
    products = _facts("products")["products"]
    categories = list(dict.fromkeys(facts["category"] for facts in products))
    shop.categories = {id_: filter_html(name) for id_, name in enumerate(categories, 1)}
    shop.last_ids["post"] = _FIRST_VARIATION_ID - 1
    for id_, facts in enumerate(products, _FIRST_PRODUCT_ID):
        shop.now += timedelta(days=1)
        product = _add_product(shop, id_, facts, category_ids=[categories.index(facts["category"]) + 1])
        for variation in facts.get("variations", []):
            attribute, option = facts["attribute"], variation["option"]
            product.type = "variable"
            product.attributes.setdefault(attribute, []).append(option)
            _add_product(
                shop, shop.next_id("post"), variation, type="variation", parent_id=id_, attributes={attribute: [option]}
            )


def _add_product(shop: Shop, id_: int, facts: Json, **more: object) -> StoredProduct:
    fields: Json = {name: value for name, value in facts.items() if name in StoredProduct.__annotations__} | more
    shop.products[id_] = StoredProduct(
        id=id_, created=shop.now, modified=shop.now, manage_stock="stock_quantity" in facts, **fields
    )
    return shop.products[id_]


def _add_coupons(shop: Shop, coupons: list[Json], now: datetime) -> None:
    for id_, facts in enumerate(coupons, _FIRST_COUPON_ID):
        fields: Json = {name: Decimal(value) if name.endswith("amount") else value for name, value in facts.items()}
        if "expires_in_days" in fields:
            day = now.astimezone(shop.zone).date() + timedelta(days=fields.pop("expires_in_days"))
            fields["expires"] = datetime.combine(day, time(), shop.zone)
        shop.coupons[id_] = StoredCoupon(id=id_, created=shop.now, modified=shop.now, **fields)


def _add_people(shop: Shop) -> list[SeededBuyer]:
    _add_account(shop, shop.site["email"], "admin", "administrator")
    buyers = []
    with data_path("demo/customers.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            billing = {name: row.get(name, "") for name in BILLING_FIELDS} | {"country": "US"}
            buyers.append(
                SeededBuyer(billing, 0 if row["role"] == "guest" else _add_customer(shop, billing, row["role"]))
            )
    return buyers


def _add_customer(shop: Shop, billing: dict[str, str], role: str) -> int:
    shop.now += timedelta(days=3)
    customer = _add_account(shop, billing["email"], billing["email"].partition("@")[0], role)
    customer.first_name, customer.last_name = filter_html(billing["first_name"]), filter_html(billing["last_name"])
    customer.billing, customer.shipping = dict(billing), {name: billing[name] for name in SHIPPING_FIELDS}
    return customer.id


def _add_account(shop: Shop, email: str, login: str, role: str) -> Customer:
    id_ = shop.next_id("user")
    shop.customers[id_] = Customer(
        id=id_, created=shop.now, modified=shop.now, email=email, username=login, display_name=login, role=role
    )
    return shop.customers[id_]
