"""The loop: ask the chat service, run the tools that it calls, and go round until it answers."""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from time import perf_counter

from pydantic_core import from_json

from woo_assist.agent.chat_service import ChatError, ErrorKind, PromptCut, ReplyFinished, TextDelta
from woo_assist.agent.events import (
    MessageAdded,
    ModelCalled,
    Nudge,
    Nudged,
    Outcome,
    OutputRefused,
    Refusal,
    StepFinished,
    StepStarted,
    TextReleased,
    TurnEnded,
    TurnEvent,
)
from woo_assist.agent.messages import AssistantMessage, ConsoleMessage, Message, ToolCall, ToolMessage, UserMessage
from woo_assist.agent.protocols import ChatService, Release, ReplyGate, SafetyPolicy, ToolRegistry
from woo_assist.agent.tools import Failure, ReadTool, Tool, ToolError, ToolResult, ToolSpec, model_text
from woo_assist.values import JsonObject, Reference, compact_json, values_in

log = logging.getLogger(__name__)

LAST_CALL = "No more tools can be used in this turn. Say what you found, and what is left to do."
OUT_OF_STEPS = "The assistant ran out of steps, so this may be unfinished. Send another message to go on."
CUT_OFF = "The model reached its output limit, so this reply is cut short."
_MADE_UP = Refusal.UNKNOWN_ORDER, Refusal.FORGED_VOICE
_LEADS_ON = ":", "\N{FULLWIDTH COLON}", "…", "..."
"""Text that ends like this promises more, in any language."""
HINTS = {
    Nudge.EMPTY_RESULT: "That found nothing. If you added a filter that staff did not ask for, try once without it. "
    "Otherwise tell them what was searched.",
    Nudge.REPEATED_CALL: "You already made that call, and its result has not changed. Answer from what you have.",
    Nudge.ALTERNATING_CALLS: "You are going back and forth between two calls. Stop, and answer from what you have.",
    Nudge.NO_CALL: "That reply made no tool call, so it looked up and proposed nothing. Writing about a tool does not "
    "run it. If the request needs the store, make the call now, with no text.",
}


@dataclass(frozen=True)
class Bounds:
    """How far one turn may go."""

    model_calls: int = 8
    tool_calls: int = 30
    fruitless_tries: int = 4
    """How many model calls may use one tool and get nothing new from it."""
    proposals: int = 5
    seconds: float = 600


