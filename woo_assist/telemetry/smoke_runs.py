"""The scores of smoke runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from sqlmodel import col, select

from woo_assist.clock import from_ms
from woo_assist.db.tables.telemetry import SmokeScoreRow
from woo_assist.telemetry.events import ScenarioScore
from woo_assist.telemetry.measures import Share
from woo_assist.telemetry.pins import Version
from woo_assist.telemetry.selection import Query


@dataclass(frozen=True)
class SmokeRun:
    id: str
    at: datetime
    model: str | None
    version: Version
    repeats: int
    scores: Sequence[ScenarioScore]

    @property
    def passed(self) -> Share:
        return Share(sum(score.passes for score in self.scores), sum(score.attempts for score in self.scores))

    @property
    def tokens(self) -> int | None:
        counts = [score.tokens for score in self.scores if score.tokens is not None]
        return sum(counts) if len(counts) == len(self.scores) else None

    @property
    def seconds(self) -> float:
        return sum(score.seconds for score in self.scores)


def smoke_runs(query: Query) -> list[SmokeRun]:
    """Newest first. A run whose store was not recorded is shown only to those who see every store."""
    selection, at_ms, store = query.selection, col(SmokeScoreRow.at_ms), col(SmokeScoreRow.store)
    statement = select(SmokeScoreRow).where(at_ms >= query.span.start_ms, at_ms < query.span.end_ms)
    if query.stores is not None:
        statement = statement.where(store.in_(sorted(query.stores)))
    if selection.store:
        statement = statement.where(store == selection.store)
    rows = query.session.exec(statement.order_by(at_ms.desc(), SmokeScoreRow.run_id, SmokeScoreRow.scenario))
    runs = [_run(list(scores)) for _, scores in groupby(rows, lambda row: row.run_id)]
    return [run for run in runs if selection.model in (None, run.model) and selection.version in (None, run.version)]


def _run(rows: Sequence[SmokeScoreRow]) -> SmokeRun:
    first = rows[0]
    version = Version(first.prompt_version, first.catalog_version, first.stack)
    scores = [ScenarioScore(row.scenario, row.passes, row.attempts, row.tokens, row.seconds) for row in rows]
    return SmokeRun(first.run_id, from_ms(first.at_ms), first.model, version, first.repeats, scores)
