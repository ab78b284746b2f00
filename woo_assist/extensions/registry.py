"""The registry of a store's enabled plugin tools. Building it asks no source anything."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import Any

from woo_assist.agent.tools import BaseTool, Failure, ReadTool, Tool, ToolError, ToolResult, WriteTool
from woo_assist.extensions.answers import read_result
from woo_assist.extensions.barred import manual_argument
from woo_assist.extensions.definition import NoAnswer, ToolSource, digest, one_line
from woo_assist.extensions.discovery import Discovery, ToolOff
from woo_assist.extensions.inventory import PluginTool, Withdrawal
from woo_assist.extensions.names import name_guide, usable_short_names
from woo_assist.extensions.operation import plan_of
from woo_assist.lookup.context import ToolContext
from woo_assist.shop.plan import Plan
from woo_assist.tools.catalog import CATALOG
from woo_assist.values import JsonObject
from woo_assist.woo.errors import StoreError

BUILT_IN = frozenset(definition.tool for definition in CATALOG)


class PluginTools:
    def __init__(self, enabled: Sequence[PluginTool], discovery: Discovery, context: ToolContext) -> None:
        self._enabled = enabled
        shorts = usable_short_names([tool.definition for tool in enabled], BUILT_IN)
        sources = _Sources(discovery)
        self._tools: list[Tool] = [
            (_PluginRead if tool.is_safe else _PluginWrite)(tool, shorts.get(tool.name), sources, context)
            for tool in enabled
        ]

    def tools(self) -> Sequence[Tool]:
        return self._tools

    def version(self, offered: Collection[str]) -> str | None:
        """Names the set of those that a turn is offered."""
        editions = [tool.edition for tool in self._enabled if tool.name in offered]
        return digest(editions) if editions else None

    def guidance(self, instructions: str, offered: Collection[str]) -> str:
        """The store's instructions, and which function each name in them means."""
        guide = name_guide(instructions, [tool.definition for tool in self._enabled if tool.name in offered], BUILT_IN)
        return "\n".join([instructions, "Tools named above:", *guide]) if guide else instructions


class _Sources:
    """The sources for one turn. One that is down is waited for once, or a model's retries could use up the turn."""

    def __init__(self, discovery: Discovery) -> None:
        self._discovery = discovery
        self._down: dict[str, StoreError] = {}

    @asynccontextmanager
    async def of(self, tool: PluginTool) -> AsyncIterator[ToolSource]:
        """The tool's source, if it still describes the tool as it was enabled. Raises `ToolError`."""
        if fault := self._down.get(tool.source):
            raise ToolError(f"{fault} It is not asked again until the next message.", Failure.STORE)
        source = None
        try:
            _, source = await self._discovery.verify(tool.store, tool.name, tool.edition)
            yield source
        except ToolOff as off:
            raise ToolError(Withdrawal.of(tool, off.state).reason) from None
        except StoreError as error:
            if source is None or isinstance(error, NoAnswer):
                self._down[tool.source] = error
            raise ToolError(str(error), Failure.STORE) from error


class _BoundPlugin(BaseTool):
    def __init__(self, tool: PluginTool, short_name: str | None, sources: _Sources, context: ToolContext) -> None:
        self.spec = tool.spec
        self.aliases = (short_name,) if short_name else ()
        self._tool = tool
        self._sources = sources
        self._context = context

    @property
    def name(self) -> str:
        return self._tool.name

    def _input(self, arguments: JsonObject) -> Any:
        from woo_assist.extensions.schemas import tool_input  # Slow to load, and seldom needed.

        return tool_input(self._tool.definition.input_schema, arguments)


class _PluginRead(_BoundPlugin, ReadTool):
    def describe(self, arguments: JsonObject) -> str:
        return self._tool.definition.title

    async def run(self, arguments: JsonObject) -> ToolResult:
        definition = self._tool.definition
        given = self._input(arguments)
        async with self._sources.of(self._tool) as source:
            return read_result(definition, await source.read(definition, given))


class _PluginWrite(_BoundPlugin, WriteTool):
    def describe(self, arguments: JsonObject) -> str:
        return f"Preparing a proposal: {self._tool.definition.title}"

    async def plan(self, arguments: JsonObject) -> Plan:
        given = self._input(arguments)
        if argument := manual_argument(given, self._tool.arguments):
            raise ToolError(
                f"Nothing was proposed: with this {one_line(argument, 80)}, the tool would refund or delete. "
                "Refunds and deletions are done by hand.",
                link=self._context.link("Open orders in wp-admin", "orders"),
            )
        async with self._sources.of(self._tool):
            return plan_of(self._tool, arguments, given)
