"""The lists of tickets. Each walks an index, so that it stays quick however many are stored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from woo_assist.db.tables.inbox import TicketMessageRow, TicketRow, TicketState
from woo_assist.tickets.message import Mail
from woo_assist.tickets.requests import Kind

MAX_COUNTED = 1000
_UNFINISHED = TicketState.OPEN, TicketState.WAITING
_START = 160


@dataclass(frozen=True)
class TicketLine:
    id: str
    store: str
    state: TicketState
    waiting_for: str
    worker: str | None
    sender: str
    """Their name, or else their address."""
    about: str
    """The subject, or else how the message starts."""
    order: str
    kinds: tuple[Kind, ...]
    since: datetime


def matching(
    session: Session, stores: Collection[str], states: Sequence[TicketState], search: str, offset: int, limit: int
) -> list[TicketRow]:
    """By state in the order given. Unfinished tickets come oldest first, and the others newest first."""
    rows: list[TicketRow] = []
    for state in states:
        where = _in_queue(stores, state) + _found_by(search)
        since = col(TicketRow.queued_at) if state in _UNFINISHED else col(TicketRow.queued_at).desc()
        found = session.exec(select(TicketRow).where(*where).order_by(since).offset(offset).limit(limit - len(rows)))
        rows += (page := found.all())
        if len(rows) == limit:
            break
        offset = 0 if page or not offset else offset - session.exec(_counting(where, offset)).one()
    return rows


def lines(session: Session, rows: Sequence[TicketRow]) -> list[TicketLine]:
    messages = session.exec(
        select(TicketMessageRow).where(
            col(TicketMessageRow.ticket_id).in_([row.id for row in rows]), TicketMessageRow.number == 1
        )
    )
    first = {message.ticket_id: message for message in messages}
    return [
        TicketLine(
            row.id,
            row.store,
            TicketState(row.state),
            row.waiting_for,
            row.worker,
            first[row.id].sender_name or first[row.id].sender,
            row.subject or " ".join(Mail.of(first[row.id].text).body[:_START].split()) or row.reference,
            row.order,
            tuple(dict.fromkeys(request["kind"] for request in (row.reading or {}).get("requests", ()))),
            row.queued_at,
        )
        for row in rows
    ]


def count(session: Session, stores: Collection[str], state: TicketState) -> int:
    """Up to `MAX_COUNTED`."""
    return session.exec(_counting_queue(tuple(stores), state)).one()


@lru_cache(maxsize=256)
def _counting_queue(stores: tuple[str, ...], state: TicketState) -> SelectOfScalar[int]:
    """Every open tab asks this every few seconds, and building it costs more than running it."""
    return _counting(_in_queue(stores, state), MAX_COUNTED)


def next_for(session: Session, stores: Collection[str], user: str, idle_since: datetime, other_than: str) -> str | None:
    """The open ticket that has waited longest, of those that no colleague is working on."""
    worker = col(TicketRow.worker)
    is_free = worker.is_(None) | (worker == user) | (col(TicketRow.updated_at) < idle_since)
    free = select(TicketRow.id).where(*_in_queue(stores, TicketState.OPEN), is_free, TicketRow.id != other_than)
    return session.exec(free.order_by(col(TicketRow.queued_at)).limit(1)).first()


def _in_queue(stores: Collection[str], state: TicketState) -> list[ColumnElement[bool]]:
    # Given several stores, SQLite would use the index on the store and sort all their tickets.
    store = col(TicketRow.store) if len(stores) == 1 else col(TicketRow.store).concat("")
    return [col(TicketRow.state) == state, store.in_(stores)]


def _found_by(search: str) -> list[ColumnElement[bool]]:
    if not (term := "".join(filter(str.isprintable, search)).strip()):
        return []
    wrote = select(TicketMessageRow.ticket_id).where(TicketMessageRow.sender == term.lower())
    names = {term, term.lower(), term.upper(), term.removeprefix("#").strip()}
    named = col(TicketRow.order).in_(names) | col(TicketRow.reference).in_(names) | col(TicketRow.id).in_(names)
    return [named | col(TicketRow.id).in_(wrote) | col(TicketRow.subject).icontains(term, autoescape=True)]


def _counting(where: Sequence[ColumnElement[bool]], most: int) -> SelectOfScalar[int]:
    return select(func.count()).select_from(select(TicketRow.id).where(*where).limit(most).subquery())
