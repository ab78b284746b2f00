"""Listing and managing stores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, delete, select

from woo_assist.access.actor import DEMO, Actor, Role, Who, has_accounts
from woo_assist.access.audit import audit
from woo_assist.background import Background
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.extensions import ToolSourceRow
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import CannotSave, Conflict, InvalidInput, NotFound
from woo_assist.stores.check import check_store, check_unsaved
from woo_assist.stores.directory import StoreDirectory, all_stores, find_row, find_store
from woo_assist.stores.report import CheckFailed, Report
from woo_assist.stores.status import (
    CheckNotSaved,
    StoreDetails,
    access_summary,
    is_same_connection,
    keep_report,
    last_report,
)
from woo_assist.stores.store import Store, StoreOptions, why_ineligible
from woo_assist.stores.typed import slug_for, store_address, store_credentials, store_slug
from woo_assist.woo.connection import Credentials

ACCOUNT_FIRST = (
    "Create the admin account before connecting a real store: until then, anyone at this computer is an admin. "
    "Use Settings > Users, or run: woo-assist user add NAME --role admin"
)
_REMOVED = "The store was removed from the console."
Record = Callable[[str, str], None]
"""Audits an action on the store, with its detail."""


class StoreActions:
    def __init__(
        self,
        db: Database,
        directory: StoreDirectory,
        background: Background,
        clock: Clock,
        who: Who,
        reset_demo: Callable[[], None],
        close_waiting: Callable[[str, str], None],
    ) -> None:
        """`close_waiting` closes a store's waiting proposals, with a reason."""
        self._db = db
        self._directory = directory
        self._background = background
        self._clock = clock
        self._who = who
        self._reset_demo = reset_demo
        self._close_waiting = close_waiting

    def list(self, *, removed: bool = False) -> Sequence[Store]:
        """The stores that the user may see, by name. Removed ones are listed apart."""
        with self._db.read() as session:
            actor = self._who(session)
            return [store for store in all_stores(session) if actor.sees(store.slug) and store.removed == removed]

    def get(self, slug: str) -> Store:
        """Also a removed store, whose history stays."""
        with self._db.read() as session:
            actor = self._who(session)
            store = find_store(session, slug)
        if not actor.sees(store.slug):
            raise NotFound(f"There is no store named {slug}.")
        return store

    def why_ineligible(self, slug: str) -> str | None:
        """Why the user cannot chat with this store or change it now."""
        with self._db.read() as session:
            actor = self._who(session)
            return why_ineligible(find_store(session, slug), actor)

    def overview(self) -> Sequence[StoreDetails]:
        """Every store, removed ones too, by name."""
        with self._db.read() as session:
            actor = self._admin(session, "Managing stores")
            rows = {row.slug: row for row in session.exec(select(StoreRow))}
            return [self._details(rows[store.slug], store, actor) for store in all_stores(session)]

    def details(self, slug: str) -> StoreDetails:
        with self._db.read() as session:
            actor = self._admin(session, "Managing stores")
            return self._details(find_row(session, slug), find_store(session, slug), actor)

    def add(self, slug: str, url: str, key: str, secret: str, *, key_in_query: bool = False) -> StoreDetails:
        """Check a store and save it, or raise `CheckFailed`. With an empty `slug` it is named after its address."""
        with self._db.read() as session:
            self._admin(session, "Connecting a store")
            if not has_accounts(session):
                raise Conflict(ACCOUNT_FIRST)
            address = store_address(url)
            slug = store_slug(slug.strip() or slug_for(address))
            _require_free(removed := session.get(StoreRow, slug), address)
            _require_unconnected(session, address)
        if removed:
            # One that was being applied at the removal may have gone back to waiting.
            self._close_waiting(slug, _REMOVED)
        credentials = store_credentials(key, secret, key_in_query)
        report = self._passed_check(address, credentials)
        try:
            with self._db.write() as session:
                actor = self._admin(session, "Connecting a store")
                self._directory.vault.require_current(session)
                row = session.get(StoreRow, slug, with_for_update=True)
                _require_free(row, address)
                _require_unconnected(session, address)
                row = row or StoreRow(slug=slug, url=address)
                row.credentials, row.removed, row.enabled = self._directory.seal(credentials), False, True
                keep_report(row, report)
                session.add(row)
                detail = f"{address}, {_kind(credentials)}, {access_summary(row)}"
                audit(session, self._clock(), actor.name, "store.added", slug, detail, store=slug)
        except IntegrityError:
            raise Conflict(f"Someone has just connected a store named {slug}.") from None
        return self.details(slug)

    def edit(
        self, slug: str, *, url: str | None = None, key: str = "", secret: str = "", key_in_query: bool | None = None
    ) -> StoreDetails:
        """Check the changed connection and save it, or raise `CheckFailed`. What is not given stays."""
        before = self._connected_row(slug, "Editing a store")
        if before.credentials is None:
            raise Conflict("The demo store cannot be edited. It can be disabled or reset.")
        stored = self._directory.unseal(before.credentials)
        address = before.url if url is None else store_address(url)
        in_query = stored.in_query if key_in_query is None else key_in_query
        if not (key.strip() or secret.strip()):
            if address != before.url:
                raise InvalidInput("A new address needs the credentials typed again. Stored ones are never sent there.")
            key, secret = stored.key, stored.secret
        credentials = store_credentials(key, secret, in_query)
        report = self._passed_check(address, credentials)
        with self._db.write() as session:
            actor = self._admin(session, "Editing a store")
            self._directory.vault.require_current(session)
            row = _not_removed(find_row(session, slug, lock=True))
            _require_same(row, before)
            if address != before.url:
                _require_unconnected(session, address)
            row.url, row.credentials = address, self._directory.seal(credentials)
            keep_report(row, report)
            moved = f"{before.url} → {address}" if address != before.url else address
            renewed = "same" if (credentials.key, credentials.secret) == (stored.key, stored.secret) else "new"
            detail = f"{moved}, {renewed} {_kind(credentials)}, {access_summary(row)}"
            audit(session, self._clock(), actor.name, "store.edited", row.slug, detail, store=row.slug)
            self._directory.forget_replaced(session)
        return self.details(slug)

    def check(self, slug: str) -> Report:
        """A store that fails is not eligible until a later check passes."""
        before = self._connected_row(slug, "Checking a store")
        connection = self._directory.connection(before)
        report = self._background.run(check_store(connection, self._clock, Store.of(before).profile))
        try:
            with self._changing(slug, "Checking a store") as (row, record):
                _require_same(row, before)
                keep_report(row, report)
                record("store.checked", access_summary(row))
        except CannotSave as trouble:
            keep_report(before, report)
            with self._db.read() as session:
                details = self._details(before, Store.of(before), self._who(session))
            raise CheckNotSaved(trouble.cause, report, details) from None
        return report

    def set_enabled(self, slug: str, enabled: bool) -> Store:
        with self._changing(slug, "Enabling or disabling a store") as (row, record):
            if row.enabled != enabled:
                row.enabled = enabled
                record("store.enabled" if enabled else "store.disabled", "")
        return self.get(slug)

    def remove(self, slug: str) -> None:
        """Erase the credentials, also of its MCP servers and mailboxes. Waiting proposals close, and history stays."""
        with self._db.write() as session:
            actor = self._admin(session, "Removing a store")
            row = _not_removed(find_row(session, slug, lock=True))
            if row.slug == DEMO:
                raise Conflict("The demo store cannot be removed. It can be disabled or reset.")
            row.removed, row.credentials = True, None
            session.exec(delete(ToolSourceRow).where(col(ToolSourceRow.store) == row.slug))
            session.exec(delete(MailboxRow).where(col(MailboxRow.store) == row.slug))
            audit(session, self._clock(), actor.name, "store.removed", row.slug, row.url, store=row.slug)
            self._directory.forget_replaced(session)
        self._close_waiting(row.slug, _REMOVED)

    def reset_demo(self) -> None:
        """Put the demo store's orders, products and settings back as they first were."""
        self._connected_row(DEMO, "Resetting the demo store")
        self._reset_demo()
        with self._changing(DEMO, "Resetting the demo store") as (_, record):
            record("store.reset", "")
        self.check(DEMO)

    def set_options(self, slug: str, **changes: Any) -> Store:
        """Change some of the `StoreOptions`, and keep the others as they are."""
        with self._changing(slug, "Changing a store's options") as (row, record):
            before = StoreOptions.model_validate(row.options)
            try:
                after = StoreOptions.model_validate(before.model_dump() | changes)
            except ValidationError as error:
                fault = error.errors()[0]
                raise InvalidInput(f"The option {fault['loc'][0]} cannot be set. {fault['msg']}.") from None
            _keep_options(row, before, after, record)
        return self.get(slug)

    def set_rules(self, slug: str, typed: Mapping[str, object]) -> Store:
        """Change some of the `StoreRules`. A value can be text, such as "30" or "yes", and an empty one unsets."""
        with self._changing(slug, "Changing a store's rules") as (row, record):
            before = StoreOptions.model_validate(row.options)
            _keep_options(row, before, before.model_copy(update={"rules": before.rules.changed(typed)}), record)
        return self.get(slug)

    def _admin(self, session: Session, doing: str) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, doing)
        return actor

    def _connected_row(self, slug: str, doing: str) -> StoreRow:
        with self._db.read() as session:
            self._admin(session, doing)
            return _not_removed(find_row(session, slug))

    @contextmanager
    def _changing(self, slug: str, doing: str) -> Iterator[tuple[StoreRow, Record]]:
        with self._db.write() as session:
            actor = self._admin(session, doing)
            row = _not_removed(find_row(session, slug, lock=True))

            def record(action: str, detail: str) -> None:
                audit(session, self._clock(), actor.name, action, row.slug, detail, store=row.slug)

            yield row, record

    def _passed_check(self, address: str, credentials: Credentials) -> Report:
        report = self._background.run(check_unsaved(address, credentials, self._directory.tls, self._clock))
        if report.problem:
            raise CheckFailed(report.problem)
        return report

    def _details(self, row: StoreRow, store: Store, actor: Actor) -> StoreDetails:
        credentials = self._directory.unseal(row.credentials) if row.credentials else None
        return StoreDetails(
            store,
            last_report(row),
            why_ineligible(store, actor),
            uses_rest_key=credentials is None or credentials.is_rest_key,
            key_in_query=credentials is not None and credentials.in_query,
        )


