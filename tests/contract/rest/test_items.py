"""Changing an order's items, making a replacement, and what refunds and downloads list."""

import pytest

from tests.support.api import as_meta, meta, pick, refused


@pytest.fixture
def cup(goods):
    """The id of another product, at 25.00 and with 10 in stock."""
    return goods.product("Cup", stock=10, regular_price="25")


def swap(line, product):
    """Removes the line, and then adds the product at its amounts."""
    kept = {name: line[name] for name in ("quantity", "subtotal", "total")}
    return [{"id": line["id"], "quantity": 0}, {"product_id": product, **kept}]


def lines(order):
    return [pick(line, "product_id", "quantity", "total") for line in order["line_items"]]


@pytest.mark.parametrize(("status", "stock"), [("processing", [50, 8]), ("on-hold", [50, 8]), ("pending", [50, 10])])
def test_a_swap_keeps_the_total_and_its_repeat_is_harmless(api, buy, mail_to, mug, cup, status, stock):
    order = buy(status)
    path, items, mails = f"orders/{order['id']}", swap(order["line_items"][0], cup), mail_to(order["billing"]["email"])
    assert api.change(path, line_items=items)["total"] == "42.90"
    assert refused(api.put(path, json={"line_items": items})) == (400, "woocommerce_rest_invalid_item_id")
    assert (lines(api.read(path)), api.stock(mug, cup)) == ([(cup, 2, "40.00")], stock)
    assert mail_to(order["billing"]["email"]) == mails


def test_a_400_midway_leaves_an_added_line_outside_the_total(api, goods, mug, cup, path, next_second):
    modified = api.read(path)["date_modified"]
    next_second()
    items = [{"product_id": cup}, {"id": 99999999, "quantity": 0}]
    assert api.put(path, json={"line_items": items}).status_code == 400
    after = api.read(path)
    assert lines(after) == [(mug, 2, "40.00"), (cup, 1, "25.00")]
    assert (after["total"], after["date_modified"], api.stock(cup)) == ("42.90", modified, [9])
    assert api.notes(path)[-1] == f"Adjusted stock: {goods.tag} Cup (10&rarr;9)"


def test_a_400_midway_restocks_a_line_that_stays(api, mug, order, path):
    items = [{"id": order["line_items"][0]["id"], "quantity": 0}, {"quantity": 1}]
    assert api.put(path, json={"line_items": items}).status_code == 400
    assert (lines(api.read(path)), api.stock(mug)) == ([(mug, 2, "40.00")], [50])


def test_each_field_of_a_line_changes_only_itself(api, mug, cup, order, path):
    def after(**fields):
        changed = api.change(path, line_items=[{"id": order["line_items"][0]["id"], **fields}])
        return *pick(changed, "total", "discount_total"), *api.stock(mug, cup)

    assert after(quantity=3, price=1) == ("42.90", "0.00", 47, 10)
    assert after(total="36") == ("38.61", "4.00", 47, 10)
    assert after(product_id=cup) == ("38.61", "4.00", 47, 10)
    notes = api.notes(path)
    assert after(quantity=0) == ("0.00", "0.00", 47, 13)
    assert api.notes(path) == notes


def test_what_is_sold_out_or_unknown_is_added_all_the_same(api, goods, path):
    sold_out = goods.product(stock=0)
    added = api.change(path, line_items=[{"product_id": sold_out}, {"sku": f"no-{goods.tag}"}])
    assert (lines(added)[1:], api.stock(sold_out)) == ([(sold_out, 1, "20.00"), (0, 1, "0.00")], [-1])


def test_any_line_items_tax_the_order_again(api, path):
    assert api.change(path, meta_data=as_meta({"_shipping_state": "OR"}))["total"] == "42.90"
    assert api.change(path, line_items=[])["total"] == "40.00"


def test_a_swap_without_amounts_loses_the_discount(api, goods, buy, mug):
    goods.make("coupons", code=goods.tag, discount_type="percent", amount="10")
    order = buy(coupon_lines=[{"code": goods.tag}])
    remove, _ = swap(order["line_items"][0], mug)
    after = api.change(f"orders/{order['id']}", line_items=[remove, {"product_id": mug, "quantity": 2}])
    assert (order["total"], after["total"], float(after["coupon_lines"][0]["discount"])) == ("38.61", "42.90", 4)


def test_resending_a_coupon_that_has_expired_since_is_refused_and_takes_the_discount(api, goods, buy):
    coupon, given = goods.make("coupons", code=goods.tag, amount="4"), [{"code": goods.tag}]
    path = f"orders/{buy(coupon_lines=given)['id']}"
    assert api.put(path, json={"coupon_lines": [{"code": f"no-{goods.tag}"}]}).status_code == 400
    assert api.read(path)["total"] == "38.61"
    api.change(f"coupons/{coupon['id']}", date_expires="2020-01-01")
    assert api.put(path, json={"coupon_lines": given}).status_code == 400
    assert pick(api.read(path), "total", "coupon_lines") == ("42.90", [])


