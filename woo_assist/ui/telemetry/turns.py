"""Lists of turns: the Turns tab, and the drawer that a click on a chart opens."""

import math
from dataclasses import replace

import streamlit as st

from woo_assist.agent.events import Outcome
from woo_assist.telemetry.events import Answerer, Source
from woo_assist.telemetry.turn_list import PAGE_SIZE, Focus, ListedTurn
from woo_assist.ui.dialogs import dialog
from woo_assist.ui.paging import steady_page
from woo_assist.ui.scenario_download import offer_scenario
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry import words
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.overview import NO_TURNS
from woo_assist.ui.telemetry.waterfall import show_waterfall
from woo_assist.ui.telemetry.words import duration, plural, word
from woo_assist.ui.text import literal

_OUTCOMES = {word(outcome): outcome for outcome in Outcome}
_BADGES = {
    Outcome.COMPLETED: "green",
    Outcome.STOPPED: "gray",
    Outcome.MAX_ITERATIONS: "orange",
    Outcome.FAILED: "red",
    Outcome.INTERRUPTED: "red",
}


def show_turns(view: View) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.pills("Outcome", list(_OUTCOMES), key="outcome", label_visibility="collapsed", bind="query-params")
        st.segmented_control(
            "Order",
            ["Newest", "Slowest"],
            default="Newest",
            required=True,
            key="order",
            label_visibility="collapsed",
            bind="query-params",
        )
    list_turns("tab", view, tab_focus())


def tab_focus() -> Focus:
    """What the Turns tab's own filters are set to, once it has been drawn."""
    state = st.session_state
    return Focus(outcome=_OUTCOMES.get(state.get("outcome") or ""), slowest_first=state.get("order") == "Slowest")


@dialog("The turns behind it", width="medium", position="right")
def show_drawer(view: View, title: str, focus: Focus) -> None:
    st.markdown(f"**{literal(title)}**")
    if focus.proposed:
        st.caption("A proposal made from a card's form has no turn of its own.")
    list_turns("drawer", view, focus)


def list_turns(place: str, view: View, focus: Focus) -> None:
    # Keyed by what is listed, so that other filters start again from the first page.
    pager = f"{place}-page-{hash((view.selection, focus))}"
    number, as_of = steady_page(pager, view.inventory.now)
    found = staff().telemetry.turns(view.selection, replace(focus, begun_by=as_of if number > 1 else None), number)
    if not found.total:
        st.info(NO_TURNS, icon=":material/filter_alt_off:")
        return
    st.caption(f"{plural(found.total, 'turn')}, {'slowest' if focus.slowest_first else 'newest'} first.")
    with st.container(gap="xsmall"):
        for turn in found.turns:
            details = st.expander(_heading(view, turn), key=f"{place}-turn-{turn.id}", on_change="rerun")
            if details.open:
                with details:
                    _show_turn(place, turn)
    if found.total > PAGE_SIZE:
        st.pagination(math.ceil(found.total / PAGE_SIZE), key=pager)


def _heading(view: View, turn: ListedTurn) -> str:
    at = turn.started_at.astimezone(view.selection.period.zone)
    outcome = word(turn.outcome) + (f": {word(turn.error_kind).lower()}" if turn.error_kind else "")
    answerer = {Answerer.COMMAND: "Command", Answerer.KEYWORDS: "Keyword match"}.get(
        turn.answerer, turn.model or "Model"
    )
    facts = [f"{at.day} {at:%b %H:%M}", view.store_name(turn.store), answerer]
    if turn.total_ms is not None:
        facts.append(duration(turn.total_ms))
    if turn.tool_failures:
        facts.append(plural(turn.tool_failures, "failed call"))
    sample = " :violet-badge[Sample]" if turn.source is Source.SAMPLE else ""
    return f":{_BADGES[turn.outcome]}-badge[{outcome}]{sample} {literal(' · '.join(facts))}"


def _show_turn(place: str, turn: ListedTurn) -> None:
    if turn.total_ms is None:
        st.caption("The process that ran this turn died, so its steps and its length are not known.")
    else:
        show_waterfall(f"{place}-waterfall-{turn.id}", turn.total_ms, staff().telemetry.steps(turn.id))
    facts = [f"Turn {turn.id}", turn.version.label]
    if turn.answerer is Answerer.MODEL:
        facts.append(f"Tokens: {words.amount(turn.tokens)}")
    if turn.first_text_ms is not None:
        facts.append(f"First text after {duration(turn.first_text_ms)}")
    st.caption(literal(" · ".join(facts)))
    if turn.conversation_id and staff().chat.may_read(turn.conversation_id):
        with st.container(horizontal=True, vertical_alignment="center"):
            # A plain link: after Streamlit's own, Back does not find the page with its filters.
            link = f'<a href="/?conversation={turn.conversation_id}" style="color: inherit">Open the transcript</a>'
            st.html(link, width="content")
            if turn.answerer is Answerer.MODEL:
                offer_scenario(turn.id, f"{place}-{turn.id}")
    else:
        st.caption(":material/lock: The transcript is for its owner and the store's approvers, or has been deleted.")
