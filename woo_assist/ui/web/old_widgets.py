"""Keeps a tab that is open all day from growing.

Streamlit drops the value of a widget that has left the page, but keeps its record, with its callback's arguments, until
the tab closes. Every turn has widgets of its own, and those arguments hold its cards: 40 KB a turn.
"""

from streamlit.runtime.state import get_session_state


def forget_old_widgets() -> None:
    """At the start of a run of the whole page. Streamlit has no public way to do this."""
    state = get_session_state()._state
    records, keys = state._new_widget_state.widget_metadata, state._key_id_mapper
    gone = records.keys() - state._old_state.keys() - state._new_widget_state.states.keys()
    for widget in gone:
        # Streamlit carries the value of a bound or persistent widget over to its return.
        if not (records[widget].bind or records[widget].persist_state):
            del records[widget]
            key = keys._id_key_mapping.pop(widget, None)
            if key is not None and keys.get_id_from_key(key) == widget:
                del keys._key_id_mapping[key]
