"""What a protocol supplies, and the part of reading a reply that is the same in all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from woo_assist.agent.chat_service import ChatError, ErrorKind, ReplyFinished, Usage
from woo_assist.agent.messages import ToolCall, new_call_id
from woo_assist.agent.tools import ToolSpec
from woo_assist.llm.failures import MalformedCall, Quirk, Transient, invalid_stream
from woo_assist.llm.reply_text import CallHold, ThinkingFilter
from woo_assist.llm.wire import WireMessage
from woo_assist.settings.environment import ChatApi
from woo_assist.values import JsonObject

# The reasons for which a reply ends, in any protocol. One that is not here never passes for a whole answer.
_COMPLETE = {"", "stop", "eos", "eos_token", "tool_calls", "completed", "end_turn", "stop_sequence", "tool_use"}
_CUT_OFF = {"length", "model_length", "max_output_tokens", "max_tokens", "model_context_window_exceeded"}
_FILTERED = {"content_filter", "refusal"}


@dataclass(frozen=True)
class ModelRequest:
    model: str
    prompt: str
    messages: Sequence[WireMessage]
    tools: Sequence[ToolSpec]
    """Those on offer now, or else those that were earlier in the turn."""
    may_call: bool
    extra_fields: JsonObject
    quirks: Collection[Quirk]
    schema: JsonObject | None = None
    """The JSON Schema that the endpoint should hold the answer to."""
    temperature: float | None = None
    """Anthropic's protocol no longer takes one."""

    def with_format(self, field: str, form: JsonObject) -> JsonObject:
        """The schema as the `format` of a field that may also hold an admin's extra settings."""
        if not self.schema:
            return {}
        theirs = self.extra_fields.get(field)
        return {field: (theirs if isinstance(theirs, dict) else {}) | {"format": {"schema": self.schema} | form}}


class StreamedReply(ABC):
    """Puts a reply together from its events."""

    def __init__(self, tool_names: Collection[str]) -> None:
        self.begun = False
        """The model has produced something."""
        self.ending = ""
        """Why the reply ended, in the endpoint's own word."""
        self.closed = False
        """The stream's last event has come."""
        self.usage: Usage | None = None
        self.may_cut_prompts = False
        """The endpoint may be one that cuts a long prompt. Those that itemise their counts refuse it instead."""
        self.drops_messages = False
        """The endpoint is known to leave out whole messages until the rest fits."""
        self._thinking = ThinkingFilter()
        self._hold = CallHold(tool_names)

    @abstractmethod
    def _take_event(self, event: Any) -> str:
        """Gives the text that the event adds."""

    @abstractmethod
    def _take_whole(self, body: Any) -> str:
        """The same, for a reply that was not streamed."""

    @abstractmethod
    def _calls_and_echo(self) -> tuple[list[ToolCall], JsonObject]:
        """The calls as they were written, and what must go back with the message that holds them."""

    @property
    def cut_off(self) -> bool:
        return self.ending.lower() in _CUT_OFF

    def add(self, event: object, *, whole: bool = False) -> str:
        """Gives the text that may now be shown."""
        try:
            text = self._take_whole(event) if whole else self._take_event(event)
            self.begun = self.begun or bool(text)
            return self._hold.feed(self._thinking.feed(valid_text(text))) if text else ""
        except (AttributeError, TypeError, LookupError, ValueError):
            raise invalid_stream("was not in the expected format") from None

    def finish(self) -> tuple[str, ReplyFinished]:
        """The text that was held back, and the reply but for its usage."""
        self._check_ending()
        text = self._hold.feed(self._thinking.flush())
        try:
            made, echo = self._calls_and_echo()
            # A call cut off before its arguments would pass for a call without any.
            calls = tuple(_complete(call) for call in made if not self.cut_off or call.arguments.strip())
        except (AttributeError, TypeError, LookupError):
            raise invalid_stream("was not in the expected format") from None
        if not (calls or self.cut_off) and (written := self._hold.take_call()):
            return text, ReplyFinished((written,), echo, call_was_text=True)
        return text + self._hold.flush(), ReplyFinished(calls, echo, cut_off=self.cut_off)

    def _check_ending(self) -> None:
        ending = self.ending.lower()
        if ending in _FILTERED:
            message = "The provider's content filter stopped the reply. Word the request differently."
            raise ChatError(ErrorKind.VALIDATION_ERROR, message)
        if "malformed_function_call" in ending or ending == "schema_enforcement_failed":
            raise MalformedCall
        if ending not in _COMPLETE | _CUT_OFF:
            reason = valid_text(ending[:60]).replace("_", " ")
            raise Transient(ErrorKind.SERVER_ERROR, f"The model broke off its reply ({reason}). Try again.")


def bearer(token: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"} if token else {}


@dataclass(frozen=True)
class Api:
    name: ChatApi
    route: str
    body: Callable[[ModelRequest], JsonObject]
    """A field that is None is not sent."""
    reply: type[StreamedReply]
    headers: Callable[[str | None], dict[str, str]] = bearer
    """For the key, if there is one."""
    models_route: str = "models"
    streams_lines: bool = False
    """A reply is a line of JSON for each event, and not server-sent events."""


def place_reasoning(parts: Sequence[JsonObject | ToolCall | None]) -> tuple[list[ToolCall], JsonObject]:
    """From a reply's parts in order: signed reasoning, calls, and None for text.

    Reasoning must go back where it stood, so each piece is kept with the text or the call that followed it.
    """
    calls: list[ToolCall] = []
    before_text: list[JsonObject] = []
    waiting: list[JsonObject] = []
    for part in parts:
        if isinstance(part, ToolCall):
            calls.append(ToolCall(part.id, part.name, part.arguments, {"before": waiting} if waiting else {}))
            waiting = []
        elif part is not None:
            waiting.append(part)
        elif not calls:
            before_text, waiting = before_text + waiting, []
    return calls, {"before": before_text} if before_text else {}


def valid_text(text: str) -> str:
    """JSON can carry half a surrogate pair, which no database stores."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _complete(call: ToolCall) -> ToolCall:
    arguments = valid_text(call.arguments) if call.arguments.strip() else "{}"
    return ToolCall(call.id or new_call_id(), valid_text(call.name), arguments, call.echo)
