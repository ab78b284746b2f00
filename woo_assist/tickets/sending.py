"""A reply from its approval until it has gone, and what that makes of its ticket.

An approval fixes the recipient, the text and the ticket's proposals. The reply goes only while all of that still holds,
and otherwise returns to its author.
"""

import asyncio
import re
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists
from sqlmodel import Session, col, func, select, update

from woo_assist.access.actor import Role, load_actor
from woo_assist.access.audit import audit
from woo_assist.agent.tools import ToolError
from woo_assist.approvals.ledger import SYSTEM
from woo_assist.approvals.proposal import OPEN, State
from woo_assist.approvals.rules import Rules
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.inbox import (
    ReplyState,
    TicketMessageRow,
    TicketProposalRow,
    TicketReplyRow,
    TicketRow,
    TicketState,
)
from woo_assist.db.tables.refunds import ReturnRow
from woo_assist.errors import NotAllowed
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.facts import read_own_facts
from woo_assist.phrases import joined
from woo_assist.services import Services
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import why_ineligible
from woo_assist.tickets.arrival import move
from woo_assist.tickets.counting import count_answer
from woo_assist.tickets.ticket import (
    IS_AWAITED,
    Ticket,
    Work,
    awaited_returns,
    has_not_applied,
    is_under_way,
    live_reply,
    ticket_view,
)
from woo_assist.tickets.understanding import order_of
from woo_assist.tickets.wording import slots_in
from woo_assist.woo.errors import StoreError
from woo_assist.woo.orders import Order

_ADDRESS_FIELDS = "address_1", "address_2", "city", "state", "postcode", "country"


@dataclass(frozen=True)
class Outgoing:
    recipient: str
    text: str


def fix(session: Session, reply: TicketReplyRow, ticket: Ticket, by: str, now: datetime) -> None:
    """Approve the reply as `ticket` shows it."""
    told = [each.id for each in ticket.proposals if each.state in (*OPEN, State.APPLIED, State.PARTLY_APPLIED)]
    accepted = [each.id for each in ticket.proposals if each.state is State.PARTLY_APPLIED or each.undone_by]
    reply.state, reply.text, reply.recipient = ReplyState.APPROVED, ticket.reply.text, ticket.reply.recipient
    reply.approved_by, reply.approved_at, reply.detail = by, now, ""
    reply.approved_facts = {"proposals": told, "accepted": accepted, "messages": _messages_from(session, ticket)}
    audit(session, now, by, "reply.approved", ticket.id, _about(ticket.order), store=ticket.store)


def advance(session: Session, row: TicketRow, now: datetime) -> None:
    """Bring a ticket's state into line with its proposals and its approved reply."""
    ticket, reply = ticket_view(session, row, now), live_reply(session, row.id)
    in_review = any(each.state is State.AWAITING_REVIEW for each in ticket.proposals)
    under_way = any(map(is_under_way, ticket.proposals))
    if reply is None or reply.state == ReplyState.DRAFT:
        if in_review and not any(each.state is State.PENDING and not each.queued_by for each in ticket.proposals):
            move(row, TicketState.WAITING, now, "review")
        elif row.waiting_for in ("review", "sending") and not under_way:
            move(row, TicketState.OPEN, now)
    elif reply.state != ReplyState.APPROVED:
        return
    elif not under_way and (why := _why_held_back(session, reply, ticket)):
        return_to_author(session, reply, why, now)
    elif not under_way and row.channel == "sample":
        reply.text = ticket.reply.text
        finish(session, reply, ReplyState.SENT, now)
    elif row.waiting_for != (awaited := "review" if in_review else "sending"):
        move(row, TicketState.WAITING, now, awaited)


def catch_up(services: Services) -> None:
    """Move on the tickets whose review has ended, or whose return was dealt with on the order's card."""
    now = services.clock()
    is_decided_soon = (col(ProposalRow.state) == State.AWAITING_REVIEW) | col(ProposalRow.queued_by).is_not(None)
    under_way = exists().where(
        col(TicketProposalRow.ticket_id) == TicketRow.id,
        col(ProposalRow.id) == TicketProposalRow.proposal_id,
        col(ProposalRow.closed_at).is_(None),
        (is_decided_soon & (col(ProposalRow.expires_at) > now)) | (col(ProposalRow.state) == State.APPLYING),
    )
    awaited = exists().where(
        col(ReturnRow.store) == TicketRow.store, col(ReturnRow.order_id) == TicketRow.order_id, *IS_AWAITED
    )
    what, is_sample = col(TicketRow.waiting_for), col(TicketRow.channel) == "sample"
    due = select(TicketRow.id).where(
        TicketRow.state == TicketState.WAITING,
        (((what == "review") | ((what == "sending") & is_sample)) & ~under_way) | ((what == "return") & ~awaited),
    )
    with services.db.read() as session:
        ids = session.exec(due).all()
    for id in ids:
        with services.db.write() as session:
            row = session.get_one(TicketRow, id, with_for_update=True)
            if row.waiting_for != "return":
                advance(session, row, now)
            elif not awaited_returns(session, row):
                move(row, TicketState.DONE, now)


