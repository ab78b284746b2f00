"""Changing proposals: every step is audited in its own transaction, and told to telemetry once that commits."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session

from woo_assist.access.audit import audit
from woo_assist.approvals.giveaways import count_giveaways
from woo_assist.approvals.proposal import State, kind_title, load_progress, results_of
from woo_assist.approvals.queries import require_waiting, search_name, why_expired
from woo_assist.db.engine import storable
from woo_assist.db.tables.approvals import ProposalRecordRow, ProposalRow
from woo_assist.services import Services
from woo_assist.shop.plan import Plan, RecordPlan
from woo_assist.telemetry.events import Event, ProposalDecided, ProposalMade, Scope, Source

log = logging.getLogger(__name__)

SYSTEM = "(console)"
"""The actor in the audit log where no person acted."""
_IMPERSONAL = {
    *("status", "name", "sku", "regular_price", "sale_price", "sale_dates", "stock_quantity", "stock_status"),
    *("amount", "expires", "usage_limit"),
}
"""The fields whose values the audit log keeps, since they say nothing of a customer."""


@dataclass
class Ledger:
    session: Session
    now: datetime
    events: list[tuple[Scope, Event]] = field(default_factory=list)
    steps: list[tuple[str, dict[str, str | None]]] = field(default_factory=list)

    def locked(self, id: str) -> ProposalRow:
        """The row as it is now, which nobody else can change until this transaction ends."""
        return self.session.get_one(ProposalRow, id, with_for_update=True, populate_existing=True)

    def audit(self, row: ProposalRow, actor: str, step: str, detail: str = "", *, personal: str = "") -> None:
        """`detail` stays for ever, so it names only records and fields. `personal` follows it, and can be erased."""
        records = Plan.model_validate(row.plan).records
        text = lasting = f"{kind_title(row.tool)}: {', '.join(record.entity for record in records)}. {detail}".strip()
        for record in records:
            lasting = lasting.replace(record.entity, lasting_name(record))
        whole = f"{text} {personal}".strip()
        audit(self.session, self.now, actor, f"proposal.{step}", row.id, lasting, store=row.store, personal=whole)
        self.steps.append((step, {"proposal_id": row.id, "store": row.store, "turn_id": row.turn_id}))

    def made(self, row: ProposalRow, actor: str, how: str) -> None:
        self.audit(row, actor, "made", f"{how} {_changes_text(row)}".strip())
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

    def withdraw(self, row: ProposalRow, actor: str, detail: str) -> None:
        require_waiting(self.session, row, self.now)
        row.decided_by, row.decided_at, row.queued_by = actor, self.now, None
        self.close(row, State.WITHDRAWN, actor, detail)

    def cut_down(self, row: ProposalRow, actor: str, left_out: str) -> None:
        """It closes as a rejected one does, but nobody has said no to the rest, so the log must not say so."""
        require_waiting(self.session, row, self.now)
        row.state, row.cut_down, row.decided_by = State.REJECTED.value, True, actor
        row.detail = "Part of it was dropped, and the rest is a new proposal."
        row.decided_at = row.closed_at = self.now
        row.due_at = row.open_signature = None
        row.news_for = None if actor == row.requester else row.requester
        self.audit(row, actor, "part_left_out", f"Left out: {left_out}.")
        self._tell(row, ProposalDecided(row.id, row.tool, row.state, (self.now - row.created_at).total_seconds()))

    def expire(self, row: ProposalRow) -> None:
        self.close(row, State.EXPIRED, SYSTEM, why_expired(row))
        row.closed_at = row.expires_at

    def report(self, row: ProposalRow, state: State, actor: str, detail: str) -> None:
        row.state, row.detail = state.value, storable(detail)
        row.news_for = None if actor == row.requester else row.requester
        self.decided(row, actor, state.value, _results_text(row))
        count_giveaways(self.session, row, self.now)

    def _tell(self, row: ProposalRow, event: Event) -> None:
        self.events.append((Scope(row.store, Source(row.source), row.conversation_id, row.turn_id), event))


def lasting_name(record: RecordPlan) -> str:
    """A record's name where it outlasts erasing. A coupon's code can be a customer's name."""
    return "a coupon" if record.key.startswith("coupon:") else record.entity


def _changes_text(row: ProposalRow) -> str:
    # A plugin's tool may call anything "status".
    shown = () if "/" in row.tool else _IMPERSONAL
    return " ".join(
        f"{record.entity}, {change.label}"
        + (f": {change.before.text} → {change.after.text}." if change.field in shown else ".")
        for record in Plan.model_validate(row.plan).records
        for change in record.changes
    )


def _results_text(row: ProposalRow) -> str:
    plan, sentences = Plan.model_validate(row.plan), []
    for record, result in zip(plan.records, results_of(plan, load_progress(row.progress)), strict=True):
        written = ", ".join(change.label for change in record.changes if change.field in result.written)
        observed = ", ".join(dict.fromkeys(each.label for each in result.observed))
        parts = [
            result.state.replace("_", " "),
            written and f"wrote {written}",
            observed and f"not in the preview: {observed}",
        ]
        sentences.append(f"{result.entity}: {'; '.join(filter(None, parts))}.")
    return " ".join(sentences) if row.progress else ""


@contextmanager
def open_ledger(services: Services, *, urgent: bool = False) -> Iterator[Ledger]:
    with services.db.write(urgent=urgent) as session:
        ledger = Ledger(session, services.clock())
        yield ledger
    for step, ids in ledger.steps:
        log.info("Proposal %s", step, extra=ids)
    for scope, event in ledger.events:
        services.recorder.record(scope, event)
