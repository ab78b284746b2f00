"""What every write to an order shares: which orders it may touch, its plan, and the values that are watched."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence

from woo_assist.agent.tools import ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import LABELS, NAME_FIELDS, clip, day, figure, money, reference_to, title, units
from woo_assist.lookup.orders import ORDERS, Wanted, read_notes
from woo_assist.lookup.statuses import store_statuses
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.orders import LatestNote, ReadLatestNote
from woo_assist.shop.plan import Call, RecordPlan, Redirect, Value, Values
from woo_assist.shop.status import Stage, Statuses
from woo_assist.tools.operations import Receipt, Verdict
from woo_assist.values import JsonObject
from woo_assist.woo.orders import Note, Order
from woo_assist.woo.reader import Writer

REFUNDS_REQUEST = "refunds_request"
"""Named here because order writes offer it, while it is built on them."""
FIELD_LABELS = {
    "status": "Status",
    "billing_email": "Billing email",
    "customer_note": "Buyer's note",
    "shipping": "Shipping address",
    "paid": "Paid",
    "refunded": "Refunded",
    "items": "Items",
    "billing": "Billing name",
    **{f"billing.{name}": f"Billing {LABELS[name].lower()}" for name in NAME_FIELDS},
    **{f"shipping.{name}": f"Shipping {label.lower()}" for name, label in LABELS.items()},
}
_WATCHED = {
    "total": "Total",
    "lines": "The order's lines",
    "number": "The order's number",
    "note": "The same note",
    "email": "The same email",
    "shipments": "Tracking",
    "noted": "Tracking sent in a note",
    "linked": "The list of orders made for this one",
}
"""Labels for the values that only some operations observe."""


def check_target(order: Order, typed: str, context: ToolContext) -> None:
    # The bare id names nothing: staff who say 1042 mean the number, which may be another order's id.
    names = [f"{prefix}{order.id}" for prefix in ("id:", "id: ", "id ", "id=", "post=")]
    number = Wanted.read(typed, context).number or ""
    context.require_known(reference_to(order), f"order #{order.number}", order.number, number, *names)
    if not order.is_live:
        what = (
            "in the trash"
            if context.statuses.stage(order.status) is Stage.TRASH
            else "a draft: its checkout was never finished"
        )
        link = context.link("Open the orders in wp-admin", "orders")
        raise ToolError(f"Order #{order.number} is {what}, so it cannot be changed here.", link=link)


def text_or_blank(text: str) -> Value:
    return Value(raw=text, text=text or "none")


def order_values(order: Order, statuses: Statuses, context: ToolContext) -> Values:
    amounts = {"total": order.total, "paid": order.total * bool(order.date_paid_gmt), "refunded": order.refunded}
    items = [f"{item.variation_id or item.product_id}:{item.quantity}:{item.stock_taken}" for item in order.line_items]
    return {
        "status": Value(raw=order.status, text=statuses.name(order.status)),
        "billing_email": text_or_blank(order.billing.email.lower()),
        "customer_note": text_or_blank(order.customer_note),
        "shipping": text_or_blank(", ".join(order.shipping.lines)),
        "items": Value(
            raw=" ".join(items), text=clip(", ".join(units(item.quantity, item.name) for item in order.line_items), 200)
        ),
        **{f"billing.{name}": text_or_blank(getattr(order.billing, name)) for name in NAME_FIELDS},
        **{f"shipping.{name}": text_or_blank(getattr(order.shipping, name)) for name in LABELS},
        **{
            name: Value(raw=figure(order, amount, context), text=money(order, amount, context))
            for name, amount in amounts.items()
        },
    }


def call_for(order: Order, tool: str, arguments: JsonObject) -> Call:
    return Call(tool=tool, arguments={"order": f"id:{order.id}", **arguments})


def order_draft(
    order: Order, context: ToolContext, now: Values | None = None, *, noted: bool = True, redirects: bool = False
) -> PlanDraft:
    """`now` is what the operation observes, where that is more than `order_values`.

    Without `noted`, the console leaves no note of the change. `redirects` says that it sends the buyer's goods or mail
    somewhere new.
    """
    return PlanDraft(
        key=f"order:{order.id}",
        entity=f"order #{order.number}",
        title=title(order, context),
        reference=reference_to(order),
        link=context.link("Open in wp-admin", "order", order.id),
        now=now or order_values(order, Statuses(context.store.statuses), context),
        labels=FIELD_LABELS | _WATCHED,
        note_on=order.id if noted else None,
        redirect=Redirect(buyer=order.billing.email, made_for=order.made_for) if redirects else None,
    )


def watch_notes(draft: PlanDraft, notes: Sequence[Note], context: ToolContext, *, goes_out: bool = False) -> None:
    """Show the latest note by staff, and let any later one by a person make the plan stale. Newest come first."""
    draft.notes_seen = notes[0].id if notes else 0
    if note := next((note for note in notes if note.by_person and not note.customer_note), None):
        effect = ReadLatestNote if goes_out else LatestNote
        draft.add(effect(day=day(note.date_created_gmt, context), note=clip(" ".join(note.note.split()), 300)))


class NotedWrite(ABC):
    """A write that changes no field, and so is known only by the notes that it leaves on the order.

    A record's `route` is the order's own action, so a call has one record.
    """

    @abstractmethod
    def traces(self, record: RecordPlan, notes: list[Note], context: ToolContext) -> Values:
        """The newest notes of the kinds that this write leaves."""

    @abstractmethod
    def outcome(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict: ...

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        return [await self._observe(record, context) for record in records]

    async def _observe(self, record: RecordPlan, context: ToolContext) -> Values | None:
        id = int(record.key.removeprefix("order:"))
        order = await context.reader.one(Order, f"{ORDERS}/{id}")
        # A trashed order would still take a note.
        if not order or not order.is_live:
            return None
        notes, statuses = await asyncio.gather(read_notes(id, context), store_statuses(context))
        values = order_values(order, statuses, context)
        kept = {field: values[field] for field in ("status", "billing_email")}
        return kept | self.traces(record, notes, context)

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        [record] = records
        await writer.send("POST", record.route, record.payload)
        return [Receipt({})]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        if after is None:
            gone = "The order has since been trashed or deleted, so the result could not be checked."
            return (
                Verdict("partly_applied", f"The store accepted the request. {gone}")
                if receipt
                else Verdict("failed", gone)
            )
        return self.outcome(record, before, receipt, after)
