"""The misbehaving host does what other tests count on."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.hosts import BOM

COMPLETE = {"status": "completed"}


def status(api):
    return api.read("orders/1042")["status"]


def test_it_records_requests(host, api):
    api.read("orders", search="a+b")
    api.put("orders/1042", json=COMPLETE)
    assert host.requests[0].query == {"search": "a+b"}
    assert [(write.path, write.json) for write in host.writes] == [("/wp-json/wc/v3/orders/1042", COMPLETE)]


def test_rules_match_and_run_out(host, api):
    host.on("GET", "/orders").once().rate_limit(retry_after=3)
    blocked = host.on("WRITE").firewall()
    assert api.get("products").status_code == 200
    assert api.get("orders").headers["retry-after"] == "3"
    assert api.put("orders/1042", json=COMPLETE).status_code == 403
    assert status(api) == "processing"
    blocked.remove()
    assert api.put("orders/1042", json=COMPLETE).status_code == 200


def test_rules_combine(host, api):
    host.on().prefix(BOM)
    host.on().strip_authorization()
    response = api.get("orders")
    assert (response.status_code, response.content[:3]) == (401, BOM)


def test_plain_permalinks(host, api):
    host.on().plain_permalinks()
    assert api.get("orders").status_code == 301
    assert api.get("orders", follow_redirects=True).text.startswith("<!DOCTYPE")
    assert api.read("orders/1042", rest_route="/wc/v3/orders/1042")["id"] == 1042


def test_a_subfolder(store, host, api):
    host.on().subfolder("/shop")
    assert api.get("orders").status_code == 404
    api.root = f"{store.url}/shop/wp-json"
    assert api.get("/", auth=None).json()["url"] == f"{store.url}/shop"
    assert status(api) == "processing"


def test_a_cache_is_passed_only_by_a_new_url(host, api):
    host.on().cache()
    status(api)
    api.put("orders/1042", json=COMPLETE)
    assert (status(api), api.read("orders/1042", fresh=1)["status"]) == ("processing", "completed")


def test_a_write_that_times_out_lands_on_release(host, api):
    late = host.on("PUT").time_out()
    assert api.put("orders/1042", json=COMPLETE).status_code == 504
    assert status(api) == "processing"
    late.release()
    assert status(api) == "completed"


@pytest.mark.parametrize(("apply", "after"), [(True, "completed"), (False, "processing")])
def test_a_dropped_connection(host, api, apply, after):
    host.on("PUT").drop(apply=apply)
    with pytest.raises(httpx.TransportError):
        api.put("orders/1042", json=COMPLETE)
    assert status(api) == after


def test_an_ignored_write(host, api):
    host.on("WRITE").ignore_write()
    assert api.change("orders/1042", **COMPLETE)["status"] == "processing"
    assert api.create("orders/batch", update=[{"id": 1042, **COMPLETE}])["update"][0]["status"] == "processing"


@pytest.mark.parametrize(("hold", "meanwhile"), [("hold_before", "processing"), ("hold_after", "completed")])
def test_a_held_write(host, api, hold, meanwhile):
    gate = getattr(host.on("PUT"), hold)()
    with ThreadPoolExecutor() as pool:
        write = pool.submit(api.change, "orders/1042", **COMPLETE)
        gate.wait()
        assert (status(api), write.done(), host.peak_concurrency) == (meanwhile, False, 2)
        gate.release()
        assert write.result()["status"] == "completed"


def test_the_store_stops_with_a_request_still_held(store, host, api):
    gate = host.on("PUT").hold_before()
    with ThreadPoolExecutor() as pool:
        write = pool.submit(api.change, "orders/1042", **COMPLETE)
        gate.wait()
        store.stop()
        assert isinstance(write.exception(), httpx.TransportError)