def is_due(session: Session, reply: TicketReplyRow, now: datetime) -> bool:
    """Whether an approved reply can go, as far as the database knows. One that never can returns to its author."""
    row = session.get_one(TicketRow, reply.ticket_id, with_for_update=True)
    session.refresh(reply)
    if reply.state != ReplyState.APPROVED:
        return False
    advance(session, row, now)
    if reply.state != ReplyState.APPROVED or Rules.load(session, row.store).why_paused():
        return False
    return not any(map(is_under_way, ticket_view(session, row, now).proposals))


async def claim(services: Services, reply_id: str, mail_id: str) -> Outgoing | None:
    """Of all who call this for a reply, at most one is given it, and must send it."""

    def begin() -> tuple[datetime | None, int | None, ToolContext] | None:
        with services.db.write() as session:
            reply = session.get(TicketReplyRow, reply_id)
            if reply is None or not is_due(session, reply, services.clock()):
                return None
            row = session.get_one(TicketRow, reply.ticket_id)
            order_id = row.order_id if Work.model_validate(reply.work).order_state else None
            return reply.approved_at, order_id, services.toolsets.context(session, row.store, SYSTEM)

    def take(state: dict[str, str], problem: str) -> Outgoing | None:
        with services.db.write() as session:
            reply, now = session.get(TicketReplyRow, reply_id), services.clock()
            if reply is None or not is_due(session, reply, now) or reply.approved_at != approved_at:
                return None
            ticket = ticket_view(session, session.get_one(TicketRow, reply.ticket_id), now)
            if why := problem or _why_moved(ticket, state):
                reply.work = ticket.work.model_copy(update={"planned_at": None}).model_dump(mode="json")
                return_to_author(session, reply, why, now)
                return None
            reply.state, reply.text, reply.mail_id = ReplyState.SENDING, ticket.reply.text, mail_id
            reply.sent_at = now
            return Outgoing(reply.recipient, reply.text)

    if (begun := await asyncio.to_thread(begin)) is None:
        return None
    approved_at, order_id, context = begun
    try:
        state, problem = await order_state(await order_of(order_id, context), context), ""
    except (StoreError, ToolError) as error:
        state, problem = {}, f"The order could not be read, to see that the reply is still true. {error}"
    return await asyncio.to_thread(take, state, problem)


def audit_reply(session: Session, reply: TicketReplyRow, action: str, now: datetime) -> None:
    """As the person who approved it, and with no word of the server's, which may name the customer."""
    row = session.get_one(TicketRow, reply.ticket_id)
    detail = f"Mailbox {row.mailbox}." if row.mailbox else ""
    audit(session, now, reply.approved_by or SYSTEM, action, row.id, detail, store=row.store)


def return_to_author(session: Session, reply: TicketReplyRow, why: str, now: datetime) -> None:
    audit_reply(session, reply, "reply.returned", now)
    reply.state, reply.detail = ReplyState.DRAFT, f"The reply was not sent. {why}"
    reply.approved_by = reply.approved_at = reply.sent_at = None
    move(session.get_one(TicketRow, reply.ticket_id), TicketState.OPEN, now)


def finish(session: Session, reply: TicketReplyRow, state: ReplyState, now: datetime) -> None:
    """The reply has gone. Its ticket is done, unless it now waits for something or a newer message has come."""
    row = session.get_one(TicketRow, reply.ticket_id, with_for_update=True)
    ticket, resolution = ticket_view(session, row, now), Work.model_validate(reply.work).resolution
    count_answer(session, row, ticket, reply, now)
    waits_for: str = (resolution.waits_for if resolution else None) or ""
    has_return = waits_for == "return" or any(each.waited_for == "return" for each in ticket.earlier_replies)
    waits_for = "return" if has_return and ticket.awaited_returns else waits_for.replace("return", "")
    reply.state, reply.sent_at, reply.live_for, reply.detail = state, now, None, ""
    reply.approved_facts, reply.work = reply.approved_facts | {"waits_for": waits_for}, {}
    told = col(TicketProposalRow.proposal_id).not_in([each.id for each in ticket.proposals if each.state in OPEN])
    session.exec(update(TicketProposalRow).where(col(TicketProposalRow.ticket_id) == row.id, told).values(live=False))
    if reply.answers < ticket.newest.number:
        move(row, TicketState.OPEN, now)
    else:
        move(row, TicketState.WAITING if waits_for else TicketState.DONE, now, waits_for)


