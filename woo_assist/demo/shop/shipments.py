"""The two places where a shipment is kept: WooCommerce's Fulfillments, and the meta data of a tracking plugin."""

from collections import Counter
from datetime import UTC, datetime

from woo_assist.demo.shop.catalog import product_on
from woo_assist.demo.shop.records import Json, StoredFulfillment, StoredOrder, meta_value
from woo_assist.demo.shop.state import Shop

TRACKING_KEY = "_wc_shipment_tracking_items"
# By slug: the name, the country, and the address of a number.
CARRIERS = {
    "royal-mail": (
        "Royal Mail",
        "United Kingdom (UK)",
        "https://www.royalmail.com/track-your-item#/tracking-results/{}",
    ),
    "ups": ("UPS", "United States (US)", "https://www.ups.com/track?tracknum={}"),
    "usps": ("USPS", "United States (US)", "https://tools.usps.com/go/TrackConfirmAction?tLabels={}"),
    "fedex": ("FedEx", "United States (US)", "https://www.fedex.com/fedextrack/?tracknumbers={}"),
}
_LABELS = {
    "no_fulfillments": "No fulfillments",
    "unfulfilled": "Unfulfilled",
    "partially_fulfilled": "Partially fulfilled",
    "fulfilled": "Fulfilled",
}


def zulu(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def tracking_of(order: StoredOrder) -> list[Json]:
    return list(meta_value(order.meta, TRACKING_KEY) or [])


def add_fulfillment(shop: Shop, order: StoredOrder, status: str, meta: Json) -> StoredFulfillment:
    """Nothing is checked against the order: not its status, its items or their quantities."""
    fulfillment = StoredFulfillment(id=shop.next_id("fulfillment"), updated=shop.now)
    order.fulfillments.append(fulfillment)
    _write(shop, order, fulfillment, status, meta)
    shop.add_note(order, f"Fulfillment #{fulfillment.id} created (status: {_LABELS[status]}). {_contents(order, meta)}")
    return fulfillment


def change_fulfillment(shop: Shop, order: StoredOrder, fulfillment: StoredFulfillment, status: str, meta: Json) -> None:
    """`meta` replaces every key."""
    change = f"status changed from {_LABELS[fulfillment.status]} to {_LABELS[status]}."
    if status == fulfillment.status:
        change = f"updated. {_contents(order, meta)}"
    _write(shop, order, fulfillment, status, meta)
    shop.add_note(order, f"Fulfillment #{fulfillment.id} {change}")


def remove_fulfillment(shop: Shop, order: StoredOrder, fulfillment: StoredFulfillment) -> None:
    order.fulfillments.remove(fulfillment)
    _mark_progress(shop, order)
    shop.add_note(order, f"Fulfillment #{fulfillment.id} deleted.")


def fulfill_downloads(shop: Shop, order: StoredOrder) -> None:
    """Downloads fulfil themselves, so an order of which nothing has shipped can read as partly fulfilled."""
    if "fulfillments" not in shop.extensions or not order.items or meta_value(order.meta, "_auto_fulfill_processed"):
        return
    lines = [line for line in order.items if (product := product_on(shop, line)) and product.downloadable]
    if lines:
        add_fulfillment(shop, order, "fulfilled", {"_items": [{"item_id": x.id, "qty": x.quantity} for x in lines]})
    shop.set_meta(order.meta, "_auto_fulfill_processed", "1")


def _write(shop: Shop, order: StoredOrder, fulfillment: StoredFulfillment, status: str, meta: Json) -> None:
    fulfillment.status, fulfillment.updated = status, shop.now
    fulfillment.meta = [entry for entry in fulfillment.meta if entry.key in meta]
    for key, value in meta.items():
        shop.set_meta(fulfillment.meta, key, value)
    if status == "fulfilled" and "_date_fulfilled" not in meta:
        shop.set_meta(fulfillment.meta, "_date_fulfilled", zulu(shop.now))
    _mark_progress(shop, order)


def _contents(order: StoredOrder, meta: Json) -> str:
    names = {line.id: line.name for line in order.items}
    items = (
        f"{names.get(item['item_id'], 'Item #{item_id}'.format(**item))} x{item['qty']}" for item in meta["_items"]
    )
    labels = {"_tracking_number": "Tracking", "_shipment_provider": "Provider", "_tracking_url": "URL"}
    tracking = ", ".join(f"{label}: {meta[key]}" for key, label in labels.items() if meta.get(key))
    return f"Items: {', '.join(items)}." + (f" {tracking}." if meta.get("_tracking_number") else "")


def _mark_progress(shop: Shop, order: StoredOrder) -> None:
    left = Counter({line.id: line.quantity for line in order.items})
    for line in (line for refund in order.refunds for line in refund.items):
        left[int(meta_value(line.meta, "_refunded_item_id"))] += line.quantity
    for item in (item for each in order.fulfillments for item in meta_value(each.meta, "_items")):
        left[item["item_id"]] -= item["qty"]
    done = [each.status == "fulfilled" for each in order.fulfillments]
    status = "fulfilled" if all(done) and not +left else "partially_fulfilled" if any(done) else "unfulfilled"
    old, new = meta_value(order.meta, "_fulfillment_status") or "no_fulfillments", status if done else "no_fulfillments"
    shop.set_meta(order.meta, "_fulfillment_status", status if done else None)
    order.modified = shop.now
    if old != new:
        shop.add_note(order, f"Order fulfillment status changed from {_LABELS[old]} to {_LABELS[new]}.")
