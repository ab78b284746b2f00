"""All that the console takes from Streamlit's private Python and files. No other module may."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files

import streamlit.logger
from google.protobuf.message import DecodeError
from streamlit.delta_generator import DeltaGenerator as DeltaGenerator
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.NewSession_pb2 import CustomThemeConfig
from streamlit.runtime import app_session
from streamlit.runtime.scriptrunner_utils.script_run_context import RunLocation, ThreadState
from streamlit.runtime.state import SessionState, get_session_state


def in_callback() -> bool:
    return ThreadState.get().run_location is RunLocation.CALLBACK


def running_fragment() -> str:
    fragment = ThreadState.get().fragment_id
    assert fragment, "no fragment is running"
    return fragment


def rerun_fragments(keys: list[str]) -> None:
    """`st.rerun(keys)` from a fragment too. Streamlit allows it only in a callback, lest a whole run be cut short."""
    with ThreadState.scoped(run_location=RunLocation.CALLBACK):
        streamlit.rerun(keys)


def polled_fragment(from_browser: bytes) -> str:
    """The fragment that a WebSocket message asks for, if a `run_every` timer sent it. Otherwise empty."""
    with suppress(DecodeError):
        rerun = BackMsg.FromString(from_browser).rerun_script
        return rerun.fragment_id if rerun.is_auto_rerun else ""
    return ""


def index_page_scripts() -> list[str]:
    """The inline ones, which the Content-Security-Policy has to allow."""
    index_page = files("streamlit").joinpath("static/index.html").read_text(encoding="utf-8")
    return re.findall(r"<script>(.*?)</script>", index_page, re.DOTALL)


def set_up_loggers_with(set_up: Callable[[logging.Logger], None]) -> None:
    """It is called for each logger that Streamlit has, uvicorn's among them, and for each that it makes later."""
    streamlit.logger.setup_formatter = set_up  # type: ignore[assignment]
    streamlit.logger.update_formatter()


def forget_old_widgets() -> None:
    """Keeps a tab that is open all day from growing. Call it at the start of a run of the whole page.

    Streamlit drops the value of a widget that has left the page, but keeps its record, with its callback's arguments,
    until the tab closes. Every turn has widgets of its own, and those arguments hold its cards: 40 KB a turn.
    """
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


def _remove_stale_widgets(state: SessionState, active_widget_ids: frozenset[str]) -> None:
    """A widget that has left the page calls back only for a value that is new.

    A poll or a click that crosses a redraw still carries such a widget's value. Streamlit has dropped the old one, so
    it would take that for a change, and a ticket that was just approved would be planned again.
    """

    def if_new(widget: str, callback: Callable[..., None], *args: object, **kwargs: object) -> None:
        if widgets.get(widget) != last[widget]:
            callback(*args, **kwargs)

    widgets = state._new_widget_state
    records = widgets.widget_metadata
    last = {
        widget: widgets.get(widget, state._old_state.get(widget))
        for widget in (widgets.states.keys() | state._old_state.keys()) - active_widget_ids
        if widget in records
    }
    _streamlits_own(state, active_widget_ids)
    for widget in last.keys() - widgets.states.keys() - state._old_state.keys():
        if callback := records[widget].callback:
            records[widget] = replace(records[widget], callback=partial(if_new, widget, callback))


@cache
def _theme(section: str) -> CustomThemeConfig:
    """Streamlit works all six sections out again for every run, even a fragment's."""
    _populate_theme(theme := CustomThemeConfig(), section)
    return theme


def _copy_theme(msg: CustomThemeConfig, section: str = "theme") -> None:
    if (theme := _theme(section)).ByteSize():
        msg.MergeFrom(theme)


_streamlits_own = SessionState._remove_stale_widgets
SessionState._remove_stale_widgets = _remove_stale_widgets  # type: ignore[assignment]
_populate_theme = app_session._populate_theme_msg
app_session._populate_theme_msg = _copy_theme
