"""The Analytics reports."""

from datetime import date, datetime, timedelta

import pytest

from tests.support.api import pick

REVENUE = "/wc-analytics/reports/revenue/stats"


def totals(api, *names, **params):
    return pick(api.read(REVENUE, force_cache_refresh=True, **params)["totals"], *names)


@pytest.fixture
def sell(buy, next_second):
    """Places an order that is the only one of its second or since."""

    def place(**fields):
        next_second()
        return buy(**{"status": "pending", "set_paid": True} | fields)

    return place


def since(order):
    return {
        "after": order["date_created"],
        "before": f"{date.fromisoformat(order['date_created'][:10]) + timedelta(1)}T00:00:00",
    }


def test_revenue_adds_up(api, goods, buy, sell):
    goods.make("coupons", code=goods.tag, discount_type="percent", amount="10")
    shipped = {"shipping_lines": [{"method_id": "flat_rate", "total": "6.00"}]}
    period = since(sell(**shipped, coupon_lines=[{"code": goods.tag}]))
    api.change(f"orders/{buy(**shipped)['id']}", status="refunded")
    api.change(f"orders/{buy(**shipped)['id']}", status="cancelled")
    buy("on-hold", **shipped)
    names = ("orders_count", "total_sales", "net_revenue", "gross_sales", "refunds", "taxes", "avg_order_value")
    assert totals(api, *names, **period) == pytest.approx((2, 44.61, 36, 80, 48.9, 2.61, 38))
    assert totals(api, "orders_count", **period, date_type="date_created") == (3,)


def test_an_order_with_a_parent_adds_its_items_and_is_not_counted(api, buy, sell):
    first = sell()
    buy(parent_id=first["id"])
    assert totals(api, "orders_count", "num_items_sold", "net_revenue", **since(first)) == (1, 4, 80)


def test_bounds_are_inclusive_and_in_store_time(api, sell):
    order = sell()
    paid, later = order["date_paid"], (datetime.fromisoformat(order["date_paid"]) + timedelta(seconds=1)).isoformat()
    assert totals(api, "orders_count", after=paid, before=paid) == (1,)
    assert totals(api, "orders_count", **since(order) | {"after": later}) == (0,)
    assert totals(api, "orders_count", after=paid, before="2020-01-01T00:00:00") == (0,)


def test_days_are_paged_and_add_up_across_a_change_of_clocks(api, order):
    last = date.fromisoformat(order["date_created"][:10])
    first = last - timedelta(days=249)
    period = {"after": f"{first}T00:00:00", "before": f"{last}T23:59:59", "interval": "day", "per_page": 100}
    *pages, beyond = (api.read(REVENUE, **period, page=page, force_cache_refresh=True) for page in (1, 2, 3, 4))
    days = [day for page in pages for day in page["intervals"]]
    assert (len(days), days[0]["interval"], days[-1]["interval"]) == (250, str(last), str(first))
    assert sum(day["subtotals"]["total_sales"] for day in days) == pytest.approx(pages[0]["totals"]["total_sales"])
    assert beyond == {"totals": None, "intervals": []}


@pytest.mark.parametrize(("weekday", "start"), [(1, "2026-03-16 00:00:00"), (0, "2026-03-15 00:00:00")])
def test_weeks_start_on_the_sites_first_weekday(api, change, weekday, start):
    change("/wp/v2/settings", start_of_week=weekday)
    report = api.read(REVENUE, after="2026-03-11T00:00:00", before="2026-03-18T00:00:00", force_cache_refresh=True)
    assert report["intervals"][0]["date_start"] == start


def test_on_a_schedule_new_orders_wait_for_the_import(api, change, sell):
    status = api.get("/wc-analytics/imports/status")
    if status.status_code == 404:
        pytest.skip("this version imports each order at once")
    assert status.json()["mode"] == "immediate"
    change("settings/wc_admin/woocommerce_analytics_scheduled_import", value="yes")
    assert totals(api, "orders_count", **since(sell())) == (0,)
    assert api.read("/wc-analytics/imports/status")["mode"] == "scheduled"


def test_switched_off_its_routes_are_gone(api, change):
    change("settings/advanced/woocommerce_analytics_enabled", value="no")
    assert api.get(REVENUE).json()["code"] == "rest_no_route"


def test_top_sellers_roll_variations_up(api, goods, buy, sell):
    _, *variations = goods.variable()
    period = since(sell())
    buy(line_items=[{"variation_id": id, "quantity": 2} for id in variations])
    rows = api.read("/wc-analytics/reports/products", **period, orderby="items_sold", extended_info=True)
    sold = [(row["extended_info"]["name"], row["items_sold"], row["orders_count"]) for row in rows]
    assert sold == [(f"{goods.tag} Shirt", 4, 1), (f"{goods.tag} Mug", 2, 1)]


def test_the_two_low_stock_lists_differ_on_what_is_sold_out(api, goods):
    low, sold_out, plenty = (goods.product(stock=count) for count in (2, 0, 50))
    own_threshold = goods.product(stock=4, low_stock_amount=5)
    _, variation = goods.variable(each=1, sizes=("One",))

    def listed(path, **params):
        return {low, sold_out, plenty, own_threshold, variation} & set(api.ids(f"/wc-analytics/{path}", **params))

    assert listed("reports/stock", type="lowstock", orderby="id") == {low, own_threshold, variation}
    assert listed("products/low-in-stock") == {low, own_threshold, variation, sold_out}


def test_customers_include_guests_and_count_an_account_once(api, goods, buy):
    path, guest = "/wc-analytics/reports/customers", {"last_name": goods.tag, "email": f"ann.{goods.tag}@example.com"}
    account = goods.make("customers", email=f"jose.{goods.tag}@example.com")
    for _ in range(2):
        buy(billing=guest)
    for customer_id in (account["id"], 0):
        buy(customer_id=customer_id, billing={"email": account["email"]})
    (ann,) = api.read(path, search=f"Ann {goods.tag}")
    assert (ann["user_id"], ann["orders_count"]) == (0, 2)
    assert api.read(path, search=guest["email"]) == []
    assert [row["user_id"] for row in api.read(path, search=f"jose.{goods.tag}@", searchby="email")] == [account["id"]]
