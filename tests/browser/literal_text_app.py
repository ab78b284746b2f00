"""Draws the texts in the JSON file that it is given, for test_literal_text.py."""

import json
import sys
from pathlib import Path

import streamlit as st

from woo_assist.ui.text import chart_label, literal, reply

texts = json.loads(Path(sys.argv[1]).read_text())
for kind, show in {
    "markdown": lambda text: st.markdown(literal(text)),
    "bold": lambda text: st.markdown(f"**{literal(text)}**"),
    "caption": lambda text: st.caption(literal(text)),
    "error": lambda text: st.error(literal(text)),
    "button": lambda text: st.button(literal(text)),
    "checkbox": lambda text: st.checkbox(literal(text)),
    "expander": lambda text: st.expander(literal(text)),
    "reply": lambda text: st.markdown(reply(text), anchors=False),
    "noise": lambda text: st.markdown(reply(text), anchors=False),
    "rich": lambda text: st.markdown(reply(text), anchors=False),
}.items():
    with st.container(key=kind):
        for text in texts[kind]:
            show(text)

labels = [chart_label(text) for text in texts["chart"]]
bars = {"type": "bar", "orientation": "h", "y": labels, "x": [1] * len(labels)}
st.plotly_chart({"data": [bars], "layout": {"yaxis": {"type": "category", "dtick": 1}}}, height=1200)
