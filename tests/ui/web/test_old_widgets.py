import gc
import weakref

from streamlit.testing.v1 import AppTest


class Card:
    pass


def page_with_a_button_for_each_turn():
    import streamlit as st

    from woo_assist.ui.web.old_widgets import forget_old_widgets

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
