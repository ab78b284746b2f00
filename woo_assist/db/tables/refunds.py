"""Refunds that staff have asked for, and returns that they have agreed to."""

from datetime import date, datetime
from typing import Any, ClassVar

from sqlmodel import JSON, BigInteger, Field, Index, SQLModel, col

from woo_assist.db.personal import ERASED, Personal, keeping

_HARMLESS_TERMS = ("amount", "shares", "figures", "after_return", "last_refund", "is_spread", "for_return")
_HARMLESS_RETURN_TERMS = ("items", "instead", "amount", "with_shipping", "arrived")


class RefundRequestRow(SQLModel, table=True):
    __tablename__ = "refund_request"
    __table_args__ = (Index("ix_refund_request_open", "is_open", "store"),)
    personal: ClassVar = Personal(
        "refund request",
        about={"order_id": "order"},
        clear={"terms": lambda row: keeping(row.terms, *_HARMLESS_TERMS) | {"reason": ERASED}},
        keep=("requester", "withdrawn_by", "closed_by", "counting"),
        old=lambda before: ~col(RefundRequestRow.is_open) & (col(RefundRequestRow.filed_at) < before),
    )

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
    closed_by: str | None = None
    counting: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    is_open: bool = True
    """As the store's refunds last showed. It only spares reading the orders whose requests are all closed."""
    announced: bool = False


class ReturnRow(SQLModel, table=True):
    __tablename__ = "order_return"
    __table_args__ = (Index("ix_order_return_open", "is_open", "store"),)
    personal: ClassVar = Personal(
        "return",
        about={"order_id": "order"},
        clear={"terms": lambda row: keeping(row.terms, *_HARMLESS_RETURN_TERMS) | {"reason": ERASED}},
        keep=("requester", "closed_by"),
        old=lambda before: ~col(ReturnRow.is_open) & (col(ReturnRow.filed_at) < before),
    )

    store: str = Field(primary_key=True, foreign_key="store.slug")
    order_id: int = Field(primary_key=True, sa_type=BigInteger)
    number: int = Field(primary_key=True)
    """Counts from 1 on each order."""
    terms: dict[str, Any] = Field(sa_type=JSON)
    last_day: date
    requester: str
    filed_at: datetime
    received_at: datetime | None = None
    closed_by: str | None = None
    is_open: bool = True
    """As last worked out. It only spares reading the orders whose returns are all finished."""
