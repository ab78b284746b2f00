"""Refunds and deletions stay manual: the tools that cannot be enabled, and the arguments that cannot be sent."""

import re
from collections.abc import Iterator
from typing import Any

from woo_assist.extensions.definition import PluginDefinition
from woo_assist.values import JsonObject

_DELETING = {"delete", "remove", "purge", "erase", "destroy", "wipe", "truncate"}
_MANUAL = {
    *_DELETING,
    *("deletes", "removes", "purges", "erases", "destroys", "wipes", "deletion", "removal", "erasure"),
    *("trash", "trashes", "refund", "refunds", "refunded", "reimburse", "reimburses"),
}
_READING = {
    *("get", "list", "find", "search", "query", "lookup", "check", "read", "show", "view", "fetch", "count"),
    *("status", "history", "policy", "report"),
}
_WRITING = {"create", "update", "set", "add", "edit", "issue", "process", "approve", "batch", "bulk", "mark", "and"}
_NEGATIONS = {"no", "not", "never", "without", "cannot", "doesn", "don"}
_OPENING_WORDS = 5
_WOOCOMMERCE = {"woocommerce", "wc", "woo"}
_BUILT_IN_RECORDS = {"order", "product", "variation", "coupon"}
_RUNNING = {"execute", "exec", "run", "call", "invoke", "dispatch"}
_RUNNABLE = {"ability", "abilities", "tool", "tools", "function", "command", "sql", "php", "code", "cli"}
_NAMES_A_TOOL = {"ability", "ability_name", "ability_id", "tool_name", "tool_slug", "function_name"}
_MAY_NAME_A_TOOL = {"tool", "function", "name", "method", "operation"}
_PASSED_ON = {"arguments", "args", "parameters", "params"}
_ROUTES = {"route", "path", "endpoint", "url"}

_SETS_STATE = {"status", "statuses", "state", "action", "operation", "op", "transition", "value", "to", "input"}
_MANUAL_STATES = {"refunded", "refund", "trash", "trashed", "delete", "deleted"}
_ONLY_MENTIONS = {"id", "number", "reference", "reason", "note", "policy", "no", "skip"}


def why_barred(tool: PluginDefinition, arguments: JsonObject, *, is_safe: bool) -> str | None:
    """`arguments` is the `properties` of its schema."""
    name = set(_words(tool.own_name))
    if _runs_others(name, {"_".join(_words(argument)) for argument in arguments}):
        return "It runs other tools or requests by name, so nobody could tell beforehand what it will do."
    # WordPress runs such an ability by DELETE.
    is_delete = tool.kind == "ability" and tool.annotations.get("destructive") and tool.annotations.get("idempotent")
    if is_delete or name & _DELETING:
        return "It deletes, and deletions stay manual."
    if is_safe and _plainly_reads(tool, name):
        return None
    if found := _MANUAL.intersection([*_words(tool.name), *_words(tool.label), *_openings(tool.description)]):
        return f"It deletes or refunds (it says “{min(found)}”), and those stay manual."
    is_woocommerce = _WOOCOMMERCE.intersection(_words(tool.namespace if tool.kind == "ability" else tool.name))
    records = _BUILT_IN_RECORDS.intersection(word.removesuffix("s") for word in name)
    if is_woocommerce and records and (tool.kind == "mcp" or tool.namespace in (*_WOOCOMMERCE, "woocommerce-rest")):
        return f"It changes WooCommerce's {min(records)}s without the checks of the console's own tools."
    return None


def manual_argument(given: Any, arguments: JsonObject) -> str | None:
    """The argument by which a write would refund or delete, if there is one. A default counts as if it were given."""
    if isinstance(given, dict):
        given = {name: schema["default"] for name, schema in arguments.items() if "default" in schema} | given
    for path, value in leaves(given):
        words = set(_words(path))
        is_state = isinstance(value, str) and _MANUAL_STATES.issuperset(set(_words(value)) - {"wc"} or {""})
        is_on = value and str(value).strip().lower() not in ("0", "0.0", "0.00", "false", "no", "none")
        if (is_state and words & _SETS_STATE) or (is_on and words & _MANUAL and not words & _ONLY_MENTIONS):
            return path
    return None


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every value that holds no other, by a path such as `items[0].sku`."""
    if isinstance(value, dict) and (value or not path):
        for name, item in value.items():
            yield from leaves(item, f"{path}.{name}" if path else name or '""')
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from leaves(item, f"{path or 'input'}[{index}]")
    else:
        yield path or "input", value


def _plainly_reads(tool: PluginDefinition, name: set[str]) -> bool:
    """Calling `refund_order` read-only, in an annotation or by a slip of an admin's, does not make it so."""
    is_noun = tool.kind == "ability" and not name & {"refund", "trash", "reimburse"}
    return not name & _WRITING and bool(name & _READING or is_noun)


def _runs_others(name: set[str], arguments: set[str]) -> bool:
    return bool(
        (name & _RUNNING and name & _RUNNABLE)
        or arguments & _NAMES_A_TOOL
        or (arguments & _MAY_NAME_A_TOOL and arguments & _PASSED_ON)
        or ("method" in arguments and arguments & _ROUTES)
    )


def _openings(description: str) -> Iterator[str]:
    """A sentence says what the tool does in its first words: "Permanently deletes…", "Issue a full refund…"."""
    for sentence in re.split(r"[.;!\n]", description):
        words = _words(sentence)[:_OPENING_WORDS]
        if not _NEGATIONS.intersection(words):
            yield from words


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
