"""What a row measures, the line of the table that it becomes, and the ways of timing that the rows share."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

Unit = Literal["time", "bytes", "cores", "times", "count"]


@dataclass(frozen=True)
class Figure:
    """Less is better."""

    work: str
    value: float
    unit: Unit = "time"
    limit: float | None = None


Rounds = Iterator[list[Figure]]
"""A row yields once when it is set up and warm, which is not counted, and then after each round."""


def medians(rounds: Sequence[list[Figure]]) -> dict[str, Figure]:
    taken: dict[str, list[Figure]] = {}
    for figure in (figure for figures in rounds for figure in figures):
        taken.setdefault(figure.work, []).append(figure)
    return {work: replace(all[0], value=statistics.median(each.value for each in all)) for work, all in taken.items()}


def head(commit: str | None) -> str:
    columns = ["Work", "Figure", "Target", "Holds", *([commit, "Ratio"] if commit else [])]
    return f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|"


def line(now: Figure, other: Figure | None) -> str:
    cells = [now.work, written(now.value, now.unit), "", ""]
    if now.limit is not None:
        cells[2:] = written(now.limit, now.unit), "Yes" if now.value <= now.limit else "**No**"
    if other:
        cells += [written(other.value, other.unit), f"{now.value / other.value:.2f}" if other.value else ""]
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
