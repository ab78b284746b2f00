"""The store picker and the list of conversations."""

from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from woo_assist.access.actor import Actor
from woo_assist.conversations.transcript import Conversation
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.ui.chat import just_sent
from woo_assist.ui.pasting import paste_button
from woo_assist.ui.position import Position, go_to
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal
from woo_assist.woo.store_time import day_text

PAGE_SIZE = 15
_LISTED = "chat-listed"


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
        paste_button(position.store, stretch=True)
        _conversations(position)


def _store_picker(stores: Sequence[Store], current: Store, user: Actor) -> None:
    by_slug = {store.slug: store for store in (*stores, current)}
    labels = {slug: _store_label(store, user) for slug, store in by_slug.items()}
    # The store is the box's default. A value set through its state is sent once, and a box that was still loading
    # then would start on the first store, and report that as a choice.
    key = f"chat-store-{current.slug}"
    st.selectbox(
        "Store",
        labels,
        index=list(labels).index(current.slug),
        format_func=labels.__getitem__,
        key=key,
        icon=":material/storefront:",
        on_change=guarded(lambda: go_to(st.session_state[key])),
    )


def _store_label(store: Store, user: Actor) -> str:
    # A namesake's short name goes first, since the box cuts off the end of a long label.
    label = store.name if store.name == store.own_name else f"{store.slug} · {store.own_name}"
    return label + (" · unavailable" if why_ineligible(store, user) else "")


@guarded
def _conversations(position: Position) -> None:
    slug, zone, listed = position.store.slug, position.store.zone, st.session_state.get(_LISTED, PAGE_SIZE)
    search = st.text_input(
        "Search conversations",
        key="chat-search",
        placeholder="Search conversations",
        icon=":material/search:",
        label_visibility="collapsed",
        live=True,
    )
    found = staff().chat.conversations(slug, search=search, limit=listed + 1)
    if search.strip() or found[:1] != [position.conversation]:
        just_sent.drawn_page().outlasts_a_turn = False
    if not found:
        st.caption("No conversation has those words." if search.strip() else "Your conversations will be listed here.")
    with st.container(gap="xxsmall", key="conversations"):
        for day, conversations in groupby(found[:listed], lambda each: each.updated_at.astimezone(zone).date()):
            st.caption(day_text(day))
            for conversation in conversations:
                _entry(conversation, position)
    if len(found) > listed:
        more = {_LISTED: listed + 2 * PAGE_SIZE}
        st.button(
            "Show more", icon=":material/expand_more:", type="tertiary", on_click=st.session_state.update, args=(more,)
        )


def _entry(conversation: Conversation, position: Position) -> None:
    is_open = position.conversation is not None and conversation.id == position.conversation.id
    st.button(
        literal(conversation.title),
        key=f"conversation-{conversation.id}",
        type="secondary" if is_open else "tertiary",
        size="medium",
        width="stretch",
        wrap=False,
        on_click=guarded(go_to),
        args=(conversation.store, conversation.id),
    )
