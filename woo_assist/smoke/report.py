"""Attempts, scores and comparisons as lines of text."""

from collections.abc import Iterator

from woo_assist.smoke.records import Attempt
from woo_assist.smoke.scores import Comparison, Scores


def attempt_lines(attempt: Attempt, repeat: int) -> Iterator[str]:
    name = f"{attempt.scenario} ({attempt.attempt} of {repeat})" if repeat > 1 else attempt.scenario
    if attempt.skipped:
        yield f"skip  {name}: {attempt.skipped}"
        return
    yield f"{'pass' if attempt.passed else 'FAIL'}  {name}, {sum(turn.seconds for turn in attempt.turns):.1f} s"
    if not attempt.passed:
        last = attempt.turns[-1]
        yield f"        Asked: {_shortened(last.said)}"
        yield f"        Reply: {_shortened(last.reply) or '(none)'}"
        yield from (f"        - {problem}" for problem in last.problems)


def summary_lines(scores: Scores) -> Iterator[str]:
    yield from _table(_rows(scores, scores.repeats))
    if any(turn.prompt_cut for turn in scores.turns):
        yield "The endpoint cut the prompt, so the model did not see all of it. Raise its context size, and run again."


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    repeats = min(comparison.old.repeats, comparison.new.repeats)
    old, new = _rows(comparison.old, repeats), _rows(comparison.new, repeats)
    yield from _table({"": "Old"} | old, {"": "New"} | new)
    for title, pairs in ("Better", comparison.better), ("Worse", comparison.worse):
        yield f"\n{title}: {len(pairs) or 'none'}"
        yield from (f"  {b.name}: {a.passes} of {a.attempts} → {b.passes} of {b.attempts}" for a, b in pairs)
    if comparison.left_out:
        yield f"\nLeft out, being in one run only: {', '.join(comparison.left_out)}"


def _rows(scores: Scores, repeats: int) -> dict[str, str]:
    first = scores.attempts[0]
    return {
        "Model": str(first.model),
        "Prompt, catalog": f"{first.prompt_version}, {first.catalog_version}",
        "Store": first.store + (", read-only" if first.read_only else ""),
        "Attempts passed": _passed(scores),
        **{f"  {kind}": _passed(part) for kind, part in scores.by_kind().items()},
        **({"Tickets read right": f"{sum(read)} of {len(read)}"} if (read := scores.readings) else {}),
        **{f"pass^{k}": f"{scores.pass_all(k):.1%}" for k in sorted({1, repeats})},
        "Tokens": "{:,} in, {:,} out".format(*scores.tokens) if scores.tokens else "not reported",
        "Seconds a turn": f"median {scores.median_seconds:.1f}, p95 {scores.p95_seconds:.1f}",
    }


def _passed(scores: Scores) -> str:
    return f"{scores.passes} of {len(scores.attempts)}"


def _table(*columns: dict[str, str]) -> Iterator[str]:
    cells = [list(columns[0]), *([column.get(label, "") for label in columns[0]] for column in columns)]
    widths = [max(map(len, column)) for column in cells]
    for row in zip(*cells, strict=True):
        yield "   ".join(map(str.ljust, row, widths)).rstrip()


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 300 else f"{line[:299]}…"
