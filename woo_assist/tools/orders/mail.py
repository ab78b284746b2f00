"""Which emails a store sends about an order, and whether it really did."""

import asyncio
import re
from collections.abc import Sequence

from woo_assist.lookup.context import ToolContext
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.emails import (
    CustomerNotEmailed,
    EmailsCustomer,
    EmailsStaff,
    EmailSwitchedOff,
    NoBillingEmail,
)
from woo_assist.shop.emails import RECEIPT, TITLES, status_templates
from woo_assist.shop.plan import Value
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import Note, Order
from woo_assist.woo.records import Record


class _EmailSwitch(Record):
    value: str


async def is_on(template: str, context: ToolContext) -> bool | None:
    """Whether the store has the email switched on; None if it will not say."""

    async def fetch() -> bool | None:
        try:
            setting = await context.reader.one(_EmailSwitch, f"wc/v3/settings/email_{template}/enabled")
        except StoreRefused:
            return None
        if setting is None:
            # Older stores lack some of WooCommerce's emails. A plugin's email may just have no switch.
            return False if template in TITLES else None
        return setting.value == "yes"

    return await context.once(("email setting", template), fetch)


def newest(notes: Sequence[Note], pattern: str) -> Value:
    """The newest of the store's own notes that starts so: its id, or 0."""
    note = next((note for note in notes if not note.by_person and re.match(pattern, note.note)), None)
    return Value(raw=note.id, text=note.note[:200]) if note else Value(raw=0, text="none")


def delivery(notes: Sequence[Note], title: str) -> dict[str, Value]:
    """From 10.9 a store notes what became of each email. Its "sent to" note is left even when sending fails."""
    email = f'Email "{re.escape(title)}"'
    return {"mail_sent": newest(notes, f"{email} sent"), "mail_failed": newest(notes, f"{email} failed to send")}


def is_newer(field: str, before: dict[str, Value], after: dict[str, Value]) -> bool:
    was, now = before[field].raw, after[field].raw
    return isinstance(was, int) and isinstance(now, int) and now > was


async def customer_mail(template: str | None, email: str, context: ToolContext, *, is_new: bool = False) -> Effect:
    """`is_new` says that the email is about an order that the write makes."""
    if not template:
        return CustomerNotEmailed()
    title, on = TITLES[template], template == RECEIPT or await is_on(template, context)
    if on is False:
        return EmailSwitchedOff(template=template, title=title)
    if not email:
        return NoBillingEmail()
    return EmailsCustomer(template=template, title=title, email=email, certain=bool(on), about_new_order=is_new)


async def status_mail(order: Order, status: str, email: str, context: ToolContext) -> list[Effect]:
    """Who is emailed when the order moves to this status."""
    store = context.store.model_copy(update={"setup": await context.setup()})
    to_customer, to_staff = status_templates(order, status, store)
    customer, staff = await asyncio.gather(customer_mail(to_customer, email, context), staff_mail(to_staff, context))
    return [customer, *staff]


async def staff_mail(template: str | None, context: ToolContext, *, is_new: bool = False) -> list[Effect]:
    if not template or (on := await is_on(template, context)) is False:
        return []
    return [EmailsStaff(template=template, title=TITLES[template], certain=bool(on), about_new_order=is_new)]
