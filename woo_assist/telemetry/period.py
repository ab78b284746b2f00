"""A run of days in one time zone, cut into the days or hours that a chart shows."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any, Self
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, case

from woo_assist.clock import DAY_MS, HOUR_MS, from_ms, to_ms
from woo_assist.errors import InvalidInput

LONGEST_DAYS = 731


@dataclass(frozen=True)
class Span:
    start_ms: int
    end_ms: int
    """The first moment that is not in it."""


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    zone: ZoneInfo

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise InvalidInput(f"The period ends on {self.last}, before it starts on {self.first}.")
        if self.days > LONGEST_DAYS:
            raise InvalidInput(f"A period can be at most {LONGEST_DAYS} days long, and this one has {self.days}.")

    @classmethod
    def ending_today(cls, days: int, zone: ZoneInfo, now: datetime) -> Self:
        today = now.astimezone(zone).date()
        return cls(today - timedelta(days - 1), today, zone)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def is_hourly(self) -> bool:
        return self.days <= 2

    @property
    def span(self) -> Span:
        return Span(self._midnight(0), self._midnight(self.days))

    def span_before(self, now: datetime) -> Span:
        """As many days before. It stops at the same time of day, or every morning would look like a slump."""
        same_time = to_ms(now.astimezone(self.zone) - timedelta(self.days))
        return Span(self._midnight(-self.days), min(self._midnight(0), same_time))

    @cached_property
    def slots(self) -> tuple[Span, ...]:
        if self.is_hourly:
            edges = [*range(self.span.start_ms, self.span.end_ms, HOUR_MS), self.span.end_ms]
        else:
            edges = [self._midnight(day) for day in range(self.days + 1)]
        return tuple(Span(start, end) for start, end in pairwise(edges))

    def local(self, ms: int) -> datetime:
        return from_ms(ms).astimezone(self.zone)

    def slot_of(self, at_ms: ColumnElement[int]) -> ColumnElement[int]:
        """A moment's place in `slots`, in SQL. It is a division, begun again after each day of 23 or 25 hours."""
        usual = HOUR_MS if self.is_hourly else DAY_MS
        branches: list[tuple[ColumnElement[bool], Any]] = []
        regular = (at_ms - self.span.start_ms) // usual
        for number, slot in enumerate(self.slots):
            if slot.end_ms - slot.start_ms != usual:
                branches += [(at_ms < slot.start_ms, regular), (at_ms < slot.end_ms, number)]
                regular = (at_ms - slot.end_ms) // usual + number + 1
        return case(*branches, else_=regular) if branches else regular

    def _midnight(self, days_on: int) -> int:
        return to_ms(datetime.combine(self.first + timedelta(days_on), time(), self.zone))
