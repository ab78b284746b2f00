"""Accounts, their sign-ins and the audit log."""

from datetime import datetime
from typing import ClassVar

from sqlmodel import JSON, Field, SQLModel, UniqueConstraint

from woo_assist.db.personal import Personal


class AccountRow(SQLModel, table=True):
    """Never deleted, only disabled, so that a name in the history always means one person."""

    __tablename__ = "account"
    __table_args__ = (UniqueConstraint("email", name="uq_account_email"),)
    personal: ClassVar = None

    name: str = Field(primary_key=True)
    role: str
    stores: list[str] | None = Field(default=None, sa_type=JSON)
    """The slugs granted. None is all stores."""
    password_hash: str | None = None
    email: str | None = None
    """The address by which single sign-on first finds the account."""
    provider_issuer: str | None = None
    provider_subject: str | None = None
    """With the issuer, who signed in first. An address can pass to someone else, and a subject cannot."""
    enabled: bool = True
    created_at: datetime
    signed_in_at: datetime | None = None


class SignInRow(SQLModel, table=True):
    __tablename__ = "sign_in"
    personal: ClassVar = None

    token_hash: str = Field(primary_key=True)
    account: str = Field(foreign_key="account.name", index=True)
    expires_at: datetime


class AttemptRow(SQLModel, table=True):
    """A password that was wrong, or is still being checked."""

    __tablename__ = "sign_in_attempt"
    personal: ClassVar = None

    id: int | None = Field(default=None, primary_key=True)
    name_hash: str
    """Hashed, because people type their password into the name field."""
    address: str
    at: datetime = Field(index=True)


class AuditRow(SQLModel, table=True):
    __tablename__ = "audit"
    personal: ClassVar = Personal(
        "audit entry",
        about={"subject": "proposal"},
        clear={"personal_detail": None},
        keep=("actor", "action", "store", "detail"),
    )

    id: int | None = Field(default=None, primary_key=True)
    at: datetime = Field(index=True)
    actor: str
    action: str
    store: str | None = None
    subject: str = Field(default="", index=True)
    detail: str = ""
    personal_detail: str | None = None
    """Shown in place of `detail`, with what may name a customer. Clearing it is the only change that is allowed."""
