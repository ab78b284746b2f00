"""A plugin tool's write: its preview, and sending it, with no before-state and no read-back."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from woo_assist.extensions.answers import admits_failure, quoted
from woo_assist.extensions.barred import leaves
from woo_assist.extensions.definition import ToolFailed, digest, one_line
from woo_assist.extensions.discovery import Discovery, ToolOff
from woo_assist.extensions.inventory import WHY_OFF, PluginTool
from woo_assist.lookup.context import ToolContext
from woo_assist.shop.draft import PlanDraft
from woo_assist.shop.effects.console import CannotBeChecked, SendsToPlugin
from woo_assist.shop.plan import Call, Plan, RecordPlan, Value, Values
from woo_assist.tools.operations import Receipt, Verdict
from woo_assist.values import JsonObject
from woo_assist.woo.errors import StoreUnreachable
from woo_assist.woo.reader import Writer

OPERATION = "plugin_tool"
_EDITION, _ANSWER = "edition", "answer"
_NOT_KNOWN = Value(raw=None, text="not known")
_UNCHECKED = "That is the tool's own report: the console cannot check what it did."


def plan_of(tool: PluginTool, arguments: JsonObject, given: Any) -> Plan:
    definition = tool.definition
    draft = PlanDraft(
        # What it writes to cannot be told, so an unknown outcome holds back every use of the tool.
        key=f"plugin:{digest(tool.name)}",
        entity=definition.title,
        title=f"{definition.title} · {definition.provider}",
        now={_EDITION: _on(tool.edition)},
        labels={_EDITION: "The tool"},
    )
    draft.expect(_EDITION)
    for path, value in () if given is None else leaves(given):
        draft.change(path, Value(raw=value, text=_exact(value)), before=_NOT_KNOWN, label=_exact(path))
    draft.add(SendsToPlugin(provider=definition.provider, has_values=bool(draft.changes)), CannotBeChecked())
    record = draft.finish(
        operation=OPERATION,
        route=tool.name,
        payload={"input": given},
        call=Call(tool=tool.name, arguments=arguments),
    )
    values = ", ".join(f"{change.label} {change.after.text}" for change in record.changes)
    about = one_line(definition.description, 400)
    return Plan(
        tool=tool.name,
        summary=one_line(f"{definition.title}: {values}" if values else definition.title, 160),
        records=(record,),
        remarks=(f"In its maker's words: {about}",) if about else (),
    )


class PluginOperation:
    """For one apply. A plan of a plugin's tool has one record."""

    def __init__(self, discovery: Discovery, slug: str) -> None:
        self._discovery = discovery
        self._slug = slug
        self._answered = False

    async def observe(self, records: Sequence[RecordPlan], context: ToolContext) -> list[Values | None]:
        """All there is to observe is whether the tool is still the one that was planned with."""
        (record,) = records
        if self._answered:
            return [{}]
        try:
            await self._discovery.verify(self._slug, record.route, _edition(record))
        except ToolOff as off:
            return [{_EDITION: Value(raw=off.state.value, text=f"off: {WHY_OFF[off.state]}")}]
        return [{_EDITION: _on(_edition(record))}]

    async def send(self, records: Sequence[RecordPlan], context: ToolContext, writer: Writer) -> list[Receipt]:
        (record,) = records
        try:
            tool, _, source = await asyncio.to_thread(
                self._discovery.stored, self._slug, record.route, _edition(record)
            )
        except ToolOff as off:
            raise StoreUnreachable(f"The tool is off: {WHY_OFF[off.state]}.") from None
        try:
            answer = await source.write(tool.definition, record.payload["input"], writer)
        except ToolFailed as error:
            return [Receipt({}, f"{str(error).rstrip('.')}. {_UNCHECKED}")]
        self._answered = True
        words = quoted(answer)
        said = f"{tool.definition.speaker} answered" + (f" “{words}”." if words else " with no details.")
        if admits_failure(answer):
            return [Receipt({}, f"{said} {_UNCHECKED}")]
        return [Receipt({_ANSWER: Value(raw=None, text=said)})]

    def judge(self, record: RecordPlan, before: Values, receipt: Receipt | None, after: Values | None) -> Verdict:
        if receipt is None:
            return Verdict("failed", "The answer was lost, and only a person can find out what happened.")
        return Verdict("applied", f"{receipt.values[_ANSWER].text} {_UNCHECKED}")


def _on(edition: str) -> Value:
    return Value(raw=edition, text="on")


def _edition(record: RecordPlan) -> str:
    return str(record.expects[0].value.raw)


def _exact(value: Any) -> str:
    """Text that would not show as it is, being empty or holding unseen characters, is quoted and escaped."""
    shows = isinstance(value, str) and value and value == value.strip() and value.replace("\n", "").isprintable()
    return value if shows else json.dumps(value)
