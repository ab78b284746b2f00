"""`order_notes_add`."""

import html
import re
from datetime import tzinfo

from pydantic import Field

from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import when
from woo_assist.lookup.orders import ORDERS, find_order, read_notes
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.base import note_sign
from woo_assist.shop.effects.emails import CustomerCanReadNote, NoteIsPrivate, SameNoteExists
from woo_assist.shop.emails import TITLES
from woo_assist.shop.plan import Plan, RecordPlan, Value, Values
from woo_assist.tools.commands import WrongUse, leading_order, propose
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import Receipt, Verdict
from woo_assist.tools.orders.mail import customer_mail, delivery, is_newer
from woo_assist.tools.orders.writing import NotedWrite, call_for, check_target, order_draft, text_or_blank
from woo_assist.woo.orders import Note

OPERATION = "order_note"
NOTES = PRIVATE_NOTE, NOTE_TO_CUSTOMER = "private_note", "note_to_customer"


class NoteAdding(NotedWrite):
    def traces(self, record: RecordPlan, notes: list[Note], context: ToolContext) -> Values:
        same = same_note(notes, record.changes[0].after.text, record.payload["customer_note"], context)
        return {"note": same, **delivery(notes, TITLES["customer_note"])}

    def outcome(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
        to_customer = record.payload["customer_note"]
        if not is_newer("note", before, after):
            mailed = " The customer may have been emailed anyway." if to_customer else ""
            return Verdict("failed", f"The note is not on the order as it was written.{mailed}")
        if not to_customer:
            return Verdict("applied")
        if is_newer("mail_failed", before, after):
            return Verdict("partly_applied", f"The note was added, but the store says: {after['mail_failed'].text}")
        if is_newer("mail_sent", before, after):
            return Verdict("applied", f"The note was added and sent to {after['billing_email'].text}.")
        return Verdict("applied", "The note was added. The store did not confirm any email.")


class OrderNotesAdd(WriteDefinition):
    """Propose a note on an order. Private to staff, unless to_customer, which emails it to the buyer."""

    tool = "order_notes_add"
    title = "Order notes"
    default_rule = WriteRule.STRAIGHT_THROUGH
    operations = {OPERATION: NoteAdding()}
    only_tells = True
    graded = {"order": NOTES}

    order: str = Field(description="Order number")
    note: str = Field(max_length=5000)
    to_customer: bool = False

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("/note", "/note 1042 TEXT", "Propose a private note on an order", _note_command, ("comment",))]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable):
            return []
        note = FormField("note", "Note", "text", needed=True)
        to_customer = FormField("to_customer", "Email it to the customer", "tick")
        return [Form("note", "Add note", cls.call(order=f"id:{card.id}"), (note, to_customer), prominent=True)]

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {NOTE_TO_CUSTOMER if record.payload["customer_note"] else PRIVATE_NOTE: record.changes[0].after.text}

    def doing(self) -> str:
        return f"Preparing a note on order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order = await find_order(self.order, context)
        check_target(order, self.order, context)
        # The store credits every note to the key's user, so the signature says who really wrote it.
        text = self.note if self.to_customer else f"{self.note}\n— {context.user}"
        same = same_note(await read_notes(order.id, context), text, self.to_customer, context)

        label = "Note to the customer" if self.to_customer else "Private note"
        draft = order_draft(order, context, noted=False)
        draft.now["note"] = same
        draft.expect("note")
        draft.change("note", text_or_blank(text), before=text_or_blank(""), label=label)
        if self.to_customer:
            draft.add(await customer_mail("customer_note", order.billing.email, context), CustomerCanReadNote())
        else:
            draft.add(NoteIsPrivate())
        if same.raw:
            draft.add(SameNoteExists(added=same.text))
        draft.bookkeeping.append(note_sign(r"\s+".join(map(re.escape, _words(text)))))
        record = draft.finish(
            operation=OPERATION,
            route=f"{ORDERS}/{order.id}/notes",
            payload={"note": as_markup(text), "customer_note": self.to_customer, "added_by_user": True},
            call=call_for(order, self.tool, {"note": self.note, "to_customer": self.to_customer}),
            is_message=self.to_customer,
        )
        return Plan(tool=self.tool, summary=f"Add a {label.lower()} on order #{order.number}", records=(record,))


def as_markup(text: str) -> str:
    """The store holds a note as HTML, and drops backslashes and whatever looks like an unknown tag."""
    return html.escape(text, quote=False).replace("\\", "&#092;")


def same_note(notes: list[Note], text: str, to_customer: bool, context: ToolContext) -> Value:
    for note in notes:
        if note.customer_note == to_customer and _words(note.note) == _words(text):
            return Value(raw=note.id, text=f"added {when(note.date_created_gmt, context)}")
    return Value(raw=0, text="none")


def _words(text: str) -> list[str]:
    # The store drops control characters.
    return "".join(letter for letter in text if letter >= " " or letter in "\t\r\n").split()


def _note_command(typed: str, _: Clock) -> Script:
    order, text = leading_order(typed)
    if not text:
        raise WrongUse
    return propose(OrderNotesAdd.call(order=order, note=text))
