"""The part of the catalog for products, coupons and sales."""

from woo_assist.agent.values import Family
from woo_assist.tools.analytics.cards import AnalyticsCard, resolve_reports
from woo_assist.tools.analytics.reads import AnalyticsOrders, AnalyticsProducts
from woo_assist.tools.cards.base import Card, Resolver
from woo_assist.tools.coupons import operation as coupon_operation
from woo_assist.tools.coupons.cards import CouponCard, resolve_coupons
from woo_assist.tools.coupons.create import CouponsCreate
from woo_assist.tools.coupons.reads import CouponsList
from woo_assist.tools.definition import ReadDefinition, WriteDefinition
from woo_assist.tools.operations.protocol import Operation
from woo_assist.tools.products import operation as product_operation
from woo_assist.tools.products.cards import ProductCard, VariationCard, resolve_items
from woo_assist.tools.products.reads import ProductsGet, ProductsList, ProductVariationsList
from woo_assist.tools.products.writes import (
    ProductsBulkUpdate,
    ProductsUpdate,
    ProductVariationsBulkUpdate,
    ProductVariationsUpdate,
)

READS: tuple[type[ReadDefinition], ...] = (
    ProductsList,
    ProductsGet,
    ProductVariationsList,
    CouponsList,
    AnalyticsOrders,
    AnalyticsProducts,
)
WRITES: tuple[type[WriteDefinition], ...] = (
    ProductsUpdate,
    ProductsBulkUpdate,
    ProductVariationsUpdate,
    ProductVariationsBulkUpdate,
    CouponsCreate,
)
OPERATIONS: dict[str, Operation] = {
    product_operation.OPERATION: product_operation.ProductUpdate(),
    coupon_operation.OPERATION: coupon_operation.CouponCreate(),
}
RESOLVERS: dict[Family, Resolver] = {
    "product": resolve_items,
    "variation": resolve_items,
    "coupon": resolve_coupons,
    "analytics": resolve_reports,
}
CARDS: dict[Family, type[Card]] = {
    "product": ProductCard,
    "variation": VariationCard,
    "coupon": CouponCard,
    "analytics": AnalyticsCard,
}
