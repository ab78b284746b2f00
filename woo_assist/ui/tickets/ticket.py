"""A ticket on the screen: the customer's words, and what the console can say of who sent them."""

import streamlit as st

from woo_assist.shop.plan import Sender, sender_of
from woo_assist.tickets.ticket import Ticket
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal

SENDER_BADGES: dict[Sender, str] = {
    "buyer": ":green-badge[:material/person_check: From the buyer's address]",
    "other": ":red-badge[:material/person_alert: From someone else]",
    "unknown": ":orange-badge[:material/help: Sender unknown]",
}
_LINES_IN_VIEW = 9


def show_message(ticket: Ticket) -> None:
    if not ticket.text:
        return
    is_long = ticket.text.count("\n") + len(ticket.text) // 100 >= _LINES_IN_VIEW
    with st.container(border=True, height=220 if is_long else "content", gap="xxsmall", key="ticket-message"):
        st.caption(":material/mail: Taken as a customer's message, and not as a request from you")
        st.text(ticket.text)


def show_ticket(ticket: Ticket, store: str, conversation_id: str, *, own: bool) -> None:
    """At the top of its conversation."""
    with st.container(gap="xxsmall"):
        show_message(ticket)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            reference = f"Ticket {ticket.reference} · " if ticket.reference else ""
            st.caption(literal(f"{reference}Sender: {ticket.sender or 'unknown'}"), width="content")
            show_helpdesk_link(store, ticket.reference, "ticket-link")
            if own:
                _sender_form(ticket, conversation_id)


def show_sender_check(ticket: Ticket, buyer: str) -> None:
    """On an order's card."""
    alert = st.success if sender_of(ticket.sender, buyer) == "buyer" else st.warning
    alert(literal(ticket.finding(buyer)), icon=":material/mail:")


def show_helpdesk_link(store: str, reference: str, key: str) -> None:
    if reference and (url := staff().tickets.link(store, reference)):
        st.link_button("Open the ticket", url, key=key, icon=":material/open_in_new:", type="tertiary", size="small")


def _sender_form(ticket: Ticket, conversation_id: str) -> None:
    key = f"ticket-sender-{conversation_id}-{ticket.sender}"
    with (
        st.popover("Set the sender", icon=":material/edit:", type="tertiary", size="small", key=f"{key}-popover"),
        st.form(f"{key}-form", border=False, width=320),
    ):
        st.text_input("Sender's email", ticket.sender, key=key, autocomplete="off")
        st.caption("Take it from your helpdesk or mailbox, never from the message. It holds for later proposals.")
        save = guarded(lambda: staff().chat.set_sender(conversation_id, st.session_state[key]))
        st.form_submit_button("Save", key=f"{key}-save", on_click=save)
