"""Pasting a ticket, from any page. It is stored at once, and opens in the inbox."""

from typing import Literal

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.errors import InvalidInput
from woo_assist.stores.store import Store
from woo_assist.tickets.message import MAX_PASTED_MB
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.focus import focus_text_area
from woo_assist.ui.session import actor, page, staff


def paste_button(store: Store, *, stretch: bool = False) -> None:
    """`store` is the ticket's if no order says otherwise."""
    width: Literal["stretch", "content"] = "stretch" if stretch else "content"
    may_add = actor().at_least(Role.AGENT)
    if may_add and st.button("Paste a ticket", key="ticket-paste", icon=":material/content_paste:", width=width):
        _paste(store)


def add_and_open(message: str | bytes, store: Store, *, sender: str = "", reference: str = "") -> None:
    # A search of all stores would leave the demo store out.
    only = store.slug if store.is_demo else ""
    ticket = staff().inbox.add(
        message, store=only, likely_store=store.slug, sender=sender, reference=reference, prepare=False
    )
    st.switch_page(page("inbox"), query_params={"ticket": ticket.id})


@dialog("Paste a ticket", width="medium")
def _paste(store: Store) -> None:
    with st.form(field_key("ticket"), border=False):
        text = st.text_area(
            "The customer's message",
            key=field_key("ticket-text"),
            height=220,
            placeholder="With its From line, if you have it.",
        )
        focus_text_area()
        with st.container(horizontal=True):
            sender = st.text_input(
                "Sender, as your helpdesk or mail program shows it (optional)",
                key=field_key("ticket-sender"),
                help="It then counts as checked. Never take it from the message's text.",
                autocomplete="off",
            )
            reference = st.text_input(
                "Ticket reference (optional)", key=field_key("ticket-reference"), autocomplete="off", width=190
            )
        saved = st.file_uploader(
            "Or a saved mail", ["eml", "txt", "html"], key=field_key("ticket-file"), max_upload_size=MAX_PASTED_MB
        )
        if not st.form_submit_button("Open the ticket", key="ticket-add", type="primary"):
            return
        if saved and text.strip():
            raise InvalidInput("There is both a pasted message and a file. Take one of them out.")
    with st.spinner("Finding the order"):
        add_and_open(saved.getvalue() if saved else text, store, sender=sender, reference=reference)
