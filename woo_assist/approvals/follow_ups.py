"""Proposals that come from another: with a part dropped, proposed again, undoing it, or taking up its offer.

Each is a new proposal with an id of its own, so a yes given to one preview can never apply another.
"""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, select

from woo_assist.access.actor import Actor, Role, Who, load_actor
from woo_assist.agent.tools import Failure, ToolError
from woo_assist.approvals.filing import Filed, Origin, file_plan, filing
from woo_assist.approvals.ledger import Ledger
from woo_assist.approvals.proposal import (
    WAITING,
    Action,
    Proposal,
    RecordResult,
    RecordState,
    State,
    rest_call,
    undo_call,
)
from woo_assist.approvals.queries import find, state_of, undos_of, view
from woo_assist.approvals.rules import Rules, why_not_backed
from woo_assist.approvals.sequence import preview_in
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, Unavailable, WooAssistError
from woo_assist.phrases import not_undone
from woo_assist.services import Services
from woo_assist.shop.plan import Call, Plan, RecordPlan
from woo_assist.telemetry.events import Scope, Source
from woo_assist.toolset import Toolset
from woo_assist.values import Link


@dataclass(frozen=True)
class _Replanned:
    plan: Plan
    requester: str
    words: str
    store_url: str


class FollowUps:
    """Each method gives the new proposal's id."""

    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def drop(self, id: str, records: Collection[str], fields: Collection[tuple[str, str]]) -> str:
        draft = self._draft(
            id, Action.DROP, lambda toolset, proposal: _plan_without(toolset, proposal, records, fields)
        )

        def replace(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.DROP, lock=True)
            confirmed = old.state == State.AWAITING_REVIEW
            ledger.cut_down(old, actor.name, _named(Plan.model_validate(old.plan), records, fields))
            ledger.session.flush()
            filed = _file(ledger, actor, old, draft, f"Replaces {old.id}, with a part dropped.")
            new, old.replaced_by = filed.row, filed.row.id
            if filed.is_new and confirmed and _is_within(draft.plan, Plan.model_validate(old.plan)):
                new.state, new.confirmed_at = State.AWAITING_REVIEW.value, old.confirmed_at
                new.due_at = new.expires_at = old.expires_at
                new.review_reason = old.review_reason
            elif filed.is_new and confirmed:
                new.detail = f"The rest now differs from what {old.requester} confirmed, so it needs confirming again."
            return new.id

        return filing(self._services, replace)

    def again(self, id: str) -> str:
        draft = self._draft(id, Action.PROPOSE_AGAIN, _plan_again)

        def renew(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.PROPOSE_AGAIN, lock=True)
            if state_of(old, ledger.now) != old.state:
                ledger.expire(old)
                ledger.session.flush()
            old.replaced_by = _file(ledger, actor, old, draft, f"Proposes {old.id} again.").row.id
            return old.replaced_by

        return filing(self._services, renew)

    def undo(self, id: str) -> str:
        draft = self._draft(id, Action.UNDO, _plan_undo)

        def reverse(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.UNDO, lock=True)
            # Locked, so that an earlier undo that came to nothing is not being proposed again at this moment.
            earlier = [ledger.locked(undo.id) for undo in undos_of(ledger.session, old)]
            self._allowed(ledger.session, id, Action.UNDO)
            filed = _file(ledger, actor, old, draft, f"Undoes {old.id}.")
            # Two additions of 10 have the same undo, and one proposal to take 10 away cannot stand for both.
            if not filed.is_new:
                raise Conflict(f"The same change is already open, as proposal {filed.row.id}. Decide that one first.")
            for undo in earlier[-1:]:
                undo.replaced_by = filed.row.id
            old.undone_by = filed.row.id
            return old.undone_by

        return filing(self._services, reverse)

    def take_offer(self, id: str) -> str:
        draft = self._draft(id, Action.TAKE_OFFER, _plan_offered)

        def follow(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.TAKE_OFFER, lock=True)
            return _file(ledger, actor, old, draft, f"Follows {old.id}.").row.id

        return filing(self._services, follow)

    def _draft(
        self, id: str, action: Action, planner: Callable[[Toolset, Proposal], Coroutine[Any, Any, Plan]]
    ) -> _Replanned:
        """What is left after a drop is still the requester's. Whoever proposes again or undoes is the new requester."""
        with self._services.db.read() as session:
            actor, row = self._allowed(session, id, action)
            name = row.requester if action is Action.DROP else actor.name
            if reason := why_not_backed(session, Rules.load(session, row.store), row.tool, name):
                raise NotAllowed(reason)
            toolset = self._services.toolsets.of(session, load_actor(session, name), row.store)
            # Another shop's record can have the same id.
            if action is not Action.PROPOSE_AGAIN and (
                reason := Rules(toolset.store, toolset.tuning, session).why_moved(row)
            ):
                raise Conflict(reason)
            proposal = view(session, row, self._services.clock())
        if row.conversation_id and name == row.requester:
            toolset = preview_in(row.conversation_id, toolset, self._services)
        elif action is Action.TAKE_OFFER and proposal.state in WAITING:
            toolset = toolset.within(earlier=lambda: proposal.plan.records)
        words = row.words if name == row.requester and action is not Action.UNDO else ""
        return _Replanned(self._services.background.run(planner(toolset, proposal)), name, words, toolset.store.url)

    def _allowed(self, session: Session, id: str, action: Action, *, lock: bool = False) -> tuple[Actor, ProposalRow]:
        actor = self._who(session)
        actor.require(Role.AGENT, "Proposing a change")
        row = find(session, actor, id, lock=lock)
        proposal = view(session, row, self._services.clock(), actor)
        if action not in proposal.actions:
            raise Conflict(_why_not(action, proposal, actor))
        return actor, row


