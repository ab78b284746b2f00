"""The reply on an order's card: staff edit it, and then copy it or propose it as a note to the customer."""

from functools import partial
from zlib import crc32

import streamlit as st

from woo_assist.approvals.proposal import Proposal
from woo_assist.cards.order import OrderCard
from woo_assist.errors import Conflict
from woo_assist.lookup.reply_values import ReplyFacts
from woo_assist.phrases import joined
from woo_assist.tickets.foreseen import foreseen_facts, is_foreseen
from woo_assist.tickets.replies import HOLE
from woo_assist.tools.catalog import ONLY_TELLING
from woo_assist.tools.orders.notes import OrderNotesAdd
from woo_assist.ui.cards.forms import propose_on_card, show_refusal
from woo_assist.ui.cards.place import Place
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal
from woo_assist.ui.text_areas import enable_text_area_scripts


def show_reply(card: OrderCard, facts: ReplyFacts, place: Place, card_key: str) -> None:
    assumed, unseen = _open_changes(card, place)
    replies = as_it_is = _replies(card, facts, place)
    if assumed and place.store.profile:
        replies = _replies(card, foreseen_facts(facts, assumed, place.store.profile.currency), place)
    fitting = next(iter(replies))
    with st.container(gap="xsmall", key=f"copy-from-{card_key}"):
        name = st.selectbox(
            "Saved reply",
            replies,
            format_func=lambda name: f"{name} · fits this order" if name == fitting else name,
            key=f"{card_key}-reply-{fitting}",
            label_visibility="collapsed",
            width=360,
        )
        # With the saved text in its key, it follows a card that was read again, and otherwise keeps staff's edits.
        key = f"{card_key}-reply-text-{crc32(replies[name].encode())}"
        with st.container(key=f"{'live' if HOLE.search(replies[name]) else 'still'}-{key}"):
            text = st.text_area(
                "Reply", replies[name], "content", key=key, label_visibility="collapsed", persist_state="session"
            )
        if holes := dict.fromkeys(HOLE.findall(text)):
            said = f"The order gives no {joined(holes, 'or')}. Fill in or delete what is marked as missing."
            st.warning(literal(said), icon=":material/edit_note:")
        is_ahead = replies[name] != as_it_is.get(name) or (name == fitting != next(iter(as_it_is)))
        if is_ahead:
            said = f"Written as if this had applied: {_summaries(assumed)}. It can be copied once it has."
            st.info(literal(said), icon=":material/low_priority:")
        if unseen:
            said = f"This reply knows nothing of what is still open: {_summaries(unseen)}."
            st.warning(literal(said), icon=":material/pending_actions:")
        show_refusal(place, card_key)
        with st.container(horizontal=True, vertical_alignment="center"):
            unusable = bool(holes) or not text.strip()
            st.button(
                "Copy",
                key=f"copy-button-{card_key}",
                icon=":material/content_copy:",
                type="primary",
                disabled=unusable or is_ahead,
            )
            if place.read and OrderNotesAdd.tool in place.reach.writes:
                st.button(
                    f"Propose as a note to the customer on {literal(place.store.name)}",
                    key=f"{card_key}-reply-note",
                    disabled=unusable,
                    on_click=_propose,
                    args=(card, key, place, card_key, {each.id for each in assumed}),
                )
        enable_text_area_scripts()


def _replies(card: OrderCard, facts: ReplyFacts, place: Place) -> dict[str, str]:
    return {reply.name: reply.text for reply in staff().replies.for_order(place.store.slug, card.id, facts)}


def _open_changes(card: OrderCard, place: Place) -> tuple[list[Proposal], list[Proposal]]:
    """Those that the reply assumes, and the rest. A note waits only for its writer's changes in its conversation."""
    open_on = partial(staff().approvals.open_on, place.store.slug)
    proposals = {each.id: each for record in card.records() for each in open_on(record)}.values()
    changes = [each for each in proposals if each.plan.tool not in ONLY_TELLING]
    ours = (place.conversation_id, actor().name) if changes and place.conversation_id else None
    if all((each.conversation_id, each.requester) == ours and is_foreseen(each) for each in changes):
        return changes, []
    return [], changes


def _summaries(proposals: list[Proposal]) -> str:
    return joined([f"“{each.plan.summary.rstrip('.')}”" for each in proposals])


@guarded
def _propose(card: OrderCard, key: str, place: Place, card_key: str, assumed: set[str]) -> None:
    if assumed - {each.id for each in _open_changes(card, place)[0]}:
        raise Conflict("A change that this reply speaks of has just been decided. Read the reply again.")
    if not HOLE.search(text := st.session_state[key]):
        call = OrderNotesAdd.call(order=f"id:{card.id}", note=text, to_customer=True)
        propose_on_card(lambda: call, f"“Reply” on the card of {card.title}", place, card_key)
