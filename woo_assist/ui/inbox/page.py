"""The Inbox page: the team's tickets, or the one that the address names."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

import streamlit as st

from woo_assist.cards.markup import dotted
from woo_assist.clock import utc_now
from woo_assist.db.tables.inbox import TicketState
from woo_assist.mailboxes.actions import MailboxActions
from woo_assist.mailboxes.status import SilentMailbox
from woo_assist.phrases import counted
from woo_assist.stores.store import Store
from woo_assist.tickets.inbox import MAX_PAGE, InboxActions
from woo_assist.tickets.queue import MAX_COUNTED, TicketLine
from woo_assist.tickets.requests import LABELS
from woo_assist.ui.chat.welcome import show_no_stores
from woo_assist.ui.focus import scroll_to_top
from woo_assist.ui.inbox.moving import STORE, go_to_ticket, leave_ticket, show_last_finished, state_badge
from woo_assist.ui.inbox.workspace import show_workspace
from woo_assist.ui.pasting import paste_button
from woo_assist.ui.polling import look
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal

_ROWS = 25
_SHOWN = "inbox-shown"
_POLL_SECONDS = 5
_STATES = {
    TicketState.OPEN: "Open",
    TicketState.WAITING: "Waiting",
    TicketState.DONE: "Done",
    TicketState.SET_ASIDE: "Set aside",
}
_EMPTY = {
    TicketState.OPEN: "No ticket is open. Paste a customer's message to start one.",
    TicketState.WAITING: "No ticket is waiting for a review, a return or a customer.",
    TicketState.DONE: "No ticket is done yet.",
    TicketState.SET_ASIDE: "Nothing has been set aside. Automatic replies and other mail that needs no answer go here.",
}
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 70rem; padding-inline: clamp(1rem, 3vw, 2.5rem); }
.st-key-inbox-rows button { padding: 0.5rem 0.9rem; }
.st-key-inbox-rows button, .st-key-inbox-rows button > div { justify-content: flex-start; text-align: left; }
</style>"""


@guarded
def show_inbox() -> None:
    with st.container(key="notices-link"):
        if link := st.query_params.pop("link", None):
            with st.spinner("Finding the order"):
                guarded(lambda: go_to_ticket(staff().inbox.follow_link(link).id))()
    if id := st.query_params.get("ticket"):
        show_workspace(id)
        scroll_to_top(id[:40])
    elif spanned := staff().search.stores():
        leave_ticket()
        _show_queue(spanned)
    else:
        show_no_stores(actor())


