"""Extending a coupon, and taking that back."""

from datetime import timedelta

from tests.support.goods import shown
from tests.support.orders import sentences
from woo_assist.woo.store_time import day_text


def terms(goods):
    (stored,) = goods.get("coupons", code=goods.tag)
    return stored["date_expires"], stored["usage_limit"]


def test_an_expired_coupon_is_extended_and_undo_puts_back_its_very_moment(toolbox, goods):
    today = toolbox.context().today()
    goods.make("coupons", code=goods.tag, amount="5", date_expires="2020-03-01T14:30:00", usage_limit=2)
    (record,) = goods.applied("coupons_update", code=goods.tag.upper(), expires=str(today)).records
    assert terms(goods) == (f"{today}T23:59:59", 2)
    assert shown(record)["Valid"][1] == f"through {day_text(today)}"
    assert goods.card("coupon", goods.tag).refusals == ()
    goods.undo(record)
    assert terms(goods) == ("2020-03-01T14:30:00", 2)


def test_undo_lifts_an_end_and_a_limit_that_were_not_there(toolbox, goods):
    day = toolbox.context().today() + timedelta(days=200)
    goods.make("coupons", code=goods.tag, amount="5")
    (record,) = goods.applied("coupons_update", code=goods.tag, expires=str(day), usage_limit=3).records
    assert terms(goods) == (f"{day}T23:59:59", 3)
    goods.undo(record)
    assert terms(goods) == (None, None)


def test_a_used_up_coupon_needs_more_uses_and_not_more_time(toolbox, goods):
    goods.make("coupons", code=goods.tag, amount="5", usage_limit=1, usage_limit_per_user=1)
    lines = {"line_items": [{"product_id": goods.product(), "quantity": 1}], "coupon_lines": [{"code": goods.tag}]}
    goods.make("orders", status="processing", **lines)
    (longer,) = toolbox.plan("coupons_update", code=goods.tag, expires=str(toolbox.context().today())).records
    assert sentences(longer)[0] == "The checkout will refuse it after this change: it is used up."
    (more,) = goods.applied("coupons_update", code=goods.tag, usage_limit=3).records
    assert sentences(more)[1:3] == (
        "Each customer can still use it only 1 time, past uses included.",
        "It has been used 1 time, which leaves 2.",
    )
    assert goods.card("coupon", goods.tag).usage == "Used 1 of 3 times"


def test_the_start_of_one_day_is_the_end_of_the_day_before(toolbox, goods):
    today = toolbox.context().today()
    goods.make("coupons", code=goods.tag, amount="5", date_expires=str(today + timedelta(days=1)))
    assert "is already valid through" in goods.refused("coupons_update", code=goods.tag, expires=str(today)).summary
