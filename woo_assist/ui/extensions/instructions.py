"""A store's own guidance for the assistant."""

import streamlit as st

from woo_assist.extensions.names import names_used
from woo_assist.stores.store import MAX_INSTRUCTIONS, Store
from woo_assist.ui.edits import Changes, Edits
from woo_assist.ui.session import staff
from woo_assist.ui.text import literal

_EXAMPLE = "Returns are free for 30 days. For a late parcel, offer 100 loyalty points with add_points."


def show_instructions(store: Store) -> None:
    def save(changes: Changes) -> str:
        staff().stores.set_options(store.slug, instructions=changes["text"].strip())
        return "Saved, and in force from the next message."

    edits = Edits(f"instructions:{store.slug}")
    with st.form(f"instructions:{store.slug}"):
        edits.add(
            st.text_area,
            "text",
            "What the assistant should know about this store",
            store.options.instructions,
            height=220,
            placeholder=_EXAMPLE,
        )
        st.caption(
            f"Its returns policy, its tone, which tool to use for what: up to {MAX_INSTRUCTIONS:,} characters, sent to "
            "the model with every message. Instructions cannot allow what the console forbids."
        )
        edits.save_button(save)
    _tool_names(store)


def _tool_names(store: Store) -> None:
    tools = staff().tools.list(store.slug).discovered
    if on := [tool for tool in tools if tool.enabled]:
        shorts = [tool.short_name for tool in on]
        names = [tool.short_name if shorts.count(tool.short_name) == 1 else tool.name for tool in on]
        st.caption(literal(f"Plugin tools that you can name: {', '.join(names)}."))
    usable = {tool.short_name for tool in tools if tool.enabled}
    if off := [
        tool.name
        for tool in tools
        if tool.short_name not in usable and names_used(store.options.instructions, tool.name)
    ]:
        st.warning(literal(f"These are named above, but are off: {', '.join(off)}."), icon=":material/warning:")
