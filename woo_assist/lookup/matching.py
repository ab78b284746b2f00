"""What a search text is, and whether a record matches it.

The store's search is one substring of the text as it was saved. So it is asked for a part that survives any spelling,
and the comparison is made here.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Annotated

import phonenumbers
from pydantic import AfterValidator
from rapidfuzz.distance import OSA

from woo_assist.folding import fold

_EMAIL = re.compile(r"[a-z0-9!#$%&'*+/=?^_`{|}~.-]+@(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+[a-z0-9]{2,}")
_APOSTROPHE = re.compile("['’‘ʼ`´]")
_LABEL = re.compile(
    r"^(?:(?:e-?mail|name|customer)\s*:|(?:tel|telephone|phone|ph|mobile|mob|cell|tracking)"
    r"(?: (?:number|no))?\b[.:]*(?=\s*(?:[+(\d]|[a-z]{2}\d)))\s*",
    re.IGNORECASE,
)
_PHONE = re.compile(r"[+(\d][\d\s()+./‐‑–—-]*(?:(?:x|ext\.?)\s*\d+)?", re.IGNORECASE)
MIN_PHONE_DIGITS = 7
_TRACKING = re.compile(r"1Z[0-9A-Z]{16}|[A-Z]{0,4}[0-9]{9,34}[A-Z]{0,2}")
_TITLE = re.compile(r"^(?:(?:mrs?|ms|miss|mx|dr|prof|rev|herr|frau|mme|mlle|sra?)(?:\. ?| )(?:(?:and|&) )?)+", re.I)
_HONORIFIC = re.compile(r"(?:,? (?:jr|sr|esq|phd)\.?| ?(?:様|さま|さん|先生|女士|님|씨))$", re.IGNORECASE)
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af ]+")
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe"})
# Not the "e" of Jacques, Michael or Zoe.
_UMLAUT_E = re.compile(r"(?<=[aou])(?<!qu)e(?!l?\b)", re.IGNORECASE)
_PREFIX_APART = re.compile(r"\b(ma?c|d[aeiu]|l[ae]|fitz) (?=\w\w)", re.IGNORECASE)
_PREFIX_JOINED = re.compile(r"\b((?i:mc)(?=\w\w)|(?:Mac|D[aeiu]|L[ae]|Fitz)(?=[A-Z][a-z]))")
_MAX_NAMES, _MAX_OTHER_SPELLINGS = 5, 3
_MIN_NEAR = 4
"""A shorter word is one letter away from too many others."""


def bare(typed: str) -> str:
    """Without what people copy along with it: quotes, a label such as "Tel:", a contact app's invisible marks."""
    text = "".join(letter for letter in unicodedata.normalize("NFC", typed) if unicodedata.category(letter) != "Cf")
    text = " ".join(text.split())
    return _LABEL.sub("", text.strip("\"“”„«»「」'‘’ ")).strip('"“” ') or text


def email_in(typed: str) -> str | None:
    """The address in `Ann@Example.com`, `mailto:ann@example.com` or `Ann Lee <ann@example.com>`."""
    text = _APOSTROPHE.sub("'", typed.lower()).strip(" .,;")
    if bracketed := re.fullmatch(r"[^<>@]*<(.*)>", text):
        text = bracketed[1]
    text = text.removeprefix("mailto:")
    return text if _EMAIL.fullmatch(text) and ".." not in text else None


def _email(typed: str) -> str:
    if email := email_in(typed):
        return email
    raise ValueError(f"{typed} is not a whole email address")


Email = Annotated[str, AfterValidator(_email)]


def squeezed(code: str) -> str:
    """An order or tracking number, however it is grouped."""
    return re.sub(r"[\W_]", "", code).upper()


def tracking_number_in(typed: str) -> str | None:
    """Bare digits may also be a phone number, unless they are too many for one."""
    code = squeezed(typed)
    return code if re.fullmatch(r"[\w -]+", typed) and _TRACKING.fullmatch(code) else None


