"""Parcel tracking, from where the common plugins keep it in an order's meta data."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from woo_assist.woo.orders import Order
from woo_assist.woo.replies import plain

_PARCEL_LISTS = ("_wc_shipment_tracking_items", "_aftership_tracking_items")
_NUMBER_AND_CARRIER = {
    "_tracking_number": "_tracking_provider",
    "tracking_number": "tracking_provider",
    "_aftership_tracking_number": "_aftership_tracking_provider_name",
    "ywot_tracking_code": "ywot_carrier_name",
}


@dataclass(frozen=True)
class Parcel:
    carrier: str
    number: str
    shipped: date | None = None

    def __str__(self) -> str:
        return f"{self.carrier} {self.number}".strip()


def parcels(order: Order) -> list[Parcel]:
    meta = {entry.key: entry.value for entry in order.meta_data}
    found = [
        Parcel(_text(meta.get(carrier)), _text(meta.get(number))) for number, carrier in _NUMBER_AND_CARRIER.items()
    ]
    for key in _PARCEL_LISTS:
        # PHP sends a list from which an entry was removed as an object.
        entries = list(meta[key].values()) if isinstance(meta.get(key), dict) else meta.get(key)
        if isinstance(entries, list):
            found += [_parcel(entry) for entry in entries if isinstance(entry, dict)]
    return list({parcel.number: parcel for parcel in found if parcel.number}.values())


def _parcel(entry: dict[str, Any]) -> Parcel:
    carrier = entry.get("custom_tracking_provider") or entry.get("tracking_provider") or entry.get("slug")
    # The day that staff picked is kept as its midnight in UTC, so the store's zone would make it the day before.
    stamp = _text(entry.get("date_shipped"))
    shipped = datetime.fromtimestamp(int(stamp), UTC).date() if stamp.isdecimal() and len(stamp) == 10 else None
    return Parcel(_text(carrier), _text(entry.get("tracking_number")), shipped)


def _text(value: object) -> str:
    return plain(str(value)).strip() if isinstance(value, str | int) else ""
