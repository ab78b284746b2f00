"""Cuts streamed Markdown into sentences and lines. Each cut looks only backward, so chunking cannot move it."""

import re
from dataclasses import dataclass

_MARKERS = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] |#{1,6} )*+")
_STOP = re.compile(r"[.!?…][\"'”’)\]*_]{0,4}\Z")
_ABBREVIATION = re.compile(
    r"(?<![\w@'’-])(?:[A-Z]|(?:[a-zA-Z]\.){1,3}[a-zA-Z]|no|(?i:mrs?|ms|dr|st|ave|rd|apt|nr|vs|etc|inc|ltd|co|approx"
    r"|incl|excl|qty|ref|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)|(?i:order no))\.\Z"
)
_LOOK_BACK = 12


@dataclass(frozen=True)
class Sentence:
    text: str
    """With its Markdown markers and the white space that ended it."""
    starts_line: bool

    @property
    def markers(self) -> str:
        """The indent and the list, quote or heading markers."""
        found = _MARKERS.match(self.text) if self.starts_line else None
        return found[0] if found else ""

    @property
    def body(self) -> str:
        return self.text[len(self.markers) :].strip()

    @property
    def ending(self) -> str:
        return self.text[len(self.text.rstrip()) :]

    @property
    def is_row(self) -> bool:
        return self.starts_line and self.body.startswith("|")

    @property
    def is_fence(self) -> bool:
        return self.starts_line and self.body.startswith(("```", "~~~"))


class Splitter:
    def __init__(self) -> None:
        self._in_fence = False
        self._begin(starts_line=True)

    def feed(self, text: str) -> list[Sentence]:
        finished = []
        for character in text:
            ends = character in "\n。！？" or (character == " " and self._at_stop())
            self._add(character)
            if ends and (character == "\n" or not self._keeps_together()):
                finished.append(self._take())
        return finished

    def flush(self) -> list[Sentence]:
        rest = [self._take()] if self._held else []
        self._in_fence = False
        self._begin(starts_line=True)
        return rest

    def _begin(self, *, starts_line: bool) -> None:
        self._held: list[str] = []
        self._starts_line = starts_line
        self._has_words = self._in_row = self._in_code = self._in_bold = self._in_quote = False

    def _add(self, character: str) -> None:
        if character.isalpha():
            self._has_words = True
        elif character == "|":
            self._in_row = True
        elif character == "`":
            self._in_code = not self._in_code
        elif character in '"“”':
            self._in_quote = not self._in_quote
        elif character == "*" and self._held[-1:] == ["*"] and self._held[-2:] != ["*", "*"]:
            self._in_bold = not self._in_bold
        self._held.append(character)

    def _at_stop(self) -> bool:
        tail = "".join(self._held[-_LOOK_BACK:])
        return self._has_words and bool(_STOP.search(tail)) and not _ABBREVIATION.search(tail)

    def _keeps_together(self) -> bool:
        """Withholding half of a table row or of a bold span would garble the half that stays."""
        return self._in_fence or self._in_row or self._in_code or self._in_bold or self._in_quote

    def _take(self) -> Sentence:
        sentence = Sentence("".join(self._held), self._starts_line)
        if sentence.is_fence and "`" not in sentence.body.lstrip("`"):
            self._in_fence = not self._in_fence
        self._begin(starts_line=sentence.text.endswith("\n"))
        return sentence
