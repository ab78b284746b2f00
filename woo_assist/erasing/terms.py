"""Finding a name, an address, an email or a phone number in a text, however it is written."""

import html
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import unquote

import phonenumbers

from woo_assist.folding import fold
from woo_assist.lookup.matching import MIN_PHONE_DIGITS, Phone
from woo_assist.values import ERASED

Span = tuple[int, int]

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ESCAPES = {
    "\\": re.compile(r"\\(?:u[0-9a-f]{4}|[nrt])"),
    "&": re.compile(r"&#?\w{2,7};"),
    "%": re.compile(r"%(?:40|2[07Bb])"),
}
_DISGUISED = re.compile("|".join(each.pattern for each in (*_ESCAPES.values(), _NOT_ASCII)))
_FIRST_UNSPACED, _CUT = "\u2e80", "…"
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+'-]+@[\w.-]+\w|https?://\S+|\[erased\]", re.ASCII)
# A part of "Lee-Smith", "2026-03-02" or "1042.50" is not that word or number.
_WORD = r"(?<![a-z0-9_#])(?<![a-z0-9]-)(?<!\d[.,]){}(?![a-z0-9_]|-[a-z0-9]|[.,]\d)"
_PHRASE = r"(?<![a-z0-9]){}(?![a-z0-9])"
_GAP = r"[\s().\-/]{0,3}"
_MIN_CUT = 3
_STREET_KINDS = (
    *("street|st", "road|rd", "avenue|ave", "lane|ln", "drive|dr", "court|ct", "boulevard|blvd", "place|pl"),
    *("strasse|str", "apartment|apt", "north|n", "south|s", "east|e", "west|w"),
)
_UNITS = re.compile(r"(?:apt|apartment|unit|suite|ste|flat|floor|room|building|[a-z]{2,3} \d+$)\b")
_PARTICLES = re.compile("and|the|de[lnrs]?|d[aiou]|dos|l[aeo]|v[ao]n|te[nr]|bin|[ae]l|mrs?|ms|[djs]r|st")
_ORDINARY = re.compile(
    "will|may|can|do|an|he|so|to|no|in|on|mark|bill|price|long|short|young|little|small|strong|best|good|love|hope"
    "|grace|faith|joy|rose|lily|summer|winter|day|dawn|page|post|case|cash|chase|rich|frank|pat|sue|rob|max|miles|ray"
    "|black|white|brown|green|gr[ae]y|gold|wood|stone|hill|field|park|lane|hall|house|bell|cook|baker|king|west"
    "|north|south|east|new|free|early|read|reading|sale|mobile|bath|test|customer|order|guest|store|shop|user|admin"
)
"""Names and towns that are also everyday words."""
_SOUGHT = re.compile(r'(?:^|/find |for |")$')
_MONTHS = re.compile("jan|mar|may|jun|march|april|june|august")


def plain(text: str) -> str:
    """Folded, and with the escapes of JSON, HTML and URLs undone."""
    return _DISGUISED.sub(_in_plain, text).lower()


def plain_row(texts: Iterable[str]) -> str:
    """The same for a row's columns, with JSON as it is stored. One pattern at a time is five times as quick."""
    row = "\n".join(text if text.isascii() else _NOT_ASCII.sub(_in_plain, text) for text in texts)
    row = row.replace('\\"', '"').replace("\\\\", "\\")
    for sign, escape in _ESCAPES.items():
        row = escape.sub(_in_plain, row) if sign in row else row
    return row.lower()


def _in_plain(found: re.Match[str]) -> str:
    return _undisguised(found[0])


@lru_cache(maxsize=4096)
def _undisguised(text: str) -> str:
    if text[0] == "\\":
        text = chr(int(text[-4:], 16)) if "u" in text else " "
    letters = html.unescape(unquote(text))
    # Folding would make one name of all that sound alike in Chinese, Japanese or Korean.
    return "".join(each if each >= _FIRST_UNSPACED or each == _CUT else fold(each) for each in letters)


class SearchedText:
    """A text, searched in its plain form and changed in its own."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.plain = plain(text)

    @cached_property
    def _places(self) -> list[int]:
        """Where each character of the plain form comes from, and then the text's end."""
        places: list[int] = []
        at = 0
        for found in _DISGUISED.finditer(self.text):
            places += [*range(at, found.start()), *[found.start()] * len(_undisguised(found[0]))]
            at = found.end()
        return [*places, *range(at, len(self.text) + 1)]

    def is_a_name(self, start: int, end: int) -> bool:
        """An everyday word is one if it has a capital, or is all that was searched for."""
        is_sought = _SOUGHT.search(self.plain[max(start - 6, 0) : start]) and self.plain[end : end + 1] in '"'
        return bool(is_sought) or not self.text[self._places[start]].islower()

    def without(self, terms: Iterable["Term"], spared: Collection["Term"]) -> str:
        """What stands inside a `spared` phrase, or inside someone else's email address, stays."""
        found = [(span, term) for term in terms for span in term.spans(self)]
        if not found:
            return self.text
        phrases = [span for term in spared for span in term.spans(self)]
        addresses = [each.span() for each in _ADDRESS.finditer(self.plain)]
        spans = [
            span for span, term in found if term.is_email or not _is_inside(span, phrases + addresses * term.is_vague)
        ]
        text, at = "", 0
        for start, end in sorted((self._places[start], self._places[end]) for start, end in spans):
            between = self.text[at:start]
            if not text or between.strip(" ,"):
                text += between + ERASED
            at = max(at, end)
        return text + self.text[at:]


