"""Writing what erasing and retention have decided."""

from datetime import datetime, timedelta
from math import ceil
from typing import Any

from sqlmodel import col, delete

from woo_assist.approvals.holds import MAY_LAND_FOR, steps_of
from woo_assist.approvals.ledger import Ledger
from woo_assist.approvals.proposal import WAITING, State
from woo_assist.approvals.queries import index_rows, state_of
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.db.tables.conversations import ConversationRow
from woo_assist.shop.plan import Plan
from woo_assist.values import JsonObject


def why_busy(row: Any, now: datetime) -> str:
    """Why a row cannot be cleared at present. Empty if it can."""
    if isinstance(row, ProposalRow) and row.state == State.APPLYING:
        return f"Proposal {row.id} is being applied. Wait for its result."
    if isinstance(row, ProposalRow) and row.state == State.UNKNOWN:
        return f"The outcome of proposal {row.id} is unknown. Settle it first, on the Approvals page."
    if isinstance(row, ProposalRow) and row.due_at and row.unknown_since and now < row.unknown_since + MAY_LAND_FOR:
        minutes = ceil((row.unknown_since + MAY_LAND_FOR - now) / timedelta(minutes=1))
        return f"The store could still carry out proposal {row.id}, whose answer was lost. Wait {minutes} min."
    if isinstance(row, ConversationRow) and row.running_turn:
        return f"A conversation of {row.owner}'s about this customer is still answering. Wait for it."
    return str(row.personal.busy(row)) if row.personal.busy else ""


def clear(ledger: Ledger, row: Any, changes: JsonObject, actor: str) -> None:
    """The row is locked, and `changes` are what `changes_to` gave for it since."""
    if row.personal.delete:
        ledger.session.delete(row)
        return
    row.sqlmodel_update(changes)
    if isinstance(row, ProposalRow):
        ledger.session.exec(delete(ProposalRecordRow).where(col(ProposalRecordRow.proposal_id) == row.id))
        ledger.session.add_all(index_rows(row.id, Plan.model_validate(row.plan)))
        if row.state in WAITING and state_of(row, ledger.now) is State.EXPIRED:
            ledger.expire(row)
            row.detail = ""
        elif row.state in WAITING:
            ledger.reject(row, actor, "A customer's details in it were erased.")
        elif not any(step.watched for _, step in steps_of(row)):
            row.due_at = None
