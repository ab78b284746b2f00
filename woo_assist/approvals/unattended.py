"""What happens to a proposal while nobody decides.

It expires, its apply dies, a write in doubt shows up, its tool or store goes, or a backup brings it back.
"""

import asyncio
import logging
from datetime import timedelta

from sqlmodel import col, select

from woo_assist.approvals.apply import chunks, conclude, leave_notes, recover
from woo_assist.approvals.comparing import judged, read
from woo_assist.approvals.ledger import SYSTEM, Ledger, open_ledger
from woo_assist.approvals.proposal import (
    WAITING,
    Progress,
    RecordProgress,
    RecordState,
    State,
    load_progress,
    unknown_keys,
)
from woo_assist.approvals.queries import state_of
from woo_assist.approvals.rules import Rules
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.errors import Conflict, Unavailable, WooAssistError
from woo_assist.lookup.context import ToolContext
from woo_assist.services import Services
from woo_assist.shop.plan import Plan
from woo_assist.tools.operations import Operation
from woo_assist.woo.errors import StoreError

log = logging.getLogger(__name__)

LOOK_FOR = timedelta(minutes=5)
SHORTEST_PAUSE = timedelta(seconds=2)
LOOK_TIMEOUT_SECONDS = 20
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
        await _look_if_due(services, proposal_id)
    finally:
        looking.discard(proposal_id)


def deal_with_due(services: Services) -> list[str]:
    """Expire and recover. Gives the unknown proposals that are due a look. With nothing due, it is one indexed read."""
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


async def _look_if_due(services: Services, proposal_id: str) -> None:
    if await asyncio.to_thread(_claim_look, services, proposal_id):
        try:
            await look(services, proposal_id)
        except WooAssistError:
            log.info("Proposal %s could not be checked against its store", proposal_id)
        except Exception:
            log.exception("Checking proposal %s against its store failed", proposal_id)


def _claim_look(services: Services, proposal_id: str) -> bool:
    """One process looks, at growing intervals, until it is left to a person."""
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if row.state != State.UNKNOWN or not row.due_at or not row.unknown_since or row.due_at > ledger.now:
            return False
        waited = ledger.now - row.unknown_since
        row.due_at = ledger.now + max(SHORTEST_PAUSE, waited / 8) if waited < LOOK_FOR else None
        return True


async def look(services: Services, proposal_id: str) -> None:
    """Reading can show that a write was applied, but never that it failed: the store may still be working on it."""
    plan, progress, context, operations = await asyncio.to_thread(_unsettled, services, proposal_id)
    # A record doubted after a restore was never observed, so there is nothing to compare a reading with.
    unknown, found = {key for key in unknown_keys(progress) if progress[key].before}, {}
    for chunk in chunks(record for record in plan.records if record.key in unknown):
        operation = operations[chunk[0].operation]
        try:
            async with asyncio.timeout(LOOK_TIMEOUT_SECONDS):
                readings = await read(chunk, operation, context)
        except StoreError as error:
            raise Unavailable(str(error)) from error
        except TimeoutError:
            raise Unavailable(f"The store did not answer within {LOOK_TIMEOUT_SECONDS} seconds.") from None
        for record, now in zip(chunk, readings, strict=True):
            step = judged(record, progress[record.key], operation, now, settling=True)
            if step.state.written:
                detail = f"A later reading of the store showed that it went through. {step.detail}".strip()
                step = step.model_copy(update={"detail": detail})
            if step != progress[record.key]:
                found[record.key] = step
    if found:
        await asyncio.to_thread(_settle, services, proposal_id, found)
        await leave_notes(services, proposal_id)


def _unsettled(services: Services, proposal_id: str) -> tuple[Plan, Progress, ToolContext, dict[str, Operation]]:
    with services.db.read() as session:
        row = session.get_one(ProposalRow, proposal_id)
        plan = Plan.model_validate(row.plan)
        context = services.toolsets.context(session, row.store, row.requester)
        if reason := Rules.load(session, row.store).why_moved(row):
            raise Conflict(reason)
        names = {record.operation for record in plan.records}
        operations = {name: services.toolsets.operation(session, row.store, name) for name in names}
        return plan, load_progress(row.progress), context, operations


def _settle(services: Services, proposal_id: str, found: Progress) -> None:
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if row.state == State.UNKNOWN:
            progress = load_progress(row.progress)
            # Another look may have settled some since.
            fresh = {key: found[key] for key in unknown_keys(progress) if key in found}
            conclude(ledger, row, progress | fresh, SYSTEM)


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
