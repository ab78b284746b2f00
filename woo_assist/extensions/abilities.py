"""A store's WordPress abilities, over its REST API."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import JsonValue

from woo_assist.extensions.definition import LONGEST_NAME, NoTools, PluginDefinition, digest
from woo_assist.values import JsonObject
from woo_assist.woo.connection import StoreConnection
from woo_assist.woo.errors import StoreMisshapen, StoreRefused
from woo_assist.woo.reader import StoreReader, Writer
from woo_assist.woo.records import plain
from woo_assist.woo.replies import Reply

ROUTE = "wp-abilities/v1/abilities"
BY_REST_KEY = (
    "This store is connected by REST key, which WordPress does not accept for abilities. "
    "To use its plugins' tools, connect it with an application password."
)
NO_API = "This store has no Abilities API, which came with WordPress 6.9."
_FIELDS = "name,label,description,input_schema,output_schema,meta"
_PER_PAGE = 100
_MOST_PAGES = 20
# The name becomes part of an address.
_NAME = re.compile(r"[\w-]+(/[\w-]+)+", re.ASCII)


class Abilities:
    def __init__(self, connection: StoreConnection) -> None:
        self._reader = StoreReader(connection)
        self._by_rest_key = connection.credentials.is_rest_key

    async def definitions(self) -> list[PluginDefinition]:
        if self._by_rest_key:
            raise NoTools(BY_REST_KEY)
        found: list[PluginDefinition] = []
        for page in range(1, _MOST_PAGES + 1):
            reply = await self._page(page)
            found += [_definition(item) for item in reply.data if _is_ability(item)]
            if page >= reply.pages if reply.pages is not None else len(reply.data) < _PER_PAGE:
                return found
        raise StoreMisshapen(f"The store lists more than {_MOST_PAGES * _PER_PAGE:,} abilities, which is the limit.")

    async def read(self, tool: PluginDefinition, given: JsonValue) -> JsonValue:
        # A query cannot spell an empty object. WordPress takes `input=` for one, but hands the plugin that empty
        # string, which is fatal to a callback typed `array`. With no input, it hands over the schema's default.
        is_default = (
            given == {} and isinstance(tool.input_schema, dict) and tool.input_schema.get("default") in ({}, [])
        )
        query = {} if is_default else dict(_query("input", given))
        answer: JsonValue = (await self._reader.get(f"{ROUTE}/{tool.name}/run", query)).data
        return answer

    async def write(self, tool: PluginDefinition, given: JsonValue, writer: Writer) -> JsonValue:
        """Always by POST: an ability that WordPress runs by DELETE cannot be enabled."""
        body = {} if given is None else {"input": given}
        answer: JsonValue = (await writer.send("POST", f"{ROUTE}/{tool.name}/run", body)).data
        return answer

    async def _page(self, page: int) -> Reply:
        try:
            reply = await self._reader.get(ROUTE, {"per_page": _PER_PAGE, "page": page, "_fields": _FIELDS})
        except StoreRefused as error:
            if error.code == "rest_no_route":
                raise NoTools(NO_API) from None
            raise
        if not isinstance(reply.data, list):
            raise StoreMisshapen("The store answered with something other than a list of abilities.")
        return reply


def _is_ability(item: Any) -> bool:
    name = item.get("name") if isinstance(item, dict) else None
    return isinstance(name, str) and len(name) <= LONGEST_NAME and bool(_NAME.fullmatch(name))


def _definition(item: JsonObject) -> PluginDefinition:
    annotations = item["meta"].get("annotations") if isinstance(item.get("meta"), dict) else None
    return PluginDefinition(
        kind="ability",
        name=item["name"],
        label=plain(str(item.get("label") or "")),
        description=str(item.get("description") or ""),
        input_schema=item.get("input_schema") or None,
        output_digest=digest(item.get("output_schema") or None),
        annotations=annotations if isinstance(annotations, dict) else {},
    )


def _query(name: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        yield from [pair for key, item in items for pair in _query(f"{name}[{key}]", item)] or [(name, "")]
    elif isinstance(value, bool):
        # WordPress 7.0 hands the plugin the text as it came, and to PHP "false" is true.
        yield name, str(int(value))
    elif value is not None:
        yield name, str(value)
