"""As much of the Store API as the block checkout needs to place an order, and to mangle a name on the way."""

import re
from uuid import uuid4

from woo_assist.demo.rest.params import INTEGER, STRING, address
from woo_assist.demo.rest.routing import RestReply, RestRequest, Routes
from woo_assist.demo.shop import lifecycle, totals
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.gateways import GATEWAYS
from woo_assist.demo.shop.records import BILLING_FIELDS, SHIPPING_FIELDS, Address, Json
from woo_assist.demo.shop.text import filter_html

routes = Routes("/wc/store/v1")
_ADDRESSES = {"billing_address": address(BILLING_FIELDS), "shipping_address": address(SHIPPING_FIELDS)}


def _cart(call: RestRequest) -> dict[int, int]:
    if "cart-token" not in call.headers:
        raise RestError(401, "woocommerce_rest_missing_nonce", "Missing the Nonce header.")
    return call.shop.carts.setdefault(call.headers["cart-token"], {})


def _typeset(text: str) -> str:
    return re.sub(r"(?<=\w)'", "&#8217;", text.replace("&", "&#038;"))


def _saved(given: Address, fields: Address) -> Address:
    return {name: filter_html(given.get(name, "")).replace("&#038;", "&amp;") for name in fields}


@routes.on("GET", "/cart", access="public")
def open_cart(call: RestRequest) -> RestReply:
    return RestReply({}, headers={"Cart-Token": uuid4().hex})


@routes.on("POST", "/cart/add-item", {"id": INTEGER | {"required": True}, "quantity": INTEGER}, access="public")
def add_item(call: RestRequest) -> RestReply:
    if call.args["id"] not in call.shop.products:
        raise RestError(400, "woocommerce_rest_cart_invalid_product", "This product cannot be added to the cart.")
    _cart(call)[call.args["id"]] = call.args.get("quantity", 1)
    return RestReply({}, 201)


@routes.on("POST", "/cart/update-customer", _ADDRESSES, access="public")
def update_customer(call: RestRequest) -> Json:
    """Addresses come back typeset as HTML. The checkout's form then holds that, and sends it with the order."""
    return {kind: {name: _typeset(text) for name, text in call.args.get(kind, {}).items()} for kind in _ADDRESSES}


@routes.on("POST", "/checkout", _ADDRESSES | {"payment_method": STRING}, access="public")
def check_out(call: RestRequest) -> Json:
    shop, args, cart = call.shop, call.args, _cart(call)
    if not cart or args.get("payment_method") not in GATEWAYS:
        raise RestError(400, "woocommerce_rest_checkout_invalid", "The cart is empty, or has no payment method.")
    order = lifecycle.new_order(shop, "store-api")
    order.billing = _saved(args.get("billing_address", {}), order.billing)
    order.shipping = _saved(args.get("shipping_address", {}), order.shipping)
    order.payment_method, order.payment_method_title = args["payment_method"], GATEWAYS[args["payment_method"]].title
    order.items = [lifecycle.new_line(shop, shop.products[id_], quantity) for id_, quantity in cart.items()]
    cart.clear()
    totals.recalculate(shop, order)
    shop.orders[order.id] = order
    lifecycle.set_status(shop, order, "on-hold" if order.payment_method in ("bacs", "cheque") else "processing")
    return {"order_id": order.id, "status": order.status, "order_key": order.key}
