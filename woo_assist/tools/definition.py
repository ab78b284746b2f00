"""A built-in tool is one pydantic model: its docstring is the description, and its fields are the arguments.

It declares all else that is particular to it too, and the console derives every list of such things from the catalog.
"""

import asyncio
import inspect
import re
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cache
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args

from pydantic import ConfigDict, ValidationError, model_validator

from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.tools import BaseTool, Failure, ReadTool, Tool, ToolError, ToolResult, ToolSpec, WriteTool
from woo_assist.cards.base import Card
from woo_assist.cards.forms import Form
from woo_assist.clock import Clock
from woo_assist.lookup.as_if import not_overruled, refuse_behind_new_items
from woo_assist.lookup.context import ToolContext
from woo_assist.phrases import counted
from woo_assist.settings.tuning import WriteRule
from woo_assist.shop.plan import Call, Plan, RecordPlan
from woo_assist.tools.operations import Operation
from woo_assist.values import Frozen, JsonObject
from woo_assist.woo.errors import StoreError
from woo_assist.woo.profile import StoreProfile
from woo_assist.woo.setup import Capability

Script = Generator[Sequence[Call], Sequence[ToolMessage], str]
"""A command at work: it yields batches of calls, is sent their results, and returns its answer."""


@dataclass(frozen=True)
class Command:
    name: str
    """With its slash."""
    usage: str
    description: str
    script: Callable[[str, Clock], Script]
    keywords: tuple[str, ...] = ()
    """Words that suggest the command."""
    aliases: tuple[str, ...] = ()
    """Other names that run it, without their slash. Only look-ups have any."""


_Given = Literal["value", "clears", "nothing"]
"""An argument has a value, is a blank that clears its field, or is a blank with no meaning."""


class Arguments(Frozen):
    """A tool's arguments, or an object nested in them."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    clearable: ClassVar[frozenset[str]] = frozenset()
    """Fields that "" clears."""
    takes_zero: ClassVar[frozenset[str]] = frozenset({"per_page"})
    """Optional fields for which 0 is a value. For the others it is a blank: `before: 0` would mean 1970."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        """Models fill optional arguments with blanks, and the store answers an empty filter with everything."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if not cls._is_absent(name, value)}

    @classmethod
    def _is_absent(cls, name: str, value: object) -> bool:
        if isinstance(value, str) and not value.strip():
            return name not in cls.clearable
        is_optional = name in cls.model_fields and not cls.model_fields[name].is_required()
        is_zero = value == 0 and is_optional and name not in cls.takes_zero
        return is_zero or value in (None, [], {}) or (name.endswith("_id") and value in (0, "0"))

    @classmethod
    def _optional(cls, given: JsonObject, path: str = "") -> Iterator[tuple[str, _Given]]:
        """Each optional argument by its dotted path. `ids` only says which records are meant."""
        for name, value in given.items():
            field = cls.model_fields.get(name)
            if field is None or field.is_required() or name == "ids":
                continue
            types = (field.annotation, *get_args(field.annotation))
            inner = next((each for each in types if isinstance(each, type) and issubclass(each, Arguments)), None)
            if inner and isinstance(value, dict):
                yield from inner._optional(value, f"{path}{name}.")
            elif cls._is_absent(name, value):
                if value is not False and value in ("", 0, "0"):
                    yield path + name, "nothing"
            else:
                is_zero = name in cls.takes_zero and bool not in types and not str(value).strip(" 0.,")
                yield path + name, "clears" if is_zero or not str(value).strip() else "value"


class Definition(Arguments):
    tool: ClassVar[str]
    title: ClassVar[str]
    """The tool in plain words, for the policy screen and for a call too malformed to describe: "Order notes"."""
    shows_cards: ClassVar[bool] = False
    needs: ClassVar[Capability | None] = None
    """It is not offered on a store that lacks this, nor are its forms and commands."""

    @classmethod
    def why_unserved(cls, store: StoreProfile) -> str | None:
        lacks = cls.needs and store.setup and not store.setup.has(cls.needs)
        return f"The last check of {store.name} found no {cls.needs} there." if lacks else None

    @classmethod
    def call(cls, **arguments: object) -> Call:
        return Call(tool=cls.tool, arguments=arguments)

    @classmethod
    @abstractmethod
    def commands(cls) -> list[Command]:
        """How staff reach the tool with no model. A write that has none says why."""

    @abstractmethod
    def doing(self) -> str:
        """The step while it runs: "Looking up order 1042"."""


class ReadDefinition(Definition):
    @classmethod
    def commands(cls) -> list[Command]:
        return []

    @abstractmethod
    async def run(self, context: ToolContext) -> ToolResult: ...


