"""The team's policy: who may do what to a proposal, and what stands in the way of applying it."""

from dataclasses import dataclass

from sqlmodel import Session

from woo_assist.access.actor import Actor, Role, load_actor
from woo_assist.approvals.proposal import WAITING, Action, RecordResult, State
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.errors import SignedOut
from woo_assist.settings.tuning import Tuning, WriteRule, load_tuning
from woo_assist.stores.directory import find_store
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.tools.catalog import write_rule
from woo_assist.toolset import why_withheld


@dataclass(frozen=True)
class Rules:
    """The policy in force for one store."""

    store: Store
    tuning: Tuning

    @classmethod
    def load(cls, session: Session, slug: str) -> "Rules":
        return cls(find_store(session, slug), load_tuning(session))

    def needs_review(self, tool: str) -> bool:
        rule = write_rule(tool, self.tuning.write_rules, self.store.options.write_rules)
        return self.store.options.two_person or rule is not WriteRule.STRAIGHT_THROUGH

    def why_not_enough(self, tool: str, requester: str, decider: Actor) -> str | None:
        """Why this person's yes cannot apply what the requester has confirmed."""
        own = decider.name == requester
        if own and self.store.options.two_person:
            return f"{self.store.name} needs two people for every change, so another approver must review this."
        if (self.needs_review(tool) or not own) and not decider.at_least(Role.APPROVER):
            return f"Reviewing this change needs the approver role, and {decider.name} has the {decider.role} role."
        return None

    def why_not_proposable(self, tool: str, actor: Actor) -> str | None:
        return why_ineligible(self.store, actor) or why_withheld(tool, self.store, self.tuning, actor)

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


def why_not_sendable(session: Session, row: ProposalRow) -> str | None:
    """Asked of a claimed proposal before every send, since any of this can change while it waits for a record."""
    rules, decider = Rules.load(session, row.store), row.decided_by or ""
    return (
        why_not_backed(session, rules, row.tool, row.requester)
        or why_not_backed(session, rules, row.tool, decider)
        or rules.why_not_enough(row.tool, row.requester, load_actor(session, decider))
        or rules.why_paused()
        or rules.why_moved(row)
    )


def may_see(actor: Actor, row: ProposalRow) -> bool:
    return actor.sees(row.store) and (row.requester == actor.name or actor.at_least(Role.APPROVER))


def actions_of(
    actor: Actor, rules: Rules, row: ProposalRow, state: State, results: tuple[RecordResult, ...]
) -> frozenset[Action]:
    if not may_see(actor, row) or not actor.at_least(Role.AGENT):
        return frozenset()
    own, records = row.requester == actor.name, row.plan["records"]
    enough = rules.why_not_enough(row.tool, row.requester, actor) is None
    parts = sum(len({change["argument"] for change in record["changes"]} - {None}) or 1 for record in records)
    written = [result.state.written for result in results]
    undoable = any(was_written and record["undo"] for was_written, record in zip(written, records, strict=True))
    allowed = {
        Action.CONFIRM: state is State.PENDING and own and enough,
        Action.SEND_FOR_REVIEW: state is State.PENDING and own and not enough,
        Action.APPROVE: state is State.AWAITING_REVIEW and enough,
        Action.REJECT: state in WAITING,
        Action.DROP: state in WAITING and (own or state is State.AWAITING_REVIEW) and parts > 1,
        Action.SET_TICKET: True,
        Action.SETTLE: state is State.UNKNOWN,
        Action.AFRESH: (row.closed_at is not None or state is State.EXPIRED) and not (row.replaced_by or all(written)),
        Action.UNDO: row.closed_at is not None and undoable and not row.undone_by,
    }
    return frozenset(action for action, is_allowed in allowed.items() if is_allowed)
