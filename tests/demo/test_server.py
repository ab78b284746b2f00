"""The server's life, its data file and its seed."""

import subprocess
import sys
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.support.releases import FOLDER
from woo_assist.demo.seed import seed_shop
from woo_assist.demo.server import DemoStore, reset
from woo_assist.demo.shop.records import ORDER_STATUSES

NOW = datetime(2026, 3, 18, 20, 0, tzinfo=UTC)
SELL_MUGS = """
import sys, httpx, pathlib
from woo_assist.demo.server import DemoStore
with DemoStore(pathlib.Path(sys.argv[1])) as store, httpx.Client(auth=(store.key, store.secret), timeout=60) as client:
    for _ in range(10):
        client.put(store.url + "/wp-json/wc/v3/products/101", json={"inventory_delta": -1}).raise_for_status()
"""


def orders_of(store):
    with store.reading() as shop:
        return dict(shop.orders)


def test_changes_outlive_a_restart_until_a_reset(store, api):
    api.change("orders/1042", status="completed")
    store.stop()
    with pytest.raises(httpx.TransportError):
        api.get("orders/1042")
    store.start()
    assert api.read("orders/1042")["status"] == "completed"
    assert len(store.emails()) == 1
    reset(store.data_file)
    assert api.read("orders/1042")["status"] == "processing"
    assert store.emails() == []


def test_a_change_to_an_order_stays_in_its_own_store(store, api, tmp_path, time):
    with DemoStore(tmp_path / "twin.db", clock=time) as twin:
        before = deepcopy(orders_of(twin))
        api.change("orders/1042", status="completed", shipping={"city": "Salem"})
        api.delete("orders/1043", params={"force": True})
        assert orders_of(twin) == before
    store.stop()
    after = orders_of(store)
    assert [id for id in before if after.get(id) != before[id]] == [1042, 1043]


def test_the_file_of_an_earlier_release_keeps_its_orders_through_a_write(tmp_path):
    with tarfile.open(FOLDER / "0.1.0-waiting.tar.xz") as archive:
        archive.extract("demo-store.sqlite", tmp_path, filter="data")
    store = DemoStore(tmp_path / "demo-store.sqlite")
    before = orders_of(store)
    store.switch("numbering", on=True)
    assert len(before) >= 400
    assert orders_of(store) == before


def test_two_processes_on_one_file_lose_no_write(store, api):
    with ThreadPoolExecutor() as pool:
        other = pool.submit(subprocess.run, [sys.executable, "-c", SELL_MUGS, store.data_file], check=True)
        added = 0
        while not other.done() and added < 40:
            api.change("products/101", inventory_delta=1)
            added += 1
        other.result()
    assert api.read("products/101")["stock_quantity"] == 48 - 10 + added


def test_a_port_in_use_is_an_error(store, tmp_path):
    with pytest.raises(OSError, match="in use"):
        DemoStore(tmp_path / "other.db", port=store.port).start()


def test_admin_links_open_a_page_that_explains_itself(store):
    page = httpx.get(f"{store.url}/wp-admin/admin.php?page=wc-orders&id=1042", timeout=60).text
    assert "This is the demo store" in page
    assert "page=wc-orders&amp;id=1042" in page


def test_the_seed_is_the_shop_that_the_docs_describe():
    shop = seed_shop(NOW)
    assert shop == seed_shop(NOW)
    assert sorted(shop.orders) == [*range(951, 966), *range(1001, 1401)]
    statuses = Counter(order.status for order in shop.orders.values())
    assert statuses.keys() == {*ORDER_STATUSES, "trash"}
    assert statuses["trash"] == statuses["checkout-draft"] == 1
    assert sum(not product.parent_id for product in shop.products.values()) == 31
    assert len({order.billing["email"] for order in shop.orders.values()}) == 75
    refunds = {(refund.full, refund.through_gateway) for order in shop.orders.values() for refund in order.refunds}
    assert refunds >= {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize("now", [datetime(2026, 11, 1, 7, 0, tzinfo=UTC), datetime(2027, 3, 14, 10, 30, tzinfo=UTC)])
def test_only_dates_follow_the_clock(now):
    def stories(shop):
        return [(o.id, o.status, o.billing, o.total, [line.name for line in o.items]) for o in shop.orders.values()]

    shop = seed_shop(now)
    assert stories(shop) == stories(seed_shop(NOW))
    placed = [order.created for order in shop.orders.values() if order.id > 1000]
    assert placed == sorted(placed)
    assert now - timedelta(days=120) < placed[0]
    assert max(note.created for order in shop.orders.values() for note in order.notes) <= now
