"""What the last connection check found."""

import streamlit as st

from woo_assist.stores.report import profile_facts
from woo_assist.stores.store import Store
from woo_assist.ui.session import staff
from woo_assist.ui.stores.parts import with_fix
from woo_assist.ui.text import literal
from woo_assist.woo.setup import Gateway, Setup
from woo_assist.woo.store_time import moment_text

_GATEWAY_FEATURES = {
    "refunds": "refunds",
    "subscription_cancellation": "cancels subscriptions",
    "subscription_suspension": "pauses them",
    "subscription_date_changes": "moves their dates",
}


def show_last_check(store: Store) -> None:
    report = staff().stores.details(store.slug).report
    facts = dict(report.facts()) if report else {}
    is_older = not facts
    if is_older and store.profile:
        facts = dict(profile_facts(store.profile))
    analytics = facts.pop("Analytics", None)
    with st.grid(4, min_column_width=150):
        for label, value in facts.items():
            _fact(label, value)
    if analytics:
        _fact("Analytics", analytics)
    if store.profile and store.profile.setup:
        _show_setup(store.profile.setup)
    for warning in report.warnings if report else ():
        st.warning(with_fix(warning), icon=":material/warning:")
    if store.checked_at:
        when = f"Last checked {moment_text(store.checked_at.astimezone(store.zone))}, store time."
        st.caption(f"{when} These details are from an earlier check." if is_older and report else when)


def _show_setup(setup: Setup) -> None:
    with st.grid(2, min_column_width=260):
        _fact("Payment gateways", "\n".join(_gateway(each) for each in setup.gateways if each.enabled) or "None found")
        _fact("Active plugins", "\n".join(f"{each.name} {each.version}" for each in setup.plugins) or "None found")


def _gateway(gateway: Gateway) -> str:
    can = [words for feature, words in _GATEWAY_FEATURES.items() if feature in gateway.method_supports]
    return f"{gateway.title or gateway.id}: {', '.join(can) or 'no refunds'}"


def _fact(label: str, value: str) -> None:
    with st.container(border=True, gap=None):
        st.caption(label)
        st.markdown(literal(value))
