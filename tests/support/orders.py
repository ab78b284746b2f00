"""Makes orders and products in a store under test, with buyers that no other test has."""

import secrets

import pytest

from tests.support.api import Api
from woo_assist.agent.tools import ToolError

ADDRESS = {"address_1": "1 Test St", "address_2": "Apt 2", "city": "Fresno", "state": "CA", "postcode": "93701"}


def unique():
    return "".join(secrets.choice("bcdfghjkmnpqrstvwxz") for _ in range(10))


def call(box, method, route, **body):
    return box.api.request(method, f"wc/v3/{route}", json=body or None).raise_for_status().json()


def make_product(box, **fields):
    stock = {"manage_stock": True, "stock_quantity": 10}
    return call(box, "POST", "products", **{"name": f"Mug {unique()}", "regular_price": "20", **stock, **fields})


def make_order(box, status="processing", product=None, billing=None, number=None, **fields):
    address = {"first_name": "Ann", "last_name": "Lee", "country": "US", **ADDRESS}
    body = {
        "status": status,
        "billing": {**address, "email": f"{unique()}@example.com", **(billing or {})},
        "shipping": address,
        "line_items": [{"product_id": product["id"], "quantity": 2}] if product else [],
        "shipping_lines": [{"method_id": "flat_rate", "method_title": "Flat rate", "total": "40.00"}],
        "meta_data": [{"key": "_order_number", "value": str(number)}] if number else [],
    }
    return call(box, "POST", "orders", **body | fields)


def check_out(store_url, product_id, **names):
    """Places an order as the block checkout does, and gives its id."""
    typed, route = {"first_name": "Erin", "country": "US", **ADDRESS, **names}, "/wc/store/v1"
    addresses = {"billing_address": typed | {"email": f"{unique()}@example.com"}, "shipping_address": typed}
    with Api(store_url, None) as browser:
        browser.headers["Cart-Token"] = browser.get(f"{route}/cart").headers["cart-token"]
        browser.create(f"{route}/cart/add-item", id=product_id, quantity=1)
        form = browser.create(f"{route}/cart/update-customer", **addresses)
        placed = browser.create(f"{route}/checkout", **{kind: form[kind] for kind in addresses}, payment_method="bacs")
    return placed["order_id"]


def refusal(attempt, tool, *context, **arguments):
    with pytest.raises(ToolError) as raised:
        attempt(tool, *context, **arguments)
    return raised.value.result


def card(box, family, id):
    [shown] = box.run("show_cards", references=[{"family": family, "id": id}]).ui_structured["cards"]
    return shown


def sentences(record):
    """A record's effects, as its preview words them."""
    return tuple(effect.text for effect in record.effects)


def warnings_of(record):
    return tuple(effect.text for effect in record.effects if effect.is_warning)
