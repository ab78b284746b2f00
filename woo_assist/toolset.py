"""The tools that one user may use on one store, bound to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from sqlmodel import Session

from woo_assist.access.actor import Actor, Role
from woo_assist.access.store_names import store_names
from woo_assist.agent.tools import Failure, ReadTool, Tool, ToolError, ToolResult, WriteTool
from woo_assist.clock import Clock
from woo_assist.db.engine import Database
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import NotAllowed
from woo_assist.extensions.discovery import Discovery
from woo_assist.extensions.inventory import enabled_tools
from woo_assist.extensions.operation import OPERATION, PluginOperation
from woo_assist.extensions.registry import PluginTools
from woo_assist.lookup.attention_rules import AttentionRules
from woo_assist.lookup.context import KnownRecords, StoreTexts, ToolContext
from woo_assist.lookup.remedy_book import RemedyBook
from woo_assist.settings.tuning import Tuning, WriteRule, load_tuning
from woo_assist.shop.plan import Call, Plan
from woo_assist.stores.directory import StoreDirectory, find_row
from woo_assist.stores.status import keep_setup
from woo_assist.stores.store import Store, why_ineligible
from woo_assist.tools.catalog import CATALOG, OPERATIONS, write_rule
from woo_assist.tools.definition import BuiltinTools
from woo_assist.tools.operations import Operation


def why_no_writes(store: Store, actor: Actor) -> str | None:
    if not actor.at_least(Role.AGENT):
        return f"{actor.name} has the {actor.role} role, which can look things up but cannot propose changes."
    if not store.can_write:
        return f"The console has read-only access to {store.name}, so it cannot change anything there."
    return None


def why_withheld(tool: str, store: Store, tuning: Tuning, actor: Actor) -> str | None:
    """Why this user cannot propose this kind of write."""
    if write_rule(tool, tuning.write_rules, store.options.write_rules) is WriteRule.OFF:
        return f"An admin has turned this kind of change off for {store.name}."
    return why_no_writes(store, actor)


@dataclass(frozen=True)
class Toolset:
    """A `ToolRegistry` that offers only what the user may use."""

    actor: Actor
    store: Store
    tuning: Tuning
    context: ToolContext
    bind: Callable[[ToolContext], Sequence[Tool]]
    guidance: str
    """The store's own instructions, as a model is given them."""
    extra_tools_version: str | None = None
    """Names the set of discovered tools on offer, if there are any."""

    @cached_property
    def all_tools(self) -> Sequence[Tool]:
        return self.bind(self.context)

    def within(self, **changes: Any) -> "Toolset":
        """The same tools in a context that differs by these fields."""
        return replace(self, context=replace(self.context, **changes))

    def tools(self) -> Sequence[Tool]:
        return [tool for tool in self.all_tools if isinstance(tool, ReadTool) or not self._why_withheld(tool.name)]

    def why_not(self, name: str) -> str:
        """Why a tool is not on offer."""
        return self._why_withheld(name) or self._why_absent(name)

    async def run(self, call: Call) -> ToolResult:
        """A read with no turn around it. Raises `ToolError`."""
        tool = self._find(call.tool)
        if not isinstance(tool, ReadTool):
            raise ToolError(f"{call.tool} changes the store, so it must be proposed.")
        return await tool.run(call.arguments)

    async def plan(self, call: Call, *, kind: str | None = None) -> Plan:
        """Plan a write with no turn around it. `kind` is the tool whose policy holds, if not the call's own.

        Raises `ToolError`.
        """
        tool = self._find(call.tool)
        if not isinstance(tool, WriteTool):
            raise ToolError(f"{call.tool} changes nothing, so there is nothing to propose.")
        if reason := self._why_withheld(kind or tool.name):
            raise ToolError(reason)
        plan: Plan = await tool.plan(call.arguments)
        return plan

    def _find(self, name: str) -> Tool:
        for tool in self.all_tools:
            if tool.name == name:
                return tool
        raise ToolError(self._why_absent(name), Failure.UNKNOWN_TOOL)

    def _why_absent(self, name: str) -> str:
        unserved = next((each.why_unserved(self.context.store) for each in CATALOG if each.tool == name), None)
        return unserved or f"{self.store.name} has no tool named {name}."

    def _why_withheld(self, name: str) -> str | None:
        return why_withheld(name, self.store, self.tuning, self.actor)


class Toolsets:
    def __init__(
        self,
        db: Database,
        directory: StoreDirectory,
        discovery: Discovery,
        clock: Clock,
        texts: Callable[[str], StoreTexts],
    ) -> None:
        self._texts = texts
        self._db = db
        self._discovery = discovery
        self._directory = directory
        self._clock = clock

    def of(self, session: Session, actor: Actor, slug: str, known: KnownRecords | None = None) -> Toolset:
        """Raises `NotAllowed`, with the reason, if the store is not eligible."""
        row = find_row(session, slug)
        store = Store.of(row, store_names(session))
        if reason := why_ineligible(store, actor):
            raise NotAllowed(reason)
        context = self._context(row, store, actor.name, known)
        served = [each for each in CATALOG if not each.why_unserved(context.store)]
        enabled = enabled_tools(session, store.slug)

        def bind(context: ToolContext) -> Sequence[Tool]:
            return [*BuiltinTools(context, served).tools(), *PluginTools(enabled, self._discovery, context).tools()]

        toolset = Toolset(actor, store, load_tuning(session), context, bind, store.options.instructions)
        return self._with_plugins(toolset, PluginTools(enabled, self._discovery, context)) if enabled else toolset

    @staticmethod
    def _with_plugins(toolset: Toolset, plugins: PluginTools) -> Toolset:
        offered = {tool.name for tool in toolset.tools()}
        guidance = plugins.guidance(toolset.guidance, offered)
        return replace(toolset, guidance=guidance, extra_tools_version=plugins.version(offered))

    def context(self, session: Session, slug: str, user: str, known: KnownRecords | None = None) -> ToolContext:
        """A way to read a store that checks no authority. Settling a lost write needs one, whoever has left since."""
        row = find_row(session, slug)
        return self._context(row, Store.of(row), user, known)

    def _context(self, row: StoreRow, store: Store, user: str, known: KnownRecords | None) -> ToolContext:
        if store.profile is None:
            raise NotAllowed(f"The store {store.slug} has never passed a connection check.")
        reader = self._directory.reader(row)
        return ToolContext(
            reader,
            store.profile.model_copy(update={"url": reader.url}),
            user,
            self._clock,
            known,
            status_meanings=store.options.status_meanings,
            remedy_book=RemedyBook(self._db, store.slug),
            attention=AttentionRules(self._db, store.slug, store.options.unshipped_days, store.options.unpaid_days),
            keep_setup=partial(keep_setup, self._db, store.slug),
            texts=self._texts(store.slug),
        )

    def operation(self, session: Session, slug: str, name: str) -> Operation:
        return PluginOperation(self._discovery, slug) if name == OPERATION else OPERATIONS[name]
