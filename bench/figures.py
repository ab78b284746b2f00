"""What a row measures, the line of the table that it becomes, and the ways of timing that the rows share."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

HEAD = "| Work | 0.1.0 | Now | Ratio | Target | Holds |\n|---|---|---|---|---|---|"

Unit = Literal["time", "bytes", "cores", "times", "count"]


@dataclass(frozen=True)
class Figure:
    """Less is better."""

    work: str
    value: float
    unit: Unit = "time"
    limit: float | None = None
    ratio_limit: float | None = 1.1
    """Against release 0.1.0. None where the work is not ours, or not the same."""


Rounds = Iterator[list[Figure]]
"""A row yields once when it is set up and warm, which is not counted, and then after each round."""


def medians(rounds: Sequence[list[Figure]]) -> dict[str, Figure]:
    taken: dict[str, list[Figure]] = {}
    for figure in (figure for figures in rounds for figure in figures):
        taken.setdefault(figure.work, []).append(figure)
    return {work: replace(all[0], value=statistics.median(each.value for each in all)) for work, all in taken.items()}


def line(now: Figure, release: Figure | None) -> str:
    ratio = now.value / release.value if release and release.value else None
    targets = {}
    if now.limit is not None:
        targets[written(now.limit, now.unit)] = now.value <= now.limit
    if now.ratio_limit is not None and ratio is not None:
        targets[f"a ratio of {now.ratio_limit:g}"] = ratio <= now.ratio_limit
    cells = [
        now.work,
        written(release.value, release.unit) if release else "",
        written(now.value, now.unit),
        "" if ratio is None else f"{ratio:.2f}",
        f"At most {', and '.join(targets)}" if targets else "",
        ("Yes" if all(targets.values()) else "**No**") if targets else "",
    ]
    return f"| {' | '.join(cells)} |"


def written(value: float, unit: Unit) -> str:
    match unit:
        case "time":
            return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{1 if value < 0.1 else 0}f} ms"
        case "bytes":
            return f"{value / 2**20:,.0f} MB" if value >= 2**20 else f"{value / 2**10:.0f} KB"
        case "cores":
            return f"{value:.{1 if value < 0.1 else 0}%} of a core"
        case "times":
            return f"{value:.2f}×"
        case "count":
            return f"{value:,.0f}"


def check(happened: object, complaint: object) -> None:
    """A figure for work that was not done would be worse than none."""
    if not happened:
        raise RuntimeError(f"The work did not happen as scripted: {complaint}")


def timed(work: Callable[[], object], timer: Callable[[], float] = time.perf_counter) -> float:
    start = timer()
    work()
    return timer() - start


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
