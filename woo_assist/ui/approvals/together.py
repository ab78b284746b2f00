"""Deciding the selected proposals together, each with its own result."""

from collections.abc import Sequence

import streamlit as st

from woo_assist.approvals.actions import MAX_REASON, Decision
from woo_assist.approvals.proposal import SAYING_YES, Action
from woo_assist.ui.approvals.controls import PATIENCE, acted_on, is_held_up
from woo_assist.ui.approvals.queue import QueuePage, selection_key
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal

_REASON = "together-reason"


def show_selection_bar(listing: QueuePage) -> None:
    ids = [place.id for place in listing.places if st.session_state.get(selection_key(place.id))]
    selected = [proposal for proposal in staff().approvals.get_many(ids) if Action.REJECT in proposal.actions]
    if not selected:
        return
    ready = [proposal for proposal in selected if proposal.actions & SAYING_YES and not is_held_up(proposal)]
    verb = "Approve" if any(Action.APPROVE in proposal.actions for proposal in ready) else "Confirm"
    stores = literal(", ".join(dict.fromkeys(proposal.store_name for proposal in ready)))
    with st.bottom, st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="center"):
        st.markdown(f"**{len(selected)} selected**", width="content")
        if ready:
            st.button(
                f"{verb} {len(ready)} on {stores}",
                key="together-approve",
                type="primary",
                icon=":material/done_all:",
                on_click=_approve,
                args=([proposal.id for proposal in ready],),
            )
        with st.popover(f"Reject {len(selected)}", key="together-popover"), st.form("together-form", border=False):
            st.text_input("Reason, for those who asked", max_chars=MAX_REASON, key=_REASON, placeholder="Optional")
            st.form_submit_button(
                "Reject these changes",
                key="together-reject",
                on_click=_reject,
                args=([proposal.id for proposal in selected],),
            )


@guarded
def _approve(ids: Sequence[str]) -> None:
    report_refusals(staff().approvals.approve_many(ids, wait_seconds=PATIENCE))


@guarded
def _reject(ids: Sequence[str]) -> None:
    report_refusals(staff().approvals.reject_many(ids, st.session_state[_REASON]))


def report_refusals(decisions: Sequence[Decision]) -> None:
    """Each proposal shows its own result. A refusal leaves none there, so it is told here."""
    for decision in decisions:
        acted_on().add(decision.id)
        st.session_state[selection_key(decision.id)] = False
        if decision.refusal:
            about = f"{decision.proposal.plan.summary}: " if decision.proposal else ""
            st.toast(literal(about + decision.refusal), icon=":material/error:", duration="infinite")
