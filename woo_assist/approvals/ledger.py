"""Changing proposals: every step is audited in its own transaction, and told to telemetry once that commits."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session

from woo_assist.access.audit import audit
from woo_assist.approvals.proposal import State
from woo_assist.approvals.queries import require_waiting, search_name, why_expired
from woo_assist.db.engine import storable
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.services import Services
from woo_assist.telemetry.events import Event, ProposalDecided, ProposalMade, Scope, Source

log = logging.getLogger(__name__)

SYSTEM = "(console)"
"""The actor in the audit log where no person acted."""


@dataclass
class Ledger:
    session: Session
    now: datetime
    events: list[tuple[Scope, Event]] = field(default_factory=list)
    steps: list[tuple[str, dict[str, str | None]]] = field(default_factory=list)

    def locked(self, id: str) -> ProposalRow:
        """The row as it is now, which nobody else can change until this transaction ends."""
        return self.session.get_one(ProposalRow, id, with_for_update=True, populate_existing=True)

    def audit(self, row: ProposalRow, actor: str, step: str, detail: str = "") -> None:
        # A plugin words its own summary, so its tool is named in full.
        tool = f" ({row.tool})" if "/" in row.tool else ""
        text = f"{row.plan['summary']}{tool}. {detail}".strip()
        audit(self.session, self.now, actor, f"proposal.{step}", row.id, text, store=row.store)
        self.steps.append((step, {"proposal_id": row.id, "store": row.store, "turn_id": row.turn_id}))

    def made(self, row: ProposalRow, actor: str, detail: str) -> None:
        self.audit(row, actor, "made", detail)
        self._tell(row, ProposalMade(row.id, row.tool))

    def decided(self, row: ProposalRow, actor: str, step: str, detail: str = "") -> None:
        self.audit(row, actor, step, detail)
        self._tell(row, ProposalDecided(row.id, row.tool, step, (self.now - row.created_at).total_seconds()))

    def set_ticket(self, row: ProposalRow, ticket: str) -> None:
        row.ticket = ticket
        self.session.merge(ProposalRecordRow(proposal_id=row.id, key="ticket", name=search_name(ticket)))

    def close(self, row: ProposalRow, state: State, actor: str, detail: str) -> None:
        row.closed_at, row.due_at, row.open_signature = self.now, None, None
        self.report(row, state, actor, detail)

    def reject(self, row: ProposalRow, actor: str, detail: str) -> None:
        require_waiting(self.session, row, self.now)
        row.decided_by, row.decided_at = actor, self.now
        self.close(row, State.REJECTED, actor, detail)

    def expire(self, row: ProposalRow) -> None:
        self.close(row, State.EXPIRED, SYSTEM, why_expired(row))
        row.closed_at = row.expires_at

    def report(self, row: ProposalRow, state: State, actor: str, detail: str) -> None:
        row.state, row.detail = state.value, storable(detail)
        row.news_for = None if actor == row.requester else row.requester
        self.decided(row, actor, state.value, detail)

    def _tell(self, row: ProposalRow, event: Event) -> None:
        self.events.append((Scope(row.store, Source(row.source), row.conversation_id, row.turn_id), event))


@contextmanager
def open_ledger(services: Services) -> Iterator[Ledger]:
    with services.db.write() as session:
        ledger = Ledger(session, services.clock())
        yield ledger
    for step, ids in ledger.steps:
        log.info("Proposal %s", step, extra=ids)
    for scope, event in ledger.events:
        services.recorder.record(scope, event)
