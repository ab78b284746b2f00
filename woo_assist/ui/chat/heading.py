"""The line that says which store and conversation this is, with what can be done to the conversation."""

from functools import partial

import streamlit as st

from woo_assist.conversations.library import MAX_TITLE
from woo_assist.conversations.transcript import Conversation
from woo_assist.stores.store import Store
from woo_assist.ui.dialogs import dialog
from woo_assist.ui.position import Position, go_to
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.text import literal


def store_title(store: Store) -> str:
    badges = " :violet-badge[Invented data]" * store.is_demo + " :gray-badge[Read-only]" * (not store.can_write)
    return f":material/storefront: **{literal(store.name)}**{badges}"


def show_heading(position: Position, *, own: bool) -> None:
    """It stands above the message box, so that the store is in view however long the conversation is."""
    st.markdown(store_title(position.store), width="content")
    if conversation := position.conversation:
        # Filled even while closed. Opened empty, it would take the little room below it, and stay there.
        with st.popover(
            "Conversation", icon=":material/tune:", type="tertiary", size="small", key="chat-menu", on_change="rerun"
        ):
            _menu(conversation, own=own)


def _menu(conversation: Conversation, *, own: bool) -> None:
    id, chat = conversation.id, staff().chat
    if own:
        # With what is stored in their keys, they follow a change made in another tab.
        title, summaries = f"title-{id}-{conversation.title}", f"summaries-{id}-{conversation.summaries_allowed}"
        st.text_input("Title", conversation.title, MAX_TITLE, title, on_change=_rename, args=(id, title), width=300)
        st.toggle(
            "Allow a summary",
            conversation.summaries_allowed,
            key=summaries,
            help="If an admin has turned summaries on, a long conversation is summarised so that the model remembers "
            "its start. Turning this off erases the summary.",
            on_change=guarded(lambda: staff().chat.allow_summaries(id, st.session_state[summaries])),
        )
        if conversation.has_summary:
            st.caption("This conversation has a summary.")
    with st.container(horizontal=True):
        export = partial(chat.export, id)
        st.download_button(
            "Export", export, f"conversation-{id}.txt", "text/plain", icon=":material/download:", on_click="ignore"
        )
        if own:
            st.button("Delete", key="chat-delete", icon=":material/delete:", on_click=_ask_first, args=(conversation,))


@guarded
def _rename(conversation_id: str, field: str) -> None:
    staff().chat.rename(conversation_id, st.session_state[field])


@guarded
def _ask_first(conversation: Conversation) -> None:
    st.session_state["chat-menu"] = False
    _confirm_deletion(conversation)


@dialog("Delete this conversation?")
def _confirm_deletion(conversation: Conversation) -> None:
    st.markdown(f"**{literal(conversation.title)}**")
    st.markdown("Its messages cannot be brought back. Its proposals stay on the Approvals page.")
    st.button("Delete it", key="chat-delete-it", type="primary", on_click=_delete, args=(conversation,))


@guarded
def _delete(conversation: Conversation) -> None:
    staff().chat.delete(conversation.id)
    go_to(conversation.store)
    notify("The conversation was deleted.")
    st.rerun()
