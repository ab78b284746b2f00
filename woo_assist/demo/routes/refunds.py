"""Refunds. Here amounts are positive; on the order itself they are negative."""

from woo_assist.demo.rest.dates import date_fields
from woo_assist.demo.rest.params import BOOLEAN, OBJECTS, STRING
from woo_assist.demo.rest.replies import LISTING, PAGING, created, links, page_of, require_force, select
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.routes.order_shapes import item_shape, money, shipping_shape, tax_line_shape
from woo_assist.demo.routes.orders import find_order
from woo_assist.demo.shop import lifecycle
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import ZERO, Json, Line, StoredOrder, StoredRefund
from woo_assist.demo.shop.state import Shop
from woo_assist.demo.shop.text import as_decimal, as_int

routes = Routes("/wc/v3")
_ON = BOOLEAN | {"default": True}
_FIELDS = {"amount": STRING, "reason": STRING, "line_items": OBJECTS, "api_refund": _ON, "api_restock": _ON}


def _order(call: RestRequest) -> StoredOrder:
    return find_order(call, "woocommerce_rest_invalid_order_id", "Invalid order ID.")


def _shape(call: RestRequest, found: tuple[StoredOrder, StoredRefund]) -> Json:
    shop, (order, refund) = call.shop, found
    return {
        "id": refund.id,
        **date_fields(shop, created=refund.created),
        "amount": money(call, refund.amount),
        "reason": refund.reason,
        "refunded_by": 1,
        "refunded_payment": refund.through_gateway,
        "meta_data": [{"id": refund.id, "key": "_refund_type", "value": "full" if refund.full else "partial"}],
        "line_items": [item_shape(call, line) for line in refund.items],
        "shipping_lines": [shipping_shape(call, line) for line in refund.shipping_lines],
        "tax_lines": [
            tax_line_shape(call, line, refund.items, refund.shipping_lines) for line in order.tax_lines if refund.tax
        ],
        "fee_lines": [],
        **links(call, f"orders/{order.id}/refunds", refund.id),
    }


@routes.on("GET", "/refunds", LISTING)
def list_all_refunds(call: RestRequest) -> RestReply:
    """`parent` is ignored."""
    orders = {refund.id: order for order in call.shop.orders.values() for refund in order.refunds}
    refunds = select(call, (refund for order in call.shop.orders.values() for refund in order.refunds))
    found = [(orders[refund.id], refund) for refund in refunds]
    return page_of(call, found, lambda call, pair: _shape(call, pair) | {"parent_id": pair[0].id})


@routes.on("GET", "/orders/{id}/refunds", PAGING)
def list_refunds(call: RestRequest) -> RestReply:
    """An order that does not exist simply has none."""
    order = call.shop.orders.get(call.args["id"])
    return page_of(call, [(order, refund) for refund in order.refunds] if order else [], _shape)


@routes.on("GET", "/orders/{id}/refunds/{refund_id}")
def get_refund(call: RestRequest) -> Json:
    order = _order(call)
    for refund in order.refunds:
        if refund.id == call.args["refund_id"]:
            return _shape(call, (order, refund))
    raise RestError(404, "woocommerce_rest_shop_order_refund_invalid_id", "Invalid ID.")


def _refunded_line(shop: Shop, line: Line, given: Json) -> Line:
    taxes = {as_int(tax.get("id")): as_decimal(tax.get("refund_total")) for tax in given.get("refund_tax", [])}
    return lifecycle.refund_line(
        shop, line, as_int(given.get("quantity")), as_decimal(given.get("refund_total")), taxes
    )


@routes.on("POST", "/orders/{id}/refunds", _FIELDS)
def create_refund(call: RestRequest) -> RestReply:
    shop, args, order = call.shop, call.args, _order(call)
    asked = {as_int(given.get("id")): given for given in args.get("line_items", [])}
    lines = [line for line in order.items if line.id in asked]
    items = [_refunded_line(shop, line, asked[line.id]) for line in lines]
    shipping = [_refunded_line(shop, line, asked[line.id]) for line in order.shipping_lines if line.id in asked]
    amount = as_decimal(args.get("amount")) or -sum((line.total + line.tax for line in items + shipping), ZERO)
    refund = lifecycle.refund(
        shop, order, amount, args.get("reason", ""), through_gateway=args["api_refund"], items=items
    )
    refund.shipping_lines = shipping
    if args["api_restock"]:
        for line, item in zip(lines, items, strict=True):
            lifecycle.restock_refunded(shop, line, -item.quantity)
    return created(_shape(call, (order, refund)))


@routes.on("DELETE", "/orders/{id}/refunds/{refund_id}", {"force": BOOLEAN})
def delete_refund(call: RestRequest) -> Json:
    """As a gateway does with one that has failed."""
    require_force(call, "Refunds")
    before, order = get_refund(call), _order(call)
    order.refunds = [refund for refund in order.refunds if refund.id != before["id"]]
    return dict(before)
