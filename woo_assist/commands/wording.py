"""Plain wording that clearly means one look-up. Every word must be accounted for, and no write is ever guessed."""

import re
from contextlib import suppress

from woo_assist.clock import Clock
from woo_assist.tools.commands import EMAIL, ORDER_LINK, WrongUse
from woo_assist.tools.orders.listing import order_filters
from woo_assist.tools.periods import read_period
from woo_assist.woo.orders import CORE_STATUSES

_LONGEST = 200
_FILLER = re.compile(
    r"^(?:(?:please|can you|show|list|get|give|open|find|look ?up|check|me|us|the|our|my|all|any|(?:what|how|where)"
    r"(?:'s|’s| is| are| was| were)?) )+|,? please$",
    re.IGNORECASE,
)
_PLAIN = (
    (rf"({ORDER_LINK})", "/order"),
    (r"(?:status of )?(?:order (?:number |no\.? )?#? ?|# ?)(\S*\d\S*)(?: status)?|(\d{1,6})", "/order"),
    (rf"(?:customer |who is |orders (?:for|from|of|by) )?<?({EMAIL.pattern})>?", "/find"),
    (r"(\+?[(\d][\d ().-]{8,}\d)", "/find"),
    (
        r"(?:products |items )?(?:(?:running )?low(?: on| in)?[ -]stock|running (?:low|out))(?: products| items)?",
        "/low-stock",
    ),
    (r"coupon (?:code )?(\S+)", "/coupon"),
    (r"sku (\S+)", "/product"),
    (r"help|commands|can you do", "/help"),
)
_DATED = (
    (r"(.*?)\b(?:sales|revenue)\b(.*)", "/sales"),
    (r"(.*?)\b(?:top|best)[ -]?(?:sellers|products|selling products)\b(.*)", "/top"),
)


def as_command(typed: str, clock: Clock) -> str | None:
    if len(typed) > _LONGEST:
        return None
    text = _FILLER.sub("", " ".join(typed.split()).rstrip("?!. "))
    with suppress(WrongUse):
        if read_period(text, clock):  # A date looks like a phone number.
            return None
        for pattern, name in _PLAIN:
            if found := re.fullmatch(pattern, text, re.IGNORECASE):
                return " ".join([name, *filter(None, found.groups())])
        for pattern, name in _DATED:
            rest = _around(pattern, text)
            if rest == "" or (rest and read_period(rest, clock)):
                return f"{name} {rest}".strip()
        rest = _around(r"(.*?)\borders\b(.*)", text)
        if rest is not None:
            filters = order_filters(rest, clock)
            status = filters.get("status")
            # Spelled in full, because "cancel orders" is no look-up.
            if status is None or (status in CORE_STATUSES and status in rest.replace(" ", "-")):
                return f"/orders {rest}" if filters else "/orders"
    return None


def _around(pattern: str, text: str) -> str | None:
    found = re.fullmatch(pattern, text.lower())
    return " ".join(re.sub(r"['’]s\b", "", " ".join(found.groups())).split()) if found else None
