"""`orders_update`: a change to one order's status, billing email or name, shipping address or buyer's note."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import REFUND_FORM, OrderCard
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import LABELS, NAME_FIELDS, money
from woo_assist.lookup.facts import read_own_facts
from woo_assist.lookup.matching import Email, email_in
from woo_assist.lookup.orders import ORDERS, find_order
from woo_assist.lookup.regions import in_words
from woo_assist.lookup.remedies import requests_of
from woo_assist.lookup.statuses import status_meant, store_statuses
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.delivery import may_need_shipping
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.base import Effect, Sign, note_sign
from woo_assist.shop.effects.emails import EmailsGoElsewhere, NobodyEmailed, SetsBuyersNote
from woo_assist.shop.effects.orders import (
    AddressBecomes,
    BillingNameChanges,
    ParcelNotRedirected,
    TaxNotRecalculated,
    TotalStays,
)
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.plan import Call, Offer, Plan, RecordPlan, Value, Values
from woo_assist.shop.remedies import refund_due_on_cancelling, requested
from woo_assist.shop.status import Stage, Statuses
from woo_assist.tools.commands import WrongUse, leading_order, propose
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import FieldUpdate, Receipt, Verdict
from woo_assist.tools.orders.address import (
    BillingName,
    Shipping,
    address_changes,
    address_fields,
    cleared_meta,
    left_over,
    name_changes,
    way_back,
)
from woo_assist.tools.orders.cautions import money_effects, parcel_warning, status_cautions
from woo_assist.tools.orders.giving import given_on_status
from woo_assist.tools.orders.mail import status_mail
from woo_assist.tools.orders.stock import Stock, read_stock, stock_effects
from woo_assist.tools.orders.writing import (
    FIELD_LABELS,
    REFUNDS_REQUEST,
    call_for,
    check_target,
    order_draft,
    order_values,
    text_or_blank,
    watch_notes,
)
from woo_assist.tools.show_cards import ShowCards
from woo_assist.values import JsonObject
from woo_assist.woo.orders import Order
from woo_assist.woo.reader import fields_of, parse

OPERATION = "order_update"
_MANUAL = "refund_in_wp_admin"
_REFUNDS_ARE_MANUAL = "Refunds are made in wp-admin, not here."
_ADDRESS_FIELDS = (*(f"billing.{name}" for name in NAME_FIELDS), *(f"shipping.{name}" for name in LABELS))


class OrderUpdate(FieldUpdate):
    fields = fields_of(Order)

    def values(self, data: Any, context: ToolContext) -> Values:
        return order_values(parse(Order, data), Statuses(), context)

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        found, statuses = await asyncio.gather(super().observe(records, context), store_statuses(context))
        for values in filter(None, found):
            slug = str(values["status"].raw)
            values["status"] = Value(raw=slug, text=statuses.name(slug))
        return found

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        verdict = super().judge(record, before, receipt, after)
        if verdict.state == "applied" and receipt is None and "status" in record.payload:
            # A request that PHP ended midway leaves the status without its stock change or email.
            lost = "The status is set, but the answer was lost. The order's notes show if stock and email followed."
            verdict = replace(verdict, detail=lost)
        return verdict


class OrdersUpdate(WriteDefinition):
    """Propose changing one order's status, billing email or name, or shipping address. Give only what changes.
    Cannot refund or delete."""

    tool = "orders_update"
    title = "Changes to one order"
    default_rule = WriteRule.STRAIGHT_THROUGH
    operations = {OPERATION: OrderUpdate()}
    graded = {"order": ("status", "billing_email", "customer_note", *_ADDRESS_FIELDS)}
    clearable = frozenset({"customer_note"})

    order: str = Field(description="Order number")
    status: str | None = Field(None, description="Such as processing, on-hold, completed, cancelled")
    billing_email: Email | None = None
    billing: BillingName | None = None
    shipping: Shipping | None = None
    customer_note: str | None = Field(
        None, max_length=5000, description="Replaces the buyer's own checkout message. For a note use order_notes_add"
    )

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/refund",
                "/refund 1042",
                "Open the form for a refund request, beside the wp-admin link",
                _refund_command,
            ),
            Command(
                "/delete", "/delete 1042", "Get the link to delete an order in wp-admin", _delete_command, ("trash",)
            ),
        ]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable):
            return []
        target = cls.call(order=f"id:{card.id}")
        statuses = {choice.value: choice.label for choice in card.status_choices}
        status = FormField("status", "New status", "choice", needed=True, choices=statuses)
        return [
            Form("status", "Status", target, (status,), prominent=card.is_open),
            Form(
                "address",
                "Address",
                target,
                address_fields(card.shipping_fields),
                lambda changed: {"shipping": changed},
                prominent=card.is_to_go_out,
            ),
            Form("email", "Email", target, (FormField("billing_email", "Billing email", present=card.email),)),
            Form(
                "name",
                "Billing name",
                target,
                address_fields(card.billing_fields),
                lambda changed: {"billing": changed},
            ),
        ]

    def doing(self) -> str:
        return f"Preparing a change to order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order, statuses = await asyncio.gather(find_order(self.order, context), store_statuses(context))
        status = allowed_status(self.status, statuses, [order], context) if self.status else None
        check_target(order, self.order, context)
        edit = Edit(
            status if status != order.status else None,
            self.billing_email if self.billing_email != order.billing.email.lower() else None,
            await address_changes(self.shipping, order.shipping, context, self.left_out),
            self.customer_note if self.customer_note != order.customer_note.strip() else None,
            name_changes(self.billing, order.billing),
        )
        if "\\" in (edit.customer_note or "") and not context.store.hpos:
            # WordPress drops them from a post's excerpt, which is where the older order storage keeps this note.
            raise ToolError(
                "This store would drop the \\ in the buyer's note. Write it without.", Failure.BAD_ARGUMENTS
            )
        redirects = bool(edit.shipping) or edit.billing_email is not None
        # With no shipping address, the parcel is addressed to the billing name.
        redirects |= bool(edit.billing) and may_need_shipping(order) and not order.shipping.address_1
        draft = order_draft(order, context, order_values(order, statuses, context), redirects=redirects)
        already = [f"Order #{order.number} is already {statuses.name(order.status)}."] * (status == order.status)
        if not edit.fields:
            if self.model_fields_set == {"order"}:
                message = "Say what to change: the status, billing email or name, shipping address or buyer's note."
                raise ToolError(message, Failure.BAD_ARGUMENTS)
            reasons = [*already, *draft.blank_remarks(self.left_out)]
            reason = " ".join(reasons) or f"Order #{order.number} already has those values."
            raise ToolError(f"{reason} Nothing was proposed.")
        stock = await read_stock([order], edit.status, context) if edit.status else {}
        record = await plan_edit(draft, order, edit, statuses, stock, context)
        remarks = (*already, *draft.blank_remarks(self.left_out))
        return Plan(tool=self.tool, summary=edit.summary(order, statuses), records=(record,), remarks=remarks)


def allowed_status(typed: str, statuses: Statuses, orders: Sequence[Order], context: ToolContext) -> str:
    status = status_meant(typed, statuses, statuses.settable)
    if statuses.stage(status) is Stage.DRAFT:
        raise ToolError("An order cannot be made a draft: the store deletes drafts by itself.")
    if status in statuses.settable:
        return status
    if len(orders) == 1:
        link = context.link(f"Open order #{orders[0].number} in wp-admin", "order", orders[0].id)
    else:
        link = context.link("Open the orders in wp-admin", "orders")
    if statuses.stage(status) is Stage.TRASH:
        raise ToolError("Orders are deleted in wp-admin, not here. Nothing was proposed.", link=link)
    raise ToolError(
        f"{_REFUNDS_ARE_MANUAL} Marking an order Refunded would tell the buyer that they were "
        "refunded and move no money. Nothing was proposed.",
        link=link,
        details={_MANUAL: True},
    )


@dataclass(frozen=True)
class Edit:
    """The values that differ from the order's present ones."""

    status: str | None = None
    billing_email: str | None = None
    shipping: dict[str, str] = field(default_factory=dict)
    customer_note: str | None = None
    billing: dict[str, str] = field(default_factory=dict)

    @property
    def fields(self) -> dict[str, str]:
        """By the dotted path of the argument."""
        fields = {
            "status": self.status,
            "billing_email": self.billing_email,
            **{f"billing.{name}": value for name, value in self.billing.items()},
            **{f"shipping.{name}": value for name, value in self.shipping.items()},
            "customer_note": self.customer_note,
        }
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def arguments(self) -> JsonObject:
        plain: JsonObject = {name: value for name, value in self.fields.items() if "." not in name}
        return plain | {name: part for name, part in (("billing", self.billing), ("shipping", self.shipping)) if part}

    @property
    def payload(self) -> JsonObject:
        # A request that names `billing` or `shipping` re-taxes the order at today's rates, even a paid one.
        # These keys set the same fields and leave the totals alone.
        meta = [
            {"key": f"_{name.replace('.', '_')}", "value": value}
            for name, value in self.fields.items()
            if name not in ("status", "customer_note")
        ]
        payload: JsonObject = {"meta_data": meta} if meta else {}
        if self.status:
            payload |= {"status": self.status, "manual_update": True}
        if self.customer_note is not None:
            payload["customer_note"] = self.customer_note
        return payload

    def summary(self, order: Order, statuses: Statuses) -> str:
        parts = list(dict.fromkeys(FIELD_LABELS[name.partition(".")[0]].lower() for name in self.fields))
        if self.status and len(parts) == 1:
            return f"Change order #{order.number} to {statuses.name(self.status)}"
        return f"Change the {joined(parts)} of order #{order.number}"


