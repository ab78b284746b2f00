"""Reading what a forgotten coupon is worth on an order, and saying why it is worth nothing."""

import asyncio
from collections.abc import Mapping

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.coupon_terms import validity_text
from woo_assist.shop.discounts import Bought, CouponRefusal, Discount, forgotten_discount
from woo_assist.woo.coupons import COUPONS, Coupon, CouponUses, fetch_coupon
from woo_assist.woo.orders import LineItem, Order
from woo_assist.woo.products import PRODUCTS, Product, fetch_products, only
from woo_assist.woo.records import Record

_REFUSALS: dict[CouponRefusal, str] = {
    "on_the_order": "the order has it already",
    "unpublished": "it is not published",
    "expired": "it had expired when the order was placed (it was valid {valid})",
    "used_up": "it is used up",
    "used_by_buyer": "this buyer has used it as often as it allows",
    "for_someone_else": "it is only for another email address",
    "not_combinable": "it cannot be combined with the coupon that the order has",
    "minimum_spend": "it needs a minimum spend of {minimum}",
    "maximum_spend": "it allows a maximum spend of {maximum}",
    "other_products": "it is not for the products on the order",
    "sale_items": "it is not for items on sale, and these were bought for less than today's regular price",
    "unknown_kind": "it is of a kind that a plugin works out",
}


class _CategoryParent(Record):
    id: int
    parent: int = 0


async def read_discount(code: str, order: Order, context: ToolContext) -> Discount:
    """Raises `ToolError` if the store has no such code, or its amounts are in another currency than the order's."""
    reader = context.reader
    ids = sorted({id for line in order.line_items for id in (line.product_id, line.variation_id)} - {0})
    (coupon, *others), products = await asyncio.gather(
        asyncio.gather(*(fetch_coupon(reader, each) for each in (code, *(x.code for x in order.coupon_lines)))),
        fetch_products(reader, ids),
    )
    if not coupon:
        raise ToolError(f"The store has no coupon “{code}”.", Failure.NOT_FOUND)
    has_amounts = coupon.discount_type != "percent" or coupon.minimum_amount or coupon.maximum_amount
    if has_amounts and order.currency != context.store.currency.code:
        raise ToolError(f"Order #{order.number} is in {order.currency}, and the coupon's amounts are not.")
    used_by, categories = await asyncio.gather(_uses(coupon, context), _categories(coupon, products, context))
    goods = [_bought(line, order, products, categories, context) for line in order.line_items]
    return forgotten_discount(coupon, order, goods, used_by, [each for each in others if each])


def refusal_text(discount: Discount, context: ToolContext) -> str:
    """To follow "does not apply: ". Empty if it does."""
    coupon, money = discount.coupon, context.store.currency.text
    values = {"minimum": money(coupon.minimum_amount), "maximum": money(coupon.maximum_amount)}
    valid = validity_text(coupon.date_expires_gmt, context)
    return _REFUSALS[discount.refusal].format(**values, valid=valid) if discount.refusal else ""


def _bought(
    line: LineItem,
    order: Order,
    products: Mapping[int, Product],
    categories: Mapping[int, frozenset[int]],
    context: ToolContext,
) -> Bought:
    """An order does not say whether an item was on sale, so its price is compared with today's regular one."""
    price, product = order.as_priced(line.subtotal, line.subtotal_tax), products.get(line.goods_id)
    regular = product.regular_price if product and order.currency == context.store.currency.code else None
    was_on_sale = regular is not None and (regular * line.quantity - price) * 100 > 1 + line.quantity
    return Bought(line, price, categories.get(line.product_id, frozenset()), was_on_sale)


async def _uses(coupon: Coupon, context: ToolContext) -> tuple[str, ...]:
    uses = await context.reader.one(CouponUses, f"{COUPONS}/{coupon.id}") if coupon.usage_limit_per_user else None
    return uses.used_by if uses else ()


async def _categories(
    coupon: Coupon, products: Mapping[int, Product], context: ToolContext
) -> dict[int, frozenset[int]]:
    """By product, with their ancestors. A request for each level of the tree, if the coupon names any category."""
    found = {id: {category.id for category in product.categories} for id, product in products.items()}
    asked = {0}
    while (coupon.product_categories or coupon.excluded_product_categories) and (
        new := set[int]().union(*found.values()) - asked
    ):
        asked |= new
        for category in await context.reader.rows(_CategoryParent, f"{PRODUCTS}/categories", only(sorted(new))):
            for own in (own for own in found.values() if category.id in own):
                own.add(category.parent)
    return {id: frozenset(own - {0}) for id, own in found.items()}
