"""The names that a model calls a tool by: its function name, and its short name."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from woo_assist.extensions.definition import Kind, PluginDefinition, digest

LONGEST_FUNCTION_NAME = 64
_PREFIXES: dict[Kind, str] = {"ability": "wpab__", "mcp": "mcp__"}
# The names for which turning `/` into `__` loses nothing.
_REVERSIBLE: dict[Kind, str] = {"ability": r"[A-Za-z0-9-]+(/[A-Za-z0-9-]+)+", "mcp": r"[a-z0-9-]+/[A-Za-z0-9_-]+"}
_DIGEST_LENGTH = 12
_ENDS_IN_DIGEST = re.compile(rf"_[0-9a-f]{{{_DIGEST_LENGTH}}}\Z")


def function_name(kind: Kind, name: str) -> str:
    """It depends on nothing but the name, so no tool's changes when another comes or goes."""
    usual = _PREFIXES[kind] + name.replace("/", "__")
    fits = len(usual) <= LONGEST_FUNCTION_NAME and re.fullmatch(_REVERSIBLE[kind], name)
    if fits and not _ENDS_IN_DIGEST.search(usual):
        return usual
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", usual)[: LONGEST_FUNCTION_NAME - _DIGEST_LENGTH - 1]
    return f"{stem}_{digest(name)[:_DIGEST_LENGTH]}"


def short_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name.partition("/")[2])


def usable_short_names(tools: Sequence[PluginDefinition], built_in: Collection[str]) -> dict[str, str]:
    """By full name. A built-in tool's name is never one, even in a turn that is not offered that tool."""
    uses = Counter(short_name(tool.name) for tool in tools)
    taken = {*built_in, *(function_name(tool.kind, tool.name) for tool in tools)}
    shorts = {tool.name: short_name(tool.name) for tool in tools}
    return {name: short for name, short in shorts.items() if uses[short] == 1 and short not in taken}


def names_used(instructions: str, name: str) -> list[str]:
    """Those of a tool's names that the instructions use."""
    forms = dict.fromkeys([name, short_name(name), name.partition("/")[2]])
    return [form for form in forms if re.search(rf"(?<![\w/-]){re.escape(form)}(?![\w/-])", instructions, re.I)]


def name_guide(instructions: str, tools: Sequence[PluginDefinition], built_in: Collection[str]) -> list[str]:
    """A line for each name that the instructions use for one of these tools."""
    meanings: dict[str, list[str]] = {}
    for tool in tools:
        for name in names_used(instructions, tool.name):
            if name not in built_in:
                meanings.setdefault(name, []).append(function_name(tool.kind, tool.name))
    return [f"{name} is {' or '.join(functions)}" for name, functions in sorted(meanings.items())]
