"""The export. Its file is made before it is offered, since a download cannot say why it failed."""

import streamlit as st

from woo_assist.telemetry.selection import Selection
from woo_assist.telemetry.turn_list import Focus
from woo_assist.ui.dialogs import dialog
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import word


def show_export(view: View, focus: Focus) -> None:
    rows = st.menu_button(
        "Export", ("Turns", "Events"), key="export", icon=":material/download:", disabled=not view.inventory.versions
    )
    if rows:
        _offer(rows.lower(), view.selection, focus)


@dialog("Export")
def _offer(rows: str, selection: Selection, focus: Focus) -> None:
    telemetry, period = staff().telemetry, selection.period
    with st.spinner("Making the file…"):
        csv = telemetry.turns_csv(selection, focus) if rows == "turns" else telemetry.events_csv(selection, focus)
    outcome = f", with the outcome **{word(focus.outcome)}**" if focus.outcome else ""
    st.markdown(f"The {rows} that match the filters{outcome}, from {period.first} to {period.last}.")
    name = f"{rows}-{period.first}-to-{period.last}.csv"
    st.download_button(
        "Download CSV", csv, name, "text/csv", on_click="ignore", type="primary", icon=":material/download:"
    )
