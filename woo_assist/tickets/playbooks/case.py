"""All that a playbook is given beside its request: what was read from the store, its rules, and who is asking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal

from woo_assist.cards.about import About
from woo_assist.lookup.downloads import DownloadAccess
from woo_assist.lookup.policies import Passage
from woo_assist.shop.discounts import Discount
from woo_assist.shop.order import OrderFacts
from woo_assist.shop.plan import Sender
from woo_assist.shop.rates import Rates
from woo_assist.shop.remedies import Remedies
from woo_assist.stores.rules import StoreRules
from woo_assist.tickets.requests import NewAddress, Request
from woo_assist.woo.coupons import Coupon
from woo_assist.woo.products import Product, ProductDetails
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.subscriptions import Subscription


@dataclass(frozen=True)
class Standing:
    """Who will receive the reply."""

    sender: Sender = "unknown"
    checked: bool = False
    overruled: bool = False
    """Staff have said that this sender may act for the buyer."""
    address: str = ""
    name: str = ""
    has_photo: bool = False

    @property
    def is_stranger(self) -> bool:
        return self.sender == "other" and not self.overruled

    @property
    def is_trusted(self) -> bool:
        return self.overruled or (self.checked and not self.is_stranger)


@dataclass(frozen=True)
class ProductSearch:
    """The products that a customer's words or a SKU could mean."""

    products: Sequence[ProductDetails] = ()
    variations: Sequence[Product] = ()
    """Of the product, where only one was found."""
    is_exact: bool = False
    """The words are its SKU, its id or its whole name."""
    about: About | None = None
    """Read for a question about one product."""


@dataclass(frozen=True)
class TicketFacts:
    """Only what the ticket's requests need has been read."""

    store: StoreProfile
    now: datetime
    order: OrderFacts | None = None
    remedies: Remedies | None = None
    products: Mapping[int, Product] = field(default_factory=dict)
    """By the id of their line."""
    variations: Mapping[int, Sequence[Product]] = field(default_factory=dict)
    """By their product's id."""
    searches: Mapping[str, ProductSearch] = field(default_factory=dict)
    """By the words."""
    twins: Sequence[tuple[OrderFacts, Remedies]] = ()
    """The buyer's other orders that look like this one placed again."""
    subscriptions: Sequence[Subscription] = ()
    coupons: Mapping[str, Coupon | None] = field(default_factory=dict)
    """By the code as the request has it."""
    discounts: Mapping[str, Discount] = field(default_factory=dict)
    """What each of them would have taken off the order."""
    downloads: Sequence[DownloadAccess] = ()
    reset_link: str = ""
    rates: Mapping[NewAddress, Rates] = field(default_factory=dict)
    """Without a place that is no country."""
    passages: Mapping[str, Sequence[Passage]] = field(default_factory=dict)
    """By the words."""


class OrderNeeded(Exception):
    """A playbook asked for the order, and the ticket has none that its sender may hear of."""


@dataclass(frozen=True)
class Case:
    facts: TicketFacts
    rules: StoreRules
    standing: Standing
    requests: Sequence[Request] = ()
    """All of the ticket's."""
    taken: Mapping[int, int] = field(default_factory=dict)
    """How many of each line the ticket's other requests have already dealt with."""

    @property
    def has_order(self) -> bool:
        return self.facts.order is not None and not self.standing.is_stranger

    @property
    def order(self) -> OrderFacts:
        """This is the only way to the order, so no playbook can tell a stranger of it."""
        if self.facts.order is None or not self.has_order:
            raise OrderNeeded
        return self.facts.order

    @property
    def remedies(self) -> Remedies:
        if self.facts.remedies is None or not self.has_order:
            raise OrderNeeded
        return self.facts.remedies

    @property
    def today(self) -> date:
        return self.day_of(self.facts.now)

    @property
    def new_address(self) -> NewAddress | None:
        """Where the ticket asks for goods to go."""
        return next((each.address for each in self.requests if each.kind == "address" and each.address), None)

    def money(self, amount: Decimal) -> str:
        """In the order's currency."""
        return self.facts.store.currency.for_code(self.order.order.currency).text(amount)

    def day_of(self, moment: datetime) -> date:
        return self.facts.store.local(moment).date()


def business_days_after(day: date, count: int) -> date:
    """Public holidays are not known."""
    while count > 0:
        day += timedelta(days=1)
        count -= day.weekday() < 5
    return day
