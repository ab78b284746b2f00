"""A proposal from claim to result. This is the only code that holds a writer.

`say_yes` claims it. `Apply` takes its records, checks that the preview still holds, sends it once and reads it back,
all under a `Lease`. `conclude` adds the records up to one result, and `recover` does so for an apply that died. Last,
`leave_notes` tells the store who did it.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, delete, select, update

from woo_assist.access.actor import Actor, Role, load_actor
from woo_assist.approvals.comparing import judged, read, why_noted, why_preview_differs, why_stale
from woo_assist.approvals.holds import holds_on, is_same_matter, landed_since, steps_of, watched_rows, why_unsettled
from woo_assist.approvals.ledger import SYSTEM, Ledger, open_ledger
from woo_assist.approvals.proposal import (
    MAY_BE_SENT,
    NOTHING_SENT,
    OPEN,
    Progress,
    RecordProgress,
    RecordResult,
    RecordState,
    State,
    dump_progress,
    load_progress,
    results_of,
    unknown_keys,
    why_unfounded,
)
from woo_assist.approvals.queries import earlier_of, find, notes_left_beside, require_waiting, too_late, why_waiting
from woo_assist.approvals.rules import Rules, why_not_backed, why_not_sendable
from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.approvals import ProposalRow, RecordLeaseRow
from woo_assist.errors import Conflict, DatabaseDown, NotAllowed, WooAssistError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import ORDERS
from woo_assist.services import Services
from woo_assist.shop.plan import Plan, RecordPlan
from woo_assist.stores.directory import find_row, find_store
from woo_assist.stores.store import Store
from woo_assist.tools.catalog import OPERATIONS
from woo_assist.tools.operations import KeptOperation, Operation
from woo_assist.tools.orders.notes import as_markup
from woo_assist.toolset import Toolset
from woo_assist.woo.errors import NotSent, StoreError, StoreUnreachable
from woo_assist.woo.orders import CONSOLE_NOTE, OrderNumber
from woo_assist.woo.writer import StoreWriter

log = logging.getLogger(__name__)

CHUNK = 10
LEASE = timedelta(seconds=20)
RENEW_SECONDS = 4
POLL_SECONDS = 0.1
MAX_WAIT = timedelta(minutes=3)
READ_AFTER_ERROR_SECONDS = 10
NOTES_AT_ONCE = 3
SAVE_AGAIN_SECONDS = 1.0


# The claim


def say_yes(ledger: Ledger, actor: Actor, id: str, *, review_reason: str = "", in_turn: bool = False) -> ProposalRow:
    """Confirm or approve. If the row comes back as `applying`, the caller holds its lease and must apply it.

    With `in_turn` the yes is only kept, as it also is behind a confirmed change that this one needs.
    """
    actor.require(Role.AGENT, "Confirming a change")
    session, row = ledger.session, find(ledger.session, actor, id)
    require_waiting(session, row, ledger.now)
    confirming = row.state == State.PENDING
    if confirming and actor.name != row.requester:
        raise NotAllowed(f"Only {row.requester}, who asked for this change, can confirm it. It can be reviewed after.")
    rules = Rules.load(session, row.store)
    if reason := rules.why_not_proposable(row.tool, actor) or why_not_backed(session, rules, row.tool, row.requester):
        raise NotAllowed(f"This cannot be applied. {reason}")
    if reason := rules.why_part_off(row.plan.get("also_under", ())):
        raise NotAllowed(f"This cannot be applied. {reason}")
    shortfall = rules.why_not_enough(row, actor)
    if shortfall and not confirming:
        raise NotAllowed(shortfall)

    earlier, is_new = earlier_of(session, row, ledger.now), row.queued_by != actor.name
    review_ends = ledger.now + timedelta(hours=rules.tuning.review_hours)
    if shortfall:
        _claim(ledger, row, State.AWAITING_REVIEW)
        row.due_at = row.expires_at = review_ends
        row.review_reason = review_reason or None
    elif reason := rules.why_paused():
        raise Conflict(f"Nothing was sent. {reason} The proposal is still waiting.")
    elif in_turn or any(each.is_needed and each.is_confirmed and each.state in OPEN for each in earlier):
        _claim(ledger, row, State(row.state))
        row.queued_by = actor.name
        row.due_at = row.expires_at = review_ends if confirming and is_new else row.expires_at
    else:
        row.state_before = _claim(ledger, row, State.APPLYING)
        row.lease, row.due_at = new_id(), ledger.now + LEASE
        row.decided_by, row.decided_at = actor.name, ledger.now
    if confirming and is_new:
        row.confirmed_at = ledger.now
        ledger.decided(row, actor.name, "confirmed")
    if is_new and not shortfall and (not confirming or rules.needs_review(row)):
        ledger.decided(row, actor.name, "approved")
    if reason := rules.why_moved(row) or why_unfounded(Plan.model_validate(row.plan), earlier):
        row.lease, row.decided_by, row.decided_at = None, actor.name, ledger.now
        ledger.close(row, State.STALE, actor.name, reason)
    return row


def _claim(ledger: Ledger, row: ProposalRow, state: State) -> str:
    """One conditional UPDATE: of all who decide at once, in any process, one wins. Gives the state that it left."""
    seen = row.state
    claimed = ledger.session.exec(
        update(ProposalRow)
        .where(col(ProposalRow.id) == row.id, col(ProposalRow.state) == seen)
        .values(state=state.value, detail="", news_for=None, queued_by=None)
        .execution_options(synchronize_session=False)
    ).rowcount
    ledger.session.refresh(row)
    if not claimed:
        raise too_late(ledger.session, row, ledger.now)
    return seen


# Checking, sending and reading back


@dataclass(frozen=True)
class _Target:
    toolset: Toolset
    writer: StoreWriter
    operations: dict[str, Operation]
    own_notes: set[str]


class ResultNotSaved(DatabaseDown):
    """It speaks of one proposal, and says nothing of those that were applied before it."""

    def __init__(self, proposal_id: str, cause: str, *, has_sent: bool) -> None:
        super().__init__(cause, MAY_BE_SENT if has_sent else NOTHING_SENT)
        self.proposal_id = proposal_id


class Apply:
    """A record is stored as unknown before it is sent, so wherever this stops, the database errs on the safe side."""

    def __init__(self, services: Services, claimed: ProposalRow) -> None:
        self._services = services
        self._row = claimed
        self._plan = Plan.model_validate(claimed.plan)
        self._lease = Lease(services, claimed.id, claimed.lease or "")
        self._progress: Progress = {}
        self._has_sent = False
        self._requests = 0
        """How many have left for the records being sent."""

    async def run(self, first: Callable[[], Awaitable[None]]) -> None:
        """`first` runs under the lease. Raises `ResultNotSaved` if the result cannot be saved now, and tries on."""
        renewing, interruption = asyncio.create_task(self._lease.keep_alive()), ""
        try:
            with suppress(LeaseLost):
                await first()
                interruption = await self._attempt()
                await asyncio.to_thread(self._conclude, interruption)
        except DatabaseDown as trouble:
            self._services.background.spawn(self._conclude_later(interruption))
            raise ResultNotSaved(self._row.id, trouble.cause, has_sent=self._has_sent) from None
        finally:
            renewing.cancel()
        await leave_notes(self._services, self._row.id)

    async def _conclude_later(self, interruption: str) -> None:
        """Until it is saved, or the lease has run out and it is recovered from what was stored before."""
        with suppress(LeaseLost):
            while True:
                await asyncio.sleep(SAVE_AGAIN_SECONDS)
                with suppress(DatabaseDown):
                    await asyncio.to_thread(self._conclude, interruption)
                    return await leave_notes(self._services, self._row.id)

    async def _attempt(self) -> str:
        """Gives the reason if it stopped short."""
        try:
            await self._lease.take_records(self._row.store, [record.key for record in self._plan.records])
            target = await asyncio.to_thread(self._target)
            landed = await asyncio.to_thread(self._check_lost_answers)
            # All at once, since the first chunk's own effects, on stock for one, must not make the next stale.
            records = self._plan.records
            reasons = await asyncio.gather(*(why_preview_differs(each, self._plan, target.toolset) for each in records))
            differing = {record.key: reason for record, reason in zip(records, reasons, strict=True)} | landed
            for chunk in chunks(records):
                await self._apply_chunk(chunk, differing, target)
                if unknown_keys(self._progress):
                    break
        except DatabaseDown:
            # Not its own message, which would stay with the proposal when it is no longer true.
            is_whole = len(self._progress) == len(self._plan.records)
            return "" if is_whole and not unknown_keys(self._progress) else "The console's database failed meanwhile."
        except (StoreError, WooAssistError) as error:
            return str(error)
        except LeaseLost:
            raise
        except Exception:
            log.exception("Applying proposal %s failed", self._row.id)
            return "The console had an internal error. Its log has the details."
        return ""

    async def _apply_chunk(
        self, chunk: Sequence[RecordPlan], differing: dict[str, str | None], target: _Target
    ) -> None:
        operation, context = target.operations[chunk[0].operation], target.toolset.context
        sending: Progress = {}
        for record, now in zip(chunk, await read(chunk, operation, context), strict=True):
            noted = why_noted(record, now.snapshot, target.own_notes)
            if reason := why_stale(record, now.values) or noted or differing[record.key]:
                self._progress[record.key] = RecordProgress(state=RecordState.STALE, detail=reason)
            else:
                sending[record.key] = RecordProgress(
                    state=RecordState.UNKNOWN, before=now.values or {}, snapshot=now.snapshot
                )
        if records := [record for record in chunk if record.key in sending]:
            await self._send(records, sending, operation, target)
            with suppress(DatabaseDown):  # The result can still be read, and saved later.
                await asyncio.to_thread(self._store_progress)
            await self._read_back(records, operation, context)
            await asyncio.to_thread(self._store_progress)

    async def _send(
        self, records: Sequence[RecordPlan], sending: Progress, operation: Operation, target: _Target
    ) -> None:
        await asyncio.to_thread(self._store_intent, records, sending)
        self._progress |= sending
        self._has_sent, self._requests = True, 0
        answers: list[dict[str, object]]
        try:
            answers = [
                {"state": RecordState.FAILED, "detail": receipt.error} if receipt.error else {"receipt": receipt}
                for receipt in await operation.send(records, target.toolset.context, target.writer)
            ]
        except StoreUnreachable:
            self._progress = {key: step for key, step in self._progress.items() if key not in sending}
            raise
        except StoreError as error:
            state = RecordState.UNKNOWN if error.may_have_written else RecordState.FAILED
            answers = [{"state": state, "detail": str(error)}] * len(records)
        for record, answer in zip(records, answers, strict=True):
            self._progress[record.key] = self._progress[record.key].model_copy(update=answer)

    async def _read_back(self, records: Sequence[RecordPlan], operation: Operation, context: ToolContext) -> None:
        """After an error too: a request that is refused midway keeps what it has done so far."""
        answered = any(self._progress[record.key].receipt for record in records)
        try:
            async with asyncio.timeout(None if answered else READ_AFTER_ERROR_SECONDS):
                readings = await read(records, operation, context)
        except (StoreError, TimeoutError) as error:
            for record in records:
                sent = self._progress[record.key]
                if sent.receipt:
                    detail = f"The store took the change, but it could not be read back to check. {error}"
                    self._progress[record.key] = sent.model_copy(update={"last_reading": detail})
                elif sent.state is RecordState.FAILED and sent.snapshot:
                    detail = f"{sent.detail} The record could not be read afterwards, to see that none of it was kept."
                    self._progress[record.key] = RecordProgress(state=sent.state, detail=detail)
            return
        for record, now in zip(records, readings, strict=True):
            self._progress[record.key] = judged(record, self._progress[record.key], operation, now)

    def _target(self) -> _Target:
        toolsets, slug = self._services.toolsets, self._row.store
        with self._services.db.read() as session:
            # Held, so that the session gives the check, the reader and the writer one and the same address.
            store = find_row(session, slug)
            if reason := why_not_sendable(session, self._row):
                raise NotSent(reason)
            names = {record.operation for record in self._plan.records}
            return _Target(
                toolsets.of(session, load_actor(session, self._row.requester), slug),
                StoreWriter(self._services.directory.connection(store), self._last_check),
                {name: toolsets.operation(session, slug, name) for name in names},
                notes_left_beside(session, self._row),
            )

    async def _last_check(self) -> None:
        """As the request leaves. It may have waited a minute for its turn, and a process can be suspended."""
        await asyncio.to_thread(_require_sendable, self._services, self._row.id, self._row.lease)
        self._requests += 1
        if self._requests == 2:
            second = {
                key: self._progress[key].model_copy(update={"sent_all": True}) for key in unknown_keys(self._progress)
            }
            try:
                await asyncio.to_thread(self._store_intent, (), second)
            except DatabaseDown as trouble:
                raise NotSent(trouble.cause) from None
            self._progress |= second
        self._lease.check()

    def _check_lost_answers(self) -> dict[str, str]:
        """Raises `NotSent` while one could still land. Gives the records that one which did land has made stale."""
        row, records = self._row, self._plan.records
        with self._services.db.read() as session:
            for hold in holds_on(session, row.store, records):
                raise NotSent(hold.sentence(self._services.clock(), find_store(session, row.store).zone))
            # A late landing may just have put the earlier one in doubt again.
            if reason := why_unsettled(session, row):
                raise NotSent(reason)
            return landed_since(session, row, records)

    def _store_intent(self, records: Sequence[RecordPlan], sending: Progress) -> None:
        with self._lease.held() as (ledger, row):
            if reason := why_not_sendable(ledger.session, row):
                raise NotSent(reason)
            _stop_watching(ledger, row.store, records)
            row.progress = dump_progress(self._progress | sending)

    def _store_progress(self) -> None:
        with self._lease.held() as (_, row):
            row.progress = dump_progress(self._progress)

    def _conclude(self, interruption: str) -> None:
        with self._lease.held() as (ledger, row):
            conclude(ledger, row, self._progress, row.decided_by or "", interruption)


def _stop_watching(ledger: Ledger, store: str, records: Sequence[RecordPlan]) -> None:
    """Once the same thing is sent again, a reading can no longer tell which of the two requests it shows."""
    for watched in watched_rows(ledger.session, store):
        row = ledger.locked(watched.id)
        row.progress = row.progress | dump_progress(
            {
                lost.key: step.unwatched()
                for lost, step in steps_of(row)
                if step.watched and any(is_same_matter(lost, record) for record in records)
            }
        )


def chunks(records: Iterable[RecordPlan]) -> Iterator[list[RecordPlan]]:
    """Records that can go in one request."""
    groups: dict[tuple[str, str], list[RecordPlan]] = {}
    for record in records:
        groups.setdefault((record.operation, record.route), []).append(record)
    for group in groups.values():
        yield from (group[start : start + CHUNK] for start in range(0, len(group), CHUNK))


def _require_sendable(services: Services, proposal_id: str, lease: str | None) -> None:
    with services.db.read() as session:
        row = session.get_one(ProposalRow, proposal_id)
        if row.lease != lease:
            raise NotSent("Another process has taken this over.")
        if reason := why_not_sendable(session, row):
            raise NotSent(reason)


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
    def held(self, *, urgent: bool = False) -> Iterator[tuple[Ledger, ProposalRow]]:
        """A transaction that only the holder gets, and that renews the lease. Raises `LeaseLost`."""
        with open_ledger(self._services, urgent=urgent) as ledger:
            row = ledger.locked(self._proposal_id)
            if row.lease != self._token:
                raise LeaseLost
            row.due_at = until = ledger.now + LEASE
            yield ledger, row
        self._until = until

    def check(self) -> None:
        if self._services.clock() >= self._until:
            raise NotSent("The console was paused for too long to send this safely.")

    async def keep_alive(self) -> None:
        with suppress(LeaseLost):
            while True:
                await asyncio.sleep(RENEW_SECONDS)
                try:
                    await self._services.background.for_lease(self._renew)
                except DatabaseDown:
                    log.warning("The lease on proposal %s could not be renewed", self._proposal_id)

    async def take_records(self, store: str, keys: Sequence[str]) -> None:
        """All of them or none, so that two applies never wait for each other. Raises `NotSent`."""
        deadline = self._services.clock() + MAX_WAIT
        while not await asyncio.to_thread(self._try_records, store, keys):
            if self._services.clock() > deadline:
                raise NotSent("Another change to the same record is still being applied. Try again shortly.")
            await asyncio.sleep(POLL_SECONDS)

    def _renew(self) -> None:
        with self.held(urgent=True):
            pass

    def _try_records(self, store: str, keys: Sequence[str]) -> bool:
        with self._services.db.read() as session:
            if reason := why_unsettled(session, session.get_one(ProposalRow, self._proposal_id)):
                raise NotSent(reason)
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


# The result


def conclude(ledger: Ledger, row: ProposalRow, progress: Progress, actor: str, interruption: str = "") -> None:
    """End an apply, or settle an unknown one. `interruption` says why some records were never sent."""
    plan = Plan.model_validate(row.plan)
    results = results_of(plan, progress)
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
        if any(step.watched for step in progress.values()):
            row.due_at = ledger.now
        for record, result in zip(plan.records, results, strict=True):
            if result.state.written and isinstance(operation := OPERATIONS.get(record.operation), KeptOperation):
                operation.keep(ledger.session, record, row.store, row.requester, ledger.now)
    elif row.state == State.UNKNOWN:
        row.detail = storable(detail)
    else:
        row.unknown_since, row.due_at, row.closed_at = row.unknown_since or ledger.now, ledger.now, None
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
    # What holds it up now is looked at again whenever it is read. Stored, it would outlast its cause.
    rules, plan = Rules.load(ledger.session, row.store), Plan.model_validate(row.plan)
    is_held_up = why_waiting(ledger.session, rules, row, plan, ledger.now)
    row.detail = "" if is_held_up else storable(f"{NOTHING_SENT} {reason}")
    row.state = row.state_before or State.PENDING
    row.due_at, row.progress = row.expires_at, {}
    row.decided_by = row.decided_at = None
    if row.state == State.PENDING:
        row.confirmed_at = None
    ledger.audit(row, actor, "not_sent", personal=reason)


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
        notes += [f"{len(noted) - 3} more records have their own remarks."] * (len(noted) > 3)
    return " ".join([f"Of {len(results)} records: {tally}.", *notes])


# The note on the order


async def leave_notes(services: Services, proposal_id: str) -> None:
    """A send of its own for each order written, tried once. Whatever becomes of it, the proposal's state stands."""
    try:
        notes, writer = await asyncio.to_thread(_claim_notes, services, proposal_id)
        if writer:
            slots = asyncio.Semaphore(NOTES_AT_ONCE)
            outcomes = await asyncio.gather(*(_send_notes(each, writer, slots) for each in notes.values()))
            await asyncio.to_thread(_store_noted, services, proposal_id, dict(zip(notes, outcomes, strict=True)))
    except Exception:
        log.exception("Leaving the notes of proposal %s failed", proposal_id)