@dataclass(frozen=True)
class Phone:
    """Neither the number typed nor the one saved need say its country."""

    typed: str

    @classmethod
    def read(cls, typed: str) -> "Phone | None":
        phone = cls(bare(typed))
        if not _PHONE.fullmatch(phone.typed) or len(phone.digits) < MIN_PHONE_DIGITS:
            return None
        return phone if len(phone.digits) < 12 or phone.is_valid else None

    @cached_property
    def _number(self) -> phonenumbers.PhoneNumber | None:
        """If it is a real one: American, or with its country's code."""
        for text in (self.typed, f"+{self.typed.removeprefix('00')}" if len(self.digits) > 10 else ""):
            with suppress(phonenumbers.NumberParseException):
                if phonenumbers.is_valid_number(number := phonenumbers.parse(text, "US")):
                    return number
        return None

    @property
    def is_valid(self) -> bool:
        return self._number is not None

    @cached_property
    def digits(self) -> str:
        without_extension = re.split("[a-z]", self.typed.replace("(0)", ""), flags=re.IGNORECASE)[0]
        return str(phonenumbers.normalize_digits_only(without_extension)).lstrip("0")

    @property
    def tails(self) -> list[str]:
        """The last four digits, in each way that they may be grouped: 0142, 01 42 (France), 0 142 (Australia)."""
        tail = self.digits[-4:]
        if self._number and self._number.country_code == 1 and tail in self.typed:
            return [tail]
        return [tail, *(f"{tail[:cut]}{gap}{tail[cut:]}" for cut, gaps in ((2, " .-"), (1, " -")) for gap in gaps)]

    def longer(self, tail: str) -> list[str]:
        """For a tail that is also common in postcodes or street numbers."""
        return [f"{self.digits[-6:-4]}{gap}{tail}" for gap in ("", " ", "-", ".")]

    def matches(self, saved: str) -> bool:
        """Either may lack the country or area code."""
        shorter, longer = sorted((self.digits, Phone(bare(saved)).digits), key=len)
        return len(shorter) >= MIN_PHONE_DIGITS and longer.endswith(shorter)


