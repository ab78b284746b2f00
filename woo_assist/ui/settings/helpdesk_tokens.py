"""The tokens with which a helpdesk posts tickets."""

import streamlit as st

from woo_assist.ui.dialogs import confirmed, dialog, field_key
from woo_assist.ui.session import notify, staff
from woo_assist.ui.settings.forms import heading, store_label
from woo_assist.ui.settings.viewer_time import viewer_zone
from woo_assist.ui.text import literal


def show_helpdesk_tokens(home: str) -> None:
    heading("Tickets from the helpdesk", "A rule in your helpdesk can post each ticket here, with a token.")
    st.code(f"POST {home}/api/tickets", language=None, wrap_lines=True)
    for token in staff().tokens.list():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            used = f"last used {token.used_at.astimezone(viewer_zone()):%d %b %Y}" if token.used_at else "never used"
            about = literal(f"For {', '.join(token.stores)} · issued by {token.created_by} · {used}")
            st.markdown(f"**{literal(token.name)}** &nbsp;:gray[{about}]", width="stretch")
            if st.button("Revoke", key=f"token:revoke:{token.name}"):
                _revoke(token.name)
    if st.button("Issue a token", key="token:new", icon=":material/key:"):
        _issue()


@dialog("Issue a token")
def _issue() -> None:
    stores = {store.slug: store_label(store) for store in staff().stores.list()}
    place = st.empty()
    with place.form(field_key("token"), border=False):
        name = st.text_input("Name", key=field_key("token:name"), placeholder="zendesk", autocomplete="off")
        slugs = st.multiselect("Stores", stores, format_func=stores.__getitem__, key=field_key("token:stores"))
        st.caption("Whoever holds it can add tickets to these stores, and their senders count as checked.")
        is_submitted = st.form_submit_button("Issue", type="primary")
    if is_submitted:
        token = staff().tokens.issue(name, slugs)
        with place.container():
            st.write("Copy it now. It cannot be shown again.")
            st.code(token, language=None, wrap_lines=True)


@dialog("Revoke this token?")
def _revoke(name: str) -> None:
    st.markdown(f"Tickets that are posted with **{literal(name)}** will be refused from now on.")
    if confirmed("Revoke the token", "token:confirm-revoke"):
        staff().tokens.revoke(name)
        notify(f"{name} is revoked.")
        st.rerun()
