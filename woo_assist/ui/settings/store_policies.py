"""A store's policies: importing its pages, and typing others."""

import streamlit as st

from woo_assist.lookup.policies import StorePolicy
from woo_assist.phrases import joined
from woo_assist.stores.store import Store
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.text import literal


def show_store_policies(store: Store | None) -> None:
    if store is None:
        st.info("Connect a store first.")
        return
    st.caption("Staff find passages of these with /policy, and a model cites them. Import again after a page changes.")
    with st.container(horizontal=True):
        wants_import = st.button("Import from the store's pages", key="policy-import", icon=":material/download:")
        if st.button("Type one in", key="policy-add", icon=":material/add:"):
            _edit(None, store)
    with st.container():
        if wants_import:
            _import(store)
    policies = staff().policies.list(store.slug)
    if not policies:
        st.info(f"The console has no policies of {literal(store.name)} yet.")
    for policy in policies:
        with st.expander(f"**{literal(policy.title)}** &nbsp;:gray[{literal(policy.dated)}]"):
            st.text(policy.text)
            with st.container(horizontal=True):
                if not policy.imported_on and st.button("Edit", key=f"policy-edit-{policy.id}"):
                    _edit(policy, store)
                with st.popover("Remove"):
                    remove = guarded(staff().policies.remove)
                    st.button(
                        "Remove it", key=f"policy-remove-{policy.id}", on_click=remove, args=(store.slug, policy.id)
                    )


@guarded
def _import(store: Store) -> None:
    with st.spinner("Reading the store's pages"):
        report = staff().policies.import_pages(store.slug)
    if report.imported:
        st.success(literal(f"Imported {joined(report.imported)}."))
    else:
        st.warning("No published page with text is named for returns, shipping or terms. Type the policies in.")
    if report.left_out:
        st.warning(literal(f"Left out, with no text for a visitor to read or too much: {joined(report.left_out)}."))
    if report.removed:
        st.info(literal(f"Removed, as no longer published: {joined(report.removed)}."))


@dialog("Store policy", width="medium")
def _edit(stored: StorePolicy | None, store: Store) -> None:
    with st.form(field_key("policy"), border=False):
        title = st.text_input("Title", stored.title if stored else "", placeholder="Returns", autocomplete="off")
        text = st.text_area("Text", stored.text if stored else "", 320, help="A line that starts with # is a heading.")
        if st.form_submit_button(f"Save for {literal(store.name)}", key="policy-save", type="primary"):
            staff().policies.save(store.slug, title, text, replacing=stored)
            notify("Saved, and in force now.")
            st.rerun()
