"""Deletes telemetry that is older than the retention period."""

from woo_assist.clock import Clock
from woo_assist.db.engine import Database


def prune_events(db: Database, clock: Clock) -> None: ...
