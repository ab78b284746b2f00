"""The built-in catalog, in the order that a model is sent it."""

from woo_assist.tools.analytics.reads import AnalyticsOrders, AnalyticsProducts
from woo_assist.tools.cards.show import ShowCards
from woo_assist.tools.coupons.create import CouponCreate, CouponsCreate
from woo_assist.tools.coupons.listing import CouponsList
from woo_assist.tools.customers.listing import CustomersList
from woo_assist.tools.definition import ReadDefinition, WriteDefinition
from woo_assist.tools.operations import Operation
from woo_assist.tools.orders.bulk_update import OrdersBulkUpdate
from woo_assist.tools.orders.get import OrdersGet
from woo_assist.tools.orders.listing import OrdersList
from woo_assist.tools.orders.notes import NoteAdding, OrderNotesAdd
from woo_assist.tools.orders.resend import EmailResending, OrdersResendEmail
from woo_assist.tools.orders.update import OrdersUpdate, OrderUpdate
from woo_assist.tools.products.get import ProductsGet
from woo_assist.tools.products.listing import ProductsList
from woo_assist.tools.products.update import (
    ProductsBulkUpdate,
    ProductsUpdate,
    ProductUpdate,
    ProductVariationsBulkUpdate,
    ProductVariationsUpdate,
)
from woo_assist.tools.products.variations import ProductVariationsList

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
OPERATIONS: dict[str, Operation] = {
    "order_update": OrderUpdate(),
    "order_note": NoteAdding(),
    "order_email": EmailResending(),
    "product_update": ProductUpdate(),
    "coupon_create": CouponCreate(),
}
