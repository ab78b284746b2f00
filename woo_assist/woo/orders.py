"""Orders as a store sends them, with their notes and refunds."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from woo_assist.woo.replies import plain
from woo_assist.woo.store_time import GmtTime

Text = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]
"""The store sends null for some empty texts, such as the SKU of a deleted product."""
Markup = Annotated[Text, AfterValidator(plain)]

DRAFT_STATUSES = frozenset({"checkout-draft", "auto-draft", "draft"})

# WooCommerce credits these to whoever made the request, though nobody wrote them.
_CREDITED_SYSTEM_NOTE = re.compile(r'Order status changed from |Order details (manually )?sent to |Email template "')


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Address(Record):
    first_name: Text = ""
    last_name: Text = ""
    company: Text = ""
    address_1: Text = ""
    address_2: Text = ""
    city: Text = ""
    state: Text = ""
    postcode: Text = ""
    country: Text = ""
    phone: Text = ""
    email: Text = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def lines(self) -> tuple[str, ...]:
        region = f"{self.state} {self.postcode}".strip()
        town = ", ".join(filter(None, (self.city, region)))
        return tuple(filter(None, (self.name, self.company, self.address_1, self.address_2, town, self.country)))


class Meta(Record):
    key: Text = ""
    value: Any = None
    display_key: Any = None
    display_value: Any = None


class LineItem(Record):
    name: Markup
    product_id: int = 0
    variation_id: int = 0
    quantity: Decimal
    subtotal: Decimal
    sku: Text = ""
    meta_data: tuple[Meta, ...] = ()

    @property
    def stock_taken(self) -> Decimal:
        return next(
            (Decimal(str(meta.value or 0)) for meta in self.meta_data if meta.key == "_reduced_stock"), Decimal()
        )

    @property
    def options(self) -> str:
        """What the buyer chose, such as "Size: M". Keys that start with an underscore are the store's own."""
        return ", ".join(
            plain(f"{meta.display_key}: {meta.display_value}")
            for meta in self.meta_data
            if not meta.key.startswith("_") and isinstance(meta.display_value, str)
        )


class ShippingLine(Record):
    method_title: Markup = ""


class FeeLine(Record):
    name: Markup = ""
    total: Decimal


class CouponLine(Record):
    code: Markup


class RefundLine(Record):
    id: int
    reason: Markup = ""
    total: Decimal
    """Negative."""


class OrderNumber(Record):
    id: int
    number: str

    @property
    def renumbered(self) -> bool:
        return self.number != str(self.id)


class OrderBrief(OrderNumber):
    """An order without its lines, at a fifth of the size."""

    status: str
    currency: str
    total: Decimal
    customer_id: int
    billing: Address
    date_created_gmt: GmtTime
    date_paid_gmt: GmtTime | None = None
    refunds: tuple[RefundLine, ...] = ()

    @property
    def buyer(self) -> str:
        return self.billing.name or self.billing.company or self.billing.email or "Guest"

    @property
    def paid(self) -> Decimal:
        return self.total if self.date_paid_gmt else Decimal()

    @property
    def refunded(self) -> Decimal:
        """A partial refund changes neither the status nor the total."""
        return sum((abs(refund.total) for refund in self.refunds), Decimal())

    @property
    def is_live(self) -> bool:
        return self.status != "trash" and self.status not in DRAFT_STATUSES


class Order(OrderBrief):
    shipping: Address
    discount_total: Decimal
    shipping_total: Decimal
    total_tax: Decimal
    payment_method: Text = ""
    payment_method_title: Markup = ""
    transaction_id: Text = ""
    customer_note: Text = ""
    date_completed_gmt: GmtTime | None = None
    needs_processing: bool = True
    """False when every item is a download."""
    line_items: tuple[LineItem, ...]
    shipping_lines: tuple[ShippingLine, ...] = ()
    fee_lines: tuple[FeeLine, ...] = ()
    coupon_lines: tuple[CouponLine, ...] = ()
    meta_data: tuple[Meta, ...] = ()


class Note(Record):
    id: int
    author: Markup
    date_created_gmt: GmtTime
    note: Markup
    customer_note: bool

    @property
    def by_person(self) -> bool:
        return self.customer_note or (self.author != "WooCommerce" and not _CREDITED_SYSTEM_NOTE.match(self.note))


class Refund(Record):
    id: int
    date_created_gmt: GmtTime
    refunded_payment: bool
    """Whether the gateway returned the money. If not, the refund is only a record."""
