"""The export. Its file is made before it is offered, since a download cannot say why it failed."""

import streamlit as st

from woo_assist.telemetry.selection import Selection
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.telemetry.filters import View


def show_export(view: View) -> None:
    rows = st.menu_button(
        "Export", ("Turns", "Events"), key="export", icon=":material/download:", disabled=not view.inventory.versions
    )
    if rows:
        _offer(rows.lower(), view.selection)


@st.dialog("Export")
@guarded
def _offer(rows: str, selection: Selection) -> None:
    telemetry, period = staff().telemetry, selection.period
    with st.spinner("Making the file…"):
        csv = telemetry.turns_csv(selection) if rows == "turns" else telemetry.events_csv(selection)
    st.markdown(f"The {rows} that match the filters, from {period.first} to {period.last}.")
    name = f"{rows}-{period.first}-to-{period.last}.csv"
    st.download_button(
        "Download CSV", csv, name, "text/csv", on_click="ignore", type="primary", icon=":material/download:"
    )
