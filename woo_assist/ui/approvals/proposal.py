"""One proposal on the screen: its preview, its outcome, and the buttons that this user may press."""

import streamlit as st

from woo_assist.approvals.proposal import MAY_BE_SENT, WAITING, Action, Proposal, State
from woo_assist.commands.interpreter import is_command
from woo_assist.ui.approvals import words
from woo_assist.ui.approvals.controls import ask_review_reason, show_controls, show_ticket
from woo_assist.ui.approvals.preview import show_preview
from woo_assist.ui.helpdesk_link import show_helpdesk_link
from woo_assist.ui.scenario_download import offer_scenario
from woo_assist.ui.session import guarded, page, staff
from woo_assist.ui.text import literal

_OBSERVED_IN_VIEW = 8
_APPLY_POLL_SECONDS = 0.5
_OUTCOMES = {
    State.PARTLY_APPLIED: (st.warning, "This did not go fully as previewed."),
    State.FAILED: (st.error, "This was not applied."),
    State.STALE: (st.warning, "Nothing was sent, because something has changed since."),
    State.UNKNOWN: (
        st.error,
        "The console cannot tell whether this went through. It will not try again, and other changes to the same "
        "record are held back until it is settled.",
    ),
}


def proposal_panel(proposal: Proposal, *, key: str, compact: bool = False) -> None:
    """Draws the proposal as it is now, whenever the view given was read.

    `compact` is for a conversation, which already shows who asked and in what words.
    """
    current = next(iter(staff().approvals.get_many([proposal.id])), proposal)
    show_proposal(current, key=key, compact=compact)


def show_proposal(
    proposal: Proposal, *, key: str, compact: bool = False, select_key: str | None = None, number: int | None = None
) -> None:
    """`number` is its place among changes that are confirmed together."""
    key, actions = f"{key}-{proposal.id}", proposal.actions
    with st.container(border=True, key=key, gap="xsmall"):
        if proposal.review_reason:
            st.info(literal(f"{proposal.requester}'s reason: {proposal.review_reason}"), icon=":material/chat:")
        _heading(proposal, number, key, compact=compact)
        if proposal.state in (State.REJECTED, State.WITHDRAWN, State.EXPIRED):
            with st.expander("What it would have changed", type="compact", key=f"{key}-preview"):
                show_preview(proposal, as_planned=True)
        else:
            show_preview(proposal, as_planned=False)
        _outcome(proposal)
        _observed(proposal)
        if proposal.place_in_order:
            st.markdown(f":violet[:material/low_priority:] {literal(proposal.place_in_order)}")
        st.caption(literal(words.status(proposal)))
        if Action.SEND_FOR_REVIEW in actions and not number:
            ask_review_reason(key)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show_controls(proposal, key, one_of_several=bool(number))
            if Action.SET_TICKET in actions and (proposal.state in WAITING or not compact):
                show_ticket(proposal, key)
            if not compact:
                show_helpdesk_link(proposal.store, proposal.ticket, f"{key}-helpdesk")
            if not compact and proposal.ticket_id:
                query = {"ticket": proposal.ticket_id}
                st.page_link(page("inbox"), label="In the inbox", icon=":material/inbox:", query_params=query)
            if not compact and proposal.conversation_id and (proposal.turn_id or not proposal.ticket_id):
                query = {"conversation": proposal.conversation_id}
                st.page_link(page("chat"), label="Conversation", icon=":material/forum:", query_params=query)
                if proposal.state is State.REJECTED and proposal.turn_id and _asked_in_words(proposal):
                    offer_scenario(proposal.turn_id, key)
            if select_key and Action.REJECT in actions:
                st.space("stretch")
                st.checkbox("Select", key=select_key, on_change=st.rerun)


def _asked_in_words(proposal: Proposal) -> bool:
    return bool(proposal.words) and not is_command(proposal.words)


def _heading(proposal: Proposal, number: int | None, key: str, *, compact: bool) -> None:
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        place = f":violet-badge[{number}] " if number else ""
        st.markdown(f"{place}**{literal(proposal.plan.summary)}**", width="stretch")
        # A fixed width, or a longer badge would wrap the summary again.
        st.markdown(words.state_badge(proposal), width=140, text_alignment="right")
    if compact:
        st.caption(literal(" · ".join(filter(None, [proposal.store_name, proposal.ticket]))))
        return
    st.caption(literal(words.asked(proposal)))
    if proposal.customer_wrote:
        with st.container(key=f"customer-wrote-{proposal.id}-{key}", gap=None):
            st.caption(":material/mail: The customer wrote")
            st.text(proposal.customer_wrote)
    if proposal.words:
        st.caption(f":material/format_quote: {literal(' '.join(proposal.words.split()))}")


def _outcome(proposal: Proposal) -> None:
    if proposal.state is State.APPLIED:
        if len(proposal.results) > 1 or proposal.detail:
            st.success(literal(proposal.detail))
    elif proposal.state in _OUTCOMES:
        alert, lead = _OUTCOMES[proposal.state]
        alert(f"{lead} {literal(proposal.detail)} {literal(words.last_read(proposal))}".strip())
    elif proposal.state is State.APPLYING:
        _follow_apply(proposal.id)
    elif proposal.state in WAITING:
        if notice := proposal.obstacle or proposal.detail:
            st.warning(literal(notice))
    elif proposal.detail:
        st.markdown(literal(proposal.detail))


def _observed(proposal: Proposal) -> None:
    if lines := [f"- {literal(line)}" for line in proposal.observed if line not in proposal.detail]:
        with st.container(height=240 if len(lines) > _OBSERVED_IN_VIEW else "content", border=False):
            st.warning(
                "\n".join(["**Also changed, which the preview did not mention**", *lines]),
                icon=":material/visibility:",
            )


@st.fragment(run_every=_APPLY_POLL_SECONDS)
@guarded
def _follow_apply(id: str) -> None:
    if any(proposal.state is not State.APPLYING for proposal in staff().approvals.get_many([id])):
        st.rerun()
    if cause := staff().banner.switches().cannot_save:
        st.warning(f"{cause} {MAY_BE_SENT}")
    else:
        st.markdown(":material/progress_activity: :shimmer[Applying. The store may already have the change.]")