def _why_not(action: Action, proposal: Proposal, actor: Actor) -> str:
    if all(record.erased for record in proposal.plan.records):
        return "A customer's details were erased from this proposal, so nothing can be proposed from it."
    if action is Action.UNDO and proposal.undone_by:
        return f"An undo has already been proposed: {proposal.undone_by}. {proposal.detail}".strip()
    if action is Action.UNDO and proposal.state in (State.APPLIED, State.PARTLY_APPLIED):
        lasting = dict.fromkeys(what for record in proposal.plan.records for what in record.irreversible)
        return " ".join(["This change cannot be undone from the console.", *lasting])
    if action is not Action.UNDO and proposal.replaced_by:
        return f"This proposal has already been replaced by {proposal.replaced_by}."
    if action is Action.DROP and proposal.state is State.PENDING and actor.name != proposal.requester:
        return f"Only {proposal.requester} can change this proposal until they have confirmed it."
    if action is Action.DROP and proposal.state in WAITING:
        return "This proposal holds a single change. Reject it instead."
    doing = {Action.DROP: "drop", Action.PROPOSE_AGAIN: "propose again", Action.UNDO: "undo"}.get(action, "follow up")
    return f"There is nothing to {doing}: this proposal {proposal.state_sentence()}"


def _file(ledger: Ledger, actor: Actor, old: ProposalRow, draft: _Replanned, how: str) -> Filed:
    """It joins the old one's conversations only if it is the same person's."""
    own = draft.requester == old.requester
    scope = Scope(old.store, Source(old.source), old.conversation_id if own else None, old.turn_id if own else None)
    origin = Origin(draft.requester, scope, draft.words, draft.store_url, follows=old.id)
    filed = file_plan(ledger, origin, draft.plan, by=actor.name, how=how)
    if filed.is_new:
        filed.row.follows = old.id
        ledger.set_ticket(filed.row, old.ticket)
    if own:
        for ask in ledger.session.exec(select(ProposalAskRow).where(ProposalAskRow.proposal_id == old.id)).all():
            ledger.session.merge(
                ProposalAskRow.model_validate(ask, update={"proposal_id": filed.row.id, "at": ledger.now})
            )
    return filed


# Planning again, from the calls that the old plan stored


async def _plan_without(
    toolset: Toolset, proposal: Proposal, records: Collection[str], fields: Collection[tuple[str, str]]
) -> Plan:
    """`records` holds keys, and `fields` pairs of a key and a field."""
    plan = proposal.plan
    if not records and not fields:
        raise InvalidInput("Choose a field or a record to drop.")
    if unknown := set(records) - {record.key for record in plan.records}:
        raise InvalidInput(f"This proposal has no record {min(unknown)}.")
    droppable = {(record.key, change.field) for record in plan.records for change in record.changes if change.argument}
    if fixed := set(fields) - droppable:
        raise InvalidInput(f"This proposal has no field {min(fixed)[1]} that can be dropped by itself.")
    rest = [(record, _call_without(record, fields)) for record in plan.records if record.key not in records]
    calls = [(record, call) for record, call in rest if call]
    if not calls:
        raise InvalidInput("That would leave nothing to apply. Reject the proposal instead.")
    return await _plan_all(toolset, plan.tool, calls)


def _call_without(record: RecordPlan, fields: Collection[tuple[str, str]]) -> Call | None:
    """None if no change is left."""
    paths = {change.argument for change in record.changes if change.argument}
    dropped = {change.argument for change in record.changes if change.argument and (record.key, change.field) in fields}
    return None if dropped and dropped == paths else record.call.without(dropped)


