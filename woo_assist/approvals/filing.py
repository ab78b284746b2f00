"""Filing a plan as a proposal, and telling the model so. The same open change from one person is filed once."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, bindparam, col, select

from woo_assist.access.actor import load_actor
from woo_assist.agent.tools import ToolError, ToolResult
from woo_assist.approvals.ledger import Ledger, open_ledger
from woo_assist.approvals.proposal import Action, Proposal, State
from woo_assist.approvals.queries import index_rows, record_name, state_of, view
from woo_assist.approvals.redirects import note_redirected
from woo_assist.approvals.rules import Rules
from woo_assist.approvals.sequence import open_in, placed
from woo_assist.db.engine import new_id, storable
from woo_assist.db.tables.approvals import ProposalAskRow, ProposalRecordRow, ProposalRow
from woo_assist.db.tables.inbox import TicketProposalRow, TicketRow
from woo_assist.errors import NotAllowed, WooAssistError
from woo_assist.services import Services
from woo_assist.shop.plan import Plan
from woo_assist.stores.store import Store
from woo_assist.telemetry.events import Scope
from woo_assist.tools.catalog import also_under
from woo_assist.values import ERASED, JsonObject, compact_json
from woo_assist.woo.store_time import zoned_text

T = TypeVar("T")
MAX_WORDS = 2000
CHANGES_TOLD = 10
REJECTIONS_REMEMBERED = timedelta(days=30)
_TICKET_IN = select(TicketRow).where(TicketRow.conversation_id == bindparam("conversation"))


@dataclass(frozen=True)
class Origin:
    """Who asked for a write, where, and in what words."""

    requester: str
    scope: Scope
    words: str = ""
    store_url: str | None = None
    """The store's address when the tools were bound to it. None is its address at the time of filing."""
    follows: str | None = None
    """The proposal that this one comes from. It is for the same ticket."""


@dataclass(frozen=True)
class FilingPolicy:
    """The `SafetyPolicy` of a turn: it files, and never waits for a person."""

    services: Services
    origin: Origin

    async def propose(self, plan: Plan) -> ToolResult:
        try:
            return await asyncio.to_thread(filing, self.services, lambda ledger: self._file(ledger, plan))
        except WooAssistError as error:
            raise ToolError(f"Nothing was proposed. {error}") from error

    def _file(self, ledger: Ledger, plan: Plan) -> ToolResult:
        filed = file_plan(ledger, self.origin, plan)
        proposal = view(ledger.session, filed.row, ledger.now, load_actor(ledger.session, self.origin.requester))
        lead = "Proposed" if filed.is_new else "Already proposed"
        next_step = _next_step(proposal)
        return ToolResult(
            {"proposal": _for_model(proposal), "note": f"{lead}. {next_step}"},
            f"{lead}: {proposal.plan.summary.rstrip('.')}. {next_step}",
            related=tuple(record.reference for record in plan.records if record.reference),
            proposal_id=proposal.id,
        )


@dataclass(frozen=True)
class Filed:
    row: ProposalRow
    is_new: bool


def filing(services: Services, work: Callable[[Ledger], T]) -> T:
    """Run a transaction that files. Of two that file one change at once, the loser runs again and finds it."""
    with suppress(IntegrityError), open_ledger(services) as ledger:
        return work(ledger)
    with open_ledger(services) as ledger:
        return work(ledger)


def file_plan(ledger: Ledger, origin: Origin, plan: Plan, *, by: str | None = None, how: str = "") -> Filed:
    """`by` is who files it, if not the requester, and `how` tells the audit log what it came from."""
    session, scope = ledger.session, origin.scope
    rules = Rules.load(session, scope.store)
    if reason := rules.why_not_proposable(plan.tool, load_actor(session, origin.requester)):
        raise NotAllowed(reason)
    plan = plan.model_copy(update={"also_under": also_under(plan)})
    if reason := rules.why_part_off(plan.also_under):
        raise NotAllowed(reason)
    if origin.store_url not in (None, rules.store.url):
        raise NotAllowed(f"The address of {rules.store.name} changed while this was being planned. Ask again.")
    if any(ERASED in compact_json(record.payload) for record in plan.records):
        raise NotAllowed(f"“{ERASED}” stands for a customer's erased details, and is never written to a store.")

    is_for_ticket, ticket = _ticket_of(session, origin)
    signature = _signature(origin.requester, rules, plan, [ticket.id if ticket else None] if is_for_ticket else [])
    row = session.exec(select(ProposalRow).where(ProposalRow.open_signature == signature).with_for_update()).first()
    if row and state_of(row, ledger.now) is State.EXPIRED:
        ledger.expire(row)
        session.flush()
        row = None
    filed = Filed(row or _insert(ledger, origin, plan, rules, signature), is_new=row is None)
    if filed.is_new:
        ledger.made(filed.row, by or origin.requester, how)
    if filed.is_new and is_for_ticket:
        session.add(TicketProposalRow(proposal_id=filed.row.id, ticket_id=ticket.id if ticket else None))
    if ticket:
        note_redirected(session, ticket.id, filed.row)
    if ticket and ticket.reference and not filed.row.ticket:
        ledger.set_ticket(filed.row, ticket.reference)
    if scope.conversation_id:
        session.merge(
            ProposalAskRow(
                conversation_id=scope.conversation_id,
                proposal_id=filed.row.id,
                turn_id=scope.turn_id or "",
                at=ledger.now,
            )
        )
    return filed


