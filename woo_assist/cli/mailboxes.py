"""`woo-assist mailbox`: connect mailboxes, and fetch their mail."""

from dataclasses import asdict
from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, StoreSlug, as_shell, open_console, print_json, print_text, read_secret
from woo_assist.mailboxes.login import Login
from woo_assist.mailboxes.status import Mailbox
from woo_assist.phrases import counted

app = typer.Typer(help="Connect mailboxes, and fetch their mail.", no_args_is_help=True)

_READ_AT_ONCE = 100

Name = Annotated[str, typer.Argument(metavar="NAME", help="The mailbox's short name, such as north-support.")]
Imap = Annotated[str, typer.Option(metavar="URL", help="imaps://HOST, or imap://HOST for STARTTLS.")]
Smtp = Annotated[str, typer.Option(metavar="URL", help="smtps://HOST, or smtp://HOST for STARTTLS.")]
User = Annotated[str, typer.Option(metavar="NAME", help="The user who signs in, which is often the address.")]
FromStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password, or OAuth's client secret, from standard input.")
]
Tenant = Annotated[str, typer.Option(metavar="ID", help="For OAuth: the Microsoft 365 tenant, or a token endpoint.")]
ClientId = Annotated[str, typer.Option(metavar="ID", help="For OAuth: the application's client id.")]


@app.command()
def add(
    name: Name,
    store: StoreSlug,
    address: Annotated[str, typer.Option(metavar="EMAIL", help="What customers write to, and replies come from.")],
    imap: Imap,
    smtp: Smtp,
    user: User,
    password_stdin: FromStdin = False,
    auth_server: Annotated[
        str, typer.Option(metavar="ID", help="The id with which your mail server marks senders as genuine.")
    ] = "",
    tenant: Tenant = "",
    client_id: ClientId = "",
) -> None:
    """Check a mailbox, and connect it to a store. Only new mail is taken."""
    secret = read_secret(password_stdin, "--password-stdin", "Password or client secret")
    with open_console() as console:
        login = Login.read(imap, smtp, user, secret, tenant, client_id)
        added = as_shell(console).mailboxes.add(name, store, address, login, auth_server=auth_server)
    print_text(f"Connected {added.address} to {added.store} as {added.name}. New mail becomes tickets.")
    print_text(f"  To take older mail too, run: woo-assist mailbox older {added.name} --days 7")
    _print_warnings(added)


@app.command()
def reconnect(
    name: Name,
    imap: Imap,
    smtp: Smtp,
    user: User,
    password_stdin: FromStdin = False,
    tenant: Tenant = "",
    client_id: ClientId = "",
) -> None:
    """Check and save a new password or new servers. Mail that came meanwhile is taken."""
    secret = read_secret(password_stdin, "--password-stdin", "Password or client secret")
    with open_console() as console:
        mailbox = as_shell(console).mailboxes.reconnect(name, Login.read(imap, smtp, user, secret, tenant, client_id))
    print_text(f"{mailbox.address} is connected again.")
    _print_warnings(mailbox)


@app.command()
def check(name: Name, as_json: AsJson = False) -> None:
    """Sign in to both servers. Exits 1 if either fails."""
    with open_console(as_json) as console:
        mailbox = as_shell(console).mailboxes.check(name)
    if as_json:
        print_json(_as_json(mailbox))
        return
    print_text(f"{mailbox.address} can be used.")
    _print_warnings(mailbox)


@app.command()
def trust(name: Name, auth_server: Annotated[str, typer.Argument(metavar="ID", help='"" trusts none.')]) -> None:
    """Confirm the id with which the mailbox's own server vouches for senders."""
    with open_console() as console:
        mailbox = as_shell(console).mailboxes.trust(name, auth_server)
    print_text("Saved, for mail that is fetched from now on.")
    _print_warnings(mailbox)


@app.command()
def older(name: Name, days: Annotated[int, typer.Option(help="How far back to go.")]) -> None:
    """Also take the mail that came before the mailbox was connected."""
    with open_console() as console:
        mailbox = as_shell(console).mailboxes.take_older(name, days)
    print_text(f"The next fetch takes the mail of {mailbox.address} since {mailbox.since:%d %b %Y}.")


@app.command()
def fetch(as_json: AsJson = False) -> None:
    """Do once what a running server does: take and read new mail, and send the approved replies that are due.

    Exits 1 if a mailbox does not answer.
    """
    with open_console(as_json) as console:
        results = as_shell(console).mailboxes.fetch()
        console.services.background.run(console.mailroom.send_due())
        console.services.background.run(console.mailroom.take_in(_READ_AT_ONCE))
    if as_json:
        print_json(
            [{"mailbox": each.mailbox, "taken": each.taken, "problem": each.problem or None} for each in results]
        )
    else:
        for each in results:
            rest = each.problem or ("" if each.is_complete else "Another process is fetching the rest.")
            print_text(f"{each.mailbox}: {counted(each.taken, 'new mail')}. {rest}".strip())
        if not results:
            print_text("No enabled store has a mailbox.")
    if any(each.problem for each in results):
        raise typer.Exit(1)


@app.command("list")
def list_mailboxes(as_json: AsJson = False) -> None:
    """Show every mailbox, as its last fetch left it."""
    with open_console(as_json) as console:
        mailboxes = as_shell(console).mailboxes.list()
    if as_json:
        print_json([_as_json(each) for each in mailboxes])
        return
    for each in mailboxes:
        fetched = f"last answered {each.fetched_at:%d %b %H:%M} UTC"
        print_text(f"{each.name}  {each.store}  {each.address}  {fetched}  {each.problem}".rstrip())


@app.command()
def remove(name: Name) -> None:
    """Erase a mailbox's credentials. Its tickets and its mail stay."""
    with open_console() as console:
        as_shell(console).mailboxes.remove(name)
    print_text("Removed. Its tickets and its mail stay.")


def _print_warnings(mailbox: Mailbox) -> None:
    for warning in mailbox.warnings:
        print_text(f"  {warning}")
    if mailbox.suggested_auth_server not in ("", mailbox.auth_server):
        command = f"woo-assist mailbox trust {mailbox.name} {mailbox.suggested_auth_server}"
        print_text(f"  If {mailbox.suggested_auth_server} is your provider's own server, run: {command}")


def _as_json(mailbox: Mailbox) -> dict[str, object]:
    times = {"since": mailbox.since.isoformat(), "fetched_at": mailbox.fetched_at.isoformat()}
    return asdict(mailbox) | times | {"warnings": mailbox.warnings}
