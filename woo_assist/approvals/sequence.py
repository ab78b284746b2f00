"""The changes of one ticket, in order.

What one person has open in a conversation is a sequence. Each is previewed after those before it (`preview_in`), and
filed with their ids (`placed`). A yes to them all is kept as `queued_by`, and `take_next` claims each in its turn.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, bindparam, col, select

from woo_assist.access.actor import load_actor
from woo_assist.approvals.apply import say_yes
from woo_assist.approvals.ledger import open_ledger
from woo_assist.approvals.proposal import NOTHING_SENT, OPEN, WAITING, State
from woo_assist.approvals.queries import earlier_of, state_of
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRow
from woo_assist.errors import Conflict, NotAllowed, NotFound, SignedOut
from woo_assist.lookup.as_if import foreseen_changes, overrules
from woo_assist.services import Services
from woo_assist.shop.effects.orders import TaxNotRecalculated
from woo_assist.shop.plan import Plan, RecordPlan
from woo_assist.tools.catalog import OPERATIONS
from woo_assist.tools.operations import KeptOperation
from woo_assist.toolset import Toolset

_ASKED_IN = select(ProposalAskRow.proposal_id).where(ProposalAskRow.conversation_id == bindparam("conversation"))
_OPEN_IN = select(ProposalRow).where(col(ProposalRow.id).in_(_ASKED_IN), col(ProposalRow.closed_at).is_(None))


def open_in(session: Session, conversation_id: str, requester: str, now: datetime) -> list[ProposalRow]:
    """Oldest first, without an unconfirmed one that a later one overrules."""
    found = session.exec(_OPEN_IN, params={"conversation": conversation_id})
    rows = _in_order([row for row in found if row.requester == requester and state_of(row, now) in OPEN])
    plans = [Plan.model_validate(row.plan) for row in rows]
    return [
        row
        for at, row in enumerate(rows)
        if row.confirmed_at or not any(overrules(later, plans[at]) for later in plans[at + 1 :])
    ]


def preview_in(conversation_id: str, toolset: Toolset, services: Services) -> Toolset:
    """The same tools, planning each write as if the conversation's open proposals had applied."""

    def earlier() -> list[RecordPlan]:
        with services.db.read() as session:
            rows = open_in(session, conversation_id, toolset.actor.name, services.clock())
        return [record for row in rows for record in Plan.model_validate(row.plan).records]

    return toolset.within(earlier=earlier)


def placed(plan: Plan, open_rows: Sequence[ProposalRow]) -> Plan:
    """The plan, with the proposals that it comes after."""
    before = {row.id: other for row in open_rows if _comes_before(row, other := Plan.model_validate(row.plan), plan)}
    needs = [id for id, other in before.items() if _must_wait_for(plan, other)]
    return plan.model_copy(update={"after": tuple(before), "needs": tuple(needs)})


def _comes_before(row: ProposalRow, other: Plan, plan: Plan) -> bool:
    """A conversation can go on to other matters, which a review of this one must not hold up."""
    if overrules(plan, other):
        return False
    if _orders(other) & _orders(plan) or _rests_on(plan, other):
        return True
    on_orders = all(record.key.startswith("order:") for record in (*other.records, *plan.records))
    return not row.confirmed_at and (plan.is_message or not on_orders)


def _must_wait_for(plan: Plan, other: Plan) -> bool:
    """Also for one that it would make stale: an order is not completed ahead of its new address."""
    # A refund is requested because of the cancellation or the swap before it, and an exchange because of its return.
    is_request = any(
        isinstance(OPERATIONS.get(record.operation), KeptOperation) or (record.gives and record.gives.for_return)
        for record in plan.records
    )
    follows_from = is_request and bool(_orders(plan) & _orders(other))
    return plan.is_message or follows_from or _rests_on(plan, other) or _rests_on(other, plan) or _retaxes(plan, other)


def _retaxes(plan: Plan, other: Plan) -> bool:
    """The store taxes a change of items by the region that the order has by then, and a paid total must not move."""
    moved = {record.key for record in plan.records if record.has(TaxNotRecalculated)}
    return any(each.key in moved and change.field == "contents" for each in other.records for change in each.changes)


def _rests_on(plan: Plan, other: Plan) -> bool:
    changed = {
        (each.key, change.field.partition(".")[0]) for each in other.records for change in foreseen_changes(each)
    }
    if any((each.key, one.field.partition(".")[0]) in changed for each in plan.records for one in each.expects):
        return True
    return bool(_running_totals(plan) & _running_totals(other))


def _running_totals(plan: Plan) -> set[str]:
    """The records whose refund requests or stock it moves: each such preview goes on from the last."""
    return {
        record.key
        for record in plan.records
        if isinstance(OPERATIONS.get(record.operation), KeptOperation)
        or any(change.field == "stock_quantity" for change in record.changes)
    }


def _orders(plan: Plan) -> set[str]:
    noted = {f"order:{record.note_on}" for record in plan.records if record.note_on}
    return noted | {record.key for record in plan.records if record.key.startswith("order:")}


def _in_order(rows: Sequence[ProposalRow]) -> list[ProposalRow]:
    return sorted(rows, key=lambda row: (row.created_at, len(row.plan.get("after", ()))))


def due_in_turn(services: Services) -> list[ProposalRow]:
    """Those that have their yes, and nothing to wait for."""
    queued = select(ProposalRow).where(col(ProposalRow.closed_at).is_(None), col(ProposalRow.queued_by).is_not(None))
    with services.db.read() as session:
        now = services.clock()
        return [
            row
            for row in _in_order(session.exec(queued).all())
            if state_of(row, now) in WAITING and not any(each.holds_up for each in earlier_of(session, row, now))
        ]


def take_next(services: Services, requester: str) -> ProposalRow | None:
    """Act on a kept yes, by today's policy. A row that comes back as `applying` is the caller's to apply."""
    due = next((row for row in due_in_turn(services) if row.requester == requester), None)
    if due is None:
        return None
    with open_ledger(services) as ledger:
        row = ledger.locked(due.id)
        if not row.queued_by or state_of(row, ledger.now) not in WAITING:
            return None  # Another process has it, and goes on from there.
        try:
            return say_yes(ledger, load_actor(ledger.session, row.queued_by), row.id)
        except (Conflict, NotAllowed, NotFound, SignedOut) as refusal:
            ledger.audit(row, row.queued_by, "not_sent", personal=str(refusal))
            row.queued_by = None
            row.detail = f"{NOTHING_SENT} This could not be applied after the earlier change. Confirm it again."
            row.confirmed_at = None if row.state == State.PENDING else row.confirmed_at
            return row
