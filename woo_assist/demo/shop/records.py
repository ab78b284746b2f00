"""The records that the demo shop keeps."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

Json = dict[str, Any]
Address = dict[str, str]

ZERO = Decimal(0)
_POSTAL_FIELDS = (
    "first_name",
    "last_name",
    "company",
    "address_1",
    "address_2",
    "city",
    "state",
    "postcode",
    "country",
)
BILLING_FIELDS = (*_POSTAL_FIELDS, "email", "phone")
SHIPPING_FIELDS = (*_POSTAL_FIELDS, "phone")
ORDER_STATUSES = {
    "pending": "Pending payment",
    "processing": "Processing",
    "on-hold": "On hold",
    "completed": "Completed",
    "cancelled": "Cancelled",
    "refunded": "Refunded",
    "failed": "Failed",
    "awaiting-pickup": "Awaiting pickup",
    "checkout-draft": "Draft",
}


@dataclass(kw_only=True)
class StoredMeta:
    id: int
    key: str
    value: Any


def meta_value(entries: list[StoredMeta], key: str) -> Any:
    return next((entry.value for entry in entries if entry.key == key), None)


@dataclass(kw_only=True)
class StoredProduct:
    """A product or, with a `parent_id`, a variation. Prices are text because WooCommerce keeps them as typed."""

    id: int
    created: datetime
    modified: datetime
    name: str = "Product"
    type: str = "simple"
    parent_id: int = 0
    status: str = "publish"
    sku: str = ""
    description: str = ""
    short_description: str = ""
    category_ids: list[int] = field(default_factory=list)
    regular_price: str = ""
    sale_price: str = ""
    sale_from: datetime | None = None
    sale_to: datetime | None = None
    manage_stock: bool = False
    stock_quantity: int | None = None
    stock_status: str = "instock"
    backorders: str = "no"
    low_stock_amount: int | None = None
    tax_status: str = "taxable"
    virtual: bool = False
    downloadable: bool = False
    downloads: list[Json] = field(default_factory=list)
    download_limit: int = -1
    download_expiry: int = -1
    featured: bool = False
    weight: str = ""
    total_sales: int = 0
    attributes: dict[str, list[str]] = field(default_factory=dict)
    meta: list[StoredMeta] = field(default_factory=list)


@dataclass(kw_only=True)
class Line:
    """A product, a shipping charge or a fee on an order. On a refund its figures are negative."""

    id: int
    name: str
    product_id: int = 0
    variation_id: int = 0
    method_id: str = ""
    taxable: bool = True
    quantity: int = 1
    subtotal: Decimal = ZERO
    total: Decimal = ZERO
    subtotal_taxes: dict[int, Decimal] = field(default_factory=dict)
    taxes: dict[int, Decimal] = field(default_factory=dict)
    meta: list[StoredMeta] = field(default_factory=list)

    @property
    def tax(self) -> Decimal:
        return sum(self.taxes.values(), ZERO)

    @property
    def subtotal_tax(self) -> Decimal:
        return sum(self.subtotal_taxes.values(), ZERO)


@dataclass(kw_only=True)
class StoredPage:
    id: int
    created: datetime
    modified: datetime
    slug: str = ""
    title: str = ""
    content: str = ""
    status: str = "draft"


@dataclass(kw_only=True)
class StoredTaxRate:
    id: int
    country: str = ""
    state: str = ""
    rate: Decimal = ZERO
    name: str = ""
    priority: int = 1
    shipping: bool = True


@dataclass(kw_only=True)
class TaxLine:
    """A rate as it stood when the order was last taxed."""

    id: int
    rate: StoredTaxRate


@dataclass(kw_only=True)
class StoredCouponLine:
    id: int
    coupon_id: int
    code: str
    discount_type: str
    nominal_amount: Decimal
    discount: Decimal


@dataclass(kw_only=True)
class StoredNote:
    id: int
    created: datetime
    text: str
    author: str
    to_customer: bool


@dataclass(kw_only=True)
class StoredRefund:
    id: int
    created: datetime
    amount: Decimal
    reason: str
    through_gateway: bool
    full: bool
    items: list[Line]
    shipping_lines: list[Line] = field(default_factory=list)

    @property
    def modified(self) -> datetime:
        return self.created

    @property
    def tax(self) -> Decimal:
        return sum((line.tax for line in self.items + self.shipping_lines), ZERO)


@dataclass(kw_only=True)
class StoredFulfillment:
    """A shipment. Its items and its tracking are in its meta data."""

    id: int
    updated: datetime
    status: str = "unfulfilled"
    meta: list[StoredMeta] = field(default_factory=list)


@dataclass(kw_only=True)
class Download:
    """A buyer's right to one file. `None` is no limit."""

    product_id: int
    file: Json
    remaining: int | None
    expires: datetime | None


