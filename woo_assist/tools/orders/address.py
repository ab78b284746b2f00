"""Checking a shipping address, since the store accepts anything."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from babel import Locale

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.cards.forms import FormField
from woo_assist.cards.order import AddressField
from woo_assist.lookup.context import ToolContext
from woo_assist.lookup.display import LABELS
from woo_assist.lookup.regions import KNOWN_BY_CODE, read_country
from woo_assist.shop.effects.base import Effect
from woo_assist.shop.effects.orders import ClearsAddedFields, KeptFromOldAddress
from woo_assist.tools.definition import Arguments
from woo_assist.values import JsonObject
from woo_assist.woo.orders import AddedField, Address

MAX_FIELD_LENGTH = 100
"""The store's narrowest column for these, beyond which it would drop the whole address."""

_OTHER_COUNTRY_NAMES = {
    "BQ": ("Bonaire, Saint Eustatius and Saba",),
    "CI": ("Ivory Coast",),
    "CZ": ("Czech Republic",),
    "GB": ("UK", "Great Britain", "United Kingdom (UK)"),
    "GS": ("South Georgia/Sandwich Islands",),
    "HK": ("Hong Kong",),
    "HM": ("Heard Island and McDonald Islands",),
    "MF": ("Saint Martin (French part)",),
    "MM": ("Myanmar",),
    "MO": ("Macao", "Macau"),
    "PN": ("Pitcairn",),
    "PS": ("Palestinian Territory", "Palestine"),
    "PW": ("Belau",),
    "SH": ("Saint Helena",),
    "SX": ("Saint Martin (Dutch part)",),
    "TF": ("French Southern Territories",),
    "TR": ("Turkey",),
    "UM": ("United States (US) Minor Outlying Islands",),
    "US": ("USA", "United States of America", "United States (US)"),
    "VA": ("Vatican",),
    "VG": ("Virgin Islands (British)",),
    "VI": ("Virgin Islands (US)",),
}
"""What WooCommerce and people call them, where Babel differs."""
_MOVES_WITH = {
    "company": ("address_1", "city", "state", "country"),
    "address_1": ("city", "state", "country"),
    "address_2": ("address_1", "city", "state", "country"),
    "city": ("state", "country"),
    "postcode": ("city", "state"),
}
"""Each of these is unlikely to stay when one of the others changes."""
_GOES_WITH = {"address_2": "address_1", "state": "country", "postcode": "country"}
"""A blank for one of these is meant where the other changes: the new address has none."""
_POSTCODE_PER_STREET = ("GB", "CA", "NL", "IE")
_POSTCODES = {
    "US": r"\d{5}(-\d{4})?",
    "CA": r"[A-Z]\d[A-Z] ?\d[A-Z]\d",
    "GB": r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|BFPO ?\d+",
    "AU": r"\d{4}",
    **dict.fromkeys(("DE", "ES", "FR", "IT"), r"\d{5}"),
}


class BillingName(Arguments):
    clearable = frozenset({"company"})

    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None


class Shipping(Arguments):
    clearable = frozenset({"company", "address_2", "state", "postcode", "phone"})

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


def address_fields(fields: Iterable[AddressField]) -> tuple[FormField, ...]:
    return tuple(
        FormField(each.name, each.label, present=each.value, clearable=each.name in Shipping.clearable)
        for each in fields
    )


async def address_changes(
    given: Shipping | None, present: Address, context: ToolContext, left_out: Collection[str] = ()
) -> dict[str, str]:
    """The fields that would differ, with a country and a state as their codes. `left_out` is the call's own."""
    if given is None:
        return {}
    typed = _typed(given)
    moved = _differing(typed, present)
    typed |= {name: "" for name, other in _GOES_WITH.items() if f"shipping.{name}" in left_out and other in moved}
    changes = _checked(_differing(typed, present))
    if "country" in changes:
        changes = _differing(changes | {"country": _country_code(changes["country"])}, present)
    result = present.model_copy(update=changes)
    if changes and not result.country:
        raise _bad("The order has no shipping country, so give the whole address with its country.")
    if {"country", "state"} & changes.keys():
        changes["state"] = await _state_code(result, present, context)
    if {"country", "postcode"} & changes.keys():
        # The old country's postcode would otherwise stay, wherever no pattern refuses it.
        is_left_over = "postcode" not in typed and result.country not in _POSTCODES
        changes["postcode"] = "" if is_left_over else _postcode(result)
    return _differing(changes, present)


