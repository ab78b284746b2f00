"""A built-in tool is one pydantic model: its docstring is the description, and its fields are the arguments."""

import inspect
from abc import abstractmethod
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator

from woo_assist.agent.plan import Plan
from woo_assist.agent.tools import ToolResult, ToolSpec
from woo_assist.tools.context import ToolContext


class Arguments(BaseModel):
    """A tool's arguments, or an object nested in them."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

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


class Definition(Arguments):
    tool: ClassVar[str]
    title: ClassVar[str]
    """The tool in plain words, for the policy screen and for a call too malformed to describe: "Order notes"."""

    @abstractmethod
    def doing(self) -> str:
        """The step while it runs: "Looking up order 1042"."""


class ReadDefinition(Definition):
    @abstractmethod
    async def run(self, context: ToolContext) -> ToolResult: ...


class WriteDefinition(Definition):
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
