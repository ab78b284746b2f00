"""Fills an installation with copies of a real row, far faster than the ORM would."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import chain

from sqlmodel import Session, SQLModel


def copy_row(session: Session, row: SQLModel, changes: Iterable[Mapping[str, object]]) -> None:
    """A copy for each of `changes`, which all name the same columns. Times are in UTC."""
    table, changes = type(row).__table__, iter(changes)
    if (first := next(changes, None)) is None:
        return
    values = ", ".join(f":{name}" if name in first else f'"{name}"' for name in table.columns.keys())  # noqa: SIM118
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    key = {f"real_{column.name}": getattr(row, column.name) for column in table.primary_key}
    where = " AND ".join(f'"{column.name}" = :real_{column.name}' for column in table.primary_key)
    copying = f'INSERT INTO "{table.name}" ({names}) SELECT {values} FROM "{table.name}" WHERE {where}'
    rows = (key | {name: _stored(value) for name, value in each.items()} for each in chain([first], changes))
    session.connection().connection.cursor().executemany(copying, rows)


def _stored(value: object) -> object:
    return value.replace(tzinfo=None).isoformat(" ", "microseconds") if isinstance(value, datetime) else value
