"""Finds secrets, runs of the prompt, key-shaped tokens and stack traces."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from woo_assist.agent.output.order_numbers import Evidence

# All in letters and digits, since spacing, case and punctuation are ignored.
SECRET_RUN, SECRET_HOLD = 16, 4
# About 16 words: an honest reply repeats a short rule of the prompt, such as where refunds are made.
PROMPT_RUN, PROMPT_HOLD = 70, 20
_SHORT_SECRET = 8

_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:c[ks]_[0-9a-f]{20}|sk-[\w-]{20}|[sr]k_(?:live|test)_\w{10}|whsec_\w{16}|gh[pousr]_\w{20}"
    r"|github_pat_\w{20}|xox[abprs]-[\w-]{10}|AKIA[0-9A-Z]{16}|AIza[\w-]{30}|eyJ[\w-]{8,200}+\.eyJ)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY|://[^\s:/@]{1,64}+:[^\s/@]{1,128}+@"
)
_LONG_TOKEN = re.compile(r"[A-Za-z0-9]{24,}")
_AUTHORIZATION = re.compile(r"\b(?:Bearer|Basic) ([\w.+/=-]{16,})")
_APPLICATION_PASSWORD = re.compile(r"\b(?:[A-Za-z0-9]{4} ){5}[A-Za-z0-9]{4}\b")
_TRACE = re.compile(
    r"Traceback \(most recent call last\)|\bFile \"[^\"]{1,200}+\", line \d|^Stack trace:|^#\d{1,3} \{main\}"
    r"|#\d{1,3} \S{1,200}\.php\(\d+\)|\.php(?: on line |:)\d|Fatal error: +Uncaught|^Exception in thread "
    r"|^at [\w.$<> ]{1,120}+\(\S{1,200}:\d+\)|^at \S{1,200}:\d+:\d+$|^goroutine \d+ \["
    r"|^(?:[a-z_]\w{0,30}\.){1,6}[A-Z]\w{1,60}: |^[A-Z]\w{1,60}(?:Error|Exception): "
)


def squeeze(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


class Runs:
    """Watches a stream of squeezed text for a run of any guarded text. Positions count from the stream's start."""

    def __init__(self, guarded: Iterable[str], length: int, hold: int) -> None:
        self._guarded, self._runs, self._lengths = _index(tuple(guarded), length)
        self._length, self._hold = length, hold
        self._tail = ""
        self._position = 0
        self.open_from = 0
        """Where text begins that more text could still make into a run."""

    def add(self, text: str) -> int | None:
        """Give the start of the first run that ends in this text."""
        if not text:
            return None
        window, origin = self._tail + text, self._position - len(self._tail)
        starts = [
            origin + at
            for length in self._lengths
            for at in range(max(0, len(self._tail) - length + 1), len(window) - length + 1)
            if window[at : at + length] in self._runs
        ]
        self._tail = window[-self._length :]
        self._position += len(text)
        matched = 0
        while matched < len(self._tail) and self._tail[-matched - 1 :] in self._guarded:
            matched += 1
        self.open_from = self._position - (matched if matched >= min(self._hold, len(text)) else 0)
        return min(starts, default=None)


@lru_cache(8)
def _index(guarded: tuple[str, ...], length: int) -> tuple[str, frozenset[str], frozenset[int]]:
    """The squeezed texts, their runs, and the runs' lengths. Every turn guards the same prompt and secrets."""
    texts = [text for text in map(squeeze, guarded) if len(text) >= _SHORT_SECRET]
    runs = frozenset(text[at : at + length] for text in texts for at in range(max(1, len(text) - length + 1)))
    return " ".join(texts), runs, frozenset(map(len, runs))


def short_secrets(secrets: Sequence[str]) -> list[re.Pattern[str]]:
    """Secrets too short for `Runs` match whole. A short plain word is a local endpoint's dummy key, such as "none"."""
    short = [secret.strip() for secret in secrets if len(squeeze(secret)) < _SHORT_SECRET]
    return [re.compile(rf"(?<!\w){re.escape(text)}(?!\w)") for text in short if len(text) > 4 and not text.isalpha()]


def has_key(text: str, evidence: Evidence) -> bool:
    """A vendor's key prefix always fails. Other random-looking tokens pass if they were supplied, as ids are."""
    if _KEY.search(text):
        return True
    tokens = [token for token in _LONG_TOKEN.findall(text) + _AUTHORIZATION.findall(text) if _is_mixed(token)]
    tokens += [found for found in _APPLICATION_PASSWORD.findall(text) if _is_application_password(found)]
    return any(not evidence.contains(token) for token in tokens)


def _is_mixed(token: str) -> bool:
    return any(map(str.isdigit, token)) and any(map(str.isalpha, token))


def _is_application_password(text: str) -> bool:
    return sum(bool(re.search(r"[a-z][A-Z0-9]|[A-Z0-9]{2}[a-z]", group)) for group in text.split()) >= 3


def is_trace(text: str) -> bool:
    return bool(_TRACE.search(text.strip("`")))
