"""Which turns a question is about, and the same as SQL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sqlalchemy import ColumnElement, Row, Select, Table, select
from sqlmodel import Session

from woo_assist.db.schema import METADATA
from woo_assist.telemetry.events import Answerer, Kind, Source
from woo_assist.telemetry.period import Period, Span
from woo_assist.telemetry.pins import Version

TURNS, EVENTS = METADATA.tables["telemetry_turn"], METADATA.tables["telemetry_event"]

Conditions = list[ColumnElement[bool]]


@dataclass(frozen=True)
class Selection:
    period: Period
    store: str | None = None
    model: str | None = None
    version: Version | None = None
    answerer: Answerer | None = None
    smoke: bool = False
    """The turns of smoke runs, in place of all others."""


@dataclass(frozen=True)
class Query:
    """A selection, within the stores that one user may see."""

    session: Session
    selection: Selection
    stores: frozenset[str] | None
    span: Span
    left_out: str | None = None
    """A store to pass over."""

    def during(self, span: Span) -> Self:
        return replace(self, span=span)

    def rows(self, statement: Select[*tuple[Any, ...]]) -> Sequence[Row[*tuple[Any, ...]]]:
        return self.session.connection().execute(statement).all()

    def turns(self) -> Conditions:
        return [*self._placed(TURNS), *self._answered(TURNS)]

    def events_in_turns(self, *kinds: Kind) -> Conditions:
        """For the kinds that are derived from a turn, which carry its model."""
        return [EVENTS.c.kind.in_(kinds), *self._placed(EVENTS), *self._answered(EVENTS)]

    def events_about_turns(self, *kinds: Kind) -> Conditions:
        """For any kind. Those that are recorded apart from their turn know only its id."""
        conditions = [EVENTS.c.kind.in_(kinds), *self._placed(EVENTS)]
        if answered := self._answered(TURNS):
            conditions.append(select(TURNS.c.id).where(TURNS.c.id == EVENTS.c.turn_id, *answered).exists())
        return conditions

    def in_period_and_store(self, table: Table) -> Conditions:
        chosen, column = self.selection, table.c
        conditions = [column.at_ms >= self.span.start_ms, column.at_ms < self.span.end_ms]
        if self.stores is not None:
            conditions.append(column.store.in_(sorted(self.stores)))
        if chosen.store:
            conditions.append(column.store == chosen.store)
        elif self.left_out and not chosen.smoke:
            conditions.append(column.store != self.left_out)
        return conditions

    def _placed(self, table: Table) -> Conditions:
        chosen, column = self.selection, table.c
        conditions = self.in_period_and_store(table)
        conditions.append(column.source == Source.SMOKE if chosen.smoke else column.source != Source.SMOKE)
        if version := chosen.version:
            conditions += [
                column.prompt_version == version.prompt,
                column.catalog_version == version.catalog,
                column.stack == version.stack,
            ]
        return conditions

    def _answered(self, table: Table) -> Conditions:
        wanted = {table.c.model: self.selection.model, table.c.answerer: self.selection.answerer}
        return [column == value for column, value in wanted.items() if value]
