"""What a lost answer holds back: while it is unknown, and after a person has said that it did not go through.

A slow store can still carry the request out. Sending it again meanwhile would add the stock, make the order or mail
the customer twice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import product

from sqlmodel import Session, col, select

from woo_assist.approvals.proposal import RecordProgress, RecordState, State, load_progress
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.shop.plan import Plan, RecordPlan
from woo_assist.tools.catalog import OPERATIONS
from woo_assist.tools.operations import FieldUpdate
from woo_assist.tools.orders.notes import OPERATION as PRIVATE_NOTE
from woo_assist.woo.store_time import zoned_text

MAY_LAND_FOR = timedelta(minutes=15)


@dataclass(frozen=True)
class Hold:
    proposal_id: str
    until: datetime

    def sentence(self, now: datetime, zone: tzinfo) -> str:
        earlier = f"The answer to an earlier change like this (proposal {self.proposal_id}) was lost"
        if now < self.until:
            return (
                f"{earlier}, and the store could still carry it out. So that it does not happen twice, this can be "
                f"sent after {zoned_text(self.until, zone)}."
            )
        return f"{earlier}, and the store could not be read to see whether it arrived late. Try again."


def why_unsettled(session: Session, row: ProposalRow) -> str | None:
    """Not judged by leases: a restore can leave several proposals in doubt about one record, and none holds one."""
    unknown = select(ProposalRow).filter_by(state=State.UNKNOWN, closed_at=None, store=row.store)
    for other in session.exec(unknown).all():
        in_doubt = [lost for lost, step in steps_of(other) if step.state is RecordState.UNKNOWN]
        pairs = product(in_doubt, Plan.model_validate(row.plan).records)
        if any(lost.key == new.key or would_double(lost, new) for lost, new in pairs):
            return (
                f"It is not yet known whether an earlier change to the same record (proposal {other.id}) went through. "
                "That must be settled first, on the Approvals page."
            )
    return None


def holds_on(session: Session, store: str, records: Sequence[RecordPlan]) -> list[Hold]:
    """Each lasts until the store has been read after the request's last chance to land."""
    return [
        Hold(row.id, until)
        for row in watched_rows(session, store)
        for lost, step in steps_of(row)
        if step.watched and row.unknown_since and any(would_double(lost, record) for record in records)
        for until in [row.unknown_since + MAY_LAND_FOR]
        if not step.read_at or step.read_at < until
    ]


def landed_since(session: Session, row: ProposalRow, records: Sequence[RecordPlan]) -> dict[str, str]:
    """By key, why a record is stale: it was proposed after a write's answer was lost, and that write has arrived."""
    closed_since = select(ProposalRow).where(
        ProposalRow.store == row.store,
        col(ProposalRow.closed_at) >= row.created_at,
        col(ProposalRow.unknown_since).is_not(None),
    )
    return {
        record.key: f"An earlier change like this (proposal {other.id}) went through after all."
        for other in session.exec(closed_since)
        for lost, step in steps_of(other)
        for record in records
        if step.late or (other.unknown_since and other.unknown_since < row.created_at)
        if step.state.written and would_double(lost, record)
    }


def watched_rows(session: Session, store: str) -> list[ProposalRow]:
    """A closed proposal is due something only while it is watched."""
    # Without the store in the query, the database takes the small index of what is due.
    due = select(ProposalRow).where(col(ProposalRow.due_at).is_not(None), col(ProposalRow.unknown_since).is_not(None))
    return [row for row in session.exec(due) if row.closed_at and row.store == store]


def steps_of(row: ProposalRow) -> Iterator[tuple[RecordPlan, RecordProgress]]:
    progress = load_progress(row.progress)
    return ((each, progress[each.key]) for each in Plan.model_validate(row.plan).records if each.key in progress)


def would_double(lost: RecordPlan, new: RecordPlan) -> bool:
    return is_same_matter(lost, new) and not (_is_safe_to_repeat(lost) and _is_safe_to_repeat(new))


def is_same_matter(lost: RecordPlan, new: RecordPlan) -> bool:
    """A reworded message counts, and so does a coupon for the same order under another code."""
    if lost.key != new.key and not (lost.note_on and lost.note_on == new.note_on):
        return False
    if lost.is_message or new.is_message:
        return lost.is_message and new.is_message
    if isinstance(OPERATIONS.get(lost.operation), FieldUpdate):
        return lost.key == new.key and not _fields(lost).isdisjoint(_fields(new))
    return lost.operation == new.operation and (lost.operation != PRIVATE_NOTE or lost.payload == new.payload)


def _fields(record: RecordPlan) -> set[str]:
    return {change.field for change in record.changes}


def _is_safe_to_repeat(record: RecordPlan) -> bool:
    operation = OPERATIONS.get(record.operation)
    return isinstance(operation, FieldUpdate) and operation.is_safe_to_repeat(record)
