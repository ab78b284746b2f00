"""Cuts policies into passages, finds those that answer a question, and checks a reply's citations of them."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from textwrap import wrap
from zlib import crc32

from woo_assist.values import Frozen
from woo_assist.woo.store_time import day_text

NO_SOURCE = "[no source found]"
_PASSAGE_CHARACTERS = 900
# In a few pages these are rare enough to rank as if they meant something.
_FILLER = re.compile(
    r"a|an|and|any|are|about|can|customers?|do|does|for|from|how|i|if|in|is|it|my|of|on|or|our|policy|policies|stores?"
    r"|the|their|they|to|we|what|when|where|which|with|you|your|s"
)
_CITATION = re.compile(r" ?(?:(?<!\w)\[\d\d?\]|\[P\d+(?:[,;] ?P\d+)*\]|\(P\d+(?:[,;] ?P\d+)*\))")


class StorePolicy(Frozen):
    id: str
    title: str
    text: str
    """Plain, with `#` before a heading."""
    changed_on: date
    imported_on: date | None = None
    """None for one that an admin typed."""

    @property
    def dated(self) -> str:
        if self.imported_on:
            return f"the store's page of {day_text(self.changed_on)}, imported {day_text(self.imported_on)}"
        return f"written {day_text(self.changed_on)}"


class Passage(Frozen):
    id: str
    """What a model cites. It follows from the text, so that it cannot be guessed or come to mean another."""
    source: str
    text: str


def passages_of(policy: StorePolicy) -> Iterator[tuple[str, Passage]]:
    """Each with the heading that it stands under."""
    first, *rest = re.split(r"^#{1,6} +(.+)$", policy.text, flags=re.MULTILINE)
    for heading, section in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        source = f"{' › '.join(dict.fromkeys(filter(None, (policy.title, heading.strip()))))} ({policy.dated})"
        for text in _pieces(section):
            id = f"P{crc32(f'{policy.title}{heading}{text}'.encode()) % 100_000:05}"
            yield heading, Passage(id=id, source=source, text=text)


def find_passages(policies: Sequence[StorePolicy], query: str, limit: int) -> list[Passage]:
    """The best first, by SQLite's BM25 over stemmed words. Failing that, those that hold a word as part of another."""
    found = [(policy.title, heading, passage) for policy in policies for heading, passage in passages_of(policy)]
    words = [word for word in re.findall(r"[^\W_]+", query.casefold()) if not _FILLER.fullmatch(word)]
    if not words:
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE p USING fts5(title, heading, text, tokenize='porter unicode61')")
        index.executemany("INSERT INTO p VALUES (?, ?, ?)", ((title, head, one.text) for title, head, one in found))
        ranked = index.execute(
            "SELECT rowid - 1 FROM p WHERE p MATCH ? ORDER BY lower(heading) != ?, bm25(p, 2, 4, 1), rowid LIMIT ?",
            (" OR ".join(f'"{word}"{"*" * (len(word) > 3)}' for word in words), " ".join(words), limit),
        ).fetchall()
    if ranked:
        return [found[at][2] for (at,) in ranked]
    parts = [word for word in words if len(word) > 4 or not word.isascii()]
    return [one for *_, one in found if any(part in f"{one.source} {one.text}".casefold() for part in parts)][:limit]


def with_checked_citations(text: str, retrieved: Sequence[Passage]) -> tuple[str, set[int]]:
    """The text with `[2]` for a citation of the second passage retrieved, and the numbers used.

    Any other citation, a `[2]` of the model's own included, is said to have no source.
    """
    numbers = {passage.id: number for number, passage in enumerate(retrieved, 1)}
    cited: set[int] = set()

    def checked(citation: re.Match[str]) -> str:
        ids = re.findall(r"P?\d+", citation[0])
        cited.update(numbers[id] for id in ids if id in numbers)
        return "".join(dict.fromkeys(f" [{numbers[id]}]" if id in numbers else f" {NO_SOURCE}" for id in ids))

    return _CITATION.sub(checked, text), cited


def _pieces(section: str) -> list[str]:
    """Whole paragraphs, as many as fit, so that a list stays with the line that leads to it."""
    pieces: list[str] = []
    for paragraph in re.split(r"\n\s*\n", section):
        for part in wrap(paragraph.strip(), _PASSAGE_CHARACTERS, replace_whitespace=False, break_on_hyphens=False):
            if pieces and len(pieces[-1]) + len(part) < _PASSAGE_CHARACTERS:
                pieces[-1] += f"\n{part}"
            else:
                pieces.append(part)
    return pieces
