"""Connected stores."""

from datetime import datetime
from typing import Any, ClassVar

from sqlmodel import JSON, Field, SQLModel


class StoreRow(SQLModel, table=True):
    """A removed store keeps its row without its credentials, so that its history stays."""

    __tablename__ = "store"
    personal: ClassVar = None

    slug: str = Field(primary_key=True)
    url: str
    credentials: str | None = None
    """Encrypted."""
    enabled: bool = True
    removed: bool = False
    profile: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """From the last check that found WooCommerce."""
    can_write: bool = False
    problem: str | None = None
    """Why the last check leaves the store unusable."""
    checked_at: datetime | None = None
    report: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """The last check, whatever it found."""
    check_claimed_at: datetime | None = None
    """When a server last took on the routine check, so that the others leave it."""
    options: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
