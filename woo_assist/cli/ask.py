"""`woo-assist ask`: one turn."""

import time
from typing import Annotated

import typer

from woo_assist.agent.events import Outcome
from woo_assist.cli.common import AsJson, AsUser, StoreSlug, on_interrupt, open_console, or_demo, print_json, print_text
from woo_assist.conversations.actions import ChatActions
from woo_assist.conversations.export import answer_lines
from woo_assist.conversations.transcript import Turn

app = typer.Typer()

_POLL_SECONDS = 0.05


@app.command()
def ask(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A message or a command.")],
    store: StoreSlug = "",
    user: AsUser = "",
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Go on with this conversation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send a message or a command, and print the answer."""
    with open_console(as_json) as console:
        chat = console.as_user(or_demo(console, user, "--as")).chat
        console.recover()
        turn = _answer(chat, or_demo(console, store, "--store"), " ".join(text), conversation)
        # Before closing, which may wait a moment for a collector or the webhook.
        if as_json:
            print_json(turn.as_json())
        else:
            print_text("\n".join(answer_lines(turn)))
            if turn.store_state:
                print_text(turn.store_state, err=True)
            answerer = f"the model {turn.model}" if turn.model else "a command"
            typer.echo(f"Answered by {answerer}, in conversation {turn.conversation_id}.", err=True)
    if turn.outcome is not Outcome.COMPLETED:
        raise typer.Exit(1)


def _answer(chat: ChatActions, store: str, text: str, conversation: str | None) -> Turn:
    """Ctrl-C is the Stop button."""
    interrupts: list[bool] = []
    with on_interrupt(lambda: interrupts.append(True)):
        turn = chat.send(store, text, conversation=conversation)
        while turn.outcome is None:
            time.sleep(_POLL_SECONDS)
            if interrupts:
                chat.stop(turn.id)
            turn = chat.turn(turn.id)
    return turn
