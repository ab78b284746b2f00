"""The registry of built-in tools, bound to one context."""

from collections.abc import Awaitable, Iterable, Sequence
from typing import Generic, TypeVar

from pydantic import ValidationError

from woo_assist.agent.plan import Plan
from woo_assist.agent.tools import BaseTool, Failure, ReadTool, Tool, ToolError, ToolResult, WriteTool
from woo_assist.agent.values import JsonObject
from woo_assist.tools.context import ToolContext
from woo_assist.tools.definition import Definition, ReadDefinition, WriteDefinition, spec_of
from woo_assist.woo.errors import StoreError

D = TypeVar("D", bound=Definition)
T = TypeVar("T")


class BuiltinTools:
    def __init__(self, context: ToolContext, definitions: Iterable[type[ReadDefinition | WriteDefinition]]) -> None:
        self._tools = [
            _Read(definition, context) if issubclass(definition, ReadDefinition) else _Write(definition, context)
            for definition in definitions
        ]

    def tools(self) -> Sequence[Tool]:
        return self._tools


class _Bound(BaseTool, Generic[D]):
    def __init__(self, definition: type[D], context: ToolContext) -> None:
        self.spec = spec_of(definition)
        self._definition = definition
        self._context = context

    def describe(self, arguments: JsonObject) -> str:
        try:
            return self._validate(arguments).doing()
        except ToolError:
            return self._definition.title

    def _validate(self, arguments: JsonObject) -> D:
        try:
            return self._definition.model_validate(arguments, context=self._context.store.currency)
        except ValidationError as error:
            raise ToolError(self._explain(error), Failure.BAD_ARGUMENTS) from None

    def _explain(self, error: ValidationError) -> str:
        problems = []
        for problem in error.errors()[:5]:
            where = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                known = "" if "." in where else f" (there are {', '.join(self._definition.model_fields)})"
                problems.append(f"There is no argument {where}{known}.")
            else:
                reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
                problems.append(f"{reason[0].upper()}{reason[1:]}." if not where else f"{_label(where)}: {reason}.")
        return " ".join(problems)

    async def _guarded(self, work: Awaitable[T]) -> T:
        try:
            return await work
        except StoreError as error:
            raise ToolError(str(error), Failure.STORE) from error
        except ToolError as error:
            self._remember(error.result)
            raise

    def _remember(self, result: ToolResult) -> None:
        if self._context.known:
            self._context.known.returned.update(result.references, result.related)


def _label(argument: str) -> str:
    """Staff read these messages too, and a model can tell which argument "Regular price" is."""
    return argument.replace("_", " ").replace(".", " ").capitalize()


class _Read(_Bound[ReadDefinition], ReadTool):
    async def run(self, arguments: JsonObject) -> ToolResult:
        result = await self._guarded(self._validate(arguments).run(self._context))
        self._remember(result)
        return result


class _Write(_Bound[WriteDefinition], WriteTool):
    async def plan(self, arguments: JsonObject) -> Plan:
        return await self._guarded(self._validate(arguments).plan(self._context))
