"""What the Stores page's views share."""

import streamlit as st

from woo_assist.stores.report import Finding
from woo_assist.stores.status import ConnectionState
from woo_assist.stores.store import Store
from woo_assist.ui.session import guarded
from woo_assist.ui.text import literal

WIDTH = 900
STORE, NEW = "store", "new"
"""Query parameters, so that a view survives a refresh and can be linked to."""

_ATTEMPT = "stores:attempt"
_COLOURS = {
    ConnectionState.READY: "green",
    ConnectionState.READ_ONLY: "blue",
    ConnectionState.NOT_ANSWERING: "orange",
    ConnectionState.FAILED: "red",
    ConnectionState.DISABLED: "gray",
    ConnectionState.REMOVED: "gray",
}


@guarded
def go_to(**view: str) -> None:
    st.query_params.from_dict(view)


def back_button() -> None:
    st.button("All stores", key="stores:back", icon=":material/arrow_back:", type="tertiary", on_click=go_to)


def badge(state: ConnectionState) -> str:
    return f":{_COLOURS[state]}-badge[{state}]"


def whereabouts(store: Store) -> str:
    place = "Demo store, with invented data" if store.is_demo else store.url.removeprefix("https://")
    return literal(f"{store.slug} · {place}")


def with_fix(finding: Finding, lead: str = "") -> str:
    return f"{lead} {literal(finding.text)}\n\n**What to do:** {literal(finding.fix)}"


def secret_input(label: str, key: str, placeholder: str | None) -> str:
    """A new widget after each attempt, so that neither the browser nor the session keeps the last value."""
    key = f"{key}:{st.session_state.get(_ATTEMPT, 0)}"
    return st.text_input(label, key=key, type="password", placeholder=placeholder, autocomplete="new-password")


def next_attempt() -> None:
    st.session_state[_ATTEMPT] = st.session_state.get(_ATTEMPT, 0) + 1