def _keep_options(row: StoreRow, before: StoreOptions, after: StoreOptions, record: Record) -> None:
    if changed := after.changes_from(before):
        row.options = after.model_dump(mode="json")
        record("store.options_changed", changed)


def _kind(credentials: Credentials) -> str:
    if not credentials.is_rest_key:
        return "application password"
    return "REST key in the query string" if credentials.in_query else "REST key"


def _not_removed(row: StoreRow) -> StoreRow:
    if row.removed:
        raise Conflict(f"The store {row.slug} has been removed. To use it, connect it again at {row.url}.")
    return row


def _require_free(row: StoreRow | None, address: str) -> None:
    if row and not row.removed:
        raise Conflict(f"There is already a store named {row.slug}. Edit that one, or choose another short name.")
    if row and row.url != address:
        raise Conflict(
            f"The name {row.slug} holds the history of a removed store at {row.url}. "
            "Connect it at that address, or choose another short name."
        )


def _require_unconnected(session: Session, address: str) -> None:
    """Writes to a record take turns by the store's short name, so under two names they could collide."""
    if other := session.exec(select(StoreRow).where(StoreRow.url == address, ~col(StoreRow.removed))).first():
        raise Conflict(f"{address} is already connected, as {other.slug}. Edit that store, or remove it first.")


def _require_same(row: StoreRow, checked: StoreRow) -> None:
    if not is_same_connection(row, checked):
        raise Conflict(f"Someone changed the connection of {row.slug} during the check. Look at it, and try again.")
