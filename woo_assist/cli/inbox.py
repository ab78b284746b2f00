"""`woo-assist inbox`: add tickets, work them out and approve them."""

import sys
from collections.abc import Callable
from contextlib import suppress
from textwrap import indent
from typing import Annotated

import typer

from woo_assist.cli.common import AsJson, AsUser, on_interrupt, open_console, or_demo, print_json, print_text
from woo_assist.cli.proposals import described
from woo_assist.db.tables.inbox import TicketState
from woo_assist.errors import InvalidInput, WooAssistError
from woo_assist.tickets.inbox import MAX_PAGE, InboxActions
from woo_assist.tickets.ticket import Ticket

app = typer.Typer(help="Add tickets, work them out and approve them.", no_args_is_help=True)

TicketId = Annotated[str, typer.Argument(metavar="ID", help="The ticket.")]
Sender = Annotated[
    str,
    typer.Option(metavar="EMAIL", help="The sender, as your helpdesk or mail program shows it. It counts as checked."),
]
_SENDERS = {"buyer": "the buyer's address", "other": "not the buyer", "unknown": "not matched to a buyer"}


@app.command()
def add(
    user: AsUser = "",
    store: Annotated[str, typer.Option(metavar="SLUG", help="Its store. Without this, its order's.")] = "",
    sender: Sender = "",
    reference: Annotated[str, typer.Option(metavar="TEXT", help="Your helpdesk's name for it.")] = "",
    as_json: AsJson = False,
) -> None:
    """Store the customer's message on standard input. With a model, read and prepare it too."""
    message = sys.stdin.buffer.read()
    _act(user, as_json, "", lambda inbox: inbox.add(message, store=store, sender=sender, reference=reference))


@app.command()
def prepare(
    id: TicketId,
    user: AsUser = "",
    order: Annotated[str, typer.Option(metavar="NUMBER", help="The order that it is about.")] = "",
    request: Annotated[list[str] | None, typer.Option(metavar="KIND", help="What the customer asks for.")] = None,
    item: Annotated[list[str] | None, typer.Option(metavar="SKU[:N]", help="An item that it is about.")] = None,
    instead: Annotated[str, typer.Option(metavar="SKU", help="What an exchange is for.")] = "",
    detail: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A detail, such as city=Reno.")
    ] = None,
    sender: Sender = "",
    overrule: Annotated[bool, typer.Option("--overrule", help="Act for a sender who is not the buyer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Plan the ticket again. Its open proposals are withdrawn. With --request it needs no model."""

    def plan(inbox: InboxActions) -> Ticket:
        if wrong := [each for each in detail or () if "=" not in each]:
            raise InvalidInput(f"Write --set as KEY=VALUE, and not as “{wrong[0][:80]}”.")
        details = dict(each.split("=", 1) for each in detail or ())
        ticket = inbox.prepare(
            id, order=order, requests=request or (), items=item or (), instead=instead, details=details
        )
        ticket = inbox.check_sender(id, sender) if sender else ticket
        return inbox.overrule(id) if overrule else ticket

    _act(user, as_json, id, plan)


@app.command()
def approve(
    id: TicketId,
    user: AsUser = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Shown to the approver, if it goes to one.")] = "",
    as_json: AsJson = False,
) -> None:
    """Confirm the ticket's changes, and then its reply."""

    def say_yes(inbox: InboxActions) -> Ticket:
        with on_interrupt(
            lambda: typer.echo("A write cannot be stopped once it is sent. Waiting for its result.", err=True)
        ):
            return inbox.approve(id, reason=reason)

    ticket = _act(user, as_json, id, say_yes)
    if ticket.state is TicketState.OPEN:
        typer.echo(
            " ".join(filter(None, ["The ticket is still open.", ticket.reply.detail, *ticket.reply.blocked_by])),
            err=True,
        )
        raise typer.Exit(1)


@app.command()
def received(
    id: TicketId,
    user: AsUser = "",
    number: Annotated[int | None, typer.Option("--return", metavar="N", help="Which, if several are open.")] = None,
    as_json: AsJson = False,
) -> None:
    """A return's goods have come back: prepare its refund request or replacement, and the reply."""
    _act(user, as_json, id, lambda inbox: inbox.goods_received(id, number))


@app.command()
def show(id: TicketId, user: AsUser = "", as_json: AsJson = False) -> None:
    """Print the ticket as it stands."""
    _act(user, as_json, "", lambda inbox: inbox.get(id))


@app.command("list")
def list_tickets(
    user: AsUser = "",
    state: Annotated[str, typer.Option(metavar="STATE", help="open, waiting, done or set_aside.")] = "",
    store: Annotated[str, typer.Option(metavar="SLUG", help="Only this store's.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=MAX_PAGE - 1, help="How many to list.")] = 100,
    offset: Annotated[int, typer.Option(min=0, max=10**9, help="How many to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List tickets: the open and the waiting, oldest first, and then the latest that are done."""
    with open_console(as_json) as console:
        inbox = console.as_user(or_demo(console, user, "--as")).inbox
        console.recover()
        tickets = inbox.list(state, store=store, offset=offset, limit=limit + 1)
    if as_json:
        print_json([ticket.as_json() for ticket in tickets[:limit]])
    else:
        print_text("\n".join(map(_heading, tickets[:limit])) or "No tickets.")
    if len(tickets) > limit:
        typer.echo(f"There are more. Add --offset {offset + limit} to go on.", err=True)


def _act(user: str, as_json: bool, id: str, act: Callable[[InboxActions], Ticket]) -> Ticket:
    with open_console(as_json) as console:
        inbox = console.as_user(or_demo(console, user, "--as")).inbox
        console.recover()
        try:
            ticket = act(inbox)
        except WooAssistError as error:
            if not (as_json and id):
                raise
            # A script still learns where the ticket stands.
            as_it_is = {}
            with suppress(WooAssistError):
                as_it_is = inbox.get(id).as_json()
            print_json(as_it_is | {"error": str(error)})
            typer.echo(str(error), err=True)
            raise typer.Exit(1) from None
    if as_json:
        print_json(ticket.as_json())
    else:
        print_text(_whole(ticket))
    return ticket


def _heading(ticket: Ticket) -> str:
    state = f"{ticket.state} ({ticket.waiting_for})" if ticket.waiting_for else ticket.state
    kinds = ", ".join(request.kind for request in ticket.requests)
    parts = [ticket.id, state, ticket.store, ticket.order and f"#{ticket.order}", kinds, ticket.newest.sender]
    return "  ".join(filter(None, [*parts, ticket.subject]))


def _whole(ticket: Ticket) -> str:
    checked = "checked" if ticket.sender_checked else "not checked"
    lines = [_heading(ticket), f"The sender is {_SENDERS[ticket.sender]}, and {checked}."]
    if ticket.searched and not ticket.order:
        lines += ticket.searched.notes
        lines += [
            f"It could be about #{each.number} in {each.store}: {each.about}" for each in ticket.searched.candidates
        ]
    blocks = ["\n".join([*lines, *ticket.notices]), indent(ticket.newest.text, "> ", lambda _: True)]
    blocks += map(described, ticket.proposals)
    if ticket.reply.text:
        blocks.append(f"Reply ({ticket.reply.state}):\n{ticket.reply.text}")
    blocks.append(
        "\n".join(filter(None, [ticket.reply.detail, *(f"Blocked: {why}" for why in ticket.reply.blocked_by)]))
    )
    return "\n\n".join(filter(None, blocks))
