"""One ticket: the customer's messages, the order, the changes and the reply, side by side."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.approvals.proposal import Proposal, State
from woo_assist.cards.base import Card
from woo_assist.cards.markup import dotted
from woo_assist.cards.order import OrderCard
from woo_assist.db.tables.inbox import TicketState
from woo_assist.errors import NotAllowed, NotFound, Unavailable
from woo_assist.stores.store import Store
from woo_assist.tickets.inbox import InboxActions
from woo_assist.tickets.ticket import Ticket, is_under_way
from woo_assist.ui.approvals.preview import show_preview
from woo_assist.ui.approvals.proposal import show_proposal
from woo_assist.ui.cards.card import card_style, show_card
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.watch import Watch
from woo_assist.ui.helpdesk_link import show_helpdesk_link
from woo_assist.ui.inbox.first_look import show_first_look
from woo_assist.ui.inbox.messages import show_messages
from woo_assist.ui.inbox.moving import OPENED, act, act_and_go_on, go_to_ticket, show_last_finished, state_badge
from woo_assist.ui.inbox.reply import is_typed_elsewhere, show_reply
from woo_assist.ui.inbox.requests import show_requests
from woo_assist.ui.polling import look
from woo_assist.ui.session import actor, guarded, page, staff
from woo_assist.ui.streamlit_internals import DeltaGenerator
from woo_assist.ui.text import literal
from woo_assist.values import Reference

_CARDS = "inbox-cards"
"""The ticket's id, and the cards that this tab has read for it, by record."""
_OTHERS = 4
_SENDERS = {"buyer": " :green-badge[The sender's]", "other": " :red-badge[Someone else's]", "unknown": ""}
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 4rem clamp(1rem, 2vw, 2rem) 2rem; max-width: 120rem; }
[data-testid="stMainBlockContainer"] > * > :has(> .stEmpty) { display: none; }
.st-key-workspace { align-items: flex-start; }
.st-key-workspace > * { flex: 1 1 18rem; min-width: min(18rem, 100%); }
.st-key-workspace > :has(> .st-key-part-changes), .st-key-workspace > :has(> .st-key-part-reply) { flex-grow: 3; }
.st-key-workspace > :has(> .st-key-part-changes:empty) { display: none; }
.st-key-workspace [data-testid="stAlertContainer"] { padding: 0.5rem 0.7rem; }
.st-key-workspace [data-testid="stAlertContainer"] p, .st-key-part-changes :is(p, td) { font-size: 0.9rem; }
.st-key-part-messages [data-testid="stText"] * { font-size: 0.9rem; line-height: 1.4; }
.st-key-part-order [data-testid="stExpanderDetails"] { padding: 0.6rem; }
.st-key-candidates button, .st-key-candidates button > div { justify-content: flex-start; text-align: left; }
.st-key-workspace > :has(> .st-key-part-reply) { position: sticky; top: 4rem; }
/* The text gives way, so that its button stays in view. */
.st-key-part-reply textarea { max-height: max(9rem, 100vh - 25rem); }
.st-key-part-reply:has([data-testid="stAlert"]) textarea { max-height: max(9rem, 100vh - 34rem); }
.st-key-part-reply [data-testid="stCode"] :is(pre, code) { font-family: inherit; font-size: 0.9rem; }
.st-key-reply-notices { max-height: 13rem; overflow-y: auto; }
</style>"""


def show_workspace(id: str) -> None:
    st.html(card_style() + _STYLE)
    first_look = st.empty()
    try:
        _show_ticket(id, first_look)
    finally:
        first_look.empty()


def _show_ticket(id: str, first_look: DeltaGenerator) -> None:
    try:
        ticket = _opened(id, first_look)
    except NotFound as error:
        st.warning(literal(str(error)), icon=":material/search_off:")
        st.button("Inbox", icon=":material/arrow_back:", on_click=go_to_ticket, args=(None,))
        return
    user, store = actor(), staff().stores.get(ticket.store)
    is_mine = ticket.worker == user.name and user.at_least(Role.AGENT)
    can_edit = is_mine and ticket.state is TicketState.OPEN
    _show_heading(ticket, is_mine=is_mine)
    with st.container(horizontal=True, key="workspace", gap="small"):
        left, order, changes, reply = (
            st.container(key=f"part-{name}", gap="xsmall") for name in ("messages", "order", "changes", "reply")
        )
    with left:
        show_messages(ticket, store, can_edit=can_edit)
        _show_other_tickets(ticket)
    with reply:
        show_reply(ticket, can_edit=can_edit, is_mine=is_mine)
    with changes:
        _show_changes(ticket, can_edit=can_edit)
    with order:
        card = _show_order(ticket, store, can_edit=can_edit)
    with left:
        show_requests(ticket, card, can_edit=can_edit)
    is_busy = any(is_under_way(each) and each.state is not State.AWAITING_REVIEW for each in ticket.proposals)
    st.fragment(_follow, run_every=1 if is_busy else 4)(ticket.id, _outline(ticket))


def _opened(id: str, first_look: DeltaGenerator) -> Ticket:
    ticket = staff().inbox.get(id)
    if st.session_state.get(OPENED) == (visit := (ticket.id, ticket.newest.number)):
        return ticket
    with first_look:
        show_first_look(ticket)
    opened = staff().inbox.open(ticket.id)
    st.session_state[OPENED] = visit
    st.session_state[_CARDS] = {opened.card.reference: opened.card} if opened.card else {}
    return opened.ticket


def _outline(ticket: Ticket) -> object:
    progress = [(each.state, each.queued_by) for each in ticket.proposals]
    return ticket.version, ticket.state, ticket.worker, ticket.reply.state, ticket.needs_planning, progress


@guarded
def _follow(id: str, drawn: object) -> None:
    ticket = look(partial(staff().inbox.get, id), by=lambda each: (_outline(each), each.reply.text))
    if _outline(ticket) != drawn or is_typed_elsewhere(ticket):
        st.rerun()


def _show_heading(ticket: Ticket, *, is_mine: bool) -> None:
    id, is_unfinished = ticket.id, ticket.state in (TicketState.OPEN, TicketState.WAITING)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.button(
            "Inbox",
            key="inbox-back",
            icon=":material/arrow_back:",
            type="tertiary",
            on_click=go_to_ticket,
            args=(None,),
        )
        worker = f"{ticket.worker} is working on it" if ticket.worker and is_unfinished and not is_mine else ""
        facts = literal(dotted(ticket.store_name, ticket.reference and f"Ticket {ticket.reference}", worker))
        title = literal(ticket.subject[:80] or "Ticket")
        st.markdown(
            f"**{title}** &nbsp;{state_badge(ticket.state, ticket.waiting_for)} &nbsp;:gray[{facts}]", width="stretch"
        )
        show_last_finished()
        show_helpdesk_link(ticket.store, ticket.reference, "ticket-helpdesk")
        if not actor().at_least(Role.AGENT):
            return
        if ticket.awaited_returns and not ticket.work.received_return:
            for number in ticket.awaited_returns:
                label = "Goods received" + (f": return {number}" if len(ticket.awaited_returns) > 1 else "")
                receive = partial(InboxActions.goods_received, id=id, number=number)
                _button(label, f"received-{number}", "package_2", receive, is_main=ticket.waiting_for == "return")
        if ticket.waiting_for == "erasing" and actor().at_least(Role.ADMIN):
            tab = {"tab": "Erase a customer"}
            st.page_link(page("settings"), label="Erase a customer", icon=":material/person_off:", query_params=tab)
        if is_unfinished and not is_mine:
            _button("Take over", "take-over", "front_hand", lambda inbox: inbox.take_over(id))
        if ticket.state is not TicketState.OPEN and ticket.waiting_for != "review":
            _button("Open again", "reopen", "undo", lambda inbox: _reopen(inbox, id))
        if is_mine and ticket.conversation_id:
            query = {"store": ticket.store, "conversation": ticket.conversation_id}
            st.page_link(page("chat"), label="Ask the chat", icon=":material/forum:", query_params=query)
        if is_mine and is_unfinished:
            _show_more(ticket)


def _reopen(inbox: InboxActions, id: str) -> None:
    inbox.set_state(id, TicketState.OPEN)
    inbox.take_over(id)


def _show_more(ticket: Ticket) -> None:
    id = ticket.id

    def put_back(inbox: InboxActions) -> None:
        inbox.put_back(id)
        go_to_ticket(None)

    actions: dict[str, Callable[[], None]] = {
        "Plan it again": lambda: act(lambda inbox: inbox.prepare(id)),
        "Done, with no reply": lambda: act_and_go_on(lambda inbox: inbox.set_state(id, TicketState.DONE)),
        "Wait for the customer": lambda: act_and_go_on(lambda inbox: inbox.set_state(id, TicketState.WAITING)),
        "Set aside": lambda: act_and_go_on(lambda inbox: inbox.set_state(id, TicketState.SET_ASIDE)),
        "Leave it for a colleague": lambda: act(put_back),
    }
    key = f"ticket-more-{id}"
    st.menu_button("More", actions, key=key, type="tertiary", on_click=lambda: actions[st.session_state[key]]())


def _button(
    label: str, key: str, icon: str, action: Callable[[InboxActions], object], *, is_main: bool = False
) -> None:
    st.button(
        label,
        key=f"ticket-{key}",
        icon=f":material/{icon}:",
        type="primary" if is_main else "secondary",
        on_click=act,
        args=(action,),
    )


def _show_other_tickets(ticket: Ticket) -> None:
    """A customer who changes their mind often writes a new mail."""
    sender = ticket.newest.sender if ticket.state is TicketState.OPEN else ""
    lines = staff().inbox.lines(TicketState.OPEN, store=ticket.store, search=sender, limit=_OTHERS) if sender else []
    for line in (each for each in lines if each.id != ticket.id):
        st.button(
            f":orange[They have another open ticket:] {literal(line.about[:60])}",
            key=f"other-ticket-{line.id}",
            icon=":material/mark_email_unread:",
            width="stretch",
            wrap=True,
            on_click=go_to_ticket,
            args=(line.id,),
        )


def _show_changes(ticket: Ticket, *, can_edit: bool) -> None:
    if ticket.proposals:
        st.caption("**Changes**")
    for proposal in ticket.proposals:
        if proposal.state is State.PENDING and not proposal.queued_by:
            _show_unconfirmed(ticket.id, proposal, can_edit=can_edit)
        else:
            show_proposal(proposal, key="ticket", compact=True)


def _show_unconfirmed(id: str, proposal: Proposal, *, can_edit: bool) -> None:
    """The button beside the reply confirms them all."""
    with st.container(border=True, gap="xsmall", key=f"change-{proposal.id}"):
        st.markdown(f"**{literal(proposal.plan.summary)}**")
        show_preview(proposal, as_planned=False)
        if notice := proposal.obstacle or proposal.detail:
            st.warning(literal(notice))
        if can_edit:
            st.button(
                "Withdraw",
                key=f"withdraw-{proposal.id}",
                icon=":material/close:",
                type="tertiary",
                size="small",
                on_click=act,
                args=(lambda inbox: inbox.withdraw(id, proposal.id),),
            )


def _show_order(ticket: Ticket, store: Store, *, can_edit: bool) -> OrderCard | None:
    st.caption("**Order**")
    card = _show_cards(ticket, store, can_edit=can_edit) if ticket.order_id else None
    if ticket.order:
        if can_edit:
            with st.popover("Another order", type="tertiary", size="small", key=f"other-order-{ticket.order_id}"):
                _choose_order(ticket)
        return card
    has_candidates = bool(ticket.searched and ticket.searched.candidates)
    st.markdown("Which order is it about?" if has_candidates else "This ticket has no order.")
    for note in ticket.searched.notes if ticket.searched else ():
        st.caption(literal(note))
    if can_edit:
        _choose_order(ticket)
    return None


def _show_cards(ticket: Ticket, store: Store, *, can_edit: bool) -> OrderCard | None:
    """The order's, and those of the records that staff opened from it."""
    cards: dict[Reference, Card] = st.session_state.setdefault(_CARDS, {})
    order = Reference("order", str(ticket.order_id))

    def read(reference: Reference) -> Card:
        cards[reference] = staff().search.card(store.slug, reference)
        return cards[reference]

    if next(iter(cards), None) != order:
        cards.clear()
        try:
            read(order)
        except (Unavailable, NotAllowed) as error:
            st.warning(literal(f"Order #{ticket.order} could not be read. {error}"), icon=":material/cloud_off:")
            return None
    ids, watch = frozenset(each.id for each in ticket.proposals), Watch()
    place = Place(
        f"ticket-{ticket.id}",
        store,
        staff().search.reach(store.slug),
        watch,
        staff().approvals.last_changed(store.slug, [each for card in cards.values() for each in card.records()]),
        read=read if can_edit else None,
        conversation_id=ticket.conversation_id,
        proposal_ids=ids,
        drawn_below=ids,
        in_ticket=True,
    )
    for card in list(cards.values()):
        show_card(card, place, start_open=True)
    return card if isinstance(card := cards[order], OrderCard) else None


def _choose_order(ticket: Ticket) -> None:
    def choose(order: str, store: str = "") -> None:
        if order.strip():
            act(lambda inbox: inbox.prepare(ticket.id, order=order, store=store))

    candidates = ticket.searched.candidates if ticket.searched else ()
    with st.container(key="candidates", gap="xxsmall"):
        for each in (each for each in candidates if (each.store, each.id) != (ticket.store, ticket.order_id)):
            where = staff().stores.get(each.store).name if each.store != ticket.store else ""
            about = f"{literal(each.about)}  \n:gray[{literal(dotted(where, each.why))}]"
            st.button(
                f"**Order \\#{literal(each.number)}**{_SENDERS[each.sender]}  \n{about}",
                key=f"candidate-{each.store}-{each.id}",
                width="stretch",
                on_click=choose,
                args=(f"id:{each.id}", each.store),
            )
    key = f"order-number-{ticket.id}-{ticket.order_id}"
    st.text_input(
        "Order number",
        key=key,
        placeholder="Type it, and press Enter",
        autocomplete="off",
        on_change=lambda: choose(st.session_state[key].strip().removeprefix("/")),
    )
