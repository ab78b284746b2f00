"""The store picker and the list of conversations."""

from collections.abc import Sequence

import streamlit as st

from woo_assist.access.actor import Actor
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.ui.chat.position import Position, go_to
from woo_assist.ui.session import desks, guarded
from woo_assist.ui.text import literal

PAGE_SIZE = 15
_STORE, _LISTED = "chat-store", "chat-listed"


def show_sidebar(stores: Sequence[Store], position: Position, user: Actor) -> None:
    with st.sidebar:
        _store_picker(stores, position.store, user)
        st.button(
            "New conversation",
            key="chat-new",
            icon=":material/edit_square:",
            width="stretch",
            on_click=guarded(go_to),
            args=(position.store.slug,),
        )
        _conversations(position)


def _store_picker(stores: Sequence[Store], current: Store, user: Actor) -> None:
    labels = {store.slug: _store_label(store, user) for store in (*stores, current)}
    if st.session_state.get(_STORE) != current.slug:
        st.session_state[_STORE] = current.slug
    st.selectbox(
        "Store",
        labels,
        format_func=labels.__getitem__,
        key=_STORE,
        icon=":material/storefront:",
        on_change=guarded(lambda: go_to(st.session_state[_STORE])),
    )


def _store_label(store: Store, user: Actor) -> str:
    """With the short name, since two stores may have one name."""
    return f"{store.name} ({store.slug})" + (" · unavailable" if why_ineligible(store, user) else "")


def _conversations(position: Position) -> None:
    slug, listed = position.store.slug, st.session_state.get(_LISTED, PAGE_SIZE)
    search = st.text_input(
        "Search conversations",
        key="chat-search",
        placeholder="Search conversations",
        icon=":material/search:",
        label_visibility="collapsed",
        live=True,
    )
    found = desks().chat.conversations(slug, search=search, limit=listed + 1)
    if not found:
        st.caption("No conversation has those words." if search.strip() else "Your conversations will be listed here.")
    with st.container(gap="xxsmall", key="conversations"):
        for conversation in found[:listed]:
            is_open = position.conversation is not None and conversation.id == position.conversation.id
            st.button(
                literal(conversation.title),
                key=f"conversation-{conversation.id}",
                type="secondary" if is_open else "tertiary",
                size="medium",
                width="stretch",
                wrap=False,
                on_click=guarded(go_to),
                args=(slug, conversation.id),
            )
    if len(found) > listed:
        more = {_LISTED: listed + 2 * PAGE_SIZE}
        st.button(
            "Show more", icon=":material/expand_more:", type="tertiary", on_click=st.session_state.update, args=(more,)
        )
