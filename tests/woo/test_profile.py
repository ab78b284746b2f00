from datetime import UTC, datetime, timedelta

import pytest

from tests.support.toolbox import Toolbox
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.profile import StoreProfile

INDEX = "^/wp-json/$"


def test_the_profile_follows_the_stores_settings(shop):
    with Toolbox(shop.url, shop.user, shop.application_password) as box:
        box.api.put("wp/v2/settings", json={"title": "Tea & Co", "timezone": "Europe/Berlin", "start_of_week": 0})
        box.api.put("wc/v3/settings/general/woocommerce_currency", json={"value": "EUR"})
        box.refresh_profile()
    store = box.store
    assert (store.name, store.timezone, store.first_weekday, store.currency.code) == (
        "Tea & Co",
        "Europe/Berlin",
        6,
        "EUR",
    )


@pytest.mark.parametrize(
    ("name", "offset", "hours"),
    [("", "5.5", 5.5), (None, -3, -3), (False, "", 0), ("Mars/Base", 2, 2), ("Europe", 1, 1)],
)
def test_a_site_without_a_known_zone_goes_by_its_offset(toolbox, host, name, offset, hours):
    host.on("GET", INDEX).rewrite(lambda index: index | {"timezone_string": name, "gmt_offset": offset})
    toolbox.refresh_profile()
    assert toolbox.store.local(datetime(2026, 3, 1, tzinfo=UTC)).utcoffset() == timedelta(hours=hours)


def test_an_index_closed_to_visitors_is_read_with_an_application_password(shop, host):
    closed = {"code": "rest_not_logged_in", "message": "Members only."}
    host.on(when=lambda request: "authorization" not in request.headers).reply(401, closed)
    with Toolbox(shop.url, shop.user, shop.application_password) as box:
        assert box.store.timezone == "America/Los_Angeles"


def test_a_failure_of_analytics_does_not_pass_for_a_week_from_monday(toolbox, host):
    host.on("GET", "wc-analytics").reply(500, {"code": "internal_server_error", "message": "Critical error."})
    with pytest.raises(StoreRefused):
        toolbox.refresh_profile()


@pytest.mark.parametrize(
    ("version", "enough"), [("9.8.0", True), ("9.8-beta.1", True), ("10.0.2", True), ("9.7.9", False), ("", False)]
)
def test_versions_compare_as_numbers(version, enough):
    assert StoreProfile(name="", url="", version=version).at_least(9, 8) is enough
