"""Product tools: bad input, guards, and stores that misbehave."""

import pytest

from tests.support.goods import CURRENCIES
from tests.support.orders import sentences, warnings_of
from woo_assist.agent.tools import Failure
from woo_assist.lookup.context import KnownRecords
from woo_assist.tools.catalog import OPERATIONS, forms_of
from woo_assist.tools.operations import Receipt
from woo_assist.tools.products.draft import quantity_value

REFUSALS = [
    ({"regular_price": "1,999"}, "could mean 1999 or 1.999"),
    ({"regular_price": "abc"}, "not an amount"),
    ({"regular_price": "€25"}, "€25 is not in USD"),
    ({"sale_price": "15 EUR"}, "15 EUR is not in USD"),
    ({"discount_percent": "$5"}, "$5 is not a percentage"),
    ({"regular_price": "-5"}, "not below zero"),
    ({"regular_price": "19.9999"}, "too many decimals"),
    ({"regular_price": "20.00"}, "Regular price is already $20.00"),
    ({"regular_price": ""}, "Nothing to change"),
    ({"sale_price": 20}, "not below the regular price"),
    ({"sale_price": 15, "regular_price": 10}, "not below the regular price"),
    ({"sale_price": "0"}, "give"),
    ({"sale_price": 5, "discount_percent": 10}, "either sale_price or discount_percent"),
    ({"discount_percent": 100}, "below 100"),
    ({"stock_quantity": 2.5}, "integer"),
    ({"stock_quantity": 1, "stock_change": 1}, "either stock_quantity or stock_change"),
    ({"stock_status": "instock"}, "already In stock"),
    ({"name": "Bowl <12oz>"}, "drop or alter the <"),
    ({"status": "archived"}, "Use one of publish"),
    ({"price": 5}, "no argument price"),
]


def test_what_the_store_would_mangle_is_refused_with_the_reason(goods):
    id = goods.product(stock=5)
    for edit, reason in REFUSALS:
        assert reason in goods.refused("products_update", id=id, **edit).summary, edit
    assert "look a name or a SKU up" in goods.refused("products_update", id="MUG-1", stock_change=1).summary
    assert "at most 100" in goods.refused("products_bulk_update", ids=list(range(1, 102)), stock_change=1).summary
    goods.set("general", **CURRENCIES["JPY"])
    assert "no decimals" in goods.refused("products_update", id=id, regular_price="19.5").summary


def test_the_blanks_that_models_send_change_nothing(toolbox, goods):
    blanks = {"name": "", "regular_price": "", "sale_price": "", "discount_percent": 0, "stock_change": 0}
    for id in (goods.product(stock=5), goods.variable(stock=5)[0]):
        (record,) = toolbox.plan("products_update", id=id, stock_quantity=9, **blanks).records
        assert record.payload == record.call.arguments == {"id": id, "stock_quantity": 9}


def test_a_call_that_fills_in_every_argument_ends_no_sale_and_empties_no_shelf(toolbox, goods):
    id = goods.product(stock=5, sale_price="15")
    padding = {"name": "", "regular_price": 0, "sale_price": "", "stock_quantity": 0, "stock_change": 0}
    for meant in ({"regular_price": "21.00"}, {"stock_change": 3}, {"stock_quantity": 9}):
        (record,) = toolbox.plan("products_update", id=id, **padding | meant).records
        assert record.call.arguments == {"id": id, **meant}
    assert "only the one that should change" in goods.refused("products_update", id=id, **padding).summary
    for meant in ({"stock_quantity": 0, "sale_price": ""}, {"stock_quantity": 0, "name": ""}):
        (record,) = toolbox.plan("products_update", id=id, **meant).records
        assert record.payload["stock_quantity"] == 0


def test_a_model_may_change_only_what_was_named_or_returned(toolbox, goods):
    parent, small, _ = goods.variable(each=4)
    id = goods.product(stock=5, sku="MUG-77")
    context = toolbox.context(KnownRecords("add three mug-77", []))
    assert toolbox.plan("products_update", context, id=id, stock_change=3).records
    for tool, target in [
        ("products_update", {"id": parent}),
        ("products_bulk_update", {"ids": [id, parent]}),
        ("product_variations_update", {"product_id": parent, "id": small}),
        ("product_variations_bulk_update", {"product_id": parent}),
    ]:
        assert goods.refused(tool, context, **target, stock_change=3).failure is Failure.UNNAMED_TARGET
    toolbox.run("products_get", context, id=parent)
    assert toolbox.plan("product_variations_update", context, product_id=parent, id=small, stock_change=3).records


def test_a_plan_expects_only_what_it_sets_or_depends_on(toolbox, goods):
    id = goods.product(stock=5)
    for edit, fields in [
        ({"stock_change": 1}, {"stock_keeper"}),
        ({"stock_quantity": 1}, {"stock_keeper", "stock_quantity"}),
        ({"regular_price": 1}, {"regular_price", "sale_price"}),
        ({"name": "Cup"}, {"name"}),
    ]:
        assert {e.field for e in toolbox.plan("products_update", id=id, **edit).records[0].expects} == fields


