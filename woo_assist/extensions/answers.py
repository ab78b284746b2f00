"""A tool's answer, cut to size for a model, for the screen and for a proposal's record."""

import json
from bisect import bisect_right

from pydantic import JsonValue

from woo_assist.agent.tools import MAX_RESULT_BYTES, ToolResult, model_text
from woo_assist.extensions.barred import leaves
from woo_assist.extensions.definition import PluginDefinition, one_line
from woo_assist.values import JsonObject, compact_json

MAX_SCREEN_BYTES = 64 * 1024
_LONGEST_QUOTE = 500


def read_result(tool: PluginDefinition, answer: JsonValue) -> ToolResult:
    whole: JsonObject = {"answer": answer}
    is_empty = answer in (None, "", [], {})
    return ToolResult(
        whole if _size(whole) <= MAX_RESULT_BYTES else _for_model(whole),
        f"{tool.speaker} {'found nothing' if is_empty else 'answered'}.",
        whole if _size(whole) <= MAX_SCREEN_BYTES else _cut(answer, MAX_SCREEN_BYTES),
        empty=is_empty,
    )


def quoted(answer: JsonValue) -> str:
    """For staff to read: `email: ann@example.com, points: 50`."""
    if isinstance(answer, dict | list):
        fields = answer if isinstance(answer, dict) else {"answer": answer}
        return one_line(", ".join(f"{path}: {_text(value)}" for path, value in leaves(fields)), _LONGEST_QUOTE)
    return one_line(_text(answer), _LONGEST_QUOTE)


def admits_failure(answer: JsonValue) -> bool:
    """Plugins often report a failure in an ordinary answer, with HTTP 200."""
    if isinstance(answer, dict):
        return answer.get("success") is False or answer.get("ok") is False or bool(answer.get("error"))
    return answer is False


def _for_model(whole: JsonObject) -> JsonObject:
    """Whole rows are dropped. Where that would leave next to nothing, as with one long text, the start is kept."""
    with_fewer_rows: JsonObject = json.loads(model_text(whole))
    return (
        with_fewer_rows if _size(with_fewer_rows) > MAX_RESULT_BYTES // 4 else _cut(whole["answer"], MAX_RESULT_BYTES)
    )


def _cut(answer: JsonValue, limit: int) -> JsonObject:
    text = _text(answer)

    def start(length: int) -> JsonObject:
        return {"answer": text[:length], "cut_for_size": f"These are the first {length} of {len(text)} characters."}

    return start(bisect_right(range(min(len(text), limit)), limit, key=lambda length: _size(start(length))) - 1)


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else compact_json(value)


def _size(value: JsonObject) -> int:
    return len(compact_json(value).encode(errors="replace"))
