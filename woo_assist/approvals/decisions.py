"""A person's yes, no, or word on an unknown outcome."""

from datetime import timedelta
from typing import Literal

from sqlmodel import col, update

from woo_assist.access.actor import Actor, Role
from woo_assist.approvals.lease import LEASE
from woo_assist.approvals.ledger import Ledger
from woo_assist.approvals.progress import RecordProgress, load_progress, unknown_keys
from woo_assist.approvals.proposal import WAITING, RecordState, State
from woo_assist.approvals.queries import find, state_of, view
from woo_assist.approvals.rules import Rules, why_not_backed
from woo_assist.db.engine import new_id
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.errors import Conflict, NotAllowed


def say_yes(ledger: Ledger, actor: Actor, id: str) -> ProposalRow:
    """Confirm or approve. If the row comes back as `applying`, the caller holds its lease and must apply it."""
    actor.require(Role.AGENT, "Confirming a change")
    session, row = ledger.session, find(ledger.session, actor, id)
    require_waiting(ledger, row)
    confirming = row.state == State.PENDING
    if confirming and actor.name != row.requester:
        raise NotAllowed(f"Only {row.requester}, who asked for this change, can confirm it. It can be reviewed after.")
    rules = Rules.load(session, row.store)
    if reason := rules.why_not_proposable(row.tool, actor) or why_not_backed(session, rules, row.tool, row.requester):
        raise NotAllowed(f"This cannot be applied. {reason}")
    shortfall = rules.why_not_enough(row.tool, row.requester, actor)
    if shortfall and not confirming:
        raise NotAllowed(shortfall)

    if shortfall:
        _claim(ledger, row, State.AWAITING_REVIEW)
        row.due_at = row.expires_at = ledger.now + timedelta(hours=rules.tuning.review_hours)
    elif reason := rules.why_paused():
        raise Conflict(f"Nothing was sent. {reason} The proposal goes on waiting.")
    else:
        row.state_before = _claim(ledger, row, State.APPLYING)
        row.lease, row.due_at = new_id(), ledger.now + LEASE
        row.decided_by, row.decided_at = actor.name, ledger.now
    if confirming:
        row.confirmed_at = ledger.now
        ledger.decided(row, actor.name, "confirmed")
    if not shortfall and (not confirming or rules.needs_review(row.tool)):
        ledger.decided(row, actor.name, "approved")
    if reason := rules.why_moved(row):
        row.lease, row.decided_by, row.decided_at = None, actor.name, ledger.now
        ledger.close(row, State.STALE, actor.name, reason)
    return row


def say_no(ledger: Ledger, actor: Actor, id: str, detail: str) -> ProposalRow:
    actor.require(Role.AGENT, "Rejecting a change")
    row = find(ledger.session, actor, id, lock=True)
    require_waiting(ledger, row)
    row.decided_by, row.decided_at = actor.name, ledger.now
    ledger.close(row, State.REJECTED, actor.name, detail)
    return row


def settle(ledger: Ledger, actor: Actor, id: str, outcome: Literal["applied", "failed"]) -> ProposalRow:
    row = find_unknown(ledger, actor, id)
    progress = load_progress(row.progress)
    word = RecordProgress(
        state=RecordState(outcome), detail=f"{actor.name} checked the store and settled it as {outcome}."
    )
    ledger.audit(row, actor.name, "settled", word.detail)
    ledger.conclude(row, progress | dict.fromkeys(unknown_keys(progress), word), actor.name)
    return row


def find_unknown(ledger: Ledger, actor: Actor, id: str) -> ProposalRow:
    actor.require(Role.AGENT, "Settling an unknown outcome")
    row = find(ledger.session, actor, id, lock=True)
    if row.state != State.UNKNOWN:
        raise Conflict(
            f"There is nothing to settle: this proposal {view(ledger.session, row, ledger.now).state_sentence()}"
        )
    return row


def require_waiting(ledger: Ledger, row: ProposalRow) -> None:
    if state_of(row, ledger.now) not in WAITING:
        raise _too_late(ledger, row)


def _claim(ledger: Ledger, row: ProposalRow, state: State) -> str:
    """One conditional UPDATE: of all who decide at once, in any process, one wins. Gives the state that it left."""
    seen = row.state
    claimed = ledger.session.exec(
        update(ProposalRow)
        .where(col(ProposalRow.id) == row.id, col(ProposalRow.state) == seen)
        .values(state=state.value, detail="", news_for=None)
        .execution_options(synchronize_session=False)
    ).rowcount
    ledger.session.refresh(row)
    if not claimed:
        raise _too_late(ledger, row)
    return seen


def _too_late(ledger: Ledger, row: ProposalRow) -> Conflict:
    return Conflict(f"This proposal {view(ledger.session, row, ledger.now).state_sentence()}")
