"""The way back to a ticket in the team's helpdesk."""

import streamlit as st

from woo_assist.ui.session import staff


def show_helpdesk_link(store: str, reference: str, key: str) -> None:
    if reference and (url := staff().tickets.link(store, reference)):
        st.link_button("In the helpdesk", url, key=key, icon=":material/open_in_new:", type="tertiary", size="small")
