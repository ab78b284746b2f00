"""Hints for a model that is going nowhere. Each is given once a turn, and none is saved."""

import re
from collections.abc import Sequence

from woo_assist.agent.events import Nudge

HINTS = {
    Nudge.EMPTY_RESULT: "That found nothing. If you added a filter that staff did not ask for, try once without it. "
    "Otherwise tell them what was searched.",
    Nudge.REPEATED_CALL: "You already made that call, and its result has not changed. Answer from what you have.",
    Nudge.ALTERNATING_CALLS: "You are going back and forth between two calls. Stop, and answer from what you have.",
    Nudge.NO_CALL: "You made no tool call, so nothing was looked up or proposed. Writing about a tool does not run it. "
    "If the request needs the store, make the call now, with no text.",
}


class Nudges:
    def __init__(self) -> None:
        self._given: set[Nudge] = set()

    def after(self, signatures: Sequence[str], *, empty: bool) -> list[Nudge]:
        """`signatures` are those of all the turn's calls so far, in order."""
        due = {
            Nudge.EMPTY_RESULT: empty,
            Nudge.REPEATED_CALL: len(set(signatures)) < len(signatures),
            Nudge.ALTERNATING_CALLS: any(
                a == c != b == d for a, b, c, d in zip(*(signatures[skip:] for skip in range(4)), strict=False)
            ),
        }
        new = [nudge for nudge, is_due in due.items() if is_due and nudge not in self._given]
        self._given.update(new)
        return new

    def after_no_call(self, text: str, tools: Sequence[str], *, withheld: bool) -> list[Nudge]:
        """For a reply in a turn that has called nothing.

        A small model writes "Calling tool show_cards…" and stops, or makes up a result, which is then withheld.
        """
        names_tool = not set(tools).isdisjoint(re.findall(r"[\w-]+", text))
        if Nudge.NO_CALL in self._given or not (names_tool or withheld):
            return []
        self._given.add(Nudge.NO_CALL)
        return [Nudge.NO_CALL]
