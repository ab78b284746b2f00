"""Reading and changing products and variations."""

from datetime import timedelta

import pytest

from tests.support.goods import CURRENCIES, shown
from tests.support.orders import sentences
from woo_assist.agent.tools import Failure
from woo_assist.values import Reference


def in_days(toolbox, count):
    return f"{toolbox.context().today() + timedelta(days=count)}T00:00:00"


def test_search_reaches_names_and_skus_however_they_were_saved(toolbox, goods):
    id = goods.product("R&B Men's Mug", sku=f"{goods.tag}-ZX9")
    goods.product("Plate")
    for search in (f"{goods.tag} r&b", f"men’s {goods.tag}", f"{goods.tag}-zx"):
        result = toolbox.run("products_list", search=search)
        assert result.references == (Reference("product", str(id)),)
        assert result.structured["products"][0]["name"] == f"{goods.tag} R&B Men's Mug"
    beyond = toolbox.run("products_list", search=goods.tag, per_page=1, page=2)
    caveat = (
        "" if toolbox.store.at_least(9, 9) else " This version of WooCommerce searches SKUs only when no name matches."
    )
    assert beyond.summary == f"Found 2 products with “{goods.tag}” in the name or SKU; listing 2 to 2.{caveat}"


def test_sku_is_exact_in_any_case_and_finds_a_variation(toolbox, goods):
    parent, small, _ = goods.variable()
    found = toolbox.run("products_list", sku=f" {goods.tag}-small ".upper())
    assert found.references == (Reference("variation", f"{parent}/{small}"),)
    for near_miss in (f"{goods.tag}-Sm", f"{goods.tag}-Small,{goods.tag}-Large", "0"):
        result = toolbox.run("products_list", sku=near_miss)
        assert result.empty
        assert result.summary == f"Found no products with the SKU {near_miss}."


def test_low_stock_covers_variations_and_what_is_sold_out(toolbox, goods):
    sold_out, plenty = goods.product(stock=0), goods.product(stock=50)
    own_threshold = goods.product(stock=8, low_stock_amount=10)
    _, small, large = goods.variable(each=1)
    rows = {row["id"]: row for row in toolbox.run("products_list", low_stock=True, per_page=50).structured["products"]}
    assert {sold_out, own_threshold, small, large} <= rows.keys()
    assert plenty not in rows
    assert (rows[small]["name"], rows[small]["sku"]) == (f"{goods.tag} Shirt - Small", f"{goods.tag}-Small")


def test_a_variable_product_is_read_with_its_variations(toolbox, goods):
    parent, small, large = goods.variable(stock=7)
    assert "$20.00 to $30.00 · 7 in stock, shared by its variations" in toolbox.run("products_get", id=parent).summary
    rows = toolbox.run("product_variations_list", product_id=parent).structured["variations"]
    assert [(row["id"], row["price"]) for row in rows] == [(small, "20.00"), (large, "30.00")]
    card = goods.card("product", parent)
    assert (card.has_price_form, card.stock_form) == (False, "quantity")
    assert [(v.options, v.regular_price, v.stock_form) for v in card.variations] == [
        ("Small", "20.00", "none"),
        ("Large", "30.00", "none"),
    ]
    assert f"has the id {parent}" in goods.refused("product_variations_list", product_id=small).summary
    assert goods.refused("product_variations_list", product_id=99999999).failure is Failure.NOT_FOUND


@pytest.mark.parametrize(
    ("currency", "typed", "stored", "text"),
    [
        (None, "19,99", "19.99", "$19.99"),
        ("EUR", "1.234,50 €", "1234.50", "1.234,50 €"),
        ("JPY", "¥1980", "1980", "¥1,980"),
        ("KWD", "1.2550", "1.255", "KWD1.255"),
    ],
)
def test_a_price_is_stored_as_meant_and_can_be_undone(toolbox, goods, currency, typed, stored, text):
    goods.set("general", **CURRENCIES.get(currency, {}))
    id = goods.product()
    (record,) = goods.applied("products_update", id=id, regular_price=typed).records
    assert goods.get(f"products/{id}")["regular_price"] == stored
    assert shown(record)["Regular price"][1] == text
    goods.undo(record)
    assert toolbox.plan(record.call.tool, **record.call.arguments).records[0].payload == record.payload


