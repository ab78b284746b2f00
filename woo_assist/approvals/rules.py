"""The team's policy: who may do what to a proposal, and what stands in the way of applying it."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import starmap

from sqlmodel import Session

from woo_assist.access.actor import Actor, Role, load_actor
from woo_assist.approvals.holds import why_unsettled
from woo_assist.approvals.proposal import (
    CLOSED,
    SAYING_YES,
    WAITING,
    Action,
    Proposal,
    State,
    rest_call,
    undo_call,
)
from woo_assist.approvals.redirects import doubts_about, why_guarded
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.errors import SignedOut
from woo_assist.extensions.inventory import enabled_tools
from woo_assist.settings.tuning import Tuning, WriteRule, load_tuning
from woo_assist.shop.effects.base import Severity
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.tools.catalog import WRITES, write_rule
from woo_assist.toolset import why_withheld


@dataclass(frozen=True)
class Rules:
    """The policy in force for one store."""

    store: Store
    tuning: Tuning
    session: Session

    @classmethod
    def load(cls, session: Session, slug: str) -> "Rules":
        return cls(find_store(session, slug), load_tuning(session), session)

    def needs_review(self, row: ProposalRow) -> bool:
        effects = (effect for record in row.plan["records"] for effect in record["effects"])
        if any(effect["severity"] == Severity.REVIEW for effect in effects) or doubts_about(self.session, row):
            return True
        rules = {self._rule(tool) for tool in (row.tool, *row.plan.get("also_under", ()))}
        return self.store.options.two_person or rules != {WriteRule.STRAIGHT_THROUGH}

    def why_not_enough(self, row: ProposalRow, decider: Actor) -> str | None:
        """Why this person's yes cannot apply what the requester has confirmed."""
        own = decider.name == row.requester
        if own and self.store.options.two_person:
            return f"{self.store.name} needs two people for every change, so another approver must review this."
        if (self.needs_review(row) or not own) and not decider.at_least(Role.APPROVER):
            lacks = f"Reviewing this change needs the approver role, and {decider.name} has the {decider.role} role."
            return f"{why_guarded(self.session, row) or ''} {lacks}".strip()
        return None

    def why_not_proposable(self, tool: str, actor: Actor) -> str | None:
        return why_ineligible(self.store, actor) or why_withheld(tool, self.store, self.tuning, actor)

    def why_part_off(self, also_under: Collection[str]) -> str | None:
        off = [write.title for write in WRITES if write.tool in also_under and self._rule(write.tool) is WriteRule.OFF]
        return (
            f"Part of this falls under “{off[0]}”, which an admin has turned off for {self.store.name}."
            if off
            else None
        )

    def _rule(self, tool: str) -> WriteRule:
        return write_rule(tool, self.tuning.write_rules, self.store.options.write_rules)

    def why_paused(self) -> str | None:
        if self.tuning.writes_paused:
            return "An admin has paused writes to all stores."
        if self.store.options.writes_paused:
            return f"An admin has paused writes to {self.store.name}."
        return None

    def why_moved(self, row: ProposalRow) -> str | None:
        if row.store_url != self.store.url:
            return f"This was planned for {row.store_url}, and {self.store.name} is now connected at {self.store.url}."
        return None


def why_not_backed(session: Session, rules: Rules, tool: str, name: str) -> str | None:
    """Why this person could not propose the change today, and so cannot stand behind it either."""
    try:
        return rules.why_not_proposable(tool, load_actor(session, name))
    except SignedOut as error:
        return str(error)


def why_held_up(session: Session, rules: Rules, row: ProposalRow) -> str | None:
    """Why nobody's yes could apply this waiting proposal at present."""
    return (
        why_not_backed(session, rules, row.tool, row.requester)
        or rules.why_part_off(row.plan.get("also_under", ()))
        or rules.why_paused()
        or why_unsettled(session, row)
    )


def why_not_sendable(session: Session, row: ProposalRow) -> str | None:
    """Asked of a claimed proposal as each request leaves, since any of this can change while that waits."""
    rules, decider = Rules.load(session, row.store), row.decided_by or ""
    return (
        why_not_backed(session, rules, row.tool, row.requester)
        or why_not_backed(session, rules, row.tool, decider)
        or rules.why_not_enough(row, load_actor(session, decider))
        or rules.why_part_off(row.plan.get("also_under", ()))
        or rules.why_paused()
        or rules.why_moved(row)
        or _why_tool_off(session, row)
    )


def _why_tool_off(session: Session, row: ProposalRow) -> str | None:
    is_off = "/" in row.tool and row.tool not in [tool.name for tool in enabled_tools(session, row.store)]
    return "The tool has been turned off." if is_off else None


def may_see(actor: Actor, row: ProposalRow) -> bool:
    return actor.sees(row.store) and (row.requester == actor.name or actor.at_least(Role.APPROVER))


def actions_of(actor: Actor, rules: Rules, row: ProposalRow, proposal: Proposal) -> frozenset[Action]:
    if not may_see(actor, row) or not actor.at_least(Role.AGENT):
        return frozenset()
    own, state = row.requester == actor.name, proposal.state
    records = list(zip(proposal.plan.records, proposal.results, strict=True))
    enough = rules.why_not_enough(row, actor) is None
    parts = sum(len({change.argument for change in record.changes} - {None}) or 1 for record, _ in records)
    allowed = {
        Action.CONFIRM: state is State.PENDING and own and enough,
        Action.SEND_FOR_REVIEW: state is State.PENDING and own and not enough,
        Action.APPROVE: state is State.AWAITING_REVIEW and enough,
        Action.REJECT: state in WAITING,
        Action.DROP: state in WAITING and (own or state is State.AWAITING_REVIEW) and parts > 1,
        Action.TAKE_OFFER: any(
            each.offer and not rules.why_not_proposable(each.offer.call.tool, actor) for each in proposal.offers
        ),
        Action.SET_TICKET: True,
        Action.SETTLE: state is State.UNKNOWN,
        Action.PROPOSE_AGAIN: state in CLOSED and not row.replaced_by and any(starmap(rest_call, records)),
        Action.UNDO: state in CLOSED and not proposal.undone_by and any(starmap(undo_call, records)),
    }
    done = {*SAYING_YES, Action.DROP} if proposal.queued_by else set()
    return frozenset(action for action, is_allowed in allowed.items() if is_allowed) - done
