"""Seeing and deciding proposals. An agent sees their own, and an approver everyone's in the stores granted."""

from __future__ import annotations

import asyncio
import builtins
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from sqlmodel import Session, bindparam, col, func, select, update

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.agent.tools import ToolError
from woo_assist.approvals import queries, settling
from woo_assist.approvals.apply import Apply, ResultNotSaved, say_yes
from woo_assist.approvals.filing import Origin, file_plan, filing
from woo_assist.approvals.follow_ups import FollowUps, refusal_of
from woo_assist.approvals.ledger import open_ledger
from woo_assist.approvals.proposal import (
    OPEN,
    Proposal,
    State,
)
from woo_assist.approvals.queries import Filters, QueueOverview
from woo_assist.approvals.rules import Rules, may_see
from woo_assist.approvals.sequence import due_in_turn, open_in, preview_in, take_next
from woo_assist.approvals.unattended import deal_with_due, sweep
from woo_assist.approvals.webhook import announce, announce_ready_refunds
from woo_assist.db.engine import storable
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.errors import (
    CannotSave,
    DatabaseDown,
    InvalidInput,
    NotAllowed,
    NotFound,
    SignedOut,
    WooAssistError,
)
from woo_assist.services import Services
from woo_assist.shop.plan import Call
from woo_assist.telemetry.events import Scope, Source
from woo_assist.values import Reference

MAX_PAGE = 500
MAX_NEWS = 50
MAX_REASON = 1000
MAX_TICKET = 200

_OPEN_ON = (
    select(ProposalRow)
    .join(ProposalRecordRow)
    .where(ProposalRecordRow.reference == bindparam("record"))
    .where(ProposalRow.store == bindparam("store"), col(ProposalRow.closed_at).is_(None))
    .order_by(col(ProposalRow.created_at))
)
_LAST_CHANGED = (
    select(ProposalRecordRow.reference, func.max(ProposalRow.closed_at))
    .join(ProposalRow)
    .where(col(ProposalRecordRow.reference).in_(bindparam("records")), ProposalRow.store == bindparam("store"))
    .where(col(ProposalRow.state).in_([State.APPLIED, State.PARTLY_APPLIED]))
    .group_by(col(ProposalRecordRow.reference))
)

Proposals = builtins.list[Proposal]


@dataclass(frozen=True)
class Page:
    proposals: tuple[Proposal, ...]
    has_more: bool


@dataclass(frozen=True)
class Decision:
    """What became of one of several proposals decided together."""

    id: str
    proposal: Proposal | None
    """None if the user may not see it."""
    refusal: str | None = None


class Approvals:
    """The work that decisions have set going in this process, which it finishes before it closes."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self._under_way: set[Future[None]] = set()
        self._looking: set[str] = set()
        self._taking_turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def apply(self, claimed: ProposalRow, wait_seconds: float | None = None) -> None:
        """Wait for the apply of a proposal that this process has claimed. It goes on if the caller stops waiting."""
        self._await(self._apply_and_go_on(claimed), wait_seconds)

    def go_on(self, requester: str, wait_seconds: float | None = 0) -> None:
        """Apply this person's proposals that have their yes, each as its turn comes."""
        self._await(self._take_turns(requester), wait_seconds)

    def announce(self, proposal: Proposal) -> None:
        self._start(announce(self.services, proposal))

    async def sweep(self) -> None:
        await sweep(self.services, self._looking)
        for requester in {row.requester for row in await asyncio.to_thread(due_in_turn, self.services)}:
            if not self._taking_turns[requester].locked():
                self._start(self._take_turns(requester))
        await announce_ready_refunds(self.services)

    async def drain(self) -> None:
        """Let the applies in this process finish."""
        while under_way := [work for work in self._under_way.copy() if not work.done()]:
            await asyncio.gather(*map(asyncio.wrap_future, under_way), return_exceptions=True)

    async def _apply(self, claimed: ProposalRow) -> None:
        await Apply(self.services, claimed).run(partial(settling.look_behind_holds, self.services, claimed))
        self._start(announce_ready_refunds(self.services))

    async def _apply_and_go_on(self, claimed: ProposalRow) -> None:
        await self._apply(claimed)
        # This one's result stands, and a sweep takes up the next.
        with suppress(DatabaseDown):
            if any(row.requester == claimed.requester for row in await asyncio.to_thread(due_in_turn, self.services)):
                await self._take_turns(claimed.requester)

    async def _take_turns(self, requester: str) -> None:
        async with self._taking_turns[requester]:
            while row := await asyncio.to_thread(take_next, self.services, requester):
                if row.state == State.APPLYING:
                    await self._apply(row)

    def _await(self, work: Coroutine[Any, Any, None], seconds: float | None) -> None:
        future = self._start(work)
        if wait([future], seconds).done:
            future.result()

    def _start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        future = self.services.background.spawn(work)
        self._under_way.add(future)
        future.add_done_callback(self._under_way.discard)
        return future


