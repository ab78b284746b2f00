"""What the Settings page's forms share."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from woo_assist.access.setting_changes import LABELS
from woo_assist.errors import InvalidInput
from woo_assist.settings.tuning import Tuning
from woo_assist.stores.store import Store
from woo_assist.ui.session import guarded, notify, staff

WIDTH = 820
Changes = dict[str, Any]


class Edits:
    """Saves only the fields that this admin changed, so that a form left open cannot undo a colleague's change."""

    def __init__(self, form: str) -> None:
        self._form = form
        self._drawn: dict[str, tuple[str, object]] = {}

    def key(self, name: str, stored: object) -> str:
        """The key of a widget that starts at `stored`. It changes with that value, which resets the widget."""
        key = f"{self._form}:{name}:{stored}"
        self._drawn[name] = key, stored
        return key

    def number(self, tuning: Tuning, name: str, *, empty: str | None = None) -> None:
        """With `empty`, which says what that means, the field may be cleared."""
        stored = getattr(tuning, name)
        key, about = self.key(name, stored), Tuning.model_fields[name].description
        # Streamlit lets a number be cleared only if its default is None.
        if empty:
            st.session_state.setdefault(key, stored)
        st.number_input(LABELS[name], value=None if empty else stored, step=1, key=key, help=about, placeholder=empty)

    def save_button(self, save: Callable[[Changes], object]) -> None:
        st.form_submit_button("Save", key=f"{self._form}:save", type="primary", on_click=self._save, args=(save,))

    @guarded
    def _save(self, save: Callable[[Changes], object]) -> None:
        typed = {name: st.session_state[key] for name, (key, _) in self._drawn.items()}
        changes = {name: value for name, value in typed.items() if value != self._drawn[name][1]}
        if changes:
            save(changes)
        notify("Saved, and in force now." if changes else "Nothing was changed.")


def save_settings(changes: Changes) -> None:
    staff().admin.change_settings(**changes)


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
    """With the slug, since two stores may share a name."""
    return store.slug if store.name == store.slug else f"{store.name} · {store.slug}"


def typed_twice(password: str, again: str) -> str:
    if password != again:
        raise InvalidInput("The two passwords differ. Type the same one in both fields.")
    return password