def _claim_notes(services: Services, proposal_id: str) -> tuple[dict[str, dict[int, str]], StoreWriter | None]:
    """Gives each record's notes, by its key and then by their order's id."""
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        store, plan = find_row(ledger.session, row.store), Plan.model_validate(row.plan)
        # With no decider it was restored from a backup, and may have its note already.
        if row.lease or not row.decided_by or store.removed or not Store.of(store).options.order_notes:
            return {}, None
        progress = load_progress(row.progress)
        notes = {
            record.key: _notes(row, record, result, progress[record.key].made)
            for record, result in zip(plan.records, results_of(plan, progress), strict=True)
            if record.note_on and result.state.written and not result.noted
        }
        if not notes:
            return {}, None
        _mark_noted(row, dict.fromkeys(notes, "maybe"))
        last_check = partial(asyncio.to_thread, _require_sendable, services, proposal_id, None)
        return notes, StoreWriter(services.directory.connection(store), last_check)


def _notes(row: ProposalRow, record: RecordPlan, result: RecordResult, made: OrderNumber | None) -> dict[int, str]:
    changes = [
        f"{change.label}: {'' if change.before.raw is None else f'{change.before.text} → '}{change.after.text}."
        for change in record.changes
        if change.field in result.written
    ]
    id = record.note_on or 0
    leads = {id: "" if record.key == f"order:{id}" else f"For this order, {record.entity}."}
    if made:
        leads = {id: f"Made order #{made.number} for this one.", made.id: f"Made for {record.entity}."}
    signature = f"Asked by {row.requester}, approved by {row.decided_by}."
    ticket = f"Ticket: {row.ticket}." if row.ticket else ""
    return {id: " ".join(filter(None, [CONSOLE_NOTE, lead, *changes, signature, ticket])) for id, lead in leads.items()}


async def _send_notes(notes: dict[int, str], writer: StoreWriter, slots: asyncio.Semaphore) -> str:
    try:
        async with slots:
            for id, text in notes.items():
                await writer.send("POST", f"{ORDERS}/{id}/notes", {"note": as_markup(text), "customer_note": False})
    except StoreError as error:
        return "maybe" if error.may_have_written else "no"
    return "yes"


def _store_noted(services: Services, proposal_id: str, outcomes: dict[str, str]) -> None:
    with open_ledger(services) as ledger:
        _mark_noted(ledger.locked(proposal_id), outcomes)


def _mark_noted(row: ProposalRow, outcomes: dict[str, str]) -> None:
    row.progress = row.progress | {key: row.progress[key] | {"noted": noted} for key, noted in outcomes.items()}
