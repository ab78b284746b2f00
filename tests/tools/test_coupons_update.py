"""`coupons_update`: bad input, a model's blanks, and a store that moves or does not answer."""

import pytest

from woo_assist.approvals.proposal import State
from woo_assist.lookup.context import KnownRecords
from woo_assist.shop.plan import Call
from woo_assist.smoke.state import planned_fields

LATER = "2060-01-31"


@pytest.fixture
def coupon(goods):
    return goods.make("coupons", code="sorry", amount="5", usage_limit=2, date_expires="2050-01-01")


@pytest.fixture
def approvals(team):
    return team.as_user("approver").approvals


def propose(approvals, **changes):
    call = Call(tool="coupons_update", arguments={"code": "sorry", **changes})
    return approvals.propose("shop", call, words="Extend it").id


def test_what_could_not_be_meant_is_refused(goods, coupon):
    for arguments, reason in [
        ({}, "Say what to change"),
        ({"expires": "2020-01-01"}, "has passed"),
        ({"expires": "9999-01-01"}, "too far off"),
        ({"expires": "soon"}, "not a valid date"),
        ({"usage_limit": -3}, "greater than or equal to 0"),
        ({"usage_limit": 2}, "is already"),
        ({"code": "other", "usage_limit": 3}, "no published coupon"),
    ]:
        assert reason in goods.refused("coupons_update", **{"code": "sorry"} | arguments).summary


def test_a_model_changes_only_a_named_coupon_and_its_blanks_lift_no_limit(toolbox, goods, coupon):
    unnamed, named = toolbox.context(KnownRecords("Extend it", ())), toolbox.context(KnownRecords("Extend SORRY", ()))
    assert "nobody named" in goods.refused("coupons_update", unnamed, code="sorry", expires=LATER).summary
    assert "only the one" in goods.refused("coupons_update", named, code="sorry", expires="", usage_limit=0).summary
    plan = toolbox.plan("coupons_update", named, code="sorry", expires=f"{LATER}T00:00:00Z", usage_limit=0)
    assert planned_fields(plan.records[0], toolbox.store.zone) == {"expires": LATER}
    assert "was empty or 0, so it was not changed" in plan.remarks[0]
    (alone,) = toolbox.plan("coupons_update", named, code="sorry", usage_limit=0).records
    assert alone.changes[0].after.text == "any number of times"


def test_a_use_makes_stale_only_the_preview_that_counts_uses(approvals, goods, coupon):
    longer, more = propose(approvals, expires=LATER), propose(approvals, usage_limit=5)
    lines = {"line_items": [{"product_id": goods.product(), "quantity": 1}], "coupon_lines": [{"code": "sorry"}]}
    goods.make("orders", status="processing", **lines)
    assert (approvals.approve(more).state, approvals.approve(longer).state) == (State.STALE, State.APPLIED)


def test_a_change_that_the_store_ignored_is_reported(approvals, coupon, host):
    host.on("PUT", "/coupons").ignore_write()
    assert approvals.approve(propose(approvals, usage_limit=5)).state is State.FAILED


def test_a_lost_answer_is_settled_by_reading_and_the_change_can_be_undone(approvals, goods, coupon, host):
    id = propose(approvals, usage_limit=5)
    host.on("PUT", "/coupons").once().drop()
    assert approvals.approve(id).state is State.UNKNOWN
    assert approvals.look_again(id).state is State.APPLIED
    assert approvals.approve(approvals.undo(id).id).state is State.APPLIED
    assert goods.get(f"coupons/{coupon['id']}")["usage_limit"] == 2
