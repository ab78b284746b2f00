"""A store's rules, by which its tickets are answered."""

import streamlit as st

from woo_assist.stores.rules import StoreRules, title_of, type_of
from woo_assist.stores.store import Store
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import staff

_CHOICES = {"": "Not set", "yes": "Yes", "no": "No"}


def show_store_rules(store: Store | None) -> None:
    if store is None:
        st.info("Connect a store first.")
        return

    def save(changes: Changes) -> None:
        staff().stores.set_rules(store.slug, changes)

    edits, rules = Edits(f"rules-{store.slug}"), store.options.rules
    with st.form(f"rules-{store.slug}"):
        st.caption(
            "Tickets are answered by these. A rule that is not set is never guessed: the reply leaves out its "
            "sentence, or has a gap for staff to fill."
        )
        for kind in (int, bool, str):
            with st.grid(2, min_column_width=280):
                for name in (name for name in StoreRules.model_fields if type_of(name) is kind):
                    _add_field(edits, name, getattr(rules, name))
        edits.save_button(save)


def _add_field(edits: Edits, name: str, stored: object) -> None:
    label, about, kind = title_of(name), StoreRules.model_fields[name].description, type_of(name)
    if kind is bool:
        chosen = "" if stored is None else "yes" if stored else "no"
        edits.add(
            st.radio, name, label, chosen, options=_CHOICES, format_func=_CHOICES.get, horizontal=True, help=about
        )
    else:
        widget = st.text_input if kind is int else st.text_area
        edits.add(widget, name, label, "" if stored is None else str(stored), help=about, placeholder="Not set")
