"""One store's matching orders: rows that open into their cards."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import streamlit as st

from woo_assist.cards.base import Card, Headline
from woo_assist.cards.markup import dotted
from woo_assist.cards.order import OrderCard, status_colour
from woo_assist.db.engine import new_id
from woo_assist.errors import SignedOut, WooAssistError
from woo_assist.phrases import counted
from woo_assist.search.orders import OrderRow, OrderSearch
from woo_assist.stores.store import Store
from woo_assist.tools.commands import order_command, status_slug
from woo_assist.ui.cards.bulk import TickedOrders
from woo_assist.ui.cards.card import CHANGED_SINCE, show_card
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.row import is_open, label_of, set_open, show_row
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.chat.heading import store_title
from woo_assist.ui.position import switch_to
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal
from woo_assist.values import Reference


@dataclass
class Opened:
    """What has been read for one search since its first answers."""

    text: str
    oldest_first: bool
    began: datetime
    id: str = field(default_factory=new_id)
    later_pages: dict[str, list[OrderSearch]] = field(default_factory=dict)
    cards: dict[tuple[str, Reference], Card] = field(default_factory=dict)

    def read(self, store: str, reference: Reference) -> Card:
        self.cards[store, reference] = staff().search.card(store, reference)
        return self.cards[store, reference]

    def read_on(self, store: str) -> None:
        pages = self.later_pages.setdefault(store, [])
        pages.append(staff().search.page(store, self.text, len(pages) + 2, oldest_first=self.oldest_first))


def show_hits(store: Store, first: OrderSearch, opened: Opened, watch: Watch, *, start_open: bool) -> None:
    pages = [first, *opened.later_pages.get(store.slug, ())]
    # An order that is placed meanwhile pushes a row onto the next page too.
    found, rows = pages[-1], {Reference("order", str(row.id)): row for each in pages for row in each.rows}
    changed, read = staff().approvals.last_changed(store.slug, rows), partial(opened.read, store.slug)
    place = Place(f"{opened.id}-{store.slug}", store, staff().search.reach(store.slug), watch, changed, read=read)
    selection = TickedOrders(place, {reference.id: row.number for reference, row in rows.items()})
    with st.container(gap="xxsmall", key=f"hits-{store.slug}"):
        st.markdown(store_title(store))
        st.caption(literal(f"{counted(found.total, 'order')} {found.searched}. {found.caveat}"))
        for reference, row in rows.items():
            with selection.row(reference.id):
                _hit(row, reference, place, opened, start_open=start_open)
        if found.rows and found.total > len(rows):
            st.button(
                f"Show more ({found.total - len(rows):,})",
                key=f"more-{place.key}",
                icon=":material/expand_more:",
                type="tertiary",
                on_click=guarded(opened.read_on),
                args=(store.slug,),
            )
        selection.show()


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
    # The status may have moved since the search, as it does when the selected rows are changed.
    is_old = place.changed_after(opened.began, [reference])
    headline = Headline(f"Order #{row.number}", row.status, colour, dotted(row.buyer, row.total, row.date, row.age))
    more = f"  \n:small[:gray[{literal(dotted(row.why, row.email, row.items))}]]"
    concerns = "".join(f" :red-badge[{literal(each)}]" for each in row.concerns)
    label = label_of(headline) + concerns + (f" {CHANGED_SINCE}" if is_old else "") + more
    show_row(key, label, f":material/{OrderCard.icon}:").caption("Reading the order…")
    if problem:
        st.error(literal(problem), icon=":material/error:")


def _offer_chat(row: OrderRow, store: str, key: str) -> None:
    if st.button("Continue in chat", key=f"{key}-chat", icon=":material/forum:", type="tertiary", size="small"):
        _continue_in_chat(row, store)


@guarded
def _continue_in_chat(row: OrderRow, store: str) -> None:
    turn = staff().chat.send(store, order_command(row.number, row.id))
    switch_to(store, turn.conversation_id)
