"""What is done for a message before anyone opens it: its order is found, and a model reads it. Nothing is planned.

A process takes one message at a time, and readings are limited. One that is passed over is read when it is opened.
"""

import asyncio
import hashlib
import re
from contextlib import suppress
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, func, select, update

from woo_assist.db.claims import claim
from woo_assist.db.tables.inbox import TicketRow, TicketState
from woo_assist.db.tables.mailboxes import IntakeRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import NotAllowed, Unavailable
from woo_assist.services import Services
from woo_assist.settings.tuning import load_tuning
from woo_assist.telemetry.spending import CapLevel
from woo_assist.tickets.arrival import Incoming
from woo_assist.tickets.ticket import OrderSearched
from woo_assist.tickets.understanding import find_order, read

READINGS_PER_SENDER = 5
"""In an hour."""
TRY_AGAIN = timedelta(minutes=5)
_HOUR, _GIVEN_UP = timedelta(hours=1), timedelta(days=1)


def queue_intake(session: Session, ticket: TicketRow, incoming: Incoming, now: datetime) -> None:
    if ticket.state == TicketState.OPEN and not incoming.automatic and incoming.arrival_key:
        # ann+1@ and ann+2@ are one sender.
        sender = hashlib.sha256(re.sub(r"\+[^@]*", "", incoming.sender).encode()).hexdigest()
        session.add(IntakeRow(key=incoming.arrival_key, ticket_id=ticket.id, sender=sender, created_at=now, due_at=now))


async def take_in_next(services: Services) -> bool:
    """False if no message was waiting."""
    claimed = await asyncio.to_thread(_claim_next, services)
    if claimed is None:
        return False
    if await asyncio.to_thread(_needs_search, services, claimed):
        await find_order(services, claimed.ticket_id)
        # The claim lapses, and a store that did not answer is asked again: the redirect guard must learn of the order.
        if await asyncio.to_thread(_needs_search, services, claimed):
            return True
    if await asyncio.to_thread(_finish, services, claimed):
        with suppress(Unavailable, NotAllowed):
            await read(services, claimed.ticket_id)
    return True


def prune_intake(services: Services) -> None:
    with services.db.write() as session:
        now = services.clock()
        is_counted = func.coalesce(IntakeRow.read_at, IntakeRow.created_at) > now - _HOUR
        is_waiting = col(IntakeRow.due_at).is_not(None) & (col(IntakeRow.created_at) > now - _GIVEN_UP)
        session.exec(delete(IntakeRow).where(~is_counted, ~is_waiting))


def _claim_next(services: Services) -> IntakeRow | None:
    now = services.clock()
    is_due = col(IntakeRow.due_at) <= now
    due = select(IntakeRow).join(TicketRow).join(StoreRow).where(is_due, col(StoreRow.enabled), ~col(StoreRow.removed))
    with services.db.read() as session:
        rows = session.exec(due.order_by(col(IntakeRow.due_at)).limit(5)).all()
    return next((row for row in rows if claim(services.db, row, is_due, due_at=now + TRY_AGAIN)), None)


def _needs_search(services: Services, intake: IntakeRow) -> bool:
    with services.db.read() as session:
        ticket = session.get(TicketRow, intake.ticket_id)
    if ticket is None or ticket.state != TicketState.OPEN:
        return False
    return ticket.search is None or not OrderSearched.model_validate(ticket.search).is_whole


def _finish(services: Services, intake: IntakeRow) -> bool:
    """Gives whether the model may read it, and counts that reading before it is made."""
    with services.db.write(durable=False) as session:
        now, tuning, ticket = services.clock(), load_tuning(session), session.get(TicketRow, intake.ticket_id)
        counts = select(func.count(), func.count().filter(col(IntakeRow.sender) == intake.sender))
        in_all, of_sender = session.exec(counts.where(col(IntakeRow.read_at) > now - _HOUR)).one()
        may_read = (
            ticket is not None
            and (ticket.state, ticket.reading) == (TicketState.OPEN, None)
            and in_all < tuning.readings_per_hour
            and of_sender < READINGS_PER_SENDER
            and not services.models.why_off(session, tuning)
            # What is left under the cap is for the tickets that staff open.
            and services.models.spending(session, tuning).level is CapLevel.BELOW
        )
        session.exec(update(IntakeRow).filter_by(key=intake.key).values(due_at=None, read_at=now if may_read else None))
        return may_read
