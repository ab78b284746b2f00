from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from woo_assist.woo.store_time import period_days


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("yesterday", "31 Dec 2025"),
        ("this_week", "29 Dec 2025 to 1 Jan 2026"),
        ("last_month", "1 Dec 2025 to 31 Dec 2025"),
        ("last_30_days", "3 Dec 2025 to 1 Jan 2026"),
        ("this_year", "1 Jan 2026"),
    ],
)
def test_periods_on_new_years_day(period, expected):
    assert str(period_days(period, date(2026, 1, 1), 0)) == expected


@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)), st.integers(0, 6))
def test_weeks_start_on_the_stores_first_weekday(today, first_weekday):
    this, last = (period_days(period, today, first_weekday) for period in ("this_week", "last_week"))
    assert today in this
    assert (last.first.weekday(), len(last), (this.first - last.last).days) == (first_weekday, 7, 1)
