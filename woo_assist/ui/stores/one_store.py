"""One store: its state, what can be done with it, and a tab for each of its sections."""

from collections.abc import Callable

import streamlit as st

from woo_assist.stores.status import ConnectionState, StoreDetails
from woo_assist.stores.store import Store
from woo_assist.ui.dialogs import confirmed, dialog
from woo_assist.ui.extensions.instructions import show_instructions
from woo_assist.ui.extensions.tools import show_plugin_tools
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.stores.form import show_edit, show_reconnect
from woo_assist.ui.stores.last_check import show_last_check
from woo_assist.ui.stores.mailboxes import show_mailboxes
from woo_assist.ui.stores.order_rules import show_order_rules
from woo_assist.ui.stores.parts import badge, go_to, whereabouts, with_fix
from woo_assist.ui.text import literal

SECTIONS: dict[str, Callable[[Store], object]] = {
    "Connection": show_last_check,
    "Orders": show_order_rules,
    "Mailbox": show_mailboxes,
    "Plugin tools": show_plugin_tools,
    "Instructions": show_instructions,
    "Address and credentials": show_edit,
}
"""The tabs of a store's view, in order. Only the open one is drawn."""


def show_store(slug: str) -> None:
    details = staff().stores.details(slug)
    store = details.store
    with st.container(gap=None):
        st.header(literal(store.name), anchor=False)
        st.markdown(f"{badge(details.state)} &nbsp;:gray[{whereabouts(store)}]")
    if store.removed:
        st.info("This store was removed. Its history is kept, and its credentials are erased.", icon=":material/info:")
        show_reconnect(store)
        return
    _state(details)
    _actions(store)
    tabs = st.tabs(list(SECTIONS), key=f"stores:tab:{store.slug}", on_change="rerun")
    for tab, show in zip(tabs, SECTIONS.values(), strict=True):
        if tab.open:
            with tab:
                guarded(show)(store)


def _state(details: StoreDetails) -> None:
    problem = details.report.problem if details.report else None
    if details.state is ConnectionState.DISABLED:
        st.info("While this store is disabled, nobody can chat with it or change it.", icon=":material/pause_circle:")
    elif details.state is ConnectionState.FAILED:
        is_explained = problem and str(problem) == details.store.problem
        why = with_fix(problem) if problem and is_explained else literal(details.why_ineligible or "")
        st.error(f"**This store cannot be used.** {why}", icon=":material/error:")
    if problem and details.state is ConnectionState.NOT_ANSWERING:
        lead = "**The last routine check failed.** The store stays in use, and is checked again soon."
        st.warning(with_fix(problem, lead), icon=":material/warning:")
    elif problem and details.state is ConnectionState.DISABLED:
        st.warning(with_fix(problem, "**The last check failed.**"), icon=":material/warning:")


def _actions(store: Store) -> None:
    slug = store.slug
    with st.container(horizontal=True, gap="xsmall"):
        is_asked = st.button("Check now", key=f"stores:check:{slug}", icon=":material/network_check:", type="primary")
        label, icon = ("Disable", "pause") if store.enabled else ("Enable", "play_arrow")
        st.button(
            label,
            key=f"stores:{label.lower()}:{slug}",
            icon=f":material/{icon}:",
            on_click=_set_enabled,
            args=(slug, not store.enabled),
        )
        if store.is_demo:
            if st.button("Reset", key="stores:reset", icon=":material/restart_alt:"):
                _confirm_reset()
        elif st.button("Remove", key=f"stores:remove:{slug}", icon=":material/delete:"):
            _confirm_removal(store)
    if is_asked:
        _check(slug)


@guarded
def _check(slug: str) -> None:
    with st.spinner("Checking the store…"):
        report = staff().stores.check(slug)
    if report.usable:
        notify("The check passed.")
    st.rerun()


@guarded
def _set_enabled(slug: str, enabled: bool) -> None:
    store = staff().stores.set_enabled(slug, enabled)
    notify(f"{store.name} is {'enabled' if enabled else 'disabled'}.")


@dialog("Remove this store?")
def _confirm_removal(store: Store) -> None:
    st.markdown(
        f"The console erases its credentials for **{literal(store.name)}**, and no waiting proposal can be applied "
        "there. Conversations, proposals and the audit log stay, and nothing on the store itself changes."
    )
    st.caption("The key itself works until it is revoked in WordPress.")
    if confirmed("Remove the store", f"stores:confirm-removal:{store.slug}"):
        staff().stores.remove(store.slug)
        notify(f"{store.name} is removed.")
        go_to()
        st.rerun()


@dialog("Reset the demo store?")
def _confirm_reset() -> None:
    st.write("Its orders, products and customers go back to how they first were, for everyone. Conversations stay.")
    if confirmed("Reset the demo store", "stores:confirm-reset"):
        with st.spinner("Resetting…"):
            staff().stores.reset_demo()
        notify("The demo store is reset.")
        st.rerun()
