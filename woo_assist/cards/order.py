"""The order card, which answers "where is my order" at a glance."""

import asyncio
from collections.abc import Collection, Sequence

from woo_assist.agent.tools import ToolError
from woo_assist.cards.base import Card, Fold, Headline
from woo_assist.cards.downloads import DownloadRow, read_downloads
from woo_assist.cards.forms import Pick
from woo_assist.cards.markup import Markup, dotted, fact, facts, lines, phrase, quiet, table, tag, warning
from woo_assist.cards.payment import PaymentDetails, payment_details
from woo_assist.cards.remedies import RequestRow, ReturnSummary, noted_sentence, request_rows, return_rows
from woo_assist.cards.subscription_rows import SubscriptionRow, subscription_rows
from woo_assist.lookup.concerns import concerns_of, duplicates_of
from woo_assist.lookup.context import ReadyReply, ToolContext
from woo_assist.lookup.display import (
    LABELS,
    NAME_FIELDS,
    age,
    amounts_of,
    clip,
    day,
    items_in_brief,
    money,
    refunded_items,
    still_to_ship,
    units,
    when,
)
from woo_assist.lookup.facts import facts_for_rows, read_facts
from woo_assist.lookup.linked import items_text
from woo_assist.lookup.orders import find_orders
from woo_assist.lookup.remedies import remedies_from
from woo_assist.lookup.statuses import statuses_to_show
from woo_assist.shop.delivery import DeliveryState
from woo_assist.shop.emails import TITLES, usual_templates
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.payment import Payment, PaymentState, RefundFacts, RefundState
from woo_assist.shop.status import Stage, Statuses
from woo_assist.values import Frozen, Link, Reference
from woo_assist.woo.links import tracking_url
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import MADE_BECAUSE, MADE_FOR, LineItem, Note, Order, Refund
from woo_assist.woo.shipments import Shipment
from woo_assist.woo.store_time import day_text, moment_text

REPLY = "reply"
REFUND_FORM = "refund"
MAX_CARDS_WITH_NOTES = 3
"""Notes cost a request an order, so a longer run of cards goes without them."""
_STAGE_COLOURS = {
    Stage.PREPARING: "blue",
    Stage.COMPLETED: "green",
    Stage.ON_HOLD: "orange",
    Stage.AWAITING_PAYMENT: "yellow",
    Stage.FAILED: "red",
    Stage.CANCELLED: "gray",
    Stage.REFUNDED: "gray",
    Stage.TRASH: "red",
}
_NOT_PAID = {PaymentState.AUTHORISED: "Authorised, not charged", PaymentState.UNKNOWN: "Payment not confirmed"}
_NOT_SHIPPED = {
    DeliveryState.NOTHING_TO_SHIP: "Nothing to ship",
    DeliveryState.LABELLED: "Label bought",
    DeliveryState.TO_COLLECT: "To be collected",
    DeliveryState.UNKNOWN: "May have shipped",
}
_REFUND_STATES = {
    RefundState.SENT: "Returned through the gateway",
    RefundState.PENDING: "Pending at the gateway",
    RefundState.RECORDED: "Recorded only: nothing shows that money was sent",
    RefundState.CHARGEBACK: "The gateway's record of a lost dispute",
    RefundState.UNREAD: "",
}


def status_colour(status: str) -> str:
    return _STAGE_COLOURS.get(Statuses().stage(status), "violet")


class StatusChoice(Frozen):
    value: str
    """As a tool takes it."""
    label: str


class Milestone(Frozen):
    label: str
    reached: bool
    when: str = ""
    lacking: str = ""
    """What to say while it is not reached."""

    def markup(self) -> Markup:
        if self.reached:
            return phrase("div.reached", tag("b", self.label), quiet(self.when))
        return tag("div", self.lacking or f"Not {self.label.lower()}")


class TrackingRow(Frozen):
    carrier: str
    number: str
    shipped: str
    link: Link | None = None
    address: str = ""
    """A tracking page that is not trusted as a link."""
    items: str = ""
    state: str = ""
    """That it is only a label, or what the carrier last said."""

    def markup(self) -> Markup:
        name = tag("b", dotted(self.carrier, self.number or "No number recorded"))
        return tag("div", name, quiet(self.state, self.shipped, self.items), quiet(self.address))


class LinkedRow(Frozen):
    id: str
    number: str
    role: str
    details: str

    def markup(self) -> Markup:
        return tag("div", tag("b", f"{self.role} #{self.number}"), quiet(self.details))


