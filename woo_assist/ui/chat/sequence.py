"""A conversation's unconfirmed changes, numbered at its end, with one confirmation for them all."""

from collections.abc import Sequence

import streamlit as st

from woo_assist.approvals.proposal import SAYING_YES, Action, Proposal
from woo_assist.conversations.transcript import Conversation
from woo_assist.phrases import joined
from woo_assist.ui.approvals.controls import PATIENCE, ask_review_reason, is_held_up, review_reason
from woo_assist.ui.approvals.proposal import show_proposal
from woo_assist.ui.approvals.together import report_refusals
from woo_assist.ui.reveal import reveal
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal


def find_sequences(conversation: Conversation) -> list[list[Proposal]]:
    """Those that were just confirmed, which stay together until the next message, and those to confirm."""
    if conversation.running_turn:
        return []
    approvals, confirmed = staff().approvals, st.session_state.get(_kept(conversation), ())
    waiting = [each for each in approvals.to_confirm_in(conversation.id) if each.id not in confirmed]
    return [each for each in (approvals.get_many(confirmed) if confirmed else [], waiting) if len(each) > 1]


def show_sequence(proposals: Sequence[Proposal], conversation: Conversation) -> None:
    ids, is_open = [each.id for each in proposals], all(each.actions & SAYING_YES for each in proposals)
    with st.container(key=f"sequence-{'-'.join(ids)}", gap="xsmall"):
        reveal()
        st.markdown(f"**{len(ids)} changes, in this order**")
        for number, proposal in enumerate(proposals, 1):
            show_proposal(proposal, key="sequence", compact=True, number=number)
        if is_open:
            _show_confirmation(proposals, conversation)


def _show_confirmation(proposals: Sequence[Proposal], conversation: Conversation) -> None:
    key = f"sequence-{proposals[0].id}-all"
    reviewed = [str(number) for number, each in enumerate(proposals, 1) if Action.SEND_FOR_REVIEW in each.actions]
    if reviewed:
        ask_review_reason(key)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            f"Confirm all {len(proposals)} on {literal(proposals[0].store_name)}",
            key=key,
            type="primary",
            icon=":material/done_all:",
            disabled=all(map(is_held_up, proposals)),
            on_click=_confirm,
            args=([each.id for each in proposals], key, _kept(conversation)),
        )
        review = f"An approver must review {joined(reviewed)}, and what depends on that waits. " if reviewed else ""
        messages = any(each.plan.is_message and each.plan.after for each in proposals)
        st.caption(review + "A message to the customer is sent only if the changes before it apply." * messages)


def _kept(conversation: Conversation) -> str:
    return f"chat-confirmed-{conversation.id}-{conversation.turns}"


@guarded
def _confirm(ids: Sequence[str], key: str, kept: str) -> None:
    st.session_state[kept] = ids
    report_refusals(staff().approvals.approve_together(ids, reason=review_reason(key), wait_seconds=PATIENCE))
    st.rerun()
