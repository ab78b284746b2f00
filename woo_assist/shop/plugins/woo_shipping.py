"""WooCommerce Shipping (`woocommerce-shipping`), as of 2.3, and the labels of WooCommerce Shipping & Tax before it."""

from datetime import tzinfo
from decimal import Decimal
from typing import Any

from woo_assist.shop.plugins.parcels import day_of, entries, text_of
from woo_assist.woo.carriers import carrier_name
from woo_assist.woo.orders import LineItem, WithMeta
from woo_assist.woo.shipments import Shipment

_KEYS = ("wcshipping_labels", "wc_connect_labels")
_CARRIERS = {"upsdap": "ups", "dhlexpress": "dhl"}


def labels(order: WithMeta, lines: tuple[LineItem, ...], zone: tzinfo) -> list[Shipment]:
    """Oldest first. Moving to the newer plugin copies them, and only the copy is kept up to date."""
    latest = {text_of(label.get("tracking")): label for key in reversed(_KEYS) for label in _all(order, key)}
    live = sorted(filter(_is_live, latest.values()), key=lambda label: text_of(label.get("created")))
    return [
        Shipment(
            carrier_name(_CARRIERS.get(carrier := text_of(label.get("carrier_id")), carrier)),
            text_of(label["tracking"]),
            day_of(text_of(label.get("created"))[:10], zone),
            items=_items(label, live, lines),
            source="WooCommerce Shipping",
            is_label=True,
        )
        for label in live
    ]


def void_numbers(order: WithMeta) -> set[str]:
    """Of labels that were voided, or are for a return. Other plugins and notes keep their copies of these."""
    return {text_of(each.get("tracking")) for key in _KEYS for each in _all(order, key) if not _is_live(each)} - {""}


def _all(order: WithMeta, key: str) -> list[dict[str, Any]]:
    return entries(order.meta.get(key))


def _is_live(label: dict[str, Any]) -> bool:
    refund = label.get("refund")
    # The carrier refuses to refund a label that was used.
    is_void = bool(refund) and not (isinstance(refund, dict) and refund.get("status") == "rejected")
    is_bought = label.get("status") in (None, "PURCHASED") and bool(text_of(label.get("tracking")))
    return is_bought and not (is_void or label.get("is_return"))


def _items(label: dict[str, Any], live: list[dict[str, Any]], lines: tuple[LineItem, ...]) -> dict[int, Decimal]:
    """A label may name a product once for each unit, or just once. So a split line is known only if it adds up."""
    items = {}
    for line in (line for line in lines if _times_named(line, label)):
        counts = [count for each in live if (count := _times_named(line, each))]
        if len(counts) > 1 and sum(counts) != line.quantity:
            return {}
        items[line.id] = Decimal(_times_named(line, label)) if len(counts) > 1 else line.quantity
    return items


def _times_named(line: LineItem, label: dict[str, Any]) -> int:
    ids = label.get("product_ids")
    return sum(text_of(id) in (str(line.product_id), str(line.goods_id)) for id in ids) if isinstance(ids, list) else 0
