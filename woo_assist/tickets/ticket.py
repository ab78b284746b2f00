"""A ticket as staff see it: its messages, its changes, its reply, and what keeps that reply from going.

It is read from the database alone.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from woo_assist.access.actor import Actor
from woo_assist.approvals.proposal import OPEN, WAITING, Proposal, State
from woo_assist.approvals.queries import views
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.inbox import (
    ReplyState,
    TicketAttachmentRow,
    TicketMessageRow,
    TicketProposalRow,
    TicketReplyRow,
    TicketRow,
    TicketState,
)
from woo_assist.db.tables.refunds import ReturnRow
from woo_assist.errors import NotFound
from woo_assist.phrases import joined
from woo_assist.shop.plan import Plan, Sender, sender_of
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import Store
from woo_assist.tickets.playbooks.resolution import Resolution
from woo_assist.tickets.replies import wording_of
from woo_assist.tickets.reply import BuiltReply, build_reply
from woo_assist.tickets.requests import Reading, Request
from woo_assist.tickets.wording import Gap, gaps_in, slots_in
from woo_assist.tickets.writing import Written, still_marked
from woo_assist.values import Frozen, JsonObject, compact_json

FRESH_FOR = timedelta(hours=1)
"""After this, a reply that rests on no proposal is worked out again, since the order may have moved."""
BY_MAIL = ("mailbox", "sample")
"""The channels whose reply the console sends. Any other is copied."""
_NOT_APPLIED = {
    State.PENDING: "is not confirmed yet",
    State.AWAITING_REVIEW: "is in review",
    State.APPLYING: "is being applied",
    State.UNKNOWN: "has an unknown outcome",
    State.PARTLY_APPLIED: "was only partly applied",
    State.FAILED: "failed",
    State.STALE: "was not sent, because something has changed since",
    State.REJECTED: "was rejected",
    State.WITHDRAWN: "was withdrawn",
    State.EXPIRED: "has expired",
}


class Candidate(Frozen):
    """An order that a ticket could be about. It holds nothing of its buyer, who may be someone else."""

    store: str
    id: int
    number: str
    about: str
    """Its status, total, date and items."""
    why: str
    sender: Sender
    copies: tuple[int, ...] = ()
    """The ids of the open orders that look like this one placed again."""


class OrderSearched(Frozen):
    candidates: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
    """What was looked for in vain, and which stores did not answer."""
    is_whole: bool = True
    """False if a store did not answer."""


class StoredReading(Reading):
    doubts: tuple[str, ...] = ()


class Work(Frozen):
    """What is kept with a reply that has not gone."""

    run: str = ""
    """Names the planning that is under way or was done last. An earlier one stops when it sees another here."""
    planned_at: datetime | None = None
    resolution: Resolution | None = None
    problem: str = ""
    """Why it could not be worked out."""
    notices: tuple[str, ...] = ()
    order_state: dict[str, str] = Field(default_factory=dict)
    """The order's payment and delivery, as the reply knows them."""
    answer: Written | None = None
    """A model's answer to the ticket's questions."""

    # These outlast planning again.
    rules: dict[str, str] = Field(default_factory=dict)
    """Store rules that staff have given for this reply alone."""
    received_return: int | None = None
    """The reply is about this return, whose goods have come back."""
    translation: Written | None = None
    translated_from: str = ""
    answers_seen: tuple[str, ...] = ()
    """The answers in the mailbox's Sent folder that the reply's author has been told of."""
    left_out: dict[str, str] = Field(default_factory=dict)
    """The summaries of changes by staff or the chat that came to nothing, and that no playbook may propose again."""

    def anew(self, run: str = "") -> "Work":
        kept = ("rules", "received_return", "translation", "translated_from", "answers_seen", "left_out")
        return Work(run=run, **{name: getattr(self, name) for name in kept})

    def leaving_out(self, plan: Plan) -> "Work":
        return self.model_copy(update={"left_out": self.left_out | {_what_it_changes(plan): plan.summary}})

    def still_left_out(self, proposals: Iterable[Proposal]) -> list[str]:
        on_ticket = {_what_it_changes(each.plan) for each in proposals}
        return [
            f"“{summary.rstrip('.')}” was not done, and is left out of this ticket. If it is wanted, propose it again."
            for what, summary in self.left_out.items()
            if what not in on_ticket
        ]


