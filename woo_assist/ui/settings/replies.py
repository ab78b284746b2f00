"""Editing the reply's paragraphs and the saved replies, for all stores or for one, beside a preview."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

import streamlit as st

from woo_assist.errors import InvalidInput
from woo_assist.stores.store import Store
from woo_assist.tickets.wording import (
    PLACEHOLDERS,
    SavedReply,
    Situation,
    as_shipped,
    checked,
    preview,
    shipped_paragraphs,
)
from woo_assist.ui.dialogs import dialog, field_key
from woo_assist.ui.edits import Edits
from woo_assist.ui.session import notify, staff
from woo_assist.ui.settings.forms import heading, save_options
from woo_assist.ui.text import literal
from woo_assist.ui.text_areas import enable_text_area_scripts

_LEVELS = {"shipped": "As shipped", "team": "The team's", "store": "This store's"}
_NEW = SavedReply("", "Hello {first_name},\n\n\n\n{sign_off}")


def show_replies(store: Store | None) -> None:
    slug = store.slug if store else ""
    where = "this store only" if store else "every store that has none of its own"
    if store:
        _sign_off(store)
    heading("Paragraphs", f"A reply is built from these. Your wording is used for {where}.")
    paragraphs = staff().replies.paragraphs(slug)
    groups = list(dict.fromkeys(map(_group, paragraphs)))
    group = st.selectbox("Paragraphs about", groups, key="paragraph-group", width=240, label_visibility="collapsed")
    _show_rows([each for each in paragraphs if _group(each) == group], store)
    heading(
        "Saved replies",
        "Whole letters, which staff can choose. One that is offered for a situation takes the place of a reply that is "
        "about that alone.",
    )
    _show_rows(staff().replies.list(slug), store)
    if st.button("Add a reply", key="reply-add", icon=":material/add:"):
        _edit(None, store)


def _group(paragraph: SavedReply) -> str:
    return shipped_paragraphs()[paragraph.paragraph].group


def _show_rows(replies: Sequence[SavedReply], store: Store | None) -> None:
    with st.container(gap="xxsmall"):
        for reply in replies:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                colour = "gray" if reply.level == "shipped" else "violet"
                st.markdown(f"{literal(reply.name)} &nbsp;:{colour}-badge[{_LEVELS[reply.level]}]", width="stretch")
                key = f"paragraph-edit-{reply.paragraph}" if reply.paragraph else f"reply-edit-{reply.name}"
                if st.button("Edit", key=key, icon=":material/edit:", type="tertiary"):
                    _edit(reply, store)


def _sign_off(store: Store) -> None:
    edits, stored = Edits(f"sign-off-{store.slug}"), store.options.sign_off
    with st.form("sign-off"):
        edits.add(
            st.text_area, "sign_off", "Sign-off", stored, height=68, placeholder=f"Kind regards,\n{store.own_name}"
        )
        edits.save_button(partial(save_options, store))


@dialog("Reply wording", width="large")
def _edit(stored: SavedReply | None, store: Store | None) -> None:
    key = field_key("reply")
    start, slug = stored or _NEW, store.slug if store else ""
    situations = [None, *get_args(Situation)]
    with st.container(horizontal=True):
        name = st.text_input("Name", start.name, key=f"{key}-name", autocomplete="off", disabled=bool(start.paragraph))
        situation = (
            None
            if start.paragraph
            else st.selectbox(
                "Offered first for", situations, situations.index(start.situation), _situation_label, key=f"{key}-for"
            )
        )
        about = "A code, such as de or pt-BR. Dates are written in it."
        language = st.text_input("Language", start.language, key=f"{key}-language", help=about, width=120)
    left, right = st.columns(2)
    with left.container(key=f"live-{key}"):
        text = st.text_area("Text", start.text, 320, key=f"{key}-text")
    reply = SavedReply(name, text, situation, language, paragraph=start.paragraph)
    with right:
        _preview(reply, store)
    with st.expander("Placeholders", type="compact"):
        st.caption(
            "A placeholder that ends in a question mark, such as {shipped_date?}, drops its line if it is empty."
        )
        own = as_shipped(start.paragraph).placeholders if start.paragraph else []
        meanings = dict.fromkeys(own, "Filled in for this paragraph") | {name: x[0] for name, x in PLACEHOLDERS.items()}
        st.table({f"`{{{name}}}`": literal(about) for name, about in meanings.items()}, border="horizontal")
    enable_text_area_scripts()
    with st.container(horizontal=True):
        if st.button(f"Save for {literal(store.name) if store else 'all stores'}", key="reply-save", type="primary"):
            staff().replies.save(reply, slug, replacing=stored)
            notify("Saved, and in force now.")
            st.rerun()
        is_own = stored is not None and stored.level == ("store" if store else "team")
        about = "If it replaced the built-in wording or the team's, that wording is used again."
        if is_own and st.button("Remove", key="reply-remove", help=about):
            staff().replies.remove(start.name, slug, paragraph=start.paragraph)
            notify("Removed.")
            st.rerun()


def _preview(reply: SavedReply, store: Store | None) -> None:
    st.caption("Preview, with an invented order")
    try:
        filled = preview(checked(replace(reply, name="Preview")), store)
    except InvalidInput as problem:
        st.warning(literal(str(problem)))
    else:
        st.container(border=True, key="reply-preview").text(filled)


def _situation_label(situation: Situation | None) -> str:
    return situation.replace("_", " ").capitalize() if situation else "Nothing: staff choose it"
