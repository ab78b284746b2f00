"""What all routes share: credentials, errors, paging and `_fields`."""

from datetime import datetime, timedelta

import pytest

from tests.support.api import pick, refused
from tests.support.goods import CURRENCIES


def test_credentials_are_refused_as_woocommerce_refuses_them(api, auth):
    cannot_view, bad_key = "woocommerce_rest_cannot_view", "woocommerce_rest_authentication_error"
    assert refused(api.get("orders", auth=None)) == (401, cannot_view)
    assert refused(api.get("orders", auth=("ck_unknown", "cs"))) == (401, cannot_view)
    assert refused(api.get("orders", auth=(auth("user")[0], "wrong"))) == (401, cannot_view)
    assert refused(api.get("orders", auth=(auth("key")[0], "cs_wrong"))) == (401, bad_key)
    assert api.post("orders/batch", json={}).json() == []
    assert refused(api.get("orders", auth=auth("no_role_key"))) == (403, cannot_view)
    assert api.get("orders", auth=auth("read_key")).status_code == 200
    assert refused(api.post("orders/batch", json={}, auth=auth("read_key"))) == (401, bad_key)


def test_a_key_counts_only_on_woocommerce_paths(api, auth, change):
    in_query = dict(zip(("consumer_key", "consumer_secret"), auth("key"), strict=True))
    assert api.get("orders", params=in_query, auth=None).status_code == 200
    assert refused(api.get("/")) == (401, "invalid_username")
    assert refused(api.get("/wp/v2/settings", params=in_query, auth=None)) == (401, "rest_forbidden")
    change("/wp/v2/settings", title="Tokyo Tents", timezone="Asia/Tokyo")
    index = api.get("/?_fields=name,timezone_string,gmt_offset", auth=None).json()
    assert index == {"name": "Tokyo Tents", "gmt_offset": 9, "timezone_string": "Asia/Tokyo"}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("per_page=101", "per_page must be between 1 (inclusive) and 100 (inclusive)"),
        ("per_page=ten", "per_page is not of type integer."),
        ("page=0", "page must be greater than or equal to 1"),
        ("after=2026-03-01", "Invalid date."),
        ("orderby=total", "orderby is not one of date, id, include, title, slug, and modified."),
    ],
)
def test_a_bad_argument_is_named_in_params(api, query, message):
    response = api.get(f"orders?{query}")
    assert refused(response) == (400, "rest_invalid_param")
    assert response.json()["data"]["params"] == {query.partition("=")[0]: message}


def test_unknown_ids_and_routes(api, mug, path):
    paths = [
        f"{kind}/99999999" for kind in ("orders", "products", "coupons", "customers", f"products/{mug}/variations")
    ]
    assert [api.get(each).status_code for each in paths] == [404] * 5
    assert [api.put(each, json={}).status_code for each in paths] == [400, 400, 400, 404, 404]
    assert refused(api.get("orders/abc")) == (404, "rest_no_route")
    assert api.post(f"{path}/notes", json={}).json()["data"]["params"] == ["note"]
    broken = api.put(path, content='{"status":', headers={"content-type": "application/json"})
    assert refused(broken) == (400, "rest_invalid_json")


def test_paging(api, mug, buy):
    ids = [buy("pending")["id"] for _ in range(5)]
    theirs = f"orders?product={mug}&orderby=id&per_page=2"
    second = api.get(f"{theirs}&page=2&after=2020-01-01T00:00:00")
    assert [order["id"] for order in second.json()] == [ids[2], ids[1]]
    assert pick(second.headers, "x-wp-total", "x-wp-totalpages") == ("5", "3")
    assert second.links.keys() == {"prev", "next"}
    assert api.ids("orders", product=mug, orderby="id", per_page=1, offset=2) == [ids[2]]
    assert api.get(f"{theirs}&page=99").headers["x-wp-total"] == "0"
    assert api.get(f"products?include={mug}&page=99").headers["x-wp-total"] == "1"


def test_fields_reach_into_objects_but_not_lists(api, order, path):
    brief = api.read(path, _fields="id,billing.email,line_items.name")
    assert brief.pop("_links")
    assert brief == {"id": order["id"], "billing": {"email": order["billing"]["email"]}}


def test_settings_change_what_the_store_reports(api, goods, change, buy):
    goods.set("general", **CURRENCIES["JPY"])
    settings = api.read("system_status", _fields="settings")["settings"]
    assert pick(settings, "currency", "currency_symbol", "number_of_decimals") == ("JPY", "&yen;", 0)
    order = buy("pending")
    assert pick(order, "currency", "total") == ("JPY", "43")
    change("/wp/v2/settings", timezone="Asia/Tokyo")
    in_tokyo = datetime.fromisoformat(order["date_created_gmt"]) + timedelta(hours=9)
    assert api.read(f"orders/{order['id']}")["date_created"] == in_tokyo.isoformat()