@dataclass(kw_only=True)
class StoredOrder:
    id: int
    created: datetime
    modified: datetime
    currency: str
    status: str = "pending"
    parent_id: int = 0
    paid: datetime | None = None
    completed: datetime | None = None
    customer_id: int = 0
    billing: Address = field(default_factory=lambda: dict.fromkeys(BILLING_FIELDS, ""))
    shipping: Address = field(default_factory=lambda: dict.fromkeys(SHIPPING_FIELDS, ""))
    payment_method: str = ""
    payment_method_title: str = ""
    transaction_id: str = ""
    created_via: str = "rest-api"
    customer_note: str = ""
    ip_address: str = ""
    prices_include_tax: bool = False
    total: Decimal = ZERO
    items: list[Line] = field(default_factory=list)
    shipping_lines: list[Line] = field(default_factory=list)
    fee_lines: list[Line] = field(default_factory=list)
    tax_lines: list[TaxLine] = field(default_factory=list)
    coupon_lines: list[StoredCouponLine] = field(default_factory=list)
    refunds: list[StoredRefund] = field(default_factory=list)
    notes: list[StoredNote] = field(default_factory=list)
    meta: list[StoredMeta] = field(default_factory=list)
    fulfillments: list[StoredFulfillment] = field(default_factory=list)
    # Granted once, when the order is first paid.
    downloads: list[Download] | None = None
    # A gift card plugin lowers the total by these, and adds no line.
    gift_cards: list[Json] = field(default_factory=list)
    announced: bool = False
    sales_counted: bool = False
    coupons_counted: bool = False

    @property
    def number(self) -> str:
        """The number that people see, which a numbering plugin keeps in meta data."""
        return str(meta_value(self.meta, "_order_number") or self.id)

    @property
    def key(self) -> str:
        return f"wc_order_demo{self.id:09d}"

    @property
    def lines(self) -> list[Line]:
        return [*self.items, *self.shipping_lines, *self.fee_lines]

    @property
    def tax(self) -> Decimal:
        return sum((line.tax for line in self.lines), ZERO)

    @property
    def shipping_total(self) -> Decimal:
        return sum((line.total for line in self.shipping_lines), ZERO)

    @property
    def refundable(self) -> Decimal:
        return self.total - sum(refund.amount for refund in self.refunds)

    @property
    def needs_payment(self) -> bool:
        return self.status in ("pending", "failed", "checkout-draft") and self.total > 0


@dataclass(kw_only=True)
class StoredSubscription(StoredOrder):
    """Its lines are what each renewal costs, and `parent_id` is its first order."""

    period: str = "month"
    interval: int = 1
    manual: bool = False
    suspensions: int = 0
    start: datetime | None = None
    next_payment: datetime | None = None
    cancelled: datetime | None = None
    end: datetime | None = None


@dataclass(kw_only=True)
class Customer:
    """A WordPress account. Guests have none."""

    id: int
    created: datetime
    modified: datetime
    email: str
    username: str
    display_name: str
    first_name: str = ""
    last_name: str = ""
    role: str = "customer"
    paying: bool = False
    billing: Address = field(default_factory=lambda: dict.fromkeys(BILLING_FIELDS, ""))
    shipping: Address = field(default_factory=lambda: dict.fromkeys(SHIPPING_FIELDS, ""))
    meta: list[StoredMeta] = field(default_factory=list)


@dataclass(kw_only=True)
class StoredCoupon:
    id: int
    created: datetime
    modified: datetime
    code: str = ""
    status: str = "publish"
    amount: Decimal = ZERO
    discount_type: str = "fixed_cart"
    description: str = ""
    expires: datetime | None = None
    individual_use: bool = False
    free_shipping: bool = False
    exclude_sale_items: bool = False
    product_ids: list[int] = field(default_factory=list)
    excluded_product_ids: list[int] = field(default_factory=list)
    usage_limit: int | None = None
    usage_limit_per_user: int | None = None
    minimum_amount: Decimal = ZERO
    maximum_amount: Decimal = ZERO
    email_restrictions: list[str] = field(default_factory=list)
    used_by: list[str] = field(default_factory=list)
    meta: list[StoredMeta] = field(default_factory=list)


@dataclass(frozen=True)
class Email:
    """A mail that the shop would have sent. `template` is WooCommerce's id for it."""

    to: str
    subject: str
    template: str
