"""Orders and their lines as they go over the wire."""

from collections.abc import Iterable
from decimal import Decimal

from woo_assist.demo.rest.dates import date_fields
from woo_assist.demo.rest.replies import links, meta_shape, number
from woo_assist.demo.rest.routing import RestRequest
from woo_assist.demo.routes.site import currency_symbol
from woo_assist.demo.shop.catalog import product_on, sku_of
from woo_assist.demo.shop.lifecycle import needs_processing
from woo_assist.demo.shop.records import (
    ZERO,
    Json,
    Line,
    StoredCouponLine,
    StoredOrder,
    StoredRefund,
    TaxLine,
    meta_value,
)
from woo_assist.demo.shop.state import WOOCOMMERCE_VERSION
from woo_assist.demo.shop.text import as_int


def money(call: RestRequest, amount: Decimal) -> str:
    """To as many places as `dp` asks for."""
    return call.shop.money(amount, as_int(call.args["dp"]) if "dp" in call.args else None)


def _sum(call: RestRequest, amounts: Iterable[Decimal]) -> str:
    return money(call, sum(amounts, ZERO))


def order_shape(call: RestRequest, order: StoredOrder) -> Json:
    shop = call.shop
    return {
        "id": order.id,
        "parent_id": order.parent_id,
        "number": order.number,
        "status": order.status,
        "currency": order.currency,
        "currency_symbol": currency_symbol(order.currency),
        "version": WOOCOMMERCE_VERSION,
        "prices_include_tax": order.prices_include_tax,
        **date_fields(shop, created=order.created, modified=order.modified, completed=order.completed, paid=order.paid),
        "discount_total": _sum(call, (line.subtotal - line.total for line in order.items)),
        "discount_tax": _sum(call, (line.subtotal_tax - line.tax for line in order.items)),
        "shipping_total": money(call, order.shipping_total),
        "shipping_tax": _sum(call, (line.tax for line in order.shipping_lines)),
        "cart_tax": _sum(call, (line.tax for line in order.items + order.fee_lines)),
        "total": money(call, order.total),
        "total_tax": money(call, order.tax),
        "customer_id": order.customer_id,
        "order_key": order.key,
        "billing": dict(order.billing),
        "shipping": order.shipping | _added_to_shipping(order),
        "payment_method": order.payment_method,
        "payment_method_title": order.payment_method_title,
        "transaction_id": order.transaction_id,
        "customer_ip_address": order.ip_address,
        "customer_user_agent": "",
        "created_via": order.created_via,
        "customer_note": order.customer_note,
        "cart_hash": "",
        "meta_data": meta_shape(order.meta),
        "line_items": [item_shape(call, line) for line in order.items],
        "tax_lines": [
            tax_line_shape(call, line, order.items + order.fee_lines, order.shipping_lines) for line in order.tax_lines
        ],
        "shipping_lines": [shipping_shape(call, line) for line in order.shipping_lines],
        "fee_lines": [{"name": line.name, "tax_class": "", **_charge_shape(call, line)} for line in order.fee_lines],
        "coupon_lines": [_coupon_line_shape(call, line) for line in order.coupon_lines],
        "refunds": [_refund_summary(call, refund) for refund in order.refunds],
        "payment_url": f"{call.home}/checkout/order-pay/{order.id}/?pay_for_order=true&key={order.key}",
        "is_editable": order.status in ("pending", "on-hold", "auto-draft"),
        "needs_payment": order.needs_payment,
        "needs_processing": needs_processing(shop, order),
        **({"gift_cards": order.gift_cards} if order.gift_cards else {}),
        **links(call, "orders", order.id),
    }


def _added_to_shipping(order: StoredOrder) -> Json:
    """As the plugin for Brazilian checkout fields does, though only on orders that have them."""
    values = {name: meta_value(order.meta, f"_shipping_{name}") for name in ("number", "neighborhood")}
    return {name: value for name, value in values.items() if value is not None}


def item_shape(call: RestRequest, line: Line) -> Json:
    shop = call.shop
    product = product_on(shop, line)
    parent = shop.products.get(line.product_id)
    return {
        "id": line.id,
        "name": line.name,
        "product_id": line.product_id if parent else 0,
        "variation_id": line.variation_id if product else 0,
        "quantity": line.quantity,
        "tax_class": "",
        "subtotal": money(call, line.subtotal),
        "subtotal_tax": money(call, line.subtotal_tax),
        "total": money(call, line.total),
        "total_tax": money(call, line.tax),
        "taxes": _taxes_shape(call, line),
        "meta_data": [
            entry | {"display_key": _label(entry["key"]), "display_value": entry["value"]}
            for entry in meta_shape(line.meta)
        ],
        "sku": sku_of(shop, product) if product else None,
        "global_unique_id": "" if product else None,
        "price": number(line.total / line.quantity) if line.quantity else 0,
        "image": {"id": 0 if line.variation_id else "", "src": ""},
        "parent_name": parent.name if parent and line.variation_id else None,
    }


def _label(key: str) -> str:
    return key if key.startswith("_") else key.replace("-", " ").capitalize()


def _taxes_shape(call: RestRequest, line: Line) -> list[Json]:
    return [
        {"id": rate_id, "total": money(call, tax), "subtotal": money(call, line.subtotal_taxes[rate_id])}
        for rate_id, tax in line.taxes.items()
    ]


def _charge_shape(call: RestRequest, line: Line) -> Json:
    return {
        "id": line.id,
        "total": money(call, line.total),
        "total_tax": money(call, line.tax),
        "taxes": [tax | {"subtotal": ""} for tax in _taxes_shape(call, line)],
        "tax_status": "taxable" if line.taxable else "none",
        "meta_data": meta_shape(line.meta),
    }


def shipping_shape(call: RestRequest, line: Line) -> Json:
    return {"method_title": line.name, "method_id": line.method_id, "instance_id": "", **_charge_shape(call, line)}


def tax_line_shape(call: RestRequest, tax_line: TaxLine, goods: list[Line], shipping: list[Line]) -> Json:
    rate = tax_line.rate
    return {
        "id": tax_line.id,
        "rate_code": "-".join(filter(None, [rate.country, rate.state, rate.name or "TAX", str(rate.priority)])).upper(),
        "rate_id": rate.id,
        "label": rate.name or "Tax",
        "compound": False,
        "tax_total": _sum(call, (line.taxes.get(rate.id, ZERO) for line in goods)),
        "shipping_tax_total": _sum(call, (line.taxes.get(rate.id, ZERO) for line in shipping)),
        "rate_percent": number(rate.rate),
        "meta_data": [],
    }


def _coupon_line_shape(call: RestRequest, line: StoredCouponLine) -> Json:
    return {
        "id": line.id,
        "code": line.code,
        "discount": money(call, line.discount),
        "discount_tax": "0",
        "meta_data": [],
        "discount_type": line.discount_type,
        "nominal_amount": number(line.nominal_amount),
        "free_shipping": False,
    }


def _refund_summary(call: RestRequest, refund: StoredRefund) -> Json:
    return {
        "id": refund.id,
        "reason": refund.reason,
        "total": money(call, -refund.amount),
        "total_tax": money(call, refund.tax),
    }
