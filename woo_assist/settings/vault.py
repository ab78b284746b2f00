"""Encrypts the credentials that the database holds."""

import base64
import hashlib
from collections.abc import Mapping
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session

from woo_assist.db.engine import Database
from woo_assist.db.tables.settings import SettingRow
from woo_assist.errors import CannotStart, KeyChanged
from woo_assist.settings.environment import Environment
from woo_assist.settings.key_files import KEY_FILE, KeyFiles

KEY_CHECK = "secret_key_check"
"""The setting that tells which key the database is encrypted with."""
BUYER_KEY = "buyer_key"
"""The setting that holds, sealed, the key with which buyers' emails are hashed. That key never changes."""


class Vault:
    """What it seals into the database must be listed in `access/key_rotation.py`."""

    def __init__(self, key: str) -> None:
        self.key = key
        derived = hashlib.scrypt(key.encode(), salt=b"woo-assist", n=2**12, r=8, p=1, dklen=32)
        self._fernet = Fernet(base64.urlsafe_b64encode(derived))

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        return self._fernet.decrypt(sealed).decode()

    def opens(self, sealed: str) -> bool:
        try:
            self.open(sealed)
        except InvalidToken:
            return False
        return True

    def open_stored(self, sealed: str) -> str:
        """For a value from the database, which this key opened when the process started."""
        try:
            return self.open(sealed)
        except InvalidToken:
            raise KeyChanged from None

    def open_all(self, sealed: Mapping[str, str]) -> dict[str, str]:
        return {name: self.open_stored(value) for name, value in sealed.items()}

    def require_current(self, session: Session, *, hold: bool = True) -> None:
        """First in a transaction that stores something sealed. It `hold`s off a rotation until that ends."""
        self.open_stored(session.get_one(SettingRow, KEY_CHECK, with_for_update={"read": True} if hold else None).value)


def open_vault(environment: Environment, db: Database) -> Vault:
    """Refuses a key other than the one that the database is encrypted with."""
    files, stored = KeyFiles(environment.home), _stored_check(db)
    if stored and not (environment.secret_key or files.has_current()):
        raise _wrong_key(f"{environment.home / KEY_FILE} is missing. It holds")
    vault = Vault(environment.secret_key.get_secret_value() if environment.secret_key else files.current())
    check = stored or _new_check(db, vault)
    if vault.opens(check):
        return vault
    if not environment.secret_key:
        # A rotation has committed, and has not put its key in place yet, or only just has.
        for key in filter(None, [files.next(), files.current()]):
            if (vault := Vault(key)).opens(check):
                files.promote(key)
                return vault
    source = "WOO_ASSIST_SECRET_KEY" if environment.secret_key else f"The key in {environment.home / KEY_FILE}"
    raise _wrong_key(f"{source} is not")


def _wrong_key(opening: str) -> CannotStart:
    return CannotStart(
        f"{opening} the key that this database's credentials were encrypted with. "
        f"Set WOO_ASSIST_SECRET_KEY to that key, or restore its {KEY_FILE}. "
        "After `key rotate` the database needs the new key, and older backups the old one."
    )


def _stored_check(db: Database) -> str:
    with db.read() as session:
        check = session.get(SettingRow, KEY_CHECK)
    return str(check.value) if check else ""


def _new_check(db: Database, vault: Vault) -> str:
    """Of two processes that start together, one stores it, and both read that."""
    with suppress(IntegrityError), db.write() as session:
        session.add(SettingRow(name=KEY_CHECK, value=vault.seal(KEY_CHECK)))
    return _stored_check(db)
