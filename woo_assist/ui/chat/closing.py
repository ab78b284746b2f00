"""What stands under a finished answer: how it ended, who gave it, and the thumbs."""

from typing import Any

import streamlit as st

from woo_assist.agent.events import Outcome
from woo_assist.commands.interpreter import GOES_ON, MORE
from woo_assist.conversations.transcript import Draft, Turn
from woo_assist.stores.store import Store
from woo_assist.telemetry.events import Rating
from woo_assist.ui.chat.composer import send
from woo_assist.ui.position import Position
from woo_assist.ui.reveal import reveal
from woo_assist.ui.scenario_download import offer_scenario
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.text import literal
from woo_assist.woo.store_time import zoned_text

_REASONS = {
    Rating.WRONG_ANSWER: "Wrong answer",
    Rating.WRONG_RECORD: "Wrong record",
    Rating.MISUNDERSTOOD: "Misunderstood me",
    Rating.UNHELPFUL_REFUSAL: "Refused needlessly",
    Rating.TOO_SLOW: "Too slow",
    Rating.OTHER: "Something else",
}


def answerer(turn: Turn, store: Store) -> str:
    who = f":material/auto_awesome: Model {literal(turn.model)}" if turn.model else ":material/terminal: Command"
    return f"{who} · {literal(zoned_text(turn.started_at, store.zone))}"


def offers_to_send(turn: Turn) -> bool:
    """Whether it has a button while it is the latest."""
    return turn.outcome is not Outcome.COMPLETED or _goes_on(turn)


def show_closing(turn: Turn, position: Position, *, own: bool, can_send: bool) -> None:
    if turn.notice:
        alert = {Outcome.FAILED: st.error, Outcome.STOPPED: st.info}.get(turn.outcome or Outcome.STOPPED, st.warning)
        alert(literal(turn.notice))
    with st.container(horizontal=True, vertical_alignment="center", key=f"closing-{turn.id}"):
        st.caption(answerer(turn, position.store), width="content")
        if own:
            _thumbs(turn)
        if can_send and turn.outcome is not Outcome.COMPLETED:
            _action("Send again", "replay", f"again-{turn.id}", on_click=send, args=(position, turn.question))
        if can_send and _goes_on(turn):
            _action("Show more", "expand_more", f"more-{turn.id}", on_click=send, args=(position, MORE))
        if turn.model:
            offer_scenario(turn.id, f"turn-{turn.id}")
    if own and turn.feedback not in (None, Rating.HELPFUL):
        with st.container():
            _reasons(turn)
            if st.session_state.pop(f"rated-{turn.id}", False):
                reveal()
    for draft in (part for part in turn.parts if isinstance(part, Draft)):
        st.caption(":material/edit_note: A reply that a model drafted at the time")
        st.text(draft.text)


def _goes_on(turn: Turn) -> bool:
    return turn.model is None and turn.text.endswith(GOES_ON)


def _action(label: str, icon: str, key: str, **behaviour: Any) -> bool:
    return st.button(label, key=key, icon=f":material/{icon}:", type="tertiary", size="small", **behaviour)


def _thumbs(turn: Turn) -> None:
    key = f"thumbs-{turn.id}"
    given = None if turn.feedback is None else int(turn.feedback is Rating.HELPFUL)
    st.feedback("thumbs", key=key, default=given, on_change=_thumb, args=(turn.id, key))


def _reasons(turn: Turn) -> None:
    key = f"reason-{turn.id}"
    st.pills(
        "What went wrong?",
        _REASONS,
        default=None if turn.feedback is Rating.OTHER else turn.feedback,
        format_func=_REASONS.__getitem__,
        key=key,
        size="small",
        on_change=guarded(lambda: staff().chat.rate(turn.id, st.session_state[key] or Rating.OTHER)),
    )


@guarded
def _thumb(turn_id: str, key: str) -> None:
    if st.session_state[key] is None:
        # A rating can be changed but not withdrawn, so the thumb stays lit.
        st.session_state[key] = int(staff().chat.turn(turn_id).feedback is Rating.HELPFUL)
    else:
        staff().chat.rate(turn_id, Rating.HELPFUL if st.session_state[key] else Rating.OTHER)
        st.session_state[f"rated-{turn_id}"] = True
