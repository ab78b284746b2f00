"""What the Settings page's forms share."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from woo_assist.access.setting_changes import LABELS
from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning
from woo_assist.stores.store import Store
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import guarded, staff

WIDTH = 820


def add_number(edits: Edits, tuning: Tuning, name: str, *, empty: str | None = None) -> None:
    """With `empty`, which says what that means, the field may be cleared."""
    about, stored = Tuning.model_fields[name].description, getattr(tuning, name)
    edits.add_number(name, LABELS[name], stored, help=about, placeholder=empty)


def save_settings(changes: Changes) -> None:
    staff().admin.change_settings(**changes)


def save_options(store: Store, changes: Changes) -> None:
    staff().stores.set_options(store.slug, **changes)


def save_entries(setting: str, changes: Changes) -> None:
    """For a setting that is a table. A change to None removes the entry."""
    save_settings({setting: merged(getattr(staff().admin.settings(), setting), changes)})


def show_entry(setting: str, name: str, shown: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(shown, width="stretch")
        removal = setting, {name: None}
        st.button("Remove", key=f"remove:{setting}:{name}", on_click=guarded(save_entries), args=removal)


def merged(entries: Mapping[str, Any], changes: Changes) -> Changes:
    return {name: value for name, value in {**entries, **changes}.items() if value is not None}


def heading(title: str, about: str) -> None:
    with st.container(gap=None):
        st.markdown(f"**{title}**")
        st.caption(about)


def store_label(store: Store) -> str:
    """With the slug, which grants and the command line go by."""
    return store.slug if store.own_name == store.slug else f"{store.own_name} · {store.slug}"


def typed_twice(password: str, again: str) -> str:
    if password != again:
        raise InvalidInput("The two passwords differ. Type the same one in both fields.")
    return password
