"""The report on tickets, from real work."""

from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from tests.support.approvals import propose
from tests.support.erasing import applied, dump
from tests.support.pages import open_page
from tests.support.team import add_account, tune
from tests.support.tickets import arrives, reads
from woo_assist.telemetry.measures import Share
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.retention import prune_events
from woo_assist.telemetry.selection import Selection
from woo_assist.telemetry.ticket_figures import DamagedProduct

ANN, JOSE = "ann@example.com", "jose.garcia@example.com"


@pytest.fixture
def environment(environment, endpoint):
    return environment.model_copy(update={"chat_url": endpoint.url, "chat_model": "m"})


def report(team, user="admin", days=7, **filters):
    period = Period.ending_today(days, ZoneInfo("UTC"), team.services.clock())
    return team.as_user(user).telemetry.tickets(Selection(period, **filters))


def given(team, *arguments, **filters):
    return {(each.kind, each.currency): (each.count, each.amount) for each in report(team, *arguments, **filters).given}


def test_tickets_count_once_each_and_outlast_erasing(team, endpoint, clock):
    inbox = team.as_user("agent").inbox
    tune(team, confirm_minutes=60)
    team.as_user("admin").stores.set_rules("shop", {"photo_wanted": "yes"})

    def read_as(*requests):
        endpoint.script(reads(*requests))

    # Asked for a photo, and then answered in other words when it writes again.
    mugs = {"kind": "damaged", "items": [{"sku": "MUG-ENAMEL", "quantity": 2}]}
    read_as(mugs)
    broken = inbox.add("The mugs of order 1042 broke", store="shop", sender=ANN)
    clock.advance(minutes=10)
    assert inbox.approve(broken.id).waiting_for == "customer"
    clock.advance(hours=5)
    arrives(team, "I have no camera. And one more thing.", ANN, joins=broken.id, channel="pasted")
    read_as(mugs, {"kind": "other"})
    inbox.prepare(broken.id)
    clock.advance(minutes=30)
    inbox.approve(broken.id, text="We will ring you.")

    read_as({"kind": "return"})
    misread = inbox.add("Where is order 1043?", store="shop", sender=JOSE)
    inbox.prepare(misread.id, requests=["delivery"])
    clock.advance(minutes=20)
    inbox.approve(misread.id)
    inbox.set_state(misread.id, "done")

    for state in ("done", "set_aside"):
        inbox.set_state(inbox.add("Thank you", store="shop", sender=JOSE, prepare=False).id, state)
    inbox.set_state(inbox.add("Thank you", store="demo", sender=JOSE, prepare=False).id, "done")

    found = report(team)
    assert (found.total.tickets, found.reasons) == (3, {"damaged": 1, "other": 1, "delivery": 1})
    assert (found.reply_time.p50, found.reply_time.p95) == (20 * 60_000, 30 * 60_000)
    [(reader, by_model), (staff, _)] = found.by_reader.items()
    assert (reader[0], bool(reader[1]), staff) == ("m", True, (None, None))
    assert (by_model.corrected, by_model.unedited) == (Share(1, 3), Share(2, 3))
    assert found.damaged == [DamagedProduct("shop", "MUG-ENAMEL", "Enamel Camp Mug", tickets=1, units=2)]
    assert (list(found.by_store), report(team, store="demo").total.tickets) == (["shop"], 1)

    stored = "".join(text for (table, _), text in dump(team).items() if table.startswith("telemetry")).lower()
    assert not any(each in stored for each in ("ann", "garc", '"1042"', "camera"))
    team.as_user("admin").erasure.erase(ANN)
    assert report(team) == found
    at = open_page(team, "telemetry", "viewer", query={"report": "Tickets"})
    assert [each.value for each in at.metric] == ["3", "20 min", "30 min", "66.7%", "33.3%"]


def test_what_was_given_away_counts_once_it_applies_and_outlasts_erasing(team, office, clock):
    admin = team.as_user("admin")
    applied(team, "refunds_request", order="1017", amount="5.10", reason="A hole")
    applied(team, "refunds_request", order="1043", amount="2.20", reason="Late")
    applied(team, "refunds_request", order=str(office.paid_order(currency="EUR")), amount="7", reason="Late")
    withdrawn = applied(team, "refunds_request", order=str(office.paid_order()), reason="A mistake")
    assert admin.approvals.approve(admin.approvals.undo(withdrawn.id).id).state == "applied"
    applied(team, "orders_create", for_order="1042", items=[{"sku": "MUG-ENAMEL", "quantity": 2}], reason="Broken")
    applied(team, "orders_create", for_order="1043", items=["MUG-ENAMEL"], reason="One more", free=False)
    applied(team, "coupons_create", code="sorry5", amount="5", kind="fixed_cart", email="ann@example.com")
    applied(team, "coupons_create", code="sorry10", amount="10", kind="percent")
    propose(admin.approvals, "coupons_create", code="unconfirmed", amount="50", kind="fixed_cart")
    expected = {
        ("refund", "USD"): (2, Decimal("7.30")),
        ("refund", "EUR"): (1, 7),
        ("replacement", "USD"): (1, 40),
        ("coupon", "USD"): (1, 5),
        ("percent_coupon", ""): (1, 0),
    }
    assert given(team) == expected
    admin.erasure.erase("ann@example.com")
    assert given(team) == given(team, store="shop") == expected
    add_account(team, "other", "viewer", ["demo"])
    assert given(team, "other") == given(team, "other", store="shop") == {}

    at = open_page(team, "telemetry", "viewer", query={"report": "Tickets"})
    assert list(at.dataframe[0].value["Worth"]) == ["€7.00", "$7.30", "$40.00", "$5.00", "–"]

    clock.advance(days=40)
    assert (given(team), given(team, days=90)) == ({}, expected)
    tune(team, event_retention_days=30)
    prune_events(team.services.db, clock)
    assert given(team, days=90) == {}
