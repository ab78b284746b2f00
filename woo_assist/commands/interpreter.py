"""The chat service that answers commands, with the tool calls that a model would make."""

import re
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from difflib import get_close_matches

from woo_assist.agent.chat_service import ChatEvent, ReplyFinished, TextDelta
from woo_assist.agent.messages import Message, ToolCall, ToolMessage, UserMessage, new_call_id
from woo_assist.agent.plan import Call
from woo_assist.agent.tools import ToolSpec
from woo_assist.agent.values import compact_json
from woo_assist.clock import Clock, utc_now
from woo_assist.commands.wording import as_command
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.commands import WrongUse
from woo_assist.tools.definition import Command, Script
from woo_assist.tools.periods import PERIOD_HELP

_COMMAND = re.compile(r"\s*/\s*(low[ _-]?stock|[^\s\d#:]*)[\s:]*(.*?)\Z", re.IGNORECASE | re.DOTALL)
_MAX_QUOTED = 30

_MAX_SUGGESTIONS = 3


def _help(typed: str, _: Clock) -> Script:
    yield from ()
    if command := _command_named(typed):
        return _listing([command])
    proposed = "A change is only proposed: nothing happens until it is confirmed."
    return f"{_listing(list(COMMANDS))}\n\n{PERIOD_HELP}\n{proposed}"


COMMANDS = (
    *(command for definition in CATALOG for command in definition.commands()),
    Command("/help", "/help", "List the commands", _help, ("commands",)),
)


def is_command(text: str) -> bool:
    return text.lstrip().startswith("/")


class CommandChat:
    """Keeps no state: each call replays the command over the results so far."""

    def __init__(self, why_not: Callable[[str], str], model_notice: str = "", *, clock: Clock = utc_now) -> None:
        self._why_not = why_not
        self._model_notice = model_notice
        self._clock = clock

    async def stream(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> AsyncGenerator[ChatEvent, None]:
        typed, results = _this_turn(messages)
        step = self._replay(self._script(typed), results, {tool.name for tool in tools})
        if isinstance(step, str):
            yield TextDelta(step)
            yield ReplyFinished()
        else:
            yield ReplyFinished(tuple(ToolCall(new_call_id(), one.tool, compact_json(one.arguments)) for one in step))

    def _replay(self, script: Script, results: list[ToolMessage], offered: Collection[str]) -> str | Sequence[Call]:
        """The answer, or the first batch of calls that has no results yet."""
        try:
            batch = next(script)
            while len(batch) <= len(results):
                batch, results = script.send(results[: len(batch)]), results[len(batch) :]
        except StopIteration as finished:
            return str(finished.value)
        return next((self._why_not(one.tool) for one in batch if one.tool not in offered), batch)

    def _script(self, typed: str) -> Script:
        if is_command(typed):
            return (yield from self._command(typed))
        if meant := as_command(typed, self._clock):
            return f"Ran {meant}\n{(yield from self._command(meant))}"
        return f"That is not a command. {_suggestions(typed)}\n\n{self._model_notice}".strip()

    def _command(self, typed: str) -> Script:
        found = _COMMAND.match(typed)
        assert found, "the pattern matches whatever starts with a slash"
        name, rest = found[1] or "help", found[2].strip()
        command = _command_named(name.replace(" ", ""))
        if command is None:
            return f"There is no command /{name[:_MAX_QUOTED]}. {_suggestions(name)}"
        try:
            return (yield from command.script(rest, self._clock))
        except WrongUse as wrong:
            return f"{wrong}\nUsage: {_listing([command])}".strip()


def _suggestions(text: str) -> str:
    if commands := _nearest(text):
        return f"The nearest:\n{_listing(commands)}\n/help lists them all."
    return "/find looks for a person, /product for a product, and /help lists the commands."


def _this_turn(messages: Sequence[Message]) -> tuple[str, list[ToolMessage]]:
    results: list[ToolMessage] = []
    for message in reversed(messages):
        if isinstance(message, UserMessage):
            return message.text, results[::-1]
        if isinstance(message, ToolMessage):
            results.append(message)
    return "", []


def _command_named(name: str) -> Command | None:
    letters = re.sub(r"[/_-]", "", name.lower())
    return next((each for each in COMMANDS if letters in (each.name[1:].replace("-", ""), *each.aliases)), None)


def _nearest(text: str) -> list[Command]:
    by_word = {word: command for command in COMMANDS for word in (command.name[1:], *command.keywords)}
    words = re.findall(r"[a-z-]{3,}", text.lower())[:30]
    close = (match for word in words for match in get_close_matches(word, by_word, n=2, cutoff=0.72))
    return list(dict.fromkeys(by_word[word] for word in close))[:_MAX_SUGGESTIONS]


def _listing(commands: list[Command]) -> str:
    return "\n".join(f"{command.usage} — {command.description}" for command in commands)
