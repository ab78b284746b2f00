"""The write behind a refund request or a return: one private note on the order, and then the console's own record."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, update

from woo_assist.db.tables.attention import AttentionRow
from woo_assist.db.tables.refunds import ReturnRow
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import ORDERS
from woo_assist.lookup.remedy_book import REQUEST_OPERATION, RETURN_OPERATION, RequestStep, ReturnStep, rows_of
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.remedies import LeavesPrivateNote
from woo_assist.shop.plan import Call, Change, Giveaway, GiveawayKind, Offer, RecordPlan, Values
from woo_assist.shop.remedies import NoteKind
from woo_assist.tools.operations import KeptOperation, Receipt, Verdict
from woo_assist.tools.orders.mail import is_newer
from woo_assist.tools.orders.notes import as_markup, same_note
from woo_assist.tools.orders.writing import NotedWrite, order_draft
from woo_assist.woo.orders import CONSOLE_NOTE, Note, Order
from woo_assist.woo.reader import Writer
from woo_assist.woo.records import unescaped


@dataclass(frozen=True)
class StepNoting(NotedWrite, KeptOperation):
    step: type[RequestStep | ReturnStep]
    table: Any

    def traces(self, record: RecordPlan, notes: list[Note], context: ToolContext) -> Values:
        return {"note": same_note(notes, record.payload["note"], False, context)}

    def outcome(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
        if is_newer("note", before, after):
            return Verdict("applied")
        return Verdict("failed", "The note is not on the order, so its refund requests and returns are as they were.")

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        [record] = records
        await writer.send("POST", record.route, {"note": as_markup(record.payload["note"]), "customer_note": False})
        return [Receipt({})]

    def keep(self, session: Session, record: RecordPlan, store: str, requester: str, now: datetime) -> None:
        step = self.step.model_validate(record.payload)
        if row := step.taken(rows_of(session, self.table, store, [step.order_id]), store, requester, now):
            session.add(row)
        if step.mark == "withdrawn":
            # A return may be owed its refund again, which the next reading works out.
            returns = update(ReturnRow).filter_by(store=store, order_id=step.order_id, closed_by=None)
            session.exec(returns.values(is_open=True))
        # The preview and the webhook say that it is under Attention, so that page's reading is now out of date.
        last_reading = update(AttentionRow).filter_by(store=store, is_reading=False)
        session.exec(last_reading.values(claimed_at=now - timedelta(days=1)))


def graded_step(kind: NoteKind, note: str) -> str:
    """What a note comes to for a smoke scenario, which sees only the store: "$21.45", "received" or "withdrawn"."""
    found = re.match(rf"{re.escape(CONSOLE_NOTE)} {kind} \d+: (.+?)\. ", unescaped(note))
    return found[1] if found else ""


def _giveaway(step: RequestStep, currency: str) -> Giveaway | None:
    if terms := step.terms:
        kind: GiveawayKind = "return_refund" if terms.for_return or terms.after_return else "refund"
        return Giveaway(kind=kind, amount=terms.amount, currency=currency, name=f"request {step.number}")
    return (
        Giveaway(kind="refund", name=f"request {step.number}", is_taken_back=True) if step.mark == "withdrawn" else None
    )


def step_record(
    order: Order,
    step: RequestStep | ReturnStep,
    context: ToolContext,
    *,
    changes: Sequence[Change],
    effects: Sequence[Effect],
    call: Call,
    undo: Call | None = None,
    offer: Offer | None = None,
) -> RecordPlan:
    signed = step.model_copy(update={"note": f"{step.note}\n— {context.user}"})
    draft = order_draft(order, context, noted=False)
    draft.changes += changes
    draft.add(*effects, LeavesPrivateNote())
    if isinstance(step, RequestStep):
        draft.giveaway = _giveaway(step, order.currency)
    return draft.finish(
        operation=REQUEST_OPERATION if isinstance(step, RequestStep) else RETURN_OPERATION,
        route=f"{ORDERS}/{order.id}/notes",
        payload=signed.model_dump(mode="json"),
        call=call,
        undo=undo,
        offer=offer,
    )
