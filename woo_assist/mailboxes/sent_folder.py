"""The mailbox's Sent folder: whether someone has answered from a mail program, and the copy of our own reply."""

import hashlib
import re
from collections.abc import Collection
from datetime import datetime, timedelta

from imapclient import IMAPClient

from woo_assist.mailboxes.check import headers_of
from woo_assist.mailboxes.composing import envelope_address
from woo_assist.tickets.clues import addresses_in

FILE_THEIR_OWN = "smtp.gmail.com", "smtp.office365.com"
"""These SMTP servers put a copy into Sent themselves."""
_NEWEST = 50


def answers_in(
    imap: IMAPClient, folder: str, *, mail_id: str | None, recipient: str, since: datetime, but: Collection[str]
) -> set[str]:
    """A mark for each mail that answers this one, or is any reply to its writer since it came. `but` are our own ids.

    A mail to them that is no reply does not count: a store may send its order emails through this same account.
    """
    imap.select_folder(folder, readonly=True)
    recipient = envelope_address(recipient)
    uids = set(imap.search(["SINCE", (since - timedelta(1)).date(), "TO", searchable(recipient)]))
    if mail_id:
        uids.update(imap.search(["HEADER", "In-Reply-To", searchable(mail_id)]))
    newest = sorted(uids)[-_NEWEST:]
    sent_at = {uid: facts[b"INTERNALDATE"] for uid, facts in imap.fetch(newest, ["INTERNALDATE"]).items()}
    return {
        hashlib.sha256(f"{mail.message_id} {mail.header('date')}".encode()).hexdigest()[:16]
        for uid, mail in headers_of(imap, newest, "Message-ID", "Date", "To", "In-Reply-To", "References").items()
        if mail.thread and mail.message_id not in but
        if mail_id in mail.thread
        or (recipient in addresses_in(mail.header("to")) and sent_at.get(uid, since) >= since.replace(microsecond=0))
    }


def keep_copy(imap: IMAPClient, folder: str, raw: bytes) -> None:
    imap.append(folder, raw, [rb"\Seen"])


def searchable(text: str) -> str:
    """Its longest part that needs no quoting in a search."""
    return str(max(re.findall(r"[A-Za-z0-9.@_+=-]+", text), key=len, default="@"))
