"""Reading a store. A reader can only GET."""

import secrets
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from woo_assist.woo.connection import Params, StoreConnection
from woo_assist.woo.errors import StoreMisshapen, StoreRefused
from woo_assist.woo.replies import Reply

Entity = TypeVar("Entity", bound=BaseModel)


class StoreReader:
    def __init__(self, connection: StoreConnection) -> None:
        self._connection = connection
        self.url = connection.url
        self.met_noise = False
        """Whether any answer so far had something before its JSON."""

    async def get(self, route: str, params: Params | None = None, *, anonymous: bool = False) -> Reply:
        reply = await self._connection.request("GET", route, uncached(params or {}), anonymous=anonymous)
        self.met_noise |= reply.noisy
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

    async def page(self, entity: type[Entity], route: str, params: Params | None = None) -> tuple[list[Entity], int]:
        """One page of a list, and how many records match in all."""
        reply = await self.get(route, {"_fields": fields_of(entity), **(params or {})})
        if not isinstance(reply.data, list):
            raise StoreMisshapen("The store answered with something other than a list.")
        return [parse(entity, row) for row in reply.data], len(reply.data) if reply.total is None else reply.total


class Writer(Protocol):
    """What an operation is handed to send its write. Only applying a proposal makes one."""

    async def send(self, method: str, route: str, body: object = None, params: Params | None = None) -> Reply: ...


def uncached(params: Params) -> Params:
    """Hosts cache by URL whatever the headers say, so every read has a URL of its own."""
    return {**params, "_nocache": secrets.token_hex(6)}


def fields_of(entity: type[BaseModel]) -> str:
    return ",".join(field.alias or name for name, field in entity.model_fields.items())


def parse(entity: type[Entity], data: Any) -> Entity:
    try:
        return entity.model_validate(data)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "the record"
        raise StoreMisshapen(f"The store's answer is not in the form that WooCommerce uses (at {where}).") from None
