"""Whole numbers as people type them."""

import re

from woo_assist.errors import InvalidInput

_WHOLE = re.compile(r"([+-]?) ?(\d{1,12})(?:[.,]00?)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}[.,]\d{3}")


def whole_number(typed: str, label: str, *, most: int | None = None) -> int | None:
    """None for an empty text. Raises `InvalidInput` for a negative number, and for all that is not a whole one."""
    text = " ".join(typed.split()).replace("−", "-")
    if not text:
        return None
    shown = f"“{text[:20]}”"
    if _GROUPED.fullmatch(text):
        raise InvalidInput(f"{label}: {shown} could mean thousands or decimals. Type digits only.")
    if not (found := _WHOLE.fullmatch(text)):
        raise InvalidInput(f"{label}: {shown} is not a whole number.")
    number = int(found[1] + found[2])
    if number < 0:
        raise InvalidInput(f"{label}: {shown} is below zero.")
    if most is not None and number > most:
        raise InvalidInput(f"{label}: {shown} is more than {most}.")
    return number
