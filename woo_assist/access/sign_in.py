"""Sign-in sessions."""

from woo_assist.access.actor import Who
from woo_assist.clock import Clock
from woo_assist.db.engine import Database


class SignIns:
    def __init__(self, db: Database, clock: Clock) -> None: ...

    def who(self, token: str) -> Who:
        raise NotImplementedError

    def sweep(self) -> None:
        """Forget sign-ins and failed attempts that have run out."""
