"""The audit log: search, filters and export."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial
from math import ceil

import streamlit as st

from woo_assist.access.audit_log import PAGE_SIZE, AuditChoices, AuditEntry, AuditFilter
from woo_assist.csv_text import MAX_ROWS, TOO_MANY_ROWS
from woo_assist.tools.catalog import WRITES
from woo_assist.ui.paging import steady_page
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.viewer_time import viewer_zone
from woo_assist.ui.text import literal

_ROWS_IN_VIEW = 11
_NAMING_TOOLS = ("setting.changed", "store.options_changed")


@guarded
def show_audit_log() -> None:
    admin = staff().admin
    choices = admin.audit_choices()
    wanted = _filters(choices)
    # Keyed by the filter, so that a new search starts on its first page.
    page_key = f"audit-page:{wanted}"
    number, newest = steady_page(page_key, choices.newest)
    page = admin.audit_page(replace(wanted, up_to=newest), number)
    if not page.total:
        st.info("Nothing is recorded yet." if wanted == AuditFilter() else "No entry matches these filters.")
        return
    st.dataframe(
        [_row(entry) for entry in page.entries],
        hide_index=True,
        height="content" if len(page.entries) <= _ROWS_IN_VIEW else "auto",
        column_config={"Detail": st.column_config.TextColumn(width="large")},
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        count = f"{page.total:,} entr{'y' if page.total == 1 else 'ies'}"
        st.caption(literal(f"{count}, newest first. Times are in your zone, {viewer_zone()}."))
        if page.total > PAGE_SIZE:
            st.pagination(ceil(page.total / PAGE_SIZE), key=page_key)
        if page.total > MAX_ROWS:
            st.caption(TOO_MANY_ROWS)
            return
        export = partial(admin.audit_csv, wanted)
        st.download_button(
            "Export CSV", export, "audit-log.csv", "text/csv", on_click="ignore", icon=":material/download:"
        )


def _filters(choices: AuditChoices) -> AuditFilter:
    search, who, what, where, when = st.columns([3, 2, 2, 2, 2.4])
    words = search.text_input("Search", key="audit-words", placeholder="An order number, a name, any word")
    actor = who.selectbox("Who", choices.actors, None, key="audit-actor", placeholder="Anyone")
    action = what.selectbox("What", choices.actions, None, _in_words, key="audit-action", placeholder="Anything")
    store = where.selectbox("Store", choices.stores, None, key="audit-store", placeholder="Any store")
    days = when.date_input("Days", [], key="audit-days", format="YYYY-MM-DD")
    starts = [datetime.combine(day, time(), viewer_zone()) for day in days]
    since, before = (starts[0], starts[-1] + timedelta(days=1)) if starts else (None, None)
    return AuditFilter(words.strip(), actor, action, store, since, before)


def _row(entry: AuditEntry) -> dict[str, str]:
    return {
        "When": f"{entry.at.astimezone(viewer_zone()):%Y-%m-%d %H:%M:%S %Z}",
        "Who": entry.actor,
        "What": _in_words(entry.action),
        "Store": entry.store or "",
        "Subject": entry.subject,
        "Detail": _with_titles(entry.detail) if entry.action in _NAMING_TOOLS else entry.detail,
    }


def _in_words(action: str) -> str:
    return action.replace("sign_in", "sign-in").replace(".", " ").replace("_", " ").capitalize()


def _with_titles(detail: str) -> str:
    titles = {write.tool: write.title for write in WRITES}
    return re.sub(r"[\w/]+(?=:)", lambda name: titles.get(name[0], name[0]), detail)
