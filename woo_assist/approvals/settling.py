"""Finding out what became of a write whose answer was lost.

The console reads the store at growing intervals (`look`), and settles the write if it shows. Otherwise a person
decides, on the latest reading (`settle`). After "it did not go through" the console keeps reading, in case it lands.
"""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.approvals import queries
from woo_assist.approvals.apply import chunks, conclude, leave_notes
from woo_assist.approvals.comparing import RecordNow, judged, read, taken_at_word
from woo_assist.approvals.holds import MAY_LAND_FOR, holds_on, steps_of
from woo_assist.approvals.ledger import SYSTEM, Ledger, open_ledger
from woo_assist.approvals.proposal import (
    Progress,
    RecordProgress,
    RecordState,
    State,
    dump_progress,
    load_progress,
    reading_of,
)
from woo_assist.approvals.rules import Rules
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.errors import Conflict, InvalidInput, Unavailable, WooAssistError
from woo_assist.lookup.context import ToolContext
from woo_assist.services import Services
from woo_assist.shop.plan import Plan, RecordPlan
from woo_assist.tools.catalog import OPERATIONS
from woo_assist.tools.operations import Operation
from woo_assist.woo.errors import StoreError

log = logging.getLogger(__name__)

SHORTEST_PAUSE = timedelta(seconds=2)
LOOK_TIMEOUT_SECONDS = 20
GIVE_UP_AFTER = timedelta(days=1)
"""How long a watch goes on for a store that cannot be read."""

Finding = Literal["applied", "failed"]
Readings = dict[str, tuple[Operation, RecordNow]]


# Reading the store


async def look_if_due(services: Services, proposal_id: str) -> None:
    if await asyncio.to_thread(_claim_look, services, proposal_id):
        try:
            await look(services, proposal_id)
        except WooAssistError:
            log.info("Proposal %s could not be checked against its store", proposal_id)
        except Exception:
            log.exception("Checking proposal %s against its store failed", proposal_id)


def _claim_look(services: Services, proposal_id: str) -> bool:
    """One process looks, at growing intervals, for as long as the request could land."""
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if not row.due_at or not row.unknown_since or row.due_at > ledger.now:
            return False
        waited = ledger.now - row.unknown_since
        row.due_at = ledger.now + max(SHORTEST_PAUSE, waited / 8)
        if ledger.now >= (row.closed_at + GIVE_UP_AFTER if row.closed_at else row.unknown_since + MAY_LAND_FOR):
            row.due_at = None
        return True


async def look_behind_holds(services: Services, claimed: ProposalRow) -> None:
    """Before an apply: a hold whose time is up ends with one more reading, which no server may have been up to take."""

    def overdue() -> set[str]:
        with services.db.read() as session:
            holds = holds_on(session, claimed.store, Plan.model_validate(claimed.plan).records)
        return {hold.proposal_id for hold in holds if hold.until <= services.clock()}

    with suppress(WooAssistError):
        for id in await asyncio.to_thread(overdue):
            await look(services, id)


async def look(services: Services, proposal_id: str) -> Readings:
    """Reading can show that a write was applied, but never that it failed: the store may still be working on it."""
    records, context, operations = await asyncio.to_thread(_to_read, services, proposal_id)
    readings: Readings = {}
    for chunk in chunks(records):
        operation = operations[chunk[0].operation]
        try:
            async with asyncio.timeout(LOOK_TIMEOUT_SECONDS):
                found = await read(chunk, operation, context)
        except StoreError as error:
            raise Unavailable(str(error)) from error
        except TimeoutError:
            raise Unavailable(f"The store did not answer within {LOOK_TIMEOUT_SECONDS} seconds.") from None
        readings |= {record.key: (operation, now) for record, now in zip(chunk, found, strict=True)}
    await asyncio.to_thread(_keep, services, proposal_id, readings)
    await leave_notes(services, proposal_id)
    return readings


def _to_read(services: Services, proposal_id: str) -> tuple[list[RecordPlan], ToolContext, dict[str, Operation]]:
    with services.db.read() as session:
        row = session.get_one(ProposalRow, proposal_id)
        context = services.toolsets.context(session, row.store, row.requester)
        if reason := Rules.load(session, row.store).why_moved(row):
            raise Conflict(reason)
        # A record doubted after a restore was never observed, so there is nothing to compare a reading with.
        records = [record for record, step in steps_of(row) if step.before]
        names = {record.operation for record in records}
        return records, context, {name: services.toolsets.operation(session, row.store, name) for name in names}


def _keep(services: Services, proposal_id: str, readings: Readings) -> None:
    with open_ledger(services) as ledger:
        row, found = ledger.locked(proposal_id), {}
        for record, step in steps_of(row):
            # Another look may have settled it since, or have read the store later.
            if record.key in readings and step.before:
                operation, now = readings[record.key]
                if not step.read_at or step.read_at <= now.at:
                    found[record.key] = (_watch if step.watched else _judge)(record, step, operation, now)
        before = load_progress(row.progress)
        if any(step.state is not before[key].state for key, step in found.items()) or (found and not row.closed_at):
            conclude(ledger, row, before | found, SYSTEM)
        elif row.closed_at:
            _go_on_watching(row, before | found, row.closed_at + MAY_LAND_FOR)


def _judge(record: RecordPlan, sent: RecordProgress, operation: Operation, now: RecordNow) -> RecordProgress:
    step = judged(record, sent, operation, now, settling=True)
    if not step.state.written:
        return step
    detail = f"A later reading of the store showed that it went through. {step.detail}".strip()
    return step.model_copy(update={"detail": detail, "late": sent.late})


