"""`woo-assist ticket`: the orders that a customer's message is about."""

import sys
from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, AsUser, open_console, or_demo, print_json, print_text
from woo_assist.tickets.enquiry import Enquiry
from woo_assist.tickets.search import PATIENCE_SECONDS

app = typer.Typer()

_SENDERS = {
    "buyer": "The sender is the buyer's address. That is not proof: an address can be forged.",
    "other": "The sender is not the buyer.",
    "unknown": "It is not known whether the sender is the buyer.",
}


@app.command()
def ticket(
    store: Annotated[str, typer.Option(metavar="SLUG", help="Look in this store only.")] = "",
    user: AsUser = "",
    sender: Annotated[str, typer.Option(metavar="EMAIL", help="Who sent it, if it has no From header.")] = "",
    as_json: AsJson = False,
) -> None:
    """Find the orders that the customer's message on standard input is about."""
    with open_console(as_json) as console:
        tickets = console.as_user(or_demo(console, user, "--as")).tickets
        search = tickets.find(Enquiry.read(sys.stdin.buffer.read(), sender=sender), store)
        found = tickets.matches(search, wait_seconds=2 * PATIENCE_SECONDS)
    missed = [answer.store.slug for answer in found.not_searched] + [each.slug for each in found.waiting_for]
    if as_json:
        matches = [{"store": one.store.slug, "order": one.order.number, "sender": one.sender} for one in found.matches]
        print_json({"matches": matches, "not_searched": missed})
    else:
        for one in found.matches:
            order = one.order
            print_text(
                f"{one.store.slug}  #{order.number}  {order.status} · {order.buyer} · {order.total} · {order.date}"
            )
            print_text(f"  {one.why}. {_SENDERS[one.sender]}")
        if not found.matches:
            print_text(search.leads.nothing_found())
    for answer in found.not_searched:
        typer.echo(f"{answer.store.slug} was not searched. {answer.problem}", err=True)
    if missed and len(missed) == len(search.search.stores):
        raise typer.Exit(1)
