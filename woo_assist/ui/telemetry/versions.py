"""The pin check, and the versions that turns have come from."""

import streamlit as st

from woo_assist.telemetry.inventory import Inventory
from woo_assist.ui.session import staff
from woo_assist.ui.telemetry.filters import View
from woo_assist.ui.telemetry.words import word
from woo_assist.ui.text import literal


def show_version_alerts(inventory: Inventory) -> None:
    """Above everything else, and only when something is wrong."""
    if inventory.installed != inventory.running:
        st.warning(
            f"**This server needs a restart.** The prompt or the pins have changed since it started. Its turns are "
            f"stamped {literal(inventory.running.label)} until then, and {literal(inventory.installed.label)} after.",
            icon=":material/restart_alt:",
        )
    if problems := staff().telemetry.pin_problems():
        with st.expander(":red[**The pin check fails.**] See what differs", icon=":material/error:"):
            for problem in problems:
                st.text(problem.message)
                if problem.diff:
                    st.code(
                        problem.diff,
                        language="diff",
                        wrap_lines=True,
                        height=240 if problem.diff.count("\n") > 12 else "content",
                    )
    for seen in inventory.strays:
        st.warning(
            f"**Turns came from an {seen.state} version in the last day:** {literal(seen.version.label)}. "
            f"This server runs {literal(inventory.running.label)}. Check that every replica was upgraded.",
            icon=":material/difference:",
        )


def show_versions(view: View) -> None:
    inventory, zone = view.inventory, view.selection.period.zone
    running = literal(inventory.running.label)
    if inventory.installed != inventory.running:
        st.info(f"This server runs {running} until it is restarted.", icon=":material/restart_alt:")
    elif staff().telemetry.pin_problems():
        st.error(f"This server runs {running}, which does not match the pins.", icon=":material/error:")
    else:
        st.success(f"The prompt and the tool catalog match their pins: {running}.", icon=":material/verified:")
    rows = [
        {
            "State": word(seen.state),
            "Prompt": seen.version.prompt,
            "Tool catalog": seen.version.catalog,
            "Completion stack": seen.version.stack,
            "Turns": seen.turns,
            "First turn": f"{seen.first_at.astimezone(zone):%Y-%m-%d %H:%M %Z}",
            "Last turn": f"{seen.last_at.astimezone(zone):%Y-%m-%d %H:%M %Z}",
        }
        for seen in inventory.versions
    ]
    if rows:
        st.dataframe(rows, hide_index=True, alt="Versions that turns have come from")
        st.caption("All turns on record, whatever the filters. An unknown version is not among this server's pins.")
