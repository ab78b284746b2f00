"""What a coupon would have taken off an order that was placed without it, by the checkout's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from woo_assist.woo.coupons import Coupon
from woo_assist.woo.orders import LineItem, Order

CouponRefusal = Literal[
    "on_the_order",
    "unpublished",
    "expired",
    "used_up",
    "used_by_buyer",
    "for_someone_else",
    "not_combinable",
    "minimum_spend",
    "maximum_spend",
    "other_products",
    "sale_items",
    "unknown_kind",
]


@dataclass(frozen=True)
class Bought:
    """A line, with what a coupon asks of its product."""

    line: LineItem
    price: Decimal
    """Of the whole line before coupons, as the buyer saw it."""
    categories: frozenset[int]
    """With their ancestors."""
    was_on_sale: bool

    @property
    def unit_price(self) -> Decimal:
        return self.price / self.line.quantity

    def is_among(self, products: Sequence[int], categories: Sequence[int]) -> bool:
        return bool({self.line.product_id, self.line.variation_id} & set(products) or self.categories & set(categories))


@dataclass(frozen=True)
class Discount:
    coupon: Coupon
    by_line: dict[int, Decimal] = field(default_factory=dict)
    """As the buyer saw prices, so with tax only where they include it. Not rounded."""
    refusal: CouponRefusal | None = None


def forgotten_discount(
    coupon: Coupon, order: Order, goods: Sequence[Bought], used_by: Sequence[str], others: Sequence[Coupon]
) -> Discount:
    """`used_by` has an entry for each use of the coupon, and `others` are the coupons that the order has."""
    goods = [each for each in goods if each.line.quantity > 0]
    buyer = {order.billing.email.lower(), str(order.customer_id or "")} - {""}
    spent = sum((each.price for each in goods), Decimal())
    is_for_cart = coupon.discount_type == "fixed_cart"
    wanted = [each for each in goods if _is_wanted(coupon, each)]
    barred = [each for each in goods if each.is_among(coupon.excluded_product_ids, coupon.excluded_product_categories)]
    reduced = [each for each in goods if coupon.exclude_sale_items and each.was_on_sale]
    eligible = [each for each in wanted if each not in barred]
    # With both lists, the cart needs something from each, and then either list makes an item eligible.
    lists = (coupon.product_ids, ()), ((), coupon.product_categories)
    lacks_one = any(any(one) and not any(each.is_among(*one) for each in goods) for one in lists)
    holds: dict[CouponRefusal, object] = {
        "on_the_order": any(line.code.casefold() == coupon.code.casefold() for line in order.coupon_lines),
        "unpublished": coupon.status != "publish",
        "expired": coupon.is_expired(order.date_created_gmt),
        "used_up": coupon.is_used_up,
        "used_by_buyer": 0 < (coupon.usage_limit_per_user or 0) <= sum(use.lower() in buyer for use in used_by),
        "for_someone_else": not coupon.allows(order.billing.email),
        "not_combinable": order.coupon_lines and any(each.individual_use for each in (coupon, *others)),
        "minimum_spend": spent < coupon.minimum_amount,
        "maximum_spend": 0 < coupon.maximum_amount < spent,
        "other_products": lacks_one or (barred if is_for_cart else not eligible),
        "sale_items": reduced if is_for_cart else all(each in reduced for each in eligible),
        "unknown_kind": coupon.discount_type not in ("fixed_cart", "fixed_product", "percent"),
    }
    if refusal := next((refusal for refusal, is_so in holds.items() if is_so), None):
        return Discount(coupon, refusal=refusal)
    if is_for_cart:
        return Discount(coupon, _off_the_cart(coupon.amount, goods))
    return Discount(coupon, _off_each(coupon, [each for each in eligible if each not in reduced]))


def _is_wanted(coupon: Coupon, bought: Bought) -> bool:
    lists = coupon.product_ids, coupon.product_categories
    return not any(lists) or bought.is_among(*lists)


def _off_the_cart(amount: Decimal, goods: Sequence[Bought]) -> dict[int, Decimal]:
    """The same off each unit. What a cheap one cannot take goes to the others."""
    by_line, units = {}, sum(each.line.quantity for each in goods)
    for each in sorted(goods, key=lambda each: each.unit_price):
        by_line[each.line.id] = taken = max(min(amount * each.line.quantity / units, each.price), Decimal())
        amount, units = amount - taken, units - each.line.quantity
    return by_line


def _off_each(coupon: Coupon, goods: Sequence[Bought]) -> dict[int, Decimal]:
    """A limit on the number of items serves the dearest first."""
    by_line, left = {}, Decimal(coupon.limit_usage_to_x_items or "Infinity")
    for each in sorted(goods, key=lambda each: -each.unit_price):
        units = min(each.line.quantity, left)
        off = each.unit_price * coupon.amount / 100 if coupon.discount_type == "percent" else coupon.amount
        by_line[each.line.id], left = max(min(off, each.unit_price), Decimal()) * units, left - units
    return by_line
