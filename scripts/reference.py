"""Writes the pages on tools, commands and settings from the code. With --check, only says whether they are current."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from woo_assist.access.setting_changes import LABELS
from woo_assist.commands.interpreter import COMMANDS
from woo_assist.phrases import joined
from woo_assist.settings.environment import Environment
from woo_assist.settings.tuning import Tuning
from woo_assist.tools.catalog import READS, WRITES
from woo_assist.tools.definition import Command, Definition, WriteDefinition, spec_of
from woo_assist.tools.orders.address import Shipping
from woo_assist.tools.periods import PERIOD_HELP

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by scripts/reference.py. Change the code, and run it again. -->"

TOOLS = """# Tools

What a model, a command or a form can ask of a store. Each description is the one that a model is sent.
[How the console reads and changes a store](woocommerce.md) has the behaviour and limits behind them.

- `*` marks a required argument. One with no type is text, or is explained under an earlier tool.
- An order is its number as people see it (`1042`, `#1042`), or `id:5310` for the store's own id.
- Periods and days are in the store's zone and week, and `after` and `before` include their days.
- `19,99` and `$19.99` mean 19.99. `1,999` is refused as ambiguous.
- An unknown argument is refused. An empty one counts as absent, except that `""` clears
  {clearable}.
  [Blanks from a model](woocommerce.md#blanks-from-a-model) are trusted less.
- `per_page` is kept between 1 and 50, and a bulk write takes at most 100 records.
"""
COMMAND_NOTES = f"""
- An order is the number that the customer sees. `/order` takes up to four, and `/status` and `/cancel` take several.
- {PERIOD_HELP} `/sales` and `/top` default to the last 30 days.
- `/find` includes guests.
- `/stock` with `+5` or `-5` keeps the sales made in the meantime.
- `/cancel` refunds nothing. The console never refunds or deletes.
"""
SETTINGS = """# Settings

The environment holds addresses and keys. The database holds switches and tuning.

## Environment

Also read from a `.env` file in the working folder. A change needs a restart. `OTEL_*` variables turn on
[traces](telemetry.md#traces).
"""
TUNING = """
## Settings page

An admin edits these, and they are in force at once, in every process.
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def type_text(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    return f"list of {type_text(schema['items'])}" if "items" in schema else str(schema["type"])


def arguments_of(schema: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each argument's name, and what there is to say of it."""
    for name, field in schema.get("properties", {}).items():
        inner = field.get("items", field)
        kind = "" if field["type"] in ("string", "object") and "enum" not in field else type_text(field)
        star = "*" * (name in schema.get("required", ()))
        yield f"`{prefix}{name}`{star}", ". ".join(filter(None, [kind, field.get("description", "")]))
        yield from arguments_of(inner, f"{prefix}{name}.")


def tool_sections(definitions: Iterable[type[Definition]], told: set[tuple[str, str]]) -> Iterator[str]:
    """An argument that several tools share is explained once."""
    for definition in definitions:
        spec = spec_of(definition)
        arguments = [each for each in arguments_of(spec.parameters) if "." not in each[0] or each not in told]
        is_write = issubclass(definition, WriteDefinition)
        rule = f" Default rule: {definition.default_rule.replace('_', ' ')}." if is_write else ""
        plain = [name for name, notes in arguments if not notes or (name, notes) in told]
        lines = [f"{name}: {notes}" for name, notes in arguments if name not in plain] + [", ".join(plain)]
        told.update(arguments)
        listed = "".join(f"- {line}\n" for line in lines if line)
        yield f"\n### `{spec.name}`\n\n{spec.description}{rule}\n\n{listed}"


def command_row(command: Command) -> list[str]:
    aliases = [f"`/{alias}`" for alias in command.aliases]
    return [f"`{command.usage}`", command.description + (f". Also {joined(aliases)}" if aliases else "")]


def clearable() -> str:
    names = {name for write in WRITES for name in write.clearable} | {f"shipping.{name}" for name in Shipping.clearable}
    return joined(f"`{name}`" for name in sorted(names))


def default_text(field: FieldInfo) -> str:
    if field.default_factory or field.default in (None, {}, (), ""):
        return ""
    return f"`{str(field.default).lower()}`"


def pages() -> dict[str, str]:
    variables = [
        [f"`WOO_ASSIST_{name.upper()}`", default_text(f), f.description or ""]
        for name, f in Environment.model_fields.items()
    ]
    tuning = [[LABELS[name], default_text(f), f.description or ""] for name, f in Tuning.model_fields.items()]
    told: set[tuple[str, str]] = set()
    commands = table(["Command", "What it does"], list(map(command_row, COMMANDS)))
    return {
        "tools.md": f"{TOOLS.format(clearable=clearable())}"
        f"\n## Reads, which run at once\n{''.join(tool_sections(READS, told))}"
        f"\n## Writes, which become proposals\n{''.join(tool_sections(WRITES, told))}",
        "commands.md": f"# Commands\n\n{commands}{COMMAND_NOTES}",
        "settings.md": f"{SETTINGS}\n{table(['Variable', 'Default', 'Meaning'], variables)}"
        f"{TUNING}\n{table(['Setting', 'Default', 'Meaning'], tuning)}",
    }


def main() -> None:
    for name, text in pages().items():
        path, page = DOCS / name, f"{GENERATED}\n\n{text}"
        if "--check" not in sys.argv:
            path.write_text(page, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != page:
            sys.exit(f"docs/{name} is out of date. Run: .venv/bin/python scripts/reference.py")


if __name__ == "__main__":
    main()
