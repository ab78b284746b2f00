"""Subscriptions, which are shaped like orders, and their ties to orders."""

from datetime import UTC, datetime

from woo_assist.demo.rest.dates import date_fields, wall_time
from woo_assist.demo.rest.params import BOOLEAN, INTEGER, one_of
from woo_assist.demo.rest.replies import created, links, page_of
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.routes.order_notes import note_shape
from woo_assist.demo.routes.order_shapes import order_shape
from woo_assist.demo.routes.order_writes import draft_of, write_coupons
from woo_assist.demo.routes.orders import ORDER_FIELDS, ORDER_FILTERS, filter_orders, find_order
from woo_assist.demo.shop import lifecycle, subscriptions
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.gateways import GATEWAYS
from woo_assist.demo.shop.records import Json, StoredSubscription

routes = Routes("/wc/v3", needs="subscriptions")
_FILTERS = ORDER_FILTERS | {"status": {"type": "array", "items": one_of("any", "trash", *subscriptions.STATUSES)}}
_FIELDS = ORDER_FIELDS | {
    **dict.fromkeys(("status", "transition_status"), one_of(*subscriptions.STATUSES)),
    "billing_period": one_of("day", "week", "month", "year"),
    "billing_interval": INTEGER,
}
_DATES = ("start", "next_payment", "cancelled", "end")
_CRITICAL_ERROR = "<p>There has been a critical error on this website.</p>"


def _find(call: RestRequest, status: int = 404) -> StoredSubscription:
    if call.args["id"] not in call.shop.subscriptions:
        raise RestError(status, "woocommerce_rest_shop_subscription_invalid_id", "Invalid ID.")
    return call.shop.subscriptions[call.args["id"]]


def _shape(call: RestRequest, subscription: StoredSubscription) -> Json:
    orders = [*subscriptions.renewals_of(call.shop, subscription), call.shop.orders.get(subscription.parent_id)]
    last_order = next((order.created for order in orders if order), None)
    dates = {name: getattr(subscription, name) for name in _DATES} | {"trial_end": None, "last_payment": last_order}
    shape = order_shape(call, subscription)
    del shape["cart_hash"], shape["transaction_id"], shape["refunds"], shape["currency_symbol"]
    return shape | {
        **date_fields(call.shop, paid=next((order.paid for order in orders if order and order.paid), None)),
        "billing_period": subscription.period,
        "billing_interval": str(subscription.interval),
        "suspension_count": subscription.suspensions,
        "requires_manual_renewal": subscription.manual,
        **{f"{name}_date_gmt": wall_time(moment, UTC) or "" for name, moment in dates.items()},
        **links(call, "subscriptions", subscription.id),
    }


def _date(subscription: StoredSubscription, name: str, text: str) -> datetime | None:
    """Only this one form counts, in UTC. A date in the past is taken, and leaves no renewal scheduled."""
    try:
        return datetime.strptime(text, "%Y-%m-%d %H:%M:%S").replace(tzinfo=UTC) if text else None
    except ValueError:
        reason = f'Subscription #{subscription.id}: Invalid {name} date. The date must be of the format: "Y-m-d H:i:s".'
        message = f"Subscription dates could not be set. Error message: {reason}"
        raise RestError(400, "woocommerce_rest_invalid_payment_data", message) from None


def _write(call: RestRequest, stored: StoredSubscription) -> Json:
    shop, args, subscription = call.shop, call.args, draft_of(call, stored)
    write_coupons(call, subscription)
    subscription.period = args.get("billing_period", subscription.period)
    subscription.interval = args.get("billing_interval", subscription.interval)
    gateway = GATEWAYS.get(subscription.payment_method)
    subscription.manual = not gateway or "subscriptions" not in gateway.supports
    for name in _DATES:
        if f"{name}_date" in args:
            setattr(subscription, name, _date(subscription, name, args[f"{name}_date"]))
    if "transition_status" not in args:
        subscriptions.set_status(shop, subscription, args.get("status", subscription.status))
    elif not subscriptions.transition(shop, subscription, args["transition_status"]):
        # The plugin throws, and nothing catches it.
        raise RestError(500, "internal_server_error", _CRITICAL_ERROR)
    shop.subscriptions[subscription.id] = subscription
    if subscription.status == "cancelled":
        for renewal in subscriptions.renewals_of(shop, subscription):
            if renewal.needs_payment:
                lifecycle.set_status(shop, renewal, "cancelled")
    return _shape(call, subscription)


@routes.on("GET", "/subscriptions", _FILTERS)
def list_subscriptions(call: RestRequest) -> RestReply:
    return page_of(call, filter_orders(call, call.shop.subscriptions.values()), _shape)


@routes.on("POST", "/subscriptions", _FIELDS)
def create_subscription(call: RestRequest) -> RestReply:
    shop, now = call.shop, call.shop.now
    new = StoredSubscription(
        id=shop.next_id("post"), created=now, modified=now, start=now, currency=shop.option("currency")
    )
    return created(_write(call, new))


@routes.on("GET", "/subscriptions/statuses", access="public")
def list_statuses(call: RestRequest) -> Json:
    return {f"wc-{slug}": name for slug, name in subscriptions.STATUSES.items()}


@routes.on("GET", "/subscriptions/{id}")
def get_subscription(call: RestRequest) -> Json:
    return _shape(call, _find(call))


@routes.on(EDIT, "/subscriptions/{id}", _FIELDS)
def update_subscription(call: RestRequest) -> Json:
    return _write(call, _find(call, 400))


@routes.on("DELETE", "/subscriptions/{id}", {"force": BOOLEAN})
def delete_subscription(call: RestRequest) -> Json:
    return _shape(call, call.shop.subscriptions.pop(_find(call).id))


@routes.on("GET", "/subscriptions/{id}/notes")
def list_notes(call: RestRequest) -> list[Json]:
    return [note_shape(call, note) for note in reversed(_find(call).notes)]


@routes.on("GET", "/subscriptions/{id}/orders")
def list_orders_of_subscription(call: RestRequest) -> list[Json]:
    subscription = _find(call)
    tied = [("parent_order", call.shop.orders.get(subscription.parent_id))]
    tied += [("renewal_order", order) for order in subscriptions.renewals_of(call.shop, subscription)]
    return [order_shape(call, order) | {"order_type": kind} for kind, order in tied if order]


@routes.on("GET", "/orders/{id}/subscriptions")
def list_subscriptions_of_order(call: RestRequest) -> list[Json]:
    order = find_order(call, "woocommerce_rest_invalid_order_id", "Invalid order ID.")
    return [_shape(call, subscription) for subscription in subscriptions.tied_to(call.shop, order)]
