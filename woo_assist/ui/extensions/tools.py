"""The tools that a store's plugins and MCP servers offer, for an admin to review and turn on."""

import streamlit as st

from woo_assist.extensions.inventory import WORDPRESS, ToolState
from woo_assist.extensions.views import SourceView, ToolListing, ToolView
from woo_assist.stores.store import Store
from woo_assist.ui.extensions.servers import show_add_server, show_server_actions
from woo_assist.ui.session import guarded, notify, staff
from woo_assist.ui.text import literal
from woo_assist.woo.store_time import zoned_text

_BADGES = {
    ToolState.ON: ":green-badge[On]",
    ToolState.OFF: ":gray-badge[Off]",
    ToolState.CHANGED: ":orange-badge[Changed: review again]",
    ToolState.GONE: ":gray-badge[No longer offered]",
}


def show_plugin_tools(store: Store) -> None:
    listing = staff().tools.list(store.slug)
    with st.container(horizontal=True, vertical_alignment="center"):
        total = st.container()
        is_asked = st.button("Look again", key=f"tools:look:{store.slug}", icon=":material/refresh:")
    asked_at = listing.sources[0].checked_at
    # A change of address or credentials comes with a check, and changes what the store offers.
    if is_asked or asked_at is None or (store.checked_at and store.checked_at > asked_at):
        with st.spinner("Asking what is on offer…"):
            listing = staff().tools.discover(store.slug)
    total.caption(_total(listing))
    for source in listing.sources:
        _source(store, source, [tool for tool in listing.discovered if tool.source_name == source.name])
    show_add_server(store)


def _total(listing: ToolListing) -> str:
    on = [tool for tool in listing.discovered if tool.enabled]
    if not on:
        return (
            "Every tool is off until you turn it on. The console cannot check what a plugin does, so read each first."
        )
    added, built_in = sum(tool.tokens for tool in on), sum(tool.tokens for tool in listing.built_in if tool.enabled)
    return f"{len(on)} on: about {added:,} tokens in every model request, beside {built_in:,} for the built-in tools."


def _source(store: Store, source: SourceView, tools: list[ToolView]) -> None:
    about = [source.host] if source.host else []
    if source.checked_at:
        about.append(f"last asked {zoned_text(source.checked_at, store.zone)}")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            heading = "The store's plugins" if source.name == WORDPRESS else f"MCP server: {source.name}"
            st.markdown(f"**{literal(heading)}**")
            st.caption(literal(" · ".join(about)))
        if source.host:
            show_server_actions(store, source)
    if source.problem:
        (st.warning if tools or source.host else st.info)(literal(source.problem), icon=":material/info:")
    elif not tools:
        st.caption("No tools are on offer here.")
    with st.container(gap="xsmall"):
        for tool in tools:
            if not tool.why_barred:
                _tool(store, tool)
        if barred := [tool for tool in tools if tool.why_barred]:
            with st.expander(f"Cannot be turned on ({len(barred)})", icon=":material/block:"):
                for tool in barred:
                    with st.container(gap=None):
                        st.markdown(f"**{literal(tool.title)}** &nbsp;:gray[{literal(tool.name)}]")
                        st.caption(literal(tool.why_barred or ""))


def _tool(store: Store, tool: ToolView) -> None:
    # With the fingerprint, so that a click is on the definition that was drawn, and on no later one.
    key = f"{store.slug}:{tool.name}:{tool.fingerprint}"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            st.markdown(f"**{literal(tool.title)}** &nbsp;{_BADGES[tool.state]} {_kind(tool)}")
            st.markdown(literal(tool.description or "It has no description."))
            st.caption(literal(f"{tool.name} · about {tool.tokens:,} tokens"))
        with st.container(horizontal=True, width="content", gap="xsmall", vertical_alignment="center"):
            if tool.spec.parameters["properties"]:
                with st.popover("Arguments", key=f"tools:arguments:{key}", type="tertiary"):
                    st.table(_arguments(tool), border="horizontal", hide_index=True)
            _switch(store.slug, tool, key)


def _kind(tool: ToolView) -> str:
    if tool.source == "mcp" and not tool.enabled:
        return ":gray-badge[Says that it only reads]" if tool.claims_read_only else ""
    return ":blue-badge[Reads]" if tool.is_safe else ":violet-badge[Writes, by proposal]"


def _arguments(tool: ToolView) -> list[dict[str, str]]:
    rows = []
    for name, schema in tool.spec.parameters["properties"].items():
        takes = ", ".join(map(str, schema.get("enum", ()))) or schema.get("type", "")
        needed = " (required)" if name in tool.spec.parameters.get("required", ()) else ""
        about = schema.get("description", "")
        rows.append({"Argument": literal(name + needed), "Takes": literal(takes), "About": literal(about)})
    return rows


def _switch(slug: str, tool: ToolView, key: str) -> None:
    if tool.state in (ToolState.ON, ToolState.GONE):
        label = "Turn off" if tool.enabled else "Dismiss"
        st.button(label, key=f"tools:off:{key}", on_click=_disable, args=(slug, tool))
    elif tool.source == "ability":
        st.button("Turn on", key=f"tools:on:{key}", on_click=_enable, args=(slug, tool, False))
    else:
        with st.popover("Turn on", key=f"tools:how:{key}"):
            if not tool.only_as_read:
                st.button("As a write", key=f"tools:on:{key}", on_click=_enable, args=(slug, tool, False))
                st.caption("Each use becomes a proposal for a person to approve.")
            st.button("As read-only", key=f"tools:read:{key}", on_click=_enable, args=(slug, tool, True))
            st.caption("It runs at once, for every user. Choose this only if you know that it changes nothing.")


@guarded
def _enable(slug: str, tool: ToolView, read_only: bool) -> None:
    staff().tools.enable(slug, tool.name, fingerprint=tool.fingerprint, read_only=read_only)
    notify(f"“{tool.title}” is on.")


@guarded
def _disable(slug: str, tool: ToolView) -> None:
    staff().tools.disable(slug, tool.name)
    if tool.state is ToolState.GONE:
        staff().tools.discover(slug)
    notify(f"“{tool.title}” is off.")
