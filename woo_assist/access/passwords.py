"""Hashing and checking passwords."""

import threading
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from woo_assist.errors import InvalidInput

SHORTEST, LONGEST = 8, 1000
# Each hash takes 64 MB, so a burst of sign-ins has to queue.
_hashing = threading.BoundedSemaphore(2)


def hash_password(password: str) -> str:
    if len(password.strip()) < SHORTEST:
        raise InvalidInput(f"A password needs at least {SHORTEST} characters.")
    if len(password) > LONGEST:
        raise InvalidInput(f"A password can have at most {LONGEST:,} characters.")
    if not password.strip().isprintable():
        raise InvalidInput("A password cannot hold a line break or a tab, which the sign-in form does not take.")
    with _hashing:
        return PasswordHasher().hash(_as_typed_anywhere(password))


def is_password(password: str, hashed: str | None) -> bool:
    """Takes as long where there is no hash, so that the time does not tell which accounts exist."""
    with _hashing:
        if hashed is None:
            PasswordHasher().hash(password)
            return False
        try:
            return PasswordHasher().verify(hashed, _as_typed_anywhere(password))
        except VerificationError:
            return False


def _as_typed_anywhere(password: str) -> str:
    """Keyboards differ on how they compose "é", and pasting brings spaces along."""
    return unicodedata.normalize("NFKC", password).strip()
