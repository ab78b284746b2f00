"""Which store and conversation a tab is on.

A refresh clears the session's state and a page switch clears the address, so they are kept in both.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from woo_assist.conversations.transcript import Conversation
from woo_assist.errors import NotFound
from woo_assist.stores.store import Store
from woo_assist.ui.session import page, staff
from woo_assist.ui.text import literal

_POSITION = "chat-position"
_ADDRESS = "chat-address"
_NOT_FOUND = "chat-not-found"
"""Why the tab is not where its address said. It is kept until the tab moves, since the page can redraw by itself."""
# Most commands end within this, and are then drawn in one run of the page, with no polling.
_COMMAND_PATIENCE = 0.7
_COMMAND_POLL = 0.02


@dataclass(frozen=True)
class Position:
    store: Store
    conversation: Conversation | None


def go_to(store: str, conversation_id: str | None = None) -> None:
    st.session_state[_POSITION] = store, conversation_id
    st.session_state.pop(_NOT_FOUND, None)


def switch_to(store: str, conversation_id: str) -> None:
    """From any page. Arriving with its address leaves one entry in the browser's history, and so Back works."""
    go_to(store, conversation_id)
    st.switch_page(page("chat"), query_params={"store": store, "conversation": conversation_id})


def wait_briefly(conversation_id: str) -> None:
    chat, deadline = staff().chat, time.monotonic() + _COMMAND_PATIENCE
    while chat.conversation(conversation_id).running_turn and time.monotonic() < deadline:
        time.sleep(_COMMAND_POLL)


def find_position(stores: Sequence[Store]) -> Position | None:
    """None if the user has no store to be on."""
    address = st.query_params.get("store"), st.query_params.get("conversation")
    if any(address) and address != st.session_state.get(_ADDRESS):
        st.session_state[_POSITION] = address
        st.session_state.pop(_NOT_FOUND, None)
    slug, conversation_id = st.session_state.get(_POSITION, (None, None))
    position = _in_conversation(conversation_id) or _on_store(stores, slug)
    if not_found := st.session_state.get(_NOT_FOUND):
        st.warning(literal(not_found), icon=":material/search_off:")
    if position:
        slug, conversation_id = position.store.slug, position.conversation and position.conversation.id
        st.session_state[_POSITION] = slug, conversation_id
        # Each rewrite is an entry in the browser's history, and Back would only come here again.
        is_named = address[1] == conversation_id if conversation_id else address == (slug, None)
        st.session_state[_ADDRESS] = address if is_named else (slug, conversation_id)
        if not is_named:
            st.query_params.from_dict({"store": slug} | ({"conversation": conversation_id} if conversation_id else {}))
    return position


def _in_conversation(conversation_id: str | None) -> Position | None:
    if not conversation_id:
        return None
    try:
        conversation = staff().chat.conversation(conversation_id)
    except NotFound as error:
        st.session_state[_NOT_FOUND] = str(error)
        return None
    return Position(staff().stores.get(conversation.store), conversation)


def _on_store(stores: Sequence[Store], slug: str | None) -> Position | None:
    if not stores:
        return None
    wanted = [store for store in stores if store.slug == (slug or "").strip().lower()]
    if slug and not wanted:
        st.session_state[_NOT_FOUND] = f"You have no store named {slug[:80]}."
    return Position(wanted[0] if wanted else _likeliest(stores), None)


def _likeliest(stores: Sequence[Store]) -> Store:
    last = staff().chat.last_store()
    return min(
        stores,
        key=lambda store: (store.removed, not store.enabled or bool(store.problem), store.is_demo, store.slug != last),
    )
