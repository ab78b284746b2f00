"""A demo store from before there were store rules gets the ones that a new one starts with."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_STORE = sa.table("store", sa.column("slug"), sa.column("options", sa.JSON))
_RULES = {
    "dispatch_days": 2,
    "transit_days": 5,
    "lost_after_days": 10,
    "return_days": 30,
    "return_address": "Juniper Trail Supply, Returns\n18 Example Way\nTruckee, CA 96161",
    "return_instructions": (
        "Items must be unused and clean, with their tags on. If you would like a return label, reply and we will send "
        "one. It costs $6.50, which we take from a refund."
    ),
    "photo_wanted": False,
    "exchange_before_return": False,
    "bank_details": "Juniper Trail Supply\nExample Bank, routing number 000000000, account 0000 1234",
}


def upgrade() -> None:
    connection, is_demo = op.get_bind(), _STORE.c.slug == "demo"
    for options in connection.execute(sa.select(_STORE.c.options).where(is_demo)).scalars().all():
        connection.execute(_STORE.update().where(is_demo).values(options={"rules": _RULES} | options))