class AgentLoop:
    """Serves one turn. `emit` gets each event as it happens, and must not block."""

    def __init__(
        self,
        chat: ChatService,
        registry: ToolRegistry,
        policy: SafetyPolicy,
        gate: ReplyGate,
        emit: Callable[[TurnEvent], None],
        bounds: Bounds,
        nudges: "Nudges | None",
    ) -> None:
        tools = registry.tools()
        self._chat, self._gate, self._emit, self._bounds, self._nudges = chat, gate, emit, bounds, nudges
        self._specs = [tool.spec for tool in tools]
        self._dispatcher = Dispatcher(tools, policy, bounds, emit, self.elapsed)
        self._messages: list[Message] = []
        self._results: list[ToolResult] = []
        self._made_up = False
        self._said_with_cards: set[str] = set()
        self._sentences: list[str] = []
        """Those of the reply in hand."""
        self._began = perf_counter()

    def elapsed(self) -> float:
        return perf_counter() - self._began

    async def run(self, messages: Sequence[Message]) -> TurnEnded:
        """Gives one outcome on every path. Cancelling the task stops the turn."""
        self._messages = list(messages)
        try:
            async with asyncio.timeout(self._bounds.seconds):
                return await self._converse()
        except asyncio.CancelledError:
            return TurnEnded(Outcome.STOPPED, message="Stopped.")
        except ChatError as error:
            return TurnEnded(Outcome.FAILED, error.kind, str(error))
        except TimeoutError:
            advice = "Ask for less at once, or have an admin raise the limit in Settings."
            message = f"The turn passed its limit of {self._bounds.seconds:g} seconds. {advice}"
            return TurnEnded(Outcome.FAILED, ErrorKind.TIMEOUT, message)
        except Exception:
            log.exception("A turn failed")
            message = "The console hit a fault of its own. Try again; the server's log has the details."
            return TurnEnded(Outcome.FAILED, ErrorKind.UNKNOWN, message)

    async def _converse(self) -> TurnEnded:
        for _ in range(self._bounds.model_calls - 1):
            text, reply = await self._ask(self._specs)
            if reply.calls:
                results = await self._dispatcher.dispatch(reply.calls)
                with_cards = self._dispatcher.only_showed_cards(reply.calls, results)
                is_answer = with_cards and self._is_answer(text)
                self._add_results(AssistantMessage("" if is_answer else text, reply.calls, reply.echo), results)
                if not is_answer:
                    self._said_with_cards.update(map(_words, self._sentences if with_cards else ()))
                    self._nudge_after(results)
                    continue
            elif not text and not any(result.shown or result.proposal_id for result in self._results):
                raise ChatError(ErrorKind.INVALID_STREAM, "The model answered with nothing. Try again.")
            elif self._sent_back(text):
                continue
            self._close(text, CUT_OFF if reply.cut_off else "")
            return TurnEnded(Outcome.COMPLETED)

        self._messages.append(ConsoleMessage(LAST_CALL))
        text, _ = await self._ask(())
        self._close(text, OUT_OF_STEPS)
        return TurnEnded(Outcome.MAX_ITERATIONS)

    async def _ask(self, tools: Sequence[ToolSpec]) -> tuple[str, ReplyFinished]:
        """One model call. Gives the text that was let through, which is all that the history may keep."""
        started, text = self.elapsed(), ""
        reply = error_kind = spent = None
        self._sentences = []
        try:
            async with aclosing(self._chat.stream(self._messages, tools)) as stream:
                async for event in stream:
                    if isinstance(event, TextDelta):
                        text += self._release(self._gate.feed(event.text))
                    else:
                        reply = event
        except ChatError as error:
            error_kind, spent = error.kind, error.spent
            raise
        finally:
            self._emit(ModelCalled(started, self.elapsed() - started, reply, error_kind, spent))
        if reply is None:
            raise ChatError(ErrorKind.INVALID_STREAM, "The model's reply ended before it was finished. Try again.")
        if reply.prompt_cut:
            raise PromptCut
        return (text + self._release(self._gate.flush())).strip(), reply

    def _is_answer(self, text: str) -> bool:
        """Whether text that came with its cards is the answer. In any doubt it is not, which costs one model call.

        An answer, in any language, gives a value that the turn's look-ups found and that staff did not type.
        """
        if not text or text.endswith(_LEADS_ON):
            return False
        asked = next(message.text for message in reversed(self._messages) if isinstance(message, UserMessage))
        said, typed = _words(text), _words(asked)
        looked_up = [result.structured for result in self._results if not (result.failure or result.shown)]
        found = map(_words, values_in(looked_up))
        return any(value.strip() and value in said and value not in typed for value in found)

    def _add_results(self, request: AssistantMessage, results: Sequence[ToolResult]) -> None:
        self._results += results
        self._add(request)
        for call, result in zip(request.calls, results, strict=True):
            content = model_text(result.structured)
            answer = ToolMessage(call.id, call.name, content, not result.failure, result.summary, result.references)
            self._gate.learn(answer)
            self._add(answer)

    def _nudge_after(self, results: Sequence[ToolResult]) -> None:
        if self._nudges:
            self._nudge(self._nudges.after(self._dispatcher.signatures, empty=any(r.empty for r in results)))

    def _sent_back(self, text: str) -> bool:
        """Ask again, once, for a call that the model only led up to or described, or whose result it made up."""
        if not (self._nudges and self._specs):
            return False
        names_tool = not {spec.name for spec in self._specs}.isdisjoint(re.findall(r"[\w-]+", text))
        # A small model writes "Calling tool show_cards…" and stops, or makes up a result, which is then withheld.
        pretended = not self._results and (names_tool or self._made_up)
        nudges = self._nudges.once({Nudge.NO_CALL: pretended or text.endswith(_LEADS_ON)})
        if nudges:
            self._add(AssistantMessage(text))
            self._emit(TextReleased("\n\n"))
            self._nudge(nudges)
        return bool(nudges)

    def _nudge(self, nudges: Sequence[Nudge]) -> None:
        for nudge in nudges:
            self._messages.append(ConsoleMessage(HINTS[nudge]))
            self._emit(Nudged(nudge))

    def _close(self, text: str, remark: str) -> None:
        if remark:
            text += self._release([TextReleased(f"\n\n{remark}" if text else remark)])
        if text:
            self._add(AssistantMessage(text))

    def _release(self, releases: Sequence[Release]) -> str:
        """Shows the text, but for a sentence that staff have already read with the cards."""
        shown = []
        for release in releases:
            if isinstance(release, OutputRefused):
                self._made_up |= release.reason in _MADE_UP
            elif (words := _words(release.text)).strip() and words in self._said_with_cards:
                continue
            else:
                shown.append(release.text)
            self._emit(release)
        self._sentences += shown
        return "".join(shown)

    def _add(self, message: AssistantMessage | ToolMessage) -> None:
        self._messages.append(message)
        self._emit(MessageAdded(message))


