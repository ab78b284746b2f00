"""How a table says whose details its rows hold, and what erasing and retention do to them.

Every table has a `personal`: one of these, or None if no row can hold anything about a customer.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement

from woo_assist.values import ERASED

__all__ = ["ERASED", "Personal"]


@dataclass(frozen=True)
class Personal:
    """A row is a customer's if it is about a record of theirs, or if a column in `clear` holds their email."""

    noun: str = ""
    """What an admin is told was found: "refund request". Empty for rows that are not worth counting."""
    about: Mapping[str, str] = field(default_factory=dict)
    """By column, what it holds the id of: an `order`, `subscription` or `customer` in the row's `store`, or a row of
    the table with that name."""
    part_of: Mapping[str, str] = field(default_factory=dict)
    """The same for a row that it is cleared together with, whichever of the two is found: a message's ticket."""
    clear: Mapping[str, object] = field(default_factory=dict)
    """By column, the value that it gets, or a function from the row to that value."""
    delete: tuple[str, ...] = ()
    """In place of `clear`: the personal columns of a row that is deleted."""
    keep: tuple[str, ...] = ()
    """The other columns of text, JSON or bytes, apart from foreign keys and those named above."""
    old: Callable[[datetime], ColumnElement[bool]] | None = None
    """Selects the rows whose work ended before this moment, for retention. Rows that name them are cleared too.
    A large table should clear some column to `ERASED`, by which retention passes over what it has done."""
    busy: Callable[[Any], str] | None = None
    """Why a row cannot be cleared at present, as a sentence for the admin. Empty if it can."""


def keeping(stored: Mapping[str, Any], *harmless: str) -> dict[str, Any]:
    """Stored JSON with only these fields, so that a field added later is cleared too."""
    return {name: value for name, value in stored.items() if name in harmless}
