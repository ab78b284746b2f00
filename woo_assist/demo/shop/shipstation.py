"""What ShipStation's plugin writes on an order when a parcel leaves, in a shop with no Shipment Tracking plugin."""

from woo_assist.demo.shop import catalog, lifecycle
from woo_assist.demo.shop.records import Line, StoredOrder, meta_value
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_int

_COUNT = "_shipstation_shipped_item_count"


def ship(shop: Shop, order: StoredOrder, carrier: str, number: str, parts: list[tuple[Line, int]]) -> None:
    def written(line: Line, quantity: int) -> str:
        product = catalog.product_on(shop, line)
        sku = catalog.sku_of(shop, product) if product else ""
        return f"{line.name}{f' ({sku})' if sku else ''} x {quantity}"

    count = as_int(meta_value(order.meta, _COUNT)) + sum(quantity for _, quantity in parts)
    shop.set_meta(order.meta, _COUNT, str(count))
    items, day = ", ".join(written(*part) for part in parts), shop.now.astimezone(shop.zone)
    note = f"{items} shipped via {carrier} on {day:%B} {day.day}, {day.year} with tracking number {number}."
    lifecycle.add_note(shop, order, note, author="WooCommerce", to_customer=order.status != "completed")
    if count >= sum(line.quantity for line in order.items):
        lifecycle.set_status(shop, order, "completed")
