"""Listing and managing stores."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from sqlmodel import col, select

from woo_assist.access.actor import Role, Who
from woo_assist.access.audit import audit
from woo_assist.background import Background
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import InvalidInput, NotFound
from woo_assist.stores.directory import StoreDirectory, find_row, find_store
from woo_assist.stores.store import Store, StoreOptions, why_ineligible


class StoresDesk:
    def __init__(self, db: Database, directory: StoreDirectory, background: Background, clock: Clock, who: Who) -> None:
        self._db = db
        self._directory = directory
        self._background = background
        self._clock = clock
        self._who = who

    def list(self) -> Sequence[Store]:
        """The stores that the user may see, by name. Removed ones are left out."""
        with self._db.read() as session:
            actor = self._who(session)
            rows = session.exec(select(StoreRow).where(col(StoreRow.removed).is_(False))).all()
        stores = [Store.of(row) for row in rows if actor.sees(row.slug)]
        return sorted(stores, key=lambda store: (store.name.casefold(), store.slug))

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

    def set_options(self, slug: str, **changes: Any) -> Store:
        """Change some of the `StoreOptions`, and keep the others as they are."""
        with self._db.write() as session:
            actor = self._who(session)
            actor.require(Role.ADMIN, "Changing a store's options")
            row = find_row(session, slug, lock=True)
            before = StoreOptions.model_validate(row.options)
            try:
                after = StoreOptions.model_validate(before.model_dump() | changes)
            except ValidationError as error:
                fault = error.errors()[0]
                raise InvalidInput(f"The option {fault['loc'][0]} cannot be set. {fault['msg']}.") from None
            if changed := after.changes_from(before):
                row.options = after.model_dump(mode="json")
                audit(session, self._clock(), actor.name, "store.options_changed", row.slug, changed, store=row.slug)
            return Store.of(row)
