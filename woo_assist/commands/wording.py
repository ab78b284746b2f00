"""Plain wording that clearly means one look-up. Every word must be accounted for, and no write is ever guessed."""

import re
from contextlib import suppress

from woo_assist.clock import Clock
from woo_assist.lookup.matching import Phone, bare, tracking_number_in
from woo_assist.shop.status import is_core
from woo_assist.tools.commands import EMAIL, ORDER_LINK, WrongUse
from woo_assist.tools.orders.listing import order_filters
from woo_assist.tools.periods import read_period

_LONGEST = 200
_MOST_NAMES = 5
_FILLER = re.compile(
    r"^(?:(?:please|can you|show|list|get|give|open|find|look ?up|check|me|us|the|our|my|all|any|(?:what|how|where)"
    r"(?:'s|’s| is| are| was| were)?) )+|,? please$",
    re.IGNORECASE,
)
_PLAIN = (
    (rf"({ORDER_LINK})", "/order"),
    (r"(?:status of )?(?:order (?:number |no\.? )?#? ?|# ?)(\S*\d\S*)(?: status)?|(\d{1,6})", "/order"),
    (rf"(?:customer |who is |orders (?:for|from|of|by) )?<?({EMAIL.pattern})>?", "/find"),
    (r"(\+?[(\d][\d ().-]{8,}\d|\d{3}[ .-]?\d{4}|\d{8,9})", "/find"),
    (
        r"(?:products |items )?(?:(?:running )?low(?: on| in)?[ -]stock|running (?:low|out))(?: products| items)?",
        "/low-stock",
    ),
    (r"coupon (?:code )?(\S+)", "/coupon"),
    (r"sku (\S+)", "/product"),
    (r"(?:best|top|biggest) customers?", "/best-customers"),
    (r"help|commands|can you do", "/help"),
)
_DATED = (
    (r"(.*?)\b(?:sales|revenue)\b(.*)", "/sales"),
    (r"(.*?)\b(?:top|best)[ -]?(?:sellers|products|selling products)\b(.*)", "/top"),
)
_WHOSE = re.compile(r"^(?:search(?: for)?|customer|who is|orders? (?:for|from|of|by)) |['’]s orders$", re.IGNORECASE)
_NAME = re.compile(r"[^\d/?!:;@#<>=_*()\[\]]+")
_PARTICLE = re.compile(r"and|&|\w\.?|van|von|de[lnr]?|d[ai]|la|bin", re.IGNORECASE)
_CLAUSE = re.compile(r"[\u3040-\u9fff]{7}")
# These are also names, as in An Nguyen, so they rule one out only with nothing beside them.
_SMALL_WORDS = re.compile(r"(?:(?:an|to|in|on|my|you)\b ?)+", re.IGNORECASE)
_NO_NAME = re.compile(
    r"(?<!\S)(?:hi|hello|hey|good|thanks?|ok|okay|yes|no|bye|please|help|test|i|we|it|this|that|they|is|are|was|were"
    r"|what|why|how|when|where|who|which|could|should|does|did|not|the|of|for|me|our|your|with"
    r"|(?:order|customer|product|coupon|note|refund|sale)s?|stock|prices|revenue|status|(?:any|every|some)thing"
    r"|cancel|complete|hold|delete|remove|change|update|set|add|create|make|send|resend|email|ship|approve|confirm"
    r"|undo|stop|today|yesterday|week|month|year)(?![^\s,])",
    re.IGNORECASE,
)


def as_command(typed: str, clock: Clock) -> str | None:
    if len(typed) > _LONGEST:
        return None
    text = _FILLER.sub("", " ".join(typed.split()).rstrip("?!. "))
    return _look_up(text, clock) or _person(text)


def _person(text: str) -> str | None:
    """A labelled phone number, or a few words with none that a sentence would have. Finding nobody does no harm."""
    name = bare(_WHOSE.sub("", text))
    if name != text and (Phone.read(name) or tracking_number_in(name)):
        return f"/find {name}"
    # A short sentence in another language has more small letters, or more characters.
    words = [word for word in name.split() if not _PARTICLE.fullmatch(word)]
    is_short = len(words) <= 2 or (len(words) <= _MOST_NAMES and all(word[0].isupper() for word in words))
    is_name = _NAME.fullmatch(name) and any(map(str.isalpha, name)) and is_short and not _CLAUSE.search(name)
    return f"/find {name}" if is_name and not (_NO_NAME.search(name) or _SMALL_WORDS.fullmatch(name)) else None


def _look_up(text: str, clock: Clock) -> str | None:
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
            statuses = filters["status"].split(",") if "status" in filters else []
            # Spelled in full, because "cancel orders" is no look-up.
            if all(is_core(status) and status in rest.replace(" ", "-") for status in statuses):
                return f"/orders {rest}" if filters else "/orders"
    return None


def _around(pattern: str, text: str) -> str | None:
    found = re.fullmatch(pattern, text.lower())
    return " ".join(re.sub(r"['’]s\b", "", " ".join(found.groups())).split()) if found else None
