"""A run's attempts added up, and two runs side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, comb
from statistics import mean, median

from woo_assist.errors import InvalidInput
from woo_assist.smoke.records import Attempt, TurnRecord
from woo_assist.telemetry.events import ScenarioScore
from woo_assist.values import JsonObject


@dataclass(frozen=True)
class Scores:
    attempts: Sequence[Attempt]
    """Without those that were skipped."""
    scenarios: Sequence[ScenarioScore]

    @classmethod
    def of(cls, attempts: Iterable[Attempt]) -> "Scores":
        scored = [attempt for attempt in attempts if not attempt.skipped]
        by_name: dict[str, list[Attempt]] = {}
        for attempt in scored:
            by_name.setdefault(attempt.scenario, []).append(attempt)
        return cls(scored, [_score(name, tries) for name, tries in by_name.items()])

    @property
    def repeats(self) -> int:
        """The most attempts that every scenario has had."""
        return min(score.attempts for score in self.scenarios)

    @property
    def turns(self) -> list[TurnRecord]:
        return [turn for attempt in self.attempts for turn in attempt.turns]

    @property
    def passes(self) -> int:
        return sum(attempt.passed for attempt in self.attempts)

    @property
    def readings(self) -> list[bool]:
        """For each ticket, whether the model read it right."""
        return [turn.read_right for turn in self.turns if turn.read_right is not None]

    @property
    def tokens(self) -> tuple[int, int] | None:
        return _tokens(self.turns)

    @property
    def median_seconds(self) -> float:
        return median(turn.seconds for turn in self.turns)

    @property
    def p95_seconds(self) -> float:
        seconds = sorted(turn.seconds for turn in self.turns)
        return seconds[ceil(0.95 * len(seconds)) - 1]

    def pass_all(self, k: int) -> float:
        """pass^k: the chance that k attempts at a scenario all pass, averaged over the scenarios."""
        return mean(comb(score.passes, k) / comb(score.attempts, k) for score in self.scenarios)

    def by_kind(self) -> dict[str, "Scores"]:
        kinds = dict.fromkeys(attempt.kind for attempt in self.attempts)
        return {kind: Scores.of(attempt for attempt in self.attempts if attempt.kind == kind) for kind in kinds}

    def as_json(self) -> JsonObject:
        prompt_tokens, completion_tokens = self.tokens or (None, None)
        return {
            "run": self.attempts[0].run,
            "model": self.attempts[0].model,
            "attempts": len(self.attempts),
            "passes": self.passes,
            "tickets": len(self.readings),
            "tickets_read_right": sum(self.readings),
            "pass_k": {str(k): self.pass_all(k) for k in range(1, self.repeats + 1)},
            "prompt_tokens": prompt_tokens,
            "completion_tokens": completion_tokens,
            "median_turn_seconds": self.median_seconds,
            "p95_turn_seconds": self.p95_seconds,
            "scenarios": [vars(score) for score in self.scenarios],
        }


@dataclass(frozen=True)
class Comparison:
    """Over the scenarios that both runs have, so that a different selection does not pass for a different score."""

    old: Scores
    new: Scores
    left_out: Sequence[str]

    @classmethod
    def of(cls, old: Sequence[Attempt], new: Sequence[Attempt]) -> "Comparison":
        first, second = ({score.name for score in Scores.of(run).scenarios} for run in (old, new))
        if not (shared := first & second):
            raise InvalidInput("The two runs have no scenario in common.")
        before, after = (Scores.of(attempt for attempt in run if attempt.scenario in shared) for run in (old, new))
        return cls(before, after, sorted(first ^ second))

    @property
    def better(self) -> list[tuple[ScenarioScore, ScenarioScore]]:
        return [(old, new) for old, new in self._pairs() if new.passes * old.attempts > old.passes * new.attempts]

    @property
    def worse(self) -> list[tuple[ScenarioScore, ScenarioScore]]:
        return [(old, new) for old, new in self._pairs() if new.passes * old.attempts < old.passes * new.attempts]

    def as_json(self) -> JsonObject:
        return {
            "old": self.old.as_json(),
            "new": self.new.as_json(),
            "better": [new.name for _, new in self.better],
            "worse": [new.name for _, new in self.worse],
            "left_out": list(self.left_out),
        }

    def _pairs(self) -> list[tuple[ScenarioScore, ScenarioScore]]:
        old = {score.name: score for score in self.old.scenarios}
        return [(old[new.name], new) for new in self.new.scenarios]


def _score(name: str, attempts: Sequence[Attempt]) -> ScenarioScore:
    turns = [turn for attempt in attempts for turn in attempt.turns]
    tokens, passes = _tokens(turns), sum(attempt.passed for attempt in attempts)
    return ScenarioScore(name, passes, len(attempts), sum(tokens) if tokens else None, sum(t.seconds for t in turns))


def _tokens(turns: Sequence[TurnRecord]) -> tuple[int, int] | None:
    """In and out. One turn with no count makes the sum unknown."""
    if any(turn.prompt_tokens is None or turn.completion_tokens is None for turn in turns):
        return None
    return sum(turn.prompt_tokens or 0 for turn in turns), sum(turn.completion_tokens or 0 for turn in turns)
