"""What a command is: a generator that yields batches of calls, is sent their results, and returns its answer."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.plan import Call
from woo_assist.clock import Clock

MAX_CARDS = 10

Script = Generator[Sequence[Call], Sequence[ToolMessage], str]


class WrongUse(Exception):
    """The command's usage is shown, after the message if there is one."""


@dataclass(frozen=True)
class Command:
    name: str
    """With its slash."""
    usage: str
    description: str
    script: Callable[[str, Clock], Script]
    keywords: tuple[str, ...] = ()
    """Words that suggest the command."""
    aliases: tuple[str, ...] = ()
    """Other names that run it, without their slash. Only look-ups have any."""


def call(tool: str, **arguments: object) -> Call:
    return Call(tool=tool, arguments=arguments)


def look_up(one: Call) -> Script:
    results = yield [one]
    return (yield from present(results))


def propose(one: Call) -> Script:
    (result,) = yield [one]
    # A proposal has its own preview. A refusal may name records to choose from, such as a product's variations.
    return result.summary if result.ok else (yield from present([result]))


def present(results: Sequence[ToolMessage]) -> Script:
    """Show the results' records as cards, and answer with their summaries."""
    lines = [result.summary for result in results]
    references = list(dict.fromkeys(reference for result in results for reference in result.references))
    if references:
        (cards,) = yield [call("show_cards", references=[each.as_argument() for each in references[:MAX_CARDS]])]
        if not cards.ok:
            lines.append(cards.summary)
        elif len(references) > MAX_CARDS:
            lines.append(f"The first {MAX_CARDS} records are shown.")
    return "\n".join(dict.fromkeys(lines))
