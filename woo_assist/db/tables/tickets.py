"""What a team writes down for answering tickets."""

from datetime import date
from typing import ClassVar

from sqlmodel import Field, SQLModel

from woo_assist.db.personal import ERASED, Personal


class SavedReplyRow(SQLModel, table=True):
    """A team's own reply, or its wording of the shipped one that has the same name."""

    __tablename__ = "saved_reply"
    personal: ClassVar = Personal(
        "saved reply", clear={"text": ERASED}, keep=("store", "key", "name", "situation", "language")
    )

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
    personal: ClassVar = Personal("store policy", clear={"text": ERASED}, keep=("id", "title"))

    id: str = Field(primary_key=True)
    store: str = Field(foreign_key="store.slug", index=True)
    title: str
    text: str
    changed_on: date
    page_id: int | None = None
    """The store's page that it was imported from. None if an admin typed it."""
    imported_on: date | None = None
