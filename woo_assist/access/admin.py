"""What an admin does: users, settings and the audit log."""

from woo_assist.access.actor import Who
from woo_assist.clock import Clock
from woo_assist.db.engine import Database


class AdminDesk:
    def __init__(self, db: Database, clock: Clock, who: Who) -> None: ...
