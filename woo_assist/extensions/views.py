"""A store's tools as an admin reviews them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from woo_assist.agent.tools import ToolSpec
from woo_assist.extensions.definition import Kind
from woo_assist.extensions.inventory import PluginTool, ToolState
from woo_assist.extensions.names import short_name
from woo_assist.settings.tuning import Tuning, WriteRule
from woo_assist.stores.store import Store
from woo_assist.tools.catalog import CATALOG, READS, write_rule
from woo_assist.tools.definition import spec_of
from woo_assist.values import JsonObject, compact_json

_BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class ToolView:
    name: str
    title: str
    description: str
    source: Kind | Literal["builtin"]
    spec: ToolSpec
    """What a model is sent."""
    is_safe: bool
    state: ToolState
    source_name: str = ""
    fingerprint: str = ""
    """Give it to `enable`, to enable this definition and no later one."""
    claims_read_only: bool = False
    why_barred: str | None = None
    """Why it cannot be enabled at all."""
    only_as_read: bool = False
    """It can be enabled only if it is marked read-only."""

    @classmethod
    def of(cls, tool: PluginTool) -> "ToolView":
        definition, barred = tool.definition, tool.why_barred(read_only=True)
        return cls(
            tool.name,
            definition.title,
            definition.description,
            definition.kind,
            tool.spec,
            tool.is_safe,
            tool.state,
            tool.source,
            definition.fingerprint,
            definition.claims_read_only,
            barred,
            only_as_read=not barred and tool.why_barred(read_only=False) is not None,
        )

    @property
    def enabled(self) -> bool:
        return self.state is ToolState.ON

    @property
    def short_name(self) -> str:
        return short_name(self.name) or self.name

    @property
    def tokens(self) -> int:
        """About what it adds to every request to a model."""
        return len(compact_json(self.spec.as_function()).encode(errors="replace")) // _BYTES_PER_TOKEN

    def as_json(self) -> JsonObject:
        return {
            "name": self.name,
            "function_name": self.spec.name,
            "source": self.source,
            "safety": "safe" if self.is_safe else "unsafe",
            "enabled": self.enabled,
            "state": self.state.value,
            "description": self.description,
            "tokens": self.tokens,
            "parameters": self.spec.parameters,
            "cannot_enable": self.why_barred,
        }


@dataclass(frozen=True)
class SourceView:
    name: str
    host: str | None
    """An MCP server's. None for the store's own WordPress."""
    problem: str | None
    checked_at: datetime | None


@dataclass(frozen=True)
class ToolListing:
    built_in: tuple[ToolView, ...]
    discovered: tuple[ToolView, ...]
    sources: tuple[SourceView, ...]


def built_in_views(store: Store, tuning: Tuning) -> tuple[ToolView, ...]:
    views = []
    for definition in CATALOG:
        spec, is_safe = spec_of(definition), definition in READS
        rule = write_rule(spec.name, tuning.write_rules, store.options.write_rules)
        state = ToolState.ON if is_safe or rule is not WriteRule.OFF else ToolState.OFF
        views.append(ToolView(spec.name, definition.title, spec.description, "builtin", spec, is_safe, state))
    return tuple(views)
