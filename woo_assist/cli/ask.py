"""`woo-assist ask`: one turn."""

from typing import Annotated

import typer

from woo_assist.access.actor import DEMO
from woo_assist.agent.events import Outcome
from woo_assist.cli.common import AsJson, AsUser, StoreSlug, open_console, print_json, print_text
from woo_assist.conversations.export import answer_lines

app = typer.Typer()


@app.command()
def ask(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A message or a command.")],
    store: StoreSlug = DEMO,
    user: AsUser = DEMO,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Go on with this conversation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send a message or a command, and print the answer."""
    with open_console(as_json) as console:
        console.recover()
        turn = console.as_user(user).chat.ask(store, " ".join(text), conversation=conversation)
    if as_json:
        print_json(turn.as_json())
    else:
        print_text("\n".join(answer_lines(turn)))
        answerer = f"the model {turn.model}" if turn.model else "a command"
        typer.echo(f"Answered by {answerer}, in conversation {turn.conversation_id}.", err=True)
    if turn.outcome is not Outcome.COMPLETED:
        raise typer.Exit(1)
