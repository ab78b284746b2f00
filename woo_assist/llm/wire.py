"""Puts a conversation into the shape that every endpoint accepts, whichever model or protocol it began with.

Mistral's templates are the strictest. Leaving out calls and their results, user and assistant alternate, user first.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from woo_assist.agent.messages import (
    AssistantMessage,
    ConsoleMessage,
    Message,
    SystemMessage,
    ToolCall,
    ToolMessage,
    UserMessage,
)

WireMessage = UserMessage | AssistantMessage | ToolMessage

CONSOLE_PREFIX = "[Console] "
STAFF_PREFIX = "[Staff] "
"""Only where staff's words share a message with the console's."""
NO_ANSWER = "(No answer yet.)"
LEFT_OUT = "Earlier messages are left out."
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")


def for_the_wire(messages: Sequence[Message]) -> tuple[str, list[WireMessage]]:
    """The prompt, and the rest."""
    prompt = "\n\n".join(message.text for message in messages if isinstance(message, SystemMessage))
    said = [message for message in messages if not isinstance(message, SystemMessage)]
    asked = max((at for at, message in enumerate(said) if isinstance(message, UserMessage)), default=0)
    ids = _CallIds()
    portable = [*_earlier_turns(said[:asked], ids), *(ids.sendable(message, keep=True) for message in said[asked:])]
    return prompt, _alternating(portable)


def _earlier_turns(messages: Sequence[Message], ids: "_CallIds") -> Iterator[Message]:
    """Without reasoning or the model's own call ids.

    Another model may have written them, and a signature holds only for the history that it was made in.
    """
    for message in messages:
        if isinstance(message, AssistantMessage):
            message = AssistantMessage(message.text, tuple(replace(call, echo={}) for call in message.calls))
        yield ids.sendable(message, keep=False)


def _alternating(messages: Iterable[Message]) -> list[WireMessage]:
    wire: list[WireMessage] = []
    staff_spoke = False
    for message in messages:
        last = wire[-1] if wire else None
        match message:
            case ToolMessage():
                wire.append(message)
            case AssistantMessage() if message.calls or message.text.strip():  # An empty message is refused.
                text = message.text.strip()
                if last is None:
                    wire.append(UserMessage(CONSOLE_PREFIX + LEFT_OUT))
                elif isinstance(last, AssistantMessage):
                    text = f"{last.text}\n\n{text}".strip()
                    wire.pop()
                wire.append(replace(message, text=text))
            case UserMessage() | ConsoleMessage():
                by_staff = isinstance(message, UserMessage)
                # A question whose turn failed or was stopped must not read as a part of the next.
                if isinstance(last, UserMessage) and not (by_staff and staff_spoke):
                    mark = STAFF_PREFIX if by_staff else CONSOLE_PREFIX
                    wire[-1] = UserMessage(f"{last.text}\n\n{mark}{message.text}")
                    staff_spoke = staff_spoke or by_staff
                else:
                    if isinstance(last, UserMessage | ToolMessage):
                        _end_with_answer(wire)
                    wire.append(UserMessage(message.text if by_staff else CONSOLE_PREFIX + message.text))
                    staff_spoke = by_staff
    return wire


def _end_with_answer(wire: list[WireMessage]) -> None:
    """Words that came with the last calls move behind their results, unless signed reasoning holds them in place."""
    at = max(at for at, message in enumerate(wire) if not isinstance(message, ToolMessage))
    last = wire[at]
    if isinstance(last, AssistantMessage) and last.text and not (last.echo or any(c.echo for c in last.calls)):
        wire[at] = replace(last, text="")
        wire.append(AssistantMessage(last.text))
    else:
        wire.append(AssistantMessage(NO_ANSWER))


class _CallIds:
    """Mistral takes only nine letters and digits, and Anthropic refuses an id that it has seen, as some models give."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._unanswered: defaultdict[str, deque[str]] = defaultdict(deque)

    def sendable(self, message: Message, *, keep: bool) -> Message:
        """With `keep`, an id stays as the model gave it if it can."""
        if isinstance(message, AssistantMessage):
            return replace(message, calls=tuple(self._call(call, keep) for call in message.calls))
        if isinstance(message, ToolMessage) and (waiting := self._unanswered[message.call_id]):
            return replace(message, call_id=waiting.popleft())
        return message

    def _call(self, call: ToolCall, keep: bool) -> ToolCall:
        sent = call.id if keep and call.id and call.id not in self._used else f"past{len(self._used):05}"
        self._used.add(sent)
        self._unanswered[call.id].append(sent)
        # Servers parse past calls to fill their templates, so one malformed call would fail every later request.
        arguments = call.arguments if _is_json_object(call.arguments) else "{}"
        return ToolCall(sent, _NOT_IN_NAMES.sub("_", call.name)[:64] or "unnamed", arguments, call.echo)


def _is_json_object(text: str) -> bool:
    try:
        # Python reads NaN and Infinity, which servers do not; int() refuses both.
        return isinstance(json.loads(text, parse_constant=int), dict)
    except (ValueError, RecursionError):
        return False
