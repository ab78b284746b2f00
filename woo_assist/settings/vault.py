"""Encrypts the credentials that the database holds."""

import base64
import hashlib
import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy.exc import IntegrityError

from woo_assist.db.engine import Database
from woo_assist.db.tables.settings import SettingRow
from woo_assist.errors import CannotStart
from woo_assist.settings.environment import Environment

KEY_FILE = "secret.key"
_KEY_CHECK = "secret_key_check"


class Vault:
    def __init__(self, key: str) -> None:
        self.key = key
        derived = hashlib.scrypt(key.encode(), salt=b"woo-assist", n=2**12, r=8, p=1, dklen=32)
        self._fernet = Fernet(base64.urlsafe_b64encode(derived))

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        return self._fernet.decrypt(sealed).decode()

    def open_all(self, sealed: Mapping[str, str]) -> dict[str, str]:
        return {name: self.open(value) for name, value in sealed.items()}


def open_vault(environment: Environment, db: Database) -> Vault:
    """Refuses a key other than the one that the database was first opened with."""
    key_file = environment.home / KEY_FILE
    vault = Vault(environment.secret_key.get_secret_value() if environment.secret_key else _key_in(key_file))
    with db.read() as session:
        is_new = session.get(SettingRow, _KEY_CHECK) is None
    if is_new:
        with suppress(IntegrityError), db.write() as session:
            session.add(SettingRow(name=_KEY_CHECK, value=vault.seal(_KEY_CHECK)))
    with db.read() as session:
        check = session.get_one(SettingRow, _KEY_CHECK)
    try:
        vault.open(check.value)
    except InvalidToken:
        source = "WOO_ASSIST_SECRET_KEY" if environment.secret_key else f"The key in {key_file}"
        raise CannotStart(
            f"{source} is not the key that this database's credentials were encrypted with. "
            f"Set WOO_ASSIST_SECRET_KEY to the original key, or restore the original {KEY_FILE}."
        ) from None
    return vault


def _key_in(path: Path) -> str:
    if not path.exists():
        # Linked into place whole, so that two processes that start together read one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(32))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
