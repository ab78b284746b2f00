"""Coupons, and applying them to an order."""

import pytest


@pytest.fixture
def apply(api, goods, path):
    """Makes a coupon and puts it on the order."""

    def put(name, **fields):
        coupon = goods.make("coupons", code=f"{name}-{goods.tag}", **{"amount": "5"} | fields)
        return api.put(path, json={"coupon_lines": [{"code": coupon["code"]}]}).json()

    return put


def test_create(api, goods):
    code = f"sorry-{goods.tag}"
    coupon = goods.make("coupons", code=code.upper(), amount=15, email_restrictions=["Ann@example.com"])
    assert (coupon["code"], coupon["amount"], coupon["discount_type"]) == (code, "15.00", "fixed_cart")
    assert coupon["email_restrictions"] == ["ann@example.com"]
    assert goods.make("coupons", code=f"a{code}", date_expires="soonish")["date_expires"] == "1970-01-01T00:00:00"
    for body in [{"code": code.title()}, {"amount": "-5"}, {"amount": "150", "discount_type": "percent"}]:
        assert api.post("coupons", json={"code": f"b{code}"} | body).status_code == 400


def test_lookup_is_exact_unless_empty(api, goods):
    id = goods.make("coupons", code=f"{goods.tag}10")["id"]
    assert api.ids("coupons", code=f"{goods.tag}10".upper()) == api.ids("coupons", search=goods.tag) == [id]
    assert api.ids("coupons", code=goods.tag) == []
    assert id in api.ids("coupons", code="") == api.ids("coupons")


def test_a_coupon_that_expires_today_is_already_refused(goods, order, apply):
    message = apply("today", date_expires=order["date_created"][:10])["message"]
    assert message == f"Coupon &quot;today-{goods.tag}&quot; has expired."


def test_a_minimum_spend_is_checked_and_a_discount_lowers_the_tax(apply):
    assert "minimum spend" in apply("big", minimum_amount="150")["message"]
    order = apply("tenth", discount_type="percent", amount="10")
    assert (order["discount_total"], order["total"]) == ("4.00", "38.61")


def test_each_use_is_listed_until_the_limit(api, goods, buy, path):
    id, lines = goods.make("coupons", code=goods.tag, amount="5", usage_limit=2)["id"], [{"code": goods.tag}]
    guests = [buy(coupon_lines=lines)["billing"]["email"] for _ in range(2)]
    assert api.read(f"coupons/{id}")["used_by"] == guests
    assert "Usage limit" in api.put(path, json={"coupon_lines": lines}).json()["message"]


def test_a_new_amount_does_not_move_the_modified_time(api, goods, next_second):
    path = f"coupons/{goods.make('coupons', code=goods.tag, amount='5')['id']}"
    modified = api.read(path)["date_modified"]
    next_second()
    assert api.change(path, amount="12")["date_modified"] == modified
