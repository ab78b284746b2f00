"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence

from woo_assist.errors import InvalidInput

MAX_ROWS = 200_000
"""The file is built, and held for the download, in the server's memory."""
TOO_MANY_ROWS = f"An export holds at most {MAX_ROWS:,} rows. Choose a shorter period, or one store."
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InvalidInput(TOO_MANY_ROWS)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers. The result starts with a byte-order mark, without which Excel misreads UTF-8."""
    out = io.StringIO()
    # Text is always quoted: where the list separator is ";", a bare `a;=1+1` would start a cell with a formula.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return "\ufeff" + out.getvalue()


def _inert(value: object) -> object:
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
        return "'" + value
    return value
