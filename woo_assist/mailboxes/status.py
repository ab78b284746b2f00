"""A mailbox as staff see it: never with its secret."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from woo_assist.db.tables.mailboxes import MailboxRow

STALE = timedelta(minutes=5)


@dataclass(frozen=True)
class Mailbox:
    name: str
    store: str
    address: str
    imap_url: str
    smtp_url: str
    user: str
    token_url: str
    client_id: str
    auth_server: str
    suggested_auth_server: str
    sent_folder: str
    since: datetime
    fetched_at: datetime
    problem: str
    fix: str

    @classmethod
    def of(cls, row: MailboxRow) -> Self:
        return cls(**row.model_dump(include=set(cls.__dataclass_fields__)))

    @property
    def warnings(self) -> list[str]:
        """What works less well than it could."""
        found = []
        if not self.auth_server:
            found.append("No sender counts as checked until the id of the mailbox's own server is confirmed.")
        elif self.suggested_auth_server not in ("", self.auth_server):
            found.append(
                f"Senders are checked by {self.auth_server}, but the newest mails name {self.suggested_auth_server}."
            )
        if not self.sent_folder:
            found.append(
                "The mailbox has no Sent folder, so no copy of a reply is kept there, "
                "and an answer from a mail program is not noticed."
            )
        return found


@dataclass(frozen=True)
class SilentMailbox:
    """One from which mail may be missing."""

    address: str
    store: str
    last_fetched: datetime
    why: str

    @classmethod
    def of(cls, row: MailboxRow, now: datetime, *, is_store_enabled: bool) -> Self | None:
        if not is_store_enabled:
            why = "Its store is disabled."
        elif row.failures:
            why = "It does not answer. An admin can see why on the Stores page."
        elif now - row.fetched_at > STALE:
            why = "No running console has fetched it."
        else:
            return None
        return cls(row.address, row.store, row.fetched_at, why)
