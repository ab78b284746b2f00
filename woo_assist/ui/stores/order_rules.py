"""How long a store's orders may wait, and what its custom statuses mean."""

import streamlit as st

from woo_assist.shop.status import is_custom
from woo_assist.stores.store import Store
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import staff
from woo_assist.ui.text import literal

_MEANINGS = {"": "Nothing", "paid": "Paid, not shipped", "shipped": "Shipped", "closed": "Closed"}


def show_order_rules(store: Store) -> None:
    _show_limits(store)
    _show_meanings(store)


def _show_limits(store: Store) -> None:
    def save(changes: Changes) -> None:
        staff().stores.set_options(store.slug, **changes)
        staff().attention.refresh(store.slug, asked=True)

    edits = Edits(f"limits:{store.slug}")
    with st.form(f"limits:{store.slug}"):
        st.caption("An order that waits for longer is listed on the Attention page.")
        with st.grid(2, min_column_width=200):
            for name, label in (("unshipped_days", "Business days to ship"), ("unpaid_days", "Days to pay")):
                edits.add_number(name, label, getattr(store.options, name))
        edits.save_button(save)


def _show_meanings(store: Store) -> None:
    def save(changes: Changes) -> None:
        meanings = store.options.status_meanings | changes
        staff().stores.set_options(store.slug, status_meanings={slug: one for slug, one in meanings.items() if one})

    names = store.profile.statuses if store.profile else {}
    custom = {slug: name for slug, name in names.items() if is_custom(slug)}
    if not custom:
        st.info("The last check found no custom order status. After adding one, press **Check now**.")
        return
    edits = Edits(f"statuses:{store.slug}")
    with st.form(f"statuses:{store.slug}"):
        st.caption(
            "The console does not guess from a status's name. Choose what each one means, and order cards will show it."
        )
        for slug, name in custom.items():
            meaning = store.options.status_meanings.get(slug, "")
            edits.add(
                st.radio, slug, literal(name), meaning, options=_MEANINGS, format_func=_MEANINGS.get, horizontal=True
            )
        edits.save_button(save)
