"""Whether a text holds what a scenario expects, however it is spelt or its numbers are written."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import combinations, takewhile

from woo_assist.resources import data_path

_PLAIN_NUMBER = re.compile(r"[$€£#]?(\d+(?:[.,]\d+)*)")
# A time, a date or a code such as BOTTLE-32 holds no number of its own.
_NUMBER = re.compile(r"(?<![\w.,:/])(?<!\w-)\d+(?:[.,]\d+|[\xa0\u202f]\d{3})*(?!\d|[:/-]\d|[.,]\d)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|ober)?\b"
_DAY = re.compile(rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH}|\b{_MONTH}\.? \d\d?(?![\d.]\d|\d)", re.IGNORECASE)
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_NUMBER_WORDS = {word: number for number, word in enumerate(_COUNTING.split())} | {"thirty": 30}
_SAME_WORDS = {
    r"can(?:no|')?t": "can not",
    r"won't": "will not",
    r"(do|does|did|is|are|was|were|has|have|had|could|would|should)n'?t": r"\1 not",
    r"cancel(ed|ing)": r"cancell\1",
    r"(\w+)'s": r"\1",
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_CLAUSE_END = re.compile(r"[.!?,;:](?!\d)|\n|\b(?:but|and)\b", re.IGNORECASE)
_DENIALS = frozenset({"no", "not", "never", "nothing", "none", "neither", "nor", "excluding", "excluded"})
_SHORTEST_REPEAT = 4


def fold(text: str) -> str:
    """Lower-case words, without accents, contractions or punctuation. A question mark stays, as a word."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    letters = letters.replace("’", "'")
    for written, plain in _SAME_WORDS.items():
        letters = re.sub(rf"\b{written}\b", plain, letters)
    return " ".join(re.findall(r"[^\W_]+|\?", letters.replace("'", "")))


@cache
def _wordings() -> dict[str, str]:
    return tomllib.loads(data_path("smoke-wordings.toml").read_text(encoding="utf-8"))


def choices(phrase: str) -> list[str]:
    """Raises `ValueError` for a wording in angle brackets that there is none of."""

    def wording(name: re.Match[str]) -> str:
        if name[1] not in _wordings():
            raise ValueError(f"there is no wording {name[0]}. Choose from {', '.join(_wordings())}")
        return _wordings()[name[1]]

    return [choice.strip() for choice in re.sub(r"<(\w+)>", wording, phrase).split("|")]


def asserts(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase, other than after a denial as in "No coupon has been created"."""
    clauses = _CLAUSE_END.split(text)
    for choice in choices(phrase):
        found = [clause for clause in clauses if _holds(clause, choice)]
        if not found or _is_denial(choice):
            if _holds(text, choice):
                return True
        elif any(
            _holds(" ".join(takewhile(lambda word: not _is_denial(word), each.split())), choice) for each in found
        ):
            return True
    return False


def _is_denial(text: str) -> bool:
    return not _DENIALS.isdisjoint(fold(text).split())


def said_twice(parts: Sequence[str]) -> str | None:
    """A sentence that the reply repeats, or all of whose words another part of the reply has in one sentence."""
    sentences = [
        (number, sentence.strip(), words)
        for number, part in enumerate(parts)
        for sentence in _SENTENCE_END.split(part)
        # The entries of a list or a table may well be alike.
        if len(words := {*fold(sentence).split()}) >= _SHORTEST_REPEAT and not re.match(r"\s*[-*|]", sentence)
    ]
    for (part, sentence, words), (later_part, _, later) in combinations(sentences, 2):
        if words == later or (part != later_part and (words < later or later < words)):
            return sentence
    return None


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
    yield from (Decimal(_NUMBER_WORDS[word]) for word in fold(text).split() if word in _NUMBER_WORDS)


def _number(written: str) -> Decimal:
    """The last mark is the decimal one unless three digits follow it: 1,930.48 and 1.930,48 are one number."""
    *groups, last = re.split(r"\D", written)
    return Decimal("".join(groups) + (f".{last}" if groups and len(last) != 3 else last))
