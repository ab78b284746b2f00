"""Every store at a glance, with a search and a filter for a team that has a hundred."""

import math
from collections.abc import Sequence

import streamlit as st

from woo_assist.stores.status import ConnectionState, StoreDetails
from woo_assist.ui.session import staff
from woo_assist.ui.stores.parts import NEW, STORE, badge, go_to, whereabouts
from woo_assist.ui.text import literal

PAGE_SIZE = 10
_ALL = "All"
_FILTERS = {
    _ALL: set(ConnectionState) - {ConnectionState.REMOVED},
    "Needs attention": {ConnectionState.FAILED, ConnectionState.NOT_ANSWERING},
    "Disabled": {ConnectionState.DISABLED},
    "Removed": {ConnectionState.REMOVED},
}


def show_list() -> None:
    stores = staff().stores.overview()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Stores", anchor=False)
        st.button(
            "Connect a store", key="stores:new", icon=":material/add:", type="primary", on_click=go_to, kwargs={NEW: ""}
        )
    if len(stores) == 1:
        _row(stores[0])
        st.caption("Only the demo store so far. Connect one of your own with a REST key or an application password.")
        return
    found = _chosen(stores)
    if not found:
        st.info("No store matches.", icon=":material/search_off:")
        return
    rows, pages = st.container(gap="xsmall"), math.ceil(len(found) / PAGE_SIZE)
    page = st.pagination(pages, key=f"stores:page:{len(found)}", persist_state="session") if pages > 1 else 1
    with rows:
        for details in found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]:
            _row(details)


def _chosen(stores: Sequence[StoreDetails]) -> list[StoreDetails]:
    groups = {name: [each for each in stores if each.state in states] for name, states in _FILTERS.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        typed = st.text_input(
            "Search stores",
            key="stores:search",
            type="search",
            placeholder="Name or address",
            label_visibility="collapsed",
            live=True,
            width=340,
            persist_state="session",
        )
        group = st.segmented_control(
            "Show",
            list(groups),
            key="stores:filter",
            default=_ALL,
            required=True,
            format_func=lambda name: f"{name} ({len(groups[name])})" if groups[name] else name,
            label_visibility="collapsed",
            wrap=True,
            persist_state="session",
        )
    words = [word.rstrip("/") for word in typed.casefold().split()]
    return [each for each in groups[group] if all(word in _searched_text(each) for word in words)]


def _searched_text(details: StoreDetails) -> str:
    return f"{details.store.name} {details.store.slug} {details.store.url}".casefold()


def _row(details: StoreDetails) -> None:
    store, report = details.store, details.report
    with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{literal(store.name)}** &nbsp;{badge(details.state)}")
            about = [whereabouts(store)]
            if store.profile:
                about.append(literal(f"WooCommerce {store.profile.version} · {store.profile.currency.code}"))
            st.caption(" · ".join(about))
            if details.state in _FILTERS["Needs attention"]:
                st.caption(literal(report.problem.text if report and report.problem else details.why_ineligible or ""))
        st.button("Open", key=f"stores:open:{store.slug}", on_click=go_to, kwargs={STORE: store.slug})
