"""The proposals on a card's record."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from woo_assist.approvals.follow_ups import CannotPropose
from woo_assist.approvals.proposal import Action, Proposal, State
from woo_assist.cards.base import Card
from woo_assist.errors import Conflict, Unavailable
from woo_assist.ui.approvals.proposal import proposal_panel
from woo_assist.ui.cards.place import Place
from woo_assist.ui.reveal import reveal
from woo_assist.ui.session import actor, staff
from woo_assist.ui.text import literal

_WAITING_FOR = {
    State.PENDING: "not confirmed yet",
    State.AWAITING_REVIEW: "waiting for review",
    State.APPLYING: "being applied now",
    State.UNKNOWN: "sent, with an unknown outcome",
}


def show_open_proposals(card: Card, place: Place, card_key: str) -> None:
    """A line for each open proposal on the record that is not drawn in full near by."""
    proposals = staff().approvals.open_on(place.store.slug, card.reference)
    place.watch.add_record(place.store.slug, card.reference, proposals)
    me, made = actor().name if proposals else "", made_on(card_key)
    for proposal in proposals:
        if proposal.id in (*made, *place.proposal_ids, *place.drawn_below):
            continue
        if proposal.requester == me and place.turn_id is None:
            made.append(proposal.id)
            continue
        who = "You have" if proposal.requester == me else f"{proposal.requester} has"
        waiting_for = "queued" if proposal.queued_by else _WAITING_FOR[proposal.state]
        said = f"{who} proposed: {proposal.plan.summary.rstrip('.')} ({waiting_for})."
        st.info(literal(said), icon=":material/pending_actions:")


def show_made(place: Place, card_key: str) -> Sequence[str]:
    """The proposals made on this card, with what followed from them. Gives their ids."""
    made = made_on(card_key)
    proposals: list[Proposal] = []
    wanted = list(made)
    while wanted:
        proposals += staff().approvals.get_many(wanted)
        later = (id for proposal in proposals for id in (proposal.replaced_by, proposal.undone_by) if id)
        wanted = [id for id in dict.fromkeys(later) if id not in made]
        made += wanted
    for proposal in list(proposals):
        proposals += _follow(proposal, card_key)
    place.watch.add(proposals)
    for proposal in (each for each in proposals if each.id not in place.drawn_below):
        with st.container(key=f"{card_key}-made-{proposal.id}"):
            proposal_panel(proposal, key=card_key, compact=True)
            if proposal.state is State.PENDING:
                reveal()
    return made


def _follow(proposal: Proposal, card_key: str) -> list[Proposal]:
    """Propose, once, what always follows one that has applied. If that is refused, its button is there to say why."""
    tried = f"{card_key}-followed-{proposal.id}"
    is_due = Action.TAKE_OFFER in proposal.actions and any(x.offer and x.offer.is_due for x in proposal.offers)
    if not (is_due and proposal.state is State.APPLIED) or tried in st.session_state:
        return []
    st.session_state[tried] = True
    with suppress(Conflict, CannotPropose, Unavailable):
        made_on(card_key).append((following := staff().approvals.take_offer(proposal.id)).id)
        return [following]
    return []


def made_on(card_key: str) -> list[str]:
    ids: list[str] = st.session_state.setdefault(f"{card_key}-made", [])
    return ids
