from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import BigInteger, literal, select

from woo_assist.errors import InvalidInput
from woo_assist.telemetry.measures import Amount, Share, Spread, rounded
from woo_assist.telemetry.period import Period


@pytest.mark.parametrize("zone", ["America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_sql_finds_the_day_that_the_calendar_does(db, zone):
    """Santiago skips midnight itself, and Lord Howe moves by half an hour."""
    period = Period(date(2026, 1, 1), date(2026, 12, 31), ZoneInfo(zone))
    edges = [ms for slot in period.slots for ms in (slot.start_ms, slot.end_ms - 1)]
    moments = select(literal(edges[0], BigInteger).label("ms"))
    with db.read() as session:
        for half in (edges[:365], edges[365:]):
            ms = moments.union_all(*(select(literal(edge, BigInteger)) for edge in half)).subquery().c.ms
            found = session.connection().execute(select(ms, period.slot_of(ms))).all()
            assert len(found) == 366
            assert all(period.local(at).date() == period.first + timedelta(day) for at, day in found)


def test_today_is_the_zones_today():
    period = Period.ending_today(7, ZoneInfo("Pacific/Auckland"), datetime.fromisoformat("2026-06-01T13:00Z"))
    assert (period.first, period.last) == (date(2026, 5, 27), date(2026, 6, 2))


@pytest.mark.parametrize(("last", "why"), [(date(2025, 12, 31), "before it starts"), (date(2029, 1, 1), "at most 731")])
def test_an_impossible_period_says_why(last, why):
    with pytest.raises(InvalidInput, match=why):
        Period(date(2026, 1, 1), last, ZoneInfo("UTC"))


def test_times_are_rounded_to_what_the_screen_shows(db):
    shown = {7: 7, 99: 99, 344: 340, 995: 1_000, 1_249: 1_200, 1_250: 1_300, 12_500: 13_000, 629_999: 600_000}
    with db.read() as session:
        assert {ms: session.scalar(select(rounded(literal(ms)))) for ms in shown} == shown


def test_percentiles_are_nearest_rank():
    assert Spread.of(dict.fromkeys(range(1, 21), 1)) == Spread(20, 10, 19)
    assert Spread.of({None: 3}) == Spread(0, None, None)


def test_a_difference_is_clear_only_beyond_chance():
    assert Share(90, 100).clearly_differs(Share(79, 100))  # z = 2.15
    assert not Share(90, 100).clearly_differs(Share(81, 100))  # z = 1.81
    assert not Share(4, 4).clearly_differs(Share(0, 4))
    assert not Share(0, 0).clearly_differs(Share(50, 100))


def test_a_sum_is_compared_only_when_nine_turns_in_ten_are_known():
    assert Amount(500, unknown_turns=1).comparable(turns=10) == 500
    assert Amount(500, unknown_turns=1).comparable(turns=9) is None
