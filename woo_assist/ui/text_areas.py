"""Two things that Streamlit's text area cannot do: be copied by a button, and report its text while it is typed.

A button whose key starts with `copy-button-` copies the text area in its `copy-from-` container. One in a `live-`
container is sent after each pause in typing.
"""

import streamlit as st

TEXT_AREA_SCRIPT = """if (!window.hasTextAreaScripts) {
window.hasTextAreaScripts = true;
addEventListener("click", async event => {
  const button = event.target.closest('[class*="st-key-copy-button-"] button');
  const area = button?.closest('[class*="st-key-copy-from-"]').querySelector("textarea");
  if (!area || /\\[missing: /.test(area.value)) return;
  // A console served over plain HTTP has no clipboard object.
  const older = () => { area.select(); return document.execCommand("copy"); };
  const copied = await (navigator.clipboard?.writeText(area.value).then(() => true, older) ?? older());
  button.dataset.said = copied ? "Copied" : "Not copied";
  setTimeout(() => delete button.dataset.said, 3000);
}, true);
let pause;
addEventListener("input", ({target}) => {
  if (!target.closest('[class*="st-key-live-"] textarea')) return;
  clearTimeout(pause);
  const send = new KeyboardEvent("keydown", {key: "Enter", ctrlKey: true, bubbles: true, cancelable: true});
  pause = setTimeout(() => target.dispatchEvent(send), 500);
});
}"""
"""The Content-Security-Policy allows it by its hash, so it cannot take a parameter."""

_STYLE = """<style>
button[data-said] > * { display: none; }
button[data-said]::after { content: attr(data-said); }
[class*="st-key-copy-button-"] button { min-width: 6.5rem; }
[data-testid="stElementContainer"]:has(> .stHtml script) { display: none; }
</style>"""


def enable_text_area_scripts() -> None:
    st.html(_STYLE)
    st.html(f"<script>{TEXT_AREA_SCRIPT}</script>", unsafe_allow_javascript=True)
