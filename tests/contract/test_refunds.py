"""Refund requests: their figures are ones that the store takes, and its refunds close them."""

from decimal import Decimal

import pytest

from tests.support.orders import refusal, sentences
from woo_assist.lookup.orders import find_order
from woo_assist.lookup.remedies import open_work, read_remedies


@pytest.fixture(params=["tax added", "tax included", "tax added, coupon", "tax included, coupon"])
def order(request, goods, buy, gateway):
    """Three at 19.99 and one at 7.35, with shipping, and perhaps 10% off."""
    goods.set("tax", prices_include_tax="yes" if "included" in request.param else "no")
    lines = [(goods.product(regular_price="19.99"), 3), (goods.product("Cup", regular_price="7.35"), 1)]
    coupons = (
        [{"code": goods.make("coupons", code=goods.tag, amount="10", discount_type="percent")["code"]}]
        if "coupon" in request.param
        else []
    )
    return buy(
        line_items=[{"product_id": id, "quantity": quantity} for id, quantity in lines],
        shipping_lines=[{"method_id": "flat_rate", "method_title": "Flat rate", "total": "6.95"}],
        coupon_lines=coupons,
        payment_method=gateway("refunds"),
        set_paid=True,
    )


@pytest.fixture
def ask(toolbox, api):
    """Applies a request, and gives its terms."""

    def apply(order, **arguments):
        before = api.read(f"orders/{order['id']}", _fields="total,status,refunds")
        plan = toolbox.plan("refunds_request", order=f"id:{order['id']}", **{"reason": "Broken"} | arguments)
        (result,) = toolbox.apply(plan)
        assert (result.state, result.observed) == ("applied", ()), result.detail
        assert api.read(f"orders/{order['id']}", _fields="total,status,refunds") == before
        return plan.records[0].payload["terms"]

    return apply


def make_refund(api, order, terms):
    """As a person would, from the lines alone."""
    lines = [
        {
            "id": share["line_id"],
            "quantity": int(Decimal(share["quantity"])),
            "refund_total": float(share["net"]),
            "refund_tax": [{"id": int(rate), "refund_total": float(tax)} for rate, tax in share["taxes"].items()],
        }
        for share in terms["shares"]
    ]
    made = api.create(f"orders/{order['id']}/refunds", line_items=lines, api_refund=False, reason=terms["reason"])
    assert Decimal(made["amount"]) == Decimal(terms["amount"])


def states(goods, order):
    return [(row.state, row.differs) for row in goods.card("order", f"id:{order['id']}").refund_requests]


def test_one_unit_at_a_time_and_then_the_rest_come_to_the_total(order, ask, api, goods, toolbox):
    line = order["line_items"][0]
    one = ask(order, items=[{"sku": line["sku"].upper()}])
    assert abs(Decimal(one["amount"]) - (Decimal(line["total"]) + Decimal(line["total_tax"])) / 3) <= Decimal("0.01")
    if order["prices_include_tax"]:
        assert one["amount"] == ("17.99" if order["coupon_lines"] else "19.99")
    make_refund(api, order, one)
    two, rest = ask(order, items=[{"sku": line["sku"], "quantity": 2}]), ask(order)
    assert [share["name"] for share in rest["shares"]] == [order["line_items"][1]["name"], "Flat rate"]
    assert sum(Decimal(terms["amount"]) for terms in (one, two, rest)) == Decimal(order["total"])
    assert "Nothing is left" in refusal(toolbox.plan, "refunds_request", order=f"id:{order['id']}", reason="x").summary

    make_refund(api, order, rest)
    assert states(goods, order) == [("refunded", False), ("ready", False), ("refunded", False)]
    make_refund(api, order, two)
    assert api.read(f"orders/{order['id']}")["status"] == "refunded"
    assert toolbox.wait(open_work(toolbox.context())) == []


@pytest.mark.parametrize("order", ["tax included, coupon"], indirect=True)
def test_an_amount_goes_on_a_line_with_its_tax_and_shipping_is_refunded_once(order, ask, api, toolbox):
    goodwill, shipping = ask(order, amount="5,00"), ask(order, shipping=True)
    ((share,),) = [goodwill["shares"]]
    assert (share["quantity"], share["net"], list(share["taxes"].values())) == ("0", "4.66", ["0.34"])
    assert Decimal(shipping["amount"]) == Decimal(order["shipping_total"]) + Decimal(order["shipping_tax"])
    for terms in (goodwill, shipping):
        make_refund(api, order, terms)
    again = refusal(toolbox.plan, "refunds_request", order=f"id:{order['id']}", reason="x", shipping=True)
    assert "Nothing is left to refund" in again.summary


