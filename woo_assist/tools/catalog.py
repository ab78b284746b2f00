"""The built-in catalog, in the order that a model is sent it."""

from woo_assist.tools.analytics.reads import AnalyticsOrders, AnalyticsProducts
from woo_assist.tools.cards.show import ShowCards
from woo_assist.tools.coupons.create import CouponsCreate
from woo_assist.tools.coupons.reads import CouponsList
from woo_assist.tools.customers.listing import CustomersList
from woo_assist.tools.definition import ReadDefinition, WriteDefinition
from woo_assist.tools.orders.get import OrdersGet
from woo_assist.tools.orders.listing import OrdersList
from woo_assist.tools.orders.notes import OrderNotesAdd
from woo_assist.tools.orders.resend import OrdersResendEmail
from woo_assist.tools.orders.update import OrdersBulkUpdate, OrdersUpdate
from woo_assist.tools.products.reads import ProductsGet, ProductsList, ProductVariationsList
from woo_assist.tools.products.writes import (
    ProductsBulkUpdate,
    ProductsUpdate,
    ProductVariationsBulkUpdate,
    ProductVariationsUpdate,
)

READS: tuple[type[ReadDefinition], ...] = (
    OrdersList,
    OrdersGet,
    CustomersList,
    ProductsList,
    ProductsGet,
    ProductVariationsList,
    CouponsList,
    AnalyticsOrders,
    AnalyticsProducts,
    ShowCards,
)
WRITES: tuple[type[WriteDefinition], ...] = (
    OrdersUpdate,
    OrdersBulkUpdate,
    OrderNotesAdd,
    OrdersResendEmail,
    ProductsUpdate,
    ProductsBulkUpdate,
    ProductVariationsUpdate,
    ProductVariationsBulkUpdate,
    CouponsCreate,
)
CATALOG = READS + WRITES
