"""A row that opens, and stays open when its label changes: Streamlit takes a new label for a new, closed expander."""

from collections.abc import Callable

import streamlit as st

from woo_assist.cards.base import Headline
from woo_assist.ui.reveal import reveal
from woo_assist.ui.session import guarded
from woo_assist.ui.streamlit_internals import DeltaGenerator
from woo_assist.ui.text import literal


def is_open(key: str, *, at_first: bool = False) -> bool:
    return bool(st.session_state.setdefault(f"{key}-open", at_first))


def set_open(key: str, opened: bool = True) -> None:
    """Before the row is drawn. One that is opened so is scrolled into view."""
    st.session_state[f"{key}-open"] = st.session_state[f"{key}-just-opened"] = opened


def label_of(headline: Headline) -> str:
    def one_line(text: str) -> str:
        return literal(" ".join(text.splitlines()))

    badge = f":{headline.colour}-badge[{one_line(headline.badge)}]" if headline.badge else ""
    return " &nbsp;".join(filter(None, [f"**{one_line(headline.title)}**", badge, one_line(headline.details)]))


def show_row(key: str, label: str, icon: str, on_open: Callable[[], None] | None = None) -> DeltaGenerator:
    opened = is_open(key)
    if (st.session_state.get(key), st.session_state.get(f"{key}-label")) != (opened, label):
        st.session_state[key], st.session_state[f"{key}-label"] = opened, label
    return st.expander(label, key=key, icon=icon, on_change=_toggled, args=(key, on_open))


def reveal_if_just_opened(key: str) -> None:
    if st.session_state.pop(f"{key}-just-opened", False):
        reveal()


@guarded
def _toggled(key: str, on_open: Callable[[], None] | None) -> None:
    if st.session_state[key] != is_open(key):
        set_open(key, st.session_state[key])
        if on_open and is_open(key):
            on_open()
