"""Changing the key. One transaction encrypts everything again, so the database is always wholly under one key."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlmodel import Session, col, select

from woo_assist.access.audit import audit
from woo_assist.db.engine import Database
from woo_assist.db.tables.extensions import ToolSourceRow
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.settings import SettingRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import Conflict, DatabaseDown, InvalidInput
from woo_assist.settings.environment import Environment
from woo_assist.settings.key_files import KeyFiles
from woo_assist.settings.vault import BUYER_KEY, KEY_CHECK, Vault

MIN_KEY = 20


@dataclass(frozen=True)
class Rotation:
    what: str
    old_key_file: Path | None
    """None if the key is in the environment."""


def rotate_key(environment: Environment, db: Database, old: Vault, key: str, actor: str, now: datetime) -> Rotation:
    if len(key) < MIN_KEY or not (key.isascii() and key.isprintable()):
        raise InvalidInput(
            f"A key is one line of at least {MIN_KEY} ASCII characters. `openssl rand -base64 32` makes one."
        )
    if key == old.key:
        raise InvalidInput("That is the key in use already.")
    files = None if environment.secret_key else KeyFiles(environment.home)
    try:
        with db.write() as session:
            # Whatever stores something sealed waits for this row, and so does another rotation.
            check = session.get_one(SettingRow, KEY_CHECK, with_for_update=True)
            old.open_stored(check.value)
            new = Vault(key)
            what = _seal_again(session, old, new)
            check.value = new.seal(KEY_CHECK)
            audit(session, now, actor, "key.rotated", "The console's key", f"Encrypted again: {what}.")
            if files:
                files.prepare(key)
    except DatabaseDown as trouble:
        if type(trouble) is not DatabaseDown:
            raise
        advice = "The key may have been changed. Keep both: the console starts only with the one that is in force."
        raise DatabaseDown(trouble.cause, advice) from None
    if files:
        files.promote(key)
    return Rotation(what, files.place_of_old(old.key) if files else None)


def _seal_again(session: Session, old: Vault, new: Vault) -> str:
    def again(sealed: str, what: str) -> str:
        if not old.opens(sealed):
            raise Conflict(f"Nothing was changed: the key in use does not open {what}. Remove that, and try again.")
        return new.seal(old.open(sealed))

    stores = session.exec(select(StoreRow).where(col(StoreRow.credentials).is_not(None)).with_for_update()).all()
    for store in stores:
        store.credentials = again(store.credentials or "", f"the store {store.slug}")
    servers = session.exec(select(ToolSourceRow).where(col(ToolSourceRow.server).is_not(None)).with_for_update()).all()
    for source in servers:
        source.server = again(source.server or "", f"the MCP server {source.name} of {source.store}")
    buyer_key = session.get_one(SettingRow, BUYER_KEY)
    buyer_key.value = again(buyer_key.value, "the index of buyers")
    mailboxes = session.exec(select(MailboxRow).with_for_update()).all()
    for mailbox in mailboxes:
        mailbox.secret = again(mailbox.secret, f"the mailbox {mailbox.name}")
    if headers := session.get(SettingRow, "extra_headers"):
        headers.value = {name: again(sealed, f"the model header {name}") for name, sealed in headers.value.items()}
    counts = {"store": len(stores), "MCP server": len(servers), "model header": len(headers.value) if headers else 0}
    counts |= {"mailbox login": len(mailboxes)} if mailboxes else {}
    return ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
