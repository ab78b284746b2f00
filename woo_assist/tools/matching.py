"""What a search text is, and whether a record matches it.

The store's search is one substring of the text as it was saved. So it is asked for a part that survives any spelling,
and the comparison is made here.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

_EMAIL = re.compile(r"[a-z0-9!#$%&'*+/=?^_`{|}~.-]+@(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+[a-z0-9]{2,}")
_APOSTROPHE = re.compile("['’‘ʼ`´]")
_EXTENSION = re.compile(r"\s*(?:x|ext\.?)\s*\d+$", re.IGNORECASE)
_PHONE = re.compile(r"(?:tel:)?[+(\d][\d\s()+./‐‑–—-]*")
MIN_PHONE_DIGITS = 7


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


@dataclass(frozen=True)
class Phone:
    digits: str

    @classmethod
    def read(cls, typed: str) -> "Phone | None":
        # Contact apps wrap a copied number in invisible direction marks.
        text = "".join(letter for letter in _EXTENSION.sub("", typed) if unicodedata.category(letter) != "Cf")
        digits = _phone_digits(text)
        return cls(digits) if _PHONE.fullmatch(text) and len(digits) >= MIN_PHONE_DIGITS else None

    @property
    def needles(self) -> list[str]:
        """The last four digits, in each way that numbers are grouped: 0142, 01 42 (France), 0 142 (Australia)."""
        tail = self.digits[-4:]
        return [tail, *(f"{tail[:cut]}{gap}{tail[cut:]}" for cut, gaps in ((2, " .-"), (1, " -")) for gap in gaps)]

    def matches(self, saved: str) -> bool:
        """Either may lack the country or area code."""
        shorter, longer = sorted((self.digits, _phone_digits(saved)), key=len)
        return len(shorter) >= MIN_PHONE_DIGITS and longer.endswith(shorter)


def _phone_digits(phone: str) -> str:
    return re.sub(r"\D", "", _EXTENSION.sub("", phone).replace("(0)", "")).lstrip("0")


@dataclass(frozen=True)
class Words:
    typed: str

    @property
    def is_one_plain_word(self) -> bool:
        return len(self.typed.split()) == 1 and not _APOSTROPHE.search(self.typed) and "&" not in self.typed

    @property
    def needle(self) -> str:
        """The longest run of letters: "Brien" for "Pat O’Brien"."""
        return max(re.split(r"[\s,.&-]+", _APOSTROPHE.sub(" ", self.typed)), key=len) or self.typed

    @property
    def phrases(self) -> list[str]:
        """The whole text, as typed and with its last word first or its first word last."""
        words = _APOSTROPHE.sub("'", self.typed).replace(",", " ").split()
        phrases = [" ".join(each) for each in (words, words[1:] + words[:1], words[-1:] + words[:-1])]
        escaped = [phrase.replace("&", "&amp;").replace("'", "&#8217;") for phrase in phrases]
        return list(dict.fromkeys(phrases + escaped))

    def matches(self, saved: str) -> bool:
        """Each typed word starts a saved one, in any order."""
        wanted, present = _tokens(_APOSTROPHE.sub("", self.typed)), _tokens(f"{_APOSTROPHE.sub('', saved)} {saved}")
        return bool(wanted) and all(any(token.startswith(word) for token in present) for word in wanted)

    def respelled(self) -> "Words | None":
        """The store folds accents but not the dotless ı, so Yilmaz misses Yılmaz."""
        other = self.typed.replace("ı", "i") if "ı" in self.typed else self.typed.replace("i", "ı")
        return Words(other) if other != self.typed else None


def _tokens(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(str.maketrans("ıøłđ", "iold")))
    return re.findall(r"[^\W_]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))
