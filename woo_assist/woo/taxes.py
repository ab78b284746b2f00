"""What a store will make of an order's total. Any request that names an order's lines taxes all of them again."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from fnmatch import fnmatchcase

from pydantic import Field, JsonValue

from woo_assist.woo.money import Currency
from woo_assist.woo.orders import PICKUP_METHODS, Address
from woo_assist.woo.reader import PAGE, StoreReader
from woo_assist.woo.records import Listed, Money, Record, Text

MOST_RATES = 20 * PAGE
PLACES = Decimal("0.000001")
"""A line's amounts are kept to six places. Copying two can lose a cent where prices include tax."""


class Charge(Record):
    """An item, a fee or a shipping line, before tax."""

    id: int = 0
    subtotal: Money = Decimal()
    total: Money = Decimal()
    tax_class: Text = ""
    tax_status: Text = "taxable"
    """An item does not say: it follows its product's."""
    method_id: Text = ""


class Charges(Record):
    line_items: Listed[Charge] = ()
    fee_lines: Listed[Charge] = ()
    shipping_lines: Listed[Charge] = ()


async def fetch_charges(reader: StoreReader, order_id: int) -> Charges:
    return await reader.one(Charges, f"wc/v3/orders/{order_id}", {"dp": 6}) or Charges()


class Rate(Record):
    id: int
    country: Text = ""
    state: Text = ""
    postcodes: Listed[str] = ()
    cities: Listed[str] = ()
    rate: Money
    priority: int = 1
    compound: bool = False
    shipping: bool = False
    tax_class: Text = Field("", alias="class")

    def covers(self, place: Address) -> bool:
        return (
            self.country in ("", place.country.upper())
            and self.state in ("", place.state.upper())
            and (not self.cities or place.city.upper() in self.cities)
            and (not self.postcodes or any(is_within(place.postcode, each) for each in self.postcodes))
        )


def is_within(postcode: str, pattern: str) -> bool:
    """Tax rates and shipping zones write postcodes alike."""
    code, pattern = (text.upper().replace(" ", "").replace("-", "") for text in (postcode, pattern))
    low, is_range, high = pattern.partition("...")
    return low <= code[: len(low)] <= high if is_range else fnmatchcase(code, pattern)


@dataclass(frozen=True)
class Taxes:
    """Today's rates and settings."""

    rates: Sequence[Rate]
    settings: Mapping[str, str]

    def total(self, charges: Charges, place: Address, currency: Currency) -> Decimal:
        """`place` is from `place_of`."""
        rounds_late = self.settings.get("tax_round_at_subtotal") == "yes"
        half = ROUND_HALF_DOWN if self.prices_include_tax else ROUND_HALF_UP
        taxes = [
            tax if rounds_late else tax.quantize(Decimal(1).scaleb(-currency.decimals), half)
            for tax in self._taxes(charges, place)
        ]
        items = [each.total if rounds_late else currency.round(each.total) for each in charges.line_items]
        others = [
            *(each.total for each in charges.fee_lines),
            *(currency.round(x.total) for x in charges.shipping_lines),
        ]
        return currency.round(sum([*items, *others, *taxes], Decimal()))

    @property
    def prices_include_tax(self) -> bool:
        return self.settings.get("prices_include_tax") == "yes"

    def net(self, price: Decimal, tax_class: str) -> Decimal:
        """A taxable product's price as a line holds it. One that includes tax includes that of the shop's address."""
        rates = self._rates(self._home, tax_class) if self.prices_include_tax else []
        million = Decimal(10**6)
        return (price * million / sum(_amounts(million, rates), million)).quantize(PLACES)

    def place_of(self, billing: Address, shipping: Address, charges: Charges) -> Address:
        basis = self.settings.get("tax_based_on") or "shipping"
        place = shipping if basis == "shipping" and shipping.country else billing
        is_collected = any(each.method_id in PICKUP_METHODS for each in charges.shipping_lines)
        return self._home if basis == "base" or is_collected or not place.country else place

    @property
    def _home(self) -> Address:
        country, _, state = self.settings.get("default_country", "").partition(":")
        town = {"city": self.settings.get("store_city", ""), "postcode": self.settings.get("store_postcode", "")}
        return Address(country=country, state=state, **town)

    def _taxes(self, charges: Charges, place: Address) -> Iterator[Decimal]:
        for each in (*charges.line_items, *charges.fee_lines):
            if each.tax_status == "taxable":
                yield from _amounts(each.total, self._rates(place, each.tax_class))
        classes = [self.settings.get("shipping_tax_class", "inherit")]
        if classes == ["inherit"]:
            classes = sorted(each.tax_class for each in charges.line_items if each.tax_status != "none")
        rates = [rate for rate in self._rates(place, classes[0]) if rate.shipping] if classes else []
        for each in charges.shipping_lines:
            if each.tax_status == "taxable":
                yield from _amounts(each.total, rates)

    def _rates(self, place: Address, tax_class: str) -> list[Rate]:
        """The most specific of each priority."""
        matching = [
            rate
            for rate in self.rates
            if (rate.tax_class or "standard") == (tax_class or "standard") and rate.covers(place)
        ]
        matching.sort(key=lambda x: (x.priority, not x.country, not x.state, not x.postcodes, not x.cities, x.id))
        return list({rate.priority: rate for rate in reversed(matching)}.values())[::-1]


def _amounts(net: Decimal, rates: Sequence[Rate]) -> list[Decimal]:
    amounts: list[Decimal] = []
    for rate in sorted(rates, key=lambda rate: rate.compound):
        taxed = sum(amounts, net) if rate.compound else net
        amounts.append((taxed * rate.rate / 100).quantize(PLACES, ROUND_HALF_UP))
    return amounts


class _TaxSetting(Record):
    id: str
    value: JsonValue = None


async def fetch_taxes(reader: StoreReader) -> Taxes | None:
    """None for a table of rates that is too long to read."""
    route = "wc/v3/taxes"
    general, tax, (rates, count) = await asyncio.gather(
        reader.rows(_TaxSetting, "wc/v3/settings/general"),
        reader.rows(_TaxSetting, "wc/v3/settings/tax"),
        reader.page(Rate, route, {"per_page": PAGE, "orderby": "id"}),
    )
    settings = {each.id.removeprefix("woocommerce_"): str(each.value or "") for each in (*general, *tax)}
    if settings.get("calc_taxes") != "yes":
        return Taxes((), settings)
    if count > MOST_RATES:
        return None
    pages = range(2, (count - 1) // PAGE + 2)
    rest = await asyncio.gather(
        *(reader.rows(Rate, route, {"per_page": PAGE, "orderby": "id", "page": n}) for n in pages)
    )
    return Taxes([*rates, *(rate for page in rest for rate in page)], settings)
