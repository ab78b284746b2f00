"""A proposal from claim to result. This is the only code that holds a writer.

`say_yes` claims it. `Apply` takes its records, checks that the preview still holds, sends it once and reads it back,
all under a `Lease`. `conclude` adds the records up to one result, and `recover` does so for an apply that died.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.exc import IntegrityError, SQLAlchemyError
from sqlmodel import Session, col, delete, select, update

from woo_assist.access.actor import Actor, Role
from woo_assist.agent.plan import Expectation, Plan, RecordPlan, Value
from woo_assist.approvals.ledger import SYSTEM, Ledger, open_ledger
from woo_assist.approvals.proposal import (
    Progress,
    RecordProgress,
    RecordResult,
    RecordState,
    State,
    dump_progress,
    load_progress,
    results_of,
    unknown_keys,
)
from woo_assist.approvals.queries import find, require_waiting, too_late
from woo_assist.approvals.rules import Rules, why_not_backed, why_not_sendable
from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.approvals import ProposalRow, RecordLeaseRow
from woo_assist.errors import Conflict, DatabaseDown, NotAllowed, WooAssistError
from woo_assist.services import Services
from woo_assist.stores.directory import find_row
from woo_assist.tools.context import ToolContext
from woo_assist.tools.operations import Operation, Receipt, Values
from woo_assist.woo.errors import NotSent, StoreError, StoreUnreachable
from woo_assist.woo.writer import StoreWriter

log = logging.getLogger(__name__)

CHUNK = 10
LEASE = timedelta(seconds=20)
RENEW_SECONDS = 4
POLL_SECONDS = 0.1
MAX_WAIT = timedelta(minutes=3)


# The claim


def say_yes(ledger: Ledger, actor: Actor, id: str) -> ProposalRow:
    """Confirm or approve. If the row comes back as `applying`, the caller holds its lease and must apply it."""
    actor.require(Role.AGENT, "Confirming a change")
    session, row = ledger.session, find(ledger.session, actor, id)
    require_waiting(session, row, ledger.now)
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
        raise too_late(ledger.session, row, ledger.now)
    return seen


# Checking, sending and reading back


@dataclass(frozen=True)
class _Target:
    context: ToolContext
    writer: StoreWriter
    operations: dict[str, Operation]


class Apply:
    """A record is stored as unknown before it is sent, so wherever this stops, the database errs on the safe side."""

    def __init__(self, services: Services, claimed: ProposalRow) -> None:
        self._services = services
        self._row = claimed
        self._plan = Plan.model_validate(claimed.plan)
        self._lease = Lease(services, claimed.id, claimed.lease or "")
        self._progress: Progress = {}

    async def run(self) -> None:
        renewing = asyncio.create_task(self._lease.keep_alive())
        try:
            with suppress(LeaseLost):
                await asyncio.to_thread(self._conclude, await self._attempt())
        finally:
            renewing.cancel()

    async def _attempt(self) -> str:
        """Gives the reason if it stopped short."""
        try:
            await self._lease.take_records(self._row.store, [record.key for record in self._plan.records])
            target = await asyncio.to_thread(self._target)
            for chunk in chunks(self._plan.records):
                await self._apply_chunk(chunk, target)
                if unknown_keys(self._progress):
                    break
        except (StoreError, WooAssistError) as error:
            return str(error)
        except LeaseLost:
            raise
        except Exception:
            log.exception("Applying proposal %s failed", self._row.id)
            return "The console hit a fault of its own, which is in its log."
        return ""

    async def _apply_chunk(self, chunk: Sequence[RecordPlan], target: _Target) -> None:
        operation = target.operations[chunk[0].operation]
        before: dict[str, Values] = {}
        for record, values in zip(chunk, await operation.observe(chunk, target.context), strict=True):
            if reason := why_stale(record, values):
                self._progress[record.key] = RecordProgress(state=RecordState.STALE, detail=reason)
            else:
                before[record.key] = values or {}
        if records := [record for record in chunk if record.key in before]:
            receipts = await self._send(records, before, operation, target)
            await self._read_back(receipts, before, operation, target.context)
            await asyncio.to_thread(self._store_progress)

    async def _send(
        self, records: Sequence[RecordPlan], before: dict[str, Values], operation: Operation, target: _Target
    ) -> list[tuple[RecordPlan, Receipt]]:
        """Gives the records that the store answered for."""
        sending = {key: RecordProgress(state=RecordState.UNKNOWN, before=values) for key, values in before.items()}
        await asyncio.to_thread(self._store_intent, sending)
        self._progress |= sending
        try:
            return list(zip(records, await operation.send(records, target.context, target.writer), strict=True))
        except StoreUnreachable:
            self._progress = {key: step for key, step in self._progress.items() if key not in sending}
            raise
        except StoreError as error:
            state = RecordState.UNKNOWN if error.may_have_written else RecordState.FAILED
            self._progress |= {
                key: RecordProgress(state=state, detail=str(error), before=before[key]) for key in before
            }
            return []

    async def _read_back(
        self,
        receipts: Sequence[tuple[RecordPlan, Receipt]],
        before: dict[str, Values],
        operation: Operation,
        context: ToolContext,
    ) -> None:
        for record, receipt in receipts:
            self._progress[record.key] = (
                RecordProgress(state=RecordState.FAILED, detail=receipt.error)
                if receipt.error
                else RecordProgress(state=RecordState.UNKNOWN, before=before[record.key], receipt=receipt)
            )
        taken = [(record, receipt) for record, receipt in receipts if not receipt.error]
        if not taken:
            return
        await asyncio.to_thread(self._store_progress)
        try:
            after = await operation.observe([record for record, _ in taken], context)
        except StoreError as error:
            detail = f"The store took the change, but it could not be read back to check. {error}"
            for record, _ in taken:
                self._progress[record.key] = self._progress[record.key].model_copy(update={"detail": detail})
            return
        for (record, receipt), values in zip(taken, after, strict=True):
            verdict = operation.judge(record, before[record.key], receipt, values)
            self._progress[record.key] = RecordProgress(state=RecordState(verdict.state), detail=verdict.detail)

    def _target(self) -> _Target:
        toolsets, slug = self._services.toolsets, self._row.store
        with self._services.db.read() as session:
            # Held, so that the session gives the check, the reader and the writer one and the same address.
            store = find_row(session, slug)
            if reason := why_not_sendable(session, self._row):
                raise NotSent(reason)
            names = {record.operation for record in self._plan.records}
            return _Target(
                toolsets.context(session, slug, self._row.requester),
                StoreWriter(self._services.directory.connection(store), self._lease.check),
                {name: toolsets.operation(session, slug, name) for name in names},
            )

    def _store_intent(self, sending: Progress) -> None:
        with self._lease.held() as (ledger, row):
            if reason := why_not_sendable(ledger.session, row):
                raise NotSent(reason)
            row.progress = dump_progress(self._progress | sending)

    def _store_progress(self) -> None:
        with self._lease.held() as (_, row):
            row.progress = dump_progress(self._progress)

    def _conclude(self, interruption: str) -> None:
        with self._lease.held() as (ledger, row):
            conclude(ledger, row, self._progress, row.decided_by or "", interruption)


def chunks(records: Iterable[RecordPlan]) -> Iterator[list[RecordPlan]]:
    """Records that can go in one request."""
    groups: dict[tuple[str, str], list[RecordPlan]] = {}
    for record in records:
        groups.setdefault((record.operation, record.route), []).append(record)
    for group in groups.values():
        yield from (group[start : start + CHUNK] for start in range(0, len(group), CHUNK))


def why_stale(record: RecordPlan, now: Values | None) -> str | None:
    if now is None:
        return "The record is no longer in the store."
    moved = [_how_moved(each, now[each.field]) for each in record.expects if now[each.field].raw != each.value.raw]
    return " ".join(moved) or None


def _how_moved(expected: Expectation, now: Value) -> str:
    # The text need not show all of a value: not the stock that an order's items hold, nor the end of a long list.
    if now.text == expected.value.text:
        return f"{expected.label} changed in the store after this was proposed."
    return f"{expected.label} was {expected.value.text} when this was proposed, and is now {now.text}."


# The lease


class LeaseLost(Exception):
    """Another process took this apply for dead, and has dealt with it."""


class Lease:
    """An apply's hold on its proposal, and on the records that it writes."""

    def __init__(self, services: Services, proposal_id: str, token: str) -> None:
        self._services = services
        self._proposal_id = proposal_id
        self._token = token
        self._until = services.clock()

    @contextmanager
    def held(self) -> Iterator[tuple[Ledger, ProposalRow]]:
        """A transaction that only the holder gets, and that renews the lease. Raises `LeaseLost`."""
        with open_ledger(self._services) as ledger:
            row = ledger.locked(self._proposal_id)
            if row.lease != self._token:
                raise LeaseLost
            row.due_at = until = ledger.now + LEASE
            yield ledger, row
        self._until = until

    async def check(self) -> None:
        """The last thing before a send: a process can be suspended for any time after it has stored its progress."""
        if self._services.clock() >= self._until:
            raise NotSent("The console stalled for too long to send it safely.")

    async def keep_alive(self) -> None:
        with suppress(LeaseLost):
            while True:
                await asyncio.sleep(RENEW_SECONDS)
                try:
                    await asyncio.to_thread(self._renew)
                except (SQLAlchemyError, DatabaseDown):
                    log.warning("The lease on proposal %s could not be renewed", self._proposal_id)

    async def take_records(self, store: str, keys: Sequence[str]) -> None:
        """All of them or none, so that two applies never wait for each other. Raises `NotSent`."""
        deadline = self._services.clock() + MAX_WAIT
        while not await asyncio.to_thread(self._try_records, store, keys):
            if self._services.clock() > deadline:
                raise NotSent("Another change to the same record is still being applied. Try again shortly.")
            await asyncio.sleep(POLL_SECONDS)

    def _renew(self) -> None:
        with self.held():
            pass

    def _try_records(self, store: str, keys: Sequence[str]) -> bool:
        with self._services.db.read() as session:
            if earlier := _unsettled_write(session, store, keys):
                raise NotSent(
                    f"It is not yet known whether an earlier change to the same record (proposal {earlier}) went "
                    "through. That must be settled first, on the Approvals page."
                )
            holders = session.exec(
                select(ProposalRow.id, ProposalRow.due_at)
                .join(RecordLeaseRow)
                .where(RecordLeaseRow.store == store, col(RecordLeaseRow.key).in_(keys))
                .distinct()
            ).all()
        for id, due_at in holders:
            if due_at and due_at <= self._services.clock():
                recover(self._services, id)
        if holders:
            return False
        try:
            with self.held() as (ledger, row):
                # In order: PostgreSQL makes an insert wait for another's uncommitted one with the same key.
                ledger.session.add_all(RecordLeaseRow(store=store, key=key, proposal_id=row.id) for key in sorted(keys))
        except IntegrityError:
            return False
        return True


