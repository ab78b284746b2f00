"""A tool's own schema, read as JSON Schema 2020-12, and arguments checked against it."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from jsonschema.exceptions import ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable

from woo_assist.agent.tools import Failure, ToolError
from woo_assist.extensions.definition import one_line
from woo_assist.values import JsonObject

WRAPPER = "input"
"""The one argument of a tool whose input is not an object."""
COMBINATORS = ("oneOf", "anyOf", "allOf")
MAX_ARGUMENT_CHARACTERS = 20_000

_ONE_SCHEMA = {"items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"}
_SCHEMA_LISTS = {*COMBINATORS, "prefixItems"}
_SCHEMA_MAPS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_PLAIN = {
    *("type", "title", "description", "default", "enum", "const", "format", "pattern", "required", "$ref"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties", "dependentRequired"),
}


class UnusableSchema(Exception):
    """The message says why, for an admin."""


def checked_schema(raw: Any) -> JsonObject:
    """Raises `UnusableSchema`."""
    schema = standard_schema(raw)
    if not isinstance(schema, dict):
        raise UnusableSchema("it is not a JSON object")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise UnusableSchema(f"at {'.'.join(map(str, error.absolute_path))}, {error.message}") from None
    return schema


def standard_schema(raw: Any) -> Any:
    """The same rules, without WordPress's own keywords, the spellings of older drafts and PHP's empty arrays."""
    if raw is None or raw == []:
        return {}
    if not isinstance(raw, dict):
        return raw
    schema: JsonObject = {}
    for keyword, value in raw.items():
        if keyword == "items" and value and isinstance(value, list):
            keyword = "prefixItems"
        if keyword in _ONE_SCHEMA:
            schema[keyword] = standard_schema(value)
        elif keyword in _SCHEMA_LISTS:
            schema[keyword] = list(map(standard_schema, value)) if isinstance(value, list) else value
        elif keyword in _SCHEMA_MAPS:
            is_map = isinstance(value, dict)
            schema[keyword] = {name: standard_schema(each) for name, each in value.items()} if is_map else value or {}
        elif keyword in _PLAIN and (value is not None or keyword in ("default", "const")):
            schema[keyword] = value
    _mend_php(schema)
    _lift_required(schema, raw.get("properties"))
    return schema


def _mend_php(schema: JsonObject) -> None:
    for keyword in ("enum", "required"):
        # PHP writes a list with gaps in its keys, as array_filter leaves one, as an object.
        if isinstance(schema.get(keyword), dict):
            schema[keyword] = list(schema[keyword].values())
    if schema.get("default") == [] and schema.get("type") == "object":
        schema["default"] = {}
    for bound, exclusive in ("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum"):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if isinstance(schema.get("pattern"), str) and not _python_reads(schema["pattern"]):
        # The tool's own side still checks it.
        del schema["pattern"]


def _python_reads(pattern: str) -> bool:
    """Python refuses PCRE's `\\p{L}`, and takes `[[:alpha:]]` to mean something else."""
    try:
        return not re.search(r"\[:\w+:\]", pattern) and bool(re.compile(pattern))
    except re.error:
        return False


def _lift_required(schema: JsonObject, properties: Any) -> None:
    listed = schema.pop("required", [])
    names = [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []
    if isinstance(properties, dict):
        names += [name for name, each in properties.items() if isinstance(each, dict) and each.get("required") is True]
    if names:
        schema["required"] = list(dict.fromkeys(names))


def takes_object(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    if "type" in schema:
        return "object" in (schema["type"] if isinstance(schema["type"], list) else [schema["type"]])
    branches = [branch for keyword in COMBINATORS for branch in schema.get(keyword, ())]
    return "enum" not in schema and all(takes_object(each) or each == {"type": "null"} for each in branches)


def tool_input(raw_schema: Any, arguments: JsonObject) -> Any:
    """What the tool is sent for a model's arguments: None if it takes no input. Raises `ToolError`."""
    if not raw_schema:
        if arguments:
            raise ToolError("This tool takes no arguments.", Failure.BAD_ARGUMENTS)
        return None
    _require_sendable(arguments)
    schema = standard_schema(raw_schema)
    is_wrapped = not takes_object(schema)
    if is_wrapped and set(arguments) != {WRAPPER}:
        raise ToolError(f"This tool takes one argument, named {WRAPPER}.", Failure.BAD_ARGUMENTS)
    given = arguments[WRAPPER] if is_wrapped else _without_absent(arguments, schema)
    if errors := _errors(schema, given):
        raise ToolError(" ".join(dict.fromkeys(map(_explain, errors[:5]))), Failure.BAD_ARGUMENTS)
    return given


def _errors(schema: JsonObject, given: Any) -> list[ValidationError]:
    # With no registry of its own, jsonschema fetches a $ref from the network.
    validator = Draft202012Validator(schema, registry=Registry(), format_checker=FormatChecker(["email", "date"]))
    try:
        return list(validator.iter_errors(given))
    except (Unresolvable, RecursionError):
        raise ToolError("The arguments could not be checked against the tool's schema, so nothing ran.") from None


def _without_absent(arguments: JsonObject, schema: JsonObject) -> JsonObject:
    """Models send null for an argument that they mean to leave out. It stays only where the schema takes it."""
    errors = [each for error in _errors(schema, arguments) for each in (error, *(error.context or ()))]
    refused = {error.absolute_path[0] for error in errors if error.absolute_path}
    return {name: value for name, value in arguments.items() if value is not None or name not in refused}


def _require_sendable(arguments: JsonObject) -> None:
    try:
        size = len(json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode().decode())
    except ValueError:
        raise ToolError(
            "The arguments hold a number or a character that cannot be sent.", Failure.BAD_ARGUMENTS
        ) from None
    if size > MAX_ARGUMENT_CHARACTERS:
        raise ToolError(f"The arguments are over {MAX_ARGUMENT_CHARACTERS:,} characters.", Failure.BAD_ARGUMENTS)


def _explain(error: ValidationError) -> str:
    """Where a value may take several forms, it says what is wrong with it for each."""
    if not error.context:
        where = ".".join(map(str, error.absolute_path))
        return one_line(f"{where}: {error.message}." if where else f"{error.message}.", 300)
    forms: dict[object, str] = {}
    for fault in error.context:
        forms.setdefault(fault.relative_schema_path[0] if fault.relative_schema_path else None, _explain(fault))
    return one_line(" Or: ".join(dict.fromkeys(forms.values())), 800)