def _named(plan: Plan, records: Collection[str], fields: Collection[tuple[str, str]]) -> str:
    names = [record.entity for record in plan.records if record.key in records]
    for record in plan.records:
        names += [f"{each.label} of {record.entity}" for each in record.changes if (record.key, each.field) in fields]
    return ", ".join(names)


def _is_within(plan: Plan, confirmed: Plan) -> bool:
    """Whether it changes nothing that the person who confirmed the other did not see.

    Dropping a field can widen a change: a coupon without its email is one that anybody can use.
    """
    seen = {
        (record.key, change.field): (change.before.raw, change.after.raw)
        for record in confirmed.records
        for change in record.changes
    }
    return all(
        seen.get((record.key, change.field)) == (change.before.raw, change.after.raw)
        for record in plan.records
        for change in record.changes
    )


async def _plan_again(toolset: Toolset, proposal: Proposal) -> Plan:
    """The records and fields that were never written."""
    records = zip(proposal.plan.records, proposal.results, strict=True)
    calls = [(record, call) for record, result in records if (call := rest_call(record, result))]
    plan = await _plan_all(toolset, proposal.tool, calls)
    erased = [
        f"Left out {each.entity}: a customer's details were erased." for each in proposal.plan.records if each.erased
    ]
    followed = ["This message was written to be sent after other changes. Check that it is still true."]
    was_a_sequel = proposal.plan.is_message and proposal.plan.after
    return plan.model_copy(update={"remarks": (*plan.remarks, *erased, *(followed if was_a_sequel else ()))})


async def _plan_offered(toolset: Toolset, proposal: Proposal) -> Plan:
    calls = [(record, record.offer.call) for record in proposal.offers if record.offer]
    return await _plan_all(toolset, calls[0][1].tool, calls)


async def _plan_undo(toolset: Toolset, proposal: Proposal) -> Plan:
    records = zip(proposal.plan.records, proposal.results, strict=True)
    written = [(record, result) for record, result in records if result.state.written]
    calls = [(record, call) for record, result in written if (call := undo_call(record, result))]
    plan = await _plan_all(toolset, proposal.tool, calls)
    lasting = [not_undone(what) for record, _ in written for what in record.irreversible]
    lasting += [f"The change to {record.entity} cannot be undone." for record, _ in written if not record.undo]
    partial = [
        f"The change to {result.entity} was only partly applied, and only that part is undone. {result.detail}"
        for result in proposal.results
        if result.state is RecordState.PARTLY_APPLIED
    ]
    remarks = (*partial, *_moved_since(written, plan), *dict.fromkeys(lasting), *plan.remarks)
    return plan.model_copy(update={"summary": f"Undo: {plan.summary}", "remarks": remarks})


def _moved_since(written: Sequence[tuple[RecordPlan, RecordResult]], undo: Plan) -> list[str]:
    left = {
        (record.key, change.field): change.after
        for record, result in written
        for change in record.changes
        if change.field in result.written
    }
    return [
        f"{change.label} of {record.entity} was set to {then.text} by the change being undone, and is now "
        f"{change.before.text}."
        for record in undo.records
        for change in record.changes
        if (then := left.get((record.key, change.field))) and then.raw != change.before.raw
    ]


async def _plan_all(toolset: Toolset, kind: str, calls: Sequence[tuple[RecordPlan, Call]]) -> Plan:
    """One plan under the policy of `kind`, so that a bulk change never passes as single ones."""
    answers = await asyncio.gather(*(toolset.plan(call, kind=kind) for _, call in calls), return_exceptions=True)
    plans, refusals = [], []
    for (record, _), answer in zip(calls, answers, strict=True):
        if isinstance(answer, Plan):
            plans.append(answer)
        elif not isinstance(answer, ToolError):
            raise answer
        elif answer.result.failure is Failure.STORE:
            raise refusal_of(answer)
        else:
            refusals.append((record, answer))
    if not plans:
        raise refusal_of(refusals[0][1])
    remarks = [remark for plan in plans for remark in plan.remarks]
    remarks += [f"Left out {record.entity}: {error}" for record, error in refusals]
    more = len(plans) - 1
    return Plan(
        tool=kind,
        summary=plans[0].summary + (f", and {more} more {'change' if more == 1 else 'changes'}" if more else ""),
        records=tuple(record for plan in plans for record in plan.records),
        remarks=tuple(dict.fromkeys(remarks)),
    )


class CannotPropose(InvalidInput):
    """A tool's refusal, with the wp-admin screen where a person can do it instead, if there is one."""

    def __init__(self, message: str, link: Link | None = None) -> None:
        super().__init__(message)
        self.link = link


def refusal_of(error: ToolError) -> WooAssistError:
    if error.result.failure is Failure.STORE:
        return Unavailable(str(error))
    return CannotPropose(str(error), error.result.link)
