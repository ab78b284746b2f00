"""The ways in which tickets arrive by themselves: mailboxes, and helpdesks that hold a token."""

from datetime import datetime
from typing import ClassVar

from sqlalchemy import BigInteger
from sqlmodel import JSON, Field, SQLModel

from woo_assist.db.personal import Personal


class MailboxRow(SQLModel, table=True):
    __tablename__ = "mailbox"
    personal: ClassVar = None

    name: str = Field(primary_key=True)
    store: str = Field(foreign_key="store.slug")
    address: str
    imap_url: str
    smtp_url: str
    user: str
    token_url: str = ""
    """Where an OAuth client gets its token. Empty for a password."""
    client_id: str = ""
    secret: str
    """The password or the client secret, encrypted."""
    auth_server: str = ""
    """The id with which the mailbox's server vouches for senders, as an admin confirmed it."""
    suggested_auth_server: str = ""
    sent_folder: str = ""
    """Empty if the last check found none."""
    store_address: str = ""
    """What the store itself sends mail from, as of the last check."""

    uid_validity: int = Field(sa_type=BigInteger)
    last_uid: int = Field(sa_type=BigInteger)
    """Every mail up to this one has been dealt with. It moves in the transaction that stores the mail."""
    since: datetime
    older_uid: int = Field(sa_type=BigInteger)
    """A mail up to this one is taken only if it arrived after `since`."""
    tries: int = 0
    """How often the mail that is numbered after `last_uid` could not be taken."""

    due_at: datetime
    """When to fetch next. A process claims a fetch by moving it."""
    fetched_at: datetime
    """When the server last answered."""
    failures: int = 0
    problem: str = ""
    fix: str = ""


class IntakeRow(SQLModel, table=True):
    """A message that waits to be read on arrival. It is kept for an hour after that, to count the readings."""

    __tablename__ = "intake"
    personal: ClassVar = Personal(part_of={"ticket_id": "ticket"}, delete=("sender",), keep=("key",))

    key: str = Field(primary_key=True)
    ticket_id: str = Field(foreign_key="ticket.id", ondelete="CASCADE", index=True)
    sender: str
    """A hash."""
    created_at: datetime
    due_at: datetime | None = Field(index=True)
    """None once it is dealt with. A process claims it by moving this."""
    read_at: datetime | None = None


class HelpdeskTokenRow(SQLModel, table=True):
    __tablename__ = "helpdesk_token"
    personal: ClassVar = None

    name: str = Field(primary_key=True)
    digest: str = Field(unique=True, index=True)
    stores: list[str] = Field(sa_type=JSON)
    created_by: str
    created_at: datetime
    used_at: datetime | None = None
