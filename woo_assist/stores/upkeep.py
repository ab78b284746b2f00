"""Keeps each store's profile current."""

from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.stores.directory import StoreDirectory


async def refresh_profiles(db: Database, directory: StoreDirectory, clock: Clock) -> None: ...
