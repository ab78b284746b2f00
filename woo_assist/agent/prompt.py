"""The fixed prompt, and the briefing that follows it."""

from datetime import date
from functools import cache
from pathlib import Path

from woo_assist.agent.messages import ConsoleMessage
from woo_assist.agent.values import compact_json

# With 2,800 tokens of catalog between the prompt and the question, a small model answered from its imagination.
_REMINDER = "You know the store only through tools. To look up a record or to propose a change, call a tool."


@cache
def fixed_prompt() -> str:
    """The same bytes for every store and user, so that a provider's cache hits."""
    return Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")


def briefing(*, store: str, currency: str, today: date, user: str, authority: str, instructions: str) -> ConsoleMessage:
    """Not a second system message: some chat templates drop one, and others put it ahead of the catalog."""
    lines = [
        f"Store: {compact_json(store)}. Currency: {currency}. Today there is {today:%A}, {today.isoformat()}.",
        f"Staff member: {user}. {authority}",
    ]
    if instructions:
        lines.append(f"The store's own instructions, from an admin:\n{instructions}")
    return ConsoleMessage("\n".join([*lines, _REMINDER]))
