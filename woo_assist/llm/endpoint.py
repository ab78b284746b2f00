"""A model's endpoint: its address, its protocol, its token and the connections to it."""

import asyncio
import re
import ssl
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Protocol

import httpx

from woo_assist.agent.chat_service import ChatError, ErrorKind
from woo_assist.llm.apis.completions import COMPLETIONS
from woo_assist.llm.apis.messages import MESSAGES
from woo_assist.llm.apis.ollama import OLLAMA
from woo_assist.llm.apis.responses import RESPONSES
from woo_assist.llm.failures import Failures, Quirk, decode, is_error
from woo_assist.settings.environment import ChatApi
from woo_assist.values import JsonObject
from woo_assist.woo.connection import is_loopback

_APIS = {api.name: api for api in (COMPLETIONS, RESPONSES, MESSAGES, OLLAMA)}
_PASTED_ROUTE = re.compile(rf"(/({'|'.join(api.route for api in _APIS.values())}))?/*$")
# Ollama's own routes begin at its root. People paste its other base addresses too.
_OLLAMA_BASE = re.compile(r"/(v1|api)$")
_MOST_PAGES = 50
MAX_STREAM_BYTES = 4 * 1024 * 1024
_CONNECT_TIMEOUT = 10.0
_MAX_CONNECTIONS = 200
_SHORTEST_SECRET = 8


class TokenProvider(Protocol):
    async def token(self) -> str | None:
        """The key, asked for before every request. Raises `ChatError`."""


@dataclass(frozen=True)
class StaticToken:
    key: str | None = field(repr=False)

    async def token(self) -> str | None:
        return (self.key or "").strip().removeprefix("Bearer ").strip() or None


@dataclass(frozen=True)
class RequestOptions:
    extra_fields: JsonObject = field(default_factory=dict)
    """Added to each request's body. A null removes a field that would be sent by default."""
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    read_timeout: float = 120.0
    """The longest silence, in seconds."""


@dataclass(frozen=True)
class Answer:
    """A 2xx response whose body is still to be read."""

    body: AsyncIterator[bytes]
    response: httpx.Response
    failures: Failures

    def error(self, body: object) -> ChatError:
        return self.failures.of_body(body, self.response)


