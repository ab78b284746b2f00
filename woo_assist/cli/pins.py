"""Checks and releases versions of the prompt and the tool catalog."""

from pathlib import Path
from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, print_json, refusals
from woo_assist.conversations.pinned import pinned_content
from woo_assist.telemetry.pins import bump_pins, check_pins, compare_pins, load_pins, pins_path, title_of, version_of

app = typer.Typer(help="Check and release versions of the prompt and the tool catalog.", no_args_is_help=True)

Against = Annotated[Path | None, typer.Option(metavar="FILE", help="Also compare with another client's pins.json.")]


@app.command()
def check(against: Against = None, as_json: AsJson = False) -> None:
    """Fail if a fixed prompt or the tool catalog has changed without a new version."""
    content = pinned_content()
    with refusals(as_json):
        problems = check_pins(content)
        if against:
            problems += compare_pins(load_pins(pins_path()), load_pins(against.expanduser()))
    version = version_of(content)
    if as_json:
        print_json({"ok": not problems, "version": vars(version), "problems": [vars(each) for each in problems]})
    elif problems:
        typer.echo("\n\n".join(f"{problem.message}\n{problem.diff}".strip() for problem in problems))
    else:
        also = f", as does {against}" if against else ""
        typer.echo(f"The prompt and the tool catalog match version {version.prompt}{also}.")
    if problems:
        raise typer.Exit(1)


@app.command()
def bump() -> None:
    """Release what has changed as its next version. The prompt and the tool catalog move together."""
    with refusals():
        released = bump_pins(pinned_content())
    for part, number in released.items():
        typer.echo(f"The {title_of(part)} is now version {number}.")
    typer.echo(f"Commit the changes in {pins_path().parent}.")