@pytest.mark.parametrize("included", ["no", "yes"])
@pytest.mark.parametrize(
    ("kind", "amount", "only_cups"),
    [("percent", "15", False), ("percent", "15", True), ("fixed_cart", "35", False), ("fixed_product", "8", False)],
)
def test_a_forgotten_coupon_is_worth_what_the_store_would_have_taken_off(
    goods, buy, ask, api, included, kind, amount, only_cups
):
    goods.set("tax", prices_include_tax=included)
    mug, cup = goods.product(regular_price="19.99"), goods.product("Cup", regular_price="7.35")
    goods.make("coupons", code=goods.tag, amount=amount, discount_type=kind, product_ids=[cup] * only_cups)
    lines = [{"product_id": mug, "quantity": 3}, {"product_id": cup, "quantity": 1}]
    forgot, used = (buy(line_items=lines, set_paid=True, coupon_lines=each) for each in ([], [{"code": goods.tag}]))
    terms = ask(forgot, coupon=goods.tag.upper())
    assert abs(Decimal(forgot["total"]) - Decimal(used["total"]) - Decimal(terms["amount"])) <= Decimal("0.01")
    make_refund(api, forgot, terms)


def test_what_was_given_for_an_order_is_found_again(buy, api, goods, toolbox, mug):
    order = buy("completed", shipping_lines=[{"method_id": "flat_rate", "method_title": "Flat rate", "total": "6"}])
    target, mugs, shipping = f"id:{order['id']}", [f"id:{mug}"], order["shipping_lines"][0]["id"]
    api.create(f"orders/{order['id']}/refunds", line_items=[{"id": shipping, "refund_total": 6}], api_refund=False)
    goods.applied("coupons_create", code=goods.tag, amount="5", order=target)
    goods.applied("returns_update", order=target, items=mugs, instead=mugs, reason="Dented")
    goods.applied("orders_create", for_order=target, items=mugs, reason="Dented", for_return=1)
    context = toolbox.context()
    given = toolbox.wait(read_remedies(toolbox.wait(find_order(target, context)), context)).given
    line = order["line_items"][0]["id"]
    assert [(x.kind, x.lines) for x in given] == [("refund", {shipping}), ("replacement", {line}), ("coupon", set())]
    api.delete(f"orders/{order['id']}").raise_for_status()
    (kept,) = toolbox.wait(open_work(toolbox.context()))
    assert (kept.order.status, kept.returns[0].has_outcome) == ("trash", True)


def test_a_refund_that_named_no_line_still_counts(buy, ask, api, goods):
    order = buy(set_paid=True)
    api.create(f"orders/{order['id']}/refunds", amount="10", api_refund=False)
    rest = ask(order)
    assert (rest["amount"], rest["shares"][0]["quantity"]) == ("32.90", "2")
    assert states(goods, order) == [("ready", False)]
    make_refund(api, order, rest)
    assert states(goods, order) == [("refunded", False)]


def test_a_return_waits_for_its_goods_and_mails_nobody(buy, ask, api, goods, mail_to):
    order = buy("completed", payment_method="bacs", payment_method_title="Transfer")
    mails = mail_to(order["billing"]["email"])
    terms = ask(order, after_return=True, reason="Too <b>small</b> & C:\\wet")
    assert terms["figures"][-1].startswith("Transfer cannot refund")
    assert states(goods, order) == [("awaiting_return", False)]
    ask(order, mark="Received")
    assert states(goods, order) == [("ready", False)]
    ask(order, mark="withdrawn")
    assert states(goods, order) == [("withdrawn", False)]
    assert sum(note.startswith("[Woo Assist] Refund request 1") for note in api.notes(f"orders/{order['id']}")) == 3
    assert mail_to(order["billing"]["email"]) == mails


def test_it_says_that_a_subscription_goes_on_billing(subscribe, toolbox):
    subscription, parent = (path.partition("/")[2] for path in subscribe())
    (record,) = toolbox.plan("refunds_request", order=f"id:{parent}", reason="Unwanted").records
    assert f"Subscription #{subscription} goes on billing: a refund does not stop it." in sentences(record)
    assert any(" can refund: " in effect for effect in sentences(record))


def test_partial_refunds_are_listed_and_found_by_their_reason(buy, ask, api, goods, toolbox):
    order = buy(set_paid=True)
    make_refund(api, order, ask(order, items=[order["line_items"][0]["sku"]], reason=f"Ébréché {goods.tag}"))
    (row,) = toolbox.run("refunds_list", period="today", search=f"{goods.tag} ebreche").structured["refunds"]
    assert (row["order"], row["amount"], row["items"]) == (order["number"], "21.45", f"1 × {goods.tag} Mug")
    assert toolbox.run("refunds_list").structured["refunds"][0] == row
    assert toolbox.run("refunds_list", period="yesterday", search=goods.tag).empty
