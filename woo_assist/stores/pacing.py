"""Spreads routine work over rounds, so that what was added together is neither done together nor done late."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from math import ceil
from typing import TypeVar

T = TypeVar("T")

ROUND = timedelta(seconds=30)
LATE_A_ROUND = 10
"""Of what is overdue already, as after a night with no server."""


def opens_after(interval: timedelta) -> timedelta:
    """Work may be done in the last eighth of its interval."""
    return interval * 7 / 8


def share_of_round(work: Iterable[tuple[T, datetime]], now: datetime) -> list[T]:
    """Of work that may be done, each with its deadline, just enough of the most pressing for all to be in time."""
    by_deadline = sorted(work, key=lambda each: each[1])
    late = [item for item, deadline in by_deadline if deadline <= now]
    coming = by_deadline[len(late) :]
    share = ceil(sum(1 / max(1, (deadline - now) // ROUND) for _, deadline in coming))
    return late[:LATE_A_ROUND] + [item for item, _ in coming[:share]]