def _words(text: str) -> str:
    """With a space at each end and between words, so that "on-hold" is in "On hold." and "42.90" in "42,90 €"."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


@dataclass(frozen=True)
class _BatchedCall:
    number: int
    name: str
    tool: Tool | None
    arguments: JsonObject | None
    """None if they are not a JSON object."""
    signature: str


class Dispatcher:
    """Gives every tool call of a turn exactly one result."""

    def __init__(
        self,
        tools: Sequence[Tool],
        policy: SafetyPolicy,
        bounds: Bounds,
        emit: Callable[[TurnEvent], None],
        elapsed: Callable[[], float],
    ) -> None:
        self.signatures: list[str] = []
        self._by_name = _by_name(tools)
        self._offered = ", ".join(tool.spec.name for tool in tools)
        self._policy = policy
        self._bounds = bounds
        self._emit = emit
        self._elapsed = elapsed
        self._results: dict[str, ToolResult] = {}
        self._seen: set[tuple[str, Reference]] = set()
        self._fruitless: Counter[str] = Counter()
        self._proposals = 0

    async def dispatch(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """Reads run together. Writes and cards follow in the order asked, and cards reuse what the reads fetched."""
        steps = [self._start(call) for call in calls]
        firsts = {step.signature: step for step in reversed(steps) if step.signature not in self._results}
        fresh = [step for step in steps if firsts.get(step.signature) is step]
        await asyncio.gather(*(self._run(step) for step in fresh if _runs_together(step.tool)))
        for step in steps:
            if step.signature not in self._results:
                await self._run(step)
            elif firsts.get(step.signature) is not step:
                result = self._results[step.signature]
                self._emit(StepFinished(step.number, step.name, result, self._elapsed(), 0, repeated=True))
        results = [self._results[step.signature] for step in steps]
        self._take_stock(steps, fresh)
        return results

    def only_showed_cards(self, calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> bool:
        """Then the results hold nothing that the model needs to hear."""
        tools = [self._by_name.get(call.name) for call in calls]
        return all(tool and tool.shows_cards for tool in tools) and not any(r.failure or r.partial for r in results)

    def _take_stock(self, steps: Sequence[_BatchedCall], fresh: Sequence[_BatchedCall]) -> None:
        """Count the tools that brought nothing new this time. That a record does not exist is news."""
        fruitful = set()
        for step in fresh:
            result = self._results[step.signature]
            records = {(step.name, reference) for reference in result.references}
            is_known = bool(records) and records <= self._seen
            if result.failure is Failure.NOT_FOUND or not (result.failure or result.empty or is_known):
                fruitful.add(step.name)
            self._seen |= records
            if result.failure is Failure.UNNAMED_TARGET:
                del self._results[step.signature]  # After a look-up, the same call is right.
        self._fruitless.update({step.name for step in steps} - fruitful)

    def _start(self, call: ToolCall) -> _BatchedCall:
        tool = self._by_name.get(call.name)
        name = tool.name if tool else call.name
        arguments = _json_object(call.arguments)
        signature = name + (call.arguments if arguments is None else compact_json(arguments, sort_keys=True))
        step = _BatchedCall(len(self.signatures), name, tool, arguments, signature)
        self.signatures.append(signature)
        doing = tool.describe(arguments or {}) if tool else "Trying something that the console does not offer"
        self._emit(StepStarted(step.number, name, arguments or {}, doing, may_write=not isinstance(tool, ReadTool)))
        return step

    async def _run(self, step: _BatchedCall) -> None:
        started = self._elapsed()
        try:
            result = await self._result(step)
        except ToolError as error:
            result = error.result
        except Exception:
            log.exception("The tool %s failed", step.name)
            result = ToolError("The console hit a fault of its own in this step.", Failure.INTERNAL).result
        self._results[step.signature] = result
        self._emit(StepFinished(step.number, step.name, result, started, self._elapsed() - started))

    async def _result(self, step: _BatchedCall) -> ToolResult:
        bounds = self._bounds
        if step.tool is None:
            raise ToolError("No such tool is on offer.", Failure.UNKNOWN_TOOL, details={"tools": self._offered})
        if step.arguments is None:
            raise ToolError("The arguments were not one whole JSON object, so nothing ran.", Failure.BAD_ARGUMENTS)
        if step.number >= bounds.tool_calls:
            raise ToolError(f"Not run: one turn may make at most {bounds.tool_calls} calls.", Failure.OVER_CAP)
        if self._fruitless[step.name] >= bounds.fruitless_tries:
            raise ToolError(f"Not run: {bounds.fruitless_tries} tries at this brought nothing new.", Failure.OVER_CAP)
        if isinstance(step.tool, ReadTool):
            return await step.tool.run(step.arguments)
        if self._proposals >= bounds.proposals:
            raise ToolError(f"Not proposed: one turn may make at most {bounds.proposals} proposals.", Failure.OVER_CAP)
        result = await self._policy.propose(await step.tool.plan(step.arguments))
        self._proposals += 1
        return result


def _runs_together(tool: Tool | None) -> bool:
    return isinstance(tool, ReadTool) and not tool.shows_cards


def _by_name(tools: Sequence[Tool]) -> dict[str, Tool]:
    """Each tool under its own name, and under any alias that it alone has."""
    uses = Counter(alias for tool in tools for alias in set(tool.aliases))
    aliased = {alias: tool for tool in tools for alias in tool.aliases if uses[alias] == 1}
    return aliased | {tool.spec.name: tool for tool in tools}


def _json_object(text: str) -> JsonObject | None:
    # Python's own parser lets through half a surrogate pair, and nesting too deep to be stored with the turn.
    try:
        value = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


class Nudges:
    """Hints for a model that is going nowhere. Each is given once a turn, and none is saved."""

    def __init__(self) -> None:
        self._given: set[Nudge] = set()

    def after(self, signatures: Sequence[str], *, empty: bool) -> list[Nudge]:
        """`signatures` are those of all the turn's calls so far, in order."""
        due = {
            Nudge.EMPTY_RESULT: empty,
            Nudge.REPEATED_CALL: len(set(signatures)) < len(signatures),
            Nudge.ALTERNATING_CALLS: any(
                a == c != b == d for a, b, c, d in zip(*(signatures[skip:] for skip in range(4)), strict=False)
            ),
        }
        return self.once(due)

    def once(self, due: dict[Nudge, bool]) -> list[Nudge]:
        new = [nudge for nudge, is_due in due.items() if is_due and nudge not in self._given]
        self._given.update(new)
        return new
