"""Request arguments: PHP's query syntax, and WordPress's forgiving flavour of JSON Schema."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.text import is_email

STRING: Json = {"type": "string"}
INTEGER: Json = {"type": "integer"}
BOOLEAN: Json = {"type": "boolean"}
EMAIL: Json = {"type": "string", "format": "email"}
DATE_TIME: Json = {"type": "string", "format": "date-time"}
IDS: Json = {"type": "array", "items": INTEGER}
OBJECTS: Json = {"type": "array", "items": {"type": "object"}}

_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)?")
_NUMBER = re.compile(r"\s*[+-]?\d+(\.\d*)?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Invalid(Exception):
    def __init__(self, code: str, message: str, data: Json | None = None) -> None:
        super().__init__(message)
        self.details = {"code": code, "message": message, "data": data}


def one_of(*values: str, default: str | None = None) -> Json:
    return {"type": "string", "enum": list(values)} | ({"default": default} if default else {})


def address(fields: Iterable[str]) -> Json:
    return {"type": "object", "properties": {name: EMAIL if name == "email" else STRING for name in fields}}


def parse_query(pairs: Iterable[tuple[str, str]]) -> Json:
    """`a[]=1` makes a list and `a[b]=1` an object. Of a repeated plain name, the last one wins."""
    query: Json = {}
    for name, value in pairs:
        *parents, last = [name.partition("[")[0], *re.findall(r"\[([^\]]*)\]", name)]
        level = query
        for key in parents:
            key = key or str(len(level))
            if not isinstance(level.get(key), dict):
                level[key] = {}
            level = level[key]
        level[last or str(len(level))] = value
    return {name: _with_lists(value) for name, value in query.items()}


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    converted = {key: _with_lists(item) for key, item in value.items()}
    return list(converted.values()) if all(key.isdigit() for key in converted) else converted


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [part for part in re.split(r"[\s,]+", str(value)) if part]


def validate_args(given: Json, schemas: Json) -> Json:
    """The arguments with their types and defaults. Unknown ones pass unread, which is why a wrong filter finds all."""
    missing = [name for name, schema in schemas.items() if schema.get("required") and given.get(name) is None]
    if missing:
        raise RestError(
            400, "rest_missing_callback_param", f"Missing parameter(s): {', '.join(missing)}", params=missing
        )
    args = {name: schema["default"] for name, schema in schemas.items() if "default" in schema}
    faults: dict[str, Invalid] = {}
    for name, value in given.items():
        try:
            if value is not None or "null" in schemas.get(name, {}).get("type", ""):
                args[name] = validate(value, schemas.get(name, {}), name)
        except Invalid as fault:
            faults[name] = fault
    if faults:
        raise RestError(
            400,
            "rest_invalid_param",
            f"Invalid parameter(s): {', '.join(faults)}",
            params={name: str(fault) for name, fault in faults.items()},
            details={name: fault.details for name, fault in faults.items()},
        )
    return args


def validate(value: Any, schema: Json, name: str) -> Any:
    """The value as the schema's type, or `Invalid` in WordPress's words."""
    if "type" not in schema:
        return value
    value = _convert(value, schema["type"] if isinstance(schema["type"], list) else [schema["type"]], name)
    if isinstance(value, list):
        return [validate(item, schema.get("items", {}), f"{name}[{index}]") for index, item in enumerate(value)]
    if isinstance(value, dict):
        return _validate_object(value, schema, name)
    if "enum" in schema and value not in schema["enum"]:
        *others, last = schema["enum"]
        choices = f"{', '.join(others)}{',' if len(others) > 1 else ''} and {last}"
        raise Invalid("rest_not_in_enum", f"{name} is not one of {choices}.")
    _check_bounds(value, schema, name)
    if schema.get("format") == "email" and not is_email(value):
        raise Invalid("rest_invalid_email", "Invalid email address.")
    if schema.get("format") == "date-time" and not _is_date_time(value):
        raise Invalid("rest_invalid_date", "Invalid date.")
    return value


def _convert(value: Any, types: list[str], name: str) -> Any:
    number = float(value) if _NUMBER.fullmatch(str(value)) else None
    for kind in types:
        match kind, value:
            case ("string", str()) | ("object", dict()) | ("null", None):
                return value
            case "object", "" | []:
                return {}
            case "array", list() | str() | int():
                return as_list(value)
            case "boolean", _ if str(value).lower() in _BOOLEANS:
                return _BOOLEANS[str(value).lower()]
            case "integer", _ if number is not None and number.is_integer():
                return int(number)
            case "number", _ if number is not None:
                return number
    raise Invalid("rest_invalid_type", f"{name} is not of type {','.join(types)}.", {"param": name})


def _validate_object(value: Json, schema: Json, name: str) -> Json:
    properties = schema.get("properties") or {}
    for key in schema.get("required", []):
        if key not in value:
            raise Invalid("rest_property_required", f"{key} is a required property of {name}.")
    for key in value:
        if key not in properties and schema.get("additionalProperties") is False:
            raise Invalid("rest_additional_properties_forbidden", f"{key} is not a valid property of Object.")
    return {key: validate(item, properties.get(key, {}), f"{name}[{key}]") for key, item in value.items()}


def _check_bounds(value: Any, schema: Json, name: str) -> None:
    low, high = schema.get("minimum"), schema.get("maximum")
    if low is not None and high is not None and not low <= value <= high:
        raise Invalid("rest_out_of_bounds", f"{name} must be between {low} (inclusive) and {high} (inclusive)")
    if low is not None and value < low:
        raise Invalid("rest_out_of_bounds", f"{name} must be greater than or equal to {low}")


def _is_date_time(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return _DATE_TIME.fullmatch(text) is not None
