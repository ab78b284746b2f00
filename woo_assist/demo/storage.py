"""The demo shop's data file, which several processes may serve at once: a row for each order, and one for the rest."""

import json
import sqlite3
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from woo_assist.clock import Clock
from woo_assist.demo.seed import first_settings, seed_shop
from woo_assist.demo.shop.records import StoredOrder
from woo_assist.demo.shop.state import CopiedWhenTouched, Shop

_FILE_VERSION = 1
"""Raise it when the demo gains a group of settings, so that existing files get it."""
_Rows = list[tuple[int, bytes]]


@cache
def _shop_codec() -> TypeAdapter[Shop]:
    return TypeAdapter(Shop)


@cache
def _order_codec() -> TypeAdapter[StoredOrder]:
    return TypeAdapter(StoredOrder)


def _encoded(shop: Shop, ids: Iterable[int]) -> tuple[bytes, _Rows]:
    rows = [(id, _order_codec().dump_json(shop.orders[id])) for id in ids]
    return _shop_codec().dump_json(shop, exclude={"orders"}), rows


@lru_cache(maxsize=2)
def _seeded(moment: datetime) -> tuple[bytes, _Rows]:
    """Playing the shop's history is slow, and a smoke run starts over for each scenario."""
    shop = seed_shop(moment)
    return _encoded(shop, shop.orders)


@lru_cache(maxsize=2000)
def _shared_order(document: bytes) -> StoredOrder:
    """Every shop that has this order holds the one object, so nothing may change it."""
    return _order_codec().validate_json(document)


def _copied(order: StoredOrder) -> StoredOrder:
    return _order_codec().validate_json(_order_codec().dump_json(order))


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
        self._db.execute("CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, document BLOB)")
        if self._db.execute("PRAGMA user_version").fetchone()[0] < _FILE_VERSION:
            self._migrate()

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
            shop.orders = during = CopiedWhenTouched(shop.orders, _copied)
            yield shop
            shop.orders = during.orders
            self._db.executemany("DELETE FROM orders WHERE id = ?", zip(during.touched - shop.orders.keys()))
            self._held = self._store(*_encoded(shop, during.touched & shop.orders.keys())), shop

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
            loaded = _shop_codec().validate_json(document)
            rows = self._db.execute("SELECT id, document FROM orders ORDER BY id")
            loaded.orders.update({id: _shared_order(order) for id, order in rows})
            self._held = revision, loaded
        shop = self._held[1]
        shop.now = self._now()
        return shop

    def _migrate(self) -> None:
        """Give each order a row of its own, and the shop the groups of settings that it lacks."""
        with self._transaction("IMMEDIATE"):
            for (document,) in self._db.execute("SELECT document FROM shop").fetchall():
                shop = json.loads(document)
                orders = [(int(id), json.dumps(order).encode()) for id, order in shop.pop("orders", {}).items()]
                shop["settings"] = first_settings() | shop["settings"]
                self._store(json.dumps(shop).encode(), orders)
            self._db.execute(f"PRAGMA user_version = {_FILE_VERSION}")

    def _seed(self) -> None:
        self._db.execute("DELETE FROM orders")
        now = self._now()
        self._store(*_seeded(now.replace(minute=now.minute // 5 * 5, second=0)))

    def _store(self, document: bytes, orders: _Rows) -> str:
        revision = uuid.uuid4().hex
        self._db.execute("REPLACE INTO shop VALUES (1, ?, ?)", (revision, document))
        self._db.executemany("REPLACE INTO orders VALUES (?, ?)", orders)
        return revision
