"""Trouble that has been noticed."""

from datetime import datetime
from typing import ClassVar

from sqlmodel import Field, SQLModel


class AlertRow(SQLModel, table=True):
    """Kept until the webhook has taken it and its trouble is over. While it is here, that trouble is no news."""

    __tablename__ = "alert"
    personal: ClassVar = None

    key: str = Field(primary_key=True)
    text: str
    noticed_at: datetime
    due_at: datetime | None = None
    """When to try the webhook next. None once it is sent, or given up."""
    tries: int = 0


class UndeliveredRow(SQLModel, table=True):
    """A message that the webhook never took, kept until an admin has seen it."""

    __tablename__ = "undelivered"
    personal: ClassVar = None

    id: int | None = Field(default=None, primary_key=True)
    at: datetime
    text: str
    problem: str


class OutageRow(SQLModel, table=True):
    """A store that failed a request, until it answers again."""

    __tablename__ = "outage"
    personal: ClassVar = None

    store: str = Field(primary_key=True, foreign_key="store.slug")
    failures: int = 0
    """How often it has been asked again, in vain."""
    due_at: datetime
    """When to ask it next."""
