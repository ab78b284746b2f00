"""Keeps what a model is sent of a result within its limit."""

from bisect import bisect_right
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from woo_assist.agent.values import JsonObject, compact_json

MAX_RESULT_BYTES = 16 * 1024


def model_text(structured: JsonObject) -> str:
    """The result as JSON. If it is too large, whole rows go from the end of its largest lists, and it says how many."""
    text = compact_json(structured)
    if _fits(text):
        return text
    result = deepcopy(structured)
    left_out: dict[str, int] = {}
    result["rows_left_out_for_size"] = left_out
    while not _fits(compact_json(result)):
        lists = [(name, rows) for name, rows in _lists(result, "") if rows]
        if not lists:
            return compact_json({"error": f"The result is over the limit of {MAX_RESULT_BYTES // 1024} KB."})
        name, rows = max(lists, key=lambda found: len(compact_json(found[1])))
        _shorten(result, rows, left_out, name)
    return compact_json(result)


def _shorten(result: JsonObject, rows: list[Any], left_out: dict[str, int], name: str) -> None:
    whole = list(rows)

    def too_large(count: int) -> bool:
        rows[:], left_out[name] = whole[:count], len(whole) - count
        return not _fits(compact_json(result))

    too_large(max(bisect_right(range(len(whole)), False, key=too_large) - 1, 0))


def _lists(value: JsonObject, path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, list):
            yield f"{path}{key}", item
        elif isinstance(item, dict):
            yield from _lists(item, f"{path}{key}.")


def _fits(text: str) -> bool:
    return len(text.encode(errors="replace")) <= MAX_RESULT_BYTES
