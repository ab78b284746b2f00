"""All that is known of one order, worked out once for its card, its replies, its previews and the model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from woo_assist.shop.delivery import Delivery, DeliveryRecords, delivery_of
from woo_assist.shop.payment import Payment, payment_of
from woo_assist.shop.remedies import is_replacement
from woo_assist.shop.status import Stage, Statuses
from woo_assist.woo.orders import Address, Note, Order, OrderBrief, Refund
from woo_assist.woo.products import Product
from woo_assist.woo.shipments import Fulfillment
from woo_assist.woo.subscriptions import Subscription

LATEST_NOTES = 3
_ROUTINE = re.compile(
    r"(Stock levels (reduced|increased)|Stock hold of|Adjusted stock|Email \".*\" sent\.$|Order details .*sent to )"
    r"|Payment via [^.]{1,80} \([\w-]+\)\.$|Payment complete\.$|Stripe charge complete \(Charge ID: \w+\)$"
    r"|Order status changed from [^.]*\.$|.*\d+ ?(→|&rarr;) ?-?\d+\)?$"
)
"""Notes that tell staff nothing. In another language more of them are shown, and none that matters is hidden."""


@dataclass(frozen=True)
class OrderFacts:
    order: Order
    status: str
    """As the store names it."""
    stage: Stage
    payment: Payment
    delivery: Delivery
    ship_to: Address
    """The shipping address, with its state as people write it."""
    notes: Sequence[Note] | None = None
    """Newest first. None where they were not read."""
    refunds: Mapping[int, Refund] = field(default_factory=dict)
    made: Sequence["OrderFacts"] = ()
    """The orders that the console has made for this one, oldest first."""
    subscriptions: Sequence[Subscription] = ()

    @property
    def is_withdrawn(self) -> bool:
        return is_withdrawn(self.order)

    @property
    def latest_notes(self) -> list[Note]:
        return notes_that_matter(self.notes or ())

    @property
    def last_note_to_buyer(self) -> Note | None:
        return next((note for note in self.notes or () if note.customer_note), None)

    @property
    def replacements(self) -> list["OrderFacts"]:
        return [each for each in self.made if is_replacement(each.order)]


def facts_of(
    order: Order,
    statuses: Statuses,
    zone: tzinfo,
    notes: Sequence[Note] | None = None,
    refunds: Mapping[int, Refund] | None = None,
    fulfillments: Sequence[Fulfillment] | None = None,
    products: Mapping[int, Product] | None = None,
) -> OrderFacts:
    """With the order alone, it gives what a row of a list can say."""
    records = DeliveryRecords(notes or (), (refunds or {}).values(), fulfillments, products)
    return OrderFacts(
        order,
        statuses.name(order.status),
        statuses.stage(order.status),
        payment_of(order, statuses, notes, refunds),
        delivery_of(order, statuses, zone, records),
        order.shipping,
        notes,
        refunds or {},
    )


def notes_that_matter(notes: Sequence[Note]) -> list[Note]:
    """The latest few that say something, whoever wrote them. The latest by a person is always among them."""
    telling = [note for note in notes if note.by_person or not (note.by_console or _is_routine(note))]
    personal = next((note for note in telling if note.by_person), None)
    latest = telling[:LATEST_NOTES]
    return latest if personal is None or personal in latest else [*latest[:-1], personal]


def is_withdrawn(order: OrderBrief) -> bool:
    """Whether the buyer has sent WooCommerce's withdrawal form, for all or part of it. The status does not change."""
    return order.meta.get("_order_withdrawal_requested") == "yes"


def _is_routine(note: Note) -> bool:
    return bool(_ROUTINE.match(note.note[:1000]))