@pytest.mark.parametrize(
    ("coupon", "net", "tax", "total"),
    [
        (None, "37.296037", "2.70", "40.00"),
        ("percent", "33.566434", "2.43", "36.00"),
        ("fixed_cart", "27.972028", "2.03", "30.00"),
    ],
)
def test_where_prices_include_tax_amounts_are_net_and_need_six_places(api, goods, buy, cup, coupon, net, tax, total):
    goods.set("tax", prices_include_tax="yes")
    coupons = [goods.make("coupons", code=goods.tag, discount_type=coupon, amount="10")] if coupon else []
    order = buy(coupon_lines=[{"code": each["code"]} for each in coupons])
    assert pick(order, "prices_include_tax", "total_tax", "total") == (True, tax, total)
    (line,) = api.read(f"orders/{order['id']}", dp=6)["line_items"]
    assert float(line["total"]) == pytest.approx(float(net), abs=2e-6)
    assert api.change(f"orders/{order['id']}", line_items=swap(line, cup))["total"] == total


def test_a_free_replacement_takes_stock_mails_and_is_found_again(api, goods, mug, order, path, new_mail):
    free = [{"product_id": mug, "subtotal": "0", "total": "0"}]
    body = {"parent_id": order["id"], "created_via": goods.tag, "billing": order["billing"], "line_items": free}
    silent = api.create("orders", **body, meta_data=as_meta({"replaces": f"key{goods.tag}"}))
    assert (*pick(silent, "status", "date_paid"), api.stock(mug), new_mail()) == ("pending", None, [48], [])
    sent = api.create("orders", **body, status="processing")
    assert (sent["total"], bool(sent["date_paid"]), api.stock(mug), len(new_mail())) == ("0.00", True, [47], 1)
    for query in ({"parent": order["id"]}, {"created_via": goods.tag}):
        assert api.ids("orders", **query, orderby="id") == [sent["id"], silent["id"]]
    assert api.ids("orders", search=f"key{goods.tag}") == []


def test_deleting_an_order_for_good_deletes_its_replacement(api, toolbox, order, path):
    if not toolbox.store.hpos:
        pytest.skip("orders kept as posts outlive their parent")
    child = api.create("orders", parent_id=order["id"])["id"]
    api.delete(f"{path}?force=true")
    assert api.get(f"orders/{child}").status_code == 404


def test_a_customer_id_alone_copies_the_email_and_no_address(api, goods, account):
    api.change(f"customers/{account}", billing={"city": "Reno"})
    billing = api.create("orders", customer_id=account)["billing"]
    assert pick(billing, "email", "city") == (f"{goods.tag}@example.com", "")


def test_a_bad_coupon_leaves_a_draft(api, goods, mug):
    refusal = api.post("orders", json={"line_items": [{"product_id": mug}], "coupon_lines": [{"code": goods.tag}]})
    assert api.read(f"orders/{refusal.json()['data']['new_draft_order_id']}")["status"] == "checkout-draft"


def test_refunds_are_listed_with_their_order_and_lines(api, buy, next_second):
    order = buy(shipping_lines=[{"method_id": "flat_rate", "method_title": "Flat rate", "total": "6.00"}])
    (item,), (shipping,), route = order["line_items"], order["shipping_lines"], f"orders/{order['id']}/refunds"
    earlier = api.create(route, amount="1", api_refund=False)
    next_second()
    tax = [{"id": item["taxes"][0]["id"], "refund_total": 1.45}]
    parts = [
        {"id": item["id"], "quantity": 1, "refund_total": 20, "refund_tax": tax},
        {"id": shipping["id"], "refund_total": 6},
    ]
    api.create(route, line_items=parts, reason="Chipped", api_refund=False)
    (refund,) = api.read("refunds", after=earlier["date_created"])
    assert pick(refund, "parent_id", "reason", "amount") == (order["id"], "Chipped", "27.45")
    (line,) = refund["line_items"]
    assert pick(line, "quantity", "total", "total_tax") == (-1, "-20.00", "-1.45")
    assert (meta(line)["_refunded_item_id"], refund["shipping_lines"][0]["total"]) == (str(item["id"]), "-6.00")


def test_downloads_leave_out_what_is_used_up_unpaid_or_added_later(api, buy, account, ebook):
    limited, used_up = ebook(download_limit=3), ebook(download_limit=0)
    order = buy("pending", customer_id=account, line_items=[{"product_id": limited}, {"product_id": used_up}])
    path, downloads = f"orders/{order['id']}", f"customers/{account}/downloads"
    assert api.read(downloads) == []
    assert pick(api.change(path, set_paid=True), "status", "needs_processing") == ("completed", False)
    api.change(path, line_items=[{"product_id": ebook()}])
    (download,) = api.read(downloads)
    assert pick(download, "product_id", "downloads_remaining", "access_expires") == (limited, "3", "never")
    assert download["order_key"] == order["order_key"]


def test_an_order_that_cannot_be_paid_has_a_pay_link_too(buy):
    for status, payable in {"pending": True, "failed": True, "on-hold": False}.items():
        order = buy(status)
        assert (order["needs_payment"], order["order_key"] in order["payment_url"]) == (payable, True)