def _what_it_changes(plan: Plan) -> str:
    return " ".join([plan.tool, *(f"{each.key}/{change.field}" for each in plan.records for change in each.changes)])


@dataclass(frozen=True)
class AttachedFile:
    id: str
    name: str
    content_type: str
    size: int


@dataclass(frozen=True)
class TicketMessage:
    number: int
    text: str
    sender: str
    sender_name: str
    checked_by: str | None
    automatic: bool
    received_at: datetime
    files: tuple[AttachedFile, ...] = ()


@dataclass(frozen=True)
class TicketReply:
    id: str = ""
    state: ReplyState = ReplyState.DRAFT
    text: str = ""
    prepared: str = ""
    """The text as the playbooks have it now."""
    language: str = ""
    is_typed: bool = False
    is_outdated: bool = False
    """The prepared text has changed since staff wrote theirs."""
    gaps: tuple[Gap, ...] = ()
    needs_sender_check: bool = False
    open_changes: tuple[str, ...] = ()
    """A sentence for each change that it still waits for."""
    obstacles: tuple[str, ...] = ()
    """What a person must deal with before it can be approved."""
    detail: str = ""
    recipient: str = ""
    approved_by: str | None = None
    answers: int = 0
    sent_at: datetime | None = None
    waited_for: str = ""
    """What the ticket waited for once this had gone."""

    @property
    def blocked_by(self) -> list[str]:
        return [*self.obstacles, *self.open_changes]


@dataclass(frozen=True)
class Ticket:
    id: str
    store: str
    store_name: str
    state: TicketState
    waiting_for: str
    worker: str | None
    channel: str
    reference: str
    subject: str
    order: str | None
    order_id: int | None
    buyer: str
    searched: OrderSearched | None
    conversation_id: str | None
    messages: tuple[TicketMessage, ...]
    reading: StoredReading | None
    read_by: str | None
    corrected: bool
    overruled_by: str | None
    proposals: tuple[Proposal, ...]
    """Its live set, or those that its last reply told of."""
    work: Work
    needs_planning: bool
    awaited_returns: tuple[int, ...]
    reply: TicketReply
    earlier_replies: tuple[TicketReply, ...]
    """Those that have gone, oldest first."""
    created_at: datetime
    updated_at: datetime

    @property
    def newest(self) -> TicketMessage:
        """The last message that a person wrote. It is the one to answer."""
        return next((each for each in reversed(self.messages) if not each.automatic), self.messages[-1])

    @property
    def sender(self) -> Sender:
        return sender_of(self.newest.sender, self.buyer)

    @property
    def sender_checked(self) -> bool:
        return self.newest.checked_by is not None

    @property
    def requests(self) -> tuple[Request, ...]:
        return self.reading.requests if self.reading else ()

    @property
    def by_mail(self) -> bool:
        return self.channel in BY_MAIL

    @property
    def notices(self) -> list[str]:
        """What staff should read before the reply."""
        work, doubts = self.work, self.reading.doubts if self.reading else ()
        marks, lost = still_marked(self.reply.text, work.answer, work.translation, work.translated_from)
        return [
            *self._other_orders(),
            *([*doubts, *work.still_left_out(self.proposals)] if self.reply.state is ReplyState.DRAFT else ()),
            *work.notices,
            *(work.resolution.notices if work.resolution else ()),
            *([f"The model added or altered {joined(marks)}. Check that before the reply goes."] if marks else ()),
            *([f"The translation leaves out {joined(lost)}."] if lost else ()),
        ]

    def _other_orders(self) -> list[str]:
        candidates, resolution = self.searched.candidates if self.searched else (), self.work.resolution
        if resolution and resolution.asks_for_order and any(each.sender == "buyer" for each in candidates):
            return ["The sender has orders. If you can tell which one is meant, pick it."]
        if any(each.kind == "payment" for each in self.requests):
            return []
        return [
            f"Order #{each.number} looks like the same order placed twice. This ticket leaves it as it is."
            for each in candidates
            if each.store == self.store and self.order_id in each.copies
        ]

    @property
    def version(self) -> str:
        """Differs once anything that a person approves has changed, other than by their own typing."""
        changes = [(each.id, each.guard) for each in self.proposals]
        seen = [self.messages[-1].number, self.newest.sender, self.order_id, self.reply.prepared, changes]
        return hashlib.sha256(compact_json(seen).encode()).hexdigest()[:16]

    def as_json(self) -> JsonObject:
        return {
            "id": self.id,
            "store": self.store,
            "order": self.order,
            "conversation_id": self.conversation_id,
            "state": self.state.value,
            "waiting_for": self.waiting_for or None,
            "worker": self.worker,
            "reference": self.reference,
            "subject": self.subject,
            "sender": self.sender,
            "sender_address": self.newest.sender,
            "sender_checked": self.sender_checked,
            "candidates": [
                {"store": each.store, "order": each.number, "sender": each.sender}
                for each in (self.searched.candidates if self.searched and not self.order else ())
            ],
            "requests": [request.kind for request in self.requests],
            "notices": self.notices,
            "proposals": [proposal.as_json() for proposal in self.proposals],
            "reply": {"text": self.reply.text, "blocked_by": self.reply.blocked_by, "state": self.reply.state.value},
        }