def test_a_sale_starts_ends_and_falls_with_the_regular_price(goods):
    id = goods.product(regular_price="19.99")
    goods.applied("products_update", id=id, discount_percent="25%")
    assert goods.get(f"products/{id}")["price"] == "14.99"
    (raised,) = goods.applied("products_update", id=id, regular_price=25).records
    assert sentences(raised) == ("It stays on sale, so customers still pay $14.99.",)
    (lowered,) = goods.applied("products_update", id=id, regular_price=12).records
    assert shown(lowered) == {"Regular price": ("$25.00", "$12.00"), "Sale price": ("$14.99", "none")}
    goods.undo(lowered)
    assert goods.get(f"products/{id}")["price"] == "14.99"
    goods.applied("products_update", id=id, sale_price="")
    assert float(goods.get(f"products/{id}")["price"]) == 25


def test_a_scheduled_sale_keeps_its_dates(toolbox, goods):
    id = goods.product(sale_price="15", date_on_sale_from=in_days(toolbox, 5), date_on_sale_to=in_days(toolbox, 9))
    card = goods.card("product", id)
    assert card.price == "$20.00"
    assert card.sale.startswith("A sale at $15.00 is scheduled from")
    (record,) = goods.applied("products_update", id=id, sale_price=12).records
    assert "pay the regular price until it starts" in sentences(record)[0]
    assert not goods.get(f"products/{id}")["on_sale"]


def test_a_past_sales_dates_do_not_swallow_a_new_one(toolbox, goods):
    past = {"sale_price": "15", "date_on_sale_from": in_days(toolbox, -9), "date_on_sale_to": in_days(toolbox, -5)}
    parent, small, _ = goods.variable()
    simple = goods.product()
    for id, route in ((simple, f"products/{simple}"), (small, f"products/{parent}/variations/{small}")):
        goods.put(route, **past)
        (record,) = goods.applied("products_update", id=id, sale_price=15).records
        assert goods.get(route)["on_sale"]
        goods.undo(record)
        assert not goods.get(route)["on_sale"]


def test_a_sale_price_of_zero_is_seen_and_can_be_ended(goods):
    id = goods.product(sale_price="0")
    (record,) = goods.applied("products_update", id=id, sale_price="").records
    assert shown(record) == {"Sale price": ("$0.00", "none")}
    assert record.undo is None
    assert goods.get(f"products/{id}")["price"] == "20"


def test_what_a_variable_product_lacks_is_refused_with_its_variations(goods):
    parent, *variations = goods.variable()
    for edit in ({"regular_price": 5}, {"sale_price": ""}, {"stock_quantity": 5}, {"stock_status": "outofstock"}):
        result = goods.refused("products_update", id=parent, **edit)
        assert result.references == tuple(Reference("variation", f"{parent}/{id}") for id in variations)
        assert f"{goods.tag}-Large" in result.summary


def test_a_relative_stock_change_keeps_a_sale_made_meanwhile(toolbox, goods):
    id = goods.product(stock=2)
    plan = toolbox.plan("products_update", id=id, stock_change="+10")
    goods.put(f"products/{id}", stock_quantity=1)
    (verdict,) = toolbox.apply(plan)
    assert (verdict.state, verdict.detail) == ("applied", "Stock went from 1 to 11.")
    goods.undo(plan.records[0])
    assert goods.get(f"products/{id}")["stock_quantity"] == 1


