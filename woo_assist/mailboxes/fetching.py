"""Takes each new mail exactly once. It only reads the mailbox: nothing there is deleted, moved or marked as read.

A mail is stored in the transaction that moves the mailbox's cursor past it, and only from where the cursor stood. So a
kill loses nothing, and of two processes that fetch together one stops.
"""

import imaplib
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from imapclient import IMAPClient
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, update

from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.errors import DatabaseDown, DatabaseFault, KeyChanged
from woo_assist.mailboxes.check import INBOX, newest_uids
from woo_assist.mailboxes.login import Login
from woo_assist.mailboxes.servers import MailboxProblem, MailServers, SignInRefused
from woo_assist.mailboxes.sorting import MAX_MAIL_MB, Fetched, ReadMail, file_mail, not_taken, read_fetched
from woo_assist.services import Services

log = logging.getLogger(__name__)

FETCH_EVERY = timedelta(seconds=30)
CLAIM_LAPSES = timedelta(minutes=2)
AFTER_A_REFUSAL = timedelta(minutes=10)
"""Providers lock an account whose sign-in keeps failing."""
MAX_TRIES = 3
_BATCH = 100
_START_OF_A_LARGE_MAIL = 2**20


@dataclass
class FetchResult:
    mailbox: str
    taken: int = 0
    """Mails that became a ticket or joined one."""
    problem: str = ""
    is_complete: bool = False
    """False also if another process is fetching, or this one is closing."""


class Overtaken(Exception):
    """Another process has moved the cursor, or an admin has changed the mailbox."""


def fetch_mailbox(
    services: Services, servers: MailServers, mailbox: MailboxRow, go_on: Callable[[], bool] = lambda: True
) -> FetchResult:
    """`go_on` is asked before each mail, and may wait."""
    fetch = MailFetch(services, mailbox)
    with suppress(Overtaken):
        try:
            with servers.imap(Login.of(mailbox, services.vault)) as imap:
                fetch.take_new(imap, go_on)
        except MailboxProblem as problem:
            fetch.failed(problem)
        except Exception as error:
            if not _is_the_mailboxs_fault(error):
                raise
            log.exception("The mailbox %s could not be fetched", mailbox.name)
            fetch.failed(MailboxProblem(f"Fetching failed with {type(error).__name__}.", "See the console's log."))
    return fetch.result


