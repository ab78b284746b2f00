"""What every card has.

Cards are stored as JSON with the transcript, so a new field needs a default. Their fields are ready to show: money in
the store's currency, times in its zone, no markup. Each family says how it reads, and the screen only draws that.
"""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from woo_assist.agent.tools import ToolError
from woo_assist.cards.markup import Markup, dotted
from woo_assist.lookup.context import ToolContext
from woo_assist.values import Family, Frozen, Link, Reference


@dataclass(frozen=True)
class Headline:
    """All that a closed card shows."""

    title: str
    badge: str
    colour: str
    details: str


@dataclass(frozen=True)
class Fold:
    """More to read, one click away."""

    name: str
    label: str
    content: Markup | str
    """A plain string is there to be copied."""
    advice: str = ""

    @property
    def text(self) -> str:
        return f"{self.label}:\n{self.content if isinstance(self.content, str) else self.content.text}"


class Card(Frozen):
    icon: ClassVar[str]
    """The name of a Material symbol."""

    family: Family
    id: str
    title: str
    link: Link
    as_of: str
    """When the record was read."""
    read_at: datetime | None = None
    """The instant before that reading. None for a card that a turn made, which is no older than the turn."""
    opens_on: str = ""
    """The name of the form that is open at first."""
    erased: bool = False
    """A customer's details were taken out of it. It takes no forms, and is not read again."""

    @property
    def reference(self) -> Reference:
        return Reference(self.family, self.id)

    @abstractmethod
    def headline(self) -> Headline: ...

    @abstractmethod
    def body(self) -> Markup: ...

    def folds(self) -> Sequence[Fold]:
        return ()

    def links(self) -> Sequence[Link]:
        return (self.link,)

    def records(self) -> Sequence[Reference]:
        """Those whose values the card shows."""
        return (self.reference,)

    @property
    def text(self) -> str:
        """All that the open card shows, its folds included."""
        head = self.headline()
        return "\n".join(
            [
                dotted(head.title, head.badge, head.details),
                self.body().text,
                *(fold.text for fold in self.folds()),
                *(f"{link.label}: {link.url}" for link in self.links()),
                f"As of {self.as_of}",
            ]
        )


Resolver = Callable[[Sequence[str], ToolContext], Awaitable[Sequence[Card | ToolError]]]
"""Builds one family's cards, an answer for each id. A `NOT_FOUND` error means missing, and any other rejected."""