class ItemRow(Frozen):
    name: str
    options: str
    sku: str
    quantity: str
    total: str
    item: str = ""
    """As a tool takes it: the SKU, or `id:123`. Empty where the product has been deleted."""
    count: int = 0
    variation_of: str = ""
    """The product's id, where the line is a variation."""

    def cells(self) -> Sequence[Markup | str]:
        name = tag("div", self.name, tag("span.quiet", self.options and f"  {self.options}"))
        return name, self.sku, self.quantity, self.total


class TotalRow(Frozen):
    label: str
    amount: str


class RefundRow(Frozen):
    amount: str
    reason: str
    when: str = ""
    how: str = ""
    """Whether the gateway returned the money, in words. Empty where `notes_read` is false."""
    items: str = ""


class NoteRow(Frozen):
    author: str
    when: str
    text: str
    to_customer: bool

    def markup(self) -> Markup:
        kind = "Note to the customer" if self.to_customer else "Private note"
        return tag("div.note", tag("div.label", dotted(kind, self.author, self.when)), tag("div", self.text))


class ConcernRow(Frozen):
    label: str
    text: str


class AddressField(Frozen):
    name: str
    """Its key in the `shipping` argument of `orders_update`."""
    label: str
    value: str


class OrderCard(Card):
    """`id` is the store's id, so a form names this order as `id:` and that."""

    icon = "receipt_long"

    number: str
    status: StatusChoice
    buyer: str
    email: str
    phone: str
    customer: str
    """The id of the buyer's customer card; empty for a guest who gave no email."""
    guest: bool
    timeline: tuple[Milestone, ...]
    shipping_method: str
    is_collected: bool = False
    tracking: tuple[TrackingRow, ...]
    unconfirmed_numbers: tuple[str, ...] = ()
    """Those in private notes, or in the meta data of a plugin that the console does not know."""
    to_ship: tuple[str, ...] = ()
    backordered: tuple[str, ...] = ()
    concerns: tuple[ConcernRow, ...] = ()
    age: str = ""
    """When the card was read."""
    items_in_brief: str = ""
    renews: str = ""
    """The id of the subscription of which it is a renewal."""
    linked: tuple[LinkedRow, ...] = ()
    """The order that it was made for, and those made for it."""
    items: tuple[ItemRow, ...]
    totals: tuple[TotalRow, ...]
    """The lines above the total."""
    total: str
    included_tax: str = ""
    """Set where the amounts include tax."""
    payment_method: str
    payment: PaymentDetails | None = None
    downloads: tuple[DownloadRow, ...] = ()
    downloads_read: bool = True
    """False on a turn's card of goods to ship, which may yet have a download among them."""
    paid: str
    """What follows "Paid": a day, never an amount, which the store does not keep. Empty with no payment recorded."""
    refunded: str
    refunds: tuple[RefundRow, ...]
    refund_link: Link | None
    """Set while some of what was paid is not refunded."""
    left_to_refund: str = ""
    """What is neither refunded nor requested, if anything is."""
    refund_requests: tuple[RequestRow, ...] = ()
    returns: tuple[ReturnSummary, ...] = ()
    only_in_notes: tuple[str, ...] = ()
    subscriptions: tuple[SubscriptionRow, ...] = ()
    warning: str
    """What staff must not overlook, such as a cancelled order that is still paid."""
    billing_address: tuple[str, ...]
    shipping_address: tuple[str, ...]
    customer_note: str
    """The buyer's own message at checkout."""
    notes_read: bool
    """False in a long run of cards, where empty notes do not mean that there are none."""
    notes: tuple[NoteRow, ...]
    """People's, newest first."""
    system_notes: tuple[NoteRow, ...]
    latest_notes: tuple[NoteRow, ...] = ()
    """The few that matter, whoever wrote them."""
    reply: ReadyReply | None = None
    """None for a draft or a trashed order, and in a long run of cards."""
    editable: bool
    """False for a draft or a trashed order, which takes no forms."""
    status_choices: tuple[StatusChoice, ...]
    """What the status can be changed to."""
    shipping_fields: tuple[AddressField, ...]
    billing_fields: tuple[AddressField, ...] = ()
    email_templates: tuple[StatusChoice, ...]

    @property
    def stage(self) -> Stage:
        return Statuses().stage(self.status.value)

    @property
    def owes_refund(self) -> bool:
        return self.stage is Stage.CANCELLED and not self.concerns and bool(self.left_to_refund)

    def headline(self) -> Headline:
        concerns = (each.label for each in self.concerns)
        details = dotted(*concerns, self.buyer, self.total, self.timeline[0].when, self.age, self.items_in_brief)
        return Headline(self.title, self.status.label, status_colour(self.status.value), details)

    def body(self) -> Markup:
        parcels = [each.markup() for each in self.tracking]
        parcels += [quiet(f"Possibly {each} (not confirmed)") for each in self.unconfirmed_numbers]
        if not (parcels or self.is_collected):
            parcels = [quiet(f"No tracking number found in the order{' or its notes' * self.notes_read}")]
        paid = f"{self.timeline[1].label} {self.paid}" if self.paid else self.timeline[1].lacking
        refunds = [quiet(each.amount, each.when, each.items, each.reason, each.how) for each in self.refunds]
        message = fact("The buyer's message at checkout", self.customer_note)
        return tag(
            "div.card",
            *(warning(each.text) for each in self.concerns),
            self.payment.markup() if self.payment else "",
            warning(self.warning),
            *map(warning, self.only_in_notes),
            *(each.markup() for each in self.returns),
            *(each.markup() for each in self.refund_requests),
            tag("div.timeline", *(step.markup() for step in self.timeline)),
            facts(
                fact("Guest" if self.guest else "Customer", self.buyer, self.email, self.phone),
                fact("Ship to", lines(self.shipping_address))
                if self.shipping_address and not self.is_collected
                else fact("Billing address", lines(self.billing_address)),
                fact("Delivery", self.shipping_method, *parcels),
                fact("Downloads", *(each.markup() for each in self.downloads)),
                fact("Still to ship", *self.to_ship),
                fact("On backorder", *self.backordered),
                fact("Payment", self.payment_method, paid, f"Refunded {self.refunded}", *refunds),
                fact("Linked orders", *(each.markup() for each in self.linked)),
                fact("Renewal", self.renews and f"Renews subscription #{self.renews}"),
                fact("Subscription", *(each.markup() for each in self.subscriptions)),
            ),
            table(("Item", "SKU", "Qty", "Amount"), (item.cells() for item in self.items)),
            tag(
                "div.totals",
                *(tag("span.quiet", f"{line.label} {line.amount}") for line in self.totals),
                tag("b", f"Total {self.total}"),
                tag("span.quiet", self.included_tax and f"Amounts include {self.included_tax} tax"),
            ),
            tag(
                "div.notes", tag("div.note", message), *(note.markup() for note in self.latest_notes or self.notes[:1])
            ),
        )

    def folds(self) -> Sequence[Fold]:
        reply = self.reply.text if self.reply else ""
        payment = self.payment.folds(self.billing_address, is_guest=self.guest) if self.payment else []
        notes = [self._all_notes()] if self.notes_read else []
        return [*([Fold(REPLY, "Reply", reply)] if reply else []), *notes, *payment]

    def records(self) -> Sequence[Reference]:
        return [self.reference, *(Reference("subscription", each.id) for each in self.subscriptions)]

    def links(self) -> Sequence[Link]:
        return [link for link in (self.link, self.refund_link, *(each.link for each in self.tracking)) if link]

    @property
    def is_open(self) -> bool:
        return self.stage.is_open

    @property
    def is_to_go_out(self) -> bool:
        return self.is_open and self.stage is not Stage.FAILED and bool(self.to_ship or not self.tracking)

    def picks(self, *, swaps: bool = False) -> tuple[Pick, ...]:
        """Its items, for a form. With `swaps`, a variation can be changed for another."""
        rows: dict[str, list[ItemRow]] = {}
        for row in (row for row in self.items if row.item and row.count > 0):
            rows.setdefault(row.item, []).append(row)
        return tuple(
            Pick(item, same[0].name, sum(row.count for row in same), same[0].variation_of if swaps else "")
            for item, same in rows.items()
        )

    def _all_notes(self) -> Fold:
        count = len(self.notes) + len(self.system_notes)
        own = table(("The store's own notes", "When"), ((note.text, quiet(note.when)) for note in self.system_notes))
        nothing = quiet("" if count else "This order has no notes.")
        return Fold("notes", f"Notes ({count})", tag("div.card", nothing, *(note.markup() for note in self.notes), own))


