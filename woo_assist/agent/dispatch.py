"""Gives every tool call of a turn exactly one result."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic_core import from_json

from woo_assist.agent.bounds import Bounds
from woo_assist.agent.events import StepFinished, StepStarted, TurnEvent
from woo_assist.agent.messages import ToolCall
from woo_assist.agent.tools import Failure, ReadTool, SafetyPolicy, Tool, ToolError, ToolResult
from woo_assist.agent.values import JsonObject, compact_json

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Step:
    number: int
    name: str
    tool: Tool | None
    arguments: JsonObject | None
    """None if they are not a JSON object."""
    signature: str


class Dispatcher:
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
        self._runs: Counter[str] = Counter()
        self._proposals = 0

    async def dispatch(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """Reads run together. Writes follow one at a time, so that proposals are filed in the order asked."""
        steps = [self._start(call) for call in calls]
        firsts = {step.signature: step for step in reversed(steps) if step.signature not in self._results}
        fresh = [step for step in steps if firsts.get(step.signature) is step]
        await asyncio.gather(*(self._run(step) for step in fresh if isinstance(step.tool, ReadTool)))
        for step in steps:
            if step.signature not in self._results:
                await self._run(step)
            elif firsts.get(step.signature) is not step:
                result = self._results[step.signature]
                self._emit(StepFinished(step.number, step.name, result, self._elapsed(), 0, repeated=True))
        return [self._results[step.signature] for step in steps]

    def _start(self, call: ToolCall) -> _Step:
        tool = self._by_name.get(call.name)
        name = tool.name if tool else call.name
        arguments = _json_object(call.arguments)
        signature = name + (call.arguments if arguments is None else compact_json(arguments, sort_keys=True))
        step = _Step(len(self.signatures), name, tool, arguments, signature)
        self.signatures.append(signature)
        doing = tool.describe(arguments or {}) if tool else "Trying something that the console does not offer"
        self._emit(StepStarted(step.number, name, arguments or {}, doing))
        return step

    async def _run(self, step: _Step) -> None:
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

    async def _result(self, step: _Step) -> ToolResult:
        bounds = self._bounds
        if step.tool is None:
            raise ToolError("No such tool is on offer.", Failure.UNKNOWN_TOOL, details={"tools": self._offered})
        if step.arguments is None:
            raise ToolError("The arguments were not one whole JSON object, so nothing ran.", Failure.BAD_ARGUMENTS)
        self._runs[step.name] += 1
        if self._runs[step.name] > bounds.calls_per_tool:
            raise ToolError(
                f"Not run: one turn may use a tool at most {bounds.calls_per_tool} times.", Failure.OVER_CAP
            )
        if isinstance(step.tool, ReadTool):
            return await step.tool.run(step.arguments)
        if self._proposals >= bounds.proposals:
            raise ToolError(f"Not proposed: one turn may make at most {bounds.proposals} proposals.", Failure.OVER_CAP)
        result = await self._policy.propose(await step.tool.plan(step.arguments))
        self._proposals += 1
        return result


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
