"""Following and clearing the rows of any table, by what its `personal` declares."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from sqlalchemy import ColumnElement, LargeBinary, inspect
from sqlmodel import Session, select

from woo_assist.db.personal import Personal
from woo_assist.db.schema import TABLES
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.attention import AttentionRow
from woo_assist.db.tables.conversations import TurnRow
from woo_assist.erasing.proposals import cleared_proposal
from woo_assist.stores.buyers import StoreRecord
from woo_assist.values import ERASED, JsonObject, values_in

PERSONAL: dict[str, Personal] = {name: table.personal for name, table in sorted(TABLES.items()) if table.personal}
CUSTOMERS_RECORDS = ("order", "subscription", "customer")

IsTheirs = Callable[[StoreRecord], bool]


def everyones(_: StoreRecord) -> bool:
    return True


def key_of(row: Any) -> tuple[Any, ...]:
    return tuple(inspect(row).identity)


def id_of(row: Any) -> str:
    """Names a row among those of all tables."""
    return ":".join(map(str, [row.__tablename__, *key_of(row)]))


def searched_columns(table: str) -> list[str]:
    columns, personal = TABLES[table].__table__.columns, PERSONAL[table]
    return [name for name in (*personal.clear, *personal.delete) if not isinstance(columns[name].type, LargeBinary)]


def texts_of(row: Any, changes: JsonObject | None = None) -> list[str]:
    """All that is personal in a row, or would be after these changes."""
    values = [(changes or {}).get(name, getattr(row, name)) for name in searched_columns(row.__tablename__)]
    return list(values_in(values, keys=True))


class Rows:
    """A growing set of rows."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._rows: dict[str, dict[tuple[Any, ...], Any]] = defaultdict(dict)

    def __iter__(self) -> Iterator[Any]:
        return iter([row for table in sorted(self._rows) for _, row in sorted(self._rows[table].items())])

    def __len__(self) -> int:
        return sum(map(len, self._rows.values()))

    def __contains__(self, row: Any) -> bool:
        return key_of(row) in self._rows[row.__tablename__]

    def of(self, table: str) -> list[Any]:
        return list(self._rows[table].values())

    def add(self, *rows: Any) -> None:
        for row in filter(None, rows):
            self._rows[row.__tablename__][key_of(row)] = row

    def add_where(self, table: Any, *conditions: ColumnElement[bool]) -> None:
        self.add(*self._session.exec(select(table).where(*conditions)))

    def add_about(self, records: Collection[StoreRecord]) -> None:
        ids: dict[tuple[str, str], list[str]] = defaultdict(list)
        for store, record in records:
            kind, _, id = record.partition(":")
            ids[store, kind].append(id)
        for name, personal in PERSONAL.items():
            table = TABLES[name]
            for column, kind in personal.about.items():
                for store in {store for store, each in ids if each == kind}:
                    numbers = [int(id) for id in ids[store, kind] if id.isdecimal()]
                    self.add_where(table, table.store == store, getattr(table, column).in_(numbers))

    def follow_links(self) -> None:
        """Add the rows that name one of these, and those that one of these is part of."""
        size = None
        while size != (size := len(self)):
            for name, personal in PERSONAL.items():
                for column, parent in personal.part_of.items():
                    ids = {getattr(row, column) for row in self.of(name)} - {None}
                    self.add(*(self._session.get(TABLES[parent], id) for id in ids))
                for column, parent in {**personal.about, **personal.part_of}.items():
                    if ids := {key[0] for key in self._rows[parent]}:
                        self.add_where(TABLES[name], getattr(TABLES[name], column).in_(ids))


def changes_to(row: Any, is_theirs: IsTheirs) -> JsonObject:
    """What clearing would change. A list or a bulk change keeps the entries that are about other people's records."""
    personal: Personal = row.personal
    if personal.delete:
        return dict.fromkeys(personal.delete)
    values = {name: value(row) if callable(value) else value for name, value in personal.clear.items()}
    if isinstance(row, ProposalRow):
        values |= cleared_proposal(row, lambda key: is_theirs((row.store, key)))
    elif isinstance(row, AttentionRow):
        items = row.found.get("items", [])
        kept = [item for item in items if not is_theirs((row.store, f"order:{item['order_id']}"))]
        values["found"] = row.found if kept == items else row.found | {"items": kept}
    elif isinstance(row, TurnRow) and row.question == ERASED and not (row.parts or row.messages):
        return {}  # A search of conversations may have filled in `folded` since.
    return {name: value for name, value in values.items() if value != getattr(row, name)}
