"""The Telemetry page: alerts, filters, and the one tab that is open."""

from collections.abc import Callable

import streamlit as st

from woo_assist.access.actor import DEMO, Role
from woo_assist.telemetry.inventory import Inventory
from woo_assist.telemetry.turn_list import EVERY_TURN
from woo_assist.ui.session import actor, guarded, page, staff
from woo_assist.ui.telemetry.charts import CLICKED
from woo_assist.ui.telemetry.compare import show_compare
from woo_assist.ui.telemetry.export import show_export
from woo_assist.ui.telemetry.feedback import show_feedback
from woo_assist.ui.telemetry.filters import View, choose_view
from woo_assist.ui.telemetry.overview import show_overview
from woo_assist.ui.telemetry.proposals import show_proposals
from woo_assist.ui.telemetry.smoke import show_smoke_runs
from woo_assist.ui.telemetry.stores import show_stores
from woo_assist.ui.telemetry.tickets import show_tickets
from woo_assist.ui.telemetry.tools import show_tools
from woo_assist.ui.telemetry.turns import show_drawer, show_turns, tab_focus
from woo_assist.ui.telemetry.versions import show_version_alerts, show_versions
from woo_assist.ui.telemetry.words import plural

_TABS: dict[str, Callable[[View], None]] = {
    "Overview": show_overview,
    "Tickets": show_tickets,
    "Tools": show_tools,
    "Proposals": show_proposals,
    "Stores": show_stores,
    "Feedback": show_feedback,
    "Turns": show_turns,
    "Compare": show_compare,
    "Versions": show_versions,
    "Smoke runs": show_smoke_runs,
}
_PROMISES = (
    ("monitor_heart", "Is it working?", "Turns, outcomes and latency, against the period before."),
    ("troubleshoot", "Where does it fail?", "By error, tool and store, down to each step of one turn."),
    ("payments", "What does it cost?", "Tokens and cost for each model, at the prices in Settings."),
    ("task_alt", "Do staff accept it?", "Proposals confirmed and rejected, and the thumbs from the chat."),
)


@guarded
def show_telemetry() -> None:
    inventory = staff().telemetry.inventory()
    top = st.container(horizontal=True, vertical_alignment="center")
    top.title("Telemetry", anchor=False)
    # In a container of their own, so that the tabs keep their place, and their state, as alerts come and go.
    with st.container():
        show_version_alerts(inventory)
    view = choose_view(inventory)
    with top:
        if view.selection.store == DEMO or not (view.selection.store or inventory.left_out):
            _samples(inventory)
        export = st.container(width="content")
    tabs = st.tabs(list(_TABS), key="report", bind="query-params")
    for tab, show in zip(tabs, _TABS.values(), strict=True):
        if tab.open:
            with tab:
                if inventory.versions or show in (show_tickets, show_versions, show_smoke_runs):
                    show(view)
                else:
                    _show_empty(inventory)
            with export:
                show_export(view, tab_focus() if show is show_turns else EVERY_TURN)
    if (mark := st.session_state.pop(CLICKED, None)) and mark.focus:
        show_drawer(view, mark.title, mark.focus)


def _show_empty(inventory: Inventory) -> None:
    st.subheader("No turns yet", anchor=False)
    st.markdown("Every chat turn is counted here as it ends. Message text and customer data are never recorded.")
    with st.grid(4, min_column_width=220):
        for icon, question, answer in _PROMISES:
            st.card(question, icon=f":material/{icon}:").caption(answer)
    if not actor().at_least(Role.AGENT):
        return
    has_demo = DEMO in inventory.stores and not inventory.left_out
    with st.container(horizontal=True, vertical_alignment="center"):
        if has_demo and st.button("Run sample turns", type="primary", icon=":material/play_arrow:"):
            with st.spinner("Running commands on the demo store…"):
                staff().chat.run_samples()
            st.rerun()
        st.page_link(page("chat"), label="Go to the chat")
    if has_demo:
        st.caption("Samples are real commands that read the demo store. They are marked, and you can remove them.")


def _samples(inventory: Inventory) -> None:
    if not inventory.sample_turns:
        return
    st.badge(f"Includes {plural(inventory.sample_turns, 'sample turn')}", color="violet")
    if actor().at_least(Role.AGENT):
        st.button("Remove samples", icon=":material/delete:", on_click=_remove_samples)


@guarded
def _remove_samples() -> None:
    staff().chat.remove_samples()
