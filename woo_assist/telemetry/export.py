"""The selected turns or events as CSV. What is unknown is an empty cell."""

from typing import Any

from sqlalchemy import ColumnElement, Table, case, func, select

from woo_assist.csv_text import MAX_ROWS, check_size, to_csv
from woo_assist.telemetry.events import Kind
from woo_assist.telemetry.selection import EVENTS, TURNS, Conditions, Query
from woo_assist.telemetry.spending import TOKEN_COLUMNS


def turns_csv(query: Query) -> str:
    turn = TURNS.c
    columns: dict[str, ColumnElement[Any]] = {"id": turn.id} | dict(turn.items())
    for name in TOKEN_COLUMNS:
        columns[name] = case((~turn.usage_missing, turn[name]))
    for name in ("model_ms", "store_ms", "model_calls", "tool_calls", "tool_failures"):
        columns[name] = case((turn.total_ms.is_not(None), turn[name]))
    del columns["usage_missing"]
    return _csv(query, TURNS, columns, query.turns())


def events_csv(query: Query) -> str:
    columns: dict[str, ColumnElement[Any]] = {"kind": EVENTS.c.kind} | dict(EVENTS.c.items())
    del columns["id"]
    return _csv(query, EVENTS, columns, query.events_about_turns(*Kind))


def _csv(query: Query, table: Table, columns: dict[str, ColumnElement[Any]], conditions: Conditions) -> str:
    enough = select(table.c.at_ms).where(*conditions).limit(MAX_ROWS + 1).subquery()
    [(count,)] = query.rows(select(func.count()).select_from(enough))
    check_size(count)
    at_ms = columns.pop("at_ms")
    statement = select(at_ms, *columns.values()).where(*conditions).order_by(at_ms, table.c.id)
    rows = query.session.connection().execute(statement.execution_options(yield_per=5_000))
    local = query.selection.period.local
    return to_csv(["at", *columns], ([local(at).isoformat(timespec="milliseconds"), *rest] for at, *rest in rows))
