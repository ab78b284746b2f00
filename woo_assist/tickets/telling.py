"""Tells the customer of a change, from its plan. So a reply covers every change, whoever proposed it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal

from woo_assist.approvals.proposal import OPEN, Proposal, State
from woo_assist.lookup.display import units
from woo_assist.lookup.remedy_book import RequestStep, ReturnStep
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.emails import EmailsCustomer
from woo_assist.shop.effects.orders import AddressBecomes
from woo_assist.shop.effects.subscriptions import RenewalsGoTo
from woo_assist.shop.plan import Change, RecordPlan
from woo_assist.shop.status import Stage, Statuses
from woo_assist.tickets.playbooks.money import after_return, how_to_return, lines_of
from woo_assist.tickets.playbooks.parcels import tracking, tracking_lines
from woo_assist.tickets.playbooks.resolution import Blanks, Matter, Paragraph, Resolution, Subject, say
from woo_assist.tickets.wording import slot
from woo_assist.tools.coupons.create import CouponsCreate
from woo_assist.tools.coupons.update import CouponsUpdate
from woo_assist.tools.operations import MadeOrder
from woo_assist.tools.orders.create import OrdersCreate
from woo_assist.tools.orders.items_update import OrderItemsUpdate
from woo_assist.tools.orders.resend import OrdersResendEmail
from woo_assist.tools.orders.tracking import OrderTrackingAdd
from woo_assist.tools.orders.update import OrdersUpdate
from woo_assist.tools.refunds.requesting import RefundsRequest
from woo_assist.tools.returns.update import ReturnsUpdate
from woo_assist.tools.subscriptions.update import SubscriptionsUpdate
from woo_assist.woo.shipments import Shipment

_STANDING = OPEN | {State.APPLIED, State.PARTLY_APPLIED}


@dataclass(frozen=True)
class ToldChange:
    proposal: Proposal
    subject: Subject
    paragraphs: Sequence[Paragraph]
    blanks: Blanks
    """What it makes of the values that any wording can use."""
    late: Mapping[str, str]
    """The values for its slots, once they exist."""

    @property
    def has_applied(self) -> bool:
        return self.proposal.state is State.APPLIED


@dataclass(frozen=True)
class _PlannedRecord:
    proposal: Proposal
    record: RecordPlan
    made: MadeOrder | None
    resolution: Resolution
    earlier: Sequence[ToldChange]
    sent_ahead: Collection[object]
    """The numbers of the returns whose other item the ticket sends."""

    @property
    def number(self) -> str:
        return self.resolution.records.get(self.record.key, "")

    @property
    def changes(self) -> dict[str, Change]:
        return {change.field: change for change in self.record.changes}

    def effect(self, kind: type[Effect], name: str) -> str:
        return next((str(each.values[name]) for each in self.record.effects if each.code == kind.code()), "")

    def day(self, moment: object) -> date | None:
        return datetime.fromisoformat(str(moment)).astimezone(self.proposal.zone).date() if moment else None

    def say(self, wording: str, **values: str | date | None) -> Paragraph:
        """With the record's own number, since a ticket can change another of the buyer's orders."""
        name = "subscription" if self.record.key.startswith("subscription:") else "order_number"
        return say(wording, **{name: self.number}, **values)

    def told(self, matter: Matter, *paragraphs: Paragraph, **blanks: str) -> ToldChange:
        subject = Subject(matter=matter, record=self.record.key)
        return ToldChange(self.proposal, subject, paragraphs, Blanks.of(**blanks), {})


def told_changes(proposals: Sequence[Proposal], resolution: Resolution) -> list[ToldChange]:
    """Those that are open or have applied, on the records of this ticket's customer. Not one that is being undone."""
    undoing = {each.undone_by for each in proposals}
    standing = [x for x in proposals if x.state in _STANDING and not x.undone_by and x.id not in undoing]
    sent_ahead = {record.call.arguments.get("for_return") for each in standing for record in each.plan.records}
    told: list[ToldChange] = []
    for proposal in standing:
        for record, result in zip(proposal.plan.records, proposal.results, strict=True):
            tell = _TELLERS.get(record.call.tool)
            if tell and not record.erased and _is_theirs(record, resolution):
                told += list(tell(_PlannedRecord(proposal, record, result.made, resolution, told, sent_ahead)))
    return told


