"""Applying a claimed proposal, once. This is the only code that holds a writer."""

import asyncio
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from woo_assist.agent.plan import Plan, RecordPlan
from woo_assist.approvals.lease import Interrupted, Lease, LeaseLost
from woo_assist.approvals.progress import Progress, RecordProgress, dump_progress, unknown_keys, why_stale
from woo_assist.approvals.proposal import RecordState
from woo_assist.approvals.rules import why_not_sendable
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.errors import WooAssistError
from woo_assist.services import Services
from woo_assist.stores.directory import find_row
from woo_assist.tools.context import ToolContext
from woo_assist.tools.operations import Operation, Receipt, Values
from woo_assist.woo.errors import StoreError, StoreUnreachable
from woo_assist.woo.writer import StoreWriter

log = logging.getLogger(__name__)

CHUNK = 10


def chunks(records: Iterable[RecordPlan]) -> Iterator[list[RecordPlan]]:
    """Records that can go in one request."""
    groups: dict[tuple[str, str], list[RecordPlan]] = {}
    for record in records:
        groups.setdefault((record.operation, record.route), []).append(record)
    for group in groups.values():
        yield from (group[start : start + CHUNK] for start in range(0, len(group), CHUNK))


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
        except (Interrupted, StoreError, WooAssistError) as error:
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
        self._lease.check()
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
            self._progress[record.key] = RecordProgress.judged(
                operation.judge(record, before[record.key], receipt, values)
            )

    def _target(self) -> _Target:
        toolsets, slug = self._services.toolsets, self._row.store
        with self._services.db.read() as session:
            # Held, so that the session gives the check, the reader and the writer one and the same address.
            store = find_row(session, slug)
            if reason := why_not_sendable(session, self._row):
                raise Interrupted(reason)
            names = {record.operation for record in self._plan.records}
            return _Target(
                toolsets.context(session, slug, self._row.requester),
                StoreWriter(self._services.directory.connection(store)),
                {name: toolsets.operation(session, slug, name) for name in names},
            )

    def _store_intent(self, sending: Progress) -> None:
        with self._lease.held() as (ledger, row):
            if reason := why_not_sendable(ledger.session, row):
                raise Interrupted(reason)
            row.progress = dump_progress(self._progress | sending)

    def _store_progress(self) -> None:
        with self._lease.held() as (_, row):
            row.progress = dump_progress(self._progress)

    def _conclude(self, interruption: str) -> None:
        with self._lease.held() as (ledger, row):
            ledger.conclude(row, self._progress, row.decided_by or "", interruption)