def _show_queue(spanned: Sequence[Store]) -> None:
    st.html(_STYLE)
    inbox, stores = staff().inbox, {store.slug: store for store in staff().stores.list()}
    store = chosen if (chosen := st.session_state.get(STORE)) in stores else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Inbox", anchor=False)
        paste_button(stores[store] if store else spanned[0])
        if first := inbox.next(store=store):
            st.button("Open the next", key="inbox-next", type="primary", on_click=go_to_ticket, args=(first,))
    show_last_finished()
    silent = _silent(mailboxes := staff().mailboxes, store)
    for mailbox in silent:
        since = f"{mailbox.last_fetched.astimezone(stores[mailbox.store].zone):%d %b, %H:%M}"
        said = f"Tickets may be missing: {mailbox.address} has not been fetched since {since}. {mailbox.why}"
        st.warning(literal(said), icon=":material/mail_off:")
    counts = {state: inbox.count(state, store=store) for state in (TicketState.OPEN, TicketState.WAITING)}
    with st.container(horizontal=True, vertical_alignment="center"):
        state = st.segmented_control(
            "State",
            _STATES,
            default=TicketState.OPEN,
            format_func=_STATES.__getitem__,
            required=True,
            key="inbox-state",
            label_visibility="collapsed",
            persist_state="session",
        )
        search = st.text_input(
            "Find a ticket",
            key="inbox-search",
            placeholder="Order number, email, reference or subject",
            icon=":material/search:",
            label_visibility="collapsed",
            autocomplete="off",
        )
        if len(stores) > 1:
            _choose_store(stores, store, has_all=len(spanned) == len(stores))
    st.caption(", ".join(f"{_figure(count)} {state}" for state, count in counts.items()))
    shown = st.session_state.get(_SHOWN, _ROWS)
    read = partial(_lines, inbox, "" if search.strip() else state, store, search, shown + 1)
    lines = read()
    with st.container(gap="xxsmall", key="inbox-rows"):
        for line in lines[:shown]:
            where = stores[line.store].name if len(spanned) > 1 and not store else ""
            label = _label(line, where, utc_now(), with_state=bool(search.strip()))
            st.button(label, key=f"inbox-row-{line.id}", width="stretch", on_click=go_to_ticket, args=(line.id,))
    if not lines and silent and state is TicketState.OPEN and not search.strip():
        st.caption("None of the mail that was fetched is open.")
    elif not lines:
        st.info("No ticket matches that." if search.strip() else _EMPTY[state], icon=":material/inbox:")
    elif len(lines) > shown:
        more = {_SHOWN: min(shown + 2 * _ROWS, MAX_PAGE)}
        st.button("Show more", key="inbox-more", on_click=st.session_state.update, args=(more,))
    # Typing in the search box or in the paste dialog is not to be cut short by an arrival.
    if not search.strip() and not st.session_state.get("ticket-paste"):
        _follow(read, lines, partial(_silent, mailboxes, store), silent)


def _choose_store(stores: dict[str, Store], chosen: str, *, has_all: bool) -> None:
    key = f"inbox-store-{chosen}"
    st.selectbox(
        "Store",
        stores,
        list(stores).index(chosen) if chosen else None,
        lambda slug: stores[slug].name,
        key=key,
        placeholder="All stores" if has_all else "All stores but the demo",
        label_visibility="collapsed",
        on_change=lambda: st.session_state.update({STORE: st.session_state[key] or ""}),
        width=240,
    )


def _lines(inbox: InboxActions, state: str, store: str, search: str, limit: int) -> list[TicketLine]:
    return inbox.lines(state, store=store, search=search, limit=limit)


def _silent(mailboxes: MailboxActions, store: str) -> list[SilentMailbox]:
    return [mailbox for mailbox in mailboxes.silent() if store in ("", mailbox.store)]


@st.fragment(run_every=_POLL_SECONDS)
@guarded
def _follow(
    read: Callable[[], list[TicketLine]],
    drawn: list[TicketLine],
    read_silent: Callable[[], list[SilentMailbox]],
    silent: list[SilentMailbox],
) -> None:
    if look(lambda: (read(), read_silent())) != (drawn, silent):
        st.rerun()


def _label(line: TicketLine, store: str, now: datetime, *, with_state: bool) -> str:
    badges = [state_badge(line.state, line.waiting_for)] if with_state or line.waiting_for else []
    badges += [f":violet-badge[{LABELS[kind]}]" for kind in line.kinds]
    worker = f"With {line.worker}" if line.worker and line.state in (TicketState.OPEN, TicketState.WAITING) else ""
    facts = dotted(line.order and f"#{line.order}", store, _age(now, line.since), worker)
    heading = f"**{literal(line.sender or 'Unknown sender')}** &nbsp;{literal(line.about[:110])}"
    return f"{heading}  \n{' '.join(badges)} :gray[{literal(facts)}]"


def _age(now: datetime, since: datetime) -> str:
    minutes = int((now - since).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{counted(minutes // 60, 'hour') if minutes < 48 * 60 else counted(minutes // 1440, 'day')} ago"


def _figure(count: int) -> str:
    return f"{count:,}" if count < MAX_COUNTED else f"{MAX_COUNTED:,} or more"
