"""`shipping_rates`."""

import re

from pydantic import Field

from woo_assist.agent.tools import ToolResult
from woo_assist.clock import Clock
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.rates import read_rates
from woo_assist.shop.rates import Rates, ShippingRate
from woo_assist.tools.commands import look_up, required
from woo_assist.tools.definition import Command, ReadDefinition, Script
from woo_assist.tools.orders.address import place_of
from woo_assist.woo.money import Currency


class ShippingRates(ReadDefinition):
    """What shipping to a place costs."""

    tool = "shipping_rates"
    title = "Shipping rates"

    country: str = Field(max_length=100)
    state: str = Field("", max_length=100)
    postcode: str = Field("", max_length=20)

    @classmethod
    def commands(cls) -> list[Command]:
        usage, about = "/shipping COUNTRY[, STATE][, POSTCODE]", "Show the shipping rates to a place"
        return [Command("/shipping", usage, about, _shipping_command, ("postage",), ("rates",))]

    def doing(self) -> str:
        return f"Looking up the shipping rates to {self.country}"

    async def run(self, context: ToolContext) -> ToolResult:
        address = await place_of(self.country, self.state, self.postcode, context)
        found, currency = await read_rates(address, context), context.store.currency
        place = ", ".join(filter(None, (address.postcode, address.state, address.country)))
        if not found.is_served:
            said = f"The store's settings do not allow shipping to {address.country}."
            return ToolResult({"place": place, "note": said}, said)
        lines = [f"To {place} (zone “{found.zone}”): {_listed(found, currency)}."]
        lines += [f"But in the zone “{each.zone}”: {_listed(each, currency)}." for each in found.exceptions]
        lines += ["Give the state and the postcode to tell which zone applies."] * bool(found.exceptions)
        note = "Costs are before any tax. A plugin may add or hide rates at the checkout."
        return ToolResult({"place": place, "rates": lines, "note": note}, "\n".join([*lines, note]))


def _listed(found: Rates, currency: Currency) -> str:
    return (
        "; ".join(f"{rate.title}, {_price(rate, currency)}" for rate in found.rates) or "no shipping method is set up"
    )


def _price(rate: ShippingRate, currency: Currency) -> str:
    if rate.cost is None:
        return "at a cost that depends on the cart"
    if rate.cost:
        return currency.text(rate.cost)
    least = f" on orders from {currency.text(rate.free_from)}" if rate.free_from else ""
    return f"free{least}" + {"": "", "needed": " with a coupon", "instead": " or with a coupon"}[rate.coupon]


def _shipping_command(typed: str, _: Clock) -> Script:
    """Whatever has a digit is the postcode."""
    text = required(typed).removeprefix("to ")
    postcode = re.search(r"\w*\d[\w-]*( \d\w*)?( [A-Z]{2}$)?", text)
    country, _comma, state = text.replace(postcode[0] if postcode else "", "").strip(" ,").partition(",")
    return look_up(ShippingRates.call(country=country, state=state.strip(" ,"), postcode=postcode and postcode[0]))
