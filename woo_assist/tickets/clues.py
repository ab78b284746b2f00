"""What in a text could lead to an order: its number, a parcel's number, an email address, a phone number, a name.

A wrong number opens a stranger's order, so what reads as a date, a price, an address or a phone is never one.
"""

import re
from dataclasses import dataclass
from itertools import islice

from phonenumbers import Leniency, PhoneNumberMatcher

_DOMAIN = r"(?:[\w-]+\.)+[^\W_]+(?:-+[^\W_]+)*"
# Any letter counts, so that "jöann@example.com" is not read as "ann@example.com".
_EMAIL = re.compile(rf"(?<![\w.%+-])\w[\w.%+'-]{{0,63}}@{_DOMAIN}")
_LOCAL = r"[\w.!#$%&'*+/=?^`{|}~-]"
# In a header, "tom&ann@example.com" is one address. Mail programs show some between quotes or asterisks.
_ADDRESS = re.compile(rf"(?<!{_LOCAL})[*']{{0,2}}(\w{_LOCAL}{{0,63}}@{_DOMAIN})")
# Chinese and Japanese put no space around an address.
_SCRIPT_CHANGE = re.compile(r"(?<=[\u3040-\u9fff])(?=[A-Za-z])|(?<=[A-Za-z])(?=[\u3040-\u9fff])")
_URL = re.compile(r"https?://[^\s<>\"]+", re.IGNORECASE)
_ORDER_PAGE = re.compile(r"https?://([^/]++)\S*?/(?:order-received|view-order|order-pay)/([0-9]+)", re.IGNORECASE)
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Za-z]{1,6}[-/]?)?[0-9]+(?:[-/.,:'][0-9]+)*(?:-?[A-Z]{1,3})?(?![A-Za-z0-9_])"
)
_ORDER_NUMBER = re.compile(r"(?:[A-Za-z]+[-/]?)?[0-9]+(?:[-/][0-9]+)*(?:-?[A-Z]+)?")
_DATE = re.compile(r"\d\d?[-/]\d\d?(?:[-/]\d{2,4})?|\d{4}[-/]\d\d?[-/]\d\d?|\d\d?/\d{4}")
_SEVERAL = re.compile(r"(?<![\w+])(?<![\d)][ /-])[1-9][0-9]{3,}(?:[ ,/-]+[1-9][0-9]{3,})+")

_ORDER = (
    r"\b(?!ordered|bestellt|commandé)(?:order|ordre|ordin|orden|bestel|auftrag|command|pedido|encomenda|comand[aă]|beställ|bestill|tilau|zamówie"
    r"|objedn|rendelés|sipariş|заказ|замовлен|παραγγελ|purchase)\w*|注文|订单|訂單|주문|طلب|הזמנה"
)
_NUMBER_WORD = r"(?:n[or°]?s?|num\w*|núm\w*|id|ref\w*|番号|号|號|번호)\.?"
_MONEY = r"[$£¥\u20a0-\u20c0]|\b(?:usd|eur|gbp|chf|cad|aud|sek|nok|dkk|pln|czk|jpy|kr|zł|kč|euros?|dollars?|pounds?)\b"
_NOT_AN_ORDER = (
    r"apt|apartment|suite|ste?|street|ave|avenue|rd|road|lane|\w*(?:straße|strasse|straat)|unit|flat|room|box|postfach"
    r"|postbus|zip|post ?code|postal|plz|postleitzahl|c\.?p|cap|ticket|request|case|conversation|sku|item|model"
    r"|artikel|ext|tracking|tel|phone|ending(?: in)?|total|paid|charged"
)
_AFTER_ORDER_WORD = re.compile(rf"(?:{_ORDER})(?:[ -]*{_NUMBER_WORD})?[\s:#.(は-]*$", re.IGNORECASE)
# "My order number is 1042", but also "send my order to 1043 Harbor Street".
_NEAR_ORDER_WORD = re.compile(rf"(?:{_ORDER})(?:[ -]*{_NUMBER_WORD})? [^\W\d]{{1,6}}[ :]+$", re.IGNORECASE)
_AFTER_SIGN = re.compile(r"(?:#|\bn[or°]\.?) ?$", re.IGNORECASE)
_AFTER_ANOTHER = re.compile(r" ?(?:[,&+/]|,? ?[^\W\d]{1,3})? ?#?")
_AFTER_OTHER_WORD = re.compile(
    rf"(?:(?<!\d)(?<!\d )(?:{_MONEY})|〒"
    rf"|\b(?:{_NOT_AN_ORDER})\b\.?(?: {_NUMBER_WORD})?(?: is| ist| est| es)?[ :#]*) ?$",
    re.IGNORECASE,
)
_BEFORE_UNIT = re.compile(
    rf"(?:[.,]-)? ?(?:(?:{_MONEY})(?! ?\d)|[%円元원年]|(?:k?g|[cmk]?m|ml|lbs?|oz)\b)", re.IGNORECASE
)
# A street or a town follows: "1043 Harbor Street", "1050 Wien", "4 rue Haute".
_BEFORE_PLACE = re.compile(
    r",? (?:rue|avenue|boulevard|chemin)\b| [A-ZÀ-Þ][\w.]| (?:\w+ ){1,2}(?:st|street|rd|road|ave)\b"
)
# A street, a town or a state comes first: "Calle Mayor 1042", "Sydney NSW 2000".
_AFTER_PLACE = re.compile(r"\S,? [A-ZÀ-Þ][\w.]+,? $")
# UPS, the world's posts, and any number too long for a phone's. A card's number is grouped, and is not taken.
_PARCEL = re.compile(r"(?<![\w+])(?:1Z(?: ?[0-9A-Z]){16}|[A-Z]{2}[0-9]{9}[A-Z]{2}|[A-Z]{0,4}[1-9][0-9]{11,33})\b", re.I)
_NAME = re.compile(r"(?:^|[,.!–—-] ?)((?:[^\W\d_][\w'’-]* ){1,2}[^\W\d_][\w'’-]*)\.?$")
_PHONE_TRIES, _MAX_NUMBERS = 200, 500
_YEAR = re.compile(r"19\d\d|20[0-3]\d")


@dataclass(frozen=True)
class Clues:
    numbers: tuple[str, ...] = ()
    """Those that the text calls an order's."""
    bare_numbers: tuple[str, ...] = ()
    """Those that could be anything: "any news on 1042?"."""
    order_pages: tuple[tuple[str, str], ...] = ()
    """The host and the order's id, for each link to an order's page in a shop."""
    emails: tuple[str, ...] = ()
    phones: tuple[str, ...] = ()
    parcels: tuple[str, ...] = ()
    """Tracking numbers."""


def emails_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_EMAIL.findall(text.lower().replace("’", "'"))))


