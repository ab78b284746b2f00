"""Everything that the demo shop knows, as one value."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from woo_assist.demo.shop.extensions import Extension
from woo_assist.demo.shop.records import (
    Customer,
    Email,
    Json,
    StoredCoupon,
    StoredMeta,
    StoredNote,
    StoredOrder,
    StoredPage,
    StoredProduct,
    StoredSubscription,
    StoredTaxRate,
)

WOOCOMMERCE_VERSION = "10.9.1"
WORDPRESS_VERSION = "7.0.4"
SYSTEM_AUTHOR = "WooCommerce"


@lru_cache(maxsize=4096)
def _rounded(amount: Decimal, decimals: int) -> Decimal:
    # Adding zero turns -0.00 into 0.00.
    return amount.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP) + 0


class CopiedWhenTouched(MutableMapping[int, StoredOrder]):
    """The orders during a write. Only those that it touches are copied, and only they are saved."""

    def __init__(self, shared: Mapping[int, StoredOrder], copy: Callable[[StoredOrder], StoredOrder]) -> None:
        self.orders = dict(shared)
        self.touched: set[int] = set()
        self._copy = copy

    def __getitem__(self, id: int) -> StoredOrder:
        if id not in self.touched:
            self[id] = self._copy(self.orders[id])
        return self.orders[id]

    def __setitem__(self, id: int, order: StoredOrder) -> None:
        self.orders[id] = order
        self.touched.add(id)

    def __delitem__(self, id: int) -> None:
        del self.orders[id]
        self.touched.add(id)

    def __iter__(self) -> Iterator[int]:
        return iter(self.orders)

    def __len__(self) -> int:
        return len(self.orders)


@dataclass(kw_only=True)
class Shop:
    now: datetime
    site: Json
    settings: dict[str, Json]
    extensions: set[Extension] = field(default_factory=set)
    categories: dict[int, str] = field(default_factory=dict)
    products: dict[int, StoredProduct] = field(default_factory=dict)
    orders: MutableMapping[int, StoredOrder] = field(default_factory=dict)
    subscriptions: dict[int, StoredSubscription] = field(default_factory=dict)
    customers: dict[int, Customer] = field(default_factory=dict)
    coupons: dict[int, StoredCoupon] = field(default_factory=dict)
    pages: dict[int, StoredPage] = field(default_factory=dict)
    tax_rates: dict[int, StoredTaxRate] = field(default_factory=dict)
    shipping_zones: list[Json] = field(default_factory=list)
    # By token: the quantity of each product.
    carts: dict[str, dict[int, int]] = field(default_factory=dict)
    emails: list[Email] = field(default_factory=list)
    loyalty_points: dict[str, int] = field(default_factory=dict)
    last_ids: dict[str, int] = field(default_factory=dict)
    # While Analytics imports on a schedule: the orders as they stood at its last import.
    imported_orders: list[StoredOrder] | None = None
    imported_at: datetime | None = None

    def next_id(self, sequence: str) -> int:
        """Products, coupons, orders and refunds share the sequence `post`, as they do in WordPress."""
        self.last_ids[sequence] = self.last_ids.get(sequence, 0) + 1
        return self.last_ids[sequence]

    def orders_where(self, wanted: Callable[[StoredOrder], bool]) -> list[StoredOrder]:
        """A write touches only these, where going through `orders` would touch them all."""
        untouched = self.orders.orders if isinstance(self.orders, CopiedWhenTouched) else self.orders
        return [self.orders[id] for id, order in list(untouched.items()) if wanted(order)]

    def option(self, name: str, group: str = "general") -> Any:
        return self.settings[group][f"woocommerce_{name}"]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.site["timezone"])

    @property
    def decimals(self) -> int:
        return int(self.option("price_num_decimals"))

    @property
    def has_analytics(self) -> bool:
        return bool(self.option("analytics_enabled", "advanced") == "yes")

    @property
    def prices_include_tax(self) -> bool:
        return bool(self.option("prices_include_tax", "tax") == "yes")

    def rounded(self, amount: Decimal, decimals: int | None = None) -> Decimal:
        return _rounded(amount, self.decimals if decimals is None else decimals)

    def money(self, amount: Decimal, decimals: int | None = None) -> str:
        return f"{self.rounded(amount, decimals):f}"

    def add_note(
        self, order: StoredOrder, text: str, *, author: str = SYSTEM_AUTHOR, to_customer: bool = False
    ) -> StoredNote:
        note = StoredNote(id=self.next_id("note"), created=self.now, text=text, author=author, to_customer=to_customer)
        order.notes.append(note)
        return note

    def set_meta(self, entries: list[StoredMeta], key: str, value: Any) -> None:
        """Replace or add an entry. `None` removes it."""
        present = next((entry for entry in entries if entry.key == key), None)
        if present and value is None:
            entries.remove(present)
        elif present:
            present.value = value
        elif value is not None:
            entries.append(StoredMeta(id=self.next_id("meta"), key=key, value=value))
