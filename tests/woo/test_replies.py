import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.hosts import BOM, FIREWALL_PAGE, MAINTENANCE_PAGE, PHP_NOTICE
from woo_assist.woo.errors import StoreBlocked, StoreBusy, StoreError, StoreRedirected, StoreRefused, StoreSilent
from woo_assist.woo.replies import read_reply, retry_after

ORDERS = [
    {"id": 7, "refunds": [], "note": 'left at the door [] {} ["x"]', "line_items": [{"id": 1, "meta": []}]},
    {"id": 8, "line_items": [{"id": 2}], "refunds": []},
]
NOISES = [
    BOM,
    PHP_NOTICE,
    BOM + PHP_NOTICE * 40,
    b"debug",
    b'array(1) {\n  ["id"]=>\n  array(0) {}\n}\n',
    b"Warning: [] operator not supported for strings in /srv/plugin.php on line 3\n" * 30,
]


def response(status=200, **headers):
    request = httpx.Request("GET", "https://shop.example/wp-json/wc/v3/orders?consumer_secret=cs_hush")
    return httpx.Response(status, headers={k.replace("_", "-"): v for k, v in headers.items()}, request=request)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("data", [ORDERS, ORDERS[0], []])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_read_past_noise(noise, data, indent):
    reply = read_reply(response(), noise + json.dumps(data, indent=indent).encode() + b"\n")
    assert (reply.data, reply.noisy) == (data, True)


@pytest.mark.parametrize("trailer", [b"\n<!-- cached in 0.2s -->", b'<!-- {"hit": 1} --><!-- [] -->', PHP_NOTICE])
@pytest.mark.parametrize("noise", [b"", PHP_NOTICE])
@pytest.mark.parametrize("data", [ORDERS, ORDERS[0]])
def test_json_is_read_before_a_trailer(noise, data, trailer):
    assert read_reply(response(), noise + json.dumps(data).encode() + trailer).data == data


@pytest.mark.parametrize("noise", [b"", *NOISES[:2]])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_cut_short_anywhere_is_an_error(noise, indent):
    whole = json.dumps(ORDERS, indent=indent).encode()
    for length in range(len(whole)):
        with pytest.raises(StoreError):
            read_reply(response(), noise + whole[:length])


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (json.dumps(ORDERS) + "[]", {}),
        ("<!DOCTYPE html><script>window.dataLayer = []", {}),
        ('[{"id": 7, <b>Notice</b> "refunds": []', {}),
        ("Notice: the query failed\n[]", {"x_wp_total": "12"}),
    ],
)
def test_brackets_at_the_end_of_something_else_are_not_an_empty_list(body, headers):
    with pytest.raises(StoreError):
        read_reply(response(**headers), body.encode())


def test_an_empty_list_after_printed_json_is_believed_when_the_total_agrees():
    assert read_reply(response(x_wp_total="0"), b'{"debug": 1}\n[]').data == []


@given(st.text('[]{}",: a1<>\\\n', max_size=30), st.sampled_from([200, 404, 500]))
def test_any_body_gives_data_or_a_store_error(text, status):
    try:
        reply = read_reply(response(status), text.encode())
    except StoreError as error:
        assert "<" not in str(error)
    else:
        assert status == 200
        assert reply.noisy or reply.data == json.loads(text)


def test_endless_nesting_is_a_store_error():
    with pytest.raises(StoreError):
        read_reply(response(), b"[" * 200_000)


def test_an_error_that_a_notice_left_with_status_200_is_still_a_refusal():
    error = {"code": "woocommerce_rest_cannot_view", "message": "Sorry.", "data": {"status": 401}}
    with pytest.raises(StoreRefused) as caught:
        read_reply(response(), PHP_NOTICE + json.dumps(error).encode())
    assert (caught.value.status, caught.value.may_have_written) == (401, False)


@pytest.mark.parametrize(("status", "page"), [(200, FIREWALL_PAGE), (403, FIREWALL_PAGE), (503, MAINTENANCE_PAGE)])
def test_a_web_page_is_blocked_by_the_host_and_none_of_it_is_passed_on(status, page):
    with pytest.raises(StoreBlocked, match=r"^Blocked by the host[^<]*$") as caught:
        read_reply(response(status), page.encode())
    assert caught.value.may_have_written == (status != 403)


@pytest.mark.parametrize(("status", "body"), [(200, b""), (500, b""), (504, b"<h1>Time-out</h1>"), (522, b"<html>")])
def test_no_answer_may_still_have_written(status, body):
    with pytest.raises(StoreSilent):
        read_reply(response(status), body)


def test_a_busy_store_is_said_plainly():
    with pytest.raises(StoreBusy, match=r"too many requests \(HTTP 429\). Try again in 5 minutes") as caught:
        read_reply(response(429, retry_after="300"), b'{"code": "x", "message": "y"}')
    assert not caught.value.may_have_written


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("Mon, 02 Mar 2026 10:00:09 GMT", 9),
        ("Mon Mar  2 10:00:09 2026", 9),
        ("Mon, 02 Mar 2026 09:00:00 GMT", 0),
        ("soon", None),
        ("-1", None),
    ],
)
def test_retry_after_is_seconds_or_a_date_by_the_hosts_clock(header, seconds):
    assert retry_after(response(503, retry_after=header, date="Mon, 02 Mar 2026 10:00:00 GMT")) == seconds


@pytest.mark.parametrize(
    ("location", "address", "words"),
    [
        (
            "https://www.shop.example/wp-json/wc/v3/orders?consumer_secret=cs_hush",
            "https://www.shop.example",
            "Connect",
        ),
        ("/en/wp-json/wc/v3/orders", "https://shop.example/en", "Connect"),
        ("https://me:cs_hush@new.example/", "https://new.example", "Connect"),
        ("/wp-json/wc/v3/orders/?consumer_secret=cs_hush", None, "permalinks"),
        ("/coming-soon/?from=cs_hush", None, "Blocked by the host"),
    ],
)
def test_a_redirect_names_an_address_only_if_the_store_is_there(location, address, words):
    with pytest.raises(StoreRedirected, match=words) as caught:
        read_reply(response(301, location=location), b"")
    assert caught.value.address == address
    assert (address or "") in str(caught.value)
    assert "cs_hush" not in str(caught.value) + caught.value.location
