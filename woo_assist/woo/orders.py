"""Orders as a store sends them, with their notes and refunds."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AliasPath, BeforeValidator, Field, model_validator

from woo_assist.woo.records import Listed, Markup, Money, Record, Text, php_list, plain
from woo_assist.woo.store_time import GmtTime

StatusMeaning = Literal["paid", "shipped", "closed"]
CORE_STATUSES = ("pending", "processing", "on-hold", "completed", "cancelled", "refunded", "failed")
CONSOLE_NOTE = "[Woo Assist]"
CREATED_HERE = "woo-assist"
"""The `created_via` of an order that the console has made for another."""
MADE_FOR, MADE_BECAUSE = "Made for order", "Made because"
"""Such an order's custom fields. With no leading underscore, wp-admin shows them. A coupon has the first too."""
MADE_FOR_RETURN = "Made for return"
DRAFT_STATUSES = frozenset({"checkout-draft", "auto-draft", "draft"})
PICKUP_METHODS = ("local_pickup", "pickup_location", "local_pickup_plus")

# WooCommerce credits these to whoever made the request, though nobody wrote them.
_CREDITED_SYSTEM_NOTE = re.compile(
    r'Order status changed from |Adjusted stock: |Order details (manually )?sent to |Email template "'
)
_LINK = re.compile(r"""<a\s[^<>]{0,300}?href=["']([^"'<>]+)["'][^<>]*>((?:[^<]|<(?!/?a\b)){0,300})</a>""")


_NOT_OF_AN_ADDRESS = re.compile(
    r"index|hash|track|provider|method|cost|label|date|time|rate|carrier|courier|status|total|tax|service|weight|class"
    r"|zone|package|shipment|parcel|insur|option|type|valid|(^|_)id$"
)
_OF_A_PLACE = re.compile(
    r"(^|[_/-])(number|num|nr|no)$|house|street|stra[sß]|haus|huis|numero|civic|neighbo|bairro|barrio|colonia|district"
    r"|floor|apartment|building|suffix|addition|door|unit|block|ward|landmark|address"
)
_HOUSE_NUMBER = re.compile(r"(?![01]$)\d{1,4}( ?[^\W\d]|[/-]\w{1,4})?")
"""0 and 1 are likelier a checkbox."""
_OF_A_PERSON = re.compile(r"phone|mobile|mail|vat|tax|passport|(^|[_/-])id[_-]")


class AddedField(Record):
    """A part of an address that a plugin adds, such as a house number."""

    name: str
    value: str
    keys: tuple[str, ...]
    """Where the order's meta data keeps it."""

    def __str__(self) -> str:
        return f"{re.sub('[_-]', ' ', self.name.rpartition('/')[2]).capitalize()}: {self.value}"

    @property
    def is_of_the_place(self) -> bool:
        """By its key, or else by its value, since a local plugin names its keys in its own language."""
        is_of_a_place = _OF_A_PLACE.search(self.name) or _HOUSE_NUMBER.fullmatch(self.value)
        return bool(is_of_a_place) and not _OF_A_PERSON.search(self.name)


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
    added: tuple[AddedField, ...] = Field((), exclude=True)

    def as_shipping(self) -> Self:
        """Of a billing address."""
        added = (
            each.model_copy(update={"keys": tuple(key.replace("billing", "shipping", 1) for key in each.keys)})
            for each in self.added
        )
        return self.model_copy(update={"email": "", "added": tuple(added)})

    def changed(self, fields: Mapping[str, str]) -> Self:
        """A new street leaves the old house number behind."""
        moves = fields.get("address_1", self.address_1) != self.address_1
        added = tuple(each for each in self.added if not (moves and each.is_of_the_place))
        return self.model_copy(update={**fields, "added": added})

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def lines(self) -> tuple[str, ...]:
        region = f"{self.state} {self.postcode}".strip()
        town = ", ".join(filter(None, (self.city, region)))
        street = self.address_1, self.address_2, *map(str, self.added)
        return tuple(filter(None, (self.name, self.company, *street, town, self.country)))


class Meta(Record):
    key: Text = ""
    value: Any = None
    display_key: Any = None
    display_value: Any = None


class WithMeta(Record):
    meta_data: Listed[Meta] = ()

    @property
    def meta(self) -> dict[str, Any]:
        return {entry.key: entry.value for entry in self.meta_data}


