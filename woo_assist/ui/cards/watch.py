"""Draws the page again when a proposal in view is decided elsewhere, expires, or has a new reading of its store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import streamlit as st

from woo_assist.approvals.actions import ApprovalActions
from woo_assist.approvals.proposal import OPEN, Proposal, State
from woo_assist.clock import utc_now
from woo_assist.ui.approvals.words import last_read
from woo_assist.ui.polling import look
from woo_assist.ui.session import guarded, staff
from woo_assist.values import Reference

_SECONDS = 3


@dataclass
class Watch:
    """Collects the open proposals of one run of the page."""

    _began: datetime = field(default_factory=utc_now)
    _states: dict[str, object] = field(default_factory=dict)
    _on_records: dict[tuple[str, Reference], dict[str, object]] = field(default_factory=dict)

    def add(self, proposals: Sequence[Proposal]) -> None:
        self._states |= _open_states(proposals)
        # One that ended during this run may have changed a card that is already drawn.
        just_ended = (each.id for each in proposals if each.closed_at and self._began < each.closed_at <= utc_now())
        self._states |= dict.fromkeys(just_ended, State.APPLYING)

    def add_record(self, store: str, reference: Reference, proposals: Iterable[Proposal]) -> None:
        """For colleagues' proposals, which can be asked for only by their record."""
        self._on_records[store, reference] = _open_states(proposals)

    def start(self) -> None:
        if self._states or any(self._on_records.values()):
            _poll(self)

    def has_moved(self, approvals: ApprovalActions, *, every_record: bool = False) -> bool:
        """`every_record` also asks about those that had no open proposal."""
        seen = approvals.get_many(list(self._states)) if self._states else ()
        return any(_shown(proposal) != self._states[proposal.id] for proposal in seen) or any(
            _open_states(approvals.open_on(*record)) != states
            for record, states in list(self._on_records.items())
            if states or every_record
        )


@st.fragment(run_every=_SECONDS)
@guarded
def _poll(watch: Watch) -> None:
    if look(partial(watch.has_moved, staff().approvals)):
        st.rerun()


def _open_states(proposals: Iterable[Proposal]) -> dict[str, object]:
    return {each.id: _shown(each) for each in proposals if each.state in OPEN or each.is_watched}


def _shown(proposal: Proposal) -> object:
    return proposal.state, proposal.detail, proposal.obstacle, proposal.reading, last_read(proposal)
