"""`woo-assist key`: changing the key that credentials are encrypted with."""

import sys
from typing import Annotated

import typer

from woo_assist.access.key_rotation import rotate_key
from woo_assist.cli.common import as_shell, open_console
from woo_assist.errors import InvalidInput
from woo_assist.settings.key_files import KEY_FILE, new_key

app = typer.Typer(no_args_is_help=True, help="Change the key that credentials are encrypted with.")


@app.command()
def rotate(
    key_stdin: Annotated[bool, typer.Option("--key-stdin", help="Read the new key from standard input.")] = False,
) -> None:
    """Encrypt every credential again, with a new key. Restart the running servers afterwards."""
    with open_console() as console:
        services, actor = console.services, as_shell(console).account.me()
        environment = services.environment
        if key_stdin:
            key = sys.stdin.buffer.read().decode(errors="replace")
        else:
            key = _ask_for_key() if environment.secret_key else new_key()
        done = rotate_key(environment, services.db, services.vault, key.strip(), actor.name, services.clock())
    typer.echo(f"The key is changed. Encrypted again: {done.what}.")
    if done.old_key_file:
        typer.echo(f"The new key is in {environment.home / KEY_FILE}. Copy it to wherever you keep the key.")
        typer.echo("Restart every running server. One with another home needs the new key first.")
        typer.echo(f"Backups made before now need the old key, which is kept as {done.old_key_file}.")
    else:
        typer.echo("Set WOO_ASSIST_SECRET_KEY to the new key everywhere, and restart every running server.")
        typer.echo("Backups made before now need the old key: keep it for as long as you keep them.")


def _ask_for_key() -> str:
    """A key that this command made up could be lost with its output, so it must be in the admin's hands first."""
    if not sys.stdin.isatty():
        raise InvalidInput(
            "The key is in WOO_ASSIST_SECRET_KEY, which this command cannot change. Make a new one with "
            "`openssl rand -base64 32`, keep it safe, and give it on standard input with --key-stdin."
        )
    return str(typer.prompt("New key (keep it safe first)", hide_input=True, confirmation_prompt=True))
