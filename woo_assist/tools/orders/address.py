"""Checking a shipping address, since the store accepts anything."""

import re

from babel import Locale

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import Arguments
from woo_assist.woo.orders import Address
from woo_assist.woo.records import Markup, Record

LABELS = {
    "first_name": "First name",
    "last_name": "Last name",
    "company": "Company",
    "address_1": "Street",
    "address_2": "Apartment or unit",
    "city": "City",
    "state": "State",
    "postcode": "Postcode",
    "country": "Country",
    "phone": "Phone",
}
MAX_FIELD_LENGTH = 100
"""The store's narrowest column for these, beyond which it would drop the whole address."""

_OTHER_COUNTRY_NAMES = {"uk": "GB", "greatbritain": "GB", "usa": "US", "unitedstatesofamerica": "US"}
_POSTCODES = {
    "US": r"\d{5}(-\d{4})?",
    "CA": r"[A-Z]\d[A-Z] ?\d[A-Z]\d",
    "GB": r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|BFPO ?\d+",
    "AU": r"\d{4}",
    **dict.fromkeys(("DE", "ES", "FR", "IT"), r"\d{5}"),
}


class Shipping(Arguments):
    clearable = frozenset({"company", "address_2", "state", "phone"})

    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None
    address_1: str | None = None
    address_2: str | None = None
    city: str | None = None
    state: str | None = None
    postcode: str | None = None
    country: str | None = None
    phone: str | None = None


class _State(Record):
    code: str
    name: Markup


class _Country(Record):
    name: Markup
    states: tuple[_State, ...] = ()


async def address_changes(given: Shipping, present: Address, context: ToolContext) -> dict[str, str]:
    """The fields that would differ, with a country and a state as their codes."""
    typed = {name: " ".join(value.split()) for name, value in given.model_dump(exclude_none=True).items()}
    changes = _differing(typed, present)
    for name, value in changes.items():
        if len(value) > MAX_FIELD_LENGTH:
            raise _bad(f"{LABELS[name]} is over the limit of {MAX_FIELD_LENGTH} characters.")
    if "country" in changes:
        changes = _differing(changes | {"country": _country_code(changes["country"])}, present)
    result = present.model_copy(update=changes)
    if changes and not result.country:
        raise _bad("The order has no shipping country, so give the whole address with its country.")
    if {"country", "state"} & changes.keys():
        changes["state"] = await _state_code(result, present, context)
    if {"country", "postcode"} & changes.keys():
        changes["postcode"] = _postcode(result)
    return _differing(changes, present)


async def way_back(changes: dict[str, str], present: Address, context: ToolContext) -> dict[str, str]:
    """The fields that undo the changes. Empty if one would be refused, since half an address is nobody's."""
    old = {name: getattr(present, name) for name in changes}
    try:
        accepted = await address_changes(Shipping(**old), present.model_copy(update=changes), context)
    except ToolError:
        return {}
    return old if accepted.keys() >= old.keys() else {}


def _differing(fields: dict[str, str], present: Address) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value != " ".join(getattr(present, name).split())}


def _country_code(typed: str) -> str:
    countries = {code: name for code, name in Locale("en").territories.items() if code.isalpha()}
    codes = {_letters(word): code for code, name in countries.items() for word in (code, name)} | _OTHER_COUNTRY_NAMES
    if _letters(typed) not in codes:
        raise _bad(f"“{typed}” is not a country. Give its name or its two-letter code, such as US.")
    return codes[_letters(typed)]


async def _state_code(result: Address, present: Address, context: ToolContext) -> str:
    code = _country_code(result.country)
    route = f"wc/v3/data/countries/{code.lower()}"
    country = await context.once(route, lambda: context.reader.one(_Country, route))
    if not country:
        raise _bad(f"The store knows no country “{result.country}”.")
    kept = result.state == present.state
    if not country.states:
        # The old country's state would otherwise stay in the address.
        return "" if kept else result.state
    for state in country.states:
        # Some countries' codes carry a prefix, as in DE-BY.
        if _letters(result.state) in map(_letters, (state.code, state.name, state.code.rpartition("-")[2])):
            return state.code
    if not result.state and result.country != present.country and code not in ("US", "CA", "AU"):
        return ""
    problem = f"“{result.state}” is not a state of {country.name}" if result.state else "The address needs a state"
    raise _bad(f"{problem}. Give its name or code, such as {country.states[0].code}.")


def _postcode(result: Address) -> str:
    pattern = _POSTCODES.get(result.country)
    if not pattern:
        return result.postcode
    if not re.fullmatch(pattern, result.postcode.upper()):
        raise _bad(f"“{result.postcode}” is not a postcode in {result.country}.")
    return result.postcode.upper()


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _bad(message: str) -> ToolError:
    return ToolError(message, Failure.BAD_ARGUMENTS)