def _unsettled_write(session: Session, store: str, keys: Sequence[str]) -> str | None:
    """Not judged by leases: a restore can leave several proposals in doubt about one record, and none holds one."""
    unknown = select(ProposalRow.id, ProposalRow.progress).where(
        ProposalRow.state == State.UNKNOWN, col(ProposalRow.closed_at).is_(None), ProposalRow.store == store
    )
    for id, progress in session.exec(unknown).all():
        if set(keys).intersection(unknown_keys(load_progress(dict(progress)))):
            return id
    return None


# The result


def conclude(ledger: Ledger, row: ProposalRow, progress: Progress, actor: str, interruption: str = "") -> None:
    """End an apply, or settle an unknown one. `interruption` says why some records were never sent."""
    results = results_of(Plan.model_validate(row.plan), progress)
    outcome, held = _outcome(results), unknown_keys(progress)
    ledger.session.exec(
        delete(RecordLeaseRow).where(col(RecordLeaseRow.proposal_id) == row.id, col(RecordLeaseRow.key).not_in(held))
    )
    row.lease = None
    if outcome is None:
        _go_back_to_waiting(ledger, row, actor, interruption)
        return
    row.progress, detail = dump_progress(progress), f"{_describe(results)} {interruption}".strip()
    if outcome is not State.UNKNOWN:
        ledger.close(row, outcome, actor, detail)
    elif row.state == State.UNKNOWN:
        row.detail = storable(detail)
    else:
        row.unknown_since = row.due_at = ledger.now
        ledger.report(row, outcome, actor, detail)


