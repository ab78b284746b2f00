"""Stores how far the running turns have got, all in one write, so that 50 turns cost little more than one."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from typing import Any

from sqlmodel import bindparam, col, update

from woo_assist.db.engine import Database
from woo_assist.db.tables.conversations import TurnRow

Columns = dict[str, Any]

# Events that come closer together than this are stored in one write.
_DELAY_SECONDS = 0.1


class Saver:
    """Used from the event loop. Nothing that it writes can touch a turn that has ended."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._unsaved: dict[str, Callable[[], Columns]] = {}
        self._due = asyncio.Event()
        # On PostgreSQL, two writes that lock the same turns in different orders would deadlock.
        self._writing = asyncio.Lock()

    def save_soon(self, turn_id: str, columns: Callable[[], Columns]) -> None:
        self._unsaved[turn_id] = columns
        self._due.set()

    def forget(self, turn_id: str) -> None:
        self._unsaved.pop(turn_id, None)

    async def keep_saving(self) -> None:
        while await self._due.wait():
            await asyncio.sleep(_DELAY_SECONDS)
            self._due.clear()
            unsaved, self._unsaved = self._unsaved, {}
            # A turn's next save, or its last, stores all that a failed one held.
            with suppress(Exception):
                await self._store({turn_id: columns() for turn_id, columns in unsaved.items()})

    async def renew_leases(self, turn_ids: Collection[str], until: datetime) -> None:
        await self._store({turn_id: {"lease_until": until} for turn_id in turn_ids})

    async def _store(self, changes: dict[str, Columns]) -> None:
        if changes:
            async with self._writing:
                await asyncio.to_thread(self._write, changes)

    def _write(self, changes: dict[str, Columns]) -> None:
        change = update(TurnRow).where(col(TurnRow.id) == bindparam("turn"), col(TurnRow.outcome).is_(None))
        with self._db.write(durable=False) as session:
            session.connection().execute(change, [{"turn": turn, **columns} for turn, columns in changes.items()])
