"""What an upgrade of Streamlit can break without a word."""

import gc
import re
import weakref
from pathlib import Path

import streamlit.logger
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.runtime.scriptrunner_utils.script_run_context import ScriptRunContext
from streamlit.testing.v1 import AppTest

import woo_assist
from woo_assist.ui.streamlit_internals import DeltaGenerator, index_page_scripts, polled_fragment, set_up_loggers_with

SOURCES = {
    path: path.read_text() for kind in ("py", "css") for path in Path(woo_assist.__file__).parent.rglob(f"*.{kind}")
}
FRONT_END = Path(streamlit.__file__).parent / "static"


class Card:
    pass


def page_with_a_button_for_each_turn():
    import streamlit as st

    from woo_assist.ui.streamlit_internals import forget_old_widgets

    forget_old_widgets()
    st.text_input("Note", key="note")
    card = st.session_state["new card"]()
    st.button("Refresh", key=f"turn-{st.session_state['turn']}", on_click=lambda _: None, args=(card,))


def test_what_a_departed_widget_held_is_freed_and_what_was_typed_stays():
    held = weakref.WeakSet()

    def new_card():
        held.add(card := Card())
        return card

    at = AppTest.from_function(page_with_a_button_for_each_turn, default_timeout=60)
    at.session_state["new card"], at.session_state["turn"] = new_card, 0
    at.run().text_input(key="note").set_value("Call back")
    for turn in range(1, 10):
        at.session_state["turn"] = turn
        at.run()
    gc.collect()
    assert (list(at.exception), at.text_input(key="note").value) == ([], "Call back")
    assert len(held) <= 2


def page_whose_widgets_leave():
    import streamlit as st

    from woo_assist.ui.streamlit_internals import forget_old_widgets

    forget_old_widgets()
    calls = st.session_state.setdefault("calls", [])
    if "gone" not in st.session_state:
        st.text_input("Left alone", "a", on_change=calls.append, args=("left alone",))
        st.text_input("Typed in", "a", on_change=calls.append, args=("typed in",))
        st.button("Clicked", on_click=calls.append, args=("clicked",))


def test_a_message_that_crosses_a_redraw_calls_back_only_for_what_was_done():
    at = AppTest.from_function(page_whose_widgets_leave, default_timeout=60).run()
    before = at._tree.get_widget_states()
    at.text_input[1].set_value("b")
    at.button[0].click()
    late = at._tree.get_widget_states()
    at.session_state["gone"] = True
    assert sorted(at._run(before)._run(late).session_state["calls"]) == ["clicked", "typed in"]


def page_that_asks_where_it_is():
    import streamlit as st

    from woo_assist.ui.streamlit_internals import in_callback

    st.session_state["in the page"], st.session_state["a container"] = in_callback(), st.container()
    st.button("Ask", on_click=lambda: st.session_state.update({"in the callback": in_callback()}))


def test_a_callback_is_told_from_the_page():
    at = AppTest.from_function(page_that_asks_where_it_is, default_timeout=60).run()
    at.button[0].click().run()
    assert (at.session_state["in the page"], at.session_state["in the callback"]) == (False, True)
    assert isinstance(at.session_state["a container"], DeltaGenerator)


def test_each_logger_of_streamlit_is_handed_over(monkeypatch):
    monkeypatch.setattr(streamlit.logger, "setup_formatter", streamlit.logger.setup_formatter)
    handed, earlier = [], streamlit.logger.get_logger("streamlit.made_earlier")
    set_up_loggers_with(handed.append)
    assert earlier in handed
    assert streamlit.logger.get_logger("streamlit.made_later") in handed


def test_every_inline_script_of_the_index_page_is_found():
    inline = re.findall(r"<script(?![^>]*\bsrc=)", (FRONT_END / "index.html").read_text())
    assert len(index_page_scripts()) == len(inline) > 0


def test_the_front_end_still_has_each_element_that_a_style_or_script_names():
    named = {name for text in SOURCES.values() for name in re.findall(r'data-testid\^?="(\w+)"', text)}
    front_end = b"".join(path.read_bytes() for path in FRONT_END.rglob("*.js"))
    assert named and {name for name in named if name.encode() not in front_end} == set()


def test_no_other_module_reaches_inside_streamlit():
    private = re.compile(r"(from|import) streamlit\.(?!typing)|\bst\._|files\(.streamlit")
    assert [path.name for path, text in SOURCES.items() if private.search(text)] == ["streamlit_internals.py"]


def page_with_a_fragment():
    import streamlit as st

    from woo_assist.ui.streamlit_internals import running_fragment

    st.fragment(lambda: st.session_state.update(fragment=running_fragment()), run_every=1)()


def test_a_poll_names_the_fragment_that_it_would_run(monkeypatch):
    timers, enqueue = [], ScriptRunContext.enqueue
    monkeypatch.setattr(
        ScriptRunContext, "enqueue", lambda run, sent: (timers.append(sent.auto_rerun.fragment_id), enqueue(run, sent))
    )
    fragment = AppTest.from_function(page_with_a_fragment, default_timeout=60).run().session_state["fragment"]
    assert fragment in timers
    asked = (BackMsg(rerun_script={"fragment_id": fragment, "is_auto_rerun": by_timer}) for by_timer in (True, False))
    assert [polled_fragment(each.SerializeToString()) for each in asked] == [fragment, ""]
    assert polled_fragment(b"\xff") == ""
    assert any(b"isAutoRerun" in path.read_bytes() for path in FRONT_END.rglob("*.js"))
