"""`woo-assist tools`: review a store's tools, turn those of its plugins on and off, and add MCP servers."""

import sys
from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, StoreSlug, as_shell, open_console, or_demo, print_json, print_text
from woo_assist.errors import CannotSave
from woo_assist.extensions.inventory import ToolState
from woo_assist.extensions.views import ToolView

app = typer.Typer(help="List a store's tools, and turn those of its plugins on and off.", no_args_is_help=True)

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="As its source has it (acme/find-booking), or its function name.")
]
ServerName = Annotated[str, typer.Argument(metavar="NAME", help="The server's name here, such as helpdesk.")]

_STATES = {ToolState.CHANGED: "off: changed since it was enabled", ToolState.GONE: "off: no longer offered"}


@app.command("list")
def list_tools(store: StoreSlug = "", as_json: AsJson = False) -> None:
    """Show the built-in tools, and those that the store and its MCP servers offer now."""
    with open_console(as_json) as console:
        tools, slug = as_shell(console).tools, or_demo(console, store, "--store")
        try:
            listing = tools.discover(slug)
        except CannotSave as trouble:
            listing = tools.list(slug)
            typer.echo(f"{trouble.cause} These are the tools that were found last time.", err=True)
    if as_json:
        print_json([tool.as_json() for tool in listing.built_in + listing.discovered])
    else:
        for tool in listing.built_in:
            print_text(_heading(tool))
        for tool in listing.discovered:
            print_text(f"\n{_in_full(tool)}")
    for source in listing.sources:
        if source.problem:
            typer.echo(source.problem, err=True)


@app.command()
def enable(
    name: Name,
    store: StoreSlug = "",
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Say that this MCP tool changes nothing. It then runs with no proposal.")
    ] = False,
) -> None:
    """Turn a tool on, unless it has changed since it was last listed."""
    with open_console() as console:
        tool = as_shell(console).tools.enable(or_demo(console, store, "--store"), name, read_only=read_only)
    print_text(_in_full(tool))


@app.command()
def disable(name: Name, store: StoreSlug = "") -> None:
    """Turn a tool off. Its waiting proposals go stale."""
    with open_console() as console:
        print_text(_heading(as_shell(console).tools.disable(or_demo(console, store, "--store"), name)))


@app.command("add-server")
def add_server(
    name: ServerName,
    url: Annotated[str, typer.Option(help="Its streamable HTTP address.")],
    store: Annotated[list[str], typer.Option("--store", metavar="SLUG", help="A store that may use it. Repeatable.")],
    token_stdin: Annotated[
        bool, typer.Option("--token-stdin", help="Read its bearer token from standard input.")
    ] = False,
) -> None:
    """Check an MCP server and add it, with all its tools off. Run it again to replace the token."""
    token = sys.stdin.readline() if token_stdin else ""
    if token_stdin and not token.strip():
        raise typer.BadParameter("Standard input held no token.", param_hint="--token-stdin")
    with open_console() as console:
        count = as_shell(console).tools.add_server(store, name, url, token)
    print_text(f"Saved {name}. Tools on offer: {count}. Review them with: woo-assist tools list --store {store[0]}")


@app.command("remove-server")
def remove_server(name: ServerName, store: StoreSlug = "") -> None:
    """Erase an MCP server's address, token and tools for a store."""
    with open_console() as console:
        as_shell(console).tools.remove_server(or_demo(console, store, "--store"), name)
    print_text(f"Removed {name}.")


def _heading(tool: ToolView) -> str:
    state = _STATES.get(tool.state, tool.state)
    return f"{tool.name:32} {tool.source:8} {'safe' if tool.is_safe else 'unsafe':7} {tool.tokens:5} tokens  {state}"


def _in_full(tool: ToolView) -> str:
    lines = [_heading(tool), *tool.description.splitlines()]
    if tool.why_barred:
        lines.append(f"Cannot be enabled. {tool.why_barred}")
    else:
        lines.append(f"{tool.spec.name}({', '.join(tool.spec.parameters['properties'])})")
    if tool.only_as_read and not tool.enabled:
        lines.append("Can be enabled only with --read-only.")
    return "\n    ".join(lines)
