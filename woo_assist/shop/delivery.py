"""Where an order's goods are: what has left, what has not, and what the records do not say."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from enum import StrEnum

from woo_assist.shop.plugins import fulfillments as core
from woo_assist.shop.plugins import shipment_tracking, shipstation, unknown, woo_shipping
from woo_assist.shop.status import Stage, Statuses
from woo_assist.woo.orders import LineItem, Note, Order, Refund, WithMeta
from woo_assist.woo.products import Product
from woo_assist.woo.shipments import Fulfillment, Shipment

Units = tuple[LineItem, Decimal]
_CHECKOUT_ENDS = timedelta(minutes=15)
"""After payment. By then the gateway and the invoice have left their numbers."""


class DeliveryState(StrEnum):
    NOTHING_TO_SHIP = "nothing to ship"
    NOT_SHIPPED = "no shipment recorded"
    """The order is not finished, and nothing in it hints at a parcel. A plugin with its own table may know more."""
    LABELLED = "label bought"
    PARTLY_SHIPPED = "partly shipped"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    TO_COLLECT = "to be collected"
    COLLECTED = "collected"
    UNKNOWN = "shipment not known"
    """It may have left: it is or was completed or further along, or a number turns up that cannot be trusted."""


@dataclass(frozen=True)
class Delivery:
    state: DeliveryState
    shipments: Sequence[Shipment] = ()
    """Oldest first. The buyer may be told these."""
    mentions: Sequence[Shipment] = ()
    """Numbers in private notes, and in the meta data of a plugin that has no module. For staff only."""
    to_ship: Sequence[Units] = ()
    """What has neither left nor been refunded. Empty where part has left and the store does not say which."""
    backordered: Sequence[Units] = ()
    """Those of them that were out of stock when the order was placed."""

    def __str__(self) -> str:
        return f"{self.state} ({self.numbers})" if self.numbers else self.state

    @property
    def numbers(self) -> str:
        return ", ".join(filter(None, map(str, self.shipments)))

    @property
    def has_left(self) -> bool:
        """Whether any of it is known to have."""
        gone = DeliveryState.PARTLY_SHIPPED, DeliveryState.SHIPPED, DeliveryState.DELIVERED, DeliveryState.COLLECTED
        return self.state in gone

    @property
    def may_have_left(self) -> bool:
        """Whether it may be too late to stop or change it."""
        return self.has_left or self.state in (DeliveryState.LABELLED, DeliveryState.UNKNOWN)

    @property
    def last_day(self) -> date | None:
        """Of the latest shipment."""
        return max((each.shipped for each in self.shipments if each.shipped and not each.is_label), default=None)

    @property
    def delivered_on(self) -> date | None:
        return max((each.delivered for each in self.shipments if each.delivered), default=None)


@dataclass(frozen=True)
class DeliveryRecords:
    """What there is beside the order. A list of orders has none of it."""

    notes: Sequence[Note] = ()
    """Newest first."""
    refunds: Collection[Refund] = ()
    fulfillments: Sequence[Fulfillment] | None = None
    products: Mapping[int, Product] | None = None
    """By the id of their line."""


def delivery_of(order: Order, statuses: Statuses, zone: tzinfo, records: DeliveryRecords | None = None) -> Delivery:
    records = records or DeliveryRecords()
    stage, products = statuses.stage(order.status), records.products or {}
    shipments, mentions = _shipments(order, stage, zone, records)
    goods = goods_of(order, records.refunds, products)
    left = [each for each in shipments if not each.is_label]
    if left and all(each.items for each in left):
        to_ship = not_in(left, goods)
        state = DeliveryState.PARTLY_SHIPPED if to_ship else DeliveryState.SHIPPED
    else:
        state = _state(order, stage, shipments, goods, records)
        if state is DeliveryState.NOT_SHIPPED and (mentions or _was_further_along(statuses, records.notes)):
            state = DeliveryState.UNKNOWN
        to_ship = (
            goods if state in (DeliveryState.NOT_SHIPPED, DeliveryState.LABELLED, DeliveryState.TO_COLLECT) else []
        )
    has_arrived = stage is Stage.DELIVERED or (bool(left) and all(each.status == "delivered" for each in left))
    if state is DeliveryState.SHIPPED and has_arrived:
        state = DeliveryState.DELIVERED
    backordered = [
        (item, min(quantity, short)) for item, quantity in to_ship if (short := _short(item, products.get(item.id)))
    ]
    return Delivery(state, shipments, mentions, to_ship, backordered)


def numbers_in_meta(order: WithMeta, zone: tzinfo) -> set[str]:
    """Every number that a search should find the order by, without asking the store for more."""
    found = *shipment_tracking.shipments(order, zone), *woo_shipping.labels(order, (), zone)
    return {each.number for each in (*found, *unknown.shipments_in_meta(order))} | woo_shipping.void_numbers(order)


def keeps_numbers_elsewhere(order: WithMeta) -> bool:
    """Whether its meta data shows that there are numbers in its fulfillments or its notes."""
    return core.has_fulfillments(order) or bool(shipstation.shipped_count(order))


def may_need_shipping(order: Order) -> bool:
    """The store's own flag skips a line whose product is deleted, or that a marketplace imported without one."""
    return order.needs_processing or not all(item.product_id for item in order.line_items)


