"""What the commands share: options, the console, and JSON output."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from woo_assist.access.actor import Actor, Role
from woo_assist.console import Console, Desks
from woo_assist.errors import WooAssistError

AsUser = Annotated[str, typer.Option("--as", metavar="USER", help="The user to act as. Their role applies.")]
StoreSlug = Annotated[str, typer.Option("--store", metavar="SLUG", help="The store.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def as_shell(console: Console) -> Desks:
    """Shell access is trusted. No account can have this name, so the audit log tells the two apart."""
    return console.desks(lambda _: Actor("(command line)", Role.ADMIN))


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, indent=2))


def print_text(text: str) -> None:
    """Store text is data: a control character in it must not drive the terminal."""
    typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text))


@contextmanager
def refusals(as_json: bool = False) -> Iterator[None]:
    """Turn a refusal into its message and exit status 1."""
    try:
        yield
    except WooAssistError as error:
        if as_json:
            print_json({"error": str(error)})
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None


@contextmanager
def open_console(as_json: bool = False) -> Iterator[Console]:
    with refusals(as_json), Console() as console:
        yield console