@pytest.mark.parametrize(
    ("backorders", "status", "words"), [("no", "outofstock", "out of"), ("yes", "onbackorder", "on b")]
)
def test_the_preview_foresees_the_stock_status(goods, backorders, status, words):
    goods.set("products", notify_no_stock_amount="1")
    id = goods.product(stock=5, backorders=backorders)
    (record,) = goods.applied("products_update", id=id, stock_quantity=1).records
    assert f"show as {words}" in sentences(record)[0]
    assert goods.get(f"products/{id}")["stock_status"] == status


def test_stock_is_changed_only_where_the_store_would_take_it(goods):
    counted, uncounted = goods.product(stock=5), goods.product()
    parent, small, _ = goods.variable(stock=7)
    assert "follows the quantity" in goods.refused("products_update", id=counted, stock_status="Sold out").summary
    assert "does not count" in goods.refused("products_update", id=uncounted, stock_change=3).summary
    shared = goods.refused("product_variations_update", product_id=parent, id=small, stock_quantity=3)
    assert shared.references == (Reference("product", str(parent)),)
    goods.applied("products_update", id=uncounted, stock_status="Out of stock")
    goods.applied("products_update", id=parent, stock_change=-2)
    assert goods.get(f"products/{parent}/variations/{small}")["stock_quantity"] == 5


def test_a_name_and_a_status_change_and_come_back(goods):
    id = goods.product("Salt & Pepper")
    (record,) = goods.applied("products_update", id=id, name='Mac & "Cheese"', status="Draft").records
    assert shown(record)["Name"] == (f"{goods.tag} Salt & Pepper", 'Mac & "Cheese"')
    goods.undo(record)
    assert goods.get(f"products/{id}")["status"] == "publish"


def test_the_trash_is_left_to_wp_admin(toolbox, goods):
    id = goods.product()
    assert f"post={id}&" in goods.refused("products_update", id=id, status="trash").link.url
    assert goods.refused("products_bulk_update", ids=[id], status="Deleted").link
    toolbox.api.delete(f"wc/v3/products/{id}")
    assert "is in the trash" in goods.refused("products_bulk_update", ids=[id, 99999999], regular_price=5).summary


def test_a_variation_is_written_at_its_own_route(goods):
    parent, small, large = goods.variable(each=4)
    assert goods.applied("products_update", id=small, regular_price=18).tool == "product_variations_update"
    target = {"product_id": parent, "id": large}
    edit = {"sku": f"{goods.tag}-XL", "status": "disabled", "stock_change": 3}
    (record,) = goods.applied("product_variations_update", **target, **edit).records
    assert shown(record)["Status"] == ("Enabled", "Disabled")
    goods.undo(record)
    assert "is taken" in goods.refused("product_variations_update", **target, sku=f"{goods.tag}-SMALL").summary
    other = goods.variable(sizes=("One",))[0]
    assert "has no variation" in goods.refused("product_variations_update", product_id=other, id=small, sku="x").summary


def test_bulk_changes_preview_and_apply_each_record(goods):
    ids = [goods.product(stock=3, regular_price=str(price)) for price in range(10, 22)]
    plan = goods.applied("products_bulk_update", ids=[*ids, ids[0]], regular_price=15)
    assert len(plan.records) == 11
    assert "Regular price is already $15.00" in plan.remarks[0]
    goods.applied("products_bulk_update", ids=ids[:2], stock_change=4, status="private")
    goods.undo(plan.records[0])
    first, second = (goods.get(f"products/{id}") for id in ids[:2])
    assert (first["regular_price"], second["regular_price"], second["stock_quantity"]) == ("10.00", "15.00", 7)


def test_a_bulk_change_of_variations_takes_all_by_default(goods):
    parent, *_ = goods.variable(each=4)
    goods.applied("product_variations_bulk_update", product_id=parent, discount_percent=10, stock_change=-1)
    rows = goods.get(f"products/{parent}/variations")
    assert sorted((row["price"], row["stock_quantity"]) for row in rows) == [("18.00", 3), ("27.00", 3)]
    assert (
        "1 of 2 variations" in goods.refused("product_variations_bulk_update", product_id=parent, sale_price=25).summary
    )
