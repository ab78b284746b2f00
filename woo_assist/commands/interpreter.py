"""The chat service that answers commands, with the tool calls that a model would make."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Collection, Sequence
from contextlib import suppress
from difflib import get_close_matches

from woo_assist.agent.chat_service import ChatEvent, ReplyFinished, TextDelta
from woo_assist.agent.messages import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage, new_call_id
from woo_assist.agent.tools import ToolSpec
from woo_assist.clock import Clock, utc_now
from woo_assist.commands.wording import as_command
from woo_assist.shop.plan import Call
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.commands import MAX_CALLS, WrongUse, present
from woo_assist.tools.definition import Command, Script
from woo_assist.tools.periods import PERIOD_HELP
from woo_assist.values import compact_json

_COMMAND = re.compile(r"\s*/\s*(low[ _-]?stock|[^\s\d#:]*)[\s:]*(.*?)\Z", re.IGNORECASE | re.DOTALL)
_MAX_QUOTED = 30

_MAX_SUGGESTIONS = 3
MORE = "/more"
GOES_ON = f"{MORE} lists the next ones."


def _help(typed: str, _: Clock) -> Script:
    yield from ()
    if command := _command_named(typed):
        return _listing([command])
    proposed = "A change is only proposed: nothing happens until it is confirmed."
    return f"{_listing(list(COMMANDS))}\n\n{PERIOD_HELP}\n{proposed}"


def _more(_typed: str, _: Clock) -> Script:
    raise WrongUse  # By itself, it never gets here.


COMMANDS = (
    *(command for definition in CATALOG for command in definition.commands()),
    Command(MORE, MORE, "Go on with the last list", _more, ("next", "page"), ("next",)),
    Command("/help", "/help", "List the commands", _help, ("commands",)),
)


def is_command(text: str) -> bool:
    return text.lstrip().startswith("/")


def wants_more(text: str) -> bool:
    """It is answered from the messages of the turn before."""
    return bool(re.fullmatch(r"\s*/?\s*(show )?(more|next)( page)?[\s.]*", text, re.IGNORECASE))


class CommandChat:
    """Keeps no state: each call replays the command over the results so far."""

    def __init__(self, why_not: Callable[[str], str], model_notice: str = "", *, clock: Clock = utc_now) -> None:
        self._why_not = why_not
        self._model_notice = model_notice
        self._clock = clock

    async def stream(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> AsyncGenerator[ChatEvent, None]:
        typed, results = _this_turn(messages)
        script = _go_on(_next_pages(_turn_before(messages))) if wants_more(typed) else self._script(typed)
        step = self._replay(script, results, {tool.name for tool in tools})
        if isinstance(step, str):
            yield TextDelta(f"{step}\n{GOES_ON}" if any(map(_next_page, results)) else step)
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


def _go_on(calls: Sequence[Call]) -> Script:
    if not calls:
        return "There is no more to list."
    return (yield from present((yield calls)))


def _next_page(result: ToolMessage) -> int | None:
    with suppress(ValueError, KeyError, TypeError):
        listed = json.loads(result.content)
        return int(listed["page"]) + 1 if listed["more"] else None
    return None


def _next_pages(turn: Sequence[Message]) -> list[Call]:
    """The calls that go on with the turn's unfinished lists, whether a command or a model asked for them."""
    calls = {call.id: call for message in turn if isinstance(message, AssistantMessage) for call in message.calls}
    following: dict[str, Call | None] = {}
    for result in turn:
        if isinstance(result, ToolMessage) and result.ok and result.call_id in calls:
            with suppress(ValueError, TypeError):
                arguments, page = json.loads(calls[result.call_id].arguments) | {"page": 0}, _next_page(result)
                call = Call(tool=result.name, arguments=arguments | {"page": page})
                following[f"{result.name} {sorted(arguments.items())}"] = call if page else None
    return [call for call in following.values() if call][-MAX_CALLS:]


def _turn_before(messages: Sequence[Message]) -> Sequence[Message]:
    starts = [0, *(at for at, message in enumerate(messages) if isinstance(message, UserMessage))]
    return messages[starts[-2] : starts[-1]] if len(starts) > 1 else []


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
