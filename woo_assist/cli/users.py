"""`woo-assist user`: accounts, for a first admin and for one who is locked out."""

import sys
from typing import Annotated

import typer

from woo_assist.access.actor import Role
from woo_assist.access.users import NEEDS_PASSWORD
from woo_assist.cli.common import AsJson, as_shell, open_console, print_json

app = typer.Typer(help="Add and list accounts, and reset passwords.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name to sign in with.")]
FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


@app.command()
def add(
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What they may do.")],
    password_stdin: FromStdin = False,
    stores: Annotated[
        list[str] | None, typer.Option("--store", metavar="SLUG", help="Grant this store; repeatable. Default: all.")
    ] = None,
    email: Annotated[str | None, typer.Option(help="Their address at the single sign-on provider.")] = None,
    no_password: Annotated[bool, typer.Option("--no-password", help="For single sign-on only.")] = False,
) -> None:
    """Create an account. The first must be an admin."""
    if no_password and password_stdin:
        raise typer.BadParameter("--no-password and --password-stdin cannot be used together.")
    password = None if no_password else _read_password(password_stdin)
    with open_console() as console:
        admin = as_shell(console).admin
        user = admin.add_user(name, role, password, stores=stores or None, email=email)
        typer.echo(f"Added {user.name}: {user.role}, {user.grants}.")
        if not user.can_sign_in(admin.has_single_sign_on()):
            typer.echo(NEEDS_PASSWORD, err=True)


@app.command("list")
def list_users(as_json: AsJson = False) -> None:
    """Show every account."""
    with open_console(as_json) as console:
        users = as_shell(console).admin.list_users()
    if as_json:
        print_json(
            [{key: getattr(user, key) for key in ("name", "role", "stores", "email", "enabled")} for user in users]
        )
        return
    width = max((len(user.name) for user in users), default=0)
    lines = [
        f"{user.name:{width}}  {user.role:8}  {user.grants}{'' if user.enabled else '  (disabled)'}" for user in users
    ]
    typer.echo("\n".join(lines) or "There are no accounts yet.")


@app.command()
def password(name: Name, password_stdin: FromStdin = False) -> None:
    """Set a user's password, and end their sign-ins."""
    new = _read_password(password_stdin)
    with open_console() as console:
        as_shell(console).admin.reset_password(name, new)
    typer.echo(f"The password of {name.strip().lower()} is changed, and their sign-ins are ended.")


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.read()
    if not sys.stdin.isatty():
        raise typer.BadParameter("there is no terminal to ask for the password on. Use --password-stdin.")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
