"""The list of proposals. It updates in place: nothing is added, removed or reordered until the user asks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import Template
from zlib import crc32

import streamlit as st

from woo_assist.approvals.proposal import OPEN, WAITING, Proposal, State
from woo_assist.approvals.queries import Filters
from woo_assist.ui.approvals.controls import acted_on
from woo_assist.ui.approvals.proposal import show_proposal
from woo_assist.ui.approvals.words import time_left
from woo_assist.ui.polling import look
from woo_assist.ui.session import guarded, staff

PAGE_SIZE = 10
POLL_SECONDS = 3
# A result is taller or shorter than its preview, so another proposal's yes can slide under the pointer. The animation
# is named after what is shown, and so starts again whenever that changes.
_HOLD = Template("""<span class="hold"></span><style>
[data-testid="stElementContainer"]:has(.hold) { display: none; }
[class*="st-key-queue-"][class*="-approve "] { animation: $shape 1s step-end; }
@keyframes $shape { from { pointer-events: none; opacity: 0.5; } }
</style>""")
_LISTING = "approvals.listing"


@dataclass(frozen=True)
class QueuePlace:
    """Where a proposal was put when the list was drawn, and whether it was waiting then."""

    id: str
    heading: str
    was_waiting: bool = False


@dataclass
class QueuePage:
    filters: Filters
    linked: str | None
    earlier: tuple[tuple[str, ...], ...]
    """What each page before this one showed. Deciding reorders the list, so a count of them would skip others."""
    places: list[QueuePlace]
    has_more: bool
    known: set[str]
    """Every open proposal that is no longer news, on this page or another."""


def current_listing(filters: Filters, linked: str | None, *, reload: bool) -> QueuePage:
    listing: QueuePage | None = st.session_state.get(_LISTING)
    if reload or listing is None or (listing.filters, listing.linked) != (filters, linked):
        return _list(filters, linked, ())
    return listing


def selection_key(id: str) -> str:
    return f"select-{id}"


@st.fragment(run_every=POLL_SECONDS)
@guarded
def show_queue() -> None:
    listing: QueuePage = st.session_state[_LISTING]
    actions, ids = staff().approvals, [place.id for place in listing.places]

    def read() -> tuple[Sequence[Proposal], set[str], list[str]]:
        listed, open_ids = actions.get_many(ids), () if listing.linked else actions.open_ids(listing.filters)
        return listed, set(open_ids), [time_left(each.seconds_left) for each in listed]

    listed, open_ids, _ = look(read)
    proposals = _with_follow_ups(listing, listed)
    if listing.linked is None:
        _show_changes(listing, proposals, open_ids)
    # In a span, or Streamlit moves the style out of its fragment.
    shapes = [(each.id, each.state, each.obstacle, each.detail, each.place_in_order) for each in proposals.values()]
    st.html(_HOLD.substitute(shape=f"shape-{crc32(repr(shapes).encode())}"))
    heading = ""
    for place in listing.places:
        if proposal := proposals.get(place.id):
            if place.heading != heading:
                st.subheader(heading := place.heading, anchor=False)
            show_proposal(proposal, key="queue", select_key=None if listing.linked else selection_key(place.id))
    if not proposals and listing.linked is None:
        _show_empty(listing.filters)
    if listing.earlier or listing.has_more:
        _show_pager(listing)


def _list(filters: Filters, linked: str | None, earlier: tuple[tuple[str, ...], ...]) -> QueuePage:
    actions = staff().approvals
    if linked:
        listing = QueuePage(filters, linked, (), [QueuePlace(actions.get(linked).id, "")], False, set())
    else:
        known = set(actions.open_ids(filters))
        found = actions.list(limit=PAGE_SIZE, filters=replace(filters, without=[id for page in earlier for id in page]))
        places = [
            QueuePlace(proposal.id, _heading(proposal), proposal.state in WAITING) for proposal in found.proposals
        ]
        listing = QueuePage(filters, None, earlier, places, found.has_more, known | {place.id for place in places})
    acted_on().clear()
    st.session_state[_LISTING] = listing
    return listing


def _heading(proposal: Proposal) -> str:
    if proposal.state is State.UNKNOWN:
        return "To settle"
    return "Waiting" if proposal.state in OPEN else "Decided"


def _with_follow_ups(listing: QueuePage, listed: Sequence[Proposal]) -> dict[str, Proposal]:
    """What this user has just made from a proposal, such as its undo, goes right below it."""
    actions = staff().approvals
    proposals = {proposal.id: proposal for proposal in listed}
    for at, place in enumerate(listing.places):
        if (proposal := proposals.get(place.id)) and (listing.linked or place.id in acted_on()):
            new = [id for id in (proposal.replaced_by, proposal.undone_by) if id and id not in proposals]
            for follow_up in actions.get_many(new) if new else ():
                proposals[follow_up.id] = follow_up
                listing.places.insert(at + 1, QueuePlace(follow_up.id, place.heading))
                listing.known.add(follow_up.id)
    return proposals


def _was_decided_elsewhere(place: QueuePlace, proposal: Proposal) -> bool:
    return place.was_waiting and proposal.state not in WAITING and proposal.id not in acted_on()


def _show_changes(listing: QueuePage, proposals: dict[str, Proposal], open_ids: set[str]) -> None:
    """Always one row high, whether or not there is anything to announce."""
    arrived = len(open_ids - listing.known)
    decided = sum(
        _was_decided_elsewhere(place, proposals[place.id]) for place in listing.places if place.id in proposals
    )
    changes = [f"{arrived} new"] * bool(arrived) + [f"{decided} decided elsewhere"] * bool(decided)
    st.button(
        f"Show {' and '.join(changes)}" if changes else "Refresh the list",
        key="queue-refresh",
        type="primary" if arrived else "secondary",
        icon=":material/notifications_active:" if changes else ":material/refresh:",
        on_click=_turn_to,
        args=(listing, ()),
    )
    # With nothing listed there is nothing to move.
    if arrived and not listing.places:
        _list(listing.filters, None, ())
        st.rerun()


def _show_empty(filters: Filters) -> None:
    if filters == Filters():
        st.info(
            "No proposals yet. Ask for a change in the chat, such as `/note 1042 Called the customer`, and it waits "
            "here until a person confirms it.",
            icon=":material/task_alt:",
        )
    else:
        st.info("No proposal matches these filters.", icon=":material/filter_alt:")


def _show_pager(listing: QueuePage) -> None:
    earlier, shown = listing.earlier, tuple(place.id for place in listing.places)
    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        st.button(
            "Previous", key="queue-previous", disabled=not earlier, on_click=_turn_to, args=(listing, earlier[:-1])
        )
        st.caption(f"Page {len(earlier) + 1}", width="content")
        st.button(
            "Next",
            key="queue-next",
            disabled=not listing.has_more,
            on_click=_turn_to,
            args=(listing, (*earlier, shown)),
        )


@guarded
def _turn_to(listing: QueuePage, earlier: tuple[tuple[str, ...], ...]) -> None:
    _list(listing.filters, None, earlier)
    st.rerun()
