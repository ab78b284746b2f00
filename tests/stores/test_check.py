import asyncio
import ssl
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.hosts import BOM, HOME_PAGE, PHP_NOTICE
from tests.support.mail import self_signed
from tests.support.serving import serving
from tests.support.toolbox import TLS
from woo_assist.clock import utc_now
from woo_assist.stores.check import check_unsaved
from woo_assist.stores.report import Fault, Finding
from woo_assist.woo.connection import Credentials

pytestmark = pytest.mark.sqlite_is_enough

INDEX = "^/wp-json/$"
NO_ROUTE = {"code": "rest_no_route", "message": "No route was found.", "data": {"status": 404}}
KEY_REFUSED = {"code": "woocommerce_rest_authentication_error", "message": "Keine Leserechte.", "data": {"status": 401}}


@pytest.fixture
def check(shop):
    def run(key=shop.key, secret=shop.secret, in_query=False, url=shop.url, tls=TLS):
        return asyncio.run(check_unsaved(url, Credentials(key, secret, in_query), tls, utc_now))

    return run


def warnings(report):
    assert report.usable
    return [warning.fault for warning in report.warnings]


def namespaces(*names):
    return lambda host: host.on("GET", INDEX).rewrite(lambda index: index | {"namespaces": names})


def test_a_good_store_is_described_and_only_an_empty_batch_is_sent(check, host):
    report = check()
    assert dict(report.facts()) == {
        "WooCommerce": "10.9.1",
        "Time zone": "America/Los_Angeles",
        "Currency": "USD",
        "Also runs": "Fulfillments, Shipment Tracking, Subscriptions",
        "Access": "Read and write",
        "Analytics": "Analytics imports each order shortly after it changes.",
    }
    assert warnings(report) == []
    assert [(write.path, write.json) for write in host.writes] == [("/wp-json/wc/v3/orders/batch", {})]


HOST_FAULTS = {
    "stripped header": (lambda host: host.on().strip_authorization(), Fault.STRIPPED_AUTHORIZATION, "Authorization"),
    "redirect": (lambda host: host.on().redirect("https://www.shop.example"), Fault.REDIRECT, "www.shop.example. Conn"),
    "plain permalinks": (lambda host: host.on().plain_permalinks(), Fault.PLAIN_PERMALINKS, "Settings > Permalinks"),
    "no rewriting": (lambda host: host.on("GET", "wp-json").reply(404, "<p>"), Fault.PLAIN_PERMALINKS, "rewriting"),
    "firewall": (lambda host: host.on().firewall(), Fault.BLOCKED, "Blocked by the host"),
    "firewall with 200": (lambda host: host.on().firewall(200), Fault.BLOCKED, "Blocked by the host"),
    "firewall on the API": (lambda host: host.on("GET", "wp-json").firewall(), Fault.BLOCKED, "Blocked by the host"),
    "firewall on orders": (lambda host: host.on("GET", "orders").firewall(), Fault.BLOCKED, "Blocked by the host"),
    "maintenance": (lambda host: host.on().maintenance(), Fault.BLOCKED, "maintenance"),
    "sign-in page": (lambda host: host.on().reply(302, "", {"Location": "/login"}), Fault.BLOCKED, "sign-in"),
    "plugin": (
        lambda host: host.on("GET", "wc/v3").reply(401, {"code": "rest_cannot_access", "message": "Back soon."}),
        Fault.BLOCKED,
        "Back soon.",
    ),
    "gateway": (lambda host: host.on().reply(502, "<p>"), Fault.UNREACHABLE, "HTTP 502"),
    "other site": (lambda host: host.on().reply(404, HOME_PAGE), Fault.NOT_WOOCOMMERCE, "no WordPress"),
    "other API": (lambda host: host.on().reply(200, {"ok": True}), Fault.NOT_WOOCOMMERCE, "no WordPress"),
    "WordPress alone": (namespaces("wp/v2"), Fault.NOT_WOOCOMMERCE, "not active"),
    "ancient": (namespaces("wc/v1", "wc/v2"), Fault.TOO_OLD, "9.8 or later"),
    "old": (
        lambda host: host.on("GET", "system_status").rewrite(lambda was: was | {"environment": {"version": "9.7.1"}}),
        Fault.TOO_OLD,
        "runs 9.7.1",
    ),
    "closed index": (lambda host: host.on("GET", INDEX).reply(401, NO_ROUTE), Fault.CLOSED_INDEX, "security plugin"),
    "write-only key": (lambda host: host.on("GET", "wc/v3").reply(401, KEY_REFUSED), Fault.WRITE_ONLY_KEY, "not read"),
}


