"""The reply on an order's card: staff edit it, and then copy it or propose it as a note to the customer."""

from collections.abc import Sequence
from functools import partial
from zlib import crc32

import streamlit as st

from woo_assist.approvals.proposal import Proposal
from woo_assist.cards.order import OrderCard
from woo_assist.errors import Conflict
from woo_assist.lookup.context import ReadyReply
from woo_assist.phrases import joined
from woo_assist.tickets.wording import gaps_in, slots_in
from woo_assist.tools.catalog import ONLY_TELLING
from woo_assist.tools.orders.notes import OrderNotesAdd
from woo_assist.ui.cards.forms import propose_on_card, show_refusal
from woo_assist.ui.cards.place import Place
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal
from woo_assist.ui.text_areas import enable_text_area_scripts

_BUILT = "From the order"


def show_reply(card: OrderCard, ready: ReadyReply, place: Place, card_key: str) -> None:
    assumed, unseen = _open_changes(card, place)
    replies = staff().replies.for_order(place.store.slug, ready, assumed)
    with st.container(gap="xsmall", key=f"copy-from-{card_key}"):
        reply = replies[0]
        if len(replies) > 1:
            by_name = {each.saved_reply: each for each in replies}
            name = st.selectbox(
                "Saved reply",
                by_name,
                format_func=lambda name: name or _BUILT,
                key=f"{card_key}-reply-{reply.saved_reply}",
                label_visibility="collapsed",
                width=360,
            )
            reply = by_name[name]
        # With the built text in its key, it follows a card that was read again, and otherwise keeps staff's edits.
        key = f"{card_key}-reply-text-{crc32(reply.text.encode())}"
        with st.container(key=f"{'live' if gaps_in(reply.text) else 'still'}-{key}"):
            text = st.text_area(
                "Reply", reply.text, "content", key=key, label_visibility="collapsed", persist_state="session"
            )
        if gaps := [gap.label for gap in gaps_in(text)]:
            said = f"Fill in or delete what is marked as missing: {joined(gaps)}."
            st.warning(literal(said), icon=":material/edit_note:")
        if reply.unapplied:
            said = f"Written as if this had applied: {_summaries(reply.unapplied)}. It can be copied once it has."
            st.info(literal(said), icon=":material/low_priority:")
        if unseen:
            said = f"This reply does not mention these open changes: {_summaries(unseen)}."
            st.warning(literal(said), icon=":material/pending_actions:")
        show_refusal(place, card_key)
        with st.container(horizontal=True, vertical_alignment="center"):
            unusable = not _is_whole(text)
            st.button(
                "Copy",
                key=f"copy-button-{card_key}",
                icon=":material/content_copy:",
                type="primary",
                disabled=unusable or bool(reply.unapplied),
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


def _is_whole(text: str) -> bool:
    return bool(text.strip()) and not gaps_in(text) and not slots_in(text)


def _open_changes(card: OrderCard, place: Place) -> tuple[list[Proposal], list[Proposal]]:
    """Those that the reply assumes, and the rest. A note waits only for its writer's changes in its conversation."""
    open_on = partial(staff().approvals.open_on, place.store.slug)
    proposals = {each.id: each for record in card.records() for each in open_on(record)}.values()
    changes = sorted(
        (x for x in proposals if x.plan.tool not in ONLY_TELLING), key=lambda x: (x.created_at, len(x.plan.after))
    )
    ours = (place.conversation_id, actor().name) if changes and place.conversation_id else None
    return (changes, []) if all((x.conversation_id, x.requester) == ours for x in changes) else ([], changes)


def _summaries(proposals: Sequence[Proposal]) -> str:
    return joined([f"“{each.plan.summary.rstrip('.')}”" for each in proposals])


@guarded
def _propose(card: OrderCard, key: str, place: Place, card_key: str, assumed: set[str]) -> None:
    if assumed - {each.id for each in _open_changes(card, place)[0]}:
        raise Conflict("A change that this reply speaks of has just been decided. Read the reply again.")
    if _is_whole(text := st.session_state[key]):
        call = OrderNotesAdd.call(order=f"id:{card.id}", note=text, to_customer=True)
        propose_on_card(lambda: call, f"“Reply” on the card of {card.title}", place, card_key)
