import asyncio

import pytest

from tests.support.team import add_store
from tests.support.toolbox import Toolbox
from woo_assist.clock import utc_now
from woo_assist.stores import pacing
from woo_assist.stores.pacing import ROUND, opens_after, share_of_round
from woo_assist.stores.routine_checks import AFTER_AN_OUTAGE, CHECK_EVERY, refresh_profiles
from woo_assist.stores.status import ConnectionState

REVOKED = {"code": "woocommerce_rest_authentication_error", "message": "Consumer secret is invalid."}
OUTAGES = {
    "maintenance": lambda host: host.on().maintenance(),
    "firewall": lambda host: host.on().firewall(),
    "dropped": lambda host: host.on().drop(),
    "parked": lambda host: host.on().reply(404, "<h1>Not Found</h1>"),
    "redirect": lambda host: host.on().reply(302, "", {"Location": "/back-soon"}),
}


@pytest.fixture
def routine_check(console, connected, clock):
    """Runs a round on each of `servers` at once, after the given time has passed."""
    services = console.services
    connected.set_enabled("demo", False)

    async def rounds(servers):
        await asyncio.gather(*(refresh_profiles(services.db, services.directory, clock) for _ in range(servers)))

    def run(servers=1, **later):
        clock.advance(**later)
        services.background.run(rounds(servers))

    return run


def test_settings_are_followed_after_some_hours(routine_check, connected, shop):
    with Toolbox(shop.url, shop.user, shop.application_password) as box:
        box.api.put("wp/v2/settings", json={"timezone": "Asia/Tokyo"})
    routine_check(hours=5)
    assert connected.get("shop").profile.timezone == "America/Los_Angeles"
    routine_check(hours=1)
    assert connected.get("shop").profile.timezone == "Asia/Tokyo"


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_bars_no_store(routine_check, connected, host, outage):
    OUTAGES[outage](host)
    routine_check(hours=6)
    details = connected.details("shop")
    assert (details.state, details.why_ineligible, details.store.can_write) == (
        ConnectionState.NOT_ANSWERING,
        None,
        True,
    )


def test_a_failure_of_one_part_keeps_what_was_known_of_it(routine_check, connected, shop, host):
    with Toolbox(shop.url, shop.user, shop.application_password) as box:
        box.api.put("wp/v2/settings", json={"start_of_week": 0})
    connected.check("shop")
    host.on(path="batch|analytics").reply(502, "<h1>Bad Gateway</h1>")
    routine_check(hours=6)
    details = connected.details("shop")
    assert (details.store.can_write, details.store.profile.first_weekday, len(details.report.warnings)) == (True, 6, 2)


def test_a_revoked_key_bars_the_store_through_a_later_outage_until_it_works(routine_check, connected, host):
    host.on(path="wc/v3").reply(401, REVOKED)
    routine_check(hours=6)
    host.clear()
    routine_check(hours=1)
    assert not host.requests
    host.on().maintenance()
    routine_check(hours=5)
    assert "secret is wrong" in connected.why_ineligible("shop")
    host.clear()
    routine_check(hours=1)
    assert connected.why_ineligible("shop") is None


def test_a_store_that_was_down_at_an_admins_check_is_soon_let_back_in(routine_check, connected, host):
    host.on().maintenance()
    connected.check("shop")
    assert connected.why_ineligible("shop")
    host.clear()
    routine_check(minutes=30)
    assert connected.why_ineligible("shop") is None


def test_a_key_made_read_only_is_noticed(routine_check, connected, host):
    host.on("WRITE").reply(401, REVOKED)
    routine_check(hours=6)
    assert connected.details("shop").state is ConnectionState.READ_ONLY


def test_one_server_checks_each_store(routine_check, host):
    routine_check(servers=4, hours=6)
    assert len(host.writes) == 1


def test_a_round_takes_a_few_late_stores_in_use(routine_check, console, connected, shop, host, monkeypatch):
    monkeypatch.setattr(pacing, "LATE_A_ROUND", 2)
    for number in range(4):
        add_store(console, f"shop-{number}", shop)
    connected.remove("shop")
    connected.set_enabled("shop-0", False)
    routine_check(hours=7)
    assert len(host.writes) == 2
    routine_check(seconds=30)
    assert len(host.writes) == 3


def test_a_store_is_checked_before_its_time_is_up_and_again_soon_after_an_outage(routine_check, host):
    host.on().maintenance()
    routine_check(hours=5, minutes=30)
    assert host.requests
    host.clear()
    routine_check(minutes=25)
    assert not host.requests
    routine_check(minutes=3)
    assert host.requests


@pytest.mark.parametrize(("count", "interval", "most"), [(100, CHECK_EVERY, 2), (100, AFTER_AN_OUTAGE, 15)])
def test_what_was_added_together_is_spread_out_and_never_late(count, interval, most):
    now = utc_now()
    done = dict.fromkeys(range(count), now)
    for _ in range(3 * interval // ROUND):
        now += ROUND
        share = share_of_round([(n, at + interval) for n, at in done.items() if now - at >= opens_after(interval)], now)
        assert len(share) <= most and now - min(done.values()) <= interval
        done |= dict.fromkeys(share, now)
