"""The index from a customer's email to their records, which holds no email.

A row can only hold what was read from a store before it was written. So each order, subscription and account that is
read is noted in memory, and saved with the next write, whatever that writes. Reading causes no write of its own.
"""

import hmac
import re
import threading
from typing import Any

from sqlalchemy import event
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, col, delete, or_, select

from woo_assist.db.engine import Database
from woo_assist.db.tables.buyers import BuyerRow
from woo_assist.db.tables.settings import SettingRow
from woo_assist.settings.vault import BUYER_KEY, Vault
from woo_assist.woo.records import php_list

StoreRecord = tuple[str, str]
"""A store's slug, and a record there such as `order:5310`."""

_ROUTES = re.compile(r"wc/v3/(?:\w+/\d+/)?(?P<kind>order|subscription|customer)s(?P<id>/\d+)?")
_NOT_SEALED = "not sealed:"
ERASED_BY_THE_STORE = "deleted@site.invalid"
"""What WordPress's own eraser puts in place of an email."""


class BuyerIndex:
    def __init__(self, db: Database, vault: Vault) -> None:
        self._key = _open_key(db, vault).encode()
        self._insert = (sqlite if db.is_sqlite else postgresql).insert(BuyerRow)
        self._lock = threading.Lock()
        self._unsaved: dict[StoreRecord, tuple[str, str]] = {}
        """The first and the last email that each was read with."""
        db.with_each_write = self.save

    def note(self, store: str, route: str, answer: Any) -> None:
        if not (found := _ROUTES.fullmatch(route)):
            return
        for row in php_list(answer) if isinstance(answer, list | dict) and not found["id"] else [answer]:
            match row:
                case {"id": int(id), "email": str(email)} if found["kind"] == "customer":
                    self._note((store, f"customer:{id}"), email.strip().lower())
                case {"id": int(id), "billing": {"email": str(email)}} if found["kind"] != "customer":
                    self._note((store, f"{found['kind']}:{id}"), email.strip().lower())

    def save(self, session: Session) -> None:
        with self._lock:
            saving = dict(self._unsaved)
        if not saving:
            return
        # Last in its transaction and in one order, so that two writers on PostgreSQL cannot wait for each other.
        session.flush()
        rows = [
            {"store": store, "record": record, "first_hash": self._hash(first), "last_hash": self._hash(last)}
            for (store, record), (first, last) in sorted(saving.items())
        ]
        last_hash = self._insert.excluded.last_hash
        upsert = self._insert.on_conflict_do_update(
            index_elements=["store", "record"], set_={"last_hash": last_hash}, where=BuyerRow.last_hash != last_hash
        )
        session.connection().execute(upsert, rows)
        event.listen(session, "after_commit", lambda _: self._drop(saving))

    def records_of(self, session: Session, email: str) -> set[StoreRecord]:
        hashed = self._hash(email)
        theirs = or_(BuyerRow.first_hash == hashed, BuyerRow.last_hash == hashed)
        return {(row.store, row.record) for row in session.exec(select(BuyerRow).where(theirs))}

    def forget(self, session: Session, email: str) -> None:
        with self._lock:
            self._unsaved = {record: emails for record, emails in self._unsaved.items() if email not in emails}
        hashed = self._hash(email)
        session.exec(delete(BuyerRow).where(or_(col(BuyerRow.first_hash) == hashed, col(BuyerRow.last_hash) == hashed)))

    def _note(self, record: StoreRecord, email: str) -> None:
        if email and email != ERASED_BY_THE_STORE:
            with self._lock:
                first, _ = self._unsaved.get(record, (email, email))
                self._unsaved[record] = first, email

    def _drop(self, saved: dict[StoreRecord, tuple[str, str]]) -> None:
        with self._lock:
            self._unsaved = {record: emails for record, emails in self._unsaved.items() if saved.get(record) != emails}

    def _hash(self, email: str) -> str:
        return hmac.digest(self._key, email.encode(errors="replace"), "sha256").hex()[:32]


def _open_key(db: Database, vault: Vault) -> str:
    """The migration that makes the key has no vault, so the first start after it seals the key."""
    with db.read() as session:
        stored: str = session.get_one(SettingRow, BUYER_KEY).value
    if not stored.startswith(_NOT_SEALED):
        return vault.open_stored(stored)
    key = stored.removeprefix(_NOT_SEALED)
    with db.write() as session:
        vault.require_current(session)
        session.get_one(SettingRow, BUYER_KEY).value = vault.seal(key)
    return key
