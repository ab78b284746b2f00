"""Writes a conversation as chat-completions messages that every endpoint accepts."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import assert_never

from woo_assist.agent.messages import (
    AssistantMessage,
    ConsoleMessage,
    Message,
    SystemMessage,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from woo_assist.agent.values import JsonObject

CONSOLE_PREFIX = "[Console] "
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")


def wire_messages(messages: Sequence[Message]) -> list[JsonObject]:
    ids = _CallIds()
    wire: list[JsonObject] = []
    for message in messages:
        match message:
            case SystemMessage() | UserMessage():
                wire.append({"role": message.role, "content": message.text})
            case ConsoleMessage():
                wire.append({"role": "user", "content": CONSOLE_PREFIX + message.text})
            case AssistantMessage():
                calls = [_wire_call(call, ids.for_call(call.id)) for call in message.calls]
                if calls:
                    content = message.text if message.text.strip() else None
                    wire.append({**message.echo, "role": "assistant", "content": content, "tool_calls": calls})
                elif message.text.strip():  # Anthropic and Mistral refuse an empty message.
                    wire.append({**message.echo, "role": "assistant", "content": message.text})
            case ToolMessage():
                wire.append(
                    {"role": "tool", "tool_call_id": ids.for_result(message.call_id), "content": message.content}
                )
            case _:
                assert_never(message)
    return wire


def _wire_call(call: ToolCall, call_id: str) -> JsonObject:
    # Servers parse past calls to fill their templates, so one malformed call would fail every later request.
    arguments = call.arguments if _is_json_object(call.arguments) else "{}"
    name = _NOT_IN_NAMES.sub("_", call.name)[:64] or "unnamed"
    return {**call.echo, "id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _is_json_object(text: str) -> bool:
    try:
        # Python reads NaN and Infinity, which servers do not; int() refuses both.
        return isinstance(json.loads(text, parse_constant=int), dict)
    except (ValueError, RecursionError):
        return False


class _CallIds:
    """Some models number their calls from 0 in every reply, and Anthropic refuses an id that it has seen."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._unanswered: defaultdict[str, deque[str]] = defaultdict(deque)

    def for_call(self, given: str) -> str:
        sent = given if given and given not in self._used else f"dup{len(self._used):06}"
        self._used.add(sent)
        self._unanswered[given].append(sent)
        return sent

    def for_result(self, given: str) -> str:
        waiting = self._unanswered[given]
        return waiting.popleft() if waiting else given
