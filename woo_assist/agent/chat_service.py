"""What a chat service streams back, and how it fails."""

from dataclasses import astuple, dataclass, field
from enum import StrEnum

from woo_assist.agent.messages import ToolCall
from woo_assist.values import JsonObject

PROMPT_CUT_ADVICE = (
    "For Ollama, set WOO_ASSIST_CHAT_API=ollama and restart. For another server, give the model a context of at least "
    "16,384 tokens."
)


class ErrorKind(StrEnum):
    NETWORK = "network"
    AUTH = "auth"
    RATE_LIMITED = "rate_limited"
    QUOTA = "quota"
    TIMEOUT = "timeout"
    SERVER_ERROR = "server_error"
    INVALID_STREAM = "invalid_stream"
    CONTEXT_OVERFLOW = "context_overflow"
    VALIDATION_ERROR = "validation_error"
    UNKNOWN = "unknown"


class ChatError(Exception):
    """A failed model call. The message is for staff, and says what to do."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.spent: Usage | None = None
        """What the endpoint reported for the call all the same."""


class PromptCut(ChatError):
    def __init__(self) -> None:
        cause = "The model's server dropped part of the prompt, so anything that the model wrote is unreliable."
        super().__init__(ErrorKind.CONTEXT_OVERFLOW, f"{cause} {PROMPT_CUT_ADVICE}")


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0
    """The part of the prompt that was read from the provider's cache."""
    cache_written_tokens: int = 0
    """The part that was written to it, where that has a price of its own."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class ReplyFinished:
    """The last event of every stream that does not raise."""

    calls: tuple[ToolCall, ...] = ()
    echo: JsonObject = field(default_factory=dict)
    usage: Usage | None = None
    cut_off: bool = False
    """The model ran out of output tokens."""
    prompt_cut: bool = False
    """The endpoint counted far fewer prompt tokens than were sent, so it dropped part of the prompt."""
    call_was_text: bool = False
    """The model wrote its call as reply text, and it was taken as a call."""


ChatEvent = TextDelta | ReplyFinished