async def resolve_orders(ids: Sequence[str], context: ToolContext) -> Sequence[Card | ToolError]:
    found = await find_orders(ids, context, reuse=True)
    orders = [order for order in found if isinstance(order, Order)]

    async def answer(order: Order | ToolError) -> Card | ToolError:
        if isinstance(order, ToolError):
            return order
        return await _card(order, context, in_full=len(orders) <= MAX_CARDS_WITH_NOTES and not context.among_others)

    return await asyncio.gather(*map(answer, found))


async def _card(order: Order, context: ToolContext, *, in_full: bool) -> OrderCard:
    if in_full:
        statuses, found, downloads = await asyncio.gather(
            statuses_to_show([order], context), read_facts(order, context), read_downloads(order, context)
        )
    else:
        statuses, [found] = await asyncio.gather(statuses_to_show([order], context), facts_for_rows([order], context))
        downloads = None
    delivery, payment, notes = found.delivery, found.payment, found.notes or ()
    made = [each.order for each in found.made] if in_full else None
    remedies = await remedies_from(order, found.notes, found.refunds, made, context)
    concerns = *concerns_of(found, context), *await duplicates_of(found, context)
    reply = None
    if in_full and order.is_live and context.texts:
        reply = await asyncio.to_thread(context.texts.ready_reply, context.store, found, remedies)
    return OrderCard(
        family="order",
        id=str(order.id),
        title=f"Order #{order.number}",
        link=context.link("Open in wp-admin", "order", order.id),
        as_of=moment_text(context.now()),
        number=order.number,
        status=StatusChoice(value=order.status, label=statuses.name(order.status)),
        buyer=order.buyer,
        email=order.billing.email,
        phone=order.billing.phone or order.shipping.phone,
        customer=str(order.customer_id or order.billing.email.lower()),
        guest=not order.customer_id,
        timeline=_timeline(found, context),
        shipping_method=", ".join(line.method_title for line in order.shipping_lines),
        tracking=tuple(_tracking(shipment, order, context) for shipment in delivery.shipments),
        is_collected=order.is_collected,
        to_ship=tuple(still_to_ship(delivery)),
        unconfirmed_numbers=tuple(clip(str(each), 80) for each in delivery.mentions[-3:]),
        backordered=tuple(units(quantity, item.name) for item, quantity in delivery.backordered),
        concerns=tuple(ConcernRow(label=each.label, text=each.sentence()) for each in concerns),
        age=age(order.date_created_gmt, context),
        items_in_brief=items_in_brief(order),
        renews=order.renews,
        linked=_linked(found),
        items=_items(order, found.refunds.values(), context),
        totals=tuple(
            TotalRow(label=label, amount=money(order, amount, context)) for label, amount in amounts_of(order, context)
        ),
        included_tax=money(order, order.total_tax, context) if order.prices_include_tax and order.total_tax else "",
        total=money(order, order.total, context),
        payment_method=order.payment_method_title,
        payment=payment_details(found, statuses, context),
        downloads=downloads or (),
        downloads_read=downloads is not None,
        paid=_paid(payment, context),
        refunded=money(order, payment.refunded, context),
        refunds=tuple(_refund(each, found, context) for each in payment.refunds),
        refund_link=context.link("Refund in wp-admin", "order", order.id) if payment.kept else None,
        left_to_refund=money(order, remedies.left, context) if remedies.left > 0 else "",
        refund_requests=request_rows(remedies, context),
        returns=return_rows(remedies, context),
        only_in_notes=tuple(noted_sentence(each, context) for each in remedies.noted if not each.is_ended),
        subscriptions=subscription_rows(list(found.subscriptions), context),
        warning=_warning(found, context),
        billing_address=order.billing.lines,
        shipping_address=found.ship_to.lines,
        customer_note=order.customer_note,
        notes_read=in_full,
        notes=tuple(_note(note, context) for note in notes if note.by_person),
        system_notes=tuple(_note(note, context) for note in notes if not note.by_person),
        latest_notes=tuple(_note(note, context) for note in found.latest_notes),
        reply=reply,
        editable=order.is_live,
        status_choices=tuple(
            StatusChoice(value=slug, label=statuses.name(slug)) for slug in statuses.settable if slug != order.status
        ),
        shipping_fields=tuple(
            AddressField(name=name, label=label, value=getattr(order.shipping, name)) for name, label in LABELS.items()
        ),
        billing_fields=tuple(
            AddressField(name=name, label=LABELS[name], value=getattr(order.billing, name)) for name in NAME_FIELDS
        ),
        email_templates=tuple(StatusChoice(value=id, label=TITLES[id]) for id in usual_templates(order)),
    )


