"""Makes the proposals in a restored backup safe: any that was open may have been applied since it was taken."""

from sqlmodel import col, select

from woo_assist.approvals.ledger import SYSTEM, Ledger
from woo_assist.approvals.progress import RecordProgress, load_progress
from woo_assist.approvals.proposal import WAITING, RecordState, State
from woo_assist.db.tables.approvals import ProposalRow

_WHY = (
    "It was still open when the backup that was restored was taken, and may have been applied after that. "
    "Check the store, and say what you find."
)


def doubt_open_proposals(ledger: Ledger) -> int:
    """Each becomes `unknown`, for a person to settle. Gives how many there were."""
    states = {*WAITING, State.APPLYING}
    rows = ledger.session.exec(select(ProposalRow).where(col(ProposalRow.state).in_(states))).all()
    for row in rows:
        doubted = {
            record["key"]: RecordProgress(state=RecordState.UNKNOWN, detail=_WHY) for record in row.plan["records"]
        }
        ledger.conclude(row, doubted | load_progress(row.progress), SYSTEM)
    return len(rows)
