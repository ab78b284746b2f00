"""Where a card is drawn, and so what can be done with it there."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

import streamlit as st

from woo_assist.cards.base import Card
from woo_assist.stores.store import Store
from woo_assist.tickets.search import Reach
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.text import literal
from woo_assist.values import Link, Reference


@dataclass(frozen=True)
class Place:
    key: str
    store: Store
    reach: Reach
    watch: Watch
    changed: Mapping[Reference, datetime]
    """When the console last wrote to the records in view."""
    since: datetime | None = None
    """The age of a card that does not give its own."""
    read: Callable[[Reference], Card] | None = None
    """Reads a record again, and keeps its card here. None where the cards cannot be changed."""
    on_open: Callable[[Card], None] | None = None
    conversation_id: str | None = None
    turn_id: str | None = None
    proposal_ids: frozenset[str] = frozenset()
    """Proposals that are drawn beside the cards."""
    drawn_below: frozenset[str] = frozenset()
    """Proposals that are drawn at the end of the conversation, to be confirmed together."""
    in_ticket: bool = False
    """A ticket has its one reply, which knows who will read it, so the card offers none."""

    def key_of(self, reference: Reference) -> str:
        return f"card-{self.key}-{reference.family}-{reference.id}"

    def changed_after(self, moment: datetime, records: Iterable[Reference]) -> datetime | None:
        """When the console last wrote to any of these, if that was after the moment."""
        return max((at for record in records if (at := self.changed.get(record)) and at > moment), default=None)

    def show_link(self, link: Link, key: str) -> None:
        url = self.reach.rebased(link) if self.store.is_demo else link.url
        st.link_button(literal(link.label), url, key=key, icon=":material/open_in_new:", type="tertiary", size="small")
