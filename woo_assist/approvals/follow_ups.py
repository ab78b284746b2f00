"""Proposals that come from another: with a part dropped, made afresh, or undoing it.

Each is a new proposal with an id of its own, so a yes given to one preview can never apply another.
"""

from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, select

from woo_assist.access.actor import Actor, Role, Who, load_actor
from woo_assist.agent.plan import Plan
from woo_assist.approvals.decisions import say_no
from woo_assist.approvals.filing import Filed, file_plan, filing
from woo_assist.approvals.ledger import Ledger
from woo_assist.approvals.origin import Origin
from woo_assist.approvals.proposal import CUT_DOWN, WAITING, Action, Proposal, State
from woo_assist.approvals.queries import find, state_of, view
from woo_assist.approvals.replanning import is_within, plan_afresh, plan_undo, plan_without
from woo_assist.approvals.rules import Rules, why_not_backed
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRow
from woo_assist.errors import Conflict, NotAllowed
from woo_assist.services import Services
from woo_assist.telemetry.events import Scope, Source
from woo_assist.toolset import Toolset


@dataclass(frozen=True)
class _Draft:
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
        draft = self._draft(id, Action.DROP, lambda toolset, proposal: plan_without(toolset, proposal, records, fields))

        def replace(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.DROP, lock=True)
            confirmed = old.state == State.AWAITING_REVIEW
            say_no(ledger, actor, id, CUT_DOWN)
            ledger.session.flush()
            filed = _file(ledger, actor, old, draft, f"Replaces {old.id}, with a part dropped.")
            new, old.replaced_by = filed.row, filed.row.id
            if filed.is_new and confirmed and is_within(draft.plan, Plan.model_validate(old.plan)):
                new.state, new.confirmed_at = State.AWAITING_REVIEW.value, old.confirmed_at
                new.due_at = new.expires_at = old.expires_at
            elif filed.is_new and confirmed:
                new.detail = f"The rest now differs from what {old.requester} confirmed, so it needs confirming again."
            return new.id

        return filing(self._services, replace)

    def afresh(self, id: str) -> str:
        draft = self._draft(id, Action.AFRESH, plan_afresh)

        def renew(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.AFRESH, lock=True)
            if state_of(old, ledger.now) != old.state:
                ledger.expire(old)
                ledger.session.flush()
            old.replaced_by = _file(ledger, actor, old, draft, f"Proposes {old.id} afresh.").row.id
            return old.replaced_by

        return filing(self._services, renew)

    def undo(self, id: str) -> str:
        draft = self._draft(id, Action.UNDO, plan_undo)

        def reverse(ledger: Ledger) -> str:
            actor, old = self._allowed(ledger.session, id, Action.UNDO, lock=True)
            filed = _file(ledger, actor, old, draft, f"Undoes {old.id}.")
            # Two additions of 10 have the same undo, and one proposal to take 10 away cannot stand for both.
            if not filed.is_new:
                raise Conflict(f"The same change is already open, as proposal {filed.row.id}. Decide that one first.")
            old.undone_by = filed.row.id
            return old.undone_by

        return filing(self._services, reverse)

    def _draft(
        self, id: str, action: Action, planner: Callable[[Toolset, Proposal], Coroutine[Any, Any, Plan]]
    ) -> _Draft:
        """What is left after a drop is still the requester's. Whoever proposes afresh or undoes is asking anew."""
        with self._services.db.read() as session:
            actor, row = self._allowed(session, id, action)
            name = row.requester if action is Action.DROP else actor.name
            if reason := why_not_backed(session, Rules.load(session, row.store), row.tool, name):
                raise NotAllowed(reason)
            toolset = self._services.toolsets.of(session, load_actor(session, name), row.store)
            # Another shop's record can have the same id.
            if action is not Action.AFRESH and (reason := Rules(toolset.store, toolset.tuning).why_moved(row)):
                raise Conflict(reason)
            proposal = view(session, row, self._services.clock())
        words = row.words if name == row.requester and action is not Action.UNDO else ""
        return _Draft(self._services.background.run(planner(toolset, proposal)), name, words, toolset.store.url)

    def _allowed(self, session: Session, id: str, action: Action, *, lock: bool = False) -> tuple[Actor, ProposalRow]:
        actor = self._who(session)
        actor.require(Role.AGENT, "Proposing a change")
        row = find(session, actor, id, lock=lock)
        proposal = view(session, row, self._services.clock(), actor)
        if action not in proposal.actions:
            raise Conflict(_why_not(action, proposal, actor))
        return actor, row


def _file(ledger: Ledger, actor: Actor, old: ProposalRow, draft: _Draft, how: str) -> Filed:
    """It joins the old one's conversations only if it is the same person's."""
    own = draft.requester == old.requester
    scope = Scope(old.store, Source(old.source), old.conversation_id if own else None, old.turn_id if own else None)
    origin = Origin(draft.requester, scope, draft.words, draft.store_url)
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


def _why_not(action: Action, proposal: Proposal, actor: Actor) -> str:
    if action is Action.UNDO and proposal.undone_by:
        return f"An undo has already been proposed: {proposal.undone_by}."
    if action is Action.UNDO and proposal.state in (State.APPLIED, State.PARTLY_APPLIED):
        lasting = dict.fromkeys(what for record in proposal.plan.records for what in record.irreversible)
        return " ".join(["This change cannot be undone from the console.", *lasting])
    if action is not Action.UNDO and proposal.replaced_by:
        return f"This proposal has already been replaced by {proposal.replaced_by}."
    if action is Action.DROP and proposal.state is State.PENDING and actor.name != proposal.requester:
        return f"Only {proposal.requester} can change this proposal until they have confirmed it."
    if action is Action.DROP and proposal.state in WAITING:
        return "This proposal holds a single change. Reject it instead."
    doing = {Action.DROP: "drop", Action.AFRESH: "propose afresh", Action.UNDO: "undo"}[action]
    return f"There is nothing to {doing}: this proposal {proposal.state_sentence()}"