def find_ticket(session: Session, actor: Actor, id: str, *, lock: bool = False) -> TicketRow:
    """A ticket is its store's whole team's to see."""
    row = session.get(TicketRow, id.strip().lower(), with_for_update=lock or None) if id.isprintable() else None
    if row is None or not actor.sees(row.store):
        raise NotFound(f"There is no ticket {id.strip()[:40]} that {actor.name} may see.")
    return row


def live_reply(session: Session, ticket_id: str) -> TicketReplyRow | None:
    return session.exec(select(TicketReplyRow).where(TicketReplyRow.live_for == ticket_id)).first()


def live_proposals(session: Session, ticket_id: str) -> list[ProposalRow]:
    """Oldest first. One that was cut down or proposed again has its successor here instead."""
    return list(
        session.exec(
            select(ProposalRow)
            .join(TicketProposalRow)
            .where(TicketProposalRow.ticket_id == ticket_id, col(TicketProposalRow.live))
            .where(col(ProposalRow.replaced_by).is_(None) | (col(ProposalRow.state) == State.PARTLY_APPLIED))
            .order_by(col(ProposalRow.created_at))
        )
    )


def awaited_returns(session: Session, row: TicketRow) -> list[int]:
    """The numbers of the order's returns whose goods have not come back."""
    awaited = select(ReturnRow.number).where(ReturnRow.store == row.store, ReturnRow.order_id == row.order_id)
    return list(session.exec(awaited.where(*IS_AWAITED).order_by(col(ReturnRow.number))))


IS_AWAITED = col(ReturnRow.received_at).is_(None), col(ReturnRow.closed_by).is_(None)


def with_rules(store: Store, work: Work) -> Store:
    """The store with the rules that staff have given for this reply."""
    return replace(store, options=store.options.model_copy(update={"rules": store.options.rules.changed(work.rules)}))


def built_reply(session: Session, store: Store, work: Work, proposals: Sequence[Proposal]) -> BuiltReply:
    if work.resolution is None:
        return BuiltReply("", "", (), {}, holds_order=False)
    return build_reply(work.resolution, proposals, wording_of(session, with_rules(store, work)))


