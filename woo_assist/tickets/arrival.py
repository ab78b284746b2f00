"""Storing a customer's message, as a new ticket or in the ticket that it answers. No user and no store is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlmodel import Session, col, func, select, update

from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.inbox import (
    ReplyState,
    TicketAttachmentRow,
    TicketMessageRow,
    TicketReplyRow,
    TicketRow,
    TicketState,
)
from woo_assist.tickets.mime import Attachment

Channel = Literal["pasted", "link", "api", "mailbox", "sample"]
BY_MAILBOX, BY_HELPDESK = "(mailbox)", "(helpdesk)"
"""Who has checked a sender, where no user has."""
MAX_SUBJECT = 200
_HELD_BACK = "The reply was held back, because a newer message has come."


@dataclass(frozen=True)
class Incoming:
    """The fields are those of `TicketMessageRow`, and of `TicketRow` for a new ticket."""

    text: str
    sender: str = ""
    sender_name: str = ""
    checked_by: str | None = None
    automatic: bool = False
    subject: str = ""
    reference: str = ""
    order: str = ""
    arrival_key: str | None = None
    mail_id: str | None = None
    references: Sequence[str] = ()
    attachments: Sequence[Attachment] = ()
    received_at: datetime | None = None
    """When it reached the mailbox, which can be long before it is fetched."""


def receive(
    session: Session,
    now: datetime,
    store: str,
    incoming: Incoming,
    *,
    channel: Channel,
    mailbox: str | None = None,
    joins: str | None = None,
    set_aside: bool = False,
) -> TicketRow | None:
    """None if its `arrival_key` is stored already. Of two transactions that race for one, the second cannot commit.

    With `set_aside`, a new ticket needs no answer, and one that it `joins` keeps its state.
    """
    seen = select(TicketMessageRow.id).where(TicketMessageRow.arrival_key == incoming.arrival_key)
    if incoming.arrival_key and session.exec(seen).first():
        return None
    received_at = min(incoming.received_at or now, now)
    if ticket := session.get(TicketRow, joins, with_for_update=True) if joins else None:
        last = select(func.max(TicketMessageRow.number)).where(TicketMessageRow.ticket_id == ticket.id)
        number = (session.exec(last).one() or 0) + 1
        if not set_aside:
            _reopen(session, ticket, incoming, now)
            ticket.queued_at = min(ticket.queued_at, received_at)
            # The reply goes from the mailbox that the customer last wrote to.
            ticket.mailbox = mailbox or ticket.mailbox
    else:
        number = 1
        ticket = TicketRow(
            id=new_id(),
            store=store,
            state=TicketState.SET_ASIDE if set_aside else TicketState.OPEN,
            channel=channel,
            mailbox=mailbox,
            reference=incoming.reference,
            subject=" ".join(storable(incoming.subject).split())[:MAX_SUBJECT],
            order=incoming.order,
            created_at=now,
            queued_at=received_at,
            updated_at=now,
        )
        session.add(ticket)
        session.flush()
    _add_message(session, ticket.id, number, incoming, received_at)
    return ticket


def move(ticket: TicketRow, state: TicketState, now: datetime, waiting_for: str = "") -> None:
    """A ticket that comes back from a review keeps its place in the queue, since the customer has waited all along."""
    ours = ("review", "sending")
    keeps_place = waiting_for in ours or (state is TicketState.OPEN and ticket.waiting_for in ours)
    if (ticket.state, ticket.waiting_for) != (state, waiting_for) and not keeps_place:
        ticket.queued_at = now
    ticket.state, ticket.waiting_for, ticket.updated_at = state, waiting_for, now


def _reopen(session: Session, ticket: TicketRow, incoming: Incoming, now: datetime) -> None:
    move(ticket, TicketState.OPEN, now)
    if incoming.automatic:
        return
    # What was read and decided for the last message does not hold for this one.
    ticket.reading = ticket.search = ticket.read_by = ticket.prompt_version = ticket.overruled_by = None
    ticket.corrected = False
    session.exec(
        update(TicketReplyRow)
        .where(col(TicketReplyRow.live_for) == ticket.id, col(TicketReplyRow.state) == ReplyState.APPROVED)
        .values(state=ReplyState.DRAFT, approved_by=None, approved_at=None, detail=_HELD_BACK)
    )


def _add_message(session: Session, ticket_id: str, number: int, incoming: Incoming, received_at: datetime) -> None:
    sender = incoming.sender.strip().lower()
    message = TicketMessageRow(
        id=new_id(),
        ticket_id=ticket_id,
        number=number,
        text=storable(incoming.text),
        sender=sender,
        sender_name=storable(incoming.sender_name),
        checked_by=incoming.checked_by if sender else None,
        automatic=incoming.automatic,
        arrival_key=incoming.arrival_key,
        mail_id=incoming.mail_id,
        references=list(incoming.references),
        received_at=received_at,
    )
    session.add(message)
    session.flush()
    session.add_all(
        TicketAttachmentRow(
            id=new_id(),
            message_id=message.id,
            name=storable(each.name),
            content_type=storable(each.content_type),
            size=len(each.content),
            content=each.content,
        )
        for each in incoming.attachments
    )
