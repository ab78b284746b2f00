"""Shipment Tracking, Advanced Shipment Tracking, AfterShip and YITH, and the carrier's status that TrackShip adds."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, tzinfo
from typing import Any

from woo_assist.shop.plugins.parcels import day_of, entries, quantities, text_of
from woo_assist.woo.carriers import carrier_name
from woo_assist.woo.orders import WithMeta
from woo_assist.woo.shipments import Shipment

_SOURCE = "Shipment Tracking"
_ITEMS, _AFTERSHIP_ITEMS = "_wc_shipment_tracking_items", "_aftership_tracking_items"
_SINGLE = (
    ("_tracking_number", "_tracking_provider", "_custom_tracking_link"),
    ("tracking_number", "tracking_provider", "tracking_link"),
    ("_aftership_tracking_number", "_aftership_tracking_provider_name", ""),
    ("ywot_tracking_code", "ywot_carrier_name", "ywot_carrier_url"),
)
"""The keys of a number, its carrier and its link."""
_CARRIER_STATUSES = (
    "pre_transit",
    "in_transit",
    "available_for_pickup",
    "out_for_delivery",
    "delivered",
    "on_hold",
    "exception",
    "failure",
    "return_to_sender",
)
"""TrackShip puts the state of its own account in the same place."""


def shipments(order: WithMeta, zone: tzinfo) -> list[Shipment]:
    meta = order.meta
    single = [
        Shipment(
            carrier_name(text_of(meta.get(carrier))),
            text_of(meta.get(number)),
            address=text_of(meta.get(link)),
            source=_SOURCE,
        )
        for number, carrier, link in _SINGLE
    ]
    found = [*single, *listed(order, zone), *(_tracked(entry, zone) for entry in entries(meta.get(_AFTERSHIP_ITEMS)))]
    return list({shipment.number: shipment for shipment in found if shipment.number}.values())


def listed(order: WithMeta, zone: tzinfo) -> list[Shipment]:
    """The entries that the `shipment-trackings` routes serve."""
    meta = order.meta
    # TrackShip keeps a status under the key of its entry. Its earlier versions used the second name, with a date.
    said = _by_key(meta.get("shipment_status")) | _by_key(meta.get("ts_shipment_status"))
    return [_with_status(_tracked(entry, zone), said.get(key, {})) for key, entry in _by_key(meta.get(_ITEMS)).items()]


def _by_key(value: object) -> dict[str, dict[str, Any]]:
    pairs = value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
    return {str(key): entry for key, entry in pairs if isinstance(entry, dict)}


def _tracked(entry: dict[str, Any], zone: tzinfo) -> Shipment:
    carrier = entry.get("custom_tracking_provider") or entry.get("tracking_provider") or entry.get("slug")
    return Shipment(
        carrier_name(text_of(carrier)),
        text_of(entry.get("tracking_number")),
        day_of(entry.get("date_shipped"), zone),
        text_of(entry.get("custom_tracking_link")),
        quantities(entry.get("products_list")),
        is_part=text_of(entry.get("status_shipped")) == "2",
        source=_SOURCE,
    )


def _with_status(shipment: Shipment, said: dict[str, Any]) -> Shipment:
    status, delivered = text_of(said.get("status")), None
    if status == "delivered":
        with suppress(ValueError):
            delivered = date.fromisoformat(text_of(said.get("status_date"))[:10])
    return replace(shipment, status=status, delivered=delivered) if status in _CARRIER_STATUSES else shipment
