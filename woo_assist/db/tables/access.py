"""Accounts, grants and the audit log."""

from datetime import datetime

from sqlmodel import JSON, Field, SQLModel


class AccountRow(SQLModel, table=True):
    """Never deleted, only disabled, so that a name in the history always means one person."""

    __tablename__ = "account"

    name: str = Field(primary_key=True)
    role: str
    stores: list[str] | None = Field(default=None, sa_type=JSON)
    """The slugs granted. None is all stores."""
    password_hash: str | None = None
    enabled: bool = True
    created_at: datetime


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit"

    id: int | None = Field(default=None, primary_key=True)
    at: datetime = Field(index=True)
    actor: str
    action: str
    store: str | None = None
    subject: str = ""
    detail: str = ""
