"""The kill switch, the local switch, and pausing writes."""

import streamlit as st

from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.forms import WIDTH, heading, save_settings, store_label
from woo_assist.ui.text import literal

_STORE_TO_PAUSE = "store-to-pause"


@guarded
def show_switches() -> None:
    switches = staff().banner.switches()
    with st.container(border=True, width=WIDTH):
        heading("Models", "The kill switch stops every use of a model at once, running turns too. Commands go on.")
        on = not switches.killed
        _switch(
            "models_enabled", on, ":green-badge[On]" if on else ":red-badge[Off]", "Switch off" if on else "Switch on"
        )
        local = "**off**, so this server uses no model" if switches.locally_off else "on"
        st.caption(f"This server's local switch is {local}. It is set by `WOO_ASSIST_ENABLED` when the server starts.")
    with st.container(border=True, width=WIDTH):
        heading("Writes to all stores", "A pause stops changes from being applied. Reading and proposing go on.")
        paused = switches.writes_paused
        state = ":orange-badge[Paused]" if paused else ":green-badge[Allowed]"
        _switch("writes_paused", paused, state, "Resume all writes" if paused else "Pause all writes")
    with st.container(border=True, width=WIDTH):
        heading("Writes to one store", "Pause a single store, such as while it is being moved or restored.")
        _store_pauses()


def _switch(setting: str, now: bool, state: str, action: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(state, width="content")
        # Keyed by direction, so that a click in a tab that is out of date cannot flip it back.
        st.button(action, key=f"{setting}:{not now}", on_click=guarded(save_settings), args=({setting: not now},))


def _store_pauses() -> None:
    stores = staff().stores.list()
    for store in stores:
        if store.options.writes_paused:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f":orange-badge[Paused] {literal(store_label(store))}", width="stretch")
                st.button("Resume", key=f"resume:{store.slug}", on_click=_pause, args=(store.slug, False))
    if labels := {store.slug: store_label(store) for store in stores if not store.options.writes_paused}:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            slug = st.selectbox(
                "Store", labels, None, labels.__getitem__, key=_STORE_TO_PAUSE, placeholder="Choose a store"
            )
            st.button("Pause", key=f"pause:{slug}", disabled=slug is None, on_click=_pause, args=(slug, True))


@guarded
def _pause(slug: str, paused: bool) -> None:
    staff().stores.set_options(slug, writes_paused=paused)
    st.session_state[_STORE_TO_PAUSE] = None
