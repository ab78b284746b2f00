"""Asks each source what it offers, and turns off what is no longer as an admin enabled it."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import timedelta

from sqlmodel import Session, col, select

from woo_assist.access.audit import audit
from woo_assist.clock import Clock
from woo_assist.db.claims import claim
from woo_assist.db.engine import Database
from woo_assist.db.tables.extensions import PluginToolRow, ToolSourceRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.extensions.abilities import Abilities
from woo_assist.extensions.definition import NoTools, PluginDefinition, Server, ToolSource, one_line
from woo_assist.extensions.inventory import WORDPRESS, FoundTool, PluginTool, ToolState, Withdrawal, take_listing
from woo_assist.extensions.servers import mcp_source
from woo_assist.settings.vault import Vault
from woo_assist.stores.directory import StoreDirectory, find_row
from woo_assist.stores.pacing import opens_after, share_of_round
from woo_assist.woo.errors import StoreError

LOOK_EVERY = timedelta(minutes=30)
_ACTOR = "(routine check)"


class ToolOff(Exception):
    """The tool is no longer on as it was."""

    def __init__(self, state: ToolState) -> None:
        self.state = state


class Discovery:
    def __init__(
        self,
        db: Database,
        directory: StoreDirectory,
        vault: Vault,
        clock: Clock,
        on_withdrawal: Callable[[Withdrawal], None],
    ) -> None:
        self._db = db
        self._directory = directory
        self.vault = vault
        self._clock = clock
        self._on_withdrawal = on_withdrawal

    def seal(self, server: Server) -> str:
        return self.vault.seal(json.dumps(asdict(server)))

    def unseal(self, sealed: str) -> Server:
        return Server(**json.loads(self.vault.open_stored(sealed)))

    def server_source(self, name: str, server: Server, read_only: str | None = None) -> ToolSource:
        return mcp_source(name, server, self._directory.tls, read_only)

    def announce(self, withdrawn: Sequence[Withdrawal]) -> None:
        """Once the transaction that turned them off has committed."""
        for withdrawal in withdrawn:
            self._on_withdrawal(withdrawal)

    async def look(self, sources: Sequence[ToolSourceRow]) -> list[StoreError | None]:
        """Gives each source's fault. One that is only down keeps its tools as they are."""
        return await asyncio.gather(*map(self._look, sources))

    async def look_at_due(self) -> None:
        await self.look(await asyncio.to_thread(self._claim_due))

    async def verify(self, slug: str, name: str, edition: str) -> tuple[PluginTool, ToolSource]:
        """The tool, if it is still on and its source still describes it so. Raises `ToolOff` and `StoreError`."""
        tool, row, source = await asyncio.to_thread(self.stored, slug, name, edition)
        listing, problem = await _listing(source)
        live = {each.name: each.fingerprint for each in listing}.get(name)
        if live != tool.definition.fingerprint:
            await asyncio.to_thread(self._keep, row, listing, problem)
            raise ToolOff(ToolState.CHANGED if live else ToolState.GONE)
        return tool, source

    def stored(self, slug: str, name: str, edition: str) -> tuple[PluginTool, ToolSourceRow, ToolSource]:
        """The same by the database alone."""
        with self._db.read() as session:
            row = session.get(PluginToolRow, (slug, name))
            source = row and session.get(ToolSourceRow, (slug, row.source))
        if not row or not source:
            raise ToolOff(ToolState.GONE)
        tool = PluginTool.of(row)
        if tool.state is not ToolState.ON or tool.edition != edition:
            raise ToolOff(ToolState.CHANGED if tool.state is ToolState.ON else tool.state)
        return tool, source, self._source(source, tool.name if tool.is_safe else None)

    def take(
        self, session: Session, source: ToolSourceRow, found: Sequence[FoundTool], problem: str | None
    ) -> list[Withdrawal]:
        """Store a listing. The caller holds the store's lock, and announces what this gives."""
        source.problem, source.checked_at = problem, self._clock()
        session.add(source)
        session.flush()
        withdrawn = take_listing(session, source, found)
        for each in withdrawn:
            audit(session, self._clock(), _ACTOR, "tool.turned_off", each.name, each.reason, store=each.store)
        return withdrawn

    async def _look(self, row: ToolSourceRow) -> StoreError | None:
        try:
            listing, problem = await _listing(await asyncio.to_thread(self._source, row))
        except StoreError as error:
            await asyncio.to_thread(self._keep, row, None, one_line(str(error), 600))
            return error
        await asyncio.to_thread(self._keep, row, listing, problem)
        return None

    def _source(self, row: ToolSourceRow, read_only: str | None = None) -> ToolSource:
        if row.server:
            return self.server_source(row.name, self.unseal(row.server), read_only)
        with self._db.read() as session:
            return Abilities(self._directory.connection(find_row(session, row.store)))

    def _keep(self, asked: ToolSourceRow, listing: Sequence[PluginDefinition] | None, problem: str | None) -> None:
        found = [FoundTool.of(definition) for definition in listing or ()]
        with self._db.write() as session:
            store = find_row(session, asked.store, lock=True)
            source = session.get(ToolSourceRow, (asked.store, asked.name))
            if source is None and asked.name == WORDPRESS:
                source = ToolSourceRow(store=asked.store, name=WORDPRESS)
            if store.removed or source is None or source.server != asked.server:
                return
            if listing is None:
                source.problem, source.checked_at = problem, self._clock()
                session.add(source)
                return
            withdrawn = self.take(session, source, found, problem)
        self.announce(withdrawn)

    def _claim_due(self) -> list[ToolSourceRow]:
        """Only sources with a tool that is on: nothing else can go wrong unseen."""
        now, checked_at = self._clock(), col(ToolSourceRow.checked_at)
        is_due = checked_at <= now - opens_after(LOOK_EVERY)
        in_use = select(PluginToolRow.name).where(
            PluginToolRow.store == ToolSourceRow.store,
            PluginToolRow.source == ToolSourceRow.name,
            PluginToolRow.state == ToolState.ON.value,
        )
        usable = col(StoreRow.enabled), col(StoreRow.problem).is_(None)
        with self._db.read() as session:
            rows = session.exec(select(ToolSourceRow).join(StoreRow).where(is_due, in_use.exists(), *usable))
            due = [(row, row.checked_at + LOOK_EVERY) for row in rows if row.checked_at]
        return [row for row in share_of_round(due, now) if claim(self._db, row, is_due, checked_at=now)]


async def _listing(source: ToolSource) -> tuple[list[PluginDefinition], str | None]:
    try:
        return await source.definitions(), None
    except NoTools as reason:
        return [], str(reason)
