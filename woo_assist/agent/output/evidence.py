"""What staff, tools and the console have supplied in a conversation."""

import json
import re
from dataclasses import dataclass

from woo_assist.agent.values import JsonObject

_WORD = re.compile(r"[^\W_]++(?:[-_/][^\W_]++)*+")
_AMOUNT = re.compile(r"(?<![\d.,])\d++\.\d\d(?!\d)")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class ReportedRecord:
    """What a tool reported, of one order or in one whole result."""

    statuses: frozenset[str]
    text: str
    """Its values, and the names of its fields that are not empty, in lower case."""
    fields: frozenset[str] = frozenset()
    """Those names alone, since a note can speak of a refund that was never made."""


class Evidence:
    def __init__(self) -> None:
        self.orders: dict[str, ReportedRecord] = {}
        """By order number in lower case, as last reported."""
        self.results: list[ReportedRecord] = []
        self.prefixes: set[str] = set()
        """What this store's order numbers begin with, such as `jt-`."""
        self._words: set[str] = set()
        self._texts: list[str] = []

    def add(self, text: str) -> JsonObject:
        """Note a text, and give its fields if it is a JSON object."""
        try:
            value = json.loads(text)
            record = self._read(value) if isinstance(value, dict | list) else None
        except (ValueError, RecursionError):
            value = record = None
        # A proposal's result describes the store as it would be, not as it is.
        if record and "proposal" not in value:
            self.results.append(record)
        plain = record.text if record else text.casefold()
        self._texts.append(plain)
        for word in _WORD.findall(_AMOUNT.sub(" ", plain)):
            self._words.update((word, *_DIGITS.findall(word)))
        return value if isinstance(value, dict) else {}

    def names(self, word: str) -> bool:
        return word.casefold() in self._words

    def contains(self, text: str) -> bool:
        wanted = text.casefold()
        return any(wanted in supplied for supplied in self._texts)

    def order(self, number: str) -> ReportedRecord | None:
        keys = (prefix + number.casefold() for prefix in ("", *sorted(self.prefixes)))
        return next((self.orders[key] for key in keys if key in self.orders), None)

    def _read(self, value: object, *, proposed: bool = False) -> ReportedRecord:
        if isinstance(value, list):
            return _merge([self._read(item, proposed=proposed) for item in value])
        if not isinstance(value, dict):
            return ReportedRecord(frozenset(), str(value).casefold())
        proposed = proposed or "proposal" in value
        filled = {key: item for key, item in value.items() if item and item not in ("0.00", "none recorded")}
        statuses = frozenset(str(filled[key]).casefold() for key in ("status", "stock_status") if key in filled)
        parts = [self._read(item, proposed=proposed) for item in filled.values()]
        record = _merge([ReportedRecord(statuses, " ".join(filled).casefold(), frozenset(filled)), *parts])
        if "number" in value and statuses and not proposed:
            number = str(value["number"]).casefold().lstrip("#")
            self.orders[number] = record
            self.prefixes.update(re.findall(r"^[a-z]{1,8}-?(?=\d)", number))
        return record


def _merge(records: list[ReportedRecord]) -> ReportedRecord:
    statuses = frozenset(status for record in records for status in record.statuses)
    fields = frozenset(name for record in records for name in record.fields)
    return ReportedRecord(statuses, "\n".join(record.text for record in records), fields)
