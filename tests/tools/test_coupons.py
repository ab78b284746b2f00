"""Coupon tools: bad input, and a write that goes wrong."""

import json
from dataclasses import replace

from woo_assist.tools.catalog import OPERATIONS


def test_a_coupon_that_could_not_work_is_refused(goods):
    for arguments, reason in [
        ({"amount": 0}, "above zero"),
        ({"amount": "101%"}, "over 100"),
        ({"amount": "$10", "kind": "percent"}, "but the kind of discount is"),
        ({"amount": "10%", "kind": "fixed_cart"}, "but the kind of discount is"),
        ({"amount": "£10"}, "£10 is not in USD"),
        ({"amount": "5.1234"}, "too many decimals"),
        ({"expires": "2020-01-01"}, "has passed"),
        ({"expires": "soon"}, "valid date"),
        ({"email": "*@example.com"}, "not an email"),
        ({"usage_limit": 0}, "greater than or equal to 1"),
        ({"code": "<b>"}, "a code takes"),
    ]:
        assert reason in goods.refused("coupons_create", **{"code": "sorry", "amount": 5} | arguments).summary


def test_a_coupon_saved_without_its_limit_is_reported(toolbox, host):
    def cut_short(request, forward):
        return forward(replace(request, body=json.dumps({"code": "sorry", "amount": "5"}).encode()))

    host.on("POST", "/coupons").do(cut_short)
    (verdict,) = toolbox.apply(toolbox.plan("coupons_create", code="sorry", amount=5))
    assert verdict.state == "partly_applied"
    assert "any number of times, not 1 time" in verdict.detail


def test_a_code_taken_meanwhile_is_seen_before_sending(toolbox, goods):
    (record,) = toolbox.plan("coupons_create", code="sorry", amount=5).records
    goods.make("coupons", code="SORRY", amount="9")
    (now,) = toolbox.wait(OPERATIONS[record.operation].observe([record], toolbox.context()))
    assert now["code"] != record.expects[0].value
