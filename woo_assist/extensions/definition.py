"""A tool as its source describes it, and what the console asks of a source."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Literal, Protocol

import httpx
from pydantic import JsonValue

from woo_assist.values import Frozen, JsonObject
from woo_assist.woo.errors import StoreError, StoreSilent
from woo_assist.woo.reader import Writer

Kind = Literal["ability", "mcp"]
LONGEST_NAME = 200
_LONGEST_LABEL = 80


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def one_line(text: str, limit: int) -> str:
    """A source's text, fit for a heading and for the audit log."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


class PluginDefinition(Frozen):
    kind: Kind
    name: str
    """`namespace/ability` or `server/tool`."""
    label: str = ""
    description: str = ""
    input_schema: JsonValue = None
    output_digest: str = ""
    annotations: JsonObject = {}  # noqa: RUF012

    @property
    def fingerprint(self) -> str:
        return digest(self.model_dump())

    @property
    def namespace(self) -> str:
        return self.name.partition("/")[0]

    @property
    def own_name(self) -> str:
        return self.name.partition("/")[2]

    @property
    def title(self) -> str:
        from_name = self.own_name.replace("_", " ").replace("-", " ").capitalize()
        return (
            one_line(self.label.strip().rstrip("."), _LONGEST_LABEL) or one_line(from_name, _LONGEST_LABEL) or self.name
        )

    @property
    def provider(self) -> str:
        """Who answers, for a sentence: "the loyalty plugin"."""
        return f"the {self.namespace} {'plugin' if self.kind == 'ability' else 'server'}"

    @property
    def speaker(self) -> str:
        """The same, to start a sentence."""
        return f"T{self.provider[1:]}"

    @property
    def claims_read_only(self) -> bool:
        return self.annotations.get("readonly" if self.kind == "ability" else "readOnlyHint") is True

    def is_safe(self, marked_read_only: bool) -> bool:
        """An MCP annotation is only the server's own claim, so there an admin's mark counts in its place."""
        return self.claims_read_only if self.kind == "ability" else marked_read_only


class NoTools(StoreError):
    """The source offers none, and that is no passing fault."""


class NoAnswer(StoreSilent):
    """A call timed out or lost its connection, which is the source's fault and not the one tool's."""


class ToolFailed(StoreError):
    """The tool itself answered with an error."""


class ToolSource(Protocol):
    """Every method raises `StoreError`, whose kind says whether a write may have arrived."""

    async def definitions(self) -> list[PluginDefinition]: ...

    async def read(self, tool: PluginDefinition, given: JsonValue) -> JsonValue: ...

    async def write(self, tool: PluginDefinition, given: JsonValue, writer: Writer) -> JsonValue:
        """Sent once, and never retried."""


@dataclass(frozen=True)
class Server:
    """Some services put a secret in the address, so it is kept as the token is, and only its host is ever shown."""

    url: str = field(repr=False)
    token: str = field(repr=False)

    @property
    def host(self) -> str:
        return httpx.URL(self.url).netloc.decode()