def _timeline(found: OrderFacts, context: ToolContext) -> tuple[Milestone, ...]:
    order, payment, delivery = found.order, found.payment, found.delivery
    placed = Milestone(label="Placed", reached=True, when=when(order.date_created_gmt, context))
    paid = Milestone(
        label="Marked as paid" if payment.is_only_marked else "Paid",
        reached=payment.is_paid,
        when=when(payment.paid_at, context) if payment.paid_at else "",
        lacking=_NOT_PAID.get(payment.state, "No payment recorded") if payment.is_online else "No payment recorded",
    )
    completed = when(order.date_completed_gmt, context) if order.date_completed_gmt else ""
    if delivery.has_left:
        on = delivery.delivered_on if delivery.state is DeliveryState.DELIVERED else delivery.last_day
        at = day_text(on) if on else completed * (delivery.state is DeliveryState.COLLECTED)
        return placed, paid, Milestone(label=delivery.state.capitalize(), reached=True, when=at)
    if completed and found.stage in (Stage.COMPLETED, Stage.REFUNDED):
        return placed, paid, Milestone(label="Completed", reached=True, when=completed)
    lacking = _NOT_SHIPPED.get(delivery.state, "No shipment recorded")
    return placed, paid, Milestone(label="Shipped", reached=False, lacking=lacking)


