"""Dialogs that open on what is stored. With `st.dialog` alone, one reopens with what was typed and never saved."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from woo_assist.ui.session import guarded

P = ParamSpec("P")

_OPENINGS = "dialog-openings"
_opening: ContextVar[str] = ContextVar("opening", default="")


def dialog(title: str, **layout: Any) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """`st.dialog`, guarded. Closing it runs the page again, which drops its widgets and any password in them."""

    def decorate(body: Callable[P, None]) -> Callable[P, None]:
        @st.dialog(title, on_dismiss="rerun", **layout)
        @wraps(body)
        def draw(*args: P.args, **kwargs: P.kwargs) -> None:
            token = _opening.set(f":{st.session_state[_OPENINGS]}")
            try:
                guarded(body)(*args, **kwargs)
            finally:
                _opening.reset(token)

        def open_anew(*args: P.args, **kwargs: P.kwargs) -> None:
            st.session_state[_OPENINGS] = st.session_state.get(_OPENINGS, 0) + 1
            draw(*args, **kwargs)

        return open_anew

    return decorate


def field_key(name: str) -> str:
    """In a dialog it is new at each opening, since a quick second click cuts short the run that drops the old."""
    return name + _opening.get()


def confirmed(label: str, key: str) -> bool:
    """Draws Cancel beside the button."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Cancel", key=f"{key}:cancel"):
            st.rerun()
        return st.button(label, key=key, type="primary")
