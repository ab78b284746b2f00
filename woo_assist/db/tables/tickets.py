"""Customers' messages, and what a team writes down for answering them."""

from datetime import date

from sqlmodel import Field, SQLModel


class TicketRow(SQLModel, table=True):
    """The one place where a customer's message is kept. It goes with its conversation."""

    __tablename__ = "ticket"

    conversation_id: str = Field(primary_key=True, foreign_key="conversation.id", ondelete="CASCADE")
    text: str
    sender: str
    order: str
    buyer: str
    reference: str


class SavedReplyRow(SQLModel, table=True):
    """A team's own reply, or its wording of the shipped one that has the same name."""

    __tablename__ = "saved_reply"

    store: str = Field(primary_key=True)
    """Empty for all stores."""
    key: str = Field(primary_key=True)
    """The name, case-folded."""
    name: str
    situation: str | None = None
    language: str
    text: str


class StorePolicyRow(SQLModel, table=True):
    __tablename__ = "store_policy"

    id: str = Field(primary_key=True)
    store: str = Field(foreign_key="store.slug", index=True)
    title: str
    text: str
    changed_on: date
    page_id: int | None = None
    """The store's page that it was imported from. None if an admin typed it."""
    imported_on: date | None = None