def _paid(payment: Payment, context: ToolContext) -> str:
    if payment.paid_at:
        return f"on {day(payment.paid_at, context)}"
    return "according to its status" if payment.is_paid else ""


def _linked(found: OrderFacts) -> tuple[LinkedRow, ...]:
    order = found.order
    rows = [
        (
            each.order.id,
            each.order.number,
            "New order" if each.order.total else "Replacement",
            dotted(each.status, items_text(each.order), each.delivery.numbers),
        )
        for each in found.made
    ]
    if order.made_for:
        number, reason = order.meta.get(MADE_FOR) or order.made_for, order.meta.get(MADE_BECAUSE) or ""
        rows.insert(0, (order.made_for, str(number), "Made for order", str(reason)))
    return tuple(LinkedRow(id=str(id), number=number, role=role, details=more) for id, number, role, more in rows)


def _tracking(shipment: Shipment, order: Order, context: ToolContext) -> TrackingRow:
    url = tracking_url(context.store, shipment)
    held = [units(shipment.items[item.id], item.name) for item in order.line_items if item.id in shipment.items]
    return TrackingRow(
        carrier=shipment.carrier,
        number=shipment.number,
        shipped=day_text(shipment.shipped) if shipment.shipped else "",
        link=Link(f"Track {shipment}", url) if url else None,
        address="" if url == shipment.address else shipment.address,
        state="Label bought" if shipment.is_label else shipment.status.replace("_", " ").capitalize(),
        items=", ".join(held),
    )


def _items(order: Order, refunds: Collection[Refund], context: ToolContext) -> tuple[ItemRow, ...]:
    def quantity(item: LineItem) -> str:
        back = item.refunded_in(refunds)
        return shortest(item.quantity) + (f" ({shortest(back)} refunded)" if back else "")

    return tuple(
        ItemRow(
            name=item.name,
            options=item.options,
            sku=item.sku,
            quantity=quantity(item),
            item=item.handle,
            count=int(item.quantity),
            variation_of=str(item.product_id) if item.variation_id and item.product_id else "",
            total=money(order, order.as_priced(item.subtotal, item.subtotal_tax), context),
        )
        for item in order.line_items
    )


def _refund(refund: RefundFacts, found: OrderFacts, context: ToolContext) -> RefundRow:
    return RefundRow(
        amount=money(found.order, refund.amount, context),
        reason=refund.reason,
        when=day(refund.at, context) if refund.at else "",
        how=_REFUND_STATES[refund.state],
        items=", ".join(refunded_items(found.refunds[refund.id])) if refund.id in found.refunds else "",
    )


def _note(note: Note, context: ToolContext) -> NoteRow:
    written = when(note.date_created_gmt, context)
    return NoteRow(author=note.author, when=written, text=note.note, to_customer=note.customer_note)


def _warning(found: OrderFacts, context: ToolContext) -> str:
    order, payment = found.order, found.payment
    if not order.is_live:
        is_trashed = found.stage is Stage.TRASH
        return "This order is in the trash." if is_trashed else "This is a checkout that was not finished."
    is_plain = payment.state is PaymentState.PAID and not payment.failed_refund
    if not (found.stage in (Stage.CANCELLED, Stage.FAILED) and is_plain and payment.kept):
        return ""
    total, refunded = money(order, order.total, context), money(order, payment.refunded, context)
    is_known = payment.gateway or not payment.is_online
    then = "Changing the status returned no money." if is_known else "Its gateway may have returned the rest by itself."
    return f"It was paid, and {refunded} of its total of {total} is refunded. {then}"
