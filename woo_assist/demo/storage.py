"""The demo shop's data file: one SQLite row, which several processes may serve at once."""

import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from woo_assist.clock import Clock
from woo_assist.demo.seed import first_settings, seed_shop
from woo_assist.demo.shop.state import Shop


@cache
def _codec() -> TypeAdapter[Shop]:
    return TypeAdapter(Shop)


@lru_cache(maxsize=2)
def _seeded(minute: datetime) -> bytes:
    """Playing the shop's history is slow, and a smoke run starts afresh for each scenario."""
    return _codec().dump_json(seed_shop(minute))


class ShopFile:
    """Keeps the shop in memory, and loads it again whenever the file's revision is not the one that it holds."""

    def __init__(self, path: Path, clock: Clock) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._clock = clock
        self._lock = threading.Lock()
        self._held: tuple[str, Shop] | None = None
        self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        # Invented data that can be seeded again is not worth a wait for the disk on every write.
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS shop (id INTEGER PRIMARY KEY, revision TEXT, document BLOB)")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def seed_if_empty(self) -> None:
        with self._transaction("IMMEDIATE"):
            if self._db.execute("SELECT 1 FROM shop").fetchone() is None:
                self._seed()

    def reset(self) -> None:
        with self._transaction("IMMEDIATE"):
            self._seed()

    @contextmanager
    def reading(self) -> Iterator[Shop]:
        with self._transaction("DEFERRED"):
            yield self._load()

    @contextmanager
    def writing(self) -> Iterator[Shop]:
        """Changes to the shop are saved at the end, or forgotten if the block raises."""
        with self._transaction("IMMEDIATE"):
            shop = self._load()
            self._held = None
            yield shop
            self._save(shop)

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        with self._lock, self._db:
            self._db.execute(f"BEGIN {kind}")
            yield

    def _now(self) -> datetime:
        return self._clock().astimezone(UTC).replace(microsecond=0)

    def _load(self) -> Shop:
        (revision,) = self._db.execute("SELECT revision FROM shop").fetchone()
        if self._held is None or self._held[0] != revision:
            (document,) = self._db.execute("SELECT document FROM shop").fetchone()
            loaded = _codec().validate_json(document)
            # A file that an earlier release seeded lacks the groups of settings that came later.
            loaded.settings = first_settings() | loaded.settings
            self._held = revision, loaded
        shop = self._held[1]
        shop.now = self._now()
        return shop

    def _seed(self) -> None:
        self._store(_seeded(self._now().replace(second=0)))

    def _save(self, shop: Shop) -> None:
        self._held = self._store(_codec().dump_json(shop)), shop

    def _store(self, document: bytes) -> str:
        revision = uuid.uuid4().hex
        self._db.execute("REPLACE INTO shop VALUES (1, ?, ?)", (revision, document))
        return revision
