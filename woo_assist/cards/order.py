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
from woo_assist.lookup.context import ReadyReply, ToolContext
from woo_assist.lookup.delivery import read_delivery
from woo_assist.lookup.display import (
    LABELS,
    NAME_FIELDS,
    age,
    amounts_of,
    day,
    items_in_brief,
    money,
    refunded_items,
    still_to_ship,
    units,
    when,
)
from woo_assist.lookup.facts import read_facts
from woo_assist.lookup.linked import items_text
from woo_assist.lookup.orders import History, find_orders
from woo_assist.lookup.remedies import remedies_from
from woo_assist.lookup.statuses import statuses_to_show
from woo_assist.shop.delivery import Delivery
from woo_assist.shop.emails import TITLES, usual_templates
from woo_assist.shop.status import Statuses
from woo_assist.values import Frozen, Link, Reference
from woo_assist.woo.links import tracking_url
from woo_assist.woo.money import shortest
from woo_assist.woo.orders import MADE_BECAUSE, MADE_FOR, LineItem, Note, Order, Refund, RefundLine
from woo_assist.woo.shipments import Shipment
from woo_assist.woo.store_time import day_text, moment_text

REPLY = "reply"
REFUND_FORM = "refund"
MAX_CARDS_WITH_NOTES = 3
"""Notes cost a request an order, so a longer run of cards goes without them."""
_STATUS_COLOURS = {
    "processing": "blue",
    "completed": "green",
    "on-hold": "orange",
    "pending": "yellow",
    "failed": "red",
    "cancelled": "gray",
    "refunded": "gray",
    "trash": "red",
}


