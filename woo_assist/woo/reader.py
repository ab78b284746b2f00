"""Reading a store. A reader can only GET."""

import secrets
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from woo_assist.woo.connection import Params, StoreConnection
from woo_assist.woo.errors import StoreMisshapen, StoreRefused
from woo_assist.woo.records import php_list
from woo_assist.woo.replies import Reply

Entity = TypeVar("Entity", bound=BaseModel)

PAGE = 100
"""The most records that a store sends at once."""
_DEFAULT_PAGE = 10
_MOST_PAGES = 2**15


class StoreReader:
    def __init__(self, connection: StoreConnection, on_read: Callable[[str, Any], None] = lambda *_: None) -> None:
        """`on_read` is given each route that is read, with the store's answer."""
        self._connection = connection
        self._on_read = on_read
        self.url = connection.url
        self.met_noise = False
        """Whether any answer so far had something before its JSON."""
        self.left_out = 0
        """How many rows of lists so far could not be read."""

    async def get(self, route: str, params: Params | None = None, *, anonymous: bool = False) -> Reply:
        reply = await self._connection.get(route, uncached(params or {}), anonymous=anonymous)
        self.met_noise |= reply.noisy
        self._on_read(route, reply.data)
        return reply

    async def one(self, entity: type[Entity], route: str, params: Params | None = None) -> Entity | None:
        """The record at `route`, or None if the store has no such record."""
        try:
            reply = await self.get(route, {"_fields": fields_of(entity), **(params or {})})
        except StoreRefused as error:
            if error.status == 404 and error.code != "rest_no_route":
                return None
            raise
        return parse(entity, reply.data)

    async def rows(self, entity: type[Entity], route: str, params: Params | None = None) -> list[Entity]:
        """One page of a list, where it does not matter how many records match in all."""
        rows, _ = await self._list(route, {"_fields": fields_of(entity), **(params or {})})
        return self._readable(entity, rows)

    async def page(self, entity: type[Entity], route: str, params: Params) -> tuple[list[Entity], int]:
        """One page of a list, and how many records match in all."""
        query = {"_fields": fields_of(entity), **params}
        rows, total = await self._list(route, query)
        page, size = int(query.get("page", 1)), int(query.get("per_page", _DEFAULT_PAGE))
        if not rows and page > 1:
            # Past the last page of orders, the store says that the total is 0.
            total = total or (await self.page(entity, route, {**params, "page": 1}))[1]
        elif total is None:
            total = (page - 1) * size + len(rows) if len(rows) < size else await self._count(route, query)
        return self._readable(entity, rows), total

    def _readable(self, entity: type[Entity], rows: list[Any]) -> list[Entity]:
        """One row that a plugin has bent does not cost the others."""
        read, errors = [], []
        for row in rows:
            try:
                read.append(parse(entity, row))
            except StoreMisshapen as error:
                errors.append(error)
        if errors and not read:
            raise errors[0]
        self.left_out += len(errors)
        return read

    async def _list(self, route: str, params: Params) -> tuple[list[Any], int | None]:
        reply = await self.get(route, params)
        if isinstance(reply.data, dict) and reply.data and all(key.isdecimal() for key in reply.data):
            return php_list(reply.data), reply.total
        if not isinstance(reply.data, list):
            raise StoreMisshapen("The store answered with something other than a list.")
        return reply.data, reply.total

    async def _count(self, route: str, query: Params) -> int:
        """Find the last page by doubling and bisecting. A PHP notice, or a proxy, costs a list its X-WP-Total."""
        lean = {**query, "_fields": str(query["_fields"]).partition(",")[0], "per_page": PAGE}
        full, empty, page = 0, 0, 1
        while page <= _MOST_PAGES:
            rows, _ = await self._list(route, {**lean, "page": page})
            if 0 < len(rows) < PAGE:
                return (page - 1) * PAGE + len(rows)
            full, empty = (page, empty) if rows else (full, page)
            if empty == full + 1:
                return full * PAGE
            page = (full + empty) // 2 if empty else 2 * page
        raise StoreMisshapen("The store's list has no total and no last page, so it cannot be counted.")


class Writer(Protocol):
    """What an operation is handed to send its write. Only applying a proposal makes one."""

    async def send(self, method: str, route: str, body: object = None, params: Params | None = None) -> Reply: ...

    async def last_check(self) -> None:
        """For a write that leaves some other way than `send`, as its very last step. Raises `NotSent`."""


def uncached(params: Params) -> Params:
    """Hosts cache by URL whatever the headers say, so every read has a URL of its own."""
    return {**params, "_nocache": secrets.token_hex(6)}


@cache
def fields_of(entity: type[BaseModel]) -> str:
    return ",".join(field.alias or name for name, field in entity.model_fields.items() if not field.exclude)


def parse(entity: type[Entity], data: Any) -> Entity:
    try:
        return entity.model_validate(data)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "the record"
        raise StoreMisshapen(f"The store's answer is not in the form that WooCommerce uses (at {where}).") from None
