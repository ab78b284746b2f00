"""Connects the demo store on a first start."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from woo_assist.access.actor import DEMO
from woo_assist.background import Background
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.stores import StoreRow
from woo_assist.stores.check import check_store
from woo_assist.stores.directory import StoreDirectory
from woo_assist.stores.status import keep_report


def connect_demo_store(db: Database, directory: StoreDirectory, background: Background, clock: Clock) -> bool:
    """False if it was connected already."""
    with db.read() as session:
        if session.get(StoreRow, DEMO):
            return False
    row = StoreRow(slug=DEMO, url="")
    keep_report(row, background.run(check_store(directory.connection(row), clock)))
    with suppress(IntegrityError), db.write() as session:
        session.add(row)
    return True
