"""The Attention page's last readings, and the items that staff have put off."""

from datetime import date, datetime
from typing import Any, ClassVar

from sqlmodel import JSON, BigInteger, Field, SQLModel, col

from woo_assist.db.personal import Personal


class AttentionRow(SQLModel, table=True):
    __tablename__ = "attention"
    personal: ClassVar = Personal(
        "Attention list", clear={"found": {}}, keep=("problem",), old=lambda before: col(AttentionRow.read_at) < before
    )

    store: str = Field(primary_key=True, foreign_key="store.slug")
    claimed_at: datetime
    """When a server last took on a reading, so that the others leave it."""
    is_reading: bool = True
    read_at: datetime | None = None
    """When the reading in `found` began."""
    found: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    problem: str = ""
    """Why the last attempt gave nothing."""


class PutOffRow(SQLModel, table=True):
    __tablename__ = "attention_put_off"
    personal: ClassVar = Personal(
        "put-off item",
        about={"order_id": "order"},
        clear={"note": ""},
        keep=("reason", "by"),
        old=lambda before: col(PutOffRow.until) < before.date(),
    )

    store: str = Field(primary_key=True, foreign_key="store.slug")
    order_id: int = Field(primary_key=True, sa_type=BigInteger)
    reason: str = Field(primary_key=True)
    until: date
    """The store's day on which it is listed again."""
    by: str
    note: str