def recover(services: Services, proposal_id: str) -> None:
    """End an apply whose lease has run out, by what it stored before each send."""
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if row.state == State.APPLYING and row.due_at and row.due_at <= ledger.now:
            log.warning("Recovering an apply whose lease ran out", extra={"proposal_id": row.id, "store": row.store})
            conclude(
                ledger, row, load_progress(row.progress), SYSTEM, "The console stopped while it was applying this."
            )


def _outcome(results: tuple[RecordResult, ...]) -> State | None:
    """None if the apply stopped before it sent anything."""
    states = {result.state for result in results}
    if RecordState.UNKNOWN in states:
        return State.UNKNOWN
    if states == {RecordState.APPLIED}:
        return State.APPLIED
    if any(state.written for state in states):
        return State.PARTLY_APPLIED
    if RecordState.FAILED in states:
        return State.FAILED
    return State.STALE if states == {RecordState.STALE} else None


def _go_back_to_waiting(ledger: Ledger, row: ProposalRow, actor: str, reason: str) -> None:
    row.state, row.detail = row.state_before or State.PENDING, storable(f"Nothing was sent. {reason}")
    row.due_at, row.progress = row.expires_at, {}
    row.decided_by = row.decided_at = None
    if row.state == State.PENDING:
        row.confirmed_at = None
    ledger.audit(row, actor, "not_sent", reason)


def _describe(results: tuple[RecordResult, ...]) -> str:
    if len(results) == 1:
        return results[0].detail
    counts = Counter(result.state for result in results)
    tally = ", ".join(f"{counts[state]} {state.replace('_', ' ')}" for state in RecordState if counts[state])
    noted = [result for result in results if result.detail]
    if len(noted) > 1 and len({result.detail for result in noted}) == 1:
        notes = [noted[0].detail]
    else:
        notes = [f"For {result.entity}: {result.detail}" for result in noted[:3]]
        notes += [f"{len(noted) - 3} more have a remark of their own."] * (len(noted) > 3)
    return " ".join([f"Of {len(results)} records: {tally}.", *notes])