def status_colour(status: str) -> str:
    return _STATUS_COLOURS.get(status, "violet")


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

    def markup(self) -> Markup:
        name = tag("b", dotted(self.carrier, self.number or "No tracking number"))
        return tag("div", name, quiet(self.shipped, self.items), quiet(self.address))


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
    to_ship: tuple[str, ...] = ()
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
    def owes_refund(self) -> bool:
        return self.status.value == "cancelled" and bool(self.left_to_refund)

    def headline(self) -> Headline:
        details = dotted(self.buyer, self.total, self.timeline[0].when, self.age, self.items_in_brief)
        return Headline(self.title, self.status.label, status_colour(self.status.value), details)

    def body(self) -> Markup:
        parcels = [each.markup() for each in self.tracking] or [
            quiet("To be collected" if self.is_collected else "No tracking number")
        ]
        paid = f"Paid {self.paid}" if self.paid else "No payment recorded"
        refunds = [quiet(each.amount, each.when, each.items, each.reason, each.how) for each in self.refunds]
        message = fact("The buyer's message at checkout", self.customer_note)
        return tag(
            "div.card",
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
            tag("div.notes", tag("div.note", message), *(note.markup() for note in self.notes[:1])),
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
        """Whether it is still on its way to being finished."""
        return self.status.value not in ("completed", "cancelled", "refunded")

    @property
    def is_to_go_out(self) -> bool:
        return self.is_open and self.status.value != "failed" and bool(self.to_ship or not self.tracking)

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
        return await _card(order, context, in_full=len(orders) <= MAX_CARDS_WITH_NOTES)

    return await asyncio.gather(*map(answer, found))


async def _card(order: Order, context: ToolContext, *, in_full: bool) -> OrderCard:
    if in_full:
        statuses, found, downloads = await asyncio.gather(
            statuses_to_show([order], context), read_facts(order, context), read_downloads(order, context)
        )
        delivery, history = found.delivery, History(list(found.notes or ()), dict(found.refunds))
        subscriptions, made = list(found.subscriptions), [each.order for each in found.made]
    else:
        statuses, delivery = await asyncio.gather(statuses_to_show([order], context), read_delivery(order, context))
        history, subscriptions, made, downloads = None, [], [], None
    notes, refunds = (history.notes, history.refunds) if history else ([], {})
    remedies = await remedies_from(order, notes if in_full else None, refunds, made if in_full else None, context)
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
        timeline=_timeline(order, delivery, context),
        shipping_method=", ".join(line.method_title for line in order.shipping_lines),
        tracking=tuple(_tracking(shipment, order, context) for shipment in delivery.shipments),
        is_collected=order.is_collected,
        to_ship=tuple(still_to_ship(delivery)),
        age=age(order.date_created_gmt, context),
        items_in_brief=items_in_brief(order),
        renews=order.renews,
        linked=_linked(order, made, statuses),
        items=_items(order, refunds.values(), context),
        totals=tuple(
            TotalRow(label=label, amount=money(order, amount, context)) for label, amount in amounts_of(order, context)
        ),
        included_tax=money(order, order.total_tax, context) if order.prices_include_tax and order.total_tax else "",
        total=money(order, order.total, context),
        payment_method=order.payment_method_title,
        payment=payment_details(order, history.notes if history else None, statuses, context),
        downloads=downloads or (),
        downloads_read=downloads is not None,
        paid=_paid(order, context),
        refunded=money(order, order.refunded, context),
        refunds=tuple(_refund(order, line, refunds.get(line.id), context) for line in order.refunds),
        refund_link=context.link("Refund in wp-admin", "order", order.id) if context.unrefunded(order) else None,
        left_to_refund=money(order, remedies.left, context) if remedies.left > 0 else "",
        refund_requests=request_rows(remedies, context),
        returns=return_rows(remedies, context),
        only_in_notes=tuple(noted_sentence(each, context) for each in remedies.noted if not each.is_ended),
        subscriptions=subscription_rows(subscriptions, context),
        warning=_warning(order, context),
        billing_address=order.billing.lines,
        shipping_address=order.shipping.lines,
        customer_note=order.customer_note,
        notes_read=history is not None,
        notes=tuple(_note(note, context) for note in notes if note.by_person),
        system_notes=tuple(_note(note, context) for note in notes if not note.by_person),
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


def _timeline(order: Order, delivery: Delivery, context: ToolContext) -> tuple[Milestone, ...]:
    placed = Milestone(label="Placed", reached=True, when=when(order.date_created_gmt, context))
    paid_at = when(order.date_paid_gmt, context) if order.date_paid_gmt else ""
    paid = Milestone(label="Paid", reached=bool(_paid(order, context)), when=paid_at, lacking="No payment recorded")
    if delivery.has_left:
        shipped = day_text(delivery.last_day) if delivery.last_day else ""
        return placed, paid, Milestone(label=delivery.state.capitalize(), reached=True, when=shipped)
    if order.status in ("completed", "refunded") and order.date_completed_gmt:
        return placed, paid, Milestone(label="Completed", reached=True, when=when(order.date_completed_gmt, context))
    lacking = "No shipment recorded" if order.needs_processing else "Nothing to ship"
    return placed, paid, Milestone(label="Shipped", reached=False, lacking=lacking)


def _paid(order: Order, context: ToolContext) -> str:
    if order.date_paid_gmt:
        return f"on {day(order.date_paid_gmt, context)}"
    return "according to its status" if context.status_meanings.get(order.status) == "paid" else ""


def _linked(order: Order, made: Sequence[Order], statuses: Statuses) -> tuple[LinkedRow, ...]:
    rows = [
        (x.id, x.number, "New order" if x.total else "Replacement", dotted(statuses.name(x.status), items_text(x)))
        for x in made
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
        address="" if url else shipment.address,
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


def _refund(order: Order, line: RefundLine, refund: Refund | None, context: ToolContext) -> RefundRow:
    amount = money(order, abs(line.total), context)
    if not refund:
        return RefundRow(amount=amount, reason=line.reason)
    return RefundRow(
        amount=amount,
        reason=line.reason,
        when=day(refund.date_created_gmt, context),
        how="Returned through the gateway"
        if refund.refunded_payment
        else "Recorded only: the gateway returned no money",
        items=", ".join(refunded_items(refund)),
    )


def _note(note: Note, context: ToolContext) -> NoteRow:
    written = when(note.date_created_gmt, context)
    return NoteRow(author=note.author, when=written, text=note.note, to_customer=note.customer_note)


def _warning(order: Order, context: ToolContext) -> str:
    if not order.is_live:
        return "This order is in the trash." if order.status == "trash" else "This is a checkout that was not finished."
    if order.status in ("cancelled", "failed") and context.unrefunded(order):
        total, refunded = money(order, order.total, context), money(order, order.refunded, context)
        return (
            f"It was paid, and {refunded} of its total of {total} is refunded. Changing the status returned no money."
        )
    return ""
