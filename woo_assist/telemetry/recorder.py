"""Stores telemetry. A failure to record never fails the work that it describes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property

from sqlmodel import col, delete, insert

from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.ids import new_id
from woo_assist.db.tables.telemetry import EventRow, SmokeScoreRow, TurnSummaryRow
from woo_assist.telemetry.derive import Timeline, entries_of_turn, entry_of, summarise
from woo_assist.telemetry.events import Answerer, Event, FeedbackGiven, ScenarioScore, Scope, TurnFacts
from woo_assist.telemetry.kinds import Kind, to_ms
from woo_assist.telemetry.pins import Content, Version, version_of

log = logging.getLogger(__name__)


class Recorder:
    """Each method opens its own transaction, so call it outside any other, and off the event loop."""

    def __init__(self, db: Database, clock: Clock, content: Callable[[], Content]) -> None:
        self._db = db
        self._clock = clock
        self._content = content

    @cached_property
    def version(self) -> Version:
        return version_of(self._content())

    def record(self, scope: Scope, *events: Event) -> None:
        if not events:
            return
        with _never_failing(), self._db.write(durable=False) as session:
            connection = session.connection()
            if scope.turn_id and any(isinstance(event, FeedbackGiven) for event in events):
                of_turn = col(EventRow.turn_id) == scope.turn_id
                connection.execute(delete(EventRow).where(of_turn, col(EventRow.kind) == Kind.FEEDBACK))
            shared = self._stamp(self._clock()) | vars(scope)
            connection.execute(insert(EventRow), [shared | vars(entry_of(event)) for event in events])

    def record_turn(self, facts: TurnFacts, events: Timeline) -> None:
        """A whole turn, once it has ended: each event with its seconds since the start, `TurnEnded` last."""
        with _never_failing():
            entries = list(entries_of_turn(facts, events))
            shared = self._stamp(facts.started_at) | vars(facts.scope)
            shared |= {"answerer": facts.answerer, "model": facts.model if facts.answerer is Answerer.MODEL else None}
            turn_id = shared.pop("turn_id") or new_id()
            turn = shared | vars(summarise(facts, events, entries))
            turn |= {"id": turn_id, "extra_tools_version": facts.extra_tools_version}
            rows = [shared | vars(entry) | {"turn_id": turn_id} for entry in entries]
            with self._db.write(durable=False) as session:
                session.connection().execute(insert(TurnSummaryRow), turn)
                session.connection().execute(insert(EventRow), rows)

    def record_smoke_run(self, run_id: str, model: str | None, repeats: int, scores: Sequence[ScenarioScore]) -> None:
        """`model` is None where commands answered."""
        if not scores:
            return
        with _never_failing(), self._db.write() as session:
            shared = self._stamp(self._clock()) | {"run_id": run_id, "model": model, "repeats": repeats}
            rows = [shared | vars(score) | {"scenario": score.name} for score in scores]
            session.connection().execute(insert(SmokeScoreRow), rows)

    def _stamp(self, moment: datetime) -> dict[str, object]:
        version = self.version
        return {
            "at_ms": to_ms(moment),
            "prompt_version": version.prompt,
            "catalog_version": version.catalog,
            "stack": version.stack,
        }


@contextmanager
def _never_failing() -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("Telemetry could not be recorded.")
