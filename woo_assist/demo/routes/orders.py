"""Orders: finding, reading, writing and counting them."""

from collections import Counter
from collections.abc import Iterable

from woo_assist.demo.rest.params import BOOLEAN, IDS, INTEGER, OBJECTS, STRING, address, one_of
from woo_assist.demo.rest.replies import LISTING, created, page_of, refuse_second_trashing, run_batch, select
from woo_assist.demo.rest.routing import EDIT, RestReply, RestRequest, Routes
from woo_assist.demo.routes.order_shapes import order_shape
from woo_assist.demo.routes.order_writes import TEXT_FIELDS, OrderLike, write_order
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.lifecycle import new_order
from woo_assist.demo.shop.records import BILLING_FIELDS, ORDER_STATUSES, SHIPPING_FIELDS, Json, StoredOrder
from woo_assist.demo.shop.text import fold

routes = Routes("/wc/v3")
INVALID_ORDER = "woocommerce_rest_shop_order_invalid_id"
ORDER_FILTERS = LISTING | {
    "status": {"type": "array", "items": one_of("any", "trash", "auto-draft", *ORDER_STATUSES)},
    "customer": INTEGER,
    "product": INTEGER,
    "parent": IDS,
    "created_via": {"type": "array", "items": STRING},
}
ORDER_FIELDS = {
    "status": one_of("auto-draft", *ORDER_STATUSES),
    "customer_id": INTEGER,
    "parent_id": INTEGER,
    "created_via": STRING,
    "billing": address(BILLING_FIELDS),
    "shipping": address(SHIPPING_FIELDS),
    **dict.fromkeys(TEXT_FIELDS, STRING),
    **dict.fromkeys(("set_paid", "manual_update"), BOOLEAN),
    **dict.fromkeys(("meta_data", "line_items", "shipping_lines", "fee_lines", "coupon_lines"), OBJECTS),
}


def find_order(
    call: RestRequest, code: str = INVALID_ORDER, message: str = "Invalid ID.", status: int = 404
) -> StoredOrder:
    order = call.shop.orders.get(call.args["id"])
    if order is None:
        raise RestError(status, code, message)
    return order


def _matches(order: StoredOrder, term: str) -> bool:
    """One substring of an address or of a line's name, or the id. Not SKUs, notes, or a plugin's order number."""
    texts = [" ".join(order.billing.values()), " ".join(order.shipping.values()), order.transaction_id]
    texts += [line.name for line in order.lines] + [line.code for line in order.coupon_lines]
    return term == str(order.id) or any(term in fold(text) for text in texts)


def filter_orders(call: RestRequest, records: Iterable[OrderLike]) -> list[OrderLike]:
    args = call.args
    if "any" in (statuses := args.get("status") or ["any"]):
        orders = [order for order in records if order.status not in ("checkout-draft", "auto-draft", "trash")]
    else:
        orders = [order for order in records if order.status in statuses]
    if args.get("parent"):
        orders = [order for order in orders if order.parent_id in args["parent"]]
    if args.get("created_via"):
        orders = [order for order in orders if order.created_via in args["created_via"]]
    if "customer" in args:
        orders = [order for order in orders if order.customer_id == args["customer"]]
    if args.get("product"):
        orders = [order for order in orders if any(line.product_id == args["product"] for line in order.items)]
    if term := fold(args.get("search", "").strip(" \t\n")):
        orders = [order for order in orders if _matches(order, term)]
    return select(call, orders)


@routes.on("GET", "/orders", ORDER_FILTERS)
def list_orders(call: RestRequest) -> RestReply:
    reply = page_of(call, filter_orders(call, call.shop.orders.values()), order_shape)
    # Past the last page, orders alone among the collections report a total of 0.
    return reply if reply.body else page_of(call, [], order_shape)


@routes.on("POST", "/orders", ORDER_FIELDS)
def create_order(call: RestRequest) -> RestReply:
    """A bad coupon is refused only once the order is saved, which leaves a draft behind."""
    order = new_order(call.shop, call.args.get("created_via") or "rest-api")
    try:
        return created(order_shape(call, write_order(call, order)))
    except RestError as refusal:
        if draft := call.shop.orders.get(order.id):
            draft.status, refusal.body["data"]["new_draft_order_id"] = "checkout-draft", draft.id
        raise


@routes.on("GET", "/orders/{id}")
def get_order(call: RestRequest) -> Json:
    """A subscription answers here too, shaped like an order."""
    subscription = call.shop.subscriptions.get(call.args["id"]) if "subscriptions" in call.shop.extensions else None
    return order_shape(call, subscription or find_order(call))


@routes.on(EDIT, "/orders/{id}", ORDER_FIELDS)
def update_order(call: RestRequest) -> Json:
    return order_shape(call, write_order(call, find_order(call, message="ID is invalid.", status=400)))


@routes.on("DELETE", "/orders/{id}", {"force": BOOLEAN})
def delete_order(call: RestRequest) -> Json:
    """Nothing is restocked, and the reply shows the status that the order had. For good, its children go too."""
    order = find_order(call)
    before = order_shape(call, order)
    if call.args.get("force"):
        for each in call.shop.orders_where(lambda each: order.id in (each.id, each.parent_id)):
            del call.shop.orders[each.id]
    else:
        refuse_second_trashing(order.status, "shop_order")
        order.status, order.modified = "trash", call.shop.now
    return before


@routes.on(EDIT, "/orders/batch")
def batch_orders(call: RestRequest) -> object:
    return run_batch(call, create_order, update_order, delete_order)


@routes.on("GET", "/orders/statuses", access="public")
def list_statuses(call: RestRequest) -> list[Json]:
    return [{"slug": slug, "name": name} for slug, name in ORDER_STATUSES.items()]


@routes.on("GET", "/reports/orders/totals")
def count_by_status(call: RestRequest) -> list[Json]:
    counts = Counter(order.status for order in call.shop.orders.values())
    return [{"slug": slug, "name": name, "total": counts[slug]} for slug, name in ORDER_STATUSES.items()]
