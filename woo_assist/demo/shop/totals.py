"""An order's discounts, tax and total, always worked out from today's settings."""

from copy import copy
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal

from woo_assist.demo.shop.catalog import product_on
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import (
    ZERO,
    Line,
    StoredCoupon,
    StoredCouponLine,
    StoredOrder,
    StoredProduct,
    StoredTaxRate,
    TaxLine,
)
from woo_assist.demo.shop.state import Shop


def recalculate(shop: Shop, order: StoredOrder) -> None:
    """Tax the order again, paid or not. This is what makes an address edit move a paid order's total."""
    rates = _rates_for(shop, order)
    for line in order.items:
        product = product_on(shop, line)
        _tax(shop, line, rates if product is None or product.tax_status == "taxable" else [])
    for line in order.fee_lines:
        _tax(shop, line, rates if line.taxable else [])
    for line in order.shipping_lines:
        _tax(shop, line, [rate for rate in rates if rate.shipping])
    known = {line.rate.id: line.id for line in order.tax_lines}
    order.tax_lines = [
        TaxLine(id=known.get(rate.id) or shop.next_id("line"), rate=copy(rate))
        for rate in rates
        if any(rate.id in line.taxes for line in order.lines)
    ]
    order.total = sum((shop.rounded(line.total) for line in order.lines), order.tax)


def without_tax(shop: Shop, product: StoredProduct, price: Decimal) -> Decimal:
    """A line's amounts are net, to six places, also where prices include the tax of the shop's own address."""
    if not shop.prices_include_tax or product.tax_status != "taxable":
        return price
    return _net(shop, price, _rates_at(shop, *_home(shop)))


def _net(shop: Shop, gross: Decimal, rates: list[StoredTaxRate]) -> Decimal:
    return shop.rounded(gross * 100 / sum((rate.rate for rate in rates), Decimal(100)), 6)


def _home(shop: Shop) -> tuple[str, str]:
    country, _, state = shop.option("default_country").partition(":")
    return country, state


def _rates_for(shop: Shop, order: StoredOrder) -> list[StoredTaxRate]:
    address = order.shipping if order.shipping["country"] else order.billing
    if not address["country"] or any(line.method_id == "local_pickup" for line in order.shipping_lines):
        return _rates_at(shop, *_home(shop))
    return _rates_at(shop, address["country"].upper(), address["state"].upper())


def _rates_at(shop: Shop, country: str, state: str) -> list[StoredTaxRate]:
    if shop.option("calc_taxes") != "yes":
        return []
    by_priority: dict[int, StoredTaxRate] = {}
    for rate in sorted(shop.tax_rates.values(), key=lambda rate: (rate.priority, not rate.country, not rate.state)):
        if rate.country in ("", country) and rate.state in ("", state):
            by_priority.setdefault(rate.priority, rate)
    return list(by_priority.values())


def _tax(shop: Shop, line: Line, rates: list[StoredTaxRate]) -> None:
    def taxes(amount: Decimal) -> dict[int, Decimal]:
        cent, half = Decimal(1).scaleb(-shop.decimals), ROUND_HALF_DOWN if shop.prices_include_tax else ROUND_HALF_UP
        return {rate.id: shop.rounded(amount * rate.rate / 100, 6).quantize(cent, half) for rate in rates}

    line.taxes, line.subtotal_taxes = taxes(line.total), taxes(line.subtotal)


def apply_coupons(shop: Shop, order: StoredOrder, codes: list[str]) -> None:
    """Replace the order's coupons. One that it has already is checked only once the old discounts are gone."""
    codes = [code.lower() for code in codes]
    for code in codes:
        if code not in (line.code for line in order.coupon_lines):
            _usable_coupon(shop, order, code)
    for line in order.items:
        line.total = line.subtotal
    order.coupon_lines = []
    recalculate(shop, order)
    coupons = [_usable_coupon(shop, order, code) for code in codes]
    order.coupon_lines = [
        StoredCouponLine(
            id=shop.next_id("line"),
            coupon_id=coupon.id,
            code=coupon.code,
            discount_type=coupon.discount_type,
            nominal_amount=coupon.amount,
            discount=_discount(shop, order, coupon),
        )
        for coupon in coupons
    ]
    recalculate(shop, order)


def _usable_coupon(shop: Shop, order: StoredOrder, code: str) -> StoredCoupon:
    def refuse(reason: str) -> RestError:
        return RestError(400, "woocommerce_rest_invalid_coupon", reason.format(f"&quot;{code}&quot;"))

    coupon = next((c for c in shop.coupons.values() if c.code == code and c.status == "publish"), None)
    if coupon is None:
        raise refuse("Coupon {} cannot be applied because it does not exist.")
    if coupon.usage_limit and len(coupon.used_by) >= coupon.usage_limit:
        raise refuse("Usage limit for coupon {} has been reached.")
    if coupon.expires and shop.now > coupon.expires:
        raise refuse("Coupon {} has expired.")
    if sum(line.subtotal for line in order.items) < coupon.minimum_amount:
        raise refuse(f"The minimum spend for coupon {{}} is {shop.money(coupon.minimum_amount)}.")
    return coupon


def _discount(shop: Shop, order: StoredOrder, coupon: StoredCoupon) -> Decimal:
    lines = [
        line
        for line in order.items
        if line.product_id in (coupon.product_ids or [line.product_id])
        and line.product_id not in coupon.excluded_product_ids
    ]
    before, given, units_left = sum(line.total for line in lines), ZERO, sum(line.quantity for line in lines)
    for line in sorted(lines, key=lambda line: line.total / (line.quantity or 1)):
        # Where prices include tax, the discount comes off the price with tax.
        rates = _rates_for(shop, order) if order.prices_include_tax and line.taxes else []
        if coupon.discount_type in ("percent", "recurring_percent"):
            share = (line.subtotal + (line.subtotal_tax if rates else 0)) * coupon.amount / 100
        elif coupon.discount_type == "fixed_product":
            share = coupon.amount * line.quantity
        else:
            share = (coupon.amount - given) * line.quantity / (units_left or 1)
        share = min(shop.rounded(share), line.total + (line.tax if rates else 0))
        line.total -= min(_net(shop, share, rates) if rates else share, line.total)
        given += share
        units_left -= line.quantity
    return before - sum((line.total for line in lines), ZERO)
