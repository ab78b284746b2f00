"""An admin's say over a store's plugin tools and MCP servers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session, col, select

from woo_assist.access.actor import Role, Who
from woo_assist.access.audit import audit
from woo_assist.background import Background
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.extensions import PluginToolRow, ToolSourceRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, Unavailable
from woo_assist.extensions.definition import Server
from woo_assist.extensions.discovery import Discovery
from woo_assist.extensions.inventory import (
    WORDPRESS,
    FoundTool,
    PluginTool,
    ToolState,
    Withdrawal,
    enabled_tools,
    rows_of,
    turn_off,
)
from woo_assist.extensions.names import short_name
from woo_assist.extensions.registry import BUILT_IN
from woo_assist.extensions.servers import server_name, typed_server
from woo_assist.extensions.views import SourceView, ToolListing, ToolView, built_in_views
from woo_assist.settings.tuning import load_tuning
from woo_assist.stores.directory import find_row
from woo_assist.stores.store import Store
from woo_assist.tools.catalog import CATALOG
from woo_assist.woo.errors import StoreError

# OpenAI takes 128 tools in a request, and the built-in ones count too.
MOST_ENABLED = 128 - len(CATALOG)


@dataclass
class _Editing:
    session: Session
    now: datetime
    actor: str
    slug: str
    withdrawn: list[Withdrawal] = field(default_factory=list)

    def record(self, action: str, subject: str, detail: str = "") -> None:
        audit(self.session, self.now, self.actor, action, subject, detail, store=self.slug)


class ToolActions:
    def __init__(self, db: Database, discovery: Discovery, background: Background, clock: Clock, who: Who) -> None:
        self._db = db
        self._discovery = discovery
        self._background = background
        self._clock = clock
        self._who = who

    def list(self, slug: str) -> ToolListing:
        """As the last look left them."""
        with self._db.read() as session:
            store = self._store(session, slug)
            tools = tuple(ToolView.of(PluginTool.of(row)) for row in rows_of(session, store.slug))
            sources = tuple(map(self._source_view, _sources(session, store.slug)))
            return ToolListing(built_in_views(store, load_tuning(session)), tools, sources)

    def discover(self, slug: str) -> ToolListing:
        """Ask the store and its servers now. `enable` takes the definitions that this gives as reviewed."""
        self._look(slug)
        listing = self.list(slug)
        shown = {tool.name: tool.fingerprint for tool in listing.discovered}
        with self._changing(slug) as change:
            for row in rows_of(change.session, change.slug):
                row.seen = shown.get(row.name)
        return listing

    def enable(self, slug: str, name: str, *, fingerprint: str | None = None, read_only: bool = False) -> ToolView:
        """Enable the definition with this fingerprint (by default the last one discovered), if it still holds.

        `read_only` is the admin's word that an MCP tool changes nothing, so that it runs with no proposal.
        """
        known = self._known(slug, name)
        seen = fingerprint or known.seen or known.fingerprint
        if fault := self._look(slug, known.source):
            raise Unavailable(f"{known.name} was not enabled, because it could not be checked. {fault}")
        with self._changing(slug) as change:
            row = change.session.get(PluginToolRow, (change.slug, known.name))
            if row is None or row.state == ToolState.GONE:
                raise NotFound(f"{known.name} is no longer offered.")
            if row.fingerprint != seen:
                raise Conflict(f"{row.name} has changed since it was listed. Review it as it is now, then enable it.")
            _switch_on(change, row, read_only)
        return ToolView.of(PluginTool.of(row))

    def disable(self, slug: str, name: str) -> ToolView:
        """Its waiting proposals go stale."""
        known = self._known(slug, name)
        with self._changing(slug) as change:
            row = _find(change.session, change.slug, known.name)
            if row.state != ToolState.OFF:
                change.withdrawn += turn_off(row, ToolState.OFF)
                change.record("tool.disabled", row.name)
        return ToolView.of(PluginTool.of(row))

    def add_server(self, slugs: Sequence[str], name: str, url: str, token: str = "") -> int:
        """Check an MCP server and add it for these stores, with its tools off. Gives how many it offers.

        Adding it again at the same address replaces its token.
        """
        name, server = server_name(name), typed_server(url, token)
        with self._db.read() as session:
            self._who(session).require(Role.ADMIN, "Adding an MCP server")
            stores = dict.fromkeys(self._store(session, slug).slug for slug in slugs)
            for slug in stores:
                self._require_free(session, slug, name, server)
        if not stores:
            raise InvalidInput("Name at least one store for the server.")
        try:
            listing = self._background.run(self._discovery.server_source(name, server).definitions())
        except StoreError as error:
            raise Unavailable(f"Nothing was saved. {error}") from None
        found = [FoundTool.of(definition) for definition in listing]
        for slug in stores:
            with self._changing(slug, sealing=True) as change:
                old = self._require_free(change.session, slug, name, server)
                source = old or ToolSourceRow(store=slug, name=name)
                source.server = self._discovery.seal(server)
                change.withdrawn += self._discovery.take(change.session, source, found, None)
                change.record("tool.server_token_replaced" if old else "tool.server_added", name, server.host)
        return len(found)

    def remove_server(self, slug: str, name: str) -> None:
        """Erase its address, its token and its tools for this store."""
        with self._changing(slug) as change:
            source = change.session.get(ToolSourceRow, (change.slug, server_name(name)))
            if source is None:
                raise NotFound(f"The store {change.slug} has no MCP server named {name}.")
            tools = [tool for tool in enabled_tools(change.session, change.slug) if tool.source == source.name]
            change.withdrawn += [Withdrawal.of(tool, ToolState.GONE) for tool in tools]
            change.session.delete(source)
            change.record("tool.server_removed", source.name)

    def _store(self, session: Session, slug: str, *, lock: bool = False) -> Store:
        self._who(session).require(Role.ADMIN, "Managing a store's tools")
        store = Store.of(find_row(session, slug, lock=lock))
        if store.removed:
            raise Conflict(f"{store.name} has been removed from the console.")
        return store

    @contextmanager
    def _changing(self, slug: str, *, sealing: bool = False) -> Iterator[_Editing]:
        with self._db.write() as session:
            if sealing:  # Before the store's lock, as a rotation takes them.
                self._discovery.vault.require_current(session)
            store = self._store(session, slug, lock=True)
            change = _Editing(session, self._clock(), self._who(session).name, store.slug)
            yield change
        self._discovery.announce(change.withdrawn)

    def _look(self, slug: str, only: str | None = None) -> StoreError | None:
        with self._db.read() as session:
            sources = [each for each in _sources(session, self._store(session, slug).slug) if only in (None, each.name)]
        return next(filter(None, self._background.run(self._discovery.look(sources))), None)

    def _known(self, slug: str, name: str) -> PluginToolRow:
        """A tool that has not been found so far is looked for."""
        with self._db.read() as session:
            slug = self._store(session, slug).slug
            is_known = bool(_matches(session, slug, name))
        if name.strip().lower() in BUILT_IN and not is_known:
            raise InvalidInput(f"{name} is built in. Built-in writes are turned off in Settings, under the policy.")
        if not is_known:
            self._look(slug)
        with self._db.read() as session:
            return _find(session, slug, name)

    def _require_free(self, session: Session, slug: str, name: str, server: Server) -> ToolSourceRow | None:
        """Gives the same server, if the store has it already."""
        old = session.get(ToolSourceRow, (slug, name))
        if old and old.server and self._discovery.unseal(old.server).url != server.url:
            raise Conflict(f"The store {slug} has a server named {name} at another address. Remove that one first.")
        if any(row.source == WORDPRESS and row.name.startswith(f"{name}/") for row in rows_of(session, slug)):
            raise Conflict(f"A plugin of the store {slug} goes by {name} already. Give the server another name.")
        return old

    def _source_view(self, row: ToolSourceRow) -> SourceView:
        host = self._discovery.unseal(row.server).host if row.server else None
        return SourceView(row.name, host, row.problem, row.checked_at)


def _switch_on(change: _Editing, row: PluginToolRow, read_only: bool) -> None:
    before = PluginTool.of(row)
    if read_only and not before.definition.is_safe(read_only):
        raise InvalidInput(f"Only an MCP tool can be marked read-only. {row.name} does not say that it only reads.")
    if reason := before.why_barred(read_only=read_only):
        raise NotAllowed(f"{row.name} cannot be enabled. {reason}")
    if before.state is not ToolState.ON and len(enabled_tools(change.session, change.slug)) >= MOST_ENABLED:
        raise Conflict(f"A store can have {MOST_ENABLED} plugin tools on at most. Turn another off first.")
    row.state, row.marked_read_only, row.seen = ToolState.ON.value, read_only, row.fingerprint
    after = PluginTool.of(row)
    if before.state is ToolState.ON and not before.is_safe and after.is_safe:
        change.withdrawn.append(Withdrawal(change.slug, row.name, "An admin has since marked this tool read-only."))
    if after != before:
        change.record("tool.enabled", row.name, f"as a {'read' if after.is_safe else 'write'}, {row.fingerprint}")


def _sources(session: Session, slug: str) -> list[ToolSourceRow]:
    """The store's own WordPress first, whether or not it has been asked yet."""
    rows = session.exec(select(ToolSourceRow).where(ToolSourceRow.store == slug).order_by(col(ToolSourceRow.name)))
    return list(({WORDPRESS: ToolSourceRow(store=slug, name=WORDPRESS)} | {row.name: row for row in rows}).values())


def _matches(session: Session, slug: str, typed: str) -> list[PluginToolRow]:
    name = typed.strip()
    named = [(row, (row.name, PluginTool.of(row).spec.name)) for row in rows_of(session, slug)]
    if exact := [row for row, names in named if name in names]:
        return exact
    loose = name.lower()
    return [
        row
        for row, names in named
        if loose in map(str.lower, names) or (loose not in BUILT_IN and loose == short_name(row.name).lower())
    ]


def _find(session: Session, slug: str, typed: str) -> PluginToolRow:
    match _matches(session, slug, typed):
        case [row]:
            return row
        case []:
            problems = [source.problem for source in _sources(session, slug) if source.problem]
            raise NotFound(" ".join([f"The store {slug} has no plugin tool named {typed}.", *problems]))
        case rows:
            raise InvalidInput(f"{typed} could be {' or '.join(row.name for row in rows)}. Give the full name.")
