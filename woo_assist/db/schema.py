"""Every table, for migrations and for copying a database."""

from sqlmodel import SQLModel

from woo_assist.db.tables import (  # noqa: F401
    access,
    alerts,
    approvals,
    attention,
    conversations,
    extensions,
    refunds,
    settings,
    stores,
    telemetry,
    tickets,
)

METADATA = SQLModel.metadata
