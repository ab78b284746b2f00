"""A country's states, as the store names them."""

import re

from woo_assist.lookup.context import ToolContext
from woo_assist.woo.orders import Address
from woo_assist.woo.records import Markup, Record

KNOWN_BY_CODE = ("US", "CA", "AU")
"""Their addresses need a state, and give it by its code."""


class _Region(Record):
    code: str
    name: Markup


class Country(Record):
    name: Markup
    states: tuple[_Region, ...] = ()


async def read_country(code: str, context: ToolContext) -> Country | None:
    route = f"wc/v3/data/countries/{code.lower()}"
    return await context.once(route, lambda: context.reader.one(Country, route))


async def in_words(address: Address, context: ToolContext) -> Address:
    """With a state's name for its code, which in most countries means nothing to a person."""
    if not address.state or address.country in KNOWN_BY_CODE or not re.fullmatch("[A-Z]{2}", address.country):
        return address
    country = await read_country(address.country, context)
    names = {state.code: state.name for state in country.states} if country else {}
    return address.model_copy(update={"state": names.get(address.state, address.state)})
