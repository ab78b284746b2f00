"""Reads a period, a day or a range of days as staff type it."""

import calendar
import re
from datetime import date, timedelta

from woo_assist.clock import Clock
from woo_assist.tools.commands import WrongUse
from woo_assist.values import JsonObject

_NAMED = "today|yesterday|this week|last week|this month|last month|this year"
_SHORT = {"week": "this week", "month": "this month", "year": "this year", "ytd": "this year"}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3], name[:4])
}
_RANGE = re.compile(r" (?:to|until|through|and|-) | ?(?:\.\.+|–|—) ?|(?<=\d{4}-\d\d-\d\d) (?=\d{4}-)")
PERIOD_HELP = (
    f"A period is {_NAMED.replace('|', ', ')}, last 14 days or any other number, "
    "a day such as 2026-03-01, or 2026-03-01 to 2026-03-15."
)


def read_period(typed: str, clock: Clock) -> JsonObject | None:
    """The tool arguments for the text, or None if it is no period. Raises `WrongUse` for an unusable date."""
    text = " ".join(typed.lower().replace(",", " ").split())
    text = re.sub(r"^((for|in|on|of|during|over|the) )+", "", text)
    name = re.sub(r"^(past|previous) |^(?=\d+ days)", "last ", re.sub(r"[_-]", " ", text))
    name = _SHORT.get(name, name)
    if re.fullmatch(rf"{_NAMED}|last [1-9][0-9]{{0,3}} days?", name):
        return {"period": name.replace(" ", "_")}

    # The store's zone is not known here, and its today may be a day ahead of UTC.
    latest = clock().date() + timedelta(days=1)
    opening, _, rest = text.partition(" ")
    ends = _RANGE.split(rest if opening in ("since", "from", "between") else text)
    last = _span(ends[-1], latest) if len(ends) <= 2 else None
    first = _span(ends[0], last[1]) if last and len(ends) == 2 else last
    if not (first and last):
        return None
    if opening in ("since", "from") and len(ends) == 1:
        return {"after": first[0].isoformat()}
    return {"after": first[0].isoformat(), "before": last[1].isoformat()}


def _span(text: str, latest: date) -> tuple[date, date] | None:
    """The first and last day of a day or a month. With no year, it is the last one to begin by `latest`."""
    parts = _parts(text)
    if parts is None:
        return None
    year, month, day = parts
    year = year or latest.year - ((month, day or 1) > (latest.month, latest.day))
    try:
        first = date(year, month, 1 if day is None else day)
    except ValueError:
        raise WrongUse(f"There is no such date as {text}.") from None
    return first, first if day else first.replace(day=calendar.monthrange(year, month)[1])


def _parts(text: str) -> tuple[int | None, int, int | None] | None:
    if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?", text):
        return int(found[1]), int(found[2]), int(found[3]) if found[3] else None
    if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        low, high = sorted((int(found[1]), int(found[2])))
        if low != high and high <= 12:
            one, other = f"{found[3]}-{low:02}-{high:02}", f"{found[3]}-{high:02}-{low:02}"
            raise WrongUse(f"{text} could be {one} or {other}. Type the one that you mean.")
        return int(found[3]), low, high
    day = r"(\d\d?)(?:st|nd|rd|th)?"
    found = re.fullmatch(rf"(?:{day} (?:of )?)?([a-z]+)(?: {day})?(?: (\d{{4}}))?", text)
    if not found or found[2] not in _MONTHS or (found[1] and found[3]):
        return None
    day_given = found[1] or found[3]
    return int(found[4]) if found[4] else None, _MONTHS[found[2]], int(day_given) if day_given else None
