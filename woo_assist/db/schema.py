"""Every table, for migrations and for copying a database."""

from sqlmodel import SQLModel

from woo_assist.db.tables import access, approvals, conversations, extensions, settings, stores, telemetry, tickets  # noqa: F401

METADATA = SQLModel.metadata
