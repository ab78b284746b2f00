"""The waiting proposals of a plugin's tool go stale when the tool goes off."""

from sqlmodel import col, select

from woo_assist.approvals.ledger import SYSTEM, open_ledger
from woo_assist.approvals.proposal import WAITING, State
from woo_assist.approvals.queries import state_of
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.extensions.inventory import Withdrawal
from woo_assist.services import Services


def close_proposals_of(services: Services, withdrawal: Withdrawal) -> None:
    """One that this misses, being filed or claimed at this moment, is caught by the check before it is sent."""
    is_open = col(ProposalRow.closed_at).is_(None)
    ids = select(ProposalRow.id).where(
        ProposalRow.tool == withdrawal.name, ProposalRow.store == withdrawal.store, is_open
    )
    with open_ledger(services) as ledger:
        for id in sorted(ledger.session.exec(ids)):
            row = ledger.locked(id)
            if state_of(row, ledger.now) in WAITING:
                ledger.close(row, State.STALE, SYSTEM, withdrawal.reason)