class ApprovalActions:
    def __init__(self, approvals: Approvals, who: Who) -> None:
        self._approvals = approvals
        self._services = approvals.services
        self._clock = approvals.services.clock
        self._who = who
        self._follow_ups = FollowUps(approvals.services, who)

    def list(self, offset: int = 0, limit: int = 50, *, filters: Filters | None = None) -> Page:
        """Unknown outcomes first, then the rest that are open, oldest first, then the decided, newest first."""
        limit = min(max(limit, 1), MAX_PAGE)
        with self._reading(current=True) as (session, actor):
            rows = queries.matching(session, actor, filters or Filters(), max(offset, 0), limit + 1)
            return Page(tuple(queries.views(session, rows[:limit], self._clock(), actor)), len(rows) > limit)

    def open_ids(self, filters: Filters) -> Sequence[str]:
        """Cheap enough to poll for new arrivals."""
        with self._reading() as (session, actor):
            return queries.open_ids(session, actor, filters)

    def get(self, id: str) -> Proposal:
        with self._reading() as (session, actor):
            return queries.view(session, queries.find(session, actor, id), self._clock(), actor)

    def get_many(self, ids: Sequence[str]) -> Proposals:
        """In the order given, without any that the user may not see."""
        with self._reading() as (session, actor):
            rows = [row for row in queries.rows_by_id(session, ids) if may_see(actor, row)]
            return queries.views(session, rows, self._clock(), actor)

    def overview(self) -> QueueOverview:
        with self._reading() as (session, actor):
            return queries.load_overview(session, actor)

    def open_on(self, store: str, reference: Reference) -> Proposals:
        """Anyone's open proposals on a record. What a colleague wrote is left out unless the user may see theirs."""
        with self._reading() as (session, actor):
            if not actor.sees(store):
                raise NotAllowed(f"{actor.name} has not been granted the store {store}.")
            rows = session.exec(_OPEN_ON, params={"store": store, "record": queries.reference_text(reference)}).all()
            return [
                view
                if may_see(actor, row)
                else replace(view, words="", review_reason="", ticket="", conversation_id=None, turn_id=None)
                for row, view in zip(rows, queries.views(session, rows, self._clock(), actor), strict=True)
                if view.state in OPEN
            ]

    def to_confirm_in(self, conversation_id: str) -> Proposals:
        """The user's unconfirmed proposals in a conversation, in order: what `approve_together` is given."""
        with self._reading() as (session, actor):
            rows = open_in(session, conversation_id, actor.name, self._clock())
            waiting = [row for row in rows if row.state == State.PENDING and not row.queued_by and may_see(actor, row)]
            return queries.views(session, waiting, self._clock(), actor)

    def last_changed(self, store: str, references: Collection[Reference]) -> dict[Reference, datetime]:
        """When anyone's proposal last wrote to each of these records, for those that one has."""
        by_text = {queries.reference_text(reference): reference for reference in references}
        with self._reading() as (session, actor):
            if not actor.sees(store):
                raise NotAllowed(f"{actor.name} has not been granted the store {store}.")
            rows = session.exec(_LAST_CHANGED, params={"store": store, "records": list(by_text)})
            return {by_text[text]: at for text, at in rows if text and at}

    def news(self) -> Proposals:
        """The user's own proposals that someone else decided, or that expired, and that they have not yet seen."""
        with self._reading(current=True) as (session, actor):
            rows = session.exec(
                select(ProposalRow)
                .where(ProposalRow.news_for == actor.name)
                .where(*queries.in_stores_of(actor))
                .order_by(col(ProposalRow.created_at).desc())
                .limit(MAX_NEWS)
            ).all()
            return queries.views(session, rows, self._clock(), actor)

    def mark_seen(self, ids: Collection[str]) -> None:
        with self._services.db.write() as session:
            theirs = col(ProposalRow.news_for) == self._who(session).name
            session.exec(update(ProposalRow).where(theirs, col(ProposalRow.id).in_(ids)).values(news_for=None))

    def propose(
        self, store: str, call: Call, *, words: str, conversation_id: str | None = None, turn_id: str | None = None
    ) -> Proposal:
        """What a form on a card does. A tool's refusal is raised as `CannotPropose`, which has its `link`."""
        with self._reading() as (session, actor):
            actor.require(Role.AGENT, "Proposing a change")
            toolset = self._services.toolsets.of(session, actor, store)
            if reason := Rules(toolset.store, toolset.tuning, session).why_not_proposable(call.tool, actor):
                raise NotAllowed(reason)
            source = _source_of(session, actor, toolset.store.slug, conversation_id)
        if conversation_id:
            toolset = preview_in(conversation_id, toolset, self._services)
        try:
            plan = self._services.background.run(toolset.plan(call))
        except ToolError as error:
            raise refusal_of(error) from error
        origin = Origin(
            actor.name, Scope(toolset.store.slug, source, conversation_id, turn_id), words, toolset.store.url
        )
        return self.get(filing(self._services, lambda ledger: file_plan(ledger, origin, plan)).row.id)

    def approve(self, id: str, *, reason: str = "", wait_seconds: float | None = None) -> Proposal:
        """The requester's confirmation, or an approver's review. Where that applies it, this waits for the result.

        If nothing could be sent, it comes back still waiting, with the reason in `detail`. After
        `wait_seconds` it comes back as `applying`. `reason` is for the approver, if it goes to one.
        """
        return self._say_yes(id, _typed(reason, "A reason", MAX_REASON), wait_seconds)

    def approve_together(
        self, ids: Sequence[str], *, reason: str = "", wait_seconds: float | None = None
    ) -> builtins.list[Decision]:
        """One yes to a ticket's changes. Each keeps its own rule and result, and waits for those before it."""
        reason = _typed(reason, "A reason", MAX_REASON)
        said = self._decisions(ids, lambda id: self._say_yes(id, reason, in_turn=True))
        refusals = {each.id: each.refusal for each in said}
        for requester in {each.proposal.requester for each in said if each.proposal and each.proposal.queued_by}:
            try:
                with suppress(CannotSave):  # Their yes is kept, and a sweep takes them up.
                    self._approvals.go_on(requester, wait_seconds)
            except ResultNotSaved as trouble:
                refusals[trouble.proposal_id] = str(trouble)
        now = {proposal.id: proposal for proposal in self.get_many(ids)}
        return [replace(each, proposal=now.get(each.id, each.proposal), refusal=refusals[each.id]) for each in said]

    def reject(self, id: str, reason: str = "") -> Proposal:
        reason = _typed(reason, "A reason", MAX_REASON)
        with open_ledger(self._services) as ledger:
            actor = self._who(ledger.session)
            actor.require(Role.AGENT, "Rejecting a change")
            row = queries.find(ledger.session, actor, id, lock=True)
            ledger.reject(row, actor.name, reason and f"Reason: {reason}")
        self._approvals.go_on(row.requester)
        return self._result(row.id, actor)

    def approve_many(self, ids: Sequence[str], *, wait_seconds: float | None = None) -> builtins.list[Decision]:
        """In the order given, and within `wait_seconds` in all. A refusal of one does not stop the rest."""
        each = wait_seconds and wait_seconds / max(len(ids), 1)
        return self._decisions(ids, lambda id: self.approve(id, wait_seconds=each))

    def reject_many(self, ids: Sequence[str], reason: str = "") -> builtins.list[Decision]:
        return self._decisions(ids, lambda id: self.reject(id, reason))

    def set_ticket(self, id: str, ticket: str) -> Proposal:
        ticket = _typed(ticket, "A ticket reference", MAX_TICKET)
        with open_ledger(self._services) as ledger:
            actor = self._who(ledger.session)
            actor.require(Role.AGENT, "Setting a ticket reference")
            row = queries.find(ledger.session, actor, id, lock=True)
            if row.ticket != ticket:
                change = f"Ticket: {row.ticket or 'none'} → {ticket or 'none'}."
                ledger.audit(row, actor.name, "ticket_set", personal=change)
                ledger.set_ticket(row, ticket)
            return queries.view(ledger.session, row, ledger.now, actor)

    def drop(self, id: str, *, records: Collection[str] = (), fields: Collection[tuple[str, str]] = ()) -> Proposal:
        """Replace it with a new proposal for the rest. `records` holds keys, and `fields` pairs of key and field."""
        return self.get(self._follow_ups.drop(id, records, fields))

    def propose_again(self, id: str) -> Proposal:
        """A new proposal for the records that this one never wrote, from the store as it is now."""
        return self.get(self._follow_ups.again(id))

    def undo(self, id: str) -> Proposal:
        return self.get(self._follow_ups.undo(id))

    def take_offer(self, id: str) -> Proposal:
        """Propose what usually follows it: the refund request, after a paid order is cancelled."""
        return self.get(self._follow_ups.take_offer(id))

    def look_again(self, id: str) -> Proposal:
        """Read the store now, to see whether an unknown write has landed."""
        with open_ledger(self._services) as ledger:
            row = settling.find_unknown(ledger, self._who(ledger.session), id)
        self._services.background.run(settling.look(self._services, row.id))
        settling.mark_told(self._services, row.id)
        return self.get(id)

    def settle(self, id: str, outcome: settling.Finding, *, seen: str | None = None) -> Proposal:
        """A person's word on what is unknown. Refused if the record has moved since the `reading` that was `seen`."""
        deal_with_due(self._services)
        row, actor = settling.settle(self._services, self._who, id, outcome, seen)
        self._approvals.go_on(row.requester)
        return self._result(row.id, actor)

    def _say_yes(self, id: str, reason: str, wait_seconds: float | None = None, *, in_turn: bool = False) -> Proposal:
        with open_ledger(self._services) as ledger:
            actor = self._who(ledger.session)
            row = say_yes(ledger, actor, id, review_reason=reason, in_turn=in_turn)
        if row.state == State.APPLYING:
            self._approvals.apply(row, wait_seconds)
        proposal = self._result(row.id, actor)
        if row.state == State.AWAITING_REVIEW and not row.queued_by:
            self._approvals.announce(proposal)
        return proposal

    def _result(self, id: str, actor: Actor) -> Proposal:
        """Whoever decided is told the result, even if their access ended in the meantime."""
        with self._services.db.read() as session:
            return queries.view(session, session.get_one(ProposalRow, id), self._clock(), actor)

    @contextmanager
    def _reading(self, *, current: bool = False) -> Iterator[tuple[Session, Actor]]:
        """`current` first stores what has expired, for a query that selects by state."""
        if current:
            with self._services.db.if_possible():
                deal_with_due(self._services)
        with self._services.db.read() as session:
            yield session, self._who(session)

    def _decisions(self, ids: Sequence[str], decide: Callable[[str], Proposal]) -> builtins.list[Decision]:
        """Once the database has refused one, the rest are not tried, since each would wait for it again."""
        decisions, not_tried = [], None
        for id in dict.fromkeys(ids):
            refusal = not_tried
            try:
                if not refusal:
                    decisions.append(Decision(id, decide(id)))
                    continue
            except SignedOut:
                raise
            except WooAssistError as error:
                refusal = str(error)
                if isinstance(error, DatabaseDown):
                    not_tried = f"{error.cause} This one was not tried."
            decisions.append(Decision(id, next(iter(self.get_many([id])), None), refusal))
        return decisions


def _source_of(session: Session, actor: Actor, store: str, conversation_id: str | None) -> Source:
    if conversation_id is None:
        return Source.STAFF
    conversation = session.get(ConversationRow, conversation_id)
    if conversation is None or (conversation.owner, conversation.store) != (actor.name, store):
        raise NotFound(f"{actor.name} has no conversation {conversation_id} about {store}.")
    return Source(conversation.source)


def _typed(text: str, what: str, limit: int) -> str:
    text = " ".join(storable(text).split())
    if len(text) > limit:
        raise InvalidInput(f"{what} can have at most {limit:,} characters, and this has {len(text):,}.")
    return text
