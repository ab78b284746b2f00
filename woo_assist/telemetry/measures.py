"""The three kinds of figure: a share, a spread of times, and a sum that may be incomplete."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, case


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @property
    def rate(self) -> float | None:
        return self.part / self.whole if self.whole else None

    def clearly_differs(self, other: Self) -> bool:
        """Whether a two-proportion z-test rules out chance at 95%. It needs five expected cases of each kind."""
        if self.rate is None or other.rate is None:
            return False
        pooled = (self.part + other.part) / (self.whole + other.whole)
        if min(self.whole, other.whole) * min(pooled, 1 - pooled) < 5:
            return False
        error = math.sqrt(pooled * (1 - pooled) * (1 / self.whole + 1 / other.whole))
        return abs(self.rate - other.rate) > 1.96 * error


@dataclass(frozen=True)
class Spread:
    """Nearest-rank percentiles in milliseconds, as `rounded` leaves them. None where nothing was timed."""

    count: int = 0
    p50: int | None = None
    p95: int | None = None

    @classmethod
    def of(cls, counts: Mapping[int | None, int]) -> Self:
        """From how often each time occurred."""
        timed = sorted((ms, count) for ms, count in counts.items() if ms is not None)
        total = sum(count for _, count in timed)

        def percentile(percent: int) -> int | None:
            reached = 0
            for ms, count in timed:
                reached += count
                if reached * 100 >= total * percent:
                    return ms
            return None

        return cls(total, percentile(50), percentile(95))


Histogram = Counter[int | None]


def rounded(ms: ColumnElement[int]) -> ColumnElement[int]:
    """A time as the screen shows it, so that SQL can count equal times and hand back hundreds of rows, not all.

    Rounding keeps order, so a percentile of the rounded times is the true percentile, rounded.
    """
    steps = {1_000: 10, 10_000: 100, 600_000: 1_000}
    branches = ((ms < limit, (ms + step // 2) // step * step) for limit, step in steps.items())
    return case((ms < 100, ms), *branches, else_=(ms + 30_000) // 60_000 * 60_000)


@dataclass(frozen=True)
class Amount:
    known: float = 0
    unknown_turns: int = 0
    """Turns and one-shot calls whose share of it is not known. If there are any, `known` is only a lower bound."""

    def __add__(self, other: Self) -> "Amount":
        return Amount(self.known + other.known, self.unknown_turns + other.unknown_turns)

    def comparable(self, turns: int) -> float | None:
        """The known part, if it covers nine turns in ten. Every real week has a stopped turn, which has no usage."""
        return self.known if self.unknown_turns * 10 <= turns else None
