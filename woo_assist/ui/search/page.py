"""The Search page: one box over every store, with each store's answer as it comes."""

from collections.abc import Sequence

import streamlit as st

from woo_assist.stores.store import Store
from woo_assist.tools.phrases import counted
from woo_assist.ui.cards.card import card_style
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.chat.welcome import show_no_stores
from woo_assist.ui.search.hits import Opened, show_hits
from woo_assist.ui.session import actor, desks, guarded
from woo_assist.ui.text import literal
from woo_assist.workbench.search import Progress, Search

_TEXT, _SEARCH, _OPENED = "search-text", "search-running", "search-opened"
# Stores that answer within this are drawn in the first run of the page.
_PATIENCE = 0.4
_POLL_SECONDS = 0.3
_MAX_NAMED = 8
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 62rem; padding-inline: clamp(1rem, 3vw, 2.5rem); }
</style>"""


@guarded
def show_search() -> None:
    st.html(card_style() + _STYLE)
    stores = desks().stores.list()
    if not stores:
        show_no_stores(actor())
        return
    st.title("Search", anchor=False)
    search: Search | None = st.session_state.get(_SEARCH)
    with st.form("search", border=False), st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.text_input(
            "Order number, email, name or phone",
            search.text if search else "",
            key=_TEXT,
            placeholder="Order number, email, name or phone",
            icon=":material/search:",
            label_visibility="collapsed",
            autocomplete="off",
        )
        st.form_submit_button("Search", key="search-go", type="primary", on_click=_start)
    if search:
        _show_answers(search, desks().search.progress(search), st.session_state[_OPENED])
    else:
        where = literal(stores[0].name) if len(stores) == 1 else f"all {len(stores)} of your stores at once"
        st.caption(f"Finds orders in {where}, guests' orders too. No model is used.")


@guarded
def _start() -> None:
    if earlier := st.session_state.pop(_SEARCH, None):
        earlier.cancel()
    search = desks().search.start(st.session_state[_TEXT])
    st.session_state[_SEARCH], st.session_state[_OPENED] = search, Opened()
    desks().search.progress(search, wait_seconds=_PATIENCE)


def _show_answers(search: Search, progress: Progress, opened: Opened) -> None:
    hits = [(answer.store, answer.found) for answer in progress.answers if answer.found and answer.found.rows]
    missed = [answer for answer in progress.answers if not answer.found]
    total = sum(found.total for _, found in hits)
    with st.container():
        if progress.waiting_for:
            _follow(search, len(hits) + len(missed))
        else:
            searched = counted(len(progress.answers) - len(missed), "store")
            not_searched = f" :orange[**{counted(len(missed), 'store')} could not be searched.**]" if missed else ""
            where = f"{len(hits)} of {searched}" if 0 < len(hits) < len(progress.answers) - len(missed) else searched
            st.caption(f"{counted(total, 'order')} found in {where}.{not_searched}")
    watch = Watch()
    for store, found in hits:
        show_hits(store, found, opened, watch, start_open=total == 1)
    for answer in missed:
        st.warning(
            f"**{literal(answer.store.name)}** was not searched. {literal(answer.problem)}", icon=":material/cloud_off:"
        )
    _show_empty(progress, is_all=not hits)
    watch.start()


def _show_empty(progress: Progress, *, is_all: bool) -> None:
    empty: dict[tuple[str, str], list[Store]] = {}
    for answer in progress.answers:
        if answer.found and not answer.found.rows:
            empty.setdefault((answer.found.searched, answer.found.caveat), []).append(answer.store)
    for (searched, caveat), stores in empty.items():
        (st.info if is_all else st.caption)(literal(f"{_names(stores)}: No orders {searched}. {caveat}"))


@st.fragment(run_every=_POLL_SECONDS)
@guarded
def _follow(search: Search, drawn: int) -> None:
    """Only a store with something to show draws the page again, as most of a hundred will have nothing."""
    progress = desks().search.progress(search)
    to_show = sum(not answer.found or bool(answer.found.rows) for answer in progress.answers)
    if to_show != drawn or not progress.waiting_for:
        st.rerun()
    st.caption(f":material/progress_activity: :shimmer[Waiting for {literal(_names(progress.waiting_for))}]")


def _names(stores: Sequence[Store]) -> str:
    names = ", ".join(store.name for store in stores[:_MAX_NAMED])
    return f"{names} and {len(stores) - _MAX_NAMED} more" if len(stores) > _MAX_NAMED else names
