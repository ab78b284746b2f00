"""The inside of an answer: its steps, text, cards and proposals, in the order that they came."""

import json
from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from woo_assist.approvals.proposal import State
from woo_assist.cards.base import Card
from woo_assist.cards.order import OrderCard
from woo_assist.conversations.transcript import Cards, Step, Text, Turn
from woo_assist.tools.policies.search import PoliciesSearch
from woo_assist.tools.show_cards import MAX_CARDS
from woo_assist.ui.approvals.controls import acted_on
from woo_assist.ui.approvals.proposal import proposal_panel
from woo_assist.ui.cards.bulk import TickedOrders
from woo_assist.ui.cards.card import show_card
from woo_assist.ui.cards.place import Place
from woo_assist.ui.cards.row import set_open
from woo_assist.ui.reveal import reveal
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal, reply
from woo_assist.values import ERASED, Reference

_WENT_WRONG = State.UNKNOWN, State.PARTLY_APPLIED, State.FAILED, State.STALE


def show_words(turn: Turn) -> None:
    """The steps and the text."""
    words = [part for part in turn.parts if isinstance(part, Text) or (isinstance(part, Step) and _is_told(part, turn))]
    if turn.prompt_cut and any(isinstance(part, Text) for part in words):
        st.warning(
            "Do not rely on the text below: the model saw only part of the prompt.", icon=":material/content_cut:"
        )
    for is_step, run in groupby(words, lambda part: isinstance(part, Step)):
        if is_step:
            st.caption("  \n".join(_step_line(step) for step in run if isinstance(step, Step)))
        elif text := "\n\n".join(_text(part, turn) for part in run if isinstance(part, Text)).strip():
            st.markdown(text, anchors=False)


def show_if_outdated(turn: Turn, place: Place) -> None:
    """A card follows its record, and the words above it stay as they were said."""
    if any(place.changed_after(turn.started_at, card.records()) for card in turn.cards):
        st.caption(":material/history: This answer may be out of date: a record below has since been changed.")


def show_store_state(turn: Turn) -> None:
    """The console's own word, straight under the model's."""
    if line := turn.store_state:
        with st.container(key=f"store-state-{turn.id}"):
            if turn.refusals or any(proposal.state in _WENT_WRONG for proposal in turn.proposals):
                st.warning(f"**{literal(line)}**", icon=":material/warning:")
            else:
                st.markdown(f":violet[:material/storefront:] {literal(line)}")


def show_records(turn: Turn, place: Place, *, is_latest: bool) -> None:
    """What the steps led to: links, cards and proposals."""
    cards = turn.cards
    _offers(turn, cards, place)
    _details(turn)
    _sources(turn)
    on_cards: set[str] = set()
    if cards:
        with st.container(gap="xxsmall"):
            selection = TickedOrders(place, {card.id: card.number for card in cards if isinstance(card, OrderCard)})
            for card in cards:
                with selection.row(card.id if isinstance(card, OrderCard) else ""):
                    on_cards.update(show_card(card, place, start_open=is_latest and len(cards) == 1))
            on_cards.update(selection.show())
    place.watch.add(turn.proposals)
    follow_ups = {id for each in turn.proposals if each.id in acted_on() for id in (each.replaced_by, each.undone_by)}
    for proposal in turn.proposals:
        if proposal.id in place.drawn_below:
            st.caption(
                f":material/arrow_downward: {literal(proposal.plan.summary)}: listed with the other changes below."
            )
        elif proposal.id not in on_cards:
            with st.container():
                proposal_panel(proposal, key=f"turn-{turn.id}", compact=True)
                if proposal.id in follow_ups and proposal.state is State.PENDING:
                    reveal()


def records_of(turn: Turn) -> tuple[object, ...]:
    """Changes whenever `show_records` would draw something else."""
    cards = [part for part in turn.parts if isinstance(part, Cards)]
    return cards, [proposal.id for proposal in turn.proposals], [step.link for step in turn.steps if step.link]


def _is_told(step: Step, turn: Turn) -> bool:
    if turn.model is None and any(isinstance(part, Text) for part in turn.parts):
        return False  # A command's text repeats its steps' summaries.
    return step.is_told


def _step_line(step: Step) -> str:
    doing = literal(" ".join(step.doing.split()))
    if step.status == "running":
        return f":material/progress_activity: :shimmer[{doing}]"
    icon = ":green[:material/check:]" if step.status == "success" else ":orange[:material/error:]"
    # A proposal's summary says that the store is unchanged, which stops being true. Its panel is current.
    outcome = "" if step.proposal_id else literal(" ".join(step.summary.split()))
    return f"{icon} {doing}" + (f" · {outcome}" if outcome else "")


def _text(part: Text, turn: Turn) -> str:
    return reply(part.text) if turn.model else literal(turn.shown_text(part))


def _offers(turn: Turn, cards: Sequence[Card], place: Place) -> None:
    links = dict.fromkeys(step.link for step in turn.steps if step.link)
    shown = {card.reference for card in cards}

    def is_unshown(reference: Reference) -> bool:
        return reference not in shown and reference.id != ERASED

    unshown = {
        references: at
        for at, step in enumerate(turn.steps)
        if place.read and (references := tuple(each for each in step.references if is_unshown(each))[:MAX_CARDS])
    }
    if not links and not unshown:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        for link in links:
            place.show_link(link, f"link-{turn.id}-{link.label}-{link.url}")
        for references, at in unshown.items():
            st.button(
                _show_label(references),
                key=f"show-{turn.id}-{at}",
                icon=":material/visibility:",
                size="medium",
                on_click=_show,
                args=(turn.id, references, place),
            )


def _details(turn: Turn) -> None:
    """A plugin's result has no card, and no shape that the console knows."""
    for at, step in enumerate(turn.steps):
        if step.detail and step.tool != PoliciesSearch.tool:
            label = f"Full result: {literal(' '.join(step.doing.split()))}"
            fold = st.expander(label, key=f"detail-{turn.id}-{at}", type="compact", on_change="rerun")
            if fold.open:
                fold.code(json.dumps(step.detail, indent=2, ensure_ascii=False), language=None, wrap_lines=True)


def _sources(turn: Turn) -> None:
    for number, passage in turn.sources.items():
        with st.container(border=True, gap="xxsmall"):
            st.caption(f":material/policy: {literal(f'[{number}] {passage.source}')}")
            st.text(passage.text)


def _show_label(references: Sequence[Reference]) -> str:
    families = {reference.family for reference in references}
    noun = families.pop().replace("analytics", "report") if len(families) == 1 else "record"
    return f"Show the {noun}" if len(references) == 1 else f"Show {len(references)} {noun}s"


@guarded
def _show(turn_id: str, references: Sequence[Reference], place: Place) -> None:
    staff().chat.show(turn_id, references)
    if len(references) == 1:
        set_open(place.key_of(references[0]))
