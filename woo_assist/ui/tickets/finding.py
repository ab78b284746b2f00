"""Pasting a ticket, and choosing among the orders that it could be about."""

from typing import Literal

import streamlit as st

from woo_assist.cards.markup import dotted
from woo_assist.errors import InvalidInput
from woo_assist.phrases import counted
from woo_assist.stores.store import Store
from woo_assist.tickets.actions import TicketMatches, TicketSearch
from woo_assist.tickets.matches import Match
from woo_assist.tickets.message import MAX_PASTED_MB
from woo_assist.tickets.ticket import Ticket
from woo_assist.tools.commands import order_command
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.focus import focus_text_area
from woo_assist.ui.position import TICKET_SEARCH, stop_finding, switch_to, wait_briefly
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal
from woo_assist.ui.tickets.ticket import SENDER_BADGES, show_message

_MAY_OPEN = "ticket-may-open"
# Stores that answer within this are drawn in the first run of the page.
_PATIENCE = 1.0
_POLL_SECONDS = 0.3
_LISTED = 6


def paste_button(*, stretch: bool = False) -> None:
    width: Literal["stretch", "content"] = "stretch" if stretch else "content"
    if st.button("Paste a ticket", key="ticket-paste", icon=":material/content_paste:", width=width):
        _paste()


def start_finding(search: TicketSearch) -> None:
    stop_finding()
    st.session_state[TICKET_SEARCH], st.session_state[_MAY_OPEN] = search, True
    staff().tickets.matches(search, wait_seconds=_PATIENCE)


def show_finding(store: Store | None = None) -> bool:
    """False if no ticket is being looked for. `store` is where it can be worked on without an order."""
    search: TicketSearch | None = st.session_state.get(TICKET_SEARCH)
    if search is None:
        return False
    found, ticket = staff().tickets.matches(search), search.ticket
    if not found.waiting_for and st.session_state.pop(_MAY_OPEN, False):
        _open_if_clear(ticket, found)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Which order is it about?", anchor=False, width="stretch")
        st.button("Discard", key="ticket-discard", icon=":material/close:", type="tertiary", on_click=stop_finding)
    show_message(ticket)
    with st.container():
        if found.waiting_for:
            _follow(search, len(found.matches))
        elif not found.matches:
            st.info(literal(search.nothing_found()), icon=":material/search_off:")
    for match in found.matches[:_LISTED]:
        _show_match(match)
    if rest := found.matches[_LISTED:]:
        more = st.expander(f"{len(rest)} more", key="ticket-more", type="compact", on_change="rerun")
        for match in rest if more.open else ():
            with more:
                _show_match(match)
    for answer in found.not_searched:
        said = f"**{literal(answer.store.name)}** was not searched. {literal(answer.problem)}"
        st.warning(said, icon=":material/cloud_off:")
    if store and st.button(f"Work on it in {literal(store.name)} with no order", key="ticket-without", type="tertiary"):
        _open(store, search.leads.without_order(), None)
    return True


@dialog("Paste a ticket", width="medium")
def _paste() -> None:
    with st.form(field_key("ticket"), border=False):
        text = st.text_area(
            "The customer's message",
            key=field_key("ticket-text"),
            height=220,
            placeholder="With its From line, if you have it. Your stores are searched, and no model is used.",
        )
        focus_text_area()
        with st.container(horizontal=True):
            about = "Needed only if the message has no From line. Take it from your helpdesk, never from the message."
            sender = st.text_input(
                "Sender's email (optional)", key=field_key("ticket-sender"), help=about, autocomplete="off"
            )
            reference = st.text_input(
                "Ticket reference (optional)", key=field_key("ticket-reference"), autocomplete="off"
            )
        saved = st.file_uploader(
            "Or a saved mail", ["eml", "txt", "html"], key=field_key("ticket-file"), max_upload_size=MAX_PASTED_MB
        )
        if not st.form_submit_button("Find the order", key="ticket-find", type="primary"):
            return
        if saved and text.strip():
            raise InvalidInput("There is both a pasted message and a file. Take one of them out.")
        ticket = Ticket.read(saved.getvalue() if saved else text, sender=sender, reference=reference)
    start_finding(staff().tickets.find(ticket))
    st.rerun()


@st.fragment(run_every=_POLL_SECONDS)
@guarded
def _follow(search: TicketSearch, drawn: int) -> None:
    found = staff().tickets.matches(search)
    if len(found.matches) != drawn or not found.waiting_for:
        st.rerun()
    waiting = found.waiting_for[0].name if len(found.waiting_for) == 1 else counted(len(found.waiting_for), "store")
    st.caption(f":material/progress_activity: :shimmer[Waiting for {literal(waiting)}]")


def _show_match(match: Match) -> None:
    order, key = match.order, f"ticket-match-{match.store.slug}-{match.order.id}"
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=key):
        with st.container(gap=None):
            facts = literal(dotted(order.status, order.buyer, order.total, order.date))
            st.markdown(f"**Order \\#{literal(order.number)}** &nbsp;{facts} &nbsp;{SENDER_BADGES[match.sender]}")
            st.caption(literal(dotted(match.store.name, match.store.slug, match.why)))
        if st.button("Open the order", key=f"{key}-open"):
            _open(match.store, match.ticket, order_command(order.number, order.id))


def _open_if_clear(ticket: Ticket, found: TicketMatches) -> None:
    is_one_customer = len({match.store.slug for match in found.matches}) == 1 and not found.not_searched
    if match := found.clear_match:
        _open(match.store, match.ticket, order_command(match.order.number, match.order.id))
    elif is_one_customer and not ticket.text and not ticket.order:
        _open(found.matches[0].store, ticket, f"/find {ticket.sender}")


@guarded
def _open(store: Store, ticket: Ticket, command: str | None) -> None:
    conversation = staff().chat.open_ticket(store.slug, ticket, command)
    wait_briefly(conversation)
    switch_to(store.slug, conversation)
