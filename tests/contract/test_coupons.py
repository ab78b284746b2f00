"""Explaining and creating coupons."""

from datetime import timedelta

import pytest

from tests.support.goods import CURRENCIES, shown
from woo_assist.woo.store_time import day_text


def test_a_coupon_is_valid_through_the_day_named(toolbox, goods):
    today = toolbox.context().today()
    arguments = {"code": goods.tag.upper(), "amount": "12,5%", "email": "Ann@Example.com", "expires": str(today)}
    (record,) = goods.applied("coupons_create", **arguments).records
    (stored,) = goods.get("coupons", code=goods.tag)
    assert (stored["discount_type"], stored["amount"], stored["usage_limit"]) == ("percent", "12.50", 1)
    assert (stored["date_expires"], stored["email_restrictions"]) == (f"{today}T23:59:59", ["ann@example.com"])
    assert (record.key, record.undo) == (f"coupon:{goods.tag}", None)
    assert shown(record)["Valid"][1] == f"through {day_text(today)}"
    assert "can be used today" in toolbox.run("coupons_list", code=goods.tag.upper()).summary
    assert f"post={stored['id']}&" in goods.refused("coupons_create", code=goods.tag, amount=5).link.url
    toolbox.api.delete(f"wc/v3/coupons/{stored['id']}", params={"force": True})


@pytest.mark.parametrize(("currency", "typed", "text"), [("EUR", "7,50", "7,50 €"), ("JPY", "500", "¥500")])
def test_a_fixed_amount_is_in_the_stores_currency(toolbox, goods, currency, typed, text):
    goods.set("general", **CURRENCIES[currency])
    goods.applied("coupons_create", code=goods.tag, amount=typed)
    assert goods.card("coupon", goods.tag).discount == f"{text} off the order"
    toolbox.api.delete(f"wc/v3/coupons/{goods.get('coupons', code=goods.tag)[0]['id']}", params={"force": True})


def test_a_coupon_that_expires_today_is_already_refused(toolbox, goods):
    today = toolbox.context().today()
    goods.make("coupons", code=goods.tag, amount="5", date_expires=str(today), minimum_amount="50")
    (row,) = toolbox.run("coupons_list", search=goods.tag).structured["coupons"]
    assert row["refused_because"] == [f"It has expired: it was valid through {day_text(today - timedelta(days=1))}."]
    assert row["conditions"] == ["It needs a minimum spend of $50.00."]


def test_a_used_up_coupon_says_so(goods):
    goods.make("coupons", code=goods.tag, amount="5", usage_limit=1)
    lines = {"line_items": [{"product_id": goods.product(), "quantity": 1}], "coupon_lines": [{"code": goods.tag}]}
    goods.make("orders", status="processing", **lines)
    assert goods.card("coupon", goods.tag).refusals == ("It is used up: used 1 of 1 time.",)


def test_a_code_that_the_store_counts_as_empty_finds_nothing(toolbox, goods):
    goods.make("coupons", code=goods.tag, amount="5")
    assert toolbox.run("coupons_list", code="0").empty


def test_coupons_switched_off_are_named_as_the_cause(goods):
    goods.set("general", enable_coupons="no")
    assert "switched off" in goods.refused("coupons_list", code="welcome10").summary
    assert "switched off" in goods.refused("coupons_create", code=goods.tag, amount=5).summary


def test_a_draft_coupon_is_not_found(toolbox, goods):
    if goods.make("coupons", code=goods.tag, amount="5", status="draft")["status"] != "draft":
        pytest.skip("this version's REST API cannot make a draft")
    assert "no published coupon" in toolbox.run("coupons_list", code=goods.tag).summary
    assert toolbox.run("coupons_list", search=goods.tag).empty


def test_a_leading_dash_does_not_turn_a_search_round(toolbox, goods):
    goods.make("coupons", code=f"sorry-{goods.tag}", amount="5")
    assert [each.id for each in toolbox.run("coupons_list", search=f"-{goods.tag}").references] == [
        f"sorry-{goods.tag}"
    ]