class Addressed(WithMeta):
    """A record with a billing and a shipping address."""

    @model_validator(mode="before")
    @classmethod
    def _with_added_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        entries = php_list(data.get("meta_data"))
        meta = {str(each.get("key")): each.get("value") for each in entries if isinstance(each, dict)}
        kinds = [kind for kind in ("billing", "shipping") if isinstance(data.get(kind), dict)]
        return data | {kind: data[kind] | {"added": _added_fields(kind, data[kind], meta)} for kind in kinds}


def _added_fields(kind: str, address: dict[str, Any], meta: dict[str, Any]) -> list[AddedField]:
    """The classic checkout keeps them as `_shipping_NAME`, with or without the underscore, and the block checkout as
    `_wc_shipping/NAME`. Some plugins also put them in the address. Of a billing address only the place is wanted."""
    found = {name: (value, [f"_{kind}_{name}"]) for name, value in address.items() if name not in _ADDRESS_FIELDS}
    for key, value in meta.items():
        named = re.fullmatch(rf"_wc_{kind}/(.+)|_?{kind}_(.+)", key)
        if not named or (name := named[1] or named[2]) in _ADDRESS_FIELDS:
            continue
        if name in found or named[1] or not _NOT_OF_AN_ADDRESS.search(name):
            found.setdefault(name, (value, []))[1].append(key)
    fields = (
        AddedField(name=name, value=text, keys=sorted(set(keys)))
        for name, (value, keys) in sorted(found.items())
        if type(value) in (str, int) and 0 < len(text := str(value).strip()) <= _LONGEST_FIELD
    )
    return [each for each in fields if kind == "shipping" or each.is_of_the_place]


_ADDRESS_FIELDS = frozenset(Address.model_fields)
_LONGEST_FIELD = 200


class LineItem(WithMeta):
    id: int = 0
    name: Markup = ""
    product_id: int = 0
    variation_id: int = 0
    quantity: Decimal
    subtotal: Money = Decimal()
    """Before coupons. Like every amount of a line, it leaves out tax even where the shop's prices include it."""
    subtotal_tax: Money = Decimal()
    total: Money = Decimal()
    """After coupons."""
    total_tax: Money = Decimal()
    sku: Text = ""

    @property
    def goods_id(self) -> int:
        """The id of the variation, or else of the product. 0 once that has been deleted."""
        return self.variation_id or self.product_id

    @property
    def handle(self) -> str:
        """How an argument names it. A variation with no SKU of its own shows its product's, so it goes by its id."""
        if self.sku and not self.variation_id:
            return self.sku
        return f"id:{self.goods_id}" if self.goods_id else ""

    @property
    def stock_taken(self) -> Decimal:
        return Decimal(str(self.meta.get("_reduced_stock") or 0))

    def refunded_in(self, refunds: Iterable["Refund"]) -> Decimal:
        lines = (line for refund in refunds for line in refund.line_items if line.refunded_item_id == self.id)
        return sum((abs(line.quantity) for line in lines), Decimal())

    @property
    def options(self) -> str:
        """What the buyer chose, such as "Size: M". Keys that start with an underscore are the store's own."""
        return ", ".join(
            plain(f"{meta.display_key}: {meta.display_value}")
            for meta in self.meta_data
            if not meta.key.startswith("_") and isinstance(meta.display_value, str)
        )


class ShippingLine(Record):
    method_id: Text = ""
    method_title: Markup = ""


class FeeLine(Record):
    name: Markup = ""
    total: Money
    total_tax: Money = Decimal()


class GiftCard(Record):
    code: Text = ""
    amount: Money


class CouponLine(Record):
    code: Markup = ""


class RefundLine(Record):
    id: int
    reason: Markup = ""
    total: Annotated[Decimal, BeforeValidator(lambda total: 0 if total == "-" else total)]
    """Negative. A refund that a plugin made with no amount has only the sign."""


class OrderNumber(Record):
    id: int
    number: str

    @property
    def renumbered(self) -> bool:
        return self.number != str(self.id)


