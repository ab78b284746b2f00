"""What a report is asked for. A query's `card_id` holds all of it, so the card can be shown in any later turn."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from typing import cast, get_args

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import MAX_PER_PAGE
from woo_assist.woo.analytics import Interval
from woo_assist.woo.store_time import Days, Period

# A year by day fits, in four requests to the store and in what a model may be sent.
MAX_BUCKETS = 370

_DAYS_IN: dict[Interval, float] = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
_RANGE = r"(\d{4}-\d\d-\d\d)_(\d{4}-\d\d-\d\d)"
_SALES = re.compile(rf"sales_{_RANGE}_({'|'.join(get_args(Interval))})(?:_vs_{_RANGE})?")
_TOP = re.compile(rf"top_{_RANGE}_([1-9]\d?)")


@dataclass(frozen=True)
class SalesQuery:
    days: Days
    interval: Interval
    earlier: Days | None = None

    def __post_init__(self) -> None:
        longest = max(len(self.days), len(self.earlier or self.days))
        if longest / _DAYS_IN[self.interval] > MAX_BUCKETS:
            raise ToolError(
                f"{self.days} by {self.interval} is more than {MAX_BUCKETS} intervals. Use a longer interval.",
                Failure.BAD_ARGUMENTS,
            )

    @property
    def card_id(self) -> str:
        return f"sales_{_range(self.days)}_{self.interval}" + (f"_vs_{_range(self.earlier)}" if self.earlier else "")


@dataclass(frozen=True)
class TopQuery:
    days: Days
    count: int

    @property
    def card_id(self) -> str:
        return f"top_{_range(self.days)}_{self.count}"


def read_card_id(card_id: str) -> SalesQuery | TopQuery:
    try:
        if match := _SALES.fullmatch(card_id):
            earlier = _days(match[4], match[5]) if match[4] else None
            return SalesQuery(_days(match[1], match[2]), cast(Interval, match[3]), earlier)
        if match := _TOP.fullmatch(card_id):
            return TopQuery(_days(match[1], match[2]), min(int(match[3]), MAX_PER_PAGE))
    except ValueError:
        pass
    raise ToolError(f"{card_id} is not the card_id of a sales or top sellers result.", Failure.BAD_ARGUMENTS)


def natural_interval(days: Days) -> Interval:
    limits: dict[Interval, int] = {"hour": 1, "day": 92, "week": 366, "month": 3660}
    return next((interval for interval, limit in limits.items() if len(days) <= limit), "year")


def previous_period(days: Days, period: Period | int | None) -> Days:
    """As on the Analytics screen: a week, month or year so far is set against the same part of the one before."""
    if period == "this_week":
        return days.days_earlier(7)
    if period in ("this_month", "this_year"):
        return days.months_earlier(1 if period == "this_month" else 12)
    return days.days_earlier(len(days))


def previous_year(days: Days, period: Period | int | None) -> Days:
    earlier = days.months_earlier(12)
    if period != "last_month":
        return earlier
    # February may have been a day longer.
    return Days(earlier.first, earlier.last.replace(day=monthrange(earlier.last.year, earlier.last.month)[1]))


def _range(days: Days) -> str:
    return f"{days.first}_{days.last}"


def _days(first: str, last: str) -> Days:
    if first > last:
        raise ValueError("the days are reversed")
    return Days(date.fromisoformat(first), date.fromisoformat(last))
