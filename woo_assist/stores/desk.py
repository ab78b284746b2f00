"""Listing and managing stores."""

from woo_assist.access.actor import Who
from woo_assist.background import Background
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.stores.directory import StoreDirectory


class StoresDesk:
    def __init__(
        self, db: Database, directory: StoreDirectory, background: Background, clock: Clock, who: Who
    ) -> None: ...