def _ticket_of(session: Session, origin: Origin) -> tuple[bool, TicketRow | None]:
    """Whether the proposal is for a ticket, and that ticket, unless it has been deleted."""
    if origin.follows and (link := session.get(TicketProposalRow, origin.follows)):
        return True, session.get(TicketRow, link.ticket_id) if link.ticket_id else None
    ticket = ticket_in(session, origin.scope.conversation_id) if origin.scope.conversation_id else None
    return ticket is not None, ticket


def ticket_in(session: Session, conversation_id: str) -> TicketRow | None:
    return session.exec(_TICKET_IN, params={"conversation": conversation_id}).first()


def _signature(requester: str, rules: Rules, plan: Plan, ticket: list[str | None]) -> str:
    """What would be sent and what it depends on, and not the preview: adding 10 is one change whatever has sold."""
    records = {
        record.key: [record.operation, record.route, record.payload, {e.field: e.value.raw for e in record.expects}]
        for record in plan.records
    }
    change = [requester, rules.store.slug, rules.store.url, plan.tool, records, *ticket]
    return hashlib.sha256(compact_json(change, sort_keys=True).encode()).hexdigest()


def _insert(ledger: Ledger, origin: Origin, plan: Plan, rules: Rules, signature: str) -> ProposalRow:
    expires_at = ledger.now + timedelta(minutes=rules.tuning.confirm_minutes)
    if origin.scope.conversation_id:
        plan = placed(plan, open_in(ledger.session, origin.scope.conversation_id, origin.requester, ledger.now))
    remarks = (*_rejections(ledger, plan, rules.store), *plan.remarks)
    row = ProposalRow(
        id=new_id(),
        store=rules.store.slug,
        store_url=rules.store.url,
        tool=plan.tool,
        plan=plan.model_copy(update={"remarks": remarks}).model_dump(mode="json"),
        state=State.PENDING.value,
        open_signature=signature,
        requester=origin.requester,
        words=storable(origin.words).strip()[:MAX_WORDS],
        source=origin.scope.source.value,
        conversation_id=origin.scope.conversation_id,
        turn_id=origin.scope.turn_id,
        created_at=ledger.now,
        expires_at=expires_at,
        due_at=expires_at,
    )
    ledger.session.add(row)
    ledger.session.flush()
    ledger.session.add_all(index_rows(row.id, plan))
    return row


def _rejections(ledger: Ledger, plan: Plan, store: Store) -> list[str]:
    """Who last turned down any of the same changes, when and why."""
    rows = ledger.session.exec(
        select(ProposalRow)
        .where(
            col(ProposalRow.id).in_(
                select(ProposalRecordRow.proposal_id).where(
                    col(ProposalRecordRow.name).in_([record_name(record) for record in plan.records])
                )
            )
        )
        .where(ProposalRow.store == store.slug, ProposalRow.state == State.REJECTED, ~col(ProposalRow.cut_down))
        .where(col(ProposalRow.closed_at) > ledger.now - REJECTIONS_REMEMBERED)
        .order_by(col(ProposalRow.closed_at).desc())
    ).all()
    for row in rows:
        if _asked(Plan.model_validate(row.plan)) & _asked(plan):
            at = zoned_text(row.decided_at or ledger.now, store.zone)
            return [f"{row.decided_by} rejected the same change on {at}. {row.detail or 'No reason was given.'}"]
    return []


def _asked(plan: Plan) -> set[tuple[str, str]]:
    """Each record's payload, and each value that was asked for."""
    return {
        (record.key, compact_json(what, sort_keys=True))
        for record in plan.records
        for what in (
            record.payload or record.route,
            *([each.field, each.after.raw] for each in record.changes if each.argument),
        )
    }


def _next_step(proposal: Proposal) -> str:
    if proposal.state is not State.PENDING:
        return f"It {proposal.state_sentence()}"
    minutes = max(1, round(proposal.seconds_left / 60))
    then = ", and then an approver's review" if Action.SEND_FOR_REVIEW in proposal.actions else ""
    step = f"{proposal.store_name} is unchanged so far. It needs confirming within {minutes} min{then}."
    return f"{step} {proposal.obstacle or ''}".strip()


def _for_model(proposal: Proposal) -> JsonObject:
    changes = [
        {
            "entity": record.entity,
            "field": change.label,
            "from": change.before.text[:200],
            "to": change.after.text[:200],
        }
        for record in proposal.plan.records
        for change in record.changes
    ]
    told = {
        "id": proposal.id,
        "state": proposal.state.value,
        "summary": proposal.plan.summary,
        "changes": changes[:CHANGES_TOLD],
        "more_changes": len(changes[CHANGES_TOLD:]),
        "effects": proposal.as_json()["effects"][:CHANGES_TOLD],
        "remarks": proposal.remarks[:CHANGES_TOLD],
    }
    return {name: value for name, value in told.items() if value}
