"""What shipping to a place costs, as far as the store's zones say so without a cart."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from woo_assist.woo.money import Currency, parse_amount
from woo_assist.woo.orders import PICKUP_METHODS, Address
from woo_assist.woo.taxes import is_within
from woo_assist.woo.zones import ZoneMethod, ZonePlace


@dataclass(frozen=True)
class ShippingRate:
    title: str
    kind: Literal["flat", "free", "pickup", "other"]
    cost: Decimal | None
    """Before tax. None where it depends on the cart: a formula, shipping classes, or a plugin's own rates."""
    free_from: Decimal | None = None
    """The order amount from which free shipping is offered."""
    coupon: Literal["", "needed", "instead"] = ""
    """Whether free shipping needs a coupon, or a coupon does instead of the amount."""


@dataclass(frozen=True)
class Rates:
    zone: str
    rates: tuple[ShippingRate, ...]
    """None at all means that the zones offer nothing there."""
    exceptions: tuple["Rates", ...] = ()
    """The zones of some states or postcodes, where the place was not given so exactly."""
    is_served: bool = True
    """False if the store's settings rule the country out, whatever its zones say."""


def covers(places: Sequence[ZonePlace], address: Address, continents: Collection[str]) -> Literal["yes", "maybe", "no"]:
    """`continents` are those of the zone's that have the country. It is "maybe" for want of a state or a postcode."""
    regions = {(each.type, each.code) for each in places if each.type != "postcode"}
    postcodes = [each.code for each in places if each.type == "postcode"]
    own = {("country", address.country), ("state", f"{address.country}:{address.state}")}
    is_inside = not regions or bool(regions & (own | {("continent", code) for code in continents}))
    has_a_state = any(kind == "state" and code.startswith(f"{address.country}:") for kind, code in regions)
    if not (is_inside or (has_a_state and not address.state)):
        return "no"
    if postcodes and address.postcode and not any(is_within(address.postcode, each) for each in postcodes):
        return "no"
    return "yes" if is_inside and (address.postcode or not postcodes) else "maybe"


def rates_of(methods: Sequence[ZoneMethod], currency: Currency) -> tuple[ShippingRate, ...]:
    return tuple(rate for method in methods if method.enabled and (rate := _rate(method, currency)))


def _rate(method: ZoneMethod, currency: Currency) -> ShippingRate | None:
    title, cost = method.title or method.setting("title"), method.setting("cost")
    if method.method_id == "flat_rate":
        by_class = any(method.setting(name) for name in method.settings if "class_cost" in name)
        # The checkout does not offer a flat rate that has no cost at all.
        return ShippingRate(title, "flat", None if by_class else _amount(cost, currency)) if cost or by_class else None
    if method.method_id == "free_shipping":
        requires = method.setting("requires")
        least = _amount(method.setting("min_amount"), currency) if requires not in ("", "coupon") else None
        coupon: Literal["", "needed", "instead"] = "needed" if requires in ("coupon", "both") else ""
        return ShippingRate(
            title, "free", Decimal(), least or None, "instead" if requires == "either" and least else coupon
        )
    if method.method_id in PICKUP_METHODS:
        return ShippingRate(title, "pickup", _amount(cost or "0", currency))
    return ShippingRate(title, "other", None)


def _amount(typed: str, currency: Currency) -> Decimal | None:
    with suppress(ValueError):
        return parse_amount(typed, currency)
    return None
