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
from woo_assist.stores.rules import StoreRules
from woo_assist.stores.status import keep_report

DEMO_RULES = StoreRules(
    dispatch_days=2,
    transit_days=5,
    lost_after_days=10,
    return_days=30,
    return_address="Juniper Trail Supply, Returns\n18 Example Way\nTruckee, CA 96161",
    return_instructions=(
        "Items must be unused and clean, with their tags on. If you would like a return label, reply and we will send "
        "one. It costs $6.50, which we take from a refund."
    ),
    photo_wanted=False,
    exchange_before_return=False,
    bank_details="Juniper Trail Supply\nExample Bank, routing number 000000000, account 0000 1234",
)


def connect_demo_store(db: Database, directory: StoreDirectory, background: Background, clock: Clock) -> bool:
    """False if it was connected already."""
    with db.read() as session:
        if session.get(StoreRow, DEMO):
            return False
    row = StoreRow(slug=DEMO, url="", options={"rules": DEMO_RULES.model_dump()})
    keep_report(row, background.run(check_store(directory.connection(row), clock)))
    with suppress(IntegrityError), db.write() as session:
        session.add(row)
    return True
