"""The filters above the tabs. Each is kept in the page's address."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import streamlit as st

from woo_assist.telemetry.events import Answerer
from woo_assist.telemetry.inventory import Inventory
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import Selection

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
    stores = {name: slug for slug, name in inventory.stores.items()}
    versions = {seen.version.label: seen.version for seen in inventory.versions}
    with st.grid(6, min_column_width=150):
        period = st.selectbox("Period", [*_DAYS, _CUSTOM], index=1, key="period", bind="query-params")
        # Not "store": a bound key is shared by all pages, and the chat has a store of its own.
        store = _optional("Store", list(stores), "in_store", "All stores")
        model = _optional("Model", list(inventory.models), "model", "All models")
        version = _optional("Version", list(versions), "version", "All versions")
        answerer = _optional("Answered by", list(_ANSWERERS), "answered_by", "Anything")
        zone = st.selectbox("Time zone", _zones(), _zones().index(_browser_zone()), key="zone", bind="query-params")
    selection = Selection(
        _period(period, ZoneInfo(zone), inventory),
        store=stores.get(store),
        model=model or None,
        version=versions.get(version),
        answerer=_ANSWERERS.get(answerer),
    )
    return View(selection, inventory)


def _optional(label: str, options: list[str], key: str, placeholder: str) -> str:
    return st.selectbox(label, options, index=None, key=key, placeholder=placeholder, bind="query-params") or ""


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
