"""Scrolls new content into view.

Streamlit's own scrolling sticks to the foot of the page, which hides the top of a tall card, and does nothing for
someone who sends a message after scrolling up.
"""

import streamlit as st

REVEAL_SCRIPT = """{
const box = document.currentScript.closest('[data-testid="stVerticalBlock"]');
const show = () => box.scrollIntoView({block: box.offsetHeight > innerHeight - 200 ? "start" : "nearest"});
const turn = box.className.match(/st-key-turn-\\w+/)?.[0];
window.revealing?.disconnect();
const revealing = window.revealing = new ResizeObserver(show);
if (turn && turn === window.scrolledFrom) window.scrolledFrom = null; else revealing.observe(box);
for (const act of ["wheel", "touchmove", "pointerdown"])
  addEventListener(act, () => {
    revealing.disconnect();
    if (box.isConnected && !box.querySelector('[class*="st-key-closing-"]')) window.scrolledFrom = turn;
  }, {once: true});
}"""
"""The Content-Security-Policy allows it by its hash, so it cannot take a parameter.

A turn can be drawn in another place when it ends, and must not then pull back someone who has scrolled away.
"""

REVEAL_STYLE = """
[data-testid="stMain"] { scroll-padding: 4rem 0 8rem; }
[data-testid="stElementContainer"]:has(> .stHtml script) { display: none; }
"""


def reveal() -> None:
    """Keep the surrounding container in view from when this is first drawn until the user scrolls or clicks."""
    st.html(f"<script>{REVEAL_SCRIPT}</script>", unsafe_allow_javascript=True)