class Endpoint:
    def __init__(self, url: str, tokens: TokenProvider, tls: ssl.SSLContext, api: ChatApi = "chat") -> None:
        self.api = _APIS[api]
        self.quirks: defaultdict[str, set[Quirk]] = defaultdict(set)
        """Of each model, as far as they have been revealed."""
        self._base = _base_url(url, api)
        self._tokens = tokens
        self._tls = tls
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []
        self._slots = asyncio.Semaphore(_MAX_CONNECTIONS)

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()

    async def list_models(self, options: RequestOptions) -> list[str]:
        """Raises `ChatError`."""
        names: list[object] = []
        query: dict[str, str] = {}
        for _ in range(_MOST_PAGES):
            async with self.open(self.api.models_route, options, query=query) as answer:
                page = decode(b"".join([piece async for piece in answer.body]))
                if is_error(page):
                    raise answer.error(page)
            names += (row.get("id") or row.get("name") for row in _model_rows(page) if isinstance(row, dict))
            # Anthropic gives 20 at a time.
            last = page.get("last_id") if isinstance(page, dict) and page.get("has_more") else None
            if not isinstance(last, str) or last == query.get("after_id"):
                break
            query = {"after_id": last}
        # Gemini lists "models/gemini-…", and its documentation asks for the bare name.
        return sorted(
            {n.removeprefix("models/") if n.startswith("models/gem") else n for n in names if isinstance(n, str)}
        )

    @asynccontextmanager
    async def open(
        self, route: str, options: RequestOptions, body: bytes | None = None, query: Mapping[str, str] | None = None
    ) -> AsyncIterator[Answer]:
        """POST the body, or GET if there is none. Every failure, also while reading, is a `ChatError`."""
        if self._base is None:
            message = "WOO_ASSIST_CHAT_URL is not a web address. Set it to one such as http://localhost:11434/v1."
            raise ChatError(ErrorKind.NETWORK, message)
        token = await self._tokens.token()
        if token and not (token.isascii() and token.isprintable()):
            raise ChatError(ErrorKind.AUTH, "WOO_ASSIST_CHAT_KEY holds a character that no key has. Paste it again.")
        hidden = [token, self._base.password, *self._base.params.values(), *options.extra_headers.values()]
        secrets = [text for text in hidden if text and (text == token or len(text) >= _SHORTEST_SECRET)]
        failures = Failures(self._base.netloc.decode(), self.api.name, secrets, options.read_timeout)
        try:
            async with (
                self._client() as client,
                client.stream(
                    "POST" if body else "GET",
                    self._base.copy_with(path=f"{self._base.path.rstrip('/')}/{route}").copy_merge_params(query or {}),
                    content=body,
                    headers=self.api.headers(token) | _headers(options, streamed=bool(body)),
                    timeout=httpx.Timeout(options.read_timeout, connect=_CONNECT_TIMEOUT),
                ) as response,
                aclosing(_bounded(response)) as pieces,
            ):
                if not response.is_success:
                    raise failures.of_body(await _error_body(pieces), response)
                yield Answer(pieces, response, failures)
        except httpx.HTTPError as error:
            raise failures.of_transport(error) from None

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx.AsyncClient]:
        """A client for each connection: in one shared pool, a request's CPU grows with the square of their number."""
        async with self._slots:
            if self._idle:
                client = self._idle.pop()
            else:
                # With HTTP_PROXY set, a local model's conversations would go to the proxy.
                is_local = self._base is not None and is_loopback(self._base.host)
                self._clients.append(client := httpx.AsyncClient(verify=self._tls, trust_env=not is_local))
            try:
                yield client
            finally:
                self._idle.append(client)


def _model_rows(page: object) -> list[object]:
    if isinstance(page, dict) and page.keys() & {"data", "models"}:
        page = page.get("data") or page.get("models") or []  # Ollama with no model pulled gives `"data": null`.
    if not isinstance(page, list):
        message = "The endpoint gave no list of models. Check WOO_ASSIST_CHAT_URL, or type the model's name."
        raise ChatError(ErrorKind.INVALID_STREAM, message)
    return page


def _base_url(typed: str, api: ChatApi) -> httpx.URL | None:
    try:
        url = httpx.URL(typed.strip())
    except httpx.InvalidURL:
        return None
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host or (url.port or 0) > 65535:
        return None
    path = _PASTED_ROUTE.sub("", url.path, count=1)
    return url.copy_with(path=_OLLAMA_BASE.sub("", path) if api == "ollama" else path)


def _headers(options: RequestOptions, *, streamed: bool) -> dict[str, str]:
    headers = {"accept": "text/event-stream", "content-type": "application/json"} if streamed else {}
    for name, value in options.extra_headers.items():
        name, value = name.strip(), value.strip()
        if not (name.replace("-", "_").isidentifier() and (name + value).isascii() and value.isprintable()):
            message = "An extra header holds a character that cannot be sent. Correct it in Settings."
            raise ChatError(ErrorKind.VALIDATION_ERROR, message)
        headers[name.lower()] = value
    return headers


async def _bounded(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    size = 0
    async for piece in response.aiter_bytes():
        size += len(piece)
        if size > MAX_STREAM_BYTES:
            message = "The model's reply passed the limit of 4 MB. Ask for less, or choose another model."
            raise ChatError(ErrorKind.INVALID_STREAM, message)
        yield piece


async def _error_body(pieces: AsyncIterator[bytes]) -> object:
    try:
        return decode(b"".join([piece async for piece in pieces]))
    except (ChatError, httpx.HTTPError):
        return None  # The status still says what went wrong.
