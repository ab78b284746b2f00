"""Editing saved replies, for all stores or for one, beside a preview."""

from dataclasses import replace
from functools import partial
from typing import get_args

import streamlit as st

from woo_assist.errors import InvalidInput
from woo_assist.lookup.reply_values import Situation
from woo_assist.stores.store import Store
from woo_assist.tickets.replies import EXAMPLE, PLACEHOLDERS, SavedReply, checked
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.edits import Edits
from woo_assist.ui.session import notify, staff
from woo_assist.ui.settings.forms import save_options
from woo_assist.ui.text import literal
from woo_assist.ui.text_areas import enable_text_area_scripts

_LEVELS = {"shipped": "As shipped", "team": "The team's", "store": "This store's"}
_NEW = SavedReply("", "Hello {first_name},\n\n\n\n{sign_off}")


def show_replies(store: Store | None) -> None:
    slug = store.slug if store else ""
    if store:
        _sign_off(store)
    with st.container(horizontal=True, vertical_alignment="center"):
        where = "this store only" if store else "every store that has no reply of that name"
        st.caption(f"The reply that fits an order is ready on its card. What you save here holds for {where}.")
        if st.button("Add a reply", key="reply-add", icon=":material/add:"):
            _edit(None, store)
    with st.container(gap="xxsmall"):
        for reply in staff().replies.list(slug):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                colour = "gray" if reply.level == "shipped" else "violet"
                st.markdown(f"{literal(reply.name)} &nbsp;:{colour}-badge[{_LEVELS[reply.level]}]", width="stretch")
                if st.button("Edit", key=f"reply-edit-{reply.name}", icon=":material/edit:", type="tertiary"):
                    _edit(reply, store)


def _sign_off(store: Store) -> None:
    edits, stored = Edits(f"sign-off-{store.slug}"), store.options.sign_off
    with st.form("sign-off"):
        edits.add(
            st.text_area, "sign_off", "Sign-off", stored, height=68, placeholder=f"Kind regards,\n{store.own_name}"
        )
        edits.save_button(partial(save_options, store))


@dialog("Saved reply", width="large")
def _edit(stored: SavedReply | None, store: Store | None) -> None:
    key = field_key("reply")
    start, slug = stored or _NEW, store.slug if store else ""
    situations = [None, *get_args(Situation)]
    with st.container(horizontal=True):
        name = st.text_input("Name", start.name, key=f"{key}-name", autocomplete="off")
        situation = st.selectbox(
            "Offered first for", situations, situations.index(start.situation), _situation_label, key=f"{key}-for"
        )
        about = "A code, such as de or pt-BR. Dates are written in it."
        language = st.text_input("Language", start.language, key=f"{key}-language", help=about, width=120)
    left, right = st.columns(2)
    with left.container(key=f"live-{key}"):
        text = st.text_area("Text", start.text, 320, key=f"{key}-text")
    reply = SavedReply(name, text, situation, language)
    with right:
        _preview(reply, store)
    with st.expander("Placeholders", type="compact"):
        st.caption(
            "A placeholder that ends in a question mark, such as {shipped_date?}, drops its line if it is empty."
        )
        st.table({f"`{{{name}}}`": literal(about) for name, about in PLACEHOLDERS.items()}, border="horizontal")
    enable_text_area_scripts()
    with st.container(horizontal=True):
        if st.button(f"Save for {literal(store.name) if store else 'all stores'}", key="reply-save", type="primary"):
            staff().replies.save(reply, slug, replacing=stored)
            notify("Saved, and in force now.")
            st.rerun()
        is_own = stored is not None and stored.level == ("store" if store else "team")
        about = "If it stands in for a shipped reply or the team's, that one holds again."
        if is_own and st.button("Remove", key="reply-remove", help=about):
            staff().replies.remove(start.name, slug)
            notify("Removed.")
            st.rerun()


def _preview(reply: SavedReply, store: Store | None) -> None:
    st.caption("Preview, with an invented order")
    try:
        filled = checked(replace(reply, name="Preview")).filled(EXAMPLE, store)
    except InvalidInput as problem:
        st.warning(literal(str(problem)))
    else:
        st.container(border=True, key="reply-preview").text(filled)


def _situation_label(situation: Situation | None) -> str:
    return situation.replace("_", " ").capitalize() if situation else "Nothing: staff choose it"
