"""What all routes share: credentials, errors, paging and `_fields`."""

import pytest


def refusal(response):
    return response.status_code, response.json()["code"]


def test_credentials_are_refused_as_woocommerce_refuses_them(store, api):
    cannot_view, bad_key = "woocommerce_rest_cannot_view", "woocommerce_rest_authentication_error"
    assert refusal(api.get("orders", auth=None)) == (401, cannot_view)
    assert refusal(api.get("orders", auth=("ck_unknown", "cs"))) == (401, cannot_view)
    assert refusal(api.get("orders", auth=(store.user, "wrong"))) == (401, cannot_view)
    assert refusal(api.get("orders", auth=(store.key, "cs_wrong"))) == (401, bad_key)
    assert refusal(api.get("orders", auth=(store.no_role_key, store.no_role_secret))) == (403, cannot_view)
    read_only = store.read_key, store.read_secret
    assert api.get("orders", auth=read_only).status_code == 200
    assert refusal(api.post("orders/batch", json={}, auth=read_only)) == (401, bad_key)
    assert api.post("orders/batch", json={}).json() == []


def test_a_key_counts_only_on_woocommerce_paths(store, api):
    in_query = {"consumer_key": store.key, "consumer_secret": store.secret}
    assert api.get("orders", params=in_query, auth=None).status_code == 200
    assert refusal(api.get("/")) == (401, "invalid_username")
    assert refusal(api.get("/wp/v2/settings", params=in_query, auth=None)) == (401, "rest_forbidden")
    index = api.get("/?_fields=name,timezone_string,gmt_offset", auth=None).json()
    assert index == {"name": "Juniper Trail Supply (demo)", "gmt_offset": -7, "timezone_string": "America/Los_Angeles"}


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
    assert refusal(response) == (400, "rest_invalid_param")
    assert response.json()["data"]["params"] == {query.partition("=")[0]: message}


def test_unknown_ids_and_routes(api):
    paths = ["orders/9", "products/9", "coupons/9", "customers/999", "products/108/variations/9"]
    assert [api.get(path).status_code for path in paths] == [404] * 5
    assert [api.put(path, json={}).status_code for path in paths] == [400, 400, 400, 404, 404]
    assert refusal(api.get("orders/abc")) == (404, "rest_no_route")
    assert api.post("orders/1042/notes", json={}).json()["data"]["params"] == ["note"]
    broken = api.put("orders/1042", content='{"status":', headers={"content-type": "application/json"})
    assert refusal(broken) == (400, "rest_invalid_json")


def test_paging(api):
    second = api.get("orders?per_page=2&page=2&after=2020-01-01T00:00:00")
    assert [order["id"] for order in second.json()] == [1397, 1396]
    assert (second.headers["x-wp-total"], second.headers["x-wp-totalpages"]) == ("398", "199")
    assert second.links.keys() == {"prev", "next"}
    assert api.ids("orders", per_page=1, offset=2) == [1397]
    assert api.get("orders?page=99").headers["x-wp-total"] == "0"
    assert api.get("products?page=99").headers["x-wp-total"] == "30"


def test_fields_reach_into_objects_but_not_lists(api):
    order = api.read("orders/1042", _fields="id,billing.email,line_items.name")
    assert order.pop("_links")
    assert order == {"id": 1042, "billing": {"email": "ann@example.com"}}


def test_settings_change_what_the_store_reports(store, api):
    for name, value in {"currency": "JPY", "price_num_decimals": "0"}.items():
        api.change(f"settings/general/woocommerce_{name}", value=value)
    settings = api.read("system_status")["settings"]
    assert (settings["currency"], settings["currency_symbol"], settings["number_of_decimals"]) == ("JPY", "&#165;", 0)
    order = api.create("orders", line_items=[{"product_id": 101, "quantity": 2}])
    assert (order["currency"], order["total"]) == ("JPY", "43")
    api.put("/wp/v2/settings", json={"timezone": "Asia/Tokyo"}, auth=(store.user, store.application_password))
    assert api.read(f"orders/{order['id']}")["date_created"] == "2026-03-19T05:00:00"