def goods_of(order: Order, refunds: Collection[Refund], products: Mapping[int, Product]) -> list[Units]:
    """What needs shipping and is not refunded."""
    return [
        (item, quantity)
        for item in order.line_items
        if (quantity := item.quantity - item.refunded_in(refunds)) > 0
        and not (item.id in products and products[item.id].virtual)
    ]


def not_in(shipments: Sequence[Shipment], goods: Iterable[Units]) -> list[Units]:
    rest = ((item, quantity - sum(each.items.get(item.id, 0) for each in shipments)) for item, quantity in goods)
    return [(item, quantity) for item, quantity in rest if quantity > 0]


def wants_products(order: Order, delivery: Delivery) -> bool:
    """Whether its products could change what was found without them. A line does not say what needs shipping."""
    may_be_virtual = not order.shipping_lines and order.needs_processing and not delivery.shipments
    return (
        may_be_virtual
        or (delivery.state is DeliveryState.PARTLY_SHIPPED and bool(delivery.to_ship))
        or any(each.items and not each.number for each in delivery.shipments)
        or any(_marks(item) for item, _ in delivery.to_ship)
    )


def _state(
    order: Order, stage: Stage, shipments: Sequence[Shipment], goods: Sequence[Units], records: DeliveryRecords
) -> DeliveryState:
    """Where no shipment says what it holds."""
    left = [each for each in shipments if not each.is_label]
    counted, unread = shipstation.shipped_count(order), records.fulfillments is None and core.has_fulfillments(order)
    is_part = (left and left[-1].is_part) or 0 < counted < sum(quantity for _, quantity in goods)
    if stage is Stage.PARTLY_SHIPPED or (is_part and not stage.is_done):
        return DeliveryState.PARTLY_SHIPPED
    if left or counted or stage in (Stage.SHIPPED, Stage.DELIVERED):
        return DeliveryState.SHIPPED
    if shipments:
        return DeliveryState.LABELLED
    products = records.products or {}
    is_virtual = bool(products) and all(item.id in products and products[item.id].virtual for item in order.line_items)
    if is_virtual or not may_need_shipping(order):
        return DeliveryState.NOTHING_TO_SHIP
    if unread:
        # A download fulfils itself, so an order that reads as partly fulfilled may have had nothing shipped.
        return DeliveryState.SHIPPED if core.is_all_fulfilled(order) else DeliveryState.UNKNOWN
    was_completed = stage is Stage.COMPLETED or (stage is Stage.REFUNDED and order.date_completed_gmt is not None)
    if order.is_collected or order.is_point_of_sale:
        return DeliveryState.COLLECTED if was_completed else DeliveryState.TO_COLLECT
    if was_completed or order.date_completed_gmt or stage in (Stage.OTHER, Stage.CLOSED):
        return DeliveryState.UNKNOWN
    return DeliveryState.NOT_SHIPPED


def _was_further_along(statuses: Statuses, notes: Sequence[Note]) -> bool:
    """A gateway's late message puts an order back to Processing, and only Completed leaves a date behind."""
    sent = Stage.PARTLY_SHIPPED, Stage.SHIPPED, Stage.DELIVERED
    changes = (statuses.change_in(note.note) for note in notes if not (note.by_console or note.customer_note))
    stages = ((statuses.stage(old), statuses.stage(new)) for old, new in filter(None, changes))
    return any(new in sent or (old, new) == (Stage.PREPARING, Stage.OTHER) for old, new in stages)


