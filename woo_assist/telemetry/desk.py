"""Reading telemetry."""

from collections.abc import Callable

from woo_assist.access.actor import Who
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.telemetry.pins import Content


class TelemetryDesk:
    def __init__(self, db: Database, clock: Clock, who: Who, content: Callable[[], Content]) -> None: ...
