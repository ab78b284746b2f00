"""The tools that have been found for a store, and how a new listing changes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import Session, bindparam, col, select

from woo_assist.agent.tools import ToolSpec
from woo_assist.db.tables.extensions import PluginToolRow, ToolSourceRow
from woo_assist.extensions.barred import why_barred
from woo_assist.extensions.definition import PluginDefinition, one_line
from woo_assist.extensions.names import function_name
from woo_assist.values import JsonObject

WORDPRESS = "(wordpress)"
"""The source of a store's abilities. No server can have this name."""
# OpenAI has refused longer ones.
_LONGEST_DESCRIPTION = 1024


class ToolState(StrEnum):
    OFF = "off"
    ON = "on"
    CHANGED = "changed"
    """It was on, and is off until an admin reviews it."""
    GONE = "gone"
    """It was on, and its source no longer lists it."""


WHY_OFF = {
    ToolState.OFF: "an admin has turned it off",
    ToolState.CHANGED: "its description, arguments or annotations have changed, and an admin must review it again",
    ToolState.GONE: "it is no longer offered",
}


@dataclass(frozen=True)
class PluginTool:
    store: str
    source: str
    definition: PluginDefinition
    parameters: JsonObject
    state: ToolState
    is_safe: bool
    unusable: str | None

    @classmethod
    def of(cls, row: PluginToolRow) -> "PluginTool":
        definition = PluginDefinition.model_validate(row.definition)
        is_safe = definition.is_safe(row.marked_read_only)
        return cls(row.store, row.source, definition, row.parameters, ToolState(row.state), is_safe, row.unusable)

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def edition(self) -> str:
        """Names exactly what an admin enabled."""
        return f"{self.definition.fingerprint}:{'safe' if self.is_safe else 'unsafe'}"

    @property
    def arguments(self) -> JsonObject:
        arguments: JsonObject = self.parameters.get("properties", {})
        return arguments

    @property
    def spec(self) -> ToolSpec:
        tool = self.definition
        lead = "" if self.is_safe else "Proposes a change, for a person to confirm. "
        description = one_line(lead + (tool.description or tool.title), _LONGEST_DESCRIPTION)
        return ToolSpec(function_name(tool.kind, tool.name), description, self.parameters)

    def why_barred(self, *, read_only: bool) -> str | None:
        """Why it cannot be enabled, with or without an admin's mark."""
        return self.unusable or why_barred(self.definition, self.arguments, is_safe=self.definition.is_safe(read_only))


@dataclass(frozen=True)
class FoundTool:
    definition: PluginDefinition
    parameters: JsonObject
    unusable: str | None = None

    @classmethod
    def of(cls, definition: PluginDefinition) -> "FoundTool":
        from woo_assist.extensions.parameters import parameters_of  # Slow to load, and seldom needed.
        from woo_assist.extensions.schemas import UnusableSchema

        try:
            return cls(definition, parameters_of(definition.input_schema))
        except UnusableSchema as error:
            return cls(definition, {}, one_line(f"Its schema cannot be used: {error}.", 300))


@dataclass(frozen=True)
class Withdrawal:
    """A tool that was on has gone off, or is no longer what was enabled."""

    store: str
    name: str
    reason: str

    @classmethod
    def of(cls, tool: PluginTool, state: ToolState) -> "Withdrawal":
        return cls(tool.store, tool.name, f"“{tool.definition.title}” is off: {WHY_OFF[state]}.")


def rows_of(session: Session, slug: str) -> Sequence[PluginToolRow]:
    return session.exec(
        select(PluginToolRow).where(PluginToolRow.store == slug).order_by(col(PluginToolRow.name))
    ).all()


_ENABLED = select(PluginToolRow).filter_by(store=bindparam("store"), state=ToolState.ON.value)


def enabled_tools(session: Session, slug: str) -> list[PluginTool]:
    """By name, so that a provider's cache hits."""
    rows = session.exec(_ENABLED, params={"store": slug})
    return sorted(map(PluginTool.of, rows), key=lambda tool: tool.name)


def turn_off(row: PluginToolRow, state: ToolState) -> list[Withdrawal]:
    withdrawn = [Withdrawal.of(PluginTool.of(row), state)] if row.state == ToolState.ON else []
    row.state, row.marked_read_only = state.value, False
    return withdrawn


def take_listing(session: Session, source: ToolSourceRow, listing: Sequence[FoundTool]) -> list[Withdrawal]:
    """Bring the source's rows in line with all that it now offers. The caller holds the store's lock."""
    found = {each.definition.name: each for each in listing}
    withdrawn = []
    for row in rows_of(session, source.store):
        now = found.pop(row.name, None)
        if row.source != source.name:
            if now:
                source.problem = f"Its tool {row.name} is left out, because another source has one of that name."
        elif now:
            withdrawn += _update(row, now)
        elif row.state == ToolState.OFF:
            session.delete(row)
        else:
            withdrawn += turn_off(row, ToolState.GONE)
    for name, new in found.items():
        session.add(
            PluginToolRow(
                store=source.store,
                name=name,
                source=source.name,
                state=ToolState.OFF.value,
                fingerprint=new.definition.fingerprint,
                unusable=new.unusable,
                definition=new.definition.model_dump(),
                parameters=new.parameters,
            )
        )
    return withdrawn


def _update(row: PluginToolRow, now: FoundTool) -> list[Withdrawal]:
    is_same = row.fingerprint == now.definition.fingerprint and row.state != ToolState.GONE and not now.unusable
    withdrawn = [] if is_same or row.state == ToolState.OFF else turn_off(row, ToolState.CHANGED)
    row.fingerprint, row.definition = now.definition.fingerprint, now.definition.model_dump()
    row.parameters, row.unusable = now.parameters, now.unusable
    return withdrawn
