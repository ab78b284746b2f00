"""What stands between a chat service's text and the screen."""

from typing import Protocol

from woo_assist.agent.events import OutputRefused, TextReleased
from woo_assist.agent.messages import ToolMessage

Release = TextReleased | OutputRefused


class ReplyGate(Protocol):
    """One gate serves one turn, across all its model calls."""

    def feed(self, text: str) -> list[Release]:
        """Take more text, and give what may now be shown."""

    def flush(self) -> list[Release]:
        """A reply has ended: give what was held back."""

    def learn(self, message: ToolMessage) -> None:
        """Note what a tool supplied."""


class OpenGate:
    """For text that code wrote."""

    def feed(self, text: str) -> list[Release]:
        return [TextReleased(text)]

    def flush(self) -> list[Release]:
        return []

    def learn(self, message: ToolMessage) -> None:
        pass


def let_through(gate: ReplyGate, text: str) -> str:
    """What may be shown of a whole text."""
    return "".join(piece.text for piece in gate.feed(text) + gate.flush() if isinstance(piece, TextReleased)).strip()