class OrderBrief(OrderNumber, Addressed):
    """An order without its lines, which are most of its size."""

    status: str
    currency: str
    total: Decimal
    customer_id: int
    billing: Address
    shipping: Address = Address()
    date_created_gmt: GmtTime
    date_paid_gmt: GmtTime | None = None
    date_modified_gmt: GmtTime | None = None
    payment_method: Text = ""
    transaction_id: Text = ""
    refunds: Listed[RefundLine] = ()

    @property
    def buyer(self) -> str:
        return self.billing.name or self.billing.company or self.billing.email or "Guest"

    @property
    def refunded(self) -> Decimal:
        """A partial refund changes neither the status nor the total."""
        return sum((abs(refund.total) for refund in self.refunds), Decimal())

    @property
    def is_live(self) -> bool:
        return self.status != "trash" and self.status not in DRAFT_STATUSES


class Order(OrderBrief):
    created_via: Text = ""
    parent_id: int = 0
    prices_include_tax: bool = False
    discount_total: Money = Decimal()
    discount_tax: Money = Decimal()
    shipping_total: Money = Decimal()
    shipping_tax: Money = Decimal()
    total_tax: Money = Decimal()
    payment_method_title: Markup = ""
    customer_ip_address: Text = ""
    customer_note: Text = ""
    date_completed_gmt: GmtTime | None = None
    needs_processing: bool = True
    """False when every item is a download."""
    needs_payment: bool = False
    payment_url: Text = ""
    """It holds the order's key, and is there even when the order cannot be paid."""
    line_items: Listed[LineItem]
    shipping_lines: Listed[ShippingLine] = ()
    fee_lines: Listed[FeeLine] = ()
    coupon_lines: Listed[CouponLine] = ()
    gift_cards: Listed[GiftCard] = ()

    @property
    def made_for(self) -> int:
        """The id of the order for which the console made it, or 0."""
        return self.parent_id if self.created_via == CREATED_HERE else 0

    @property
    def renews(self) -> str:
        """The id of the subscription of which it is a renewal, if it is one."""
        return str(self.meta.get("_subscription_renewal") or "")

    @property
    def is_collected(self) -> bool:
        """The checkout saves a shipping address for local pickup too."""
        return bool(self.shipping_lines) and all(line.method_id in PICKUP_METHODS for line in self.shipping_lines)

    @property
    def is_point_of_sale(self) -> bool:
        channels = self.meta.get("_wcpay_ipp_channel"), self.meta.get("_stripe_ipp_channel")
        return self.created_via == "pos-rest-api" or "mobile_pos" in channels or "_cash_change_amount" in self.meta

    def as_priced(self, amount: Decimal, tax: Decimal) -> Decimal:
        """An amount as the buyer saw it."""
        return amount + tax if self.prices_include_tax else amount


class Note(Record):
    id: int
    author: Markup = ""
    date_created_gmt: GmtTime
    note: Markup = ""
    customer_note: bool
    html: Text = Field("", validation_alias=AliasPath("note"), exclude=True)

    @property
    def links(self) -> list[tuple[str, str]]:
        """The address and the text of each link, which `note` has lost."""
        return [(address, plain(text).strip()) for address, text in _LINK.findall(self.html)]

    @property
    def is_credited(self) -> bool:
        """Whether it was written, or caused, by a user of the store."""
        return self.author != "WooCommerce"

    @property
    def by_console(self) -> bool:
        """Whether it only says who made a change from here."""
        return not self.customer_note and self.note.startswith(CONSOLE_NOTE)

    @property
    def by_person(self) -> bool:
        if self.by_console:
            return False
        return self.customer_note or (self.is_credited and not _CREDITED_SYSTEM_NOTE.match(self.note))


class RefundedItem(WithMeta):
    name: Markup = ""
    method_title: Markup = ""
    """The name of a shipping line."""
    quantity: Money = Decimal()
    """Negative, or 0 where only an amount of the line was refunded."""

    @property
    def refunded_item_id(self) -> int:
        return int(self.meta.get("_refunded_item_id") or 0)


class Refund(WithMeta):
    id: int
    date_created_gmt: GmtTime
    refunded_payment: bool
    """Whether the gateway returned the money. If not, the refund is only a record."""
    line_items: Listed[RefundedItem] = ()
    shipping_lines: Listed[RefundedItem] = ()
    fee_lines: Listed[RefundedItem] = ()
