"""Whether a text holds what a scenario expects, however it is spelt or its numbers are written."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

_PLAIN_NUMBER = re.compile(r"[$€£#]?(\d+(?:[.,]\d+)*)")
# A time, a date or a code such as BOTTLE-32 holds no number of its own.
_NUMBER = re.compile(r"(?<![\w.,:/])(?<!\w-)\d+(?:[.,]\d+|[\xa0\u202f]\d{3})*(?!\d|[:/-]\d|[.,]\d)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|ober)?\b"
_DAY = re.compile(rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH}|\b{_MONTH}\.? \d\d?(?![\d.]\d|\d)", re.IGNORECASE)
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def fold(text: str) -> str:
    """Lower-case words, without accents or punctuation. A question mark stays, as a word."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+|\?", re.sub("['’]", "", letters)))


def choices(phrase: str) -> list[str]:
    return [choice.strip() for choice in phrase.split("|")]


def holds(text: str, phrase: str) -> bool:
    """`phrase` is alternatives between `|`. Each is a number, or whole words of which the last may end in `*`."""
    return any(_holds(text, choice) for choice in choices(phrase))


def equals(value: str, phrase: str) -> bool:
    for choice in choices(phrase):
        wanted, found = _PLAIN_NUMBER.fullmatch(choice), _PLAIN_NUMBER.fullmatch(value)
        if wanted and found:
            if _number(wanted[1]) == _number(found[1]):
                return True
        # One dot or accent makes another address.
        elif choice.casefold() == value.casefold() if "@" in choice else fold(choice) == fold(value):
            return True
    return False


def _holds(text: str, choice: str) -> bool:
    if wanted := _PLAIN_NUMBER.fullmatch(choice):
        return _number(wanted[1]) in set(_numbers(text))
    return f" {fold(choice)}{'' if choice.endswith('*') else ' '}" in f" {fold(text)} "


def _numbers(text: str) -> Iterator[Decimal]:
    yield from map(_number, _NUMBER.findall(_DAY.sub(" ", text)))
    yield from (Decimal(_NUMBER_WORDS.index(word)) for word in fold(text).split() if word in _NUMBER_WORDS)


def _number(written: str) -> Decimal:
    """The last mark is the decimal one unless three digits follow it: 1,930.48 and 1.930,48 are one number."""
    *groups, last = re.split(r"\D", written)
    return Decimal("".join(groups) + (f".{last}" if groups and len(last) != 3 else last))
