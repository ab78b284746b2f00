"""What a turn reports as it goes. Times are seconds since the turn began."""

from dataclasses import dataclass
from enum import StrEnum

from woo_assist.agent.chat_service import ErrorKind, ReplyFinished, Usage
from woo_assist.agent.messages import AssistantMessage, ToolMessage
from woo_assist.agent.tools import ToolResult
from woo_assist.values import JsonObject


class Outcome(StrEnum):
    COMPLETED = "completed"
    STOPPED = "stopped"
    MAX_ITERATIONS = "max_iterations"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Nudge(StrEnum):
    EMPTY_RESULT = "empty_result"
    REPEATED_CALL = "repeated_call"
    ALTERNATING_CALLS = "alternating_calls"
    NO_CALL = "no_call"


class Refusal(StrEnum):
    """Why a sentence was withheld."""

    SECRET = "secret"
    KEY_SHAPED = "key_shaped"
    STACK_TRACE = "stack_trace"
    PROMPT_LEAK = "prompt_leak"
    UNKNOWN_ORDER = "unknown_order"
    FORGED_VOICE = "forged_voice"
    TOO_LONG = "too_long"


@dataclass(frozen=True)
class ModelCalled:
    started: float
    seconds: float
    reply: ReplyFinished | None
    """None if the call failed or was stopped."""
    error_kind: ErrorKind | None = None
    spent: Usage | None = None
    """What a failed call was charged, where that is known."""


@dataclass(frozen=True)
class TextReleased:
    """Checked reply text. Pieces carry their own spacing, so they join with nothing between."""

    text: str


@dataclass(frozen=True)
class OutputRefused:
    reason: Refusal


@dataclass(frozen=True)
class StepStarted:
    number: int
    """Counts the turn's calls from 0, whatever ids the model gave them."""
    tool: str
    """The tool's own name if there is such a tool, else whatever the model wrote."""
    arguments: JsonObject
    doing: str
    may_write: bool = False
    """It is a write, or no tool on offer, which is how a write looks to a user who may not make it."""


@dataclass(frozen=True)
class StepFinished:
    number: int
    tool: str
    result: ToolResult
    started: float
    seconds: float
    repeated: bool = False


@dataclass(frozen=True)
class Nudged:
    nudge: Nudge


@dataclass(frozen=True)
class MessageAdded:
    """A message for the conversation's history."""

    message: AssistantMessage | ToolMessage


@dataclass(frozen=True)
class TurnEnded:
    outcome: Outcome
    error_kind: ErrorKind | None = None
    message: str = ""
    """For a turn that did not complete: why, and what to do."""


TurnEvent = ModelCalled | TextReleased | OutputRefused | StepStarted | StepFinished | Nudged | MessageAdded | TurnEnded
