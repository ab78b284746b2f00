"""Applying a request's fields to an order, with WooCommerce's side effects."""

from copy import deepcopy

from woo_assist.demo.rest.auth import ADMIN
from woo_assist.demo.rest.routing import RestRequest
from woo_assist.demo.shop import lifecycle, totals
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json, Line, StoredOrder
from woo_assist.demo.shop.state import SYSTEM_AUTHOR, Shop
from woo_assist.demo.shop.text import as_decimal, as_int, as_text, is_email

TEXT_FIELDS = ("currency", "customer_note", "payment_method", "payment_method_title", "transaction_id", "created_via")
# Naming any of these taxes the order afresh, whatever its status and whether or not the value changed.
_RECALCULATING = ("billing", "shipping", "line_items", "shipping_lines", "fee_lines", "coupon_lines")


def write_order(call: RestRequest, stored: StoredOrder) -> StoredOrder:
    """Works on a copy until nothing can be refused any more, so that a failed item of a batch changes nothing."""
    shop, args, order = call.shop, call.args, deepcopy(stored)
    _write_fields(shop, order, args)
    _write_lines(shop, order, args)
    if any(name in args for name in _RECALCULATING):
        totals.recalculate(shop, order)
    if "coupon_lines" in args:
        totals.apply_coupons(shop, order, [as_text(line.get("code")) for line in args["coupon_lines"]])
    shop.orders[order.id] = order
    lifecycle.count_coupons(shop, order)
    status = as_text(args.get("status") or order.status).removeprefix("wc-")
    lifecycle.set_status(shop, order, status, author=ADMIN if args.get("manual_update") else SYSTEM_AUTHOR)
    if args.get("set_paid") is True and (order.needs_payment or not args.get("id")):
        lifecycle.complete_payment(shop, order)
    return order


def _write_fields(shop: Shop, order: StoredOrder, args: Json) -> None:
    for name in TEXT_FIELDS:
        setattr(order, name, as_text(args.get(name, getattr(order, name))))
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


def _write_address_field(order: StoredOrder, key: str, value: object) -> bool:
    for prefix, address in (("_billing_", order.billing), ("_shipping_", order.shipping)):
        if key.startswith(prefix) and key.removeprefix(prefix) in address:
            if key == "_billing_email" and value and not is_email(as_text(value)):
                raise RestError(400, "order_invalid_billing_email", "Invalid billing email address")
            address[key.removeprefix(prefix)] = as_text(value)
            return True
    return False


def _write_lines(shop: Shop, order: StoredOrder, args: Json) -> None:
    kinds = {"line_items": order.items, "shipping_lines": order.shipping_lines, "fee_lines": order.fee_lines}
    for kind, lines in kinds.items():
        for given in args.get(kind, []):
            if given.get("id"):
                line = _existing_line(lines, as_int(given["id"]))
            else:
                line = _new_item(shop, given) if kind == "line_items" else Line(id=shop.next_id("line"), name="")
                lines.append(line)
            _write_line(shop, line, given)
            if line.quantity == 0:
                lines.remove(line)


def _existing_line(lines: list[Line], line_id: int) -> Line:
    for line in lines:
        if line.id == line_id:
            return line
    raise RestError(400, "woocommerce_rest_invalid_item_id", "Order item ID provided is not associated with order.")


def _new_item(shop: Shop, given: Json) -> Line:
    product_id = as_int(given.get("variation_id") or given.get("product_id"))
    if sku := given.get("sku"):
        product_id = next((product.id for product in shop.products.values() if product.sku == sku), 0)
    elif not product_id:
        raise RestError(400, "woocommerce_rest_required_product_reference", "Product ID or SKU is required.")
    if product_id not in shop.products:
        return Line(id=shop.next_id("line"), name="")
    return lifecycle.new_line(shop, shop.products[product_id], as_int(given.get("quantity", 1)))


def _write_line(shop: Shop, line: Line, given: Json) -> None:
    line.name = as_text(given.get("name", given.get("method_title", line.name)))
    line.method_id = as_text(given.get("method_id", line.method_id))
    line.quantity = as_int(given.get("quantity", line.quantity))
    line.taxable = given["tax_status"] == "taxable" if "tax_status" in given else line.taxable
    line.total = as_decimal(given.get("total", line.total))
    line.subtotal = max(as_decimal(given.get("subtotal", line.subtotal)), line.total)
    for entry in given.get("meta_data", []):
        shop.set_meta(line.meta, as_text(entry.get("key")), entry.get("value"))
