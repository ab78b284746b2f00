"""The selected turns or events as CSV. What is unknown is an empty cell."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, case, func, select

from woo_assist.agent.chat_service import Usage
from woo_assist.csv_text import MAX_ROWS, check_size, to_csv
from woo_assist.settings.tuning import load_tuning
from woo_assist.telemetry.events import Kind
from woo_assist.telemetry.selection import EVENTS, TURNS, Conditions, Query
from woo_assist.telemetry.spending import TOKEN_COLUMNS
from woo_assist.telemetry.turn_list import Focus, focused

TurnOrEvent = Row[*tuple[Any, ...]]


def turns_csv(query: Query, focus: Focus) -> str:
    """Where `usage_missing` is set, the tokens and the cost are only those that were reported, as on the page."""
    turn = TURNS.c
    columns: dict[str, ColumnElement[Any]] = {"id": turn.id} | dict(turn.items())
    for name in TOKEN_COLUMNS:
        columns[name] = case((~turn.usage_missing | (turn.prompt_tokens + turn.completion_tokens > 0), turn[name]))
    for name in ("model_ms", "store_ms", "model_calls", "tool_calls", "tool_failures"):
        columns[name] = case((turn.total_ms.is_not(None), turn[name]))
    prices = load_tuning(query.session).prices

    def cost(row: TurnOrEvent) -> float | None:
        if row.model not in prices or row.prompt_tokens is None:
            return None if row.model else 0
        return float(prices[row.model].of(Usage(*(getattr(row, name) for name in TOKEN_COLUMNS))))

    return _csv(query, TURNS, columns, [*query.turns(), *focused(query, focus)], cost_usd=cost)


def events_csv(query: Query, focus: Focus) -> str:
    columns: dict[str, ColumnElement[Any]] = {"kind": EVENTS.c.kind} | dict(EVENTS.c.items())
    del columns["id"]
    conditions = query.events_about_turns(*Kind)
    if narrowed := focused(query, focus):
        conditions.append(EVENTS.c.turn_id.in_(select(TURNS.c.id).where(*narrowed)))
    return _csv(query, EVENTS, columns, conditions)


def _csv(
    query: Query,
    table: Table,
    columns: dict[str, ColumnElement[Any]],
    conditions: Conditions,
    **worked_out: Callable[[TurnOrEvent], object],
) -> str:
    enough = select(table.c.at_ms).where(*conditions).limit(MAX_ROWS + 1).subquery()
    [(count,)] = query.rows(select(func.count()).select_from(enough))
    check_size(count)
    at_ms = columns.pop("at_ms")
    statement = (
        select(at_ms, *(column.label(name) for name, column in columns.items()))
        .where(*conditions)
        .order_by(at_ms, table.c.id)
    )
    rows = query.session.connection().execute(statement.execution_options(yield_per=5_000))
    local = query.selection.period.local
    return to_csv(
        ["at", *columns, *worked_out],
        (
            [local(row[0]).isoformat(timespec="milliseconds"), *row[1:], *(of(row) for of in worked_out.values())]
            for row in rows
        ),
    )
