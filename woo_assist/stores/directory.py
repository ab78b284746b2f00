"""Finds stores, and keeps one pooled connection to each."""

import asyncio
import json
import ssl
import threading
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial

from sqlmodel import Session, select

from woo_assist.access.actor import DEMO
from woo_assist.access.store_names import store_names
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import NotFound
from woo_assist.settings.vault import Vault
from woo_assist.stores.buyers import BuyerIndex
from woo_assist.stores.store import Store
from woo_assist.woo.connection import Credentials, StoreConnection
from woo_assist.woo.reader import StoreReader

DemoAddress = Callable[[], tuple[str, Credentials]]
"""Starts this process's demo store if need be. Its port differs from one process to the next."""


def find_row(session: Session, slug: str, *, lock: bool = False) -> StoreRow:
    """With `lock`, other writers of this store wait until the transaction ends."""
    row = session.get(StoreRow, slug.strip().lower(), with_for_update=lock or None)
    if row is None:
        raise NotFound(f"There is no store named {slug}.")
    return row


def find_store(session: Session, slug: str) -> Store:
    return Store.of(find_row(session, slug), store_names(session))


def all_stores(session: Session) -> list[Store]:
    """By name, removed ones too."""
    names = store_names(session)
    stores = (Store.of(row, names) for row in session.exec(select(StoreRow)))
    return sorted(stores, key=lambda store: (store.own_name.casefold(), store.slug))


class StoreDirectory:
    def __init__(self, vault: Vault, tls: ssl.SSLContext, demo: DemoAddress, buyers: BuyerIndex) -> None:
        self.buyers = buyers
        self.tls = tls
        self.vault = vault
        self._demo = demo
        self._lock = threading.Lock()
        # Keyed by what was stored, so that a change made in another process is followed at once.
        self._connections: dict[tuple[str, str | None], StoreConnection] = {}
        self._replaced_pools: list[Callable[[], Awaitable[None]]] = []

    def seal(self, credentials: Credentials) -> str:
        return self.vault.seal(json.dumps(asdict(credentials)))

    def unseal(self, sealed: str) -> Credentials:
        return Credentials(**json.loads(self.vault.open_stored(sealed)))

    def connection(self, row: StoreRow) -> StoreConnection:
        key = row.url, row.credentials
        with self._lock:
            if key not in self._connections:
                self._connections[key] = StoreConnection(*self._address(row), self.tls)
            return self._connections[key]

    def reader(self, row: StoreRow) -> StoreReader:
        """For whatever may be stored: it notes whose each record is, so that erasing finds it."""
        return StoreReader(self.connection(row), partial(self.buyers.note, row.slug))

    def forget_replaced(self, session: Session) -> None:
        """Let go of credentials that are no longer stored. Work under way keeps its connection until it ends."""
        stored = {(url, sealed) for url, sealed in session.exec(select(StoreRow.url, StoreRow.credentials))}
        with self._lock:
            self._replaced_pools += [self._connections.pop(key).aclose for key in self._connections.keys() - stored]

    def take_failing(self) -> set[str]:
        """The addresses of the stores whose last request failed, if that was since the last call."""
        with self._lock:
            failing = {url: each for (url, _), each in self._connections.items() if each.is_failing}
        for connection in failing.values():
            connection.is_failing = False
        return set(failing)

    async def aclose(self) -> None:
        closers = [*self._replaced_pools, *(connection.aclose for connection in self._connections.values())]
        await asyncio.gather(*(close() for close in closers))

    def _address(self, row: StoreRow) -> tuple[str, Credentials]:
        if row.slug == DEMO:
            return self._demo()
        if row.credentials is None:
            raise NotFound(f"The store {row.slug} has been removed from the console.")
        return row.url, self.unseal(row.credentials)
