"""`woo-assist token`: the tokens with which a helpdesk posts tickets."""

from typing import Annotated

import typer

from woo_assist.cli.common import as_shell, open_console, print_text

app = typer.Typer(help="Issue and revoke the tokens with which a helpdesk posts tickets.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="What it is for, such as zendesk.")]


@app.command()
def add(
    name: Name, stores: Annotated[list[str], typer.Option("--store", metavar="SLUG", help="A store that it is for.")]
) -> None:
    """Print a new token. It cannot be shown again."""
    with open_console() as console:
        print_text(as_shell(console).tokens.issue(name, stores))


@app.command("list")
def list_tokens() -> None:
    """Show each token's name, its stores and when it was last used."""
    with open_console() as console:
        for token in as_shell(console).tokens.list():
            used = f"last used {token.used_at:%d %b %Y}" if token.used_at else "never used"
            print_text(f"{token.name}  {', '.join(token.stores)}  {used}")


@app.command()
def revoke(name: Name) -> None:
    """Stop a token from working, at once."""
    with open_console() as console:
        as_shell(console).tokens.revoke(name)
    print_text("Revoked.")
