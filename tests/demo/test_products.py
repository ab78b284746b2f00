"""Products and variations: what is stored, mangled and ignored."""

MUG, BEANIE, STICKERS, TEE, CAP = (f"products/{id_}" for id_ in (101, 105, 107, 108, 109))


def pick(record, *names):
    return tuple(record[name] for name in names)


def test_price_formats(api):
    stored = {"19,99": "1999", "1,299.00": "1299.00", "$19.99": "19.99", "19.999": "19.999", "-5": "-5", "abc": ""}
    for sent, kept in stored.items():
        assert pick(api.change(MUG, regular_price=sent), "price", "purchasable") == (kept, kept != "")
    assert api.put(MUG, json={"regular_price": 19.99}).status_code == 400
    assert api.create("products/batch", update=[{"id": 101, "regular_price": 25}])["update"][0]["price"] == "25"
    api.change("settings/general/woocommerce_price_decimal_sep", value=",")
    assert {api.change(MUG, regular_price=sent)["price"] for sent in ("19,99", "19.99")} == {"19.99"}


def test_sales(api):
    def after(**body):
        return pick(api.change(BEANIE, **body), "price", "sale_price", "on_sale")

    assert after(sale_price="24") == ("24.00", "", False)
    assert after(sale_price="15") == ("15", "15", True)
    assert after(regular_price="14") == ("14", "", False)
    assert after(sale_price="0") == ("0", "", True)
    assert after(sale_price="9", date_on_sale_from="2027-01-10T00:00:00") == ("14", "9", False)


def test_a_variable_parent_follows_its_variations(api):
    ignored = api.change(TEE, regular_price="99", stock_status="outofstock")
    assert pick(ignored, "price", "regular_price", "stock_status") == ("28.00", "", "instock")
    api.change(f"{TEE}/variations/201", sale_price="21.00")
    assert pick(api.read(TEE), "price", "on_sale") == ("21.00", True)
    assert api.put("products/201", json={}).status_code == 404
    assert api.put(f"{CAP}/variations/201", json={}).status_code == 404


def test_stock_fields_that_are_ignored(api):
    def after(path, **body):
        return pick(api.change(path, **body), "manage_stock", "stock_quantity", "stock_status")

    assert after(STICKERS, stock_quantity=7, inventory_delta=1) == (False, None, "instock")
    assert after(STICKERS, manage_stock=True) == (True, None, "outofstock")
    assert after(MUG, stock_status="outofstock") == (True, 48, "instock")
    assert after(MUG, inventory_delta=-51) == (True, -3, "outofstock")
    assert after(MUG, backorders="notify") == (True, -3, "onbackorder")
    assert after(MUG, stock_quantity="12") == (True, 12, "instock")
    assert api.put(MUG, json={"stock_quantity": 2.5}).status_code == 400
    assert after(MUG, manage_stock=False) == (False, None, "instock")
    assert after(f"{CAP}/variations/205", stock_quantity=3) == ("parent", 36, "instock")
    assert after(f"{CAP}/variations/205", manage_stock=True, stock_quantity=3) == (True, 3, "instock")


def test_selling_a_variation_lowers_the_stock_of_the_parent_that_holds_it(api):
    order = api.create("orders", set_paid=True, line_items=[{"product_id": 109, "variation_id": 206, "quantity": 2}])
    assert pick(order["line_items"][0], "name", "sku", "price") == ("Canvas Cap - Rust", "CAP-RUST", 26)
    assert api.read(CAP)["stock_quantity"] == 34


def test_search(api):
    assert api.ids("products", search="mug enamel") == [101]
    assert api.ids("products", search="cafe") == [117]
    assert api.ids("products", search="MUG-ENAMEL") == []
    assert api.ids("products", sku="tee-trail-m") == [202]
    assert api.ids("products", sku="tee-tra") == []
    assert api.ids("products", search_sku="trail-x") == [204]
    assert api.ids("products", search_name_or_sku="cap rust") == [206]
    assert api.ids("products", include="202,101") == [101]
    assert api.ids("products", stock_status="outofstock") == [127, 106]


def test_a_written_name_is_filtered_and_a_sku_is_unique(api):
    assert api.create("products", name='Mac & Cheese "Bowl" <12oz>')["name"] == 'Mac &amp; Cheese "Bowl"'
    assert api.change("products/115", regular_price="9")["name"] == "Salt & Pepper Shaker"
    assert api.post("products", json={"sku": "CAP"}).json()["data"]["resource_id"] == 109


def test_a_variation_batch_reports_each_item(api):
    good, bad = api.create(f"{TEE}/variations/batch", update=[{"id": 203, "inventory_delta": 4}, {"id": 205}])["update"]
    assert pick(good, "name", "stock_quantity") == ("L", 5)
    assert bad["error"]["data"] == {"status": 404}
