"""Days and times in a store's own zone."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Annotated, Literal, assert_never

from pydantic import AfterValidator

Period = Literal[
    "today",
    "yesterday",
    "this_week",
    "last_week",
    "this_month",
    "last_month",
    "last_7_days",
    "last_30_days",
    "this_year",
]

GmtTime = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]
"""A `_gmt` field, which the store sends with no offset."""


@dataclass(frozen=True)
class Days:
    """A run of whole days, both ends included."""

    first: date
    last: date

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def as_filter(self) -> dict[str, str]:
        """For the store's lists, whose bounds are in its own zone and both exclusive."""
        day = timedelta(days=1)
        return {"after": f"{self.first - day}T23:59:59", "before": f"{self.last + day}T00:00:00"}

    def days_earlier(self, count: int) -> "Days":
        return Days(self.first - timedelta(days=count), self.last - timedelta(days=count))

    def months_earlier(self, count: int) -> "Days":
        return Days(_months_earlier(self.first, count), _months_earlier(self.last, count))

    def __str__(self) -> str:
        return day_text(self.first) if self.first == self.last else f"{day_text(self.first)} to {day_text(self.last)}"


def period_days(period: Period | int, today: date, first_weekday: int) -> Days:
    """A number is that many days up to today. `first_weekday` counts from Monday as 0."""
    day = timedelta(days=1)
    week = today - (today.weekday() - first_weekday) % 7 * day
    month = today.replace(day=1)
    match period:
        case int():
            return Days(today - (period - 1) * day, today)
        case "today":
            return Days(today, today)
        case "yesterday":
            return Days(today - day, today - day)
        case "this_week":
            return Days(week, today)
        case "last_week":
            return Days(week - 7 * day, week - day)
        case "this_month":
            return Days(month, today)
        case "last_month":
            return Days((month - day).replace(day=1), month - day)
        case "last_7_days":
            return period_days(7, today, first_weekday)
        case "last_30_days":
            return period_days(30, today, first_weekday)
        case "this_year":
            return Days(month.replace(month=1), today)
    assert_never(period)


def _months_earlier(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - count, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def day_text(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def moment_text(moment: datetime) -> str:
    return f"{day_text(moment)}, {moment:%H:%M}"


def zoned_text(moment: datetime, zone: tzinfo) -> str:
    """With the zone named, for a time that may stand beside those of other stores."""
    there = moment.astimezone(zone)
    return f"{moment_text(there)} {there:%Z}"
