"""The Analytics reports."""

from datetime import UTC, datetime

import pytest

REVENUE = "/wc-analytics/reports/revenue/stats"
JUNE = {"after": "2026-06-01T00:00:00", "before": "2026-06-30T23:59:59"}


def totals(api, *names, **params):
    found = api.read(REVENUE, **JUNE | params)["totals"]
    return tuple(round(found[name], 2) for name in names)


@pytest.fixture
def buy(api, time):
    """Places orders in June, long after the seeded ones."""
    time.now = datetime(2026, 6, 2, 3, 30, tzinfo=UTC)
    basket = {"line_items": [{"product_id": 101, "quantity": 2}], "shipping_lines": [{"total": "6.00"}]}
    return lambda **fields: api.create("orders", **basket, **fields)["id"]


def test_revenue_adds_up(api, buy):
    buy(set_paid=True, coupon_lines=[{"code": "welcome10"}])
    api.change(f"orders/{buy(set_paid=True)}", status="refunded")
    api.change(f"orders/{buy(set_paid=True)}", status="cancelled")
    buy(status="on-hold")
    names = ("orders_count", "total_sales", "net_revenue", "gross_sales", "refunds", "taxes", "avg_order_value")
    assert totals(api, *names) == (2, 44.61, 36, 80, 48.9, 2.61, 38)
    assert totals(api, "orders_count", date_type="date_created") == (3,)


def test_bounds_are_inclusive_and_in_store_time(api, buy):
    buy(set_paid=True)
    assert totals(api, "orders_count", after="2026-06-01T20:30:00", before="2026-06-01T20:30:00") == (1,)
    assert totals(api, "orders_count", after="2026-06-02T00:00:00") == (0,)
    assert totals(api, "orders_count", before="2026-05-01T00:00:00") == (0,)


def test_days_are_paged_and_add_up_across_a_change_of_clocks(api):
    period = {"after": "2025-11-19T00:00:00", "before": "2026-03-18T23:59:59", "interval": "day", "per_page": 100}
    first, second, third = (api.read(REVENUE, **period, page=page) for page in (1, 2, 3))
    days = first["intervals"] + second["intervals"]
    assert (len(days), days[0]["interval"], days[-1]["interval"]) == (120, "2026-03-18", "2025-11-19")
    assert sum(day["subtotals"]["total_sales"] for day in days) == pytest.approx(first["totals"]["total_sales"])
    assert third == {"totals": None, "intervals": []}


def test_weeks_start_on_the_sites_first_weekday(store, api):
    assert api.read(REVENUE)["intervals"][0]["date_start"] == "2026-03-16 00:00:00"
    api.put("/wp/v2/settings", json={"start_of_week": 0}, auth=(store.user, store.application_password))
    assert api.read(REVENUE)["intervals"][0]["date_start"] == "2026-03-15 00:00:00"


def test_on_a_schedule_new_orders_wait_for_the_import(api, buy):
    assert api.read("/wc-analytics/imports/status")["mode"] == "immediate"
    api.change("settings/wc_admin/woocommerce_analytics_scheduled_import", value="yes")
    buy(set_paid=True)
    assert totals(api, "orders_count", force_cache_refresh=True) == (0,)
    assert api.read("/wc-analytics/imports/status")["next_scheduled"] == "2026-06-02 08:30:00"
    api.create("/wc-analytics/imports/trigger")
    assert totals(api, "orders_count") == (1,)


def test_switched_off_its_routes_are_gone(api):
    api.change("settings/advanced/woocommerce_analytics_enabled", value="no")
    assert api.get(REVENUE).json()["code"] == "rest_no_route"


def test_top_sellers_roll_variations_up(api, buy):
    buy(set_paid=True)
    api.create("orders", set_paid=True, line_items=[{"variation_id": id_, "quantity": 2} for id_ in (201, 202)])
    rows = api.read("/wc-analytics/reports/products", **JUNE, orderby="items_sold", extended_info=True)
    sold = [(row["extended_info"]["name"], row["items_sold"], row["orders_count"]) for row in rows]
    assert sold == [("Trail Tee", 4, 1), ("Enamel Camp Mug", 2, 1)]


def test_the_two_low_stock_lists_differ_on_what_is_sold_out(api):
    assert api.ids("/wc-analytics/reports/stock", type="lowstock", orderby="id") == [104, 114, 203]
    assert api.ids("/wc-analytics/products/low-in-stock") == [204, 203, 114, 106, 104]


def test_customers_include_guests_and_count_an_account_once(api):
    path = "/wc-analytics/reports/customers"
    (ann,) = api.read(path, search="Ann Lee")
    assert (ann["user_id"], ann["orders_count"]) == (0, 2)
    assert api.read(path, search="ann@example.com") == []
    assert [row["user_id"] for row in api.read(path, search="jose.garcia@", searchby="email")] == [2]
