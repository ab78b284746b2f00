"""Advanced Shipment Tracking, which keeps its entries in an order's meta data and has no way to edit one."""

from datetime import UTC, datetime

from woo_assist.demo.rest.dates import written_date
from woo_assist.demo.rest.replies import created, links
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.routes.orders import find_order
from woo_assist.demo.shop import lifecycle
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredOrder, meta_value
from woo_assist.demo.shop.shipments import CARRIERS, TRACKING_KEY, tracking_of
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_int, as_text

routes = Routes("/wc/v3/orders/{id}/shipment-trackings", needs="tracking")


def _order(call: RestRequest) -> StoredOrder:
    return find_order(call, "woocommerce_rest_order_invalid_id", "Invalid order ID.")


def _order_posted_to(call: RestRequest) -> StoredOrder:
    """With sequential numbers the id in the path is first tried as a number, so tracking can land on another order."""
    orders = call.shop.orders.values() if "numbering" in call.shop.extensions else ()
    numbered = (order for order in orders if meta_value(order.meta, "_order_number") == str(call.args["id"]))
    return next(numbered, None) or _order(call)


def _find(call: RestRequest) -> Json:
    for entry in tracking_of(_order(call)):
        if entry["tracking_id"] == call.args["tracking_id"]:
            return entry
    raise RestError(404, "woocommerce_rest_order_shipment_tracking_invalid_id", "Invalid shipment tracking ID.")


def _shape(call: RestRequest, order: StoredOrder, entry: Json) -> Json:
    name, _, address = CARRIERS.get(entry["tracking_provider"], ("", "", ""))
    own = links(call, f"orders/{order.id}/shipment-trackings", entry["tracking_id"])["_links"]
    return {
        "tracking_id": entry["tracking_id"],
        "tracking_provider": name,
        "tracking_link": entry["custom_tracking_link"] or address.format(entry["tracking_number"]),
        "tracking_number": entry["tracking_number"],
        "date_shipped": datetime.fromtimestamp(int(entry["date_shipped"]), UTC).date().isoformat(),
        "_links": own | {"up": links(call, "orders", order.id)["_links"]["self"]},
    }


def _save(shop: Shop, order: StoredOrder, entries: list[Json]) -> None:
    shop.set_meta(order.meta, TRACKING_KEY, entries or None)
    order.modified = shop.now


@routes.on("GET")
def list_entries(call: RestRequest) -> list[Json]:
    return [_shape(call, _order(call), entry) for entry in tracking_of(_order(call))]


@routes.on("GET", "/providers")
def list_carriers(call: RestRequest) -> Json:
    by_country: Json = {}
    for name, country, address in CARRIERS.values():
        by_country.setdefault(country, {})[name] = address.format("%number%")
    return by_country


@routes.on("POST", args={"tracking_number": {"required": True}})
def add_entry(call: RestRequest) -> RestReply:
    """Any carrier and any number pass, and `status_shipped` completes an order whatever its status."""
    shop, args, order = call.shop, call.args, _order_posted_to(call)
    carrier = as_text(args.get("custom_tracking_provider") or args.get("tracking_provider"))
    entry: Json = {
        "tracking_provider": next(
            (slug for slug, (name, *_) in CARRIERS.items() if name.lower() == carrier.lower()), carrier
        ),
        "custom_tracking_provider": "",
        "custom_tracking_link": as_text(args.get("custom_tracking_link")),
        "tracking_number": as_text(args["tracking_number"]).strip(),
        "tracking_product_code": "",
        "source": "REST_API",
        "date_shipped": int((written_date(shop, args, "date_shipped", None) or shop.now).timestamp()),
        "status_shipped": as_text(args.get("status_shipped")),
        "tracking_id": f"{shop.next_id('tracking'):032x}",
        "user_id": 1,
    }
    _save(shop, order, [entry] if as_int(args.get("replace_tracking")) == 1 else [*tracking_of(order), entry])
    if as_int(args.get("status_shipped")) == 1:
        lifecycle.set_status(shop, order, "completed")
    shown = _shape(call, order, entry)
    shop.add_note(
        order, "Order was shipped with {tracking_provider} and tracking number is: {tracking_number}".format(**shown)
    )
    return created(shown)


@routes.on("GET", "/<tracking_id>")
def get_entry(call: RestRequest) -> Json:
    return _shape(call, _order(call), _find(call))


@routes.on("DELETE", "/<tracking_id>")
def delete_entry(call: RestRequest) -> Json:
    order, entry = _order(call), _find(call)
    _save(call.shop, order, [other for other in tracking_of(order) if other is not entry])
    return _shape(call, order, entry)
