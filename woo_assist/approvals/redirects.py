"""The redirect guard: when a change that sends goods or mail somewhere new needs review.

It is read from the database whenever it is asked, so it holds whichever page or interface made the proposal, and
whatever has happened since.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import Enum

from sqlalchemy import ColumnElement, exists
from sqlmodel import Session, col, select

from woo_assist.approvals.proposal import State
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.db.tables.inbox import TicketMessageRow, TicketOrderRow, TicketProposalRow, TicketRow, TicketState
from woo_assist.shop.plan import Redirect, sender_of

REMEMBERED = timedelta(days=14)
"""Counted back from when the proposal was made, so that waiting does not clear it."""


class Doubt(Enum):
    OTHER_SENDER = "the ticket's sender is not the buyer"
    UNKNOWN_SENDER = "the ticket's sender is unknown"
    UNCHECKED_SENDER = "nobody has checked the ticket's sender"
    STRANGER_WROTE = "someone who is not the buyer wrote about this order recently"
    UNCHECKED_TICKET = "an unfinished ticket about this order has a sender whom nobody has checked"
    IN_REVIEW = "another such change to this order is in review"
    REJECTED = "such a change to this order was rejected recently"


def why_guarded(session: Session, row: ProposalRow) -> str | None:
    """For the preview. It names no address, since a proposal outlives its ticket."""
    found = " and ".join(doubt.value for doubt in doubts_about(session, row))
    return f"This needs review, because it sends goods or mail somewhere new, and {found}." if found else None


def doubts_about(session: Session, row: ProposalRow) -> list[Doubt]:
    found: set[Doubt | None] = set()
    for key, buyer in _redirects(row).items():
        since = row.created_at - REMEMBERED
        sender = _doubt_of_sender(session, row, buyer)
        # The ticket's own sender would otherwise be named twice.
        found |= {sender} if sender else set(_who_else_wrote(session, row.store, key, buyer, since))
        found |= set(_other_redirects(session, row, key, since))
    return [doubt for doubt in Doubt if doubt in found]


def still_remembered(now: datetime) -> dict[str, ColumnElement[bool]]:
    """By table, the finished rows that the guard still reads. Retention leaves them until it no longer does."""
    message, since = TicketMessageRow, now - REMEMBERED
    stranger_wrote = exists().where(
        col(message.ticket_id) == TicketRow.id,
        col(TicketOrderRow.ticket_id) == TicketRow.id,
        col(message.received_at) > since,
        col(message.sender) != "",
        col(message.sender) != TicketOrderRow.buyer,
    )
    rejected = (col(ProposalRow.state) == State.REJECTED) & (col(ProposalRow.closed_at) > since)
    return {"ticket": stranger_wrote, "proposal": rejected}


def newest_message(session: Session, ticket_id: str) -> TicketMessageRow | None:
    """The last that a person wrote. Its sender is the ticket's sender."""
    return session.exec(
        select(TicketMessageRow)
        .where(TicketMessageRow.ticket_id == ticket_id, ~col(TicketMessageRow.automatic))
        .order_by(col(TicketMessageRow.number).desc())
        .limit(1)
    ).first()


def note_order(session: Session, ticket_id: str, store: str, order_id: int, buyer: str) -> None:
    """Record that the ticket is about this order, or names it."""
    session.merge(TicketOrderRow(ticket_id=ticket_id, store=store, order_id=order_id, buyer=buyer.strip().lower()))


def note_redirected(session: Session, ticket_id: str, row: ProposalRow) -> None:
    """A ticket is about any order that it would redirect, or withdrawing the proposal would clear the guard."""
    for key, buyer in _redirects(row).items():
        if key.startswith("order:"):
            note_order(session, ticket_id, row.store, int(key.removeprefix("order:")), buyer)


def _redirects(row: ProposalRow) -> dict[str, str]:
    """The buyer's email address, by the key of each record that is redirected, and of the order that it replaces."""
    found = {}
    for record in row.plan["records"]:
        if redirect := record.get("redirect") and Redirect.model_validate(record["redirect"]):
            found[record["key"]] = redirect.buyer
            if redirect.made_for:
                found[f"order:{redirect.made_for}"] = redirect.buyer
    return found


def _doubt_of_sender(session: Session, row: ProposalRow, buyer: str) -> Doubt | None:
    link = session.get(TicketProposalRow, row.id)
    if link is None:
        return None
    message = newest_message(session, link.ticket_id) if link.ticket_id else None
    if message is None or (sender := sender_of(message.sender, buyer)) == "unknown":
        return Doubt.UNKNOWN_SENDER
    if sender == "other":
        return Doubt.OTHER_SENDER
    return None if message.checked_by else Doubt.UNCHECKED_SENDER


def _who_else_wrote(session: Session, store: str, key: str, buyer: str, since: datetime) -> Iterator[Doubt]:
    """A subscription has many orders, so a message about any order of its buyer counts."""
    kind, _, id = key.partition(":")
    about = TicketOrderRow.order_id == int(id) if kind == "order" else TicketOrderRow.buyer == buyer.strip().lower()
    tickets = select(TicketOrderRow.ticket_id).where(TicketOrderRow.store == store, about)
    messages = session.exec(
        select(TicketMessageRow.sender, TicketMessageRow.checked_by, TicketRow.state)
        .join(TicketRow)
        .where(col(TicketRow.id).in_(tickets), TicketMessageRow.received_at > since, ~col(TicketMessageRow.automatic))
    )
    for sender, checked_by, state in messages:
        if sender and sender_of(sender, buyer) != "buyer":
            yield Doubt.STRANGER_WROTE
        elif not checked_by and state in (TicketState.OPEN, TicketState.WAITING):
            # Or the change that this ticket asks for could be made from Search with no review.
            yield Doubt.UNCHECKED_TICKET


def _other_redirects(session: Session, row: ProposalRow, key: str, since: datetime) -> Iterator[Doubt]:
    in_review = (col(ProposalRow.state) == State.AWAITING_REVIEW) & (col(ProposalRow.expires_at) > row.created_at)
    rejected = (col(ProposalRow.state) == State.REJECTED) & (col(ProposalRow.closed_at) > since)
    on_record = select(ProposalRecordRow.proposal_id).where(ProposalRecordRow.reference == key)
    others = select(ProposalRow).where(col(ProposalRow.id).in_(on_record), ProposalRow.id != row.id)
    for other in session.exec(others.where(ProposalRow.store == row.store, in_review | rejected)).all():
        if key not in _redirects(other):
            continue
        if other.state == State.AWAITING_REVIEW:
            yield Doubt.IN_REVIEW
        elif not other.cut_down or _was_dropped_in_review(session, other, key):
            yield Doubt.REJECTED


def _was_dropped_in_review(session: Session, cut_down: ProposalRow, key: str) -> bool:
    """An approver who takes the redirect out of a proposal, and keeps the rest, has rejected the redirect."""
    rest = session.get(ProposalRow, cut_down.replaced_by) if cut_down.replaced_by else None
    return cut_down.decided_by != cut_down.requester and rest is not None and key not in _redirects(rest)
