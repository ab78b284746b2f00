"""An apply's hold on its proposal and on the records that it writes."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy.exc import IntegrityError, SQLAlchemyError
from sqlmodel import Session, col, select

from woo_assist.approvals.ledger import SYSTEM, Ledger, open_ledger
from woo_assist.approvals.progress import load_progress, unknown_keys
from woo_assist.approvals.proposal import State
from woo_assist.db.tables.approvals import ProposalRow, RecordLeaseRow
from woo_assist.errors import DatabaseDown
from woo_assist.services import Services

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 4
POLL_SECONDS = 0.1
MAX_WAIT = timedelta(minutes=3)


class LeaseLost(Exception):
    """Another process took this apply for dead, and has dealt with it."""


class Interrupted(Exception):
    """The apply must send nothing more. The message says why."""


class Lease:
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

    def check(self) -> None:
        """The last thing before a send: a process can be suspended for any time after it has stored its progress."""
        if self._services.clock() >= self._until:
            raise Interrupted("The console stalled for too long to send it safely.")

    async def keep_alive(self) -> None:
        with suppress(LeaseLost):
            while True:
                await asyncio.sleep(RENEW_SECONDS)
                try:
                    await asyncio.to_thread(self._renew)
                except (SQLAlchemyError, DatabaseDown):
                    log.warning("The lease on proposal %s could not be renewed", self._proposal_id)

    async def take_records(self, store: str, keys: Sequence[str]) -> None:
        """All of them or none, so that two applies never wait for each other. Raises `Interrupted`."""
        deadline = self._services.clock() + MAX_WAIT
        while not await asyncio.to_thread(self._try_records, store, keys):
            if self._services.clock() > deadline:
                raise Interrupted("Another change to the same record is still being applied. Try again shortly.")
            await asyncio.sleep(POLL_SECONDS)

    def _renew(self) -> None:
        with self.held():
            pass

    def _try_records(self, store: str, keys: Sequence[str]) -> bool:
        with self._services.db.read() as session:
            if earlier := _unsettled_write(session, store, keys):
                raise Interrupted(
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


def recover(services: Services, proposal_id: str) -> None:
    """End an apply whose lease has run out, by what it stored before each send."""
    with open_ledger(services) as ledger:
        row = ledger.locked(proposal_id)
        if row.state == State.APPLYING and row.due_at and row.due_at <= ledger.now:
            log.warning("Recovering an apply whose lease ran out", extra={"proposal_id": row.id, "store": row.store})
            ledger.conclude(row, load_progress(row.progress), SYSTEM, "The console stopped while it was applying this.")
