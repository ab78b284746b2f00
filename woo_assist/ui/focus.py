"""Puts the cursor in the message box, which Streamlit has no way to ask for."""

import streamlit as st

FOCUS_SCRIPT = """requestAnimationFrame(() => {
const box = document.querySelector('[data-testid="stChatInputTextArea"]');
box?.focus();
box?.setSelectionRange(box.value.length, box.value.length);
})"""


def focus_message_box() -> None:
    st.html(f"<script>{FOCUS_SCRIPT}</script>", unsafe_allow_javascript=True)
