"""A message to a model is drawn at the end of the page as it stands, which spares a run of the whole page.

Two fragments take part: the one that holds Stop, and the one under the last turn. The next whole run draws the turn in
its usual place.
"""

import streamlit as st

from woo_assist.conversations.transcript import Turn

STOP_FRAGMENT, TURN_FRAGMENT = "chat-stop-fragment", "chat-turn-fragment"
_HAS_ROOM, _TURN = "chat-has-room", "chat-just-sent"


def forget() -> None:
    """At the start of a run of the whole page."""
    st.session_state[_HAS_ROOM] = st.session_state[_TURN] = None


def make_room(conversation_id: str) -> None:
    """Both fragments are drawn, and nothing else on the page would be untrue while another turn runs."""
    st.session_state[_HAS_ROOM] = conversation_id


def draw_if_there_is_room(turn: Turn) -> None:
    """The last step of the callback that sent it."""
    if st.session_state.pop(_HAS_ROOM, None) == turn.conversation_id:
        st.session_state[_TURN] = turn.id
        st.rerun([STOP_FRAGMENT, TURN_FRAGMENT])


def turn_id() -> str | None:
    return st.session_state.get(_TURN)
