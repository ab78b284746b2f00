"""Copying to telemetry how a ticket was answered. Nothing of the customer is copied, so erasing leaves the figures."""

from datetime import datetime

from sqlmodel import Session, select

from woo_assist.clock import to_ms
from woo_assist.db.tables.inbox import TicketReplyRow, TicketRow
from woo_assist.db.tables.telemetry import AnswerRow, DamageRow
from woo_assist.tickets.ticket import Ticket


def count_answer(session: Session, row: TicketRow, ticket: Ticket, reply: TicketReplyRow | None, now: datetime) -> None:
    """When a reply goes, or with none when staff finish the ticket. A message counts once, with its first reply."""
    number, at_ms = (reply and reply.answers) or ticket.newest.number, to_ms(now)
    counted = session.exec(select(AnswerRow).filter_by(ticket_id=row.id)).all()
    earlier = [each for each in counted if each.message < number]
    if any(each.message >= number and (each.waited_ms is not None or not reply) for each in counted):
        return
    resolution = ticket.work.resolution
    # A newer message takes the reading away.
    asked = {each.kind for each in ticket.requests} or {
        each.kind for each in (resolution.handlings if resolution else ())
    }
    known = {kind for each in earlier for kind in each.kinds.split()}
    answer = AnswerRow(
        ticket_id=row.id,
        message=number,
        at_ms=at_ms,
        store=row.store,
        is_first=not earlier,
        kinds=" ".join(sorted(kind for kind in asked if kind not in known)),
        model=row.read_by,
        prompt_version=row.prompt_version if row.read_by else None,
        corrected=row.corrected,
    )
    if reply:
        answered = max((each.message for each in earlier), default=0)
        waiting = (each for each in ticket.messages if each.number > answered and not each.automatic)
        answer.waited_ms = max(0, at_ms - to_ms(next(waiting, ticket.newest).received_at))
        translation = ticket.work.translation
        is_translated = translation and (reply.typed, ticket.work.translated_from) == (
            translation.text,
            reply.typed_over,
        )
        answer.edited = reply.typed is not None and not is_translated
    session.merge(answer)
    for each in resolution.damaged if resolution else ():
        session.merge(
            DamageRow(
                ticket_id=row.id,
                product=each.item,
                at_ms=at_ms,
                store=row.store,
                name=each.name,
                units=int(each.quantity),
            )
        )
