"""Phrases that the summaries of several tools share."""

import re
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if re.search("[^aeiou]y$", noun) else f"{noun}s"
    return f"{count} {noun if count == 1 else plural}"


def joined(parts: Iterable[str], word: str = "and") -> str:
    *rest, last = parts
    return f"{', '.join(rest)} {word} {last}" if rest else last


def not_undone(what: str) -> str:
    return f"Cannot be undone: {what}"


def page_sentence(noun: str, searched: str, total: int, page: int, per_page: int, order: str = "") -> str:
    """Such as: Found 31 orders for Ann; listing 11 to 20, newest first."""
    if not total:
        return f"Found no {noun}s {searched}".strip() + "."
    found = f"Found {counted(total, noun)} {searched}".strip()
    first, last = (page - 1) * per_page + 1, min(page * per_page, total)
    if first > total:
        return f"{found}, so there is no page {page}."
    if first == 1 and last == total:
        return f"{found}."
    return f"{found}; listing {first} to {last}{f', {order}' if order else ''}."
