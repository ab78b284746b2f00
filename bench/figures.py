"""A row of the benchmark's table, and the ways of timing that the rows share."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    target: str = ""
    holds: bool | None = None


def table(figures: Iterable[Figure]) -> str:
    verdicts = {True: "Yes", False: "**No**", None: ""}
    rows = [f"| {f.work} | {f.measured} | {f.target} | {verdicts[f.holds]} |" for f in figures]
    return "\n".join(["| Work | Measured | Target | Holds |", "|---|---|---|---|", *rows])


def check(happened: object, complaint: object) -> None:
    """A figure for work that was not done would be worse than none."""
    if not happened:
        raise RuntimeError(f"The work did not happen as scripted: {complaint}")


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each contender gives one measurement a call. They take turns, and the first round only warms up."""
    names = list(contenders)
    taken: dict[str, list[float]] = {name: [] for name in names}
    for number in range(rounds + 1):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            taken[name].append(contenders[name]())
    return {name: statistics.median(values[1:]) for name, values in taken.items()}


def timed(work: Callable[[], object], timer: Callable[[], float] = time.perf_counter) -> float:
    start = timer()
    work()
    return timer() - start


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def against_alone(crowded: float, alone: float) -> str:
    return f"p95 {crowded / alone:.2f}× a turn alone ({crowded:.2f} s against {alone:.2f} s); none lost"


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def mb(size: float) -> str:
    return f"{size / 2**20:,.{1 if size < 10 * 2**20 else 0}f} MB"
