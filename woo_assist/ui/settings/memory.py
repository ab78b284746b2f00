"""What a model remembers of a conversation, and how long the console keeps things."""

import streamlit as st

from woo_assist.access.setting_changes import LABELS
from woo_assist.ui.edits import Edits
from woo_assist.ui.session import guarded, staff
from woo_assist.ui.settings.forms import WIDTH, add_number, heading, save_settings


@guarded
def show_memory() -> None:
    tuning = staff().admin.settings()
    edits = Edits("memory")
    with st.form("memory", width=WIDTH):
        heading("Memory", "A model sees the latest messages. A summary can carry the older ones, for one more call.")
        edits.add(st.toggle, "summaries", LABELS["summaries"], tuning.summaries)
        for column, name in zip(st.columns(2), ("history_messages", "summary_threshold"), strict=True):
            with column:
                add_number(edits, tuning, name)
        edits.save_button(save_settings)

    edits = Edits("retention")
    with st.form("retention", width=WIDTH):
        heading(
            "Retention",
            "Older conversations and telemetry are deleted for good, within the hour. Older tickets and proposals lose "
            "their customers' details. The audit log always keeps who did what, and when.",
        )
        for column, name in zip(st.columns(2), ("transcript_retention_days", "event_retention_days"), strict=True):
            with column:
                add_number(edits, tuning, name, empty="Keep everything")
        edits.save_button(save_settings)
