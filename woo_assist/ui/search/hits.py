"""One store's matching orders: rows that open into their cards."""

from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st

from woo_assist.agent.values import Reference
from woo_assist.db.engine import new_id
from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.stores.store import Store
from woo_assist.tickets.search import Reach
from woo_assist.tools.cards.base import Card, Headline
from woo_assist.tools.cards.markup import dotted
from woo_assist.tools.commands import order_command, status_slug
from woo_assist.tools.orders.card import OrderCard, status_colour
from woo_assist.tools.orders.search import OrderRow, OrderSearch
from woo_assist.tools.phrases import counted
from woo_assist.ui.cards.card import show_card
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.row import is_open, label_of, set_open, show_row
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.chat.heading import store_title
from woo_assist.ui.chat.position import go_to
from woo_assist.ui.session import guarded, page, staff
from woo_assist.ui.text import literal


@dataclass
class Opened:
    """The cards that have been read for one search."""

    id: str = field(default_factory=new_id)
    cards: dict[tuple[str, Reference], Card] = field(default_factory=dict)

    def read(self, store: str, reference: Reference) -> Card:
        self.cards[store, reference] = staff().search.card(store, reference)
        return self.cards[store, reference]


def show_hits(store: Store, found: OrderSearch, opened: Opened, watch: Watch, *, start_open: bool) -> None:
    references = [Reference("order", str(row.id)) for row in found.rows]
    place = Place(f"{opened.id}-{store.slug}", store, Reach(None), watch, {}, read=partial(opened.read, store.slug))
    # An order number may be found in a hundred stores, and rows that were never opened need none of this.
    if start_open or any((store.slug, each) in opened.cards or is_open(place.key_of(each)) for each in references):
        changed = staff().approvals.last_changed(store.slug, references)
        place = replace(place, reach=staff().search.reach(store.slug), changed=changed)
    newest = f" The newest {len(found.rows)} are shown." if found.total > len(found.rows) else ""
    with st.container(gap="xxsmall", key=f"hits-{store.slug}"):
        st.markdown(store_title(store))
        st.caption(literal(f"{counted(found.total, 'order')} {found.searched}.{newest} {found.caveat}"))
        for row, reference in zip(found.rows, references, strict=True):
            _hit(row, reference, place, opened, start_open=start_open)


def _hit(row: OrderRow, reference: Reference, place: Place, opened: Opened, *, start_open: bool) -> None:
    key, slug, problem = place.key_of(reference), place.store.slug, ""
    if is_open(key, at_first=start_open) and (slug, reference) not in opened.cards:
        try:
            opened.read(slug, reference)
        except SignedOut:
            raise
        except WooAssistError as error:
            # Closed again, so that a store that is down is asked only on a click.
            set_open(key, False)
            problem = str(error)
    if card := opened.cards.get((slug, reference)):
        show_card(card, place, footer=partial(_offer_chat, row, slug, key))
        return
    colour = status_colour(status_slug(row.status.lower().split()))
    headline = Headline(f"Order #{row.number}", row.status, colour, dotted(row.buyer, row.total, row.date, row.email))
    show_row(key, label_of(headline), f":material/{OrderCard.icon}:").caption("Reading the order…")
    if problem:
        st.error(literal(problem), icon=":material/error:")


def _offer_chat(row: OrderRow, store: str, key: str) -> None:
    if st.button("Continue in chat", key=f"{key}-chat", icon=":material/forum:", type="tertiary", size="small"):
        _continue_in_chat(row, store)


@guarded
def _continue_in_chat(row: OrderRow, store: str) -> None:
    turn = staff().chat.send(store, order_command(row.number, row.id))
    go_to(store, turn.conversation_id)
    st.switch_page(page("chat"))
