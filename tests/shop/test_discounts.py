"""What a forgotten coupon is worth. The contract suite compares the usual kinds with a store's own sums."""

from datetime import timedelta
from decimal import Decimal

import pytest

from tests.shop.records import PLACED, order
from woo_assist.shop.discounts import Bought, forgotten_discount
from woo_assist.woo.coupons import Coupon


def worth(kind="percent", amount=10, used_by=(), on_order=(), **terms):
    """On two mugs at 10 in category 5, and a kettle that was on sale at 60."""
    bought = order(billing={"email": "Ann@example.com"}, coupon_lines=[{"code": code} for code in on_order])
    mugs, kettle = bought.line_items
    goods = [Bought(mugs, Decimal(20), frozenset({5}), False), Bought(kettle, Decimal(60), frozenset(), True)]
    coupon = Coupon(id=1, code="save", discount_type=kind, amount=amount, **terms)
    found = forgotten_discount(coupon, bought, goods, used_by, [])
    return found.refusal or found.by_line


@pytest.mark.parametrize(
    ("terms", "result"),
    [
        ({}, {1: 2, 2: 6}),
        ({"product_categories": [5]}, {1: 2}),
        ({"excluded_product_ids": [11]}, {2: 6}),
        ({"exclude_sale_items": True}, {1: 2}),
        ({"limit_usage_to_x_items": 2}, {1: 1, 2: 6}),
        ({"kind": "fixed_product", "amount": 15}, {1: 20, 2: 15}),
        ({"kind": "fixed_cart", "amount": 9}, {1: 6, 2: 3}),
        ({"kind": "fixed_cart", "amount": 45}, {1: 20, 2: 25}),
        ({"kind": "fixed_cart", "amount": 500}, {1: 20, 2: 60}),
        ({"kind": "fixed_cart", "amount": 9, "product_ids": [12]}, {1: 6, 2: 3}),
        ({"date_expires_gmt": PLACED + timedelta(hours=1)}, {1: 2, 2: 6}),
        ({"date_expires_gmt": PLACED - timedelta(hours=1)}, "expired"),
        ({"on_order": ["SAVE"]}, "on_the_order"),
        ({"on_order": ["other"], "individual_use": True}, "not_combinable"),
        ({"usage_limit": 1, "usage_count": 1}, "used_up"),
        ({"usage_limit_per_user": 1, "used_by": ["ann@example.com"]}, "used_by_buyer"),
        ({"email_restrictions": ["bo@example.com"]}, "for_someone_else"),
        ({"minimum_amount": "80.01"}, "minimum_spend"),
        ({"maximum_amount": "79.99"}, "maximum_spend"),
        ({"product_ids": [99]}, "other_products"),
        ({"product_ids": [12], "product_categories": [99]}, "other_products"),
        ({"kind": "fixed_cart", "excluded_product_categories": [5]}, "other_products"),
        ({"kind": "fixed_cart", "exclude_sale_items": True}, "sale_items"),
        ({"product_ids": [12], "exclude_sale_items": True}, "sale_items"),
        ({"kind": "recurring_percent"}, "unknown_kind"),
    ],
)
def test_its_worth_or_why_it_has_none(terms, result):
    assert worth(**terms) == result
