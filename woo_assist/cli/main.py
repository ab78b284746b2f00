"""The `woo-assist` command. A command's module is imported only when it runs, so that `--help` is quick."""

import gc
import json
import logging
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from woo_assist.logs import log_as_json

COMMANDS = {
    # name: (the module in this package whose Typer `app` has it, its line in the help)
    "serve": ("serve", "Start the web console."),
    "user": ("users", "Add and list accounts, and reset passwords."),
    "demo-store": ("demo_store", "Serve the demo store alone."),
    "store": ("stores", "Connect, check and list stores."),
    "mailbox": ("mailboxes", "Connect mailboxes, and fetch their mail."),
    "token": ("tokens", "Issue and revoke the tokens with which a helpdesk posts tickets."),
    "ask": ("ask", "Send a message or a command, and print the answer."),
    "inbox": ("inbox", "Add tickets, work them out and approve them."),
    "ticket": ("ticket", "Find the orders that a customer's message is about."),
    "attention": ("attention", "List the orders that need attention."),
    "forget": ("forget", "Erase one customer from the console's own records."),
    "db": ("database", "Back up, restore or move the database."),
    "key": ("key", "Change the key that credentials are encrypted with."),
    "proposals": ("proposals", "List, approve, reject and settle proposals."),
    "tools": ("tools", "List a store's tools, and turn those of its plugins on and off."),
    "pins": ("pins", "Check the prompt and the tool catalog against their pinned versions."),
    "smoke": ("smoke", "Measure a model on support scenarios."),
}


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = [TyperCommand(name, help=summary) for name, (_, summary) in COMMANDS.items()]
        super().__init__(**settings)

    def invoke(self, ctx: Any) -> Any:
        arguments = list(ctx.args)
        try:
            if not all(map(_is_text, arguments)):
                raise typer.BadParameter(f"an argument is not {sys.getfilesystemencoding()} text. Check the locale.")
            return super().invoke(ctx)
        except typer.TyperException as wrong_usage:
            if "--json" in arguments:
                typer.echo(json.dumps({"error": wrong_usage.format_message()}))
            raise

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            group = typer.main.get_group(import_module(f"{__package__}.{COMMANDS[name][0]}").app)
            # A module either has a command of this name, like `serve`, or is the group of this name, like `user`.
            self.commands[name] = group.commands.get(name, group)
        return super().resolve_command(ctx, args)


def _is_text(argument: str) -> bool:
    """Python keeps bytes that it cannot decode as lone surrogates, which no database takes."""
    return not any("\udc80" <= character <= "\udcff" for character in argument)


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _woo_assist() -> None:
    """A support console for WooCommerce stores: chat, approve, review."""


def main() -> None:
    log_as_json(logging.WARNING)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Nearly all that a command loads lives to its end. Looking for garbage in it would take a third of the time.
    gc.set_threshold(1_000_000)
    try:
        app(prog_name="woo-assist")
    finally:
        gc.freeze()