async def plan_edit(
    draft: PlanDraft, order: Order, edit: Edit, statuses: Statuses, stock: Stock, context: ToolContext
) -> RecordPlan:
    after = {name: text_or_blank(value) for name, value in edit.fields.items()}
    if edit.status:
        after["status"] = Value(raw=edit.status, text=statuses.name(edit.status))
    if "state" in edit.shipping:
        was, now = order.shipping, order.shipping.model_copy(update=edit.shipping)
        for side, address in ((draft.now, was), (after, now)):
            side["shipping.state"] = Value(raw=address.state, text=(await in_words(address, context)).state or "none")
    for name in edit.fields:
        draft.change(name, after[name], argument=name)
    undo = await add_edit_effects(draft, order, edit, statuses, stock, context)
    facts, stage = await read_own_facts(order, context), statuses.stage(edit.status or "")
    watch_notes(draft, facts.notes or (), context, goes_out=stage.gives_goods)
    payload = {"id": order.id, **edit.payload}
    if cleared := cleared_meta(edit.shipping, order.shipping):
        payload["meta_data"] += cleared
    return draft.finish(
        operation=OPERATION,
        route=ORDERS,
        payload=payload,
        call=call_for(order, OrdersUpdate.tool, edit.arguments),
        undo=undo,
        offer=await _refund_offer(facts, context) if stage is Stage.CANCELLED else None,
    )


