"""WooCommerce's own Fulfillments."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from woo_assist.shop.plugins.parcels import quantities, text_of
from woo_assist.woo.carriers import carrier_name
from woo_assist.woo.orders import WithMeta
from woo_assist.woo.shipments import Fulfillment, Shipment


def has_fulfillments(order: WithMeta) -> bool:
    """They are not part of the order, and cost a request."""
    return order.meta.get("_fulfillment_status") not in (None, "", "unfulfilled", "no_fulfillments")


def is_all_fulfilled(order: WithMeta) -> bool:
    return order.meta.get("_fulfillment_status") == "fulfilled"


def shipment_of(fulfillment: Fulfillment, zone: tzinfo) -> Shipment:
    meta = fulfillment.meta
    carrier = text_of(meta.get("_shipment_provider"))
    if carrier in ("", "other", "custom"):
        carrier = text_of(meta.get("_provider_name"))
    shipped = None
    with suppress(ValueError):
        moment = datetime.fromisoformat(text_of(meta.get("_date_fulfilled")))
        shipped = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(zone).date()
    number, address = text_of(meta.get("_tracking_number")), text_of(meta.get("_tracking_url"))
    return Shipment(
        carrier_name(carrier), number, shipped, address, quantities(meta.get("_items")), source="Fulfillments"
    )
