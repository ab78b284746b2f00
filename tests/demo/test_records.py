"""The records that the manual offers to try, and where the demo store goes its own way."""

from tests.support.api import meta, refused

ABILITIES = "/wp-abilities/v1/abilities"


def test_orders(api):
    assert api.get("orders").headers["x-wp-total"] == "413"
    assert api.ids("orders", per_page=4) == [1400, 1399, 1397, 1396]
    assert api.ids("orders", search="ann@example.com") == [1050, 1042, 1017]
    assert api.ids("orders", search="1042") == [1042]
    assert api.ids("orders", search="Lucía Romero") == [1048]
    assert api.ids("orders", status="trash") == [1200]
    assert api.ids("orders", include="1043,1048", customer=2) == [1043]
    assert api.read("orders/1042")["total"] == "42.90"


def test_shipments(api):
    progress = [meta(api.read(f"orders/{id}"))["_fulfillment_status"] for id in (1377, 1379)]
    assert progress == ["fulfilled", "partially_fulfilled"]
    assert api.read("orders/1044/shipment-trackings")[0]["tracking_provider"] == "USPS"


def test_subscriptions(api):
    assert api.ids("subscriptions", status="active") == [402, 401]
    assert (api.ids("subscriptions/401/orders"), api.ids("subscriptions/402/orders")) == ([1214, 1321], [1349])
    assert api.change("subscriptions/401", transition_status="on-hold")["next_payment_date_gmt"] > "2026-03-19"
    assert api.put("subscriptions/402", json={"transition_status": "on-hold"}).status_code == 500


def test_a_gift_card_lowers_the_total_and_is_no_line(api):
    order = api.read("orders/1374")
    assert (sum(float(line["total"]) for line in order["line_items"]), order["total"]) == (106, "56.00")
    assert [card["amount"] for card in order["gift_cards"]] == [50]


def test_downloads(api):
    left, used_up = (f"customers/{api.read(f'orders/{id}')['customer_id']}/downloads" for id in (1369, 1373))
    assert ([each["downloads_remaining"] for each in api.read(left)], api.read(used_up)) == (["3"], [])


def test_what_is_switched_off_has_no_routes_and_is_not_listed(store, api):
    store.switch("fulfillments", "tracking", "subscriptions", on=False)
    for route in ("orders/1379/fulfillments", "orders/1044/shipment-trackings", "subscriptions/statuses"):
        assert refused(api.get(route)) == (404, "rest_no_route")
    status = api.read("system_status")
    assert [plugin["name"] for plugin in status["active_plugins"]] == ["WooCommerce"]
    assert "fulfillments" not in status["settings"]["enabled_features"]
    api.change("orders/1214", status="cancelled")
    store.switch("subscriptions", on=True)
    assert api.read("subscriptions/401")["status"] == "active"


def test_people(api):
    assert api.ids("customers", email="ann@example.com", role="all") == []
    assert api.read("customers", email="sam.taylor@example.com", role="all")[0]["role"] == "subscriber"
    assert len(api.ids("customers", search="smith")) == 2
    assert api.read("orders/1382")["billing"]["last_name"] == "D&#8217;Arcy"


def test_products(api):
    assert api.get("products").headers["x-wp-total"] == "31"
    assert api.ids("products", stock_status="outofstock") == [127, 106]
    assert api.ids("/wc-analytics/reports/stock", type="lowstock", orderby="id") == [104, 114, 203]
    assert api.ids("/wc-analytics/products/low-in-stock") == [204, 203, 114, 106, 104]


def test_a_name_that_was_saved_raw_stays_so(api):
    assert api.change("products/115", regular_price="9")["name"] == "Salt & Pepper Shaker"


def test_coupons(api):
    assert len(api.ids("coupons")) == 5
    assert api.read("coupons/303")["used_by"] == ["jose.garcia@example.com", "joann@example.com"]
    for code, reason in {"trailhead15": "expired", "firsttwo": "Usage limit", "gearup20": "minimum spend"}.items():
        assert reason in api.put("orders/1042", json={"coupon_lines": [{"code": code}]}).json()["message"]
    assert api.change("orders/1042", coupon_lines=[{"code": "welcome10"}])["total"] == "38.61"


def test_abilities(store, api):
    api.auth = store.user, store.application_password
    assert "1390" in api.read(f"{ABILITIES}/pickup/get-status/run")["orders_waiting"]
    assert api.get(f"{ABILITIES}/loyalty/get-points/run?input[email]=ann@example.com").json()["points"] == 120


def test_a_triggered_import_runs_at_once(api):
    def count():
        return api.read("/wc-analytics/reports/revenue/stats")["totals"]["orders_count"]

    before = count()
    api.change("settings/wc_admin/woocommerce_analytics_scheduled_import", value="yes")
    api.create("orders", set_paid=True, line_items=[{"product_id": 101}])
    assert api.read("/wc-analytics/imports/status")["next_scheduled"] == "2026-03-19 01:00:00"
    assert count() == before
    api.create("/wc-analytics/imports/trigger")
    assert count() == before + 1
