"""All that the loop knows of the rest of the console."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any, Protocol

from woo_assist.agent.chat_service import ChatEvent
from woo_assist.agent.events import OutputRefused, TextReleased
from woo_assist.agent.messages import Message, ToolMessage
from woo_assist.agent.tools import Tool, ToolResult, ToolSpec

Release = TextReleased | OutputRefused


class ChatService(Protocol):
    """Whatever answers a conversation: a model, or the command interpreter."""

    def stream(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> AsyncGenerator[ChatEvent, None]:
        """Answer once. Raises `ChatError` and nothing else."""


class ToolRegistry(Protocol):
    """The tools on offer."""

    def tools(self) -> Sequence[Tool]: ...


class SafetyPolicy(Protocol):
    """What becomes of a write."""

    async def propose(self, plan: Any) -> ToolResult:
        """File a write tool's plan for a person to decide. Raises `ToolError`."""


class ReplyGate(Protocol):
    """What stands between a chat service's text and the screen. One gate serves one turn, across its model calls."""

    def feed(self, text: str) -> list[Release]:
        """Take more text, and give what may now be shown."""

    def flush(self) -> list[Release]:
        """A reply has ended: give what was held back."""

    def learn(self, message: ToolMessage) -> None:
        """Note what a tool supplied."""
