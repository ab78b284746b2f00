"""The messages of a conversation, as a chat service reads them."""

import secrets
from dataclasses import dataclass, field
from typing import Literal

from woo_assist.values import JsonObject, Reference


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text exactly as the model wrote it, so it may be malformed."""
    echo: JsonObject = field(default_factory=dict)
    """Provider fields that must be sent back with the call."""


def new_call_id() -> str:
    # Mistral takes exactly nine letters and digits.
    return secrets.token_hex(5)[:9]


@dataclass(frozen=True)
class SystemMessage:
    text: str
    role: Literal["system"] = "system"


@dataclass(frozen=True)
class UserMessage:
    text: str
    role: Literal["user"] = "user"


@dataclass(frozen=True)
class ConsoleMessage:
    """Something that the console tells the model mid-conversation: a decision, a nudge, a summary.

    It is not a system message because some providers move those to the start.
    """

    text: str
    role: Literal["console"] = "console"


@dataclass(frozen=True)
class AssistantMessage:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    echo: JsonObject = field(default_factory=dict)
    """Provider fields, such as reasoning, that must be sent back with the message."""
    role: Literal["assistant"] = "assistant"


@dataclass(frozen=True)
class ToolMessage:
    """The answer to one call. A model is sent `content` alone; the rest serves the command interpreter."""

    call_id: str
    name: str
    content: str
    ok: bool = True
    summary: str = ""
    references: tuple[Reference, ...] = ()
    role: Literal["tool"] = "tool"


Message = SystemMessage | UserMessage | ConsoleMessage | AssistantMessage | ToolMessage
