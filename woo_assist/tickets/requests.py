"""What a customer asks for, as a model read it or as staff picked it. It is stored, so a new field needs a default."""

from datetime import date
from typing import Literal

from pydantic import Field

from woo_assist.values import Frozen

Kind = Literal[
    "delivery",
    "lost",
    "damaged",
    "wrong_item",
    "return",
    "exchange",
    "cancel",
    "address",
    "add_item",
    "refund_status",
    "discount",
    "payment",
    "receipt",
    "subscription",
    "account",
    "question",
    "other",
]
SubscriptionAction = Literal["skip", "pause", "resume", "cancel", "move"]
Topic = Literal[
    "missing",
    "price_drop",
    "code_refused",
    "charged_twice",
    "password",
    "download",
    "erase",
    "product",
    "shipping_cost",
    "policy",
]

LABELS: dict[Kind, str] = {
    "delivery": "Where is my order?",
    "lost": "Lost parcel",
    "damaged": "Arrived damaged",
    "wrong_item": "Wrong or missing item",
    "return": "Return",
    "exchange": "Exchange",
    "cancel": "Cancel",
    "address": "Change the address",
    "add_item": "Add an item",
    "refund_status": "Where is my refund?",
    "discount": "Discount",
    "payment": "Payment",
    "receipt": "Receipt or invoice",
    "subscription": "Subscription",
    "account": "Account",
    "question": "Question",
    "other": "Something else",
}
TOPICS: dict[Kind, dict[Topic, str]] = {
    "wrong_item": {"missing": "It is missing"},
    "discount": {"price_drop": "The price has dropped", "code_refused": "A code is refused"},
    "payment": {"charged_twice": "Charged twice"},
    "account": {"password": "Password", "download": "Download", "erase": "Delete my data"},
    "question": {"product": "A product", "shipping_cost": "Shipping cost", "policy": "A policy"},
}
"""What a kind can be narrowed to, with the words for staff. Any other topic on that kind is ignored."""
FIELDS: dict[Kind, tuple[str, ...]] = {
    "lost": ("items", "prefers_refund"),
    "damaged": ("items", "prefers_refund"),
    "wrong_item": ("items", "topic", "prefers_refund"),
    "return": ("items",),
    "exchange": ("items", "instead"),
    "cancel": ("items",),
    "address": ("address",),
    "add_item": ("items",),
    "discount": ("topic", "coupon", "items"),
    "payment": ("topic",),
    "receipt": ("company",),
    "subscription": ("action", "day", "address"),
    "account": ("topic",),
    "question": ("topic", "about", "address"),
}
"""The fields of a request that each kind's playbook reads."""


class RequestedItem(Frozen):
    sku: str
    """A SKU, or `id:123`. For `add_item` it is not on the order, and may be the product's name."""
    quantity: int | None = Field(None, ge=1)
    """None for all that the order has of it, or for one of something to add."""


class NewAddress(Frozen):
    first_name: str = ""
    last_name: str = ""
    company: str = ""
    address_1: str = ""
    address_2: str = ""
    city: str = ""
    state: str = ""
    postcode: str = ""
    country: str = ""


class Request(Frozen):
    kind: Kind
    items: tuple[RequestedItem, ...] = ()
    """With none, a playbook takes the whole order where that is clearly meant, and otherwise asks."""
    items_unclear: bool = False
    """The customer means particular items, and it is not known which. A playbook asks."""
    instead: str = ""
    """What an exchange is for: a SKU, `id:123`, or an option of the same product, such as "L" or "blue"."""
    address: NewAddress | None = None
    """Where to send it. For a question, where shipping is asked about."""
    prefers_refund: bool = False
    topic: Topic | None = None
    coupon: str = ""
    action: SubscriptionAction | None = None
    day: date | None = None
    """The day to which a subscription's next payment is to move."""
    company: str = ""
    """The company's name that an invoice is to carry."""
    about: str = ""
    """A question's keywords, in the store's language: a product's name, or the subject of a policy."""


class Reading(Frozen):
    language: str = "en"
    """The code of the language that the customer wrote in."""
    requests: tuple[Request, ...]