def _shipments(
    order: Order, stage: Stage, zone: tzinfo, records: DeliveryRecords
) -> tuple[list[Shipment], list[Shipment]]:
    """Those that the buyer may be told, and the other numbers that turn up."""
    # Downloads fulfil themselves at payment, and nothing has left the building.
    downloads = {id for id, product in (records.products or {}).items() if product.virtual or product.downloadable}
    fulfilled = [core.shipment_of(each, zone) for each in records.fulfillments or () if each.status == "fulfilled"]
    recorded = [each for each in fulfilled if each.number or not (downloads and each.items.keys() <= downloads)]
    # Buying a label copies its number to the tracking plugin, though nothing has left yet.
    labels = {each.number: each for each in woo_shipping.labels(order, order.line_items, zone)}
    recorded += [
        replace(each, is_label=each.number in labels and each.status in ("", "pre_transit"))
        for each in shipment_tracking.shipments(order, zone)
    ]
    noted, private = [], unknown.shipments_in_meta(order)
    for note in reversed([note for note in records.notes if not note.by_console]):
        if shipment := shipstation.shipment_in(note, order, order.line_items, zone):
            noted.append(shipment)
        elif note.customer_note and not unknown.may_be_a_return(note):
            found = unknown.shipments_in(note, zone)
            # A note that repeats a number beside a new one may be correcting it.
            told, named = {each.number for each in noted}, {each.number for each in found}
            replaced = told & named if named - told else set()
            private += [each for each in noted if each.number in replaced]
            noted = [each for each in (*noted, *found) if each.number not in replaced]
        else:
            # In any language, a number that a plugin notes while the order is being packed may be its parcel's.
            is_later = note.date_created_gmt - (order.date_paid_gmt or order.date_created_gmt) > _CHECKOUT_ENDS
            is_likely = stage is Stage.PREPARING and is_later and not (note.by_person or order.refunds)
            private += unknown.shipments_in(note, zone, takes_any_number=is_likely)
    void = woo_shipping.void_numbers(order)
    shipments = _merged([*recorded, *labels.values(), *noted], void)
    if stage.is_done:
        shipments = [replace(each, is_label=False) for each in shipments]
    # The tracking plugins note each number that is added, and keep the note when it is deleted.
    has_plugin = any(each.source for each in shipments)
    known = void | {each.number for each in shipments} | {order.transaction_id, order.number}
    return shipments, [] if has_plugin else _merged(private, known)


def _merged(shipments: Iterable[Shipment], without: set[str]) -> list[Shipment]:
    """One for each number. The first record of it counts, and later ones fill its gaps."""
    merged: dict[object, Shipment] = {}
    dropped = {_key(number) for number in without if number}
    for index, each in enumerate(shipments):
        key = _key(each.number) or index
        if first := merged.get(key):
            merged[key] = replace(
                first,
                carrier=first.carrier or each.carrier,
                address=first.address or each.address,
                items=first.items or each.items,
            )
        elif key not in dropped:
            merged[key] = each
    return list(merged.values())


def _key(number: str) -> str:
    return "".join(number.split()).upper()


def _marks(item: LineItem) -> dict[str, Decimal]:
    """What could be the checkout's mark of a backorder: a quantity, under a name in the store's language."""
    return {
        meta.key: Decimal(text)
        for meta in item.meta_data
        if not meta.key.startswith(("_", "pa_"))
        and (text := str(meta.value)).isascii()
        and text.isdecimal()
        and 0 < Decimal(text) <= item.quantity
    }


def _short(item: LineItem, product: Product | None) -> Decimal:
    """The checkout marks a line only if its product tells buyers of backorders."""
    marks = _marks(item)
    if "Backordered" in marks or not (product and product.backorders == "notify"):
        return marks.get("Backordered", Decimal())
    chosen = {attribute.name.casefold() for attribute in product.attributes}
    return next((quantity for key, quantity in marks.items() if key.casefold() not in chosen), Decimal())
