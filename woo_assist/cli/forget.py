"""`woo-assist forget`: erase one customer from the console's own records."""

import sys
from typing import Annotated

import typer

from woo_assist.cli.common import as_shell, open_console, print_text
from woo_assist.errors import Conflict

app = typer.Typer()


@app.command()
def forget(
    email: Annotated[str, typer.Argument(metavar="EMAIL", help="The customer's email address.")],
    also: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Also erase this one of the rows listed as in doubt.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Show what the console holds of a customer, and erase it. No store is changed."""
    with open_console() as console:
        erasure = as_shell(console).erasure
        found = erasure.find(email, also or ())
        print_text(f"Found in {found.summary}." if found.places else found.nothing_found)
        for label, values in found.details.items():
            print_text(f"  {label}: {'; '.join(values)}")
        doubtful = [f"{each.id}  {each.text}" for each in found.doubtful]
        _list(
            "These name them, but may be someone else's. Add --also ID to erase more than their email from one",
            doubtful,
        )
        _list("Stores that did not answer", found.unanswered)
        _list("Waiting proposals that erasing rejects", found.rejections)
        _list("Unfinished tickets that erasing closes, with no reply", found.closings)
        _list("Out of reach", found.out_of_reach)
        if found.obstacles:
            raise Conflict(" ".join(["Nothing was erased.", *found.obstacles]))
        if not (yes or found.places):
            return
        if not (yes or sys.stdin.isatty()):
            raise Conflict("Nothing was erased: there is no terminal to ask on. Add --yes.")
        if not (yes or typer.confirm("Erase? It cannot be undone.")):
            raise Conflict("Nothing was erased.")
        erased = erasure.erase(email, also or ())
        if erased.places:
            print_text(f"Erased from {erased.summary}.")
        if erased.leftovers:
            raise Conflict(erased.leftovers)


def _list(heading: str, lines: list[str]) -> None:
    if lines:
        print_text("\n  - ".join([f"{heading}:", *lines]))
