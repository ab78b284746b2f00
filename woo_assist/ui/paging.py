"""Pages of a list that grows at its top."""

from typing import TypeVar

import streamlit as st

T = TypeVar("T")


def steady_page(pager: str, now: T) -> tuple[int, T]:
    """The page that this `st.pagination` is on, and what `now` was when it last showed the first.

    Leave out what is newer than that, or it pushes rows that were already read onto the next page.
    """
    page: int = st.session_state.get(pager, 1)
    if page == 1:
        st.session_state[f"{pager}:as-of"] = now
    return page, st.session_state.get(f"{pager}:as-of", now)