def _is_theirs(record: RecordPlan, resolution: Resolution) -> bool:
    """A ticket's chat can go on to other customers."""
    if not record.key.startswith("coupon:"):
        return record.key in resolution.records
    only_for = next((str(change.after.raw or "") for change in record.changes if change.field == "email"), "")
    if only_for:
        return only_for.lower() in resolution.recipients
    return f"order:{record.note_on}" in resolution.records if record.note_on else bool(resolution.recipients)


def _order_update(planned: _PlannedRecord) -> Iterator[ToldChange]:
    changes = planned.changes
    if status := changes.get("status"):
        stage = Statuses().stage(str(status.after.raw))
        wording = {Stage.CANCELLED: "cancelled", Stage.ON_HOLD: "on_hold"}.get(stage, "status_changed")
        matter: Matter = "cancellation" if stage is Stage.CANCELLED else "status"
        yield planned.told(matter, planned.say(wording), status=status.after.text)
    if address := planned.effect(AddressBecomes, "address"):
        yield planned.told("address", planned.say("address_changed", address=address), shipping_address=address)
    if email := changes.get("billing_email"):
        yield planned.told("billing", planned.say("email_changed", email=email.after.text))
    if names := [
        str(each.after.raw) for name, each in changes.items() if name.startswith("billing.") and each.after.raw
    ]:
        yield planned.told("billing", planned.say("billing_changed", name=" ".join(names)))
    if note := changes.get("customer_note"):
        wording = "instructions_changed" if note.after.raw else "instructions_removed"
        yield planned.told("billing", planned.say(wording, note=note.after.text))


def _resend(planned: _PlannedRecord) -> Iterator[ToldChange]:
    yield planned.told("email", planned.say("email_resent", email=planned.effect(EmailsCustomer, "email")))


def _tracking(planned: _PlannedRecord) -> Iterator[ToldChange]:
    if parcel := planned.changes.get("tracking"):
        number = str(parcel.after.raw)
        shipments = [Shipment(parcel.after.text.removesuffix(number).strip(), number)]
        yield planned.told("tracking", planned.say("shipped"), *tracking(shipments), tracking=tracking_lines(shipments))


def _items(planned: _PlannedRecord) -> Iterator[ToldChange]:
    changes = planned.changes
    paragraphs = [planned.say("items_changed", new_items=changes["contents"].after.text)]
    blanks = {"items": changes["contents"].after.text}
    if total := changes.get("total"):
        can_pay = planned.resolution.blanks.texts.get("pay_link")
        paragraphs += [say("new_total", amount=total.after.text), *([say("pay_here")] if can_pay else [])]
        blanks["total"] = total.after.text
    yield planned.told("items", *paragraphs, **blanks)


def _new_order(planned: _PlannedRecord) -> Iterator[ToldChange]:
    changes, made, arguments = planned.changes, planned.made, planned.record.call.arguments
    matter: Matter = "replacement" if arguments.get("free", True) else "new_order"
    count = Counter(each.subject.matter for each in planned.earlier)[matter]
    names = ("replacement's number" if matter == "replacement" else "new order's number", "pay link")
    number, link = (f"{name} {count + 1}" if count else name for name in names)
    values = {"new_number": slot(number), "new_items": changes["new_items"].after.text}
    if matter == "replacement":
        lead, blanks = say("replacement", **values), {"replacement_number": slot(number)}
    else:
        lead, blanks = (
            say("order_to_pay", **values, amount=changes["new_total"].after.text, new_pay_link=slot(link)),
            {},
        )
    moved = [say("goes_to", address=changes["new_address"].after.text)] if arguments.get("shipping") else []
    told = planned.told(matter, lead.of("order", made.id) if made else lead, *moved, **blanks)
    yield replace(told, late={number: made.number, link: made.pay_link} if made else {})