def name_changes(given: BillingName | None, present: Address) -> dict[str, str]:
    return _checked(_differing(_typed(given), present)) if given else {}


def _typed(given: Arguments) -> dict[str, str]:
    return {name: " ".join(value.split()) for name, value in given.model_dump(exclude_none=True).items()}


def _checked(changes: dict[str, str]) -> dict[str, str]:
    for name, value in changes.items():
        if len(value) > MAX_FIELD_LENGTH:
            raise _bad(f"{LABELS[name]} is over the limit of {MAX_FIELD_LENGTH} characters.")
    return changes


async def way_back(changes: dict[str, str], present: Address, context: ToolContext) -> dict[str, str]:
    """The fields that undo the changes. Empty if one would be refused, since half an address is nobody's."""
    if left_behind(changes, present):
        return {}
    old = {name: getattr(present, name) for name in changes}
    try:
        accepted = await address_changes(Shipping(**old), present.model_copy(update=changes), context)
    except ToolError:
        return {}
    return old if accepted.keys() >= old.keys() else {}


def left_behind(changes: Mapping[str, str], present: Address) -> list[AddedField]:
    """What a plugin added to the old address, and does not belong beside the new street."""
    return [each for each in present.added if each not in present.changed(changes).added]


def cleared_meta(changes: Mapping[str, str], present: Address) -> list[JsonObject]:
    return [{"key": key, "value": ""} for each in left_behind(changes, present) for key in each.keys]


def left_over(changes: dict[str, str], present: Address) -> list[Effect]:
    """The parts of the old address that stay although their surroundings change, and a plugin's that go."""
    moves_with = _MOVES_WITH
    if "address_1" in changes and changes.get("country", present.country) in _POSTCODE_PER_STREET:
        moves_with = _MOVES_WITH | {"postcode": ("address_1",)}
    staying = [name for name, others in moves_with.items() if name not in changes and changes.keys() & set(others)]
    parts = [getattr(present, name) for name in staying]
    parts += map(str, present.changed(changes).added) if "address_1" in changes else []
    effects: list[Effect] = [KeptFromOldAddress(part=part) for part in parts if part]
    if gone := left_behind(changes, present):
        paths = [path for each in gone for path in (f"shipping.{each.name}", *(f"meta.{key}" for key in each.keys))]
        effects.append(ClearsAddedFields(fields=list(map(str, gone)), paths=paths))
    return effects


def _differing(fields: dict[str, str], present: Address) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value != " ".join(getattr(present, name).split())}


def _country_code(typed: str) -> str:
    countries: dict[str, str] = {code: name for code, name in Locale("en").territories.items() if code.isalpha()}
    codes = {_letters(word): code for code, name in countries.items() for word in (code, name)}
    codes |= {_letters(name): code for code, names in _OTHER_COUNTRY_NAMES.items() for name in names}
    if _letters(typed) not in codes:
        raise _bad(f"“{typed}” is not a country. Give its name or its two-letter code, such as US.")
    return codes[_letters(typed)]


async def _state_code(result: Address, present: Address, context: ToolContext) -> str:
    code = _country_code(result.country)
    country = await read_country(code, context)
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
    if (kept or not result.state) and result.country != present.country and code not in KNOWN_BY_CODE:
        return ""
    problem = f"“{result.state}” is not a state of {country.name}" if result.state else "The address needs a state"
    raise _bad(f"{problem}. Give its name or code, such as {country.states[0].code}.")


async def place_of(country: str, state: str, postcode: str, context: ToolContext) -> Address:
    """A destination as people name it, with its codes. Only the country is needed. Raises `ToolError`."""
    place = Address(country=_country_code(country), state=state, postcode=postcode.upper())
    return (
        place.model_copy(update={"state": await _state_code(place, Address(country=place.country), context)})
        if state
        else place
    )


def _postcode(result: Address) -> str:
    pattern = _POSTCODES.get(result.country)
    if not pattern:
        return result.postcode
    if not result.postcode:
        raise _bad(f"An address in {result.country} needs a postcode.")
    if not re.fullmatch(pattern, result.postcode.upper()):
        raise _bad(f"“{result.postcode}” is not a postcode in {result.country}.")
    return result.postcode.upper()


def _letters(text: str) -> str:
    spelt_out = re.sub(r"\bst\b\.?", "saint", text.casefold().replace("&", "and"))
    return re.sub(r"\W|\bthe\b", "", unicodedata.normalize("NFKD", spelt_out))


def _bad(message: str) -> ToolError:
    return ToolError(message, Failure.BAD_ARGUMENTS)