def ticket_view(session: Session, row: TicketRow, now: datetime, actor: Actor | None = None) -> Ticket:
    """`actor` decides which buttons its proposals have, and which stores' orders are offered."""
    store, messages = find_store(session, row.store), _messages(session, row.id)
    replies = select(TicketReplyRow).where(TicketReplyRow.ticket_id == row.id).order_by(col(TicketReplyRow.created_at))
    stored = session.exec(replies).all()
    live, gone = next((each for each in stored if each.live_for), None), [each for each in stored if not each.live_for]
    rows = live_proposals(session, row.id)
    is_answered = bool(gone) and row.state != TicketState.OPEN and not rows and not (live and (live.work or live.typed))
    if is_answered:
        told = select(ProposalRow).where(col(ProposalRow.id).in_(gone[-1].approved_facts.get("proposals", ())))
        rows = list(session.exec(told.order_by(col(ProposalRow.created_at))))
    searched = OrderSearched.model_validate(row.search) if row.search is not None else None
    if searched and actor:
        searched = searched.model_copy(
            update={"candidates": tuple(each for each in searched.candidates if actor.sees(each.store))}
        )
    ticket = Ticket(
        id=row.id,
        store=row.store,
        store_name=store.name,
        state=TicketState(row.state),
        waiting_for=row.waiting_for,
        worker=row.worker,
        channel=row.channel,
        reference=row.reference,
        subject=row.subject,
        order=row.order if row.order_id else None,
        order_id=row.order_id,
        buyer=row.buyer,
        searched=searched,
        conversation_id=row.conversation_id,
        messages=messages,
        reading=StoredReading.model_validate(row.reading) if row.reading else None,
        read_by=row.read_by,
        corrected=row.corrected,
        overruled_by=row.overruled_by,
        proposals=tuple(views(session, rows, now, actor)),
        work=Work.model_validate(live.work if live else {}),
        needs_planning=False,
        awaited_returns=tuple(awaited_returns(session, row)) if row.order_id else (),
        reply=_as_fixed(gone[-1]) if is_answered else TicketReply(),
        earlier_replies=tuple(map(_as_fixed, gone)),
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
    if is_answered:
        return ticket
    built = built_reply(session, store, ticket.work, ticket.proposals)
    if live and live.state != ReplyState.DRAFT:
        fixed = replace(_as_fixed(live), text=built.filled(live.text), prepared=built.text)
        return replace(ticket, reply=replace(fixed, open_changes=_open_changes(ticket.proposals)))
    why_again = _why_plan_again(ticket, live, now)
    return replace(ticket, needs_planning=bool(why_again), reply=_draft(ticket, live, built, why_again))


def has_not_applied(proposal: Proposal) -> str:
    if proposal.undone_by:
        progress = "is being taken back"
    else:
        progress = "waits for an earlier change" if proposal.queued_by else _NOT_APPLIED[proposal.state]
    return f"“{proposal.plan.summary.rstrip('.')}” {progress}."


def _messages(session: Session, ticket_id: str) -> tuple[TicketMessage, ...]:
    of_ticket = select(TicketMessageRow).where(TicketMessageRow.ticket_id == ticket_id)
    rows = session.exec(of_ticket.order_by(col(TicketMessageRow.number))).all()
    file = TicketAttachmentRow
    files = session.exec(
        select(file)
        .options(defer(file.content))  # type: ignore[arg-type]
        .where(col(file.message_id).in_([row.id for row in rows]))
    ).all()
    return tuple(
        TicketMessage(
            row.number,
            row.text,
            row.sender,
            row.sender_name,
            row.checked_by,
            row.automatic,
            row.received_at,
            tuple(AttachedFile(x.id, x.name, x.content_type, x.size) for x in files if x.message_id == row.id),
        )
        for row in rows
    )


def _as_fixed(row: TicketReplyRow) -> TicketReply:
    return TicketReply(
        id=row.id,
        state=ReplyState(row.state),
        text=row.text,
        is_typed=row.typed is not None,
        detail=row.detail,
        recipient=row.recipient,
        approved_by=row.approved_by,
        answers=row.answers,
        sent_at=None if row.live_for else row.sent_at,
        waited_for=row.approved_facts.get("waits_for", ""),
    )


def _why_plan_again(ticket: Ticket, live: TicketReplyRow | None, now: datetime) -> str:
    planned_at = ticket.work.planned_at
    if live is None or planned_at is None:
        return ticket.work.problem or "The ticket has not been worked out yet."
    if live.answers < ticket.newest.number:
        return "A newer message has come since the ticket was worked out."
    if any(each.state is State.EXPIRED for each in ticket.proposals):
        return "The ticket's changes have expired. Plan it again."
    if ticket.work.resolution and not ticket.proposals and now - planned_at > FRESH_FOR:
        return "The reply was worked out over an hour ago. Plan the ticket again."
    return ""


def _draft(ticket: Ticket, live: TicketReplyRow | None, built: BuiltReply, why_again: str) -> TicketReply:
    typed = live.typed if live else None
    text = built.text if typed is None else built.filled(typed)
    resolution = ticket.work.resolution
    holds_order = built.holds_order if resolution else bool(text and ticket.order)
    # Whoever wrote it, a mail to the billing address reaches the buyer alone.
    reaches_buyer = ticket.by_mail and ticket.sender == "buyer"
    reply = TicketReply(
        id=live.id if live else "",
        text=text,
        prepared=built.text,
        language=built.language,
        is_typed=typed is not None,
        is_outdated=bool(live and typed is not None and built.text)
        and built.filled((live and live.typed_over) or "") != built.text,
        gaps=tuple(gaps_in(text)),
        needs_sender_check=not ticket.sender_checked
        and (bool(resolution and resolution.held) or (holds_order and not reaches_buyer)),
        open_changes=_open_changes(ticket.proposals),
        detail=live.detail if live else "",
        recipient=ticket.newest.sender,
        answers=live.answers if live else 0,
    )
    # Staff can answer in their own words while the store is down.
    is_by_hand = bool(ticket.work.problem) and reply.is_typed
    obstacles = [why_again] if why_again and not is_by_hand else []
    return replace(reply, obstacles=(*obstacles, *_obstacles(ticket, reply, built, is_planned=not obstacles)))


def _obstacles(ticket: Ticket, reply: TicketReply, built: BuiltReply, *, is_planned: bool) -> Iterator[str]:
    if not reply.text.strip() and is_planned:
        yield "The reply is empty." if reply.prepared else "Pick what the customer asks for, or write a reply."
    if reply.needs_sender_check:
        yield "Nobody has checked the sender, and the reply would tell them about the order."
    if ticket.by_mail and not reply.recipient:
        yield "The message has no address to reply to."
    # What staff wrote after a change came to nothing is their answer to that.
    if not reply.is_typed or reply.is_outdated:
        ended = ticket.proposals if reply.gaps or reply.is_outdated else built.unapplied
        yield from (has_not_applied(each) for each in ended if each.state not in (*OPEN, State.APPLIED))
    if reply.is_outdated:
        yield "The prepared reply has changed since this text was written. Check that it is still true."
    if reply.gaps:
        yield f"Fill in what is marked as missing: {joined([gap.label for gap in reply.gaps])}."
    if (slots := slots_in(reply.text)) and not (reply.open_changes or reply.needs_sender_check):
        yield f"No change is left that could give what is marked as to come: {joined(slots)}."


def _open_changes(proposals: Sequence[Proposal]) -> tuple[str, ...]:
    return tuple(has_not_applied(each) for each in proposals if each.state in OPEN)


def is_under_way(proposal: Proposal) -> bool:
    """Whether it goes on without the ticket's worker."""
    is_queued = proposal.state in WAITING and proposal.queued_by is not None
    return is_queued or proposal.state in (State.AWAITING_REVIEW, State.APPLYING)
