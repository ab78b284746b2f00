"""Sales figures against the query that the Analytics screen sends."""

from datetime import timedelta
from decimal import Decimal

import pytest

from tests.support.goods import CURRENCIES
from woo_assist.woo.analytics import fetch_freshness

ON_SCREEN = {
    "gross_sales": "gross_sales",
    "returns": "refunds",
    "coupons": "coupons",
    "net_sales": "net_revenue",
    "taxes": "taxes",
    "shipping": "shipping",
    "total_sales": "total_sales",
    "orders": "orders_count",
}


def sell(goods, product, quantity=1):
    return goods.make("orders", set_paid=True, line_items=[{"product_id": product, "quantity": quantity}])


def assert_as_on_screen(toolbox, figures):
    bounds = {"after": f"{figures['first_day']}T00:00:00", "before": f"{figures['last_day']}T23:59:59"}
    query = {"order": "asc", "interval": "day", "per_page": 100, **bounds}
    screen = toolbox.api.get("wc-analytics/reports/revenue/stats", params=query).json()["totals"]
    assert {ours: float(figures["totals"][ours]) for ours in ON_SCREEN} == {
        ours: round(screen[theirs], 2) for ours, theirs in ON_SCREEN.items()
    }


@pytest.mark.parametrize(
    ("interval", "days", "buckets"),
    [("day", 120, [120]), ("week", 120, [18]), ("month", 120, [4, 5]), ("hour", 1, [23, 24, 25])],
)
def test_every_interval_is_there_and_they_add_up(toolbox, goods, interval, days, buckets):
    sell(goods, goods.product())
    first = toolbox.context().today() - timedelta(days=days - 1)
    figures = toolbox.run("analytics_orders", after=str(first), interval=interval).structured
    starts = [row[0] for row in figures["intervals"]]
    assert len(starts) in buckets
    assert starts == sorted(starts)
    assert starts[0].startswith(str(first))
    assert sum(Decimal(row[2]) for row in figures["intervals"]) == Decimal(figures["totals"]["total_sales"]) > 0
    assert "warning" not in figures
    assert_as_on_screen(toolbox, figures)


def test_a_comparison_is_read_too_and_its_card_resolves_later(toolbox, goods):
    result = toolbox.run("analytics_orders", period="Last week", compare=True)
    assert_as_on_screen(toolbox, result.structured)
    assert_as_on_screen(toolbox, result.structured["compared_with"])
    card = goods.card("analytics", result.structured["card_id"])
    assert [len(series.points) for series in card.series] == [7, 7]
    assert card.series[0].points[0].start.weekday() == toolbox.store.first_weekday
    assert card.figures[0].value in result.summary


@pytest.mark.parametrize(
    ("currency", "price", "pattern"), [("JPY", "1980", "¥{:,.0f}"), ("EUR", "1234.56", "{:,.2f} €")]
)
def test_sales_are_in_the_stores_currency(toolbox, goods, currency, price, pattern):
    goods.set("general", **CURRENCIES[currency])
    product = goods.product(regular_price=price, tax_status="none")
    sell(goods, product)
    before = Decimal(toolbox.run("analytics_orders", period="today").structured["totals"]["total_sales"])
    sell(goods, product)
    result = toolbox.run("analytics_orders", period="today")
    total = Decimal(result.structured["totals"]["total_sales"])
    assert total - before == Decimal(price)
    separators = str.maketrans(",.", ".,") if currency == "EUR" else {}
    assert pattern.format(total).translate(separators) in result.summary


def test_top_sellers_count_variations_towards_their_product(toolbox, goods):
    parent, small, large = goods.variable()
    lines = [{"product_id": parent, "variation_id": id, "quantity": 400} for id in (small, large)]
    goods.make("orders", set_paid=True, line_items=lines)
    result = toolbox.run("analytics_products", period="today", per_page=1)
    (row,) = result.structured["products"]
    assert (row["id"], row["items_sold"], row["net_sales"]) == (parent, 800, "20000.00")
    assert goods.card("analytics", result.structured["card_id"]).series[0].points[0].label == f"{goods.tag} Shirt"


def test_a_scheduled_import_is_reported(toolbox, goods):
    if toolbox.api.get("wc/v3/settings/wc_admin/woocommerce_analytics_scheduled_import").status_code == 404:
        pytest.skip("this version imports each order at once")
    goods.set("wc_admin", analytics_scheduled_import="yes")
    assert toolbox.wait(fetch_freshness(toolbox.reader, toolbox.store)).mode == "scheduled"
    assert "latest orders may be missing" in toolbox.run("analytics_orders", period="last_30_days").summary
