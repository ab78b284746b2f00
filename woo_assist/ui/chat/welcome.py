"""What an empty conversation shows: first messages to try, and whether a model is there."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

import streamlit as st

from woo_assist.access.actor import Actor
from woo_assist.conversations.starters import Starter
from woo_assist.ui.chat.composer import send
from woo_assist.ui.position import Position
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal

_PATIENCE = 0.1
_POLL_SECONDS = 0.5


def show_welcome(position: Position, *, why_not: str | None, model_off: str | None) -> None:
    store = position.store
    st.space("medium")
    st.title(literal(store.name), anchor=False)
    about = "Look up orders, customers, products and sales. A change is only proposed, until a person confirms it."
    st.markdown(about + (" This is a demo: its orders and customers are invented." if store.is_demo else ""))
    if why_not:
        return
    with st.container():
        starters = _starters(store.slug, plain=not model_off)
        if not starters.done():
            _wait_for(starters)
        elif not starters.exception():
            _offer(position, starters.result())
    if model_off:
        st.info(literal(model_off), icon=":material/power_off:")


def _starters(store: str, *, plain: bool) -> Future[list[Starter]]:
    """Fetched once for the tab, on a thread of their own, since a slow store must not hold up the page."""
    key = f"chat-starters-{store}-{plain}"
    if key not in st.session_state:
        thread = ThreadPoolExecutor(1)
        st.session_state[key] = thread.submit(staff().chat.starters, store)
        thread.shutdown(wait=False)
        wait([st.session_state[key]], _PATIENCE)
    starters: Future[list[Starter]] = st.session_state[key]
    return starters


@st.fragment(run_every=_POLL_SECONDS)
@guarded
def _wait_for(starters: Future[list[Starter]]) -> None:
    if starters.done():
        st.rerun()
    st.caption(":shimmer[Finding some things to try]")


def _offer(position: Position, starters: list[Starter]) -> None:
    with st.grid(3, min_column_width=230, gap="xsmall", key="starters"):
        for starter in starters:
            command = f"  \n:gray[:small[{literal(starter.message)}]]" if starter.message != starter.label else ""
            st.button(
                literal(starter.label) + command,
                key=f"starter-{starter.label}",
                icon=":material/edit:" if starter.writes else ":material/search:",
                width="stretch",
                wrap=True,
                on_click=send,
                args=(position, starter.message),
            )


def show_no_stores(user: Actor) -> None:
    st.title("No store yet", anchor=False)
    st.markdown(
        f"{literal(user.name)} has not been granted any store. An admin can grant one in Settings, under Users."
    )
