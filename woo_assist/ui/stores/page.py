"""The Stores page: the list, one store, or the form for a new one, as the address says."""

import streamlit as st

from woo_assist.access.actor import Role
from woo_assist.ui.session import actor, guarded
from woo_assist.ui.stores.form import show_new_store
from woo_assist.ui.stores.listing import show_list
from woo_assist.ui.stores.one_store import show_store
from woo_assist.ui.stores.parts import NEW, STORE, WIDTH, back_button


@guarded
def show_stores() -> None:
    actor().require(Role.ADMIN, "Managing stores")
    if STORE not in st.query_params and NEW not in st.query_params:
        show_list()
        return
    with st.container(width=WIDTH):
        back_button()
        if STORE in st.query_params:
            show_store(st.query_params[STORE])
        else:
            show_new_store()
