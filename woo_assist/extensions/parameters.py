"""The schema that a model is sent: a plain object, in the part of JSON Schema that every provider takes.

It may allow more than the tool's own schema, against which the arguments are checked.
"""

import re
from collections.abc import Sequence
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from woo_assist.extensions.schemas import WRAPPER, UnusableSchema, checked_schema, takes_object
from woo_assist.values import JsonObject, compact_json

MAX_SCHEMA_BYTES = 16 * 1024
_MOST_PARTS = 2000
_TOO_LARGE = f"it is over the limit of {MAX_SCHEMA_BYTES // 1024} KB"
_KEPT = {
    *("type", "description", "enum", "default", "format", "pattern", "required"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
}
# Anthropic refuses the whole request for any other name.
_ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def parameters_of(raw_schema: Any) -> JsonObject:
    """Raises `UnusableSchema`."""
    try:
        schema = checked_schema(raw_schema)
        simplifier = _Simplifier(schema)
        simplifier.check_references(schema, ())
        plain = simplifier.plain(schema, ())
    except RecursionError:
        raise UnusableSchema("it is nested too deeply") from None
    if not takes_object(schema):
        plain = {"properties": {WRAPPER: plain}, "required": [WRAPPER]}
    parameters = _as_object(plain)
    if odd := [name for name in parameters["properties"] if not _ARGUMENT_NAME.fullmatch(name)]:
        raise UnusableSchema(f"models cannot be given an argument named {odd[0]!r}")
    if len(compact_json(parameters).encode(errors="replace")) > MAX_SCHEMA_BYTES:
        raise UnusableSchema(_TOO_LARGE)
    return parameters


class _Simplifier:
    def __init__(self, root: JsonObject) -> None:
        self._resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
        self._parts = 0
        self._targets: dict[str, JsonObject] = {}

    def check_references(self, schema: Any, in_place: tuple[str, ...]) -> None:
        """Also those in keywords that a model is not sent, since checking arguments follows them."""
        if not isinstance(schema, dict):
            return
        target = schema
        while isinstance(target, dict) and (reference := target.get("$ref")) is not None:
            if reference in in_place:
                raise UnusableSchema(f"{reference} refers only to itself")
            in_place, target = (*in_place, reference), self._target(reference)
        for part in DRAFT202012.subresources_of(schema):
            self.check_references(part, ())

    def plain(self, schema: Any, within: tuple[str, ...]) -> JsonObject:
        """`within` holds the references being followed: one that recurs is left open."""
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise UnusableSchema(_TOO_LARGE)
        if not isinstance(schema, dict):
            return {}
        parts = [self._own(schema, within), *(self.plain(part, within) for part in schema.get("allOf", ()))]
        if (reference := schema.get("$ref")) is not None and reference not in within:
            parts.append(self.plain(self._target(reference), (*within, reference)))
        plain = _all_of(parts)
        branches = [self.plain(branch, within) for branch in (*schema.get("oneOf", ()), *schema.get("anyOf", ()))]
        branches = [branch for branch in branches if branch.get("type") != "null"]
        if len(branches) == 1:
            plain = _all_of([plain, *branches])
        elif branches:
            plain["anyOf"] = branches
        return _with_one_type(plain)

    def _own(self, schema: JsonObject, within: tuple[str, ...]) -> JsonObject:
        own = {keyword: value for keyword, value in schema.items() if keyword in _KEPT and value is not None}
        if "const" in schema:
            own["enum"] = [schema["const"]]
        if "properties" in schema:
            own["properties"] = {name: self.plain(each, within) for name, each in schema["properties"].items()}
        if "items" in schema:
            own["items"] = self.plain(schema["items"], within)
        if schema.get("additionalProperties") is False and "patternProperties" not in schema:
            own["additionalProperties"] = False
        return own

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise UnusableSchema("it refers to a schema elsewhere, which the console never fetches")
        if reference not in self._targets:
            try:
                self._targets[reference] = checked_schema(self._resolver.lookup(reference).contents)
            except (Unresolvable, ValueError, TypeError):
                raise UnusableSchema(f"it refers to {reference}, which it does not hold") from None
        return self._targets[reference]


def _with_one_type(schema: JsonObject) -> JsonObject:
    """Gemini takes no list of types, and OpenAI no array without `items`."""
    if isinstance(schema.get("type"), list):
        first, *others = [kind for kind in schema.pop("type") if kind != "null"] or ["null"]
        if others:
            schema.setdefault(
                "anyOf", [_with_one_type({"type": kind} | _shape(schema, kind)) for kind in (first, *others)]
            )
        else:
            schema["type"] = first
    if schema.get("type") == "array":
        schema.setdefault("items", {})
    if "enum" in schema:
        schema["enum"] = [value for value in schema["enum"] if value is not None]
    return {keyword: value for keyword, value in schema.items() if keyword not in ("enum", "required") or value}


def _shape(schema: JsonObject, kind: str) -> JsonObject:
    """Takes out of the schema the keywords that belong to one of its types."""
    keywords = {"array": ("items",), "object": ("properties", "required")}.get(kind, ())
    return {keyword: schema.pop(keyword) for keyword in keywords if keyword in schema}


def _all_of(parts: Sequence[JsonObject]) -> JsonObject:
    merged: JsonObject = {}
    for part in parts:
        both = part | merged
        if "properties" in part and "properties" in merged:
            ours, theirs = merged["properties"], part["properties"]
            both["properties"] = {name: _all_of([ours.get(name, {}), theirs.get(name, {})]) for name in ours | theirs}
        if "required" in part and "required" in merged:
            both["required"] = list(dict.fromkeys(merged["required"] + part["required"]))
        merged = both
    return merged


def _as_object(schema: JsonObject) -> JsonObject:
    """No provider takes a combinator at the root, so its branches become one object that allows each of them."""
    branches = [_as_object(branch) for branch in schema.get("anyOf", ()) if branch.get("type", "object") == "object"]
    if branches:
        names = dict.fromkeys(name for branch in branches for name in branch["properties"])
        properties = {
            name: _any_of([b["properties"][name] for b in branches if name in b["properties"]]) for name in names
        }
        required = [name for name in names if all(name in branch.get("required", ()) for branch in branches)]
        schema = _all_of([schema, {"properties": properties, "required": required}])
    required = schema.get("required", [])
    properties = schema.get("properties", {})
    parameters = {
        "type": "object",
        "properties": properties | {name: {} for name in required if name not in properties},
    }
    if required:
        parameters["required"] = required
    if schema.get("additionalProperties") is False:
        parameters["additionalProperties"] = False
    return parameters


def _any_of(forms: Sequence[JsonObject]) -> JsonObject:
    first = forms[0]
    if all(form == first for form in forms):
        return first
    if any(form.get("type") != first.get("type") for form in forms):
        return {"anyOf": list({compact_json(form): form for form in forms}.values())}
    shared = {
        key: value for key, value in first.items() if key == "description" or all(f.get(key) == value for f in forms)
    }
    if all("enum" in form for form in forms):
        shared["enum"] = list({compact_json(value): value for form in forms for value in form["enum"]}.values())
    return _with_one_type(shared)
