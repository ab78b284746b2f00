"""Products and variations: what is stored, mangled and ignored."""

from tests.support.api import pick


def test_price_formats(api, goods, mug):
    path = f"products/{mug}"
    stored = {"19,99": "1999", "1,299.00": "1299.00", "$19.99": "19.99", "19.999": "19.999", "-5": "-5", "abc": ""}
    for sent, kept in stored.items():
        assert pick(api.change(path, regular_price=sent), "price", "purchasable") == (kept, kept != "")
    assert api.put(path, json={"regular_price": 19.99}).status_code == 400
    assert api.create("products/batch", update=[{"id": mug, "regular_price": 25}])["update"][0]["price"] == "25"
    goods.set("general", price_decimal_sep=",")
    assert {api.change(path, regular_price=sent)["price"] for sent in ("19,99", "19.99")} == {"19.99"}


def test_sales(api, goods):
    path = f"products/{goods.product(regular_price='24.00', sale_price='19')}"

    def after(**body):
        return pick(api.change(path, **body), "price", "sale_price", "on_sale")

    assert after(sale_price="24") == ("24.00", "", False)
    assert after(sale_price="15") == ("15", "15", True)
    assert after(regular_price="14") == ("14", "", False)
    assert after(sale_price="0") == ("0", "", True)
    assert after(sale_price="9", date_on_sale_from="2099-01-10T00:00:00") == ("14", "9", False)


def test_a_variable_parent_follows_its_variations(api, goods, mug):
    parent, small, _ = goods.variable(each=5)
    ignored = api.change(f"products/{parent}", regular_price="99", stock_status="outofstock")
    assert pick(ignored, "price", "regular_price", "stock_status") == ("20", "", "instock")
    api.change(f"products/{parent}/variations/{small}", sale_price="11.00")
    assert pick(api.read(f"products/{parent}"), "price", "on_sale") == ("11.00", True)
    assert api.put(f"products/{small}", json={}).status_code == 404
    assert api.put(f"products/{mug}/variations/{small}", json={}).status_code == 404


def test_stock_fields_that_are_ignored(api, goods, mug):
    def after(id, **body):
        return pick(api.change(f"products/{id}", **body), "manage_stock", "stock_quantity", "stock_status")

    uncounted, (parent, small) = goods.product(), goods.variable(stock=36, sizes=("One",))
    assert after(uncounted, stock_quantity=7, inventory_delta=1) == (False, None, "instock")
    assert after(uncounted, manage_stock=True) == (True, None, "outofstock")
    assert after(mug, stock_status="outofstock") == (True, 50, "instock")
    assert after(mug, inventory_delta=-53) == (True, -3, "outofstock")
    assert after(mug, backorders="notify") == (True, -3, "onbackorder")
    assert after(mug, stock_quantity="12") == (True, 12, "instock")
    assert api.put(f"products/{mug}", json={"stock_quantity": 2.5}).status_code == 400
    assert after(mug, manage_stock=False) == (False, None, "instock")
    assert after(f"{parent}/variations/{small}", stock_quantity=3) == ("parent", 36, "instock")
    assert after(f"{parent}/variations/{small}", manage_stock=True, stock_quantity=3) == (True, 3, "instock")


def test_selling_a_variation_lowers_the_stock_of_the_parent_that_holds_it(api, goods):
    parent, _, large = goods.variable(stock=36)
    order = api.create(
        "orders", set_paid=True, line_items=[{"product_id": parent, "variation_id": large, "quantity": 2}]
    )
    assert pick(order["line_items"][0], "name", "sku", "price") == (
        f"{goods.tag} Shirt - Large",
        f"{goods.tag}-Large",
        30,
    )
    assert api.stock(parent) == [34]


def test_search(api, goods):
    tag, (_, small, large) = goods.tag, goods.variable()
    press, sold_out = goods.product("Café Press", sku=f"{tag}-ZX9"), goods.product(stock=0)
    assert api.ids("products", search=f"press {tag}") == api.ids("products", search=f"{tag} cafe") == [press]
    assert api.ids("products", search=f"{tag}-ZX9") == []
    assert api.ids("products", sku=f"{tag}-small") == [small]
    assert api.ids("products", sku=f"{tag}-sma") == []
    assert api.ids("products", search_sku=f"{tag[1:]}-lar") == [large]
    assert api.ids("products", search_name_or_sku=f"{tag} large") == [large]
    assert api.ids("products", include=f"{small},{press}") == [press]
    assert api.ids("products", search=tag, stock_status="outofstock") == [sold_out]


def test_a_written_name_is_filtered_and_a_sku_is_unique(api, goods, mug):
    assert goods.make("products", name='Mac & Cheese "Bowl" <12oz>')["name"] == 'Mac &amp; Cheese "Bowl"'
    assert api.post("products", json={"sku": f"{goods.tag}-0"}).json()["data"]["resource_id"] == mug


def test_a_variation_batch_reports_each_item(api, goods):
    (parent, own), (_, foreign) = goods.variable(each=1, sizes=("L",)), goods.variable(sizes=("M",))
    changes = [{"id": own, "inventory_delta": 4}, {"id": foreign}]
    good, bad = api.create(f"products/{parent}/variations/batch", update=changes)["update"]
    assert pick(good, "name", "stock_quantity") == ("L", 5)
    assert bad["error"]["data"] == {"status": 404}
