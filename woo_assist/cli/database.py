"""`woo-assist db`: backup, restore, and the move to PostgreSQL."""

from pathlib import Path
from typing import Annotated

import typer

from woo_assist import backups
from woo_assist.cli.common import open_console, refusals
from woo_assist.settings.environment import load_environment
from woo_assist.settings.key_files import KEY_FILE

app = typer.Typer(no_args_is_help=True, help="Back up, restore or move the database.")


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Write a backup. The console may be running."""
    with open_console() as console:
        rows, environment = backups.back_up(console.services.db, file), console.services.environment
    key = "WOO_ASSIST_SECRET_KEY" if environment.secret_key else environment.home / KEY_FILE
    typer.echo(f"Wrote {rows:,} rows to {file}. Restoring it needs {key}, which is not in it: keep that too.")


@app.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")]) -> None:
    """Restore a backup into an installation that has not been used."""
    with refusals():
        restored = backups.restore(load_environment(), file)
    typer.echo(f"Restored {restored.rows:,} rows. Everyone must sign in again.")
    typer.echo("A refund request or a return made after the backup is on its order's card, but not under Attention.")
    if restored.doubted_proposals:
        typer.echo(f"Open proposals that may have been applied since, to settle: {restored.doubted_proposals}.")


@app.command()
def move() -> None:
    """Move this home's SQLite database into the PostgreSQL database that WOO_ASSIST_DATABASE_URL names."""
    with refusals():
        rows, kept = backups.move_to_postgres(load_environment())
    typer.echo(f"Moved {rows:,} rows to PostgreSQL. The old database is kept as {kept}.")