def _watch(record: RecordPlan, settled: RecordProgress, operation: Operation, now: RecordNow) -> RecordProgress:
    """Each reading is compared with the last, so that sales in between do not hide stock that arrives."""
    verdict = operation.judge(record, settled.before, None, now.values)
    if verdict.state != "unknown" and set(verdict.fields_written(record)) <= set(settled.written or ()):
        return _watched(settled, now)
    in_doubt = {"state": RecordState.UNKNOWN, "watched": False, "late": True}
    lead = {"detail": "It was settled as failed, but the record has changed since."}
    step = judged(record, settled.model_copy(update=in_doubt | lead), operation, now, settling=True)
    if not step.state.written:
        return step
    detail = (
        "It was settled as failed, but the store now shows the change: the request arrived late, or someone made "
        f"the same change. {step.detail}"
    )
    return step.model_copy(update={"detail": detail.strip(), "late": True})


def _watched(step: RecordProgress, now: RecordNow) -> RecordProgress:
    return step.model_copy(update={"before": now.values or step.before, "snapshot": now.snapshot, "read_at": now.at})


def _go_on_watching(row: ProposalRow, progress: Progress, until: datetime) -> None:
    progress = {
        key: step.unwatched() if step.watched and step.read_at and step.read_at >= until else step
        for key, step in progress.items()
    }
    row.progress = dump_progress(progress)
    if not any(step.watched for step in progress.values()):
        row.due_at = None


# A person's decision


def settle(services: Services, who: Who, id: str, outcome: Finding, seen: str | None) -> tuple[ProposalRow, Actor]:
    """`seen` is the reading that the person decided on. None stands for the last one that was stored.

    For "failed", which lets the write be made again, that must also be one that a person was given.
    """
    if outcome not in ("applied", "failed"):
        raise InvalidInput("An unknown outcome is settled as applied or as failed.")
    with open_ledger(services) as ledger:
        row = find_unknown(ledger, who(ledger.session), id)
        seen = reading_of(load_progress(row.progress), told=outcome == "failed") if seen is None else seen
    readings: Readings = {}
    with suppress(WooAssistError):  # A store that is gone for good must not leave it unknown for good.
        readings = services.background.run(look(services, row.id))
    mark_told(services, row.id)
    with open_ledger(services) as ledger:
        actor, row = who(ledger.session), ledger.locked(row.id)
        if outcome == "applied" and row.state in (State.APPLIED, State.PARTLY_APPLIED):
            return row, actor
        row = find_unknown(ledger, actor, row.id)
        progress = load_progress(row.progress)
        if reading_of(progress) != seen:
            now = queries.view(ledger.session, row, ledger.now)
            shows = " ".join(filter(None, [*(step.last_reading for step in progress.values()), *now.observed]))
            raise Conflict(
                f"Nothing was settled, because the record has changed. {shows} Check the store again, and then decide."
            )
        said = f"{actor.name} checked the store and settled it as {outcome}."
        ledger.audit(row, actor.name, "settled", said)
        decide = _went_through if outcome == "applied" else _did_not_go_through
        for record, step in steps_of(row):
            if step.state is RecordState.UNKNOWN:
                reading = readings[record.key][1] if record.key in readings else None
                progress[record.key] = decide(record, step, said, reading)
        conclude(ledger, row, progress, actor.name)
    services.background.run(leave_notes(services, row.id))
    return row, actor


def mark_told(services: Services, proposal_id: str) -> None:
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if row.state == State.UNKNOWN:
            row.progress = {key: step | {"told": step.get("reading", "")} for key, step in row.progress.items()}


def find_unknown(ledger: Ledger, actor: Actor, id: str) -> ProposalRow:
    actor.require(Role.AGENT, "Settling an unknown outcome")
    row = queries.find(ledger.session, actor, id, lock=True)
    if row.state != State.UNKNOWN:
        proposal = queries.view(ledger.session, row, ledger.now)
        raise Conflict(f"There is nothing to settle: this proposal {proposal.state_sentence()}")
    return row


def _went_through(record: RecordPlan, step: RecordProgress, said: str, now: RecordNow | None) -> RecordProgress:
    settled = taken_at_word(record, step, OPERATIONS.get(record.operation), now)
    # The console's note on the order states the change as a fact, so it is left only for what the store shows.
    is_unseen = bool(step.before) and not step.written and not step.receipt
    return settled.model_copy(
        update={
            "detail": f"{said} {settled.detail}".strip(),
            "late": step.late,
            "noted": "unseen" if is_unseen else "",
        }
    )


def _did_not_go_through(record: RecordPlan, step: RecordProgress, said: str, now: RecordNow | None) -> RecordProgress:
    """Fields that the store was seen to take stay written, or proposing the rest would send them again."""
    settled = RecordProgress(
        state=RecordState.PARTLY_APPLIED if step.written else RecordState.FAILED,
        detail=f"{said} The store does show part of it. {step.last_reading}".strip() if step.written else said,
        written=step.written or None,
        observed=step.observed,
    )
    if step.receipt or not step.before:  # The request has ended, or was never seen to leave.
        return settled
    kept = {"watched": True, "before": step.before, "snapshot": step.snapshot, "sent_all": step.sent_all}
    settled = settled.model_copy(update=kept)
    return _watched(settled, now) if now else settled