class WriteDefinition(Definition):
    default_rule: ClassVar[WriteRule]
    """Holds until an admin sets another."""
    reads_items: ClassVar[bool] = False
    """Whether its preview is worked out from an order's items."""
    only_tells: ClassVar[bool] = False
    """Whether it only adds a note or sends mail, and so leaves a reply to the customer true."""
    operations: ClassVar[Mapping[str, Operation]]
    """What applies its records, by the name that plans store. A released name never changes."""
    graded: ClassVar[Mapping[str, Sequence[str]]]
    """For each kind of record, the fields that a smoke scenario can expect this write to change."""
    _left_out: tuple[str, ...] = ()

    @classmethod
    def padding(cls, given: JsonObject, *, by_model: bool) -> tuple[str, ...]:
        """The paths of the blanks to leave out. Raises `ToolError` if nothing else was given.

        A model fills in "" and 0 for what it means to leave alone. Taken at their word they would clear a note, end a
        sale or empty the shelf, so they count only when sent alone. Any caller that sends a blank with no meaning is
        taken to do the same.
        """
        kinds = dict(cls._optional(given))
        blanks = tuple(path for path, kind in kinds.items() if kind == "clears")
        if not (by_model or "nothing" in kinds.values()):
            return ()
        if "value" in kinds.values():
            return blanks
        if len(blanks) > 1:
            raise ToolError(
                "Every argument is empty or 0. Send only the one that should change.", Failure.BAD_ARGUMENTS
            )
        return ()

    @property
    def left_out(self) -> tuple[str, ...]:
        """This call's `padding`, of which a part may have been meant: see `PlanDraft.blank_remarks`."""
        return self._left_out

    @classmethod
    @abstractmethod
    def forms(cls, card: Card) -> list[Form]:
        """The forms that it offers on this card as the card now is. A write that has none says why."""

    @classmethod
    def also_under(cls, record: RecordPlan) -> list[str]:
        """The other writes whose kind of change this record makes too. The strictest of their rules holds."""
        return []

    @classmethod
    def graded_values(cls, record: RecordPlan, zone: tzinfo) -> dict[str, str]:
        """What the record's plan would make of the `graded` fields."""
        return {change.field: "" if change.after.raw is None else str(change.after.raw) for change in record.changes}

    @abstractmethod
    async def plan(self, context: ToolContext) -> Plan: ...


@cache
def spec_of(definition: type[Definition]) -> ToolSpec:
    schema = definition.model_json_schema()
    parameters = _lean(schema, schema.get("$defs", {}))
    return ToolSpec(definition.tool, " ".join(inspect.cleandoc(definition.__doc__ or "").split()), parameters)


def _lean(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """The schema without what costs tokens and tells a model nothing, and without references and nullable unions."""
    if "anyOf" in schema:
        schema = next(option for option in schema["anyOf"] if option.get("type") != "null") | schema
    description = schema.get("description") if "properties" not in schema else None
    if "$ref" in schema:
        schema = shared[schema["$ref"].rpartition("/")[2]]
    lean: dict[str, Any] = {key: schema[key] for key in ("type", "enum") if key in schema}
    if description:
        lean["description"] = description
    if "items" in schema:
        lean["items"] = _lean(schema["items"], shared)
    if "properties" in schema:
        lean["properties"] = {name: _lean(field, shared) for name, field in schema["properties"].items()}
    if "required" in schema:
        lean["required"] = schema["required"]
    return lean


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
        self.shows_cards = definition.shows_cards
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

    async def _guarded(self, work: Callable[[ToolContext], Awaitable[T]]) -> T:
        try:
            store = self._context.store.model_copy(update={"setup": await self._context.setup()})
            if reason := self._definition.why_unserved(store):
                raise ToolError(reason)
            return await work(self._context)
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
        call, unreadable = self._validate(arguments), self._context.reader.left_out
        result = await self._guarded(call.run)
        self._remember(result)
        if left_out := self._context.reader.left_out - unreadable:
            caveat = f"Left out, because the store's answer could not be read: {counted(left_out, 'record')}."
            result = replace(
                result, structured=result.structured | {"caveat": caveat}, summary=f"{result.summary} {caveat}"
            )
        adjusted = {
            name: f"{used}, not {given}"
            for name, used in call
            if type(used) is int and re.fullmatch(r"-?\d+", given := str(arguments.get(name))) and given != str(used)
        }
        return replace(result, structured={**result.structured, "adjusted": adjusted}) if adjusted else result


class _Write(_Bound[WriteDefinition], WriteTool):
    async def plan(self, arguments: JsonObject) -> Plan:
        padding = self._definition.padding(arguments, by_model=self._context.known is not None)
        call = self._validate(Call(tool=self.name, arguments=arguments).without(padding).arguments)
        call._left_out = padding
        earlier = await asyncio.to_thread(self._context.earlier) if self._context.earlier else ()
        assumed = not_overruled(earlier, call.graded, call.model_dump(exclude_unset=True, exclude_none=True))
        plan = await self._guarded(lambda context: call.plan(replace(context, assumed=assumed)))
        refuse_behind_new_items(plan, earlier, reads_items=call.reads_items)
        if undeclared := {record.operation for record in plan.records} - self._definition.operations.keys():
            raise TypeError(f"{self.name} does not declare {min(undeclared)}, so its plan could never be applied.")
        return plan
