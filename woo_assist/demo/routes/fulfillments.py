"""WooCommerce's Fulfillments. A repeated request makes a second one, and the order's status never moves."""

import re

from woo_assist.demo.rest.params import BOOLEAN, OBJECTS, STRING
from woo_assist.demo.rest.replies import meta_shape
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.routes.orders import find_order
from woo_assist.demo.shop import mail, shipments
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, StoredFulfillment, StoredOrder

routes = Routes("/wc/v3/orders/{id}/fulfillments", needs="fulfillments")
_FIELDS = {"status": STRING, "meta_data": OBJECTS | {"required": True}, "notify_customer": BOOLEAN}
_NUMBERS = {"ups": r"1Z\w{16}", "usps": r"9[2-5]\d{20}"}


def _order(call: RestRequest) -> StoredOrder:
    return find_order(call, "woocommerce_rest_order_invalid_id", "Invalid order ID.")


def _find(call: RestRequest) -> StoredFulfillment:
    for fulfillment in _order(call).fulfillments:
        if fulfillment.id == call.args["fulfillment_id"]:
            return fulfillment
    raise RestError(400, 404, "Fulfillment not found.")


def _shape(call: RestRequest, fulfillment: StoredFulfillment) -> Json:
    is_fulfilled = fulfillment.status == "fulfilled"
    return {
        "id": fulfillment.id,
        "entity_type": "WC_Order",
        "entity_id": str(call.args["id"]),
        "status": fulfillment.status,
        # As read from the database it is text, so "0" is true to a careless client.
        "is_fulfilled": is_fulfilled if call.method != "GET" and "status" in call.args else str(int(is_fulfilled)),
        "date_updated": shipments.zulu(fulfillment.updated),
        "date_deleted": None,
        "meta_data": meta_shape(fulfillment.meta),
    }


def _written(call: RestRequest, present_status: str = "") -> tuple[str, Json]:
    """The status and meta data that a request asks for. `is_fulfilled` is ignored."""
    status = call.args.get("status", present_status)
    if not status:
        raise RestError(400, 0, "Invalid fulfillment status.")
    meta = {entry.get("key"): entry.get("value") for entry in call.args["meta_data"]}
    if not meta.get("_items"):
        raise RestError(400, 0, "The fulfillment should contain at least one item.")
    numbers = [item.get(name) for item in meta["_items"] for name in ("item_id", "qty")]
    if not all(isinstance(number, int) and number > 0 for number in numbers):
        raise RestError(400, 0, "Invalid item.")
    return "fulfilled" if status == "fulfilled" else "unfulfilled", meta


def _notify(call: RestRequest, fulfillment: StoredFulfillment, event: str) -> None:
    if call.args.get("notify_customer") and fulfillment.status == "fulfilled":
        mail.send_about_order(call.shop, _order(call), f"customer_fulfillment_{event}")


@routes.on("GET")
def list_fulfillments(call: RestRequest) -> list[Json]:
    return [_shape(call, fulfillment) for fulfillment in _order(call).fulfillments]


@routes.on("POST", args=_FIELDS)
def create_fulfillment(call: RestRequest) -> RestReply:
    fulfillment = shipments.add_fulfillment(call.shop, _order(call), *_written(call))
    _notify(call, fulfillment, "created")
    return RestReply(_shape(call, fulfillment), 201)


@routes.on("GET", "/{fulfillment_id}")
def get_fulfillment(call: RestRequest) -> Json:
    return _shape(call, _find(call))


@routes.on(EDIT, "/{fulfillment_id}", _FIELDS)
def update_fulfillment(call: RestRequest) -> Json:
    fulfillment = _find(call)
    event = "updated" if fulfillment.status == "fulfilled" else "created"
    shipments.change_fulfillment(call.shop, _order(call), fulfillment, *_written(call, fulfillment.status))
    _notify(call, fulfillment, event)
    return _shape(call, fulfillment)


@routes.on("DELETE", "/{fulfillment_id}", {"notify_customer": BOOLEAN})
def delete_fulfillment(call: RestRequest) -> Json:
    fulfillment = _find(call)
    shipments.remove_fulfillment(call.shop, _order(call), fulfillment)
    _notify(call, fulfillment, "deleted")
    return {"message": "Fulfillment deleted successfully."}


@routes.on("GET", "/lookup", {"tracking_number": STRING | {"required": True}})
def guess_carrier(call: RestRequest) -> Json | list[Json]:
    number = call.args["tracking_number"].strip()
    for carrier, pattern in _NUMBERS.items():
        if re.fullmatch(pattern, number):
            url = shipments.CARRIERS[carrier][2].format(number)
            return {"tracking_number": number, "shipping_provider": carrier, "tracking_url": url}
    return []