def _refund(planned: _PlannedRecord) -> Iterator[ToldChange]:
    step = RequestStep.model_validate(planned.record.payload)
    if not (terms := step.terms):
        return
    money, arguments = planned.resolution.currency.text, planned.record.call.arguments
    is_for_goods = "items" in arguments and not (
        terms.for_return or {"amount", "percent", "shipping"} & arguments.keys()
    )
    goods = [units(each.quantity, each.name) if each.quantity else each.name for each in terms.shares]
    wording = (
        "refund_after_return" if terms.after_return else "refund_for_items" if is_for_goods else "refund_requested"
    )
    paragraph = say(wording, amount=money(terms.amount), refunded_items="\n".join(goods))
    yield planned.told("refund", paragraph.of("request", step.order_id, step.number), refund_due=money(terms.amount))


def _return(planned: _PlannedRecord) -> Iterator[ToldChange]:
    step = ReturnStep.model_validate(planned.record.payload)
    terms = step.terms
    matter: Matter = "exchange" if terms.instead else "return"
    if step.mark == "received":
        yield planned.told(
            matter, planned.say("return_received", returned_items=lines_of(terms.arrived or terms.items))
        )
    elif not step.mark:
        outcome = [] if step.number in planned.sent_ahead else [after_return(terms, planned.resolution.currency)]
        due = {} if terms.instead else {"refund_due": planned.resolution.currency.text(terms.amount)}
        yield planned.told(matter, how_to_return(terms, step.last_day), *outcome, **due)


def _subscription(planned: _PlannedRecord) -> Iterator[ToldChange]:
    changes, action = planned.changes, planned.record.call.arguments.get("action")
    due, end = changes.get("next_payment_date"), changes.get("end_date")
    day = planned.day(due.after.raw) if due else None
    paragraphs = []
    if action == "pause":
        paragraphs = [planned.say("subscription_paused").of("subscription", planned.number)]
    elif action == "resume":
        resumed = planned.say("subscription_resumed").of("subscription", planned.number)
        paragraphs = [resumed, *([say("subscription_next", day=day)] if day else [])]
    elif action:
        paragraphs = [planned.say("subscription_ending", day=planned.day(end.after.raw) if end else None)]
    elif due:
        paragraphs = [planned.say("subscription_moved", day=day)]
    if address := planned.effect(RenewalsGoTo, "address"):
        paragraphs.append(planned.say("subscription_address", address=address))
    paused = {"paused_subscription": planned.number} if action == "pause" else {}
    yield planned.told("subscription", *paragraphs, **paused)


def _coupon(planned: _PlannedRecord) -> Iterator[ToldChange]:
    changes, code = planned.changes, planned.record.key.removeprefix("coupon:").upper()
    lead = say("coupon_changed", code=code)
    if "amount" in changes:
        figure, kind = str(changes["amount"].after.raw).split()
        amount = f"{figure}%" if kind == "percent" else planned.resolution.store_currency.text(Decimal(figure))
        lead = say("coupon_each_item" if kind == "fixed_product" else "coupon_money", amount=amount, code=code)
    expires = changes["expires"].after.raw if "expires" in changes else None
    last = (
        datetime.fromtimestamp(float(str(expires)), planned.proposal.zone) - timedelta(seconds=1) if expires else None
    )
    yield planned.told("coupon", lead, *([say("coupon_until", day=last.date())] if last else []))


_TELLERS: dict[str, Callable[[_PlannedRecord], Iterator[ToldChange]]] = {
    OrdersUpdate.tool: _order_update,
    OrdersResendEmail.tool: _resend,
    OrderTrackingAdd.tool: _tracking,
    OrderItemsUpdate.tool: _items,
    OrdersCreate.tool: _new_order,
    RefundsRequest.tool: _refund,
    ReturnsUpdate.tool: _return,
    SubscriptionsUpdate.tool: _subscription,
    CouponsCreate.tool: _coupon,
    CouponsUpdate.tool: _coupon,
}
"""A note, or a change to a product, is nothing to tell a customer of."""
