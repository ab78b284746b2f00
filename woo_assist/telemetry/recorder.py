"""Stores telemetry. A failure to record never fails the work that it describes."""

from collections.abc import Sequence

from woo_assist.agent.events import TurnEvent
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.telemetry.events import Event, Scope, TurnFacts


class Recorder:
    """Each method opens its own transaction, so call it outside any other, and off the event loop."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    def record(self, scope: Scope, *events: Event) -> None:
        pass

    def record_turn(self, facts: TurnFacts, events: Sequence[tuple[float, TurnEvent]]) -> None:
        """A whole turn, once it has ended: each event with its seconds since the start, `TurnEnded` last."""
        pass
