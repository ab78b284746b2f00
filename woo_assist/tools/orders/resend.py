"""`orders_resend_email`."""

import asyncio
import re
from datetime import tzinfo

from pydantic import Field

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form, FormField
from woo_assist.cards.order import OrderCard
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.orders import ORDERS, find_order, read_notes
from woo_assist.lookup.statuses import store_statuses
from woo_assist.phrases import joined
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.effects.base import note_sign
from woo_assist.shop.effects.emails import EmailAsksToPay, EmailsCustomer, OrderGetsNumber
from woo_assist.shop.emails import ORDER_DETAILS
from woo_assist.shop.plan import Plan, RecordPlan, Value, Values
from woo_assist.shop.status import Stage
from woo_assist.tools.commands import WrongUse, leading_order, propose
from woo_assist.tools.definition import Command, Script, WriteDefinition
from woo_assist.tools.operations import Receipt, Verdict
from woo_assist.tools.orders.mail import delivery, is_newer, is_on, newest
from woo_assist.tools.orders.writing import NotedWrite, call_for, check_target, order_draft, order_values, text_or_blank
from woo_assist.woo.orders import Note, Order
from woo_assist.woo.records import Markup, Record

OPERATION = "order_email"
RESENT = "resent"
_FILLER = {"customer", "order", "email", "the"}
_ORDER_DETAILS_WORDS = ("", "details", "confirmation", "receipt")


class _MailTemplate(Record):
    id: str
    title: Markup


class EmailResending(NotedWrite):
    def traces(self, record: RecordPlan, notes: list[Note], context: ToolContext) -> Values:
        title = record.changes[0].after.text
        return {"email": _requested(notes, title, "template_id" not in record.payload), **delivery(notes, title)}

    def outcome(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values) -> Verdict:
        email = f"“{record.changes[0].after.text}” email"
        if receipt is None and not is_newer("email", before, after):
            return Verdict("failed", f"The order has no note of the {email}.")
        if is_newer("mail_failed", before, after):
            return Verdict("failed", f"The store says: {after['mail_failed'].text}")
        if is_newer("mail_sent", before, after):
            return Verdict("applied", f"The {email} was sent to {before['billing_email'].text}.")
        return Verdict(
            "applied", f"The {email} to {before['billing_email'].text} was requested. The store did not confirm it."
        )


class OrdersResendEmail(WriteDefinition):
    """Propose sending an order email again, to the order's billing email."""

    tool = "orders_resend_email"
    title = "Resent emails"
    default_rule = WriteRule.STRAIGHT_THROUGH
    operations = {OPERATION: EmailResending()}
    only_tells = True
    graded = {"order": (RESENT,)}

    order: str = Field(description="Order number")
    template: str = Field(ORDER_DETAILS, description="Omit for the order details, or name the order's present status")

    @classmethod
    def commands(cls) -> list[Command]:
        return [
            Command(
                "/resend",
                "/resend 1042",
                "Propose sending an order's email again",
                _resend_command,
                ("email", "receipt"),
            )
        ]

    @classmethod
    def forms(cls, card: Card) -> list[Form]:
        if not (isinstance(card, OrderCard) and card.editable and card.email_templates):
            return []
        templates = {choice.value: choice.label for choice in card.email_templates}
        template = FormField("template", "Which email", "choice", suggested=next(iter(templates)), choices=templates)
        is_payable = bool(card.payment and card.payment.pay_link)
        return [
            Form(
                "resend",
                "Resend",
                cls.call(order=f"id:{card.id}"),
                (template,),
                prominent=bool(card.downloads) or is_payable,
            )
        ]

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        return {RESENT: "true"}

    def doing(self) -> str:
        return f"Preparing an email about order {self.order}"

    async def plan(self, context: ToolContext) -> Plan:
        order = await find_order(self.order, context)
        check_target(order, self.order, context)
        if not order.billing.email:
            raise ToolError(f"Order #{order.number} has no billing email. Set one first.")
        template, notes, statuses = await asyncio.gather(
            self._template(order, context), read_notes(order.id, context), store_statuses(context)
        )
        details = template.id == ORDER_DETAILS
        if not details and await is_on(template.id, context) is False:
            raise ToolError(
                f"The store's “{template.title}” email is switched off, so it would report success and send nothing. "
                "The order details can be sent instead."
            )
        email, draft = (
            order.billing.email,
            order_draft(order, context, order_values(order, statuses, context), noted=False),
        )
        draft.now["email"] = _requested(notes, template.title, details)
        draft.expect("email", *([] if details else ["status"]))
        draft.change("email", text_or_blank(template.title), before=text_or_blank(""), label="Email")
        draft.add(EmailsCustomer(template=template.id, title=template.title, email=email))
        if (
            details
            and context.statuses.stage(order.status) in (Stage.AWAITING_PAYMENT, Stage.FAILED)
            and order.total > 0
        ):
            draft.add(EmailAsksToPay())
        # An order that no checkout placed, such as a replacement, goes by its id until its details are sent.
        if details and not order.meta.get("_order_number") and (await context.setup()).has_sequential_numbers:
            draft.add(OrderGetsNumber(number=order.number))
        draft.bookkeeping.append(note_sign(f".* {re.escape(email)}\\b[^.]*\\.?"))
        record = draft.finish(
            operation=OPERATION,
            route=f"{ORDERS}/{order.id}/actions/{'send_order_details' if details else 'send_email'}",
            payload={} if details else {"template_id": template.id},
            call=call_for(order, self.tool, {"template": template.id}),
            is_message=True,
        )
        summary = f"Send the “{template.title}” email of order #{order.number} to {email}"
        return Plan(tool=self.tool, summary=summary, records=(record,))

    async def _template(self, order: Order, context: ToolContext) -> _MailTemplate:
        offered = await context.reader.rows(_MailTemplate, f"{ORDERS}/{order.id}/actions/email_templates")
        wanted = _gist(ORDER_DETAILS if _gist(self.template) in _ORDER_DETAILS_WORDS else self.template)
        for template in offered:
            if wanted in (_gist(template.id), _gist(template.title)):
                return template
        choices = joined([f"“{template.title}”" for template in offered] or ["none"])
        raise ToolError(
            f"The store offers no “{self.template}” email for order #{order.number}. It offers {choices}.",
            Failure.BAD_ARGUMENTS,
        )


def _gist(name: str) -> str:
    """One spelling for `customer_on_hold_order`, "Order on-hold" and "on hold"."""
    return "".join(word for word in re.findall(r"[^\W_]+", name.casefold()) if word not in _FILLER)


def _requested(notes: list[Note], title: str, details: bool) -> Value:
    return newest(notes, "Order details sent to " if details else f'Email template "{re.escape(title)}" sent to ')


def _resend_command(typed: str, _: Clock) -> Script:
    order, rest = leading_order(typed)
    if re.search(r"\d|@", rest):
        raise WrongUse("One order at a time, and only to the billing address on it.")
    template = {"template": "_".join(rest.lower().split())} if rest else {}
    return propose(OrdersResendEmail.call(order=order, **template))
