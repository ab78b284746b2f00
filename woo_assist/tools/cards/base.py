"""What every card has.

Cards are stored as JSON with the transcript, so a new field needs a default. Their text is ready to show: money in the
store's currency, times in its zone, no markup.
"""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime

from woo_assist.agent.plan import Frozen
from woo_assist.agent.tools import ToolError
from woo_assist.agent.values import Family, Link, Reference
from woo_assist.tools.context import ToolContext


class Card(Frozen):
    family: Family
    id: str
    title: str
    link: Link
    as_of: str
    """When the record was read."""
    read_at: datetime | None = None
    """The instant before that reading. None for a card that a turn made, which is no older than the turn."""

    @property
    def reference(self) -> Reference:
        return Reference(self.family, self.id)


Resolver = Callable[[Sequence[str], ToolContext], Awaitable[Sequence[Card | ToolError]]]
"""Builds one family's cards, an answer for each id. A `NOT_FOUND` error means missing, and any other rejected."""