class MailFetch:
    def __init__(self, services: Services, mailbox: MailboxRow) -> None:
        self._services = services
        self._mailbox = mailbox
        self.result = FetchResult(mailbox.name)

    def take_new(self, imap: IMAPClient, go_on: Callable[[], bool]) -> None:
        mailbox, folder = self._mailbox, imap.select_folder(INBOX, readonly=True)
        if folder[b"UIDVALIDITY"] != mailbox.uid_validity:
            # Every mail has a new number. Those that were taken before are known by their keys.
            newest = max(newest_uids(imap, folder[b"EXISTS"], 1), default=0)
            self._save(uid_validity=folder[b"UIDVALIDITY"], last_uid=0, older_uid=newest, tries=0)
        uids = self._waiting(imap) if folder[b"EXISTS"] else []
        for start in range(0, len(uids), _BATCH):
            batch = uids[start : start + _BATCH]
            facts = imap.fetch(batch, ["INTERNALDATE", "RFC822.SIZE", "FLAGS"])
            for uid in batch:
                if not go_on():
                    self._save(due_at=self._services.clock())
                    return
                self._take(imap, uid, facts.get(uid, {}))
        due_at = self._services.clock() + FETCH_EVERY
        self._save(**self._progress(max(mailbox.last_uid, mailbox.older_uid, *uids[-1:])) | {"due_at": due_at})
        self.result.is_complete = True

    def failed(self, problem: MailboxProblem) -> None:
        self.result.problem = str(problem)
        is_locked_out = isinstance(problem, SignInRefused) and self._mailbox.failures
        due_at = self._services.clock() + (AFTER_A_REFUSAL if is_locked_out else FETCH_EVERY)
        self._save(failures=self._mailbox.failures + 1, problem=problem.cause, fix=problem.fix, due_at=due_at)

    def _waiting(self, imap: IMAPClient) -> list[int]:
        """The server narrows the older mail, as imaplib refuses a list of more than about 140,000 numbers."""
        mailbox = self._mailbox
        uids = imap.search(["UID", f"{max(mailbox.last_uid, mailbox.older_uid) + 1}:*"])
        if mailbox.last_uid < mailbox.older_uid:
            # SINCE goes by the server's own date, which can be a day behind.
            day = (mailbox.since - timedelta(1)).date()
            uids += imap.search(["UID", f"{mailbox.last_uid + 1}:{mailbox.older_uid}", "SINCE", day])
        # "5:*" also gives the newest mail where that is number 4.
        return sorted({uid for uid in uids if uid > mailbox.last_uid})

    def _take(self, imap: IMAPClient, uid: int, facts: dict[bytes, Any]) -> None:
        """One that keeps failing, in whatever way, becomes a ticket that says so."""
        mailbox, arrived = self._mailbox, facts.get(b"INTERNALDATE") or self._services.clock()
        if uid <= mailbox.older_uid and arrived < mailbox.since:
            return
        tries = mailbox.tries if uid == mailbox.last_uid + 1 else 0
        if tries >= MAX_TRIES:
            self._store(uid, not_taken(mailbox.store, f"{mailbox.name} {mailbox.uid_validity} {uid}", arrived))
            return
        is_whole = facts.get(b"RFC822.SIZE", 0) <= MAX_MAIL_MB * 2**20
        try:
            if (raw := _download(imap, uid, is_whole=is_whole)) is not None:
                is_answered = rb"\Answered" in facts.get(b"FLAGS", ())
                self._store(uid, read_fetched(mailbox.store, Fetched(raw, arrived, is_whole, is_answered)))
        except Exception as error:
            if _is_the_mailboxs_fault(error):
                self._save(last_uid=uid - 1, tries=tries + 1)
            raise

    def _store(self, uid: int, mail: ReadMail) -> None:
        progress = self._progress(uid)
        try:
            # A power cut may undo this, but only together with the cursor.
            with self._services.db.write(durable=False) as session:
                self._move(session, progress)
                is_new = file_mail(session, self._services.clock(), self._mailbox, mail) is not None
        except IntegrityError:
            raise Overtaken from None  # By another mailbox of the store, which got the same mail.
        self._mailbox.sqlmodel_update(progress)
        self.result.taken += is_new

    def _progress(self, uid: int) -> dict[str, Any]:
        now = self._services.clock()
        answering = {"fetched_at": now, "failures": 0, "problem": "", "fix": ""}
        return {"last_uid": uid, "tries": 0, "due_at": now + CLAIM_LAPSES, **answering}

    def _save(self, **values: object) -> None:
        with self._services.db.write(durable=False) as session:
            self._move(session, values)
        self._mailbox.sqlmodel_update(values)

    def _move(self, session: Session, values: dict[str, Any]) -> None:
        same = self._mailbox.model_dump(
            include={"name", "store", "imap_url", "user", "uid_validity", "last_uid", "since"}
        )
        if not session.exec(update(MailboxRow).filter_by(**same).values(values)).rowcount:
            raise Overtaken


def _download(imap: IMAPClient, uid: int, *, is_whole: bool) -> bytes | None:
    """None for a mail that has been deleted meanwhile."""
    items = imap.fetch([uid], ["BODY.PEEK[]" if is_whole else f"BODY.PEEK[]<0.{_START_OF_A_LARGE_MAIL}>"])
    raw: bytes | None = items.get(uid, {}).get(b"BODY[]" if is_whole else b"BODY[]<0>")
    # A server in trouble can answer OK and give nothing, just as it does for a deleted mail.
    if not raw and uid in imap.search(["UID", uid]):
        raise imaplib.IMAP4.error("It lists a mail, and does not hand it over")
    return raw or None


def _is_the_mailboxs_fault(error: Exception) -> bool:
    """Or that of one of its mails, and not of this process."""
    return isinstance(error, DatabaseFault) or not isinstance(error, Overtaken | DatabaseDown | KeyChanged)
