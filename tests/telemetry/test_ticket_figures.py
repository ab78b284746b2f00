"""The report on tickets, from real work."""

from decimal import Decimal
from zoneinfo import ZoneInfo

from tests.support.approvals import propose
from tests.support.erasing import applied
from tests.support.pages import open_page
from tests.support.team import add_account, tune
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.retention import prune_events
from woo_assist.telemetry.selection import Selection


def report(team, user="admin", days=7, **filters):
    period = Period.ending_today(days, ZoneInfo("UTC"), team.services.clock())
    return team.as_user(user).telemetry.tickets(Selection(period, **filters))


def given(team, *arguments, **filters):
    return {(each.kind, each.currency): (each.count, each.amount) for each in report(team, *arguments, **filters).given}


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
