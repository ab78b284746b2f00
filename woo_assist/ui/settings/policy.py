"""Which writes go straight through, need review or are off, and how long a proposal waits."""

from functools import partial

import streamlit as st

from woo_assist.settings.tuning import Tuning, WriteRule
from woo_assist.stores.store import Store
from woo_assist.tools.catalog import WRITES, write_rule
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.forms import (
    WIDTH,
    add_number,
    heading,
    merged,
    save_entries,
    save_settings,
    store_label,
)
from woo_assist.ui.text import literal

_RULES: dict[str, str] = {
    WriteRule.STRAIGHT_THROUGH: "Straight through",
    WriteRule.REVIEW: "Review",
    WriteRule.OFF: "Off",
}
# No store can have this slug.
_TEAM = "(team)"
_MEANING = (
    "Straight through: the change is applied once the requester confirms it. Review: an approver must also agree. "
    "Off: it cannot be proposed."
)


@guarded
def show_policy() -> None:
    tuning = staff().admin.settings()
    stores = {store.slug: store for store in staff().stores.list()}
    labels = {_TEAM: "The whole team"} | {slug: store_label(store) for slug, store in stores.items()}
    scope = st.selectbox("Policy for", labels, format_func=labels.__getitem__, key="policy-scope", width=400)
    if scope in stores:
        _store_policy(stores[scope], tuning)
        return
    _team_rules(tuning, [store for store in stores.values() if store.options.write_rules or store.options.two_person])
    _time_limits(tuning)


def _team_rules(tuning: Tuning, differing: list[Store]) -> None:
    edits = Edits("team-rules")
    with st.form("team-rules", width=WIDTH):
        heading("Each kind of write", _MEANING)
        with st.container(gap="xsmall"):
            for write in WRITES:
                _rule(edits, write.tool, write.title, _RULES, write_rule(write.tool, tuning.write_rules))
        if differing:
            st.caption(literal(f"Stores with a policy of their own: {', '.join(store.name for store in differing)}."))
        edits.save_button(partial(save_entries, "write_rules"))


def _store_policy(store: Store, tuning: Tuning) -> None:
    edits = Edits(f"rules-of-{store.slug}")
    with st.form(f"rules-of-{store.slug}", width=WIDTH):
        edits.add(
            st.toggle,
            "two_person",
            "Two people: every change is reviewed, by someone other than who asked",
            store.options.two_person,
            help="Also for straight-through changes. Without this, an approver's own confirmation is the review.",
        )
        edits.add(
            st.toggle,
            "order_notes",
            "Leave a private note on each order that is changed",
            store.options.order_notes,
            help="It begins [Woo Assist], and says what changed, who asked, who approved and the ticket.",
        )
        heading("Each kind of write", _MEANING)
        with st.container(gap="xsmall"):
            for tool, name in _writes_of(store).items():
                choices = {_TEAM: "As the team"} | _RULES
                aside = f":gray[:small[· team: {_RULES[write_rule(tool, tuning.write_rules)].lower()}]]"
                _rule(edits, tool, name, choices, store.options.write_rules.get(tool, _TEAM), aside)
        edits.save_button(partial(_save_store_policy, store.slug))


def _writes_of(store: Store) -> dict[str, str]:
    plugins = [tool for tool in staff().tools.list(store.slug).discovered if tool.enabled and not tool.is_safe]
    titles = {tool.name: literal(f"{tool.title} ({tool.name.partition('/')[0]})") for tool in plugins}
    return {write.tool: write.title for write in WRITES} | titles


def _rule(edits: Edits, tool: str, title: str, choices: dict[str, str], stored: str, aside: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute", gap="xxsmall"):
        st.markdown(f"{title} {aside}", width=340)
        edits.add(
            st.segmented_control,
            tool,
            title,
            stored,
            options=choices,
            required=True,
            format_func=choices.__getitem__,
            label_visibility="collapsed",
        )


def _save_store_policy(slug: str, changes: Changes) -> None:
    options = {name: value for name, value in changes.items() if name in ("two_person", "order_notes")}
    rules = {tool: None if rule == _TEAM else rule for tool, rule in changes.items() if tool not in options}
    stores = staff().stores
    stores.set_options(slug, write_rules=merged(stores.get(slug).options.write_rules, rules), **options)


def _time_limits(tuning: Tuning) -> None:
    edits = Edits("time-limits")
    with st.form("time-limits", width=WIDTH):
        heading("Time limits", "A proposal that nobody decides in time expires, and changes nothing.")
        for column, name in zip(st.columns(2), ("confirm_minutes", "review_hours"), strict=True):
            with column:
                add_number(edits, tuning, name)
        edits.save_button(save_settings)
