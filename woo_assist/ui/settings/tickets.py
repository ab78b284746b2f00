"""The Tickets tab: saved replies, each store's rules and policies, and the helpdesk's links."""

from functools import partial

import streamlit as st

from woo_assist.settings.tuning import Tuning
from woo_assist.stores.store import Store
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.forms import WIDTH, heading, save_options, save_settings, store_label
from woo_assist.ui.settings.helpdesk_tokens import show_helpdesk_tokens
from woo_assist.ui.settings.replies import show_replies
from woo_assist.ui.settings.store_policies import show_store_policies
from woo_assist.ui.settings.store_rules import show_store_rules
from woo_assist.ui.text import literal

_LINK_EXAMPLE = "https://acme.zendesk.com/agent/tickets/{ticket}"


@guarded
def show_tickets() -> None:
    stores = {store.slug: store for store in staff().stores.list()}
    parts = {
        "Saved replies": show_replies,
        "Store rules": show_store_rules,
        "Store policies": show_store_policies,
        "Helpdesk": _show_helpdesk,
    }
    with st.container(horizontal=True, vertical_alignment="center", width=WIDTH):
        part = st.segmented_control(
            "Part", parts, default="Saved replies", required=True, key="tickets-part", label_visibility="collapsed"
        )
        needs_store = parts[part] in (show_store_rules, show_store_policies)
        slug = st.selectbox(
            "Store",
            [*stores] if needs_store else ["", *stores],
            format_func=lambda slug: store_label(stores[slug]) if slug else "All stores",
            key=f"tickets-store-{needs_store}",
            label_visibility="collapsed",
        )
    with st.container(width=WIDTH):
        parts[part](stores.get(slug or ""))


def _show_helpdesk(store: Store | None) -> None:
    tuning = staff().admin.settings()
    edits = Edits(f"helpdesk-{store.slug if store else ''}")
    link = store.options.ticket_link if store else tuning.ticket_link
    with st.form("helpdesk"):
        heading("Back to the helpdesk", "With this, a ticket's reference in a conversation or a proposal is a link.")
        edits.add(
            st.text_input,
            "ticket_link",
            "A ticket's address, with {ticket} for its reference",
            link,
            placeholder=(store and tuning.ticket_link) or _LINK_EXAMPLE,
        )
        if store:
            edits.save_button(partial(save_options, store))
        else:
            own = "\n".join(tuning.own_addresses)
            about = Tuning.model_fields["own_addresses"].description
            edits.add(
                st.text_area,
                "own_addresses",
                "The team's own email addresses",
                own,
                placeholder="help@example.com\n@example.com",
            )
            st.caption(literal(about or ""))
            edits.save_button(_save)
    heading("From the helpdesk", "Add a link like this to your helpdesk, with its placeholders for the capitals.")
    only = f"&store={store.slug}" if store else ""
    home = (st.context.url or "").rpartition("/settings")[0]
    st.code(f"{home}/open?email=EMAIL&order=ORDER&ticket=TICKET{only}", language=None, wrap_lines=True)
    show_helpdesk_tokens(home)


def _save(changes: Changes) -> None:
    if "own_addresses" in changes:
        changes["own_addresses"] = changes["own_addresses"].replace(",", " ").replace(";", " ").split()
    save_settings(changes)
