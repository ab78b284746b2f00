"""Sales tools: comparisons, and an Analytics that is off or behind."""

from datetime import date

import pytest

from woo_assist.agent.tools import ToolError
from woo_assist.lookup.analytics_query import SalesQuery, TopQuery, previous_period, previous_year, read_card_id
from woo_assist.woo.analytics import fetch_freshness
from woo_assist.woo.store_time import period_days

NO_ROUTE = {"code": "rest_no_route", "message": "No route was found.", "data": {"status": 404}}


@pytest.mark.parametrize(
    ("earlier", "period", "today", "expected"),
    [
        (previous_period, "this_week", date(2026, 3, 4), "23 Feb 2026 to 25 Feb 2026"),
        (previous_period, "this_month", date(2026, 3, 31), "1 Feb 2026 to 28 Feb 2026"),
        (previous_period, "last_7_days", date(2026, 3, 14), "1 Mar 2026 to 7 Mar 2026"),
        (previous_year, "last_month", date(2025, 3, 5), "1 Feb 2024 to 29 Feb 2024"),
    ],
)
def test_the_days_compared_with(earlier, period, today, expected):
    assert str(earlier(period_days(period, today, 0), period)) == expected


def test_a_card_id_holds_its_whole_query():
    days = period_days("last_week", date(2026, 3, 4), 0)
    for query in (SalesQuery(days, "day"), SalesQuery(days, "hour", days.days_earlier(7)), TopQuery(days, 5)):
        assert read_card_id(query.card_id) == query
    for made_up in ("sales", "top_2026-02-30_2026-03-01_5", "sales_2026-03-02_2026-03-01_day"):
        with pytest.raises(ToolError, match="not the card_id"):
            read_card_id(made_up)


def test_days_that_cannot_be_reported_are_refused(goods):
    assert "future" in goods.refused("analytics_orders", after="2999-01-01", before="2999-01-02").summary
    assert "first day" in goods.refused("analytics_products", before="2026-01-01").summary
    assert "longer interval" in goods.refused("analytics_orders", period="last_30_days", interval="hour").summary


def test_analytics_switched_off_is_never_zeros(toolbox, goods, host):
    host.on("GET", "/imports/").reply(404, NO_ROUTE)
    assert toolbox.wait(fetch_freshness(toolbox.reader, toolbox.store)).mode == "immediate"
    host.on("GET", "wc-analytics/reports/").reply(404, NO_ROUTE)
    assert toolbox.wait(fetch_freshness(toolbox.reader, toolbox.store)).mode == "off"
    for tool in ("analytics_orders", "analytics_products"):
        assert "switched off" in goods.refused(tool).summary


def test_orders_that_analytics_has_not_imported_are_noticed(toolbox, goods, host):
    def without_the_last_day(report):
        last = report["intervals"][-1]
        last["subtotals"] = dict.fromkeys(last["subtotals"], 0)
        return report | {"totals": last["subtotals"]} if len(report["intervals"]) == 1 else report

    goods.make("orders", set_paid=True, line_items=[{"product_id": goods.product(), "quantity": 1}])
    host.on("GET", "/revenue/stats").rewrite(without_the_last_day)
    host.on("GET", "/reports/products").reply(200, [])
    assert "these figures are too low" in toolbox.run("analytics_orders", period="last_30_days").summary
    assert "is behind" in goods.refused("analytics_orders", period="today", interval="day").summary
    assert "is behind" in goods.refused("analytics_products", period="today").summary


def test_days_with_no_sales_are_zeros(toolbox):
    assert "$0.00 from 0 orders" in toolbox.run("analytics_orders", after="2015-01-01", before="2015-01-07").summary


def test_the_definition_follows_the_stores_date_setting(toolbox, goods):
    goods.set("wc_admin", date_type="date_created")
    assert "they were placed" in toolbox.run("analytics_orders", period="last_30_days").structured["definition"]
