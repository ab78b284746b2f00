"""The Search page: one box over every store, with each store's answer as it comes."""

from collections.abc import Sequence

import streamlit as st

from woo_assist.phrases import counted
from woo_assist.search.orders import OrderSearch
from woo_assist.stores.store import Store
from woo_assist.tickets.search import Search, SearchProgress
from woo_assist.ui.cards.card import card_style
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.chat.welcome import show_no_stores
from woo_assist.ui.pasting import paste_button
from woo_assist.ui.search.hits import Opened, show_hits
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal

Hit = tuple[Store, OrderSearch]

_TEXT, _SEARCH, _OPENED = "search-text", "search-running", "search-opened"
# Stores that answer within this are drawn in the first run of the page.
_PATIENCE = 0.4
_POLL_SECONDS = 0.3
_OLDEST = "search-oldest"
_MAX_NAMED = 8
# A common name is found in every store, and a hundred stores' rows took 20 seconds to draw.
_STORES_DRAWN = 5
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 62rem; padding-inline: clamp(1rem, 3vw, 2.5rem); }
</style>"""


@guarded
def show_search() -> None:
    st.html(card_style() + _STYLE)
    stores = staff().search.stores()
    if not stores:
        show_no_stores(actor())
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Search", anchor=False)
        paste_button(stores[0])
    search: Search[OrderSearch] | None = st.session_state.get(_SEARCH)
    with st.form("search", border=False), st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.text_input(
            "Order number, email, name or phone",
            search.text if search else "",
            key=_TEXT,
            placeholder="Order number, email, name, phone or tracking number",
            icon=":material/search:",
            label_visibility="collapsed",
            autocomplete="off",
        )
        st.form_submit_button("Search", key="search-go", type="primary", on_click=_start)
    if search:
        _show_answers(search, staff().search.progress(search), st.session_state[_OPENED])
    else:
        where = literal(stores[0].name) if len(stores) == 1 else f"all {len(stores)} of your stores at once"
        st.caption(f"Finds orders in {where}, guests' orders too. No model is used.")


@guarded
def _start(text: str | None = None) -> None:
    if earlier := st.session_state.pop(_SEARCH, None):
        earlier.cancel()
    oldest_first = bool(st.session_state.get(_OLDEST))
    search = staff().search.start(text or st.session_state[_TEXT], oldest_first=oldest_first)
    st.session_state[_SEARCH], st.session_state[_OPENED] = search, Opened(search.text, oldest_first, search.began)
    staff().search.progress(search, wait_seconds=_PATIENCE)


def _show_answers(search: Search[OrderSearch], progress: SearchProgress[OrderSearch], opened: Opened) -> None:
    hits, missed = _hits(search, progress), [answer for answer in progress.answers if not answer.found]
    total, searched = sum(found.total for _, found in hits), len(progress.answers) - len(missed)
    with st.container(horizontal=True, vertical_alignment="center"):
        where = f"{len(hits)} of " * (0 < len(hits) < searched) + counted(searched, "store")
        not_searched = f" :orange[**{counted(len(missed), 'store')} could not be searched.**]" if missed else ""
        if progress.waiting_for:
            _follow(search, _in_view(progress))
        else:
            st.caption(f"{counted(total, 'order')} found in {where}.{not_searched}")
        if total > 1 or opened.oldest_first:
            st.toggle("Oldest first", opened.oldest_first, key=_OLDEST, on_change=_start, args=(search.text,))
    watch = Watch()
    with st.container():
        chosen = _choose_store(hits, opened) if len(hits) > _STORES_DRAWN else None
    for store, found in [hit for hit in hits if chosen in (None, hit[0].slug)][:_STORES_DRAWN]:
        show_hits(store, found, opened, watch, start_open=total == 1)
    for answer in missed:
        st.warning(
            f"**{literal(answer.store.name)}** was not searched. {literal(answer.problem)}", icon=":material/cloud_off:"
        )
    _show_empty(progress, is_all=not hits)
    watch.start()


def _hits(search: Search[OrderSearch], progress: SearchProgress[OrderSearch]) -> list[Hit]:
    """In the order that they came, but an order with that very number goes before a postcode that holds it."""
    hits = [(answer.store, answer.found) for answer in progress.answers if answer.found and answer.found.rows]
    number = search.text.strip("# ").casefold()
    return sorted(hits, key=lambda hit: all(row.number.casefold() != number for row in hit[1].rows))


def _choose_store(hits: Sequence[Hit], opened: Opened) -> str | None:
    by_name = sorted(hits, key=lambda hit: hit[0].name.casefold())
    labels = {
        store.slug: f"{store.own_name} · {store.slug} · {counted(found.total, 'order')}" for store, found in by_name
    }
    return st.selectbox(
        f"Only {_STORES_DRAWN} stores are listed at once. Choose any of the {len(hits)} to see its orders.",
        labels,
        None,
        labels.__getitem__,
        key=f"search-store-{opened.id}",
        placeholder="Choose a store",
    )


def _in_view(progress: SearchProgress[OrderSearch]) -> list[str]:
    return [answer.store.slug for answer in progress.answers if not answer.found or answer.found.rows]


def _show_empty(progress: SearchProgress[OrderSearch], *, is_all: bool) -> None:
    empty: dict[tuple[str, str], list[Store]] = {}
    for answer in progress.answers:
        if answer.found and not answer.found.rows:
            empty.setdefault((answer.found.searched, answer.found.caveat), []).append(answer.store)
    for (searched, caveat), stores in empty.items():
        (st.info if is_all else st.caption)(literal(f"{_names(stores)}: No orders {searched}. {caveat}"))


@st.fragment(run_every=_POLL_SECONDS)
@guarded
def _follow(search: Search[OrderSearch], drawn: list[str]) -> None:
    """A store that found nothing does not draw the page again."""
    progress = staff().search.progress(search)
    if _in_view(progress) != drawn or not progress.waiting_for:
        st.rerun()
    total = sum(answer.found.total for answer in progress.answers if answer.found)
    so_far = f"{counted(total, 'order')} found so far. " if total else ""
    st.caption(f"{so_far}:material/progress_activity: :shimmer[Waiting for {literal(_names(progress.waiting_for))}]")


def _names(stores: Sequence[Store]) -> str:
    names = ", ".join(store.name for store in stores[:_MAX_NAMED])
    return f"{names} and {len(stores) - _MAX_NAMED} more" if len(stores) > _MAX_NAMED else names
