"""Moving between the queue and its tickets, and acting on one."""

from collections.abc import Callable

import streamlit as st

from woo_assist.db.tables.inbox import TicketState
from woo_assist.tickets.inbox import InboxActions
from woo_assist.tickets.ticket import Ticket
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal

STORE = "inbox-store"
"""The store that the queue is narrowed to."""
OPENED = "inbox-opened"
"""The ticket and message that this tab has opened. Opening takes a ticket, so a mere redraw must not."""
_FINISHED = "inbox-finished"
_WAITS = {
    "review": "Waiting for a review",
    "sending": "Waiting to be sent",
    "return": "Waiting for a return",
    "erasing": "Waiting for an admin to erase",
    "customer": "Waiting for the customer",
}


def go_to_ticket(id: str | None) -> None:
    """None is the queue."""
    st.session_state.pop(_FINISHED, None)
    leave_ticket()
    st.query_params.from_dict({"ticket": id} if id else {})


def leave_ticket() -> None:
    st.session_state.pop(OPENED, None)


@guarded
def act(action: Callable[[InboxActions], object]) -> None:
    """For a button. The whole page is drawn again, also after a refusal."""
    guarded(action)(staff().inbox)
    st.rerun()


def act_and_go_on(action: Callable[[InboxActions], Ticket]) -> None:
    """Opens the next ticket, if the action has taken this one out of the open ones."""

    def then_next(inbox: InboxActions) -> None:
        ticket = action(inbox)
        if ticket.state is not TicketState.OPEN:
            is_left_out = ticket.store not in [store.slug for store in staff().search.stores()]
            store = ticket.store if is_left_out else st.session_state.get(STORE, "")
            go_to_ticket(inbox.next(store=store, other_than=ticket.id))
            st.session_state[_FINISHED] = ticket.id

    act(then_next)


def show_last_finished() -> None:
    if id := st.session_state.get(_FINISHED):
        ticket = staff().inbox.get(id)
        who = ticket.newest.sender_name or ticket.newest.sender or "The last ticket"
        label = f"{literal(who)}: {state_badge(ticket.state, ticket.waiting_for)}"
        st.button(
            label, key="inbox-last", icon=":material/history:", type="tertiary", on_click=go_to_ticket, args=(id,)
        )


def state_badge(state: TicketState, waiting_for: str) -> str:
    if state is TicketState.WAITING:
        return f":blue-badge[{_WAITS.get(waiting_for, 'Waiting')}]"
    return {TicketState.OPEN: ":orange-badge[Open]", TicketState.DONE: ":green-badge[Done]"}.get(
        state, ":gray-badge[Set aside]"
    )
