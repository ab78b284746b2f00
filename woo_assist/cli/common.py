"""What the commands share: options, the console, and JSON output."""

import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from woo_assist.access.actor import DEMO, Actor, Role
from woo_assist.console import Console, Staff
from woo_assist.errors import WooAssistError

AsUser = Annotated[str, typer.Option("--as", metavar="USER", help="The user to act as. Their role applies.")]
StoreSlug = Annotated[str, typer.Option("--store", metavar="SLUG", help="The store.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def as_shell(console: Console) -> Staff:
    """Shell access is trusted. No account can have this name, so the audit log tells the two apart."""
    return console.staff(lambda _: Actor("(command line)", Role.ADMIN))


def or_demo(console: Console, given: str, option: str) -> str:
    """The value of `--as` or `--store`, which may be left out only until the first account exists."""
    if given.strip():
        return given
    if console.sign_ins.required():
        raise typer.BadParameter(f"{option} is needed, now that there are accounts.")
    return DEMO


def read_secret(from_stdin: bool, option: str, prompt: str) -> str:
    if from_stdin:
        return sys.stdin.buffer.read().decode(errors="replace")
    if not sys.stdin.isatty():
        raise typer.BadParameter(f"Pass {option}, and give the secret on standard input.")
    return str(typer.prompt(prompt, hide_input=True))


def print_json(value: object) -> None:
    """ASCII, so that it means the same in every locale."""
    print_text(json.dumps(value, indent=2))


def print_text(text: str, *, err: bool = False) -> None:
    """Store text is data: a control character in it must not drive the terminal."""
    try:
        typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), err=err)
    except BrokenPipeError:
        # The reader has left, as `head` does. The exit status must still say whether the write was applied.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def on_interrupt(react: Callable[[], object]) -> Iterator[None]:
    """Ctrl-C calls `react` and ends nothing, so that the command can still say what happened."""
    usual = signal.signal(signal.SIGINT, lambda *_: react())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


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
