"""The key of an installation that keeps it in its home, with the one that is about to replace it and the old ones."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from woo_assist.errors import CannotStart

KEY_FILE = "secret.key"


def new_key() -> str:
    return secrets.token_urlsafe(32)


class KeyFiles:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._current = home / KEY_FILE
        self._next = home / f"{KEY_FILE}.new"

    def has_current(self) -> bool:
        with self._explained():
            return self._current.exists()

    def current(self) -> str:
        with self._explained():
            if not self._current.exists():
                # Of two processes that start together, one makes it, and both read that.
                with suppress(FileExistsError):
                    self._create(self._current, new_key())
            return self._current.read_text().strip()

    def next(self) -> str | None:
        with self._explained(), suppress(FileNotFoundError):
            return self._next.read_text().strip()
        return None

    def place_of_old(self, key: str) -> Path:
        return self._home / f"{KEY_FILE}.old-{hashlib.sha256(key.encode()).hexdigest()[:8]}"

    def prepare(self, key: str) -> None:
        """Have both keys on the disk before the database changes, so that either outcome can be opened."""
        with self._explained():
            with suppress(FileExistsError):
                self._create(self.place_of_old(old := self.current()), old)
            self._next.unlink(missing_ok=True)
            self._create(self._next, key)

    def promote(self, key: str) -> None:
        """Once the database is encrypted with it. Another process may have done so already."""
        with self._explained(), suppress(FileNotFoundError):
            if self.next() == key:
                self._next.replace(self._current)

    def _create(self, path: Path, key: str) -> None:
        """Whole or not at all, private, and proof against a power cut."""
        with tempfile.NamedTemporaryFile("w", dir=self._home) as draft:
            draft.write(key)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
        if os.name == "posix":
            folder = os.open(self._home, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CannotStart(f"The key file in {self._home} cannot be used: {error.strerror}.") from None
