"""A model's turn is drawn at the end of the page as it stands, which spares runs of the whole page.

The page leaves room for a few more turns, with an empty fragment for each. A turn's fragment runs with the one that
holds Stop, when the message is sent and when the turn ends. A whole run draws the turn in the very same place.
"""

from dataclasses import dataclass, field

import streamlit as st

from woo_assist.conversations.transcript import Turn
from woo_assist.ui.streamlit_internals import rerun_fragments

STOP_FRAGMENT = "chat-stop-fragment"
MOST_ADDED = 4
"""After this many, the page drops its oldest turns."""
_PAGE, _ADDED = "chat-page", "chat-added"


@dataclass
class DrawnPage:
    """What the last whole run left, and what has been drawn on it since."""

    conversation_id: str | None = None
    room: list[int] = field(default_factory=list)
    """The numbers of the turns that have an empty fragment."""
    running: str | None = None
    due: Turn | None = None
    """The turn whose fragment was asked to run."""
    outlasts_a_turn: bool = True
    """False if something on it is untrue once another turn has ended."""
    is_whole: bool = False


def begin_page() -> None:
    st.session_state[_PAGE] = DrawnPage()


def drawn_page() -> DrawnPage:
    page: DrawnPage = st.session_state.setdefault(_PAGE, DrawnPage())
    return page


def fragment_of(number: int) -> str:
    return f"chat-turn-fragment-{number}"


def added_to(conversation_id: str) -> int:
    """How many turns the page has grown by."""
    return int(st.session_state.get(_ADDED, {}).get(conversation_id, 0))


def draw_if_there_is_room(turn: Turn, *, page_can_stay: bool) -> None:
    """The last step of the callback that sent it."""
    page = drawn_page()
    is_next = (page.conversation_id, page.room[:1]) == (turn.conversation_id, [turn.number])
    if not (page_can_stay and is_next and turn.model and not page.running):
        st.session_state[_ADDED] = {}
        return
    st.session_state[_ADDED] = {turn.conversation_id: added_to(turn.conversation_id) + 1}
    page.room, page.running = page.room[1:], turn.id
    _draw(turn)


def draw_ended(turn: Turn) -> None:
    page = drawn_page()
    if not page.room:
        st.session_state[_ADDED] = {}
    if not (page.is_whole and page.room and page.outlasts_a_turn):
        st.rerun()
    page.running = None
    _draw(turn)


def _draw(turn: Turn) -> None:
    drawn_page().due = turn
    rerun_fragments([STOP_FRAGMENT, fragment_of(turn.number)])
