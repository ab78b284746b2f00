"""Every table, for migrations and for copying a database."""

from typing import Any

from sqlmodel import SQLModel
from sqlmodel.main import default_registry

from woo_assist.db.tables import (  # noqa: F401
    access,
    alerts,
    approvals,
    attention,
    buyers,
    conversations,
    extensions,
    inbox,
    mailboxes,
    refunds,
    settings,
    stores,
    telemetry,
    tickets,
)

METADATA = SQLModel.metadata
TABLES: dict[str, Any] = {str(mapper.class_.__tablename__): mapper.class_ for mapper in default_registry.mappers}
"""Each table's class, by its name."""
