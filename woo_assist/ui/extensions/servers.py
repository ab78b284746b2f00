"""Adding and removing a store's MCP servers."""

import streamlit as st

from woo_assist.errors import Conflict, InvalidInput, Unavailable
from woo_assist.extensions.views import SourceView
from woo_assist.stores.store import Store
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.settings.forms import store_label
from woo_assist.ui.text import literal

_ATTEMPT, _ADDED, _FAILURE = "tools:attempt", "tools:added", "tools:failure"


def show_add_server(store: Store) -> None:
    """A failure keeps all that was typed but the token."""
    form = f"tools:add:{store.slug}:{st.session_state.get(_ADDED, 0)}"
    others = {each.slug: store_label(each) for each in staff().stores.list() if each.slug != store.slug}
    with st.expander("Add an MCP server", icon=":material/add:", key=f"{form}:open"), st.form(form, border=False):
        st.caption("A helpdesk, a carrier or a warehouse. To replace a server's token, add it again.")
        with st.container(horizontal=True):
            name = st.text_input("Name", key=f"{form}:name", placeholder="helpdesk", width=200)
            url = st.text_input("Address", key=f"{form}:url", placeholder="https://helpdesk.example/mcp")
        token = st.text_input(
            "Token",
            key=f"{form}:token:{st.session_state.get(_ATTEMPT, 0)}",
            type="password",
            placeholder="If it needs one",
            autocomplete="new-password",
        )
        also = st.multiselect("Also for", others, format_func=others.__getitem__, key=f"{form}:also") if others else []
        is_submitted = st.form_submit_button("Check and add", key=f"{form}:save", type="primary")
        if failure := st.session_state.pop(_FAILURE, None):
            st.error(literal(failure), icon=":material/error:")
        if is_submitted:
            _add([store.slug, *also], name, url, token)


def show_server_actions(store: Store, source: SourceView) -> None:
    key = f"tools:remove:{store.slug}:{source.name}"
    with st.popover("Remove", key=key, icon=":material/delete:"):
        st.markdown(literal(f"This erases its address and token for {store.name}. Its waiting proposals go stale."))
        st.button(
            "Remove the server", key=f"{key}:yes", type="primary", on_click=_remove, args=(store.slug, source.name)
        )


def _add(slugs: list[str], name: str, url: str, token: str) -> None:
    st.session_state[_ATTEMPT] = st.session_state.get(_ATTEMPT, 0) + 1
    try:
        with st.spinner("Asking the server…"):
            staff().tools.add_server(slugs, name, url, token)
    except (Conflict, InvalidInput, Unavailable) as error:
        st.session_state[_FAILURE] = str(error)
    else:
        st.session_state[_ADDED] = st.session_state[_ATTEMPT]
        notify("The server is saved. Its tools are off until you turn them on.")
    st.rerun()


@guarded
def _remove(slug: str, name: str) -> None:
    staff().tools.remove_server(slug, name)
    notify(f"The {name} server is removed.")