def test_a_write_that_the_store_ignores_has_failed(toolbox, goods, host):
    id = goods.product(stock=5)
    host.on("PUT", "/products/").ignore_write()
    for edit in ({"regular_price": 9}, {"stock_quantity": 9}, {"stock_change": 4}):
        assert toolbox.apply(toolbox.plan("products_update", id=id, **edit))[0].state == "failed"


@pytest.mark.parametrize(
    ("edit", "replied", "read_back", "state"),
    [
        ({"stock_change": 10}, 15, 14, "applied"),
        ({"stock_change": 10}, 14, 14, "applied"),
        ({"stock_change": 10}, None, 15, "unknown"),
        ({"stock_quantity": 15}, 15, 14, "applied"),
        ({"stock_quantity": 15}, 15, 5, "unknown"),
        ({"stock_quantity": 15}, None, 15, "applied"),
        ({"stock_quantity": 15}, None, 4, "failed"),
    ],
)
def test_stock_is_judged_while_sales_go_on(toolbox, goods, edit, replied, read_back, state):
    (record,) = toolbox.plan("products_update", id=goods.product(stock=5), **edit).records
    before, reply, after = ({"stock_quantity": quantity_value(count)} for count in (5, replied, read_back))
    receipt = Receipt(reply) if replied else None
    assert OPERATIONS[record.operation].judge(record, before, receipt, after).state == state


def test_cards_use_what_the_turn_has_read(toolbox, goods, host):
    parent, small, _ = goods.variable(each=4)
    context = toolbox.context()
    toolbox.run("products_get", context, id=parent)
    host.clear()
    assert len(goods.card("product", parent, context).variations) == 2
    assert not host.requests
    card = goods.card("variation", f"{parent}/{small}", context)
    assert len(host.requests) == 1, "for its description and measures"
    target = forms_of(card)[0].target
    assert toolbox.plan(target.tool, **target.arguments, stock_change=1).records[0].reference == card.reference
    missing = [{"family": "variation", "id": f"1/{small}"}, {"family": "product", "id": "no-such-sku"}]
    assert {c["status"] for c in toolbox.run("show_cards", references=missing).structured["cards"]} == {"missing"}


def test_what_was_taken_for_a_blank_is_named_if_it_would_have_changed_something(toolbox, goods):
    on_sale, sold_out = goods.product(stock=5, sale_price="15"), goods.product(stock=0)
    padded = {"regular_price": "21", "sale_price": "", "stock_quantity": 0, "stock_change": 0}
    said = "The sale price and stock were empty or 0, so they were not changed. To clear a field, ask for that alone."
    assert toolbox.plan("products_update", id=on_sale, **padded).remarks == (said,)
    assert toolbox.plan("products_bulk_update", ids=[sold_out, on_sale], **padded).remarks == (said,)
    assert toolbox.plan("products_update", id=sold_out, **padded).remarks == ()
    for rest in ({"regular_price": "20"}, {"regular_price": "", "stock_status": "outofstock"}):
        assert said in goods.refused("products_update", id=on_sale, **padded | rest).summary
        assert said in goods.refused("products_bulk_update", ids=[on_sale], **padded | rest).summary


def test_the_preview_says_that_a_first_price_cannot_be_undone(toolbox, goods):
    (record,) = toolbox.plan("products_update", id=goods.product(regular_price=""), regular_price="5").records
    assert record.undo is None
    assert sentences(record) == ("Cannot be undone: Regular price can be put back to none only in wp-admin.",)


def test_a_store_before_9_9_is_asked_for_skus_when_no_name_matches(toolbox, goods, host):
    mug = goods.product(sku=f"{goods.tag}-ZX9")
    toolbox.store = toolbox.store.model_copy(update={"version": "9.8.5"})
    host.on("GET", "/products$", when=lambda request: "-zx" in request.query.get("search", "")).reply(
        200, [], {"X-WP-Total": 0}
    )
    result = toolbox.run("products_list", search=f"{goods.tag}-zx")
    assert [row["id"] for row in result.structured["products"]] == [mug]
    assert "searches SKUs only when no name matches" in result.summary


def test_a_slipped_decimal_point_is_pointed_out(toolbox, goods):
    id = goods.product()

    def warnings(**edit):
        [record] = toolbox.plan("products_update", id=id, **edit).records
        return list(warnings_of(record))

    assert warnings(regular_price="2.00") == ["Check the amount: it is about 90% below the price that it replaces."]
    assert warnings(regular_price="1999") == ["Check the amount: it is about 100 times the price that it replaces."]
    assert warnings(sale_price="1.50") == ["Check the amount: it is about 92% below the regular price."]
    for usual in {"regular_price": "10"}, {"regular_price": "45"}, {"sale_price": "6"}, {"discount_percent": 90}:
        assert warnings(**usual) == [], usual
