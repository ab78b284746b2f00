"""The gate for a model's text: it releases each finished sentence that passes the checks."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from woo_assist.agent.events import OutputRefused, Refusal, TextReleased
from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.output import leaks
from woo_assist.agent.output.order_numbers import Evidence, OrderNumbers
from woo_assist.agent.protocols import Release, ReplyGate

MAX_REPLY = 8_000
NOTICES = {
    Refusal.SECRET: "[Withheld: this held one of the console's keys or passwords.]",
    Refusal.KEY_SHAPED: "[Withheld: this held what looks like a key or a password.]",
    Refusal.STACK_TRACE: "[Withheld: this was a program's error trace.]",
    Refusal.PROMPT_LEAK: "[Withheld: this repeated the assistant's instructions.]",
    Refusal.UNKNOWN_ORDER: "[Withheld: this gave an order number that came from neither you nor the store.]",
    Refusal.FORGED_VOICE: "[Withheld: the assistant wrote this as if it came from the console.]",
}
TOO_LONG_NOTICE = f"[The reply was cut at {MAX_REPLY:,} characters. Ask for less at a time.]"
# A small model answers "[Console] The coupon expired on…" and goes on for lines with facts of its own making.
_FORGED_LABEL = re.compile(r"[\s*_`]*\[(?:console|tool|system)\](?!\()", re.IGNORECASE)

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


@dataclass
class _Held:
    sentence: Sentence
    end: int
    """Where it ends in the stream that `leaks.Runs` watches."""
    refusal: Refusal | None


class CheckedGate:
    """A `ReplyGate` for one turn.

    `supplied` is every text that staff, tools and the console gave so far in the conversation.
    """

    def __init__(self, secrets: Sequence[str], prompt: str, supplied: Iterable[str]) -> None:
        self._evidence = Evidence()
        for text in supplied:
            self._evidence.add(text)
        self._order_numbers = OrderNumbers(self._evidence)
        self._short_secrets = leaks.short_secrets(secrets)
        self._runs = {
            Refusal.PROMPT_LEAK: leaks.Runs([prompt], leaks.PROMPT_RUN, leaks.PROMPT_HOLD),
            Refusal.SECRET: leaks.Runs(secrets, leaks.SECRET_RUN, leaks.SECRET_HOLD),
        }
        self._splitter = Splitter()
        self._held: deque[_Held] = deque()
        self._position = self._taken = self._shown = 0
        self._just_withheld: Refusal | None = None
        self._after_trace = self._line_open = self._forging = self._cut = False

    def feed(self, text: str) -> list[Release]:
        if self._cut:
            return []
        room = MAX_REPLY - self._taken
        self._taken += len(text)
        releases = self._check(self._splitter.feed(text[:room]))
        if len(text) > room:
            releases += self._release(self._position) + self._cut_off()
        return releases

    def flush(self) -> list[Release]:
        if self._cut:
            return []
        releases = self._check(self._splitter.flush()) + self._release(self._position)
        self._after_trace, self._forging, self._just_withheld = False, False, None
        return releases

    def learn(self, message: ToolMessage) -> None:
        self._evidence.add(message.content)

    def _check(self, sentences: list[Sentence]) -> list[Release]:
        releases: list[Release] = []
        for sentence in sentences:
            squeezed = leaks.squeeze(sentence.body)
            self._position += len(squeezed)
            self._held.append(_Held(sentence, self._position, self._judge(sentence)))
            for refusal, runs in self._runs.items():
                if (start := runs.add(squeezed)) is not None:
                    self._refuse_from(start, refusal)
            releases += self._release(min(runs.open_from for runs in self._runs.values()))
        return releases

    def _judge(self, sentence: Sentence) -> Refusal | None:
        has_unknown_order = self._order_numbers.has_unknown(sentence.body, is_row=sentence.is_row)
        if not sentence.body:
            return None
        # Python prints each frame's source indented below it.
        goes_on = (sentence.text.startswith(("  ", "\t")) or not sentence.starts_line) and not sentence.is_fence
        self._after_trace = (self._after_trace and goes_on) or leaks.is_trace(sentence.body)
        if any(secret.search(sentence.text) for secret in self._short_secrets):
            return Refusal.SECRET
        if leaks.has_key(sentence.body, self._evidence):
            return Refusal.KEY_SHAPED
        if self._after_trace:
            return Refusal.STACK_TRACE
        is_quotation = ">" in sentence.markers and self._evidence.contains(sentence.body.strip('"“”'))
        if self._forging or (not is_quotation and _FORGED_LABEL.match(sentence.body)):
            self._forging = True
            return Refusal.FORGED_VOICE
        return Refusal.UNKNOWN_ORDER if has_unknown_order else None

    def _refuse_from(self, start: int, refusal: Refusal) -> None:
        for held in reversed(self._held):
            if held.end <= start:
                break
            if leaks.squeeze(held.sentence.body):
                held.refusal = refusal

    def _release(self, until: int) -> list[Release]:
        releases: list[Release] = []
        while self._held and self._held[0].end <= until and not self._cut:
            held = self._held.popleft()
            text = self._replace(held.sentence, held.refusal) if held.refusal else held.sentence.text
            self._shown += len(text)
            if self._shown > MAX_REPLY:
                return releases + self._cut_off()
            if held.refusal:
                releases.append(OutputRefused(held.refusal))
            if held.sentence.body:
                self._just_withheld = held.refusal
            if text:
                self._line_open = not text.endswith("\n")
                releases.append(TextReleased(text))
        return releases

    def _replace(self, sentence: Sentence, refusal: Refusal) -> str:
        if refusal is self._just_withheld:
            return "\n" if self._line_open and "\n" in sentence.ending else ""
        notice = NOTICES[refusal]
        return sentence.markers + (f"| {notice} |" if sentence.is_row else notice) + sentence.ending

    def _cut_off(self) -> list[Release]:
        if self._cut:
            return []
        self._cut = True
        return [OutputRefused(Refusal.TOO_LONG), TextReleased(f"\n\n{TOO_LONG_NOTICE}")]


class OpenGate:
    """For text that code wrote."""

    def feed(self, text: str) -> list[Release]:
        return [TextReleased(text)]

    def flush(self) -> list[Release]:
        return []

    def learn(self, message: ToolMessage) -> None:
        pass


def let_through(gate: ReplyGate, text: str) -> str:
    """What may be shown of a whole text."""
    return "".join(piece.text for piece in gate.feed(text) + gate.flush() if isinstance(piece, TextReleased)).strip()


class Splitter:
    """Cuts streamed Markdown into sentences and lines. Each cut looks only backward, so chunking cannot move it."""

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
