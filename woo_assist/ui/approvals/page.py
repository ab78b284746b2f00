"""The Approvals page: news, filters and the queue, or the one proposal that a link names."""

from collections.abc import Collection, Sequence

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.approvals.proposal import CLOSED, OPEN, State
from woo_assist.approvals.queries import Filters
from woo_assist.ui.approvals import words
from woo_assist.ui.approvals.queue import current_listing, show_queue
from woo_assist.ui.approvals.together import show_selection_bar
from woo_assist.ui.session import actor, guarded, staff
from woo_assist.ui.text import literal

_WIDTH = 1000
_FILTER_WIDTH = 188
_NEWS_IN_VIEW = 4
_SEARCH = "approvals-search"
_NEWS = "approvals.news"
_STATES: dict[str, Collection[State]] = {
    "All that are open": OPEN,
    "All that are decided": CLOSED,
    **{label: (state,) for state, (label, _, _) in words.STATES.items()},
}


@guarded
def show_approvals() -> None:
    with st.container(horizontal_alignment="center"), st.container(width=_WIDTH):
        st.title("Approvals", anchor=False)
        if linked := st.query_params.get("proposal", "").strip():
            st.button("All proposals", icon=":material/arrow_back:", type="tertiary", on_click=st.query_params.clear)
            current_listing(Filters(), linked, reload=False)
            show_queue()
            return
        if not actor().at_least(Role.AGENT):
            st.caption("The viewer role neither proposes nor reviews changes.")
        # Streamlit forgets a widget's value on leaving its page, so this tells an arrival from a rerun.
        just_arrived = _SEARCH not in st.session_state
        _show_news(reload=just_arrived)
        listing = current_listing(_choose_filters(), None, reload=just_arrived)
        show_queue()
    show_selection_bar(listing)


def _choose_filters() -> Filters:
    overview = staff().approvals.overview()
    with st.container(horizontal=True, gap="xsmall"):
        search = st.text_input(
            "Search",
            key=_SEARCH,
            placeholder="Order number, ticket or SKU",
            icon=":material/search:",
            max_chars=200,
            label_visibility="collapsed",
        )
        store = _choice("store", overview.stores) if len(overview.stores) > 1 else None
        state = _choice("state", {label: label for label in _STATES})
        requester = _choice("requester", {name: name for name in overview.requesters}) if overview.requesters else None
        kind = _choice("kind of change", overview.kinds)
    return Filters(store, _STATES[state] if state else (), requester, kind, search.strip())


def _choice(what: str, labels: dict[str, str]) -> str | None:
    return st.selectbox(
        what.capitalize(),
        list(labels),
        index=None,
        format_func=labels.__getitem__,
        key=f"approvals-{what.split()[0]}",
        placeholder=f"Any {what}",
        label_visibility="collapsed",
        width=_FILTER_WIDTH,
    )


def _show_news(*, reload: bool) -> None:
    """Only what was news on arrival, or it would push the list down under the pointer."""
    actions = staff().approvals
    if reload:
        st.session_state[_NEWS] = [proposal.id for proposal in actions.news()]
    news = actions.get_many(st.session_state.get(_NEWS, []))
    if not news:
        return
    with st.container(border=True, key="approvals-news", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**While you were away** ({len(news)})", width="stretch")
            ids = [proposal.id for proposal in news]
            st.button("Got it", key="approvals-seen", size="small", on_click=_mark_seen, args=(ids,))
        with st.container(height=220 if len(news) > _NEWS_IN_VIEW else "content", border=False, gap="xsmall"):
            for proposal in news:
                story = literal(f"{proposal.store_name}. {words.status(proposal)}. {proposal.detail}")
                st.markdown(f"{words.state_badge(proposal)} {literal(proposal.plan.summary)} · :gray[{story}]")


@guarded
def _mark_seen(ids: Sequence[str]) -> None:
    staff().approvals.mark_seen(ids)
    st.session_state[_NEWS] = []
