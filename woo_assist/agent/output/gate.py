"""The gate for a model's text: it releases each finished sentence that passes the checks."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from woo_assist.agent.events import OutputRefused, Refusal, TextReleased
from woo_assist.agent.gate import Release
from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.output import leaks
from woo_assist.agent.output.claims import Claims
from woo_assist.agent.output.evidence import Evidence
from woo_assist.agent.output.order_numbers import OrderNumbers
from woo_assist.agent.output.sentences import Sentence, Splitter

MAX_REPLY = 8_000
NOTICE = "[Withheld: this part of the reply did not pass the console's checks.]"
TOO_LONG_NOTICE = f"[The reply was cut at {MAX_REPLY:,} characters. Ask for less at a time.]"
# A small model answers "[Console] The coupon expired on…" and goes on for lines with facts of its own making.
_FORGED_LABEL = re.compile(r"[\s*_`]*\[(?:console|tool|system)\](?!\()", re.IGNORECASE)


@dataclass
class _Held:
    sentence: Sentence
    end: int
    """Where it ends in the stream that `leaks.Runs` watches."""
    refusal: Refusal | None


class CheckedGate:
    """A `ReplyGate` for one turn.

    `supplied` is every text that staff, tools and the console gave so far in the conversation, and `applied` has the
    `applied_line` of each proposal that was applied in it.
    """

    def __init__(self, secrets: Sequence[str], prompt: str, supplied: Iterable[str], applied: Sequence[str]) -> None:
        self._evidence = Evidence()
        for text in supplied:
            self._evidence.add(text)
        self._claims = Claims(applied, self._evidence)
        self._order_numbers = OrderNumbers(self._evidence)
        self._short_secrets = leaks.short_secrets(secrets)
        self._runs = {
            Refusal.PROMPT_LEAK: leaks.Runs([prompt], leaks.PROMPT_RUN, leaks.PROMPT_HOLD),
            Refusal.SECRET: leaks.Runs(secrets, leaks.SECRET_RUN, leaks.SECRET_HOLD),
        }
        self._splitter = Splitter()
        self._held: deque[_Held] = deque()
        self._position = self._taken = self._shown = 0
        self._after_trace = self._after_notice = self._line_open = self._forging = self._cut = False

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
        self._after_trace = self._after_notice = self._forging = False
        return releases

    def learn(self, message: ToolMessage) -> None:
        if "proposal" in self._evidence.add(message.content):
            self._claims.just_proposed = True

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
        has_unknown_order = self._order_numbers.has_unknown(sentence)
        if not sentence.body:
            return None
        self._after_trace = leaks.is_trace(sentence, after_trace=self._after_trace)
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
        if not is_quotation and self._claims.has_false(sentence.body):
            return Refusal.FALSE_CLAIM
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
            text = self._replace(held.sentence) if held.refusal else held.sentence.text
            self._shown += len(text)
            if self._shown > MAX_REPLY:
                return releases + self._cut_off()
            if held.refusal:
                releases.append(OutputRefused(held.refusal))
            if held.sentence.body:
                self._after_notice = held.refusal is not None
            if text:
                self._line_open = not text.endswith("\n")
                releases.append(TextReleased(text))
        return releases

    def _replace(self, sentence: Sentence) -> str:
        if self._after_notice:
            return "\n" if self._line_open and "\n" in sentence.ending else ""
        return sentence.markers + (f"| {NOTICE} |" if sentence.is_row else NOTICE) + sentence.ending

    def _cut_off(self) -> list[Release]:
        if self._cut:
            return []
        self._cut = True
        return [OutputRefused(Refusal.TOO_LONG), TextReleased(f"\n\n{TOO_LONG_NOTICE}")]
