"""What is stored of a ticket, for staff to read while the store is asked."""

import streamlit as st

from woo_assist.tickets.message import Mail
from woo_assist.tickets.requests import LABELS
from woo_assist.tickets.ticket import Ticket
from woo_assist.ui.text import literal

# Until a run ends, the browser keeps what the last one drew, which is another ticket with its reply and its buttons.
_STYLE = """<span></span><style>
[data-testid="stLayoutWrapper"]:has(> .st-key-first-look) ~ * { display: none; }
.st-key-first-look .stHorizontalBlock > * { flex: 1 1 18rem; max-width: 32rem; }
</style>"""


def show_first_look(ticket: Ticket) -> None:
    """It hides all that follows it on the page, so take it away last."""
    newest, candidates = ticket.newest, ticket.searched.candidates if ticket.searched else ()
    with st.container(key="first-look"):
        st.markdown(f"**{literal(ticket.subject[:80] or 'Ticket')}** &nbsp;:gray[:shimmer[Working out the ticket]]")
        with st.container(horizontal=True):
            with st.container(key=f"customer-wrote-first-{ticket.id}", gap="xxsmall"):
                st.caption(literal(newest.sender_name or newest.sender or "Message"))
                st.text(Mail.of(newest.text).body or newest.text)
            with st.container(gap="xsmall"):
                if ticket.order:
                    st.markdown(f"**Order \\#{literal(ticket.order)}**")
                for order in (each for each in candidates if (each.store, each.id) == (ticket.store, ticket.order_id)):
                    st.caption(literal(f"When the message came: {order.about}"))
                st.markdown(" ".join(f":violet-badge[{LABELS[each.kind]}]" for each in ticket.requests))
        st.html(_STYLE)
