"""ShipStation (`woocommerce-shipstation-integration`), as of 5.2. With no tracking plugin, it writes only a note."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from decimal import Decimal

from woo_assist.shop.plugins.parcels import NUMBER, text_of
from woo_assist.woo.carriers import carrier_in, carrier_name
from woo_assist.woo.orders import LineItem, Note, WithMeta
from woo_assist.woo.shipments import Shipment

_ENGLISH = re.compile(r" shipped via (.{0,80}?) on .{1,60}? with tracking number ?(\S*?)(?: \(Shipstation\))?\.$")
_NAMED = re.compile(r"\(Shipstation\)", re.IGNORECASE)
_QUANTITY = re.compile(r" x \d+\b")


def shipped_count(order: WithMeta) -> int:
    """How many units it has shipped. 0 where it shipped the order without naming any."""
    count = text_of(order.meta.get("_shipstation_shipped_item_count"))
    return int(count) if re.fullmatch("[0-9]{1,9}", count) else 0


def shipment_in(note: Note, order: WithMeta, lines: Sequence[LineItem], zone: tzinfo) -> Shipment | None:
    if note.is_credited and not note.customer_note:
        return None
    text, items = note.note.strip(), _items(note.note, lines)
    if english := _ENGLISH.search(text):
        carrier, number = carrier_name(english[1]), english[2]
    elif _NAMED.search(text) or (shipped_count(order) and items and _QUANTITY.search(text)):
        after_items = _QUANTITY.split(text)[-1]
        if not (numbers := NUMBER.findall(after_items)):
            return None
        carrier, number = carrier_in(after_items), numbers[-1]
    else:
        return None
    return Shipment(carrier, number, note.date_created_gmt.astimezone(zone).date(), items=items, source="ShipStation")


def _items(text: str, lines: Sequence[LineItem]) -> dict[int, Decimal]:
    """Each is written as `Name (SKU) x 2`. Empty unless all of them are found among the lines."""
    found = {}
    for line in lines:
        name = rf"\({re.escape(line.sku)}\)" if line.sku else re.escape(line.name)
        if quantity := re.search(rf"{name} x ([0-9]{{1,9}})\b", text):
            found[line.id] = Decimal(quantity[1])
    return found if len(found) == len(_QUANTITY.findall(text)) else {}
