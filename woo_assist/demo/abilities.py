"""The abilities that the demo store's invented plugins offer, and two like WooCommerce's own writes."""

from collections.abc import Callable
from dataclasses import dataclass

from woo_assist.demo.rest.params import BOOLEAN, EMAIL, STRING, one_of
from woo_assist.demo.shop import catalog, lifecycle
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import ORDER_STATUSES, Json
from woo_assist.demo.shop.state import Shop

_ID = {"type": "integer", "minimum": 1}
_CUSTOMER = EMAIL | {"description": "The customer's email address."}


@dataclass(frozen=True, kw_only=True)
class Ability:
    name: str
    label: str
    description: str
    run: Callable[[Shop, Json], Json]
    input_schema: Json | None = None
    readonly: bool = False
    destructive: bool = False
    idempotent: bool = False


def _takes(required: Json, **optional: Json) -> Json:
    return {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }


def _opening_hours(shop: Shop, _: Json) -> Json:
    return {
        "address": f"{shop.option('store_address')}, {shop.option('store_city')}",
        "hours": {"Monday to Friday": "10:00 to 18:00", "Saturday": "9:00 to 14:00", "Sunday": "closed"},
    }


def _pickup_status(shop: Shop, _: Json) -> Json:
    waiting = [order.number for order in shop.orders.values() if order.status == "awaiting-pickup"]
    return {"service": "pickup", "running": True, "orders_waiting": waiting}


def _loyalty_status(shop: Shop, _: Json) -> Json:
    return {"service": "loyalty", "running": True, "members": len(shop.loyalty_points)}


def _get_points(shop: Shop, given: Json) -> Json:
    email = given["email"].lower()
    return {"email": email, "points": shop.loyalty_points.get(email, 0)}


def _add_points(shop: Shop, given: Json) -> Json:
    email = given["email"].lower()
    shop.loyalty_points[email] = shop.loyalty_points.get(email, 0) + given["points"]
    return _get_points(shop, given)


def _update_order_status(shop: Shop, given: Json) -> Json:
    order = shop.orders.get(given["id"])
    if order is None:
        raise RestError(404, "woocommerce_order_not_found", "Order not found.")
    if order.status == given["status"]:
        raise RestError(400, "woocommerce_order_status_unchanged", "Order already has this status.")
    lifecycle.set_status(shop, order, given["status"], note=given.get("note", ""))
    return {"order": {"id": order.id, "status": order.status, "total": shop.money(order.total)}}


def _delete_product(shop: Shop, given: Json) -> Json:
    if given["id"] not in shop.products:
        raise RestError(404, "woocommerce_product_not_found", "Product not found.")
    catalog.remove_product(shop, shop.products[given["id"]], force=given.get("force", False))
    return {"deleted": True, "id": given["id"]}


ABILITIES = (
    Ability(
        name="pickup/opening-hours",
        label="Pickup opening hours",
        description="Where the pickup counter is and when it is open.",
        run=_opening_hours,
        readonly=True,
        idempotent=True,
    ),
    Ability(
        name="pickup/get-status",
        label="Pickup counter status",
        description="Whether the pickup counter is running, and which orders are waiting there.",
        run=_pickup_status,
        readonly=True,
        idempotent=True,
    ),
    Ability(
        name="loyalty/get-status",
        label="Loyalty program status",
        description="Whether the loyalty program is running, and how many members it has.",
        run=_loyalty_status,
        readonly=True,
        idempotent=True,
    ),
    Ability(
        name="loyalty/get-points",
        label="Get loyalty points",
        description="A customer's balance of loyalty points.",
        input_schema=_takes({"email": _CUSTOMER}),
        run=_get_points,
        readonly=True,
        idempotent=True,
    ),
    Ability(
        name="loyalty/add-points",
        label="Add loyalty points",
        description="Give a customer loyalty points, for example as an apology.",
        input_schema=_takes({"email": _CUSTOMER, "points": {"type": "integer", "minimum": 1, "maximum": 10_000}}),
        run=_add_points,
    ),
    Ability(
        name="woocommerce/order-update-status",
        label="Update order status",
        description="Move an order to another status.",
        input_schema=_takes({"id": _ID, "status": one_of(*ORDER_STATUSES)}, note=STRING),
        run=_update_order_status,
        destructive=True,
    ),
    Ability(
        name="woocommerce/product-delete",
        label="Delete product",
        description="Move a product to the trash, or delete it for good.",
        input_schema=_takes({"id": _ID}, force=BOOLEAN),
        run=_delete_product,
        destructive=True,
        idempotent=True,
    ),
)