async def add_edit_effects(
    draft: PlanDraft,
    order: Order,
    edit: Edit,
    statuses: Statuses,
    stock: Stock,
    context: ToolContext,
    *,
    ships_the_rest: bool = False,
) -> Call | None:
    """Add all that follows from the edit. Gives the call that undoes it."""
    draft.expect(*edit.fields)
    if edit.status:
        email = edit.billing_email or order.billing.email
        mail, facts = await asyncio.gather(
            status_mail(order, edit.status, email, context), read_own_facts(order, context)
        )
        cautions, given = await asyncio.gather(
            status_cautions(facts, edit.status, statuses, context, ships_the_rest=ships_the_rest),
            given_on_status(facts, edit.status, context),
        )
        moves = (
            *stock_effects(order, edit.status, stock, context),
            *money_effects(facts, edit.status, statuses, context),
        )
        draft.add(*cautions, *mail, *moves, *given, causes=["status"])
        draft.bookkeeping += _bookkeeping(order, edit.status, statuses)
    if edit.shipping:
        causes = [f"shipping.{name}" for name in edit.shipping]
        draft.add(*await _address_effects(order, edit.shipping, context), causes=causes)
    if edit.billing:
        renamed = BillingNameChanges(has_account=bool(order.customer_id), ships_to=order.shipping.name)
        draft.add(renamed, causes=[f"billing.{name}" for name in edit.billing])
    if edit.billing_email:
        elsewhere = EmailsGoElsewhere(email=edit.billing_email, has_account=bool(order.customer_id))
        draft.add(elsewhere, causes=["billing_email"])
    if edit.customer_note is not None:
        draft.add(SetsBuyersNote(replaces=bool(order.customer_note)), causes=["customer_note"])
    if not edit.status:
        draft.add(NobodyEmailed())
    reverse = await _reverse(order, edit, statuses, context)
    for name in (name for name in edit.arguments if name not in reverse.arguments):
        draft.cannot_undo(name)
    return call_for(order, OrdersUpdate.tool, reverse.arguments) if reverse.fields else None


