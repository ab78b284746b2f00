"""Applying a request's fields to an order, with WooCommerce's side effects."""

from copy import deepcopy
from typing import TypeVar

from woo_assist.demo.rest.auth import ADMIN
from woo_assist.demo.rest.routing import RestRequest
from woo_assist.demo.shop import catalog, lifecycle, totals
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, Line, StoredOrder, StoredProduct
from woo_assist.demo.shop.state import SYSTEM_AUTHOR, Shop
from woo_assist.demo.shop.text import as_decimal, as_int, as_text, is_email

TEXT_FIELDS = ("currency", "customer_note", "payment_method", "payment_method_title", "transaction_id")
# Naming any of these taxes the order again, whatever its status and whether or not the value changed.
_RECALCULATING = ("billing", "shipping", "line_items", "shipping_lines", "fee_lines", "coupon_lines")

OrderLike = TypeVar("OrderLike", bound=StoredOrder)


def write_order(call: RestRequest, stored: StoredOrder) -> StoredOrder:
    shop, args = call.shop, call.args
    order = shop.orders[stored.id] = draft_of(call, stored)
    write_coupons(call, order)
    lifecycle.count_coupons(shop, order)
    status = as_text(args.get("status") or order.status).removeprefix("wc-")
    lifecycle.set_status(shop, order, status, author=ADMIN if args.get("manual_update") else SYSTEM_AUTHOR)
    if args.get("set_paid") is True and (order.needs_payment or not args.get("id")):
        lifecycle.complete_payment(shop, order)
    return order


def write_coupons(call: RestRequest, order: StoredOrder) -> None:
    if "coupon_lines" in call.args:
        totals.apply_coupons(call.shop, order, [as_text(line.get("code")) for line in call.args["coupon_lines"]])


def draft_of(call: RestRequest, stored: OrderLike) -> OrderLike:
    """A copy with the request's fields and lines, to be saved if nothing is refused.

    WooCommerce saves lines, notes and stock as it goes, so the copy shares them: a 400 midway leaves them changed.
    """
    shop, args, order = call.shop, call.args, deepcopy(stored)
    order.items, order.notes = list(stored.items), stored.notes
    _write_fields(shop, order, args)
    for given in args.get("line_items", []):
        _write_item(shop, order, stored, given)
    for kind in ("shipping_lines", "fee_lines"):
        for given in args.get(kind, []):
            _write_charge(shop, getattr(order, kind), given)
    if any(name in args for name in _RECALCULATING):
        totals.recalculate(shop, order)
    return order


def _write_fields(shop: Shop, order: StoredOrder, args: Json) -> None:
    for name in TEXT_FIELDS:
        setattr(order, name, as_text(args.get(name, getattr(order, name))))
    order.parent_id = as_int(args.get("parent_id", order.parent_id))
    if "customer_id" in args:
        order.customer_id = as_int(args["customer_id"])
        if order.customer_id and order.customer_id not in shop.customers:
            raise RestError(400, "woocommerce_rest_invalid_customer_id", "Customer ID is invalid.")
    for kind in ("billing", "shipping"):
        for name, value in args.get(kind, {}).items():
            _write_address_field(order, f"_{kind}_{name}", value)
    for entry in args.get("meta_data", []):
        key, value = as_text(entry.get("key")), entry.get("value")
        # The meta keys under which addresses were once kept still set the real fields, and recalculate nothing.
        if not _write_address_field(order, key, value):
            shop.set_meta(order.meta, key, value)
    if account := shop.customers.get(order.customer_id):
        order.billing["email"] = order.billing["email"] or account.email


def _write_address_field(order: StoredOrder, key: str, value: object) -> bool:
    for prefix, address in (("_billing_", order.billing), ("_shipping_", order.shipping)):
        if key.startswith(prefix) and key.removeprefix(prefix) in address:
            if key == "_billing_email" and value and not is_email(as_text(value)):
                raise RestError(400, "order_invalid_billing_email", "Invalid billing email address")
            address[key.removeprefix(prefix)] = as_text(value)
            return True
    return False


def _write_item(shop: Shop, order: StoredOrder, stored: StoredOrder, given: Json) -> None:
    line = _existing_line(order.items, given) if given.get("id") else _new_item(shop, given)
    if given.get("id") and given.get("quantity") == 0:
        lifecycle.adjust_stock(shop, line, 0)
        order.items.remove(line)
        return
    if not given.get("id"):
        order.items.append(line)
    elif product := _product_named(shop, given):
        # Another product on the same line moves no stock and keeps the amounts.
        line.name = catalog.full_name(shop, product)
        line.product_id, line.variation_id = catalog.ids_on_a_line(product)
    _write_line(shop, line, given)
    if order.status in lifecycle.HOLDS_STOCK and (move := lifecycle.adjust_stock(shop, line, line.quantity)):
        shop.add_note(order, f"Adjusted stock: {move}", author=ADMIN)
        if not given.get("id"):
            stored.items.append(line)


def _write_charge(shop: Shop, lines: list[Line], given: Json) -> None:
    if not given.get("id"):
        lines.append(Line(id=shop.next_id("line"), name=""))
    line = _existing_line(lines, given) if given.get("id") else lines[-1]
    _write_line(shop, line, given)
    if line.quantity == 0:
        lines.remove(line)


def _existing_line(lines: list[Line], given: Json) -> Line:
    for line in lines:
        if line.id == as_int(given["id"]):
            return line
    raise RestError(400, "woocommerce_rest_invalid_item_id", "Order item ID provided is not associated with order.")


def _product_named(shop: Shop, given: Json) -> StoredProduct | None:
    if sku := given.get("sku"):
        return next((product for product in shop.products.values() if product.sku == sku), None)
    return shop.products.get(as_int(given.get("variation_id") or given.get("product_id")))


def _new_item(shop: Shop, given: Json) -> Line:
    if product := _product_named(shop, given):
        return lifecycle.new_line(shop, product, as_int(given.get("quantity", 1)))
    if not any(given.get(name) for name in ("sku", "variation_id", "product_id")):
        raise RestError(400, "woocommerce_rest_required_product_reference", "Product ID or SKU is required.")
    return Line(id=shop.next_id("line"), name="")


def _write_line(shop: Shop, line: Line, given: Json) -> None:
    line.name = as_text(given.get("name", given.get("method_title", line.name)))
    line.method_id = as_text(given.get("method_id", line.method_id))
    line.quantity = as_int(given.get("quantity", line.quantity))
    line.taxable = given["tax_status"] == "taxable" if "tax_status" in given else line.taxable
    line.total = as_decimal(given.get("total", line.total))
    line.subtotal = max(line.subtotal, line.total)
    line.subtotal = as_decimal(given.get("subtotal", line.subtotal))
    for entry in given.get("meta_data", []):
        shop.set_meta(line.meta, as_text(entry.get("key")), entry.get("value"))