async def why_untrue(ticket: Ticket, order: Order | None, context: ToolContext) -> str:
    """What has happened to its order since a draft was worked out, other than by the ticket's own changes."""
    return _why_moved(ticket, await order_state(order, context))


async def order_state(order: Order | None, context: ToolContext) -> dict[str, str]:
    """What must not move, other than by the ticket's own changes, between working out a reply and sending it."""
    if order is None:
        return {}
    facts = await read_own_facts(order, context)
    payment, delivery = facts.payment, facts.delivery
    return {
        "status": order.status,
        "buyer": order.billing.email.strip().lower(),
        "payment": payment.state,
        "refunds": repr([(each.id, str(each.state)) for each in payment.refunds] + [bool(payment.failed_refund)]),
        "delivery": delivery.state,
        "parcels": delivery.numbers,
        "total": str(order.total),
        **{f"shipping.{name}": _letters(getattr(order.shipping, name)) for name in _ADDRESS_FIELDS},
    }


def _why_held_back(session: Session, reply: TicketReplyRow, ticket: Ticket) -> str:
    fixed, accepted = reply.approved_facts["proposals"], reply.approved_facts["accepted"]
    if reply.answers < ticket.newest.number or reply.recipient != ticket.newest.sender:
        return "A newer message has come."
    if _messages_from(session, ticket) > reply.approved_facts["messages"]:
        return f"A newer message from {reply.recipient} has come, in another ticket. Read that first."
    for each in ticket.proposals:
        if each.id not in fixed:
            if each.state in (*OPEN, State.APPLIED, State.PARTLY_APPLIED):
                return f"“{each.plan.summary.rstrip('.')}” was proposed after the reply was approved."
        elif each.id not in accepted and (each.state is not State.APPLIED or each.undone_by):
            return has_not_applied(each)
    if not set(fixed) <= {each.id for each in ticket.proposals}:
        return "One of the ticket's changes was replaced."
    if slots := slots_in(ticket.reply.text):
        return f"The store did not give: {joined(slots)}."
    try:
        author = load_actor(session, reply.approved_by or "")
        author.require(Role.AGENT, "Sending a reply")
    except NotAllowed as refusal:
        return str(refusal)
    return why_ineligible(find_store(session, ticket.store), author) or ""


def _messages_from(session: Session, ticket: Ticket) -> int:
    """In all the store's tickets: a customer who changes their mind often writes a new mail, or fills in a form."""
    theirs = select(func.count()).select_from(TicketMessageRow).filter_by(sender=ticket.newest.sender, automatic=False)
    in_store = TicketRow.store == ticket.store, TicketRow.state != TicketState.SET_ASIDE
    return session.exec(theirs.join(TicketRow).where(*in_store)).one()


def _why_moved(ticket: Ticket, now: dict[str, str]) -> str:
    expected, planned_at = dict(ticket.work.order_state), ticket.work.planned_at
    applied = [each for each in ticket.proposals if each.state in (State.APPLIED, State.PARTLY_APPLIED)]
    # What had applied before the reply was worked out is in what was read then.
    applied = [each for each in applied if not (each.closed_at and planned_at and each.closed_at < planned_at)]
    records = [record for each in applied for record in each.plan.records if record.key == f"order:{ticket.order_id}"]
    for change in (change for record in records for change in record.changes) if expected else ():
        if change.field == "status":
            # Whether it counts as paid, or as shipped, can follow from the status alone.
            expected["status"] = str(change.after.raw)
            expected |= {name: now[name] for name in ("payment", "delivery") if now[name] != "disputed"}
        elif change.field == "billing_email":
            expected["buyer"] = str(change.after.raw).lower()
        elif change.field.startswith(("tracking", "shipment")):
            expected |= {name: now[name] for name in ("delivery", "parcels")}
        elif change.field == "total":
            expected["total"] = now["total"]
        elif change.field in expected:
            expected[change.field] = _letters(str(change.after.raw or ""))
    moved = [re.sub(r"shipping\..*", "address", name) for name in expected if now[name] != expected[name]]
    return f"The order's {joined(list(dict.fromkeys(moved)))} changed after the reply was worked out." if moved else ""


def _letters(text: str) -> str:
    """A store may space a postcode, or write it in capitals."""
    return "".join(filter(str.isalnum, text.casefold()))


def _about(order: str | None) -> str:
    return f"Order #{order}." if order else ""
