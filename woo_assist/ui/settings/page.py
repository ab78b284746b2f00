"""The Settings page's tabs."""

import streamlit as st

from woo_assist.access.actor import DEMO, Role
from woo_assist.ui.session import actor, guarded
from woo_assist.ui.settings.audit import show_audit_log
from woo_assist.ui.settings.erasure import show_erasure
from woo_assist.ui.settings.memory import show_memory
from woo_assist.ui.settings.models import show_models
from woo_assist.ui.settings.policy import show_policy
from woo_assist.ui.settings.switches import show_switches
from woo_assist.ui.settings.tickets import show_tickets
from woo_assist.ui.settings.users import show_users
from woo_assist.ui.settings.webhook import show_webhook

_TABS = {
    "Switches": show_switches,
    "Policy": show_policy,
    "Models": show_models,
    "Memory": show_memory,
    "Tickets": show_tickets,
    "Webhook": show_webhook,
    "Users": show_users,
    "Erase a customer": show_erasure,
    "Audit log": show_audit_log,
}


@guarded
def show_settings() -> None:
    user = actor()
    user.require(Role.ADMIN, "Seeing settings")
    st.title("Settings", anchor=False)
    tabs = st.tabs(list(_TABS), default="Users" if user.name == DEMO else None, key="tab", bind="query-params")
    for tab, show in zip(tabs, _TABS.values(), strict=True):
        if tab.open:
            with tab:
                show()
