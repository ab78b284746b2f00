"""Routes, and the call and reply that their handlers work with."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from starlette.datastructures import URL, Headers

from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.extensions import Extension
from woo_assist.demo.shop.records import Json
from woo_assist.demo.shop.state import Shop

# WordPress takes any of these for an update.
EDIT = "POST PUT PATCH"


@dataclass(frozen=True)
class RestRequest:
    """One request. `args` holds the query, the body and the parts of the path together, as in WordPress."""

    shop: Shop
    method: str
    args: Json
    home: str
    url: URL
    headers: Headers


@dataclass(frozen=True)
class RestReply:
    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


Handler = Callable[[RestRequest], Any]
Access = Literal["public", "woocommerce", "wordpress"]


@dataclass(frozen=True)
class Route:
    methods: str
    path: str
    args: Json
    access: Access
    handler: Handler
    needs: Extension | None

    def match(self, address: str) -> Json | None:
        found = self._pattern.fullmatch(address)
        if found is None:
            return None
        return {name: int(text) if f"{{{name}}}" in self.path else text for name, text in found.groupdict().items()}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """In a path, `{name}` is a number, `<name>` one segment and `<<name>>` any number of segments."""
        return re.compile(re.sub(r"<<(\w+)>>|<(\w+)>|\{(\w+)\}", _group, self.path))


def _group(part: re.Match[str]) -> str:
    return f"(?P<{part[1]}>.+?)" if part[1] else f"(?P<{part[2]}>[^/]+)" if part[2] else rf"(?P<{part[3]}>\d+)"


class Routes:
    """The routes of one module, collected by decorating their handlers. They exist while the shop runs `needs`."""

    def __init__(self, prefix: str, needs: Extension | None = None) -> None:
        self._prefix = prefix
        self._needs = needs
        self._routes: list[Route] = []

    def __iter__(self) -> Iterator[Route]:
        return iter(self._routes)

    def on(
        self, methods: str, path: str = "", args: Json | None = None, access: Access = "woocommerce"
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self._routes.append(Route(methods, self._prefix + path, args or {}, access, handler, self._needs))
            return handler

        return register


def find_route(routes: Iterable[Route], method: str, address: str) -> tuple[Route, Json]:
    for route in routes:
        if method in route.methods and (ids := route.match(address)) is not None:
            return route, ids
    raise RestError(404, "rest_no_route", "No route was found matching the URL and request method.")
