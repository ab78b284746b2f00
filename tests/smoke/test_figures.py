from datetime import UTC, date, datetime

from tests.support.toolbox import Toolbox
from woo_assist.demo.server import DemoStore
from woo_assist.demo.storage import ShopFile
from woo_assist.smoke.figures import StoreFigures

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