def _is_inside(span: Span, others: Iterable[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end and span != (start, end) for start, end in others)


@dataclass(frozen=True)
class Term:
    """One detail, as a pattern for plain text."""

    source: str
    needle: str
    """In every match, and far quicker to look for."""
    whole: str = ""
    """Set where a title or a row may hold just its start, and then "…"."""
    is_vague: bool = False
    """It means this person only where the talk is of them: a first name, a town."""
    is_email: bool = False
    is_ordinary: bool = False
    core: str = ""
    """A pattern in every match, for a needle that is everywhere. It is quick, since it looks neither back nor ahead."""

    @cached_property
    def _core(self) -> re.Pattern[str]:
        return re.compile(self.core)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def spans(self, searched: SearchedText) -> Iterator[Span]:
        text = searched.plain
        if self.needle in text:
            for found in self._pattern.finditer(text):
                if not self.is_ordinary or searched.is_a_name(*found.span()):
                    yield found.span()
        if self.whole and _CUT in text:
            for cut in re.finditer(_CUT, text):
                sizes = range(min(len(self.whole) - 1, cut.start()), _MIN_CUT - 1, -1)
                starts = (cut.start() - size for size in sizes if text.endswith(self.whole[:size], 0, cut.start()))
                yield from ((start, cut.start()) for start in starts if not text[start - 1 : start].isalnum())

    def is_in(self, text: str) -> bool:
        """For a plain text. It may be an everyday word there."""
        return self.needle in text and bool(self._core.search(text) and self._pattern.search(text))


def email_terms(email: str, *, is_vague: bool = False) -> Iterator[Term]:
    text = plain(email)
    source = rf"(?<![a-z0-9])(?<![a-z0-9][._+'-]){re.escape(text)}(?![a-z0-9]|-[a-z0-9]|\.[a-z]{{2,3}}\b)"
    yield Term(source, text, is_vague=is_vague, is_email=True)
    yield Term(source, text, text, is_vague=True, is_email=True)


def name_terms(name: str, *, is_vague: bool = False) -> Iterator[Term]:
    """The whole name, with or without its middle, and each word of it."""
    spelled_out = name.lower().translate(str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe"}))
    for spelling in {plain(name), plain(spelled_out)}:
        words = _words(spelling)
        if len(words) > 1:
            first, last = _spelled(words[0]), _spelled(words[-1])
            gap = r"(?:\s+(?:[a-z]\.\s+|& |and )?|[._+-])?"
            forms = gap.join(map(_spelled, words)), first + gap + last, rf"{last},\s*{first}"
            turned = [rf"{last}\s*{first}"] * (not spelling.isascii())
            source = _PHRASE.format(f"(?:{'|'.join([*forms, *turned])})")
            is_ordinary = all(map(_ORDINARY.fullmatch, words))
            yield Term(source, _needle(words[-1]), is_vague=is_vague, is_ordinary=is_ordinary, core=first)
            yield Term(source, _needle(words[-1]), spelling, is_vague=True, is_ordinary=is_ordinary)
        for word in {*words, *spelling.split()}:
            if not _PARTICLES.fullmatch(word):
                yield from phrase_terms(word)


def place_terms(line: str, *, is_vague: bool = False) -> Iterator[Term]:
    """For a line of an address. Only a street with its number is anyone's own."""
    text = plain(line)
    if not is_street(line):
        yield from phrase_terms(text)
        return
    words = _words(text)
    kinds = [next((each for each in _STREET_KINDS if word in each.split("|")), "") for word in words]
    parts = [f"(?:{kind})" if kind else _spelled(word) for word, kind in zip(words, kinds, strict=True)]
    core = r"[\s,.#/-]{0,3}".join(part.replace("strasse", r"\s?str(?:asse)?") for part in parts)
    source = _PHRASE.format(core)
    needle = next(word for word in words if any(map(str.isdecimal, word)))
    yield Term(source, _needle(needle), is_vague=is_vague, core=core)
    yield Term(source, _needle(needle), text, is_vague=True)
    yield from phrase_terms(re.sub(r"^\d\S*\s+|\s+\d\S*$", "", text))


def is_street(line: str) -> bool:
    text = plain(line)
    return bool(re.search(r"\d", text) and re.search(r"[a-z]{3}|[^\x00-\x7f]{3}", text) and not _UNITS.match(text))


def phone_terms(typed: str, *, is_vague: bool = False) -> Iterator[Term]:
    """With any grouping, with or without its country, and without its area."""
    digits, country = Phone(typed).digits, "1"
    if len(digits) < MIN_PHONE_DIGITS:
        return
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(re.sub("^00", "+", typed.strip()), "US")
        if digits.endswith(national := str(number.national_number)):
            digits, country = national, str(number.country_code)
    lead = rf"(?:(?:\+\d{{1,3}}|00\d{{1,3}}|{country}){_GAP})?\(?(?:0{_GAP})?"
    local = _GAP.join(digits[-MIN_PHONE_DIGITS:])
    yield Term(rf"(?<![\d+]){lead}{_GAP.join(digits)}(?!\d)", digits[-2:], is_vague=is_vague, core=local)
    yield Term(rf"(?<![\d)])(?<![\d)][ .-]){local}(?!\d)", digits[-2:], is_vague=True)


def phrase_terms(phrase: str) -> Iterator[Term]:
    """These very words, where the talk is of the person."""
    text = plain(phrase).strip()
    if len(text) < (4 if text.isdecimal() else 2):
        return
    source = _WORD.format(r"\s*".join(map(_spelled, text.split())))
    if _MONTHS.fullmatch(text):
        source = rf"(?<!\d ){source}(?! \d)"
    yield Term(source, _needle(text), is_vague=True, is_ordinary=bool(_ORDINARY.fullmatch(text)))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'[^\W_]+)*", text)


def _spelled(word: str) -> str:
    return re.escape(word).replace("'", "['`]?")


def _needle(text: str) -> str:
    return max(re.split(r"[\s']", text), key=len)