def addresses_in(header: str) -> tuple[str, ...]:
    """Unlike `emails_in`, it never takes the end of one address for another."""
    return tuple(dict.fromkeys(_ADDRESS.findall(header.lower().replace("’", "'"))))


def clues_in(text: str) -> Clues:
    pages = tuple((page[1].lower(), page[2]) for url in _URL.findall(text) if (page := _ORDER_PAGE.match(url)))
    text = _SCRIPT_CHANGE.sub(" ", text)
    emails = emails_in(text)
    text = _EMAIL.sub("…", _URL.sub("…", text))
    parcels = tuple(dict.fromkeys(number.replace(" ", "").upper() for number in _PARCEL.findall(text)))
    # Any but those of UPS and the posts may as well be an order's number or a phone's.
    text = _PARCEL.sub(lambda parcel: "…" if re.match(r"(?i)1Z|..\d{9}[A-Z]", parcel[0]) else parcel[0], text)
    text = _SEVERAL.sub(_as_list, text)
    phones = _phones(text)
    for phone in phones:
        # "2026-00417" may as well be an order number, if the text says so.
        text = text if _ORDER_NUMBER.fullmatch(phone) else text.replace(phone, "…")
    numbers, bare = _numbers(text)
    phones = tuple(phone for phone in phones if phone not in numbers)
    bare = tuple(number for number in bare if number not in phones and number.upper() not in parcels)
    return Clues(numbers, bare, pages, emails, phones, parcels)


def signatures_in(text: str) -> list[str]:
    """What could be a full name at the end of one of the last lines, the lowest first."""
    lines = [line.strip()[-100:] for line in text.splitlines() if line.strip()][-4:]
    names = [found[1] for line in reversed(lines) if (found := _NAME.search(line))]
    return [name for name in names if name[0].isupper() and name.split()[-1][0].isupper()]


def _as_list(run: re.Match[str]) -> str:
    """Numbers that are close to each other, as in "1042/1043", are several orders, and not one order or a phone."""
    numbers = re.findall("[0-9]+", run[0])
    is_list = len({(len(number), number[0]) for number in numbers}) == 1
    return ", ".join(numbers) if is_list else run[0]


def _phones(text: str) -> tuple[str, ...]:
    # The writer's country is unknown. German numbers have so many lengths that they stand for all that America's miss.
    found = (
        match.raw_string
        for region in ("US", "DE")
        for match in islice(PhoneNumberMatcher(text, region, Leniency.POSSIBLE, _PHONE_TRIES), _PHONE_TRIES)
    )
    return tuple(
        phone
        for phone in dict.fromkeys(found)
        if sum(map(str.isdecimal, phone)) >= 7 and not re.search(r"\b\d\d?\.\d\d?\.\d{4}\b|\d{4}-\d\d-\d\d\b", phone)
    )


def _numbers(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    called: dict[str, None] = {}
    bare: dict[str, None] = {}
    last_called = None
    for found in islice(_NUMBER.finditer(text), _MAX_NUMBERS):
        number = re.sub(r"(?i)^(?:order|n[or])-?(?=\d)", "", found[0])
        before = text[max(found.start() - 60, 0) : found.end() - len(number)]
        after = text[found.end() : found.end() + 40]
        if not _ORDER_NUMBER.fullmatch(number) or _DATE.fullmatch(number) or len(number) > 30:
            continue
        if _AFTER_OTHER_WORD.search(before) or _BEFORE_UNIT.match(after):
            continue
        is_other = _BEFORE_PLACE.match(after) or _YEAR.fullmatch(number)
        is_long = sum(map(str.isdecimal, number)) >= 3
        is_next = last_called and _AFTER_ANOTHER.fullmatch(text, last_called, found.start())
        is_near = (is_next or _NEAR_ORDER_WORD.search(before)) and not is_other
        if is_near or _AFTER_ORDER_WORD.search(before) or _AFTER_SIGN.search(before):
            # "Can I order 2 more?"
            if is_long or before.endswith("#"):
                called[number], last_called = None, found.end()
        elif is_long and not (is_other or _AFTER_PLACE.search(before)):
            bare[number] = None
    return tuple(called), tuple(number for number in bare if number not in called)
