"""What happens to a proposal while nobody decides.

It expires, its apply dies, a write in doubt shows up, its tool or store goes, or a backup brings it back.
"""

import asyncio

from sqlmodel import col, select

from woo_assist.approvals.apply import conclude, recover
from woo_assist.approvals.ledger import SYSTEM, Ledger, open_ledger
from woo_assist.approvals.proposal import (
    WAITING,
    RecordProgress,
    RecordState,
    State,
    load_progress,
)
from woo_assist.approvals.queries import state_of
from woo_assist.approvals.settling import look_if_due
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.services import Services

_RESTORED = (
    "It was still open when the backup that was restored was taken, and may have been applied after that. "
    "Check the store, and say what you find."
)


async def sweep(services: Services, looking: set[str]) -> None:
    """Expire what has waited too long, recover applies whose lease has run out, and look again at unknown ones.

    `looking` holds those that an earlier sweep is still reading from a slow store.
    """
    due = set(await asyncio.to_thread(deal_with_due, services)) - looking
    looking |= due
    await asyncio.gather(*(_look_once(services, id, looking) for id in due))


async def _look_once(services: Services, proposal_id: str, looking: set[str]) -> None:
    try:
        await look_if_due(services, proposal_id)
    finally:
        looking.discard(proposal_id)


def deal_with_due(services: Services) -> list[str]:
    """Expire and recover. Gives the proposals that are due a look. With nothing due, it is one indexed read."""
    with services.db.read() as session:
        due = session.exec(
            select(ProposalRow.id, ProposalRow.state).where(col(ProposalRow.due_at) <= services.clock())
        ).all()
    for id, state in due:
        if state in WAITING:
            _expire(services, id)
        elif state == State.APPLYING:
            recover(services, id)
    return [id for id, state in due if state not in WAITING]


def _expire(services: Services, proposal_id: str) -> None:
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if row.state in WAITING and state_of(row, ledger.now) is State.EXPIRED:
            ledger.expire(row)


def close_waiting(services: Services, store: str, reason: str, tool: str | None = None) -> None:
    """They go stale with their store, or with their plugin's tool. One that this misses is caught before it is sent."""
    ids = select(ProposalRow.id).where(ProposalRow.store == store, col(ProposalRow.closed_at).is_(None))
    ids = ids.where(ProposalRow.tool == tool) if tool else ids
    with open_ledger(services) as ledger:
        for id in sorted(ledger.session.exec(ids)):
            row = ledger.locked(id)
            if state_of(row, ledger.now) in WAITING:
                ledger.close(row, State.STALE, SYSTEM, reason)


def doubt_open_proposals(ledger: Ledger) -> int:
    """After a restore, each may have been applied already, and becomes `unknown`. Gives how many there were."""
    states = {*WAITING, State.APPLYING}
    rows = ledger.session.exec(select(ProposalRow).where(col(ProposalRow.state).in_(states))).all()
    for row in rows:
        doubted = {
            record["key"]: RecordProgress(state=RecordState.UNKNOWN, detail=_RESTORED) for record in row.plan["records"]
        }
        conclude(ledger, row, doubted | load_progress(row.progress), SYSTEM)
    return len(rows)
