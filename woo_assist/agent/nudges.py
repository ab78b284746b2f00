"""Hints for a model that is going nowhere. Each is given once a turn, and none is saved."""

from collections.abc import Sequence

from woo_assist.agent.events import Nudge

HINTS = {
    Nudge.EMPTY_RESULT: "That found nothing. If you added a filter that staff did not ask for, try once without it. "
    "Otherwise tell them what was searched.",
    Nudge.REPEATED_CALL: "You already made that call, and its result has not changed. Answer from what you have.",
    Nudge.ALTERNATING_CALLS: "You are going back and forth between two calls. Stop, and answer from what you have.",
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
