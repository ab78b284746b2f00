"""Offers a lead a model's turn as a draft scenario, wherever a bad one may be seen."""

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.errors import WooAssistError
from woo_assist.smoke.drafting import draft_scenario, file_name
from woo_assist.ui.session import actor, staff
from woo_assist.ui.text import literal


def offer_scenario(turn_id: str, key: str) -> None:
    if not actor().at_least(Role.APPROVER):
        return
    popover = st.popover(
        "Make it a test", icon=":material/science:", type="tertiary", key=f"{key}-scenario", on_change="rerun"
    )
    if not popover.open:
        return
    with popover, st.container(width=380, gap="small"):
        try:
            draft = draft_scenario(staff().chat, turn_id)
        except WooAssistError as refusal:
            st.markdown(literal(str(refusal)))
            return
        st.markdown(":orange[:material/privacy_tip:] **The file holds customer data.**")
        st.download_button(
            "Download the draft",
            draft,
            file_name(turn_id),
            "application/toml",
            key=f"{key}-scenario-download",
            on_click="ignore",
            icon=":material/download:",
        )
        st.caption("Write in what should have happened, and `woo-assist smoke` tries a model on it, read-only.")
