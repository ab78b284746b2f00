"""The filters above the tabs. Each is kept in the page's address."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import streamlit as st

from woo_assist.errors import NotFound
from woo_assist.telemetry.events import Answerer
from woo_assist.telemetry.inventory import Inventory
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import Selection
from woo_assist.ui.session import guarded

_DAYS = {"Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90, "Last 365 days": 365}
_CUSTOM = "Choose dates"
_ANSWERERS = {"A model": Answerer.MODEL, "A command": Answerer.COMMAND, "Keyword match": Answerer.KEYWORDS}


@dataclass(frozen=True)
class View:
    """What every tab is drawn from."""

    selection: Selection
    inventory: Inventory

    def store_name(self, slug: str) -> str:
        return self.inventory.stores.get(slug, slug)


def choose_view(inventory: Inventory) -> View:
    versions = {seen.version.label: seen.version for seen in inventory.versions}
    with st.grid(6, min_column_width=150):
        period = st.selectbox("Period", [*_DAYS, _CUSTOM], index=1, key="period", bind="query-params")
        # Not "store": a bound key is shared by all pages, and the chat has a store of its own.
        every = "All but the demo" if inventory.left_out in inventory.stores else "All stores"
        store = _optional("Store", inventory.stores, "in_store", every)
        model = _optional("Model", {name: name for name in inventory.models}, "model", "All models")
        version = _optional("Version", {label: label for label in versions}, "version", "All versions")
        answerer = _optional("Answered by", {label: label for label in _ANSWERERS}, "answered_by", "Anything")
        zone = st.selectbox("Time zone", _zones(), _zones().index(_browser_zone()), key="zone", bind="query-params")
    for what, chosen, known in (
        ("store", store, inventory.stores),
        ("model", model, inventory.models),
        ("version", version, versions),
    ):
        if chosen and chosen not in known:
            raise NotFound(f"This link is for the {what} {chosen[:80]}, of which you have no turns. Clear that filter.")
    selection = Selection(
        _period(period, ZoneInfo(zone), inventory),
        store=store or None,
        model=model or None,
        version=versions.get(version),
        answerer=_ANSWERERS.get(answerer),
    )
    return View(selection, inventory)


def _optional(label: str, labels: Mapping[str, str], name: str, placeholder: str) -> str:
    """Not bound by Streamlit, which puts the label in the address and drops a filter whose label it does not find."""
    linked = st.query_params.get(name, "")
    chosen = linked if linked in labels else next((value for value in labels if labels[value] == linked), linked)
    options, key = ({chosen: chosen} if chosen else {}) | dict(labels), f"{name}:{chosen}"
    st.session_state[key] = chosen or None
    st.selectbox(
        label, options, None, options.__getitem__, key, on_change=_keep, args=(name, key), placeholder=placeholder
    )
    return chosen


@guarded
def _keep(name: str, key: str) -> None:
    if chosen := st.session_state[key]:
        st.query_params[name] = chosen
    else:
        st.query_params.pop(name, None)


def _period(choice: str, zone: ZoneInfo, inventory: Inventory) -> Period:
    if choice != _CUSTOM:
        return Period.ending_today(_DAYS[choice], zone, inventory.now)
    today = inventory.now.astimezone(zone).date()
    with st.container(horizontal=True):
        # With no default, the dates always show in the address, so a link means the same days tomorrow.
        first = st.date_input("From", None, key="from", format="YYYY-MM-DD", width=180, bind="query-params")
        last = st.date_input("To", None, key="to", format="YYYY-MM-DD", width=180, bind="query-params") or today
    return Period(first or last - timedelta(6), last, zone)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _browser_zone() -> str:
    zone = st.context.timezone
    return zone if zone and zone in _zones() else "UTC"
