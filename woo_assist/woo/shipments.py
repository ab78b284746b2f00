"""Shipments, wherever a store keeps them: in Fulfillments, or in an order's meta data as the tracking plugins do."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal, InvalidOperation
from typing import Any

from woo_assist.woo.carriers import carrier_name
from woo_assist.woo.errors import StoreRefused
from woo_assist.woo.orders import WithMeta
from woo_assist.woo.reader import StoreReader
from woo_assist.woo.records import Text, php_list, plain

_LISTS = ("_wc_shipment_tracking_items", "_aftership_tracking_items")
_NUMBER_AND_CARRIER = {
    "_tracking_number": "_tracking_provider",
    "tracking_number": "tracking_provider",
    "_aftership_tracking_number": "_aftership_tracking_provider_name",
    "ywot_tracking_code": "ywot_carrier_name",
}
_DAY_SECONDS = 86400


@dataclass(frozen=True)
class Shipment:
    carrier: str
    """Its name, as a person knows it."""
    number: str
    shipped: date | None = None
    address: str = ""
    """The tracking page that the store has on record, which may be anywhere."""
    items: Mapping[int, Decimal] = field(default_factory=dict)
    """The quantity of each line, by its id. Empty where the store does not say."""
    is_part: bool = False
    """Staff marked it as only a part of the order."""
    source: str = ""
    """The plugin or feature that recorded it. Empty for one that was found in a note."""
    is_label: bool = False
    """Only a label was bought, and nothing says that the parcel has left."""
    status: str = ""
    """What the carrier last said, where a plugin records that: such as `in_transit` or `delivered`."""
    delivered: date | None = None

    def __str__(self) -> str:
        return f"{self.carrier} {self.number}".strip()


class Fulfillment(WithMeta):
    id: int
    status: Text
    """`is_fulfilled` comes as "0" or "1", and cannot be written."""

    def shipment(self, zone: tzinfo) -> Shipment:
        meta = self.meta
        carrier = _text(meta.get("_shipment_provider"))
        if carrier in ("", "other", "custom"):
            carrier = _text(meta.get("_provider_name"))
        shipped = None
        with suppress(ValueError):
            moment = datetime.fromisoformat(_text(meta.get("_date_fulfilled")))
            shipped = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(zone).date()
        number, address = _text(meta.get("_tracking_number")), _text(meta.get("_tracking_url"))
        return Shipment(carrier_name(carrier), number, shipped, address, _quantities(meta.get("_items")))


async def fetch_fulfillments(reader: StoreReader, order_id: int) -> list[Fulfillment]:
    """Drafts too. None at all once the store has switched the feature off."""
    try:
        return await reader.rows(Fulfillment, f"wc/v3/orders/{order_id}/fulfillments")
    except StoreRefused as error:
        if error.code != "rest_no_route":
            raise
        return []


def shipments_in_meta(order: WithMeta, zone: tzinfo) -> list[Shipment]:
    meta = order.meta
    found = [
        Shipment(carrier_name(_text(meta.get(carrier))), _text(meta.get(number)))
        for number, carrier in _NUMBER_AND_CARRIER.items()
    ]
    found += [_tracked(entry, zone) for key in _LISTS for entry in _entries(meta.get(key))]
    return list({shipment.number: shipment for shipment in found if shipment.number}.values())


def plugin_shipments(order: WithMeta, zone: tzinfo) -> list[Shipment]:
    """The entries that the `shipment-trackings` routes serve."""
    return [_tracked(entry, zone) for entry in _entries(order.meta.get(_LISTS[0]))]


def _tracked(entry: dict[str, Any], zone: tzinfo) -> Shipment:
    carrier = entry.get("custom_tracking_provider") or entry.get("tracking_provider") or entry.get("slug")
    return Shipment(
        carrier_name(_text(carrier)),
        _text(entry.get("tracking_number")),
        _day(_text(entry.get("date_shipped")), zone),
        _text(entry.get("custom_tracking_link")),
        _quantities(entry.get("products_list")),
        is_part=_text(entry.get("status_shipped")) == "2",
    )


def _day(stamp: str, zone: tzinfo) -> date | None:
    """A day that staff picked is kept as its midnight in UTC. Any other time is the moment of shipping."""
    if not (stamp.isdecimal() and len(stamp) == 10):
        return None
    return datetime.fromtimestamp(int(stamp), zone if int(stamp) % _DAY_SECONDS else UTC).date()


def _quantities(listed: object) -> dict[int, Decimal]:
    with suppress(KeyError, ValueError, InvalidOperation):
        return {int(_text(entry["item_id"])): Decimal(str(entry["qty"])) for entry in _entries(listed)}
    return {}


def _entries(listed: object) -> list[dict[str, Any]]:
    entries = php_list(listed)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _text(value: object) -> str:
    return plain(str(value)).strip() if isinstance(value, str | int) and value is not False else ""