@dataclass(frozen=True)
class Words:
    """A name, or any other words."""

    typed: str

    @cached_property
    def phrase(self) -> str:
        """As a checkout would hold it: no title, and "Lee, Ann" the right way round."""
        text = _HONORIFIC.sub("", _TITLE.sub("", _APOSTROPHE.sub("'", self.typed))) or self.typed
        parts = text.split(", ")
        return " ".join(reversed(parts)) if len(parts) == 2 and " " not in parts[0] else text

    @cached_property
    def _words(self) -> list[str]:
        """Without middle initials."""
        words = self.phrase.replace(",", " ").split() or [self.phrase]
        return [word for at, word in enumerate(words) if at in (0, len(words) - 1) or not re.fullmatch(r"\w\.?", word)]

    @property
    def is_unspaced(self) -> bool:
        """Chinese, Japanese and Korean names are written as one word, and saved as two in the other order."""
        return bool(_UNSPACED.fullmatch(self.phrase))

    @property
    def is_one_word(self) -> bool:
        return not self.is_unspaced and not re.search(r"[ '&]", self.phrase)

    @property
    def needles(self) -> list[str]:
        """The whole phrase, or its longest part without an apostrophe or an "and", which have several spellings."""
        pieces = (_longest_piece(text) for text in (self.phrase, " ".join(self._words)))
        return list(dict.fromkeys(pieces))

    @property
    def spellings(self) -> list[str]:
        """The whole phrase as wp-admin, a phone's keyboard and the block checkout would each save it."""
        text = re.sub(r" and | ?& ?", " & ", self.phrase)
        escaped = text.replace("&", "&amp;").replace("'", "&#8217;")
        return list(dict.fromkeys([self.phrase, text, text.replace("'", "’"), escaped]))

    @property
    def other_spellings(self) -> list[str]:
        """What the store takes for another name: Müller beside Mueller, and McDonald beside Mc Donald."""
        phrase = " ".join(self._words)
        if len(self._words) > _MAX_NAMES:
            return []
        each_word = ((word, _UMLAUT_E.sub("", word) if word.isascii() else _spelled_out(word)) for word in self._words)
        respelled = map(" ".join, product(*each_word))
        others = [_PREFIX_APART.sub(r"\1", phrase), _PREFIX_JOINED.sub(r"\1 ", phrase), *respelled]
        needles = dict.fromkeys(_longest_piece(other).lower() for other in others)
        return [needle for needle in needles if needle != _longest_piece(phrase).lower()][:_MAX_OTHER_SPELLINGS]

    def around(self, part: str) -> list[str]:
        """For one of the `parts` that too many orders hold: the words with that spelling, or else turned round."""
        words = self._words
        if part == _respelled(words[-1]) != words[-1]:
            return [" ".join([*words[:-1], part])]
        return list(dict.fromkeys(map(" ".join, (words[-1:] + words[:-1], words[1:] + words[:1]))))

    @property
    def parts(self) -> list[str]:
        """What else to ask for where the phrase finds nothing, the likeliest first."""
        if self.is_unspaced and " " not in self.phrase:
            size = 2 if len(self.phrase) > 2 else 1
            parts = [self.phrase[-size:], self.phrase[:size]]
        else:
            words = [_longest_piece(each) for word in self._words for each in re.split(r"[.-]", word) if each]
            words = [word for word in words if len(word) > 2 or not word.isascii()] or [self.phrase]
            parts = [words[-1], _respelled(words[-1]), words[0]]
        return [part for part in dict.fromkeys(parts) if part not in self.needles]

    def matches(self, saved: str) -> bool:
        """Each typed word starts a saved one, in any order."""
        if self.is_unspaced:
            # Folding would make one name of all that sound alike.
            names, typed = saved.split(), self.phrase.replace(" ", "")
            return typed in "".join(names) or typed in "".join(reversed(names))
        apart = _PREFIX_JOINED.sub(r"\1 ", _APOSTROPHE.sub(" ", saved))
        present = _tokens(" ".join([saved, apart, _PREFIX_APART.sub(r"\1", saved), _spelled_out(saved)]))
        return any(
            wanted and all(any(token.startswith(word) for token in present) for word in wanted)
            for wanted in (self._wanted, self._wanted_spelled_out)
        )

    def is_near(self, saved: str) -> bool:
        """Each typed word is at most one slip from a saved one, as Jonson is from Johnson."""
        present = _tokens(saved)
        return (
            bool(self._wanted)
            and not self.is_unspaced
            and all(
                any(OSA.distance(word, token) <= (max(len(word), len(token)) >= _MIN_NEAR) for token in present)
                for word in self._wanted
            )
        )

    @cached_property
    def _wanted(self) -> list[str]:
        return [token for token in _tokens(" ".join(self._words)) if token != "and"]

    @cached_property
    def _wanted_spelled_out(self) -> list[str]:
        return Words(_spelled_out(self.phrase))._wanted


def _spelled_out(text: str) -> str:
    return text.lower().translate(_SPELLED_OUT)


def _longest_piece(text: str) -> str:
    pieces = [piece.strip() for piece in re.split(r"['&]| and ", text, flags=re.IGNORECASE)]
    return max(reversed(pieces), key=lambda piece: sum(len(word) for word in piece.split() if len(word) > 1)) or text


def _respelled(word: str) -> str:
    """The store reads ü as u, but neither ue as ü nor i as the dotless ı."""
    spelled_out = _spelled_out(word).replace("ı", "i")
    others = spelled_out, re.sub("(?<=[aou])e(?=.)", "", word.lower()), fold(word) if "ł" in word.lower() else ""
    return next((other for other in others if other and other != word.lower()), word.replace("i", "ı"))


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _APOSTROPHE.sub("", fold(text)))
