"""An MCP server over streamable HTTP. The only module that imports the SDK, and itself imported only when needed."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from pydantic import JsonValue, ValidationError

from woo_assist.extensions.definition import (
    LONGEST_NAME,
    NoAnswer,
    PluginDefinition,
    Server,
    ToolFailed,
    digest,
    one_line,
)
from woo_assist.woo.connection import MAX_RESPONSE_BYTES, LastCheck, is_loopback
from woo_assist.woo.errors import NotSent, StoreError, StoreSilent, StoreUnreachable
from woo_assist.woo.reader import Writer

LIST_SECONDS = 15
CALL_SECONDS = 60
_MOST_PAGES = 50
_SHORTEST_SECRET = 8


class _ServerFault(Exception):
    """The rest of a sentence that starts by naming the server."""


@dataclass
class _CallProgress:
    """How far a call got. Closing the session can fail after the answer is in."""

    sent: bool = False
    result: types.CallToolResult | None = None


class McpServer:
    """Each use is a session of its own, so nothing is held open, and a server that restarts needs no repair."""

    def __init__(self, name: str, server: Server, tls: ssl.SSLContext, read_only: str | None) -> None:
        """`read_only` names the one tool that `read` may call, which an admin has marked so."""
        self._read_only = read_only
        self._name = name
        self._server = server
        self._tls = tls

    async def definitions(self) -> list[PluginDefinition]:
        try:
            async with asyncio.timeout(LIST_SECONDS), self._session() as client:
                return await self._list(client)
        except Exception as error:
            cause = _first(error)
        # Raised out here, with no link to the SDK's error, which holds the request and so the token.
        raise StoreUnreachable(self._explain(cause))

    async def read(self, tool: PluginDefinition, given: JsonValue) -> JsonValue:
        if tool.name != self._read_only:
            raise NotSent(f"{tool.title} is not marked as read-only, so it must be proposed.")
        return await self._call(tool, given, None)

    async def write(self, tool: PluginDefinition, given: JsonValue, writer: Writer) -> JsonValue:
        return await self._call(tool, given, writer.last_check)

    async def _call(self, tool: PluginDefinition, given: JsonValue, last_check: LastCheck | None) -> JsonValue:
        call = _CallProgress()
        cause: BaseException = _ServerFault("gave no answer.")
        try:
            async with asyncio.timeout(LIST_SECONDS) as deadline, self._session() as client:
                # The SDK also needs the listing, to know which arguments go in headers.
                if tool.fingerprint not in [each.fingerprint for each in await self._list(client)]:
                    raise _ServerFault("has just changed this tool.")
                deadline.reschedule(asyncio.get_running_loop().time() + CALL_SECONDS)
                if last_check:
                    await last_check()
                call.sent = True
                # The client's own call_tool sends a call again after some errors. The session's never does.
                call.result = await client.session.call_tool(tool.own_name, given if isinstance(given, dict) else {})
        except Exception as error:
            cause = _first(error)
        if call.result is None:
            raise self._failure(cause, call.sent)
        answer: JsonValue = self._hidden(_answer(call.result))
        if call.result.is_error:
            raise ToolFailed(f"The {self._name} server answered with an error: {one_line(str(answer), 500)}")
        return answer

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Client]:
        token = self._server.token
        http = httpx2.AsyncClient(
            verify=self._tls,
            timeout=httpx2.Timeout(CALL_SECONDS, connect=5),
            # Unpacked, so that the limit on an answer's size counts what is held in memory.
            headers={"User-Agent": "woo-assist", "Accept-Encoding": "identity"}
            | ({"Authorization": f"Bearer {token}"} if token else {}),
            trust_env=not is_loopback(httpx2.URL(self._server.url).host),
            event_hooks={"response": [_vet]},
        )
        transport = streamable_http_client(self._server.url, http_client=http, max_sse_event_size=MAX_RESPONSE_BYTES)
        async with http, Client(transport, cache=None, validate_tool_results=False) as client:
            yield client

    async def _list(self, client: Client) -> list[PluginDefinition]:
        found, cursor = [], None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            found += [self._definition(tool) for tool in page.tools if _is_nameable(tool.name)]
            if not (cursor := page.next_cursor):
                return found
        raise _ServerFault(f"lists more than {_MOST_PAGES} pages of tools.")

    def _definition(self, tool: types.Tool) -> PluginDefinition:
        annotations = tool.annotations.model_dump(by_alias=True, exclude_none=True) if tool.annotations else {}
        return PluginDefinition(
            kind="mcp",
            name=f"{self._name}/{tool.name}",
            label=tool.title or annotations.get("title", ""),
            description=self._hidden(tool.description or ""),
            input_schema=self._hidden(tool.input_schema),
            output_digest=digest(tool.output_schema),
            annotations=annotations,
        )

    def _failure(self, cause: BaseException, sent: bool) -> StoreError:
        if isinstance(cause, NotSent):
            return cause
        if not sent:
            return StoreUnreachable(self._explain(cause))
        if isinstance(cause, MCPError) and cause.code == types.INVALID_PARAMS:
            return ToolFailed(self._explain(cause))
        is_silent = isinstance(cause, TimeoutError | httpx2.TransportError)
        return (NoAnswer if is_silent else StoreSilent)(self._explain(cause))

    def _explain(self, cause: BaseException) -> str:
        match cause:
            case _ServerFault():
                what = str(cause)
            case TimeoutError() | httpx2.TimeoutException():
                what = "did not answer in time."
            case httpx2.ConnectError() if "certificate verify failed" in str(cause):
                what = "has a certificate that is not trusted."
            case httpx2.ConnectError():
                what = "could not be reached. It may be down."
            case httpx2.TransportError():
                what = "dropped the connection before it answered."
            case ValidationError():
                where = ".".join(map(str, cause.errors()[0]["loc"]))
                what = f"sent an answer that breaks the protocol, at {one_line(self._hidden(where), 100)}."
            # A parse error quotes the answer in cut pieces, in which the token cannot be found and hidden.
            case MCPError() if cause.code != types.PARSE_ERROR:
                what = f"gave no result: {one_line(self._hidden(cause.error.message), 300)}"
            case _:
                what = "did not answer as an MCP server does."
        return f"The {self._name} server at {self._server.host} {what}"

    def _hidden(self, value: Any) -> Any:
        """A server may quote the request."""
        if len(self._server.token) < _SHORTEST_SECRET:
            return value
        if isinstance(value, dict):
            return {self._hidden(key): self._hidden(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._hidden, value))
        return value.replace(self._server.token, "(hidden)") if isinstance(value, str) else value


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_RESPONSE_BYTES:
                raise _ServerFault(f"sent an answer over the limit of {MAX_RESPONSE_BYTES // 2**20} MB.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _vet(response: httpx2.Response) -> None:
    """The SDK follows some redirects, which would send a call twice, and reports a wrong token as an inner error."""
    if response.has_redirect_location:
        raise _ServerFault("redirects to another address, which is never followed. Give its exact address.")
    if response.status_code in (401, 403):
        raise _ServerFault(f"refused the token (HTTP {response.status_code}).")
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Bounded(response.stream)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _is_nameable(name: str) -> bool:
    return 0 < len(name) <= LONGEST_NAME and name.isprintable()


def _answer(result: types.CallToolResult) -> Any:
    if result.structured_content is not None and not result.is_error:
        content = result.structured_content
        # The Python SDK wraps whatever is not an object in this way.
        return content["result"] if isinstance(content, dict) and list(content) == ["result"] else content
    text = "\n".join(map(_block_text, result.content))
    with suppress(ValueError, RecursionError):
        if not result.is_error and isinstance(parsed := json.loads(text, parse_constant=str), dict | list):
            return parsed
    return text


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case _:
            return f"({block.type} left out)"
