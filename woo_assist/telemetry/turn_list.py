"""The turns behind a number, and the steps of one turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Row, func, select
from sqlmodel import Session, col

from woo_assist.agent.events import Outcome
from woo_assist.clock import from_ms, to_ms
from woo_assist.db.tables.telemetry import EventRow, TurnSummaryRow
from woo_assist.telemetry.events import Answerer, Kind, Source
from woo_assist.telemetry.measures import Amount
from woo_assist.telemetry.period import Span
from woo_assist.telemetry.pins import Version
from woo_assist.telemetry.proposal_figures import Fate, turns_proposing
from woo_assist.telemetry.selection import EVENTS, TURNS, Conditions, Query

PAGE_SIZE = 10

turn, event = TURNS.c, EVENTS.c


@dataclass(frozen=True)
class Had:
    """An event that belongs to the turn."""

    kind: Kind
    tool: str | None = None
    detail: str | None = None
    failed: bool | None = None


@dataclass(frozen=True)
class Proposed:
    fate: Fate
    tool: str | None = None


@dataclass(frozen=True)
class Focus:
    """Narrows a selection to what one mark on a chart stands for."""

    span: Span | None = None
    store: str | None = None
    outcome: Outcome | None = None
    went_wrong: bool = False
    error_kind: str | None = None
    model_calls: int | None = None
    had: Had | None = None
    proposed: Proposed | None = None
    slowest_first: bool = False
    begun_by: datetime | None = None


EVERY_TURN = Focus()


@dataclass(frozen=True)
class ListedTurn:
    id: str
    conversation_id: str | None
    started_at: datetime
    store: str
    source: Source
    answerer: Answerer
    model: str | None
    version: Version
    outcome: Outcome
    error_kind: str | None
    total_ms: int | None
    first_text_ms: int | None
    model_ms: int
    store_ms: int
    tool_calls: int
    tool_failures: int
    tokens: Amount


@dataclass(frozen=True)
class TurnPage:
    turns: Sequence[ListedTurn]
    total: int


@dataclass(frozen=True)
class TraceStep:
    kind: Kind
    tool: str | None
    detail: str | None
    offset_ms: int | None
    """None for what was recorded apart from the turn: proposals, opened cards and feedback."""
    duration_ms: int | None
    prompt_tokens: int | None
    completion_tokens: int | None


def list_turns(query: Query, focus: Focus, page: int) -> TurnPage:
    conditions = [*query.turns(), *focused(query, focus)]
    [(total,)] = query.rows(select(func.count()).select_from(TURNS).where(*conditions))
    order = (turn.total_ms.desc().nulls_last(), turn.id) if focus.slowest_first else (turn.at_ms.desc(), turn.id)
    statement = select(TURNS).where(*conditions).order_by(*order).limit(PAGE_SIZE).offset(max(0, page - 1) * PAGE_SIZE)
    return TurnPage([_turn(row) for row in query.rows(statement)], total)


def store_of_turn(session: Session, turn_id: str) -> str | None:
    row = session.get(TurnSummaryRow, turn_id)
    return row.store if row else None


def steps_of(session: Session, turn_id: str) -> list[TraceStep]:
    order = col(EventRow.offset_ms).asc().nulls_last(), col(EventRow.id)
    return [
        TraceStep(
            Kind(row.kind),
            row.tool,
            row.detail,
            row.offset_ms,
            row.duration_ms,
            row.prompt_tokens,
            row.completion_tokens,
        )
        for row in session.scalars(select(EventRow).where(col(EventRow.turn_id) == turn_id).order_by(*order))
    ]


def focused(query: Query, focus: Focus) -> Conditions:
    wanted = {
        turn.store: focus.store,
        turn.outcome: focus.outcome,
        turn.error_kind: focus.error_kind,
        turn.model_calls: focus.model_calls,
    }
    conditions: Conditions = [column == value for column, value in wanted.items() if value is not None]
    if focus.went_wrong:
        conditions.append(turn.outcome.not_in((Outcome.COMPLETED, Outcome.STOPPED)))
    if focus.begun_by:
        conditions.append(turn.at_ms <= to_ms(focus.begun_by))
    if focus.span:
        conditions += [turn.at_ms >= focus.span.start_ms, turn.at_ms < focus.span.end_ms]
    if had := focus.had:
        matches = [
            column == value for column, value in {event.tool: had.tool, event.detail: had.detail}.items() if value
        ]
        if had.failed is not None:
            matches.append(event.detail.is_not(None) if had.failed else event.detail.is_(None))
        since = event.kind == had.kind, event.at_ms >= query.span.start_ms
        conditions.append(turn.id.in_(select(event.turn_id).where(*since, *matches)))
    if focus.proposed:
        conditions.append(turn.id.in_(turns_proposing(query, focus.proposed.tool, focus.proposed.fate)))
    return conditions


def _turn(row: Row[*tuple[Any, ...]]) -> ListedTurn:
    return ListedTurn(
        id=row.id,
        conversation_id=row.conversation_id,
        started_at=from_ms(row.at_ms),
        store=row.store,
        source=Source(row.source),
        answerer=Answerer(row.answerer),
        model=row.model,
        version=Version(row.prompt_version, row.catalog_version, row.stack),
        outcome=Outcome(row.outcome),
        error_kind=row.error_kind,
        total_ms=row.total_ms,
        first_text_ms=row.first_text_ms,
        model_ms=row.model_ms,
        store_ms=row.store_ms,
        tool_calls=row.tool_calls,
        tool_failures=row.tool_failures,
        tokens=Amount(row.prompt_tokens + row.completion_tokens, int(row.usage_missing)),
    )
