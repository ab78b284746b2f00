"""Whose each record of a store is."""

from typing import ClassVar

from sqlmodel import Field, SQLModel


class BuyerRow(SQLModel, table=True):
    """Erasing finds a customer's records here, even if the store has already erased them. See `stores/buyers.py`."""

    __tablename__ = "buyer"
    personal: ClassVar = None

    store: str = Field(primary_key=True)
    record: str = Field(primary_key=True)
    """Such as `order:5310`, `subscription:401` or `customer:26`."""
    first_hash: str = Field(index=True)
    """A keyed hash of its email when the console first read it."""
    last_hash: str = Field(index=True)
    """And when it last did. An email that it had only in between was a mistake."""
