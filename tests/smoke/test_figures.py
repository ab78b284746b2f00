from datetime import UTC, date, datetime, time

import pytest

from tests.support.toolbox import Toolbox
from woo_assist.demo.server import DemoStore
from woo_assist.demo.storage import ShopFile
from woo_assist.smoke.figures import StoreFigures
from woo_assist.woo.analytics import fetch_recent_sales
from woo_assist.woo.store_time import Days

SUNDAY = datetime(2026, 3, 1, 20, tzinfo=UTC)


def test_a_period_is_made_of_the_stores_own_days_and_weeks(tmp_path):
    with (
        DemoStore(tmp_path / "shop", clock=lambda: SUNDAY) as store,
        Toolbox(store.url, store.key, store.secret) as box,
    ):
        file = ShopFile(store.data_file, lambda: SUNDAY)
        with file.reading() as shop:
            listed = [order for order in shop.orders.values() if order.status not in ("trash", "checkout-draft")]
            days = [order.created.astimezone(shop.zone).date() for order in listed]
        file.close()
        for period, first_weekday, first, last in [
            ("last_week", 0, 16, 22),
            ("Last Week", 6, 22, 28),
            ("last_month", 0, 1, 28),
            ("yesterday", 0, 28, 28),
        ]:
            figure = box.wait(StoreFigures(box.reader, SUNDAY.date(), first_weekday).value(f"orders_placed {period}"))
            assert int(figure) == sum(date(2026, 2, first) <= day <= date(2026, 2, last) for day in days)


@pytest.mark.parametrize("moment", [time.min, time(23, 59, 59)])
def test_an_order_in_the_first_or_last_second_of_a_day_counts_in_it(shop, toolbox, moment):
    day = date(2001, 2, 3)
    with shop.writing() as state:
        order = state.orders[1042]
        order.status, order.created = "processing", datetime.combine(day, moment, state.zone).astimezone(UTC)
    assert toolbox.wait(StoreFigures(toolbox.reader, day, 0).value("orders_placed today")) == "1"
    recent = toolbox.wait(fetch_recent_sales(toolbox.reader, Days(day, day), "date_created"))
    assert [each.time() for each in recent.times] == [moment]
