"""What a user does to their own account."""

from woo_assist.access.actor import Who
from woo_assist.clock import Clock
from woo_assist.db.engine import Database


class AccountDesk:
    def __init__(self, db: Database, clock: Clock, who: Who) -> None: ...