async def _refund_offer(facts: OrderFacts, context: ToolContext) -> Offer | None:
    # An order that is paid only by its status is not once it is cancelled, and a request would then be refused.
    order, payment = facts.order, facts.payment
    if payment.paid_at and refund_due_on_cancelling(payment) > requested(await requests_of(order, context)):
        return Offer(label="Request the refund", call=call_for(order, REFUNDS_REQUEST, {"reason": "Cancelled"}))
    return None


def _bookkeeping(order: Order, status: str, statuses: Statuses) -> list[Sign]:
    # The note is in the store's language, and so are the names of its statuses.
    was, now = (re.escape(statuses.name(slug)) for slug in (order.status, status))
    note = note_sign(rf"[^.]*{was}[^.]*{now}[^.]*\.?")
    # Fulfillments marks each order that it has looked at for downloads.
    signs = [note, Sign(field="meta._auto_fulfill_processed")]
    return [*signs, Sign(field="date_completed")] if statuses.stage(status) is Stage.COMPLETED else signs


async def _reverse(order: Order, edit: Edit, statuses: Statuses, context: ToolContext) -> Edit:
    """The edit that restores the order, as far as the tool would accept the old values."""
    names = {name: getattr(order.billing, name) for name in edit.billing}
    return Edit(
        order.status if edit.status and order.status in statuses.settable else None,
        order.billing.email if edit.billing_email and email_in(order.billing.email) else None,
        await way_back(edit.shipping, order.shipping, context),
        None if edit.customer_note is None else order.customer_note,
        names if all(old or name in BillingName.clearable for name, old in names.items()) else {},
    )


async def _address_effects(order: Order, changes: dict[str, str], context: ToolContext) -> list[Effect]:
    result, facts = await asyncio.gather(
        in_words(order.shipping.changed(changes), context), read_own_facts(order, context)
    )
    effects = parcel_warning(ParcelNotRedirected, facts.delivery)
    effects += [AddressBecomes(address=", ".join(result.lines)), *left_over(changes, order.shipping)]
    if changes.keys() & {"state", "country"}:
        effects.append(TaxNotRecalculated())
    return [*effects, TotalStays(total=money(order, order.total, context))]


def _refund_command(typed: str, _: Clock) -> Script:
    call = _manual(typed, "refunded")
    (refusal,) = yield [call]
    card = {"family": "order", "id": call.arguments["order"], "form": REFUND_FORM}
    if _MANUAL in json.loads(refusal.content or "{}"):
        yield [ShowCards.call(references=[card])]
        return f"{_REFUNDS_ARE_MANUAL} To have one made, request it on the order's card."
    return refusal.summary


def _delete_command(typed: str, _: Clock) -> Script:
    return propose(_manual(typed, "trash"))


def _manual(typed: str, status: str) -> Call:
    """The tool refuses these statuses, and its refusal carries the link to the order."""
    order, rest = leading_order(typed)
    if re.fullmatch(r"(?:and )?#?\d{3,}(?:[, #]+\d{3,})*", rest):
        raise WrongUse("One order at a time, with no amount: this only gives the link to it.")
    return OrdersUpdate.call(order=order, status=status)
