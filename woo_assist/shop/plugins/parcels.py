"""What the shipping plugins' modules share."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal, InvalidOperation
from typing import Any

from woo_assist.woo.records import php_list, plain

NUMBER = re.compile(r"(?<![\w#+.,/-])(?=(?:[A-Z-]*\d){6})[A-Z\d][A-Z\d-]{6,33}[A-Z\d](?![\w@]|[.,/-]\w)")
"""What could be a tracking number."""
_DAY_SECONDS = 86400


def text_of(value: object) -> str:
    return plain(str(value)).strip() if isinstance(value, str | int) and value is not False else ""


def entries(listed: object) -> list[dict[str, Any]]:
    found = php_list(listed)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []


def day_of(stamp: object, zone: tzinfo) -> date | None:
    """A day that staff picked is kept as its midnight in UTC. Any other time is the moment itself."""
    seconds = text_of(stamp)
    if not re.fullmatch("[0-9]{10}", seconds):
        return None
    return datetime.fromtimestamp(int(seconds), zone if int(seconds) % _DAY_SECONDS else UTC).date()


def quantities(listed: object) -> dict[int, Decimal]:
    with suppress(KeyError, ValueError, InvalidOperation):
        return {int(text_of(entry["item_id"])): Decimal(str(entry["qty"])) for entry in entries(listed)}
    return {}
