"""How PHP, WordPress and MySQL treat text and numbers, where a client can see the difference."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

_EMAIL = re.compile(r"[a-z0-9!#$%&'*+/=?^_`{|}~.-]+@(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+[a-z0-9]+", re.I | re.A)
_TAG_OR_BRACKET = re.compile(r"<[^<>]*>|[<>]")
_KEPT_TAG = re.compile(r"</?(a|b|blockquote|br|code|del|div|em|i|li|ol|p|span|strong|u|ul)(\s[^>]*|/)?>", re.I)
_BARE_AMPERSAND = re.compile(r"&(?!(?:[a-z]+|#\d+|#x[0-9a-f]+);)", re.I)
_LEADING_NUMBER = re.compile(r"\s*-?(\d+(\.\d+)?|\.\d+)")


def is_email(text: str) -> bool:
    return _EMAIL.fullmatch(text) is not None


def filter_html(text: str) -> str:
    """WordPress's filter for saved text: it escapes `&` and stray brackets, and drops unknown tags and backslashes."""

    def keep_or_drop(match: re.Match[str]) -> str:
        found = match[0]
        return {"<": "&lt;", ">": "&gt;"}.get(found, found if _KEPT_TAG.fullmatch(found) else "")

    return _TAG_OR_BRACKET.sub(keep_or_drop, _BARE_AMPERSAND.sub("&amp;", re.sub(r"\\(.?)", r"\1", text)))


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Text as MySQL compares it: without case or accents. A curly apostrophe and a dotless i stay distinct."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize(
        "NFD", text.lower().replace("ø", "o").replace("ß", "ss").replace("\N{NO-BREAK SPACE}", " ")
    )
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", re.sub(r"&\w+;|'", "", fold(text))).strip("-")


def as_text(value: object) -> str:
    return "" if value is None else str(value)


def as_decimal(value: object) -> Decimal:
    """PHP's cast: the number that the text starts with, or zero."""
    match = _LEADING_NUMBER.match(as_text(value))
    return Decimal(match[0]) if match else Decimal(0)


def as_int(value: object) -> int:
    return int(as_decimal(value))


def clean_price(value: object, decimal_separator: str) -> str:
    """Keep digits, minus signs and the last point. So `19,99` is 1999 unless the store writes decimals with a comma."""
    text = as_text(value).replace(decimal_separator or ".", ".")
    return re.sub(r"\.(?![^.]+$)|[^0-9.-]", "", text)
