"""Refunds that staff have asked for."""

from datetime import datetime
from typing import Any

from sqlmodel import JSON, BigInteger, Field, Index, SQLModel


class RefundRequestRow(SQLModel, table=True):
    __tablename__ = "refund_request"
    __table_args__ = (Index("ix_refund_request_open", "is_open", "store"),)

    store: str = Field(primary_key=True, foreign_key="store.slug")
    order_id: int = Field(primary_key=True, sa_type=BigInteger)
    number: int = Field(primary_key=True)
    """Counts from 1 on each order."""
    terms: dict[str, Any] = Field(sa_type=JSON)
    requester: str
    filed_at: datetime
    ready_at: datetime | None = None
    """None while it waits for a return."""
    withdrawn_by: str | None = None
    is_open: bool = True
    """As the store's refunds last showed. It only spares reading the orders whose requests are all closed."""
    announced: bool = False