@pytest.mark.parametrize("name", HOST_FAULTS)
def test_each_fault_of_a_host_is_told_apart(check, host, shop, name):
    misbehave, fault, words = HOST_FAULTS[name]
    misbehave(host)
    problem = check().problem
    assert problem.fault is fault
    assert words in str(problem)
    assert "<" not in str(problem)
    assert not any(shop.key in request.query_string for request in host.requests)


def test_each_fault_of_credentials_is_told_apart(check, shop):
    assert "does not know this key" in check(key="ck_unknown").problem.text
    assert "does not know this key" in check(key="ck_unknown", in_query=True).problem.text
    assert "secret is wrong" in check(secret="cs_wrong").problem.text
    assert check(shop.user, "wrong").problem.fault is Fault.WRONG_PASSWORD
    assert check(shop.no_role_key, shop.no_role_secret).problem.fault is Fault.NO_ROLE


def test_every_fault_has_a_fix_of_its_own():
    assert len({Finding(fault=fault, text="").fix for fault in Fault}) == len(Fault)


def test_a_key_in_the_query_passes_a_host_that_strips_the_header(check, host):
    host.on().strip_authorization()
    assert check(in_query=True).can_write


def test_a_page_of_the_store_is_answered_with_its_home(check, shop):
    assert f"own address is {shop.url}." in check(url=f"{shop.url}/product/tent").problem.text


def test_a_site_that_is_no_store_is_sent_no_credentials(check, host):
    host.on().reply(404, HOME_PAGE)
    check()
    assert not any("authorization" in request.headers for request in host.requests)


def test_a_read_only_key_can_be_used(check, shop):
    report = check(shop.read_key, shop.read_secret)
    assert (warnings(report), report.can_write) == ([Fault.READ_ONLY], False)


def test_a_firewall_on_writes_is_not_taken_for_a_read_only_key(check, host):
    host.on("WRITE").firewall()
    report = check()
    assert (warnings(report), report.can_write) == ([Fault.WRITES_BLOCKED], None)


@pytest.mark.parametrize("noise", [BOM, PHP_NOTICE])
def test_noise_is_read_past_and_mentioned(check, host, noise):
    host.on().prefix(noise)
    report = check()
    assert (warnings(report), report.can_write) == ([Fault.NOISE], True)


def test_lists_without_totals_are_mentioned(check, host):
    async def bare(request, forward):
        return replace(await forward(request), headers={})

    host.on().do(bare)
    assert warnings(check()) == [Fault.NO_COUNTS]


def test_analytics_that_is_off_or_broken_does_not_fail_the_check(check, host):
    host.on("GET", "wc-analytics").reply(404, NO_ROUTE)
    report = check()
    assert (warnings(report), "switched off" in report.analytics) == ([], True)
    host.clear()
    host.on("GET", "wc-analytics").reply(500, "<h1>Critical error</h1>")
    assert warnings(check()) == [Fault.ANALYTICS_FAILED]


def test_analytics_that_is_behind_says_since_when(check, host):
    status = {"mode": "scheduled", "last_processed_date": "2026-03-01T06:00:00", "next_scheduled": None}
    host.on("GET", "imports/status").reply(200, status)
    assert "1 Mar 2026, 06:00" in check().analytics


def test_https_to_a_plain_port_says_so(check, shop):
    assert "does not answer in HTTPS" in check(url=shop.url.replace("http", "https")).problem.text


@contextmanager
def tls_site(path, address, days_left):
    """An HTTPS server that answers 404, with a self-signed certificate for `address`, saved at `path`."""
    context = self_signed(path, address, days_left)

    class NotFound(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    server = HTTPServer(("127.0.0.1", 0), NotFound)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with serving(server):
        yield f"https://127.0.0.1:{server.server_port}"


@pytest.mark.parametrize(
    ("address", "days_left", "trusted", "fault", "words"),
    [
        ("127.0.0.1", 1, False, Fault.BAD_CERTIFICATE, "signed certificate"),
        ("127.0.0.1", -1, True, Fault.BAD_CERTIFICATE, "expired"),
        ("127.0.0.2", 1, True, Fault.BAD_CERTIFICATE, "mismatch"),
        ("127.0.0.1", 1, True, Fault.NOT_WOOCOMMERCE, "no WordPress"),
    ],
)
def test_certificates_are_verified(check, tmp_path, address, days_left, trusted, fault, words):
    with tls_site(tmp_path / "site.pem", address, days_left) as url:
        tls = ssl.create_default_context(cafile=tmp_path / "site.pem") if trusted else TLS
        problem = check(url=url, tls=tls).problem
    assert problem.fault is fault
    assert words in problem.text
