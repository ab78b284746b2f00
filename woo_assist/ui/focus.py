"""Puts the cursor in a box, or the top of the page in view, which Streamlit has no way to ask for."""

import streamlit as st

FOCUS_SCRIPT = """requestAnimationFrame(() => {
const box = document.querySelector('[data-testid="stChatInputTextArea"]');
box?.focus();
box?.setSelectionRange(box.value.length, box.value.length);
})"""
# The text area's code may still be loading.
DIALOG_FOCUS_SCRIPT = """(function focus(tries) {
const area = document.querySelector('[role="dialog"] textarea');
if (area) area.focus(); else if (tries) setTimeout(focus, 100, tries - 1);
})(100)"""
TOP_SCRIPT = """document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0)"""


def focus_message_box() -> None:
    st.html(f"<script>{FOCUS_SCRIPT}</script>", unsafe_allow_javascript=True)


def focus_text_area() -> None:
    st.html(f"<script>{DIALOG_FOCUS_SCRIPT}</script>", unsafe_allow_javascript=True)


def scroll_to_top(subject: str) -> None:
    """Each time that the page's `subject` is another."""
    with st.container(key=f"top-of-{subject}"):
        st.html(f"<script>{TOP_SCRIPT}</script>", unsafe_allow_javascript=True)
