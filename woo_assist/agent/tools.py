"""A tool as the loop sees it: what it takes, what it gives, and how much of that a model is sent."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from woo_assist.values import JsonObject, Link, Reference, compact_json

MAX_RESULT_BYTES = 16 * 1024


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: JsonObject

    def as_function(self) -> JsonObject:
        """The form that a model is sent."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


class Failure(StrEnum):
    BAD_ARGUMENTS = "bad_arguments"
    UNKNOWN_TOOL = "unknown_tool"
    UNNAMED_TARGET = "unnamed_target"
    OVER_CAP = "over_cap"
    NOT_FOUND = "not_found"
    REFUSED = "refused"
    STORE = "store"
    INTERNAL = "internal"


@dataclass(frozen=True)
class ToolResult:
    structured: JsonObject
    """Compact, for the model."""
    summary: str
    """A sentence for staff, and a command's whole answer: "Found 3 orders for ann@example.com."."""
    ui_structured: JsonObject = field(default_factory=dict)
    """Full, for the screen. It never enters a model request."""
    failure: Failure | None = None
    empty: bool = False
    partial: bool = False
    """Only part of what was asked for could be done."""
    references: tuple[Reference, ...] = ()
    """The records that the result is about, which can be shown as cards."""
    related: tuple[Reference, ...] = ()
    """Further records that it returned, such as an order's products. They too may be the target of a write."""
    shown: tuple[Reference, ...] = ()
    """The cards that `ui_structured["cards"]` holds."""
    proposal_id: str | None = None
    link: Link | None = None


class ToolError(Exception):
    """A call that cannot be done. The message is for the model and for staff alike."""

    def __init__(
        self,
        message: str,
        failure: Failure = Failure.REFUSED,
        *,
        link: Link | None = None,
        details: JsonObject | None = None,
        references: Sequence[Reference] = (),
    ) -> None:
        super().__init__(message)
        self.result = ToolResult(
            {"error": message, **(details or {})}, message, failure=failure, link=link, references=tuple(references)
        )


class BaseTool(ABC):
    spec: ToolSpec
    aliases: Sequence[str] = ()
    """Other names that a call may use."""
    shows_cards: bool = False

    @property
    def name(self) -> str:
        """The name in traces and the audit log."""
        return self.spec.name

    @abstractmethod
    def describe(self, arguments: JsonObject) -> str:
        """The step in plain words while it runs: "Looking up order 1042". Never raises."""


class ReadTool(BaseTool):
    """A safe tool: it runs at once."""

    @abstractmethod
    async def run(self, arguments: JsonObject) -> ToolResult:
        """Raises `ToolError`."""


class WriteTool(BaseTool):
    """An unsafe tool: it only reads, and says what it would write."""

    @abstractmethod
    async def plan(self, arguments: JsonObject) -> Any:
        """The loop hands this to the `SafetyPolicy` and does not look inside. Raises `ToolError`."""


Tool = ReadTool | WriteTool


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
