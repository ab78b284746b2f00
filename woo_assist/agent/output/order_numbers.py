"""Finds an order number that nobody gave."""

import json
import re
from contextlib import suppress

from woo_assist.values import values_in

_WORD = re.compile(r"[^\W_]++(?:[-_/][^\W_]++)*+")
_AMOUNT = re.compile(r"(?<![\d.,])\d++\.\d\d(?!\d)")
_ORDER_PREFIX = re.compile(r'"number": ?"#?([a-z]{1,8}-?)\d')

_NUMBER = r"(?:[a-z]{1,8}-?)?\d{2,12}+(?:-[a-z0-9]{1,12}){0,3}+(?![\w%/]|[.,:]\d)"
_UNIT = (
    r"(?! ?[$€£]| (?:more|of|x|units?|items?|pieces?|pcs|packs?|boxes|orders?|days?|weeks?|months?|hours?|minutes?"
    r"|times|percent|usd|eur|gbp|dollars|euros|pounds|in total|jan|feb|march|mar|apr|april|may|june?|july?|aug|sep"
    r"|oct|nov|dec|january|february|august|september|october|november|december)\b)"
)
_LISTED = re.compile(
    # "Orders: 214" is a count, and "to order 500 mugs" is a verb.
    r"(?<!\bto )(?<!\bcan )(?<!\bshould )\b(?:order(?: number| no\.?| id)?(?: is)?:?|orders|order numbers(?: are)?:?)"
    rf" (#? ?{_NUMBER}{_UNIT}(?:(?:,|,? and|,? or| &) #?(?=\S{{3}}){_NUMBER}{_UNIT}){{0,100}})"
    rf"|\bto order ({_NUMBER})(?=[.,;:]|$| (?:is|was|has|for|and)\b)",
    re.IGNORECASE,
)
_HASHED = re.compile(rf"(?<![\w&])#({_NUMBER})", re.IGNORECASE)
_OTHER_THING = re.compile(
    r"\b(?:apt|apartment|suite|unit|flat|box|room|ticket|case|invoice|product|variation|item|sku|customer|note|refund"
    r"|proposal|tracking|transaction|colou?r|hex|street|st|avenue|ave|road|rd)s?[.,:]? (?:id |number |is )?\Z",
    re.IGNORECASE,
)
_ONE = re.compile(_NUMBER, re.IGNORECASE)
_PREFIXED = re.compile(r"(?<![\w-])([a-z]{1,8}-?)\d{2,12}(?![\w-])", re.IGNORECASE)
_ORDER_HEADING = re.compile(r"order(?: ?#| number| no\.?| id)?", re.IGNORECASE)


class Evidence:
    """What staff, tools and the console have supplied in a conversation."""

    def __init__(self) -> None:
        self.prefixes: set[str] = set()
        """What this store's order numbers begin with, such as `jt-`."""
        self._words: set[str] = set()
        self._texts: list[str] = []

    def add(self, text: str) -> None:
        self.prefixes.update(_ORDER_PREFIX.findall(text.casefold()))
        with suppress(ValueError, RecursionError):
            text = "\n".join(values_in(json.loads(text), keys=True))
        self._texts.append(text.casefold())
        words = set(_WORD.findall(_AMOUNT.sub(" ", self._texts[-1])))
        self._words.update(words, re.findall(r"\d+", " ".join(words)))

    def names(self, word: str) -> bool:
        return word.casefold() in self._words

    def contains(self, text: str) -> bool:
        wanted = text.casefold()
        return any(wanted in supplied for supplied in self._texts)


def plain(text: str) -> str:
    """Without emphasis, and with one kind of space, hyphen and apostrophe."""
    text = re.sub(r"[*`\u200b]|(?<![^\W_])_|_(?![^\W_])", "", text)
    return " ".join(text.replace("’", "'").replace("\u2011", "-").split())


def order_numbers(text: str, evidence: Evidence) -> list[str]:
    found = [number for match in _LISTED.finditer(text) for number in _ONE.findall(match[1] or match[2])]
    for match in _HASHED.finditer(text):
        is_rank = len(match[1]) < 3
        if not is_rank and not _OTHER_THING.search(text, max(0, match.start() - 24), match.start()):
            found.append(match[1])
    return found + [match[0] for match in _PREFIXED.finditer(text) if match[1].casefold() in evidence.prefixes]


class OrderNumbers:
    """Remembers which column of a table holds order numbers."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._in_table = False
        self._column: int | None = None

    def has_unknown(self, sentence: str, *, is_row: bool) -> bool:
        text = plain(sentence)
        numbers = order_numbers(text, self._evidence) + self._in_column(text, is_row=is_row)
        return not all(map(self._evidence.names, numbers))

    def _in_column(self, text: str, *, is_row: bool) -> list[str]:
        is_heading, self._in_table = not self._in_table, is_row
        if not is_row:
            return []
        cells = [cell.strip() for cell in text.split("|")]
        if is_heading:
            self._column = next((at for at, cell in enumerate(cells) if _ORDER_HEADING.fullmatch(cell)), None)
        if self._column is None:
            return []
        return [cell for cell in cells[self._column : self._column + 1] if _ONE.fullmatch(cell)]
