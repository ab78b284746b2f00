"""The HTTP connection to one store: pooled, capped and timed, to be kind to small hosts."""

import asyncio
import re
import ssl
import zlib
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import ip_address

import httpx

from woo_assist.woo.errors import BadCertificate, NotSent, StoreError, StoreSilent, StoreUnreachable
from woo_assist.woo.replies import Reply, read_reply, retry_after

MAX_RESPONSE_BYTES = 20 * 1024 * 1024
MAX_CONCURRENT_REQUESTS = 6
MAX_RETRY_WAIT_SECONDS = 10
READ_RETRIES = 2
# Apache hangs up after 5 idle seconds, and a write sent at that moment would have an unknown outcome.
_KEEP_ALIVE_SECONDS = 4

_NOT_CONNECTED = httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError
_HUNG_UP = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)

# WordPress carries out a GET as whatever method one of these names. PHP reads a dot or a space as an underscore.
_OTHER_METHOD = re.compile(r" *[_.]method\b|x.http.method.override", re.IGNORECASE)

Params = Mapping[str, str | int | bool]
LastCheck = Callable[[], Awaitable[None]]
"""Raises `NotSent` to hold a write back."""


@dataclass(frozen=True)
class Credentials:
    """A REST key and its secret, or a WordPress user and an application password."""

    key: str = field(repr=False)
    secret: str = field(repr=False)
    in_query: bool = False
    """For a REST key on a host that strips the Authorization header."""

    @property
    def is_rest_key(self) -> bool:
        return self.key.startswith("ck_")

    def hidden_in(self, body: bytes) -> bytes:
        """A refusal may quote the request: WordPress names an unknown user, and a firewall the whole URL."""
        for value in (self.secret, self.key) if self.is_rest_key else (self.secret,):
            body = re.sub(rb"\b%s\b" % re.escape(value.encode()), b"(hidden)", body) if value else body
        return body


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class StoreConnection:
    """It offers no way to change a store. Only `StoreWriter` reaches past that, to `_request`."""

    def __init__(self, url: str, credentials: Credentials, tls: ssl.SSLContext, timeout: float = 30) -> None:
        self.url = url
        self.credentials = credentials
        self.is_failing = False
        """Whether the last request to end failed as it would in an outage."""
        self._host = httpx.URL(url).host
        self._timeout = timeout
        self._slots = asyncio.Semaphore(MAX_CONCURRENT_REQUESTS)
        self._http = httpx.AsyncClient(
            verify=tls,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
            headers={"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "woo-assist"},
            # A cookie would carry a cart, a language or a currency from one user's request into another's.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            # With HTTP_PROXY set, a loopback store's key would go to the proxy in clear text.
            trust_env=not is_loopback(self._host),
        )

    @property
    def aclose(self) -> Callable[[], Coroutine[None, None, None]]:
        """The pool's own, which can be kept without keeping the credentials."""
        return self._http.aclose

    async def get(self, route: str, params: Params | None = None, *, anonymous: bool = False) -> Reply:
        """`route` is what follows `/wp-json/`."""
        return await self._request("GET", route, params, anonymous=anonymous)

    async def probe(self, path: str, params: Params, headers: Mapping[str, str] | None = None) -> Reply:
        """A GET without the credentials, of any `path` on the site, to find out why they do not work."""
        return await self._ask(self._http.build_request("GET", self.url + path, params=params, headers=headers), None)

    async def probe_write(self) -> Reply:
        """An empty batch changes nothing, and is refused like any other write."""
        return await self._request("POST", "wc/v3/orders/batch", body={})

    async def _request(
        self,
        method: str,
        route: str,
        params: Params | None = None,
        body: object = None,
        *,
        anonymous: bool = False,
        last_check: LastCheck | None = None,
    ) -> Reply:
        query = dict(params or {})
        auth = None
        if self.credentials.in_query and not anonymous:
            query |= {"consumer_key": self.credentials.key, "consumer_secret": self.credentials.secret}
        elif not anonymous:
            auth = httpx.BasicAuth(self.credentials.key, self.credentials.secret)
        request = self._http.build_request(method, f"{self.url}/wp-json/{route}", params=query, json=body)
        request.extensions["last_check"] = last_check
        return await self._ask(request, auth)

    async def _ask(self, request: httpx.Request, auth: httpx.Auth | None) -> Reply:
        """Only a GET is ever sent twice."""
        if any(map(_OTHER_METHOD.match, [*request.url.params, *request.headers])):
            raise NotSent("The request names another method than its own, so it was not sent.")
        retries = READ_RETRIES if request.method == "GET" else 0
        while True:
            response, body = await self._exchange(request, auth)
            wait = retry_after(response)
            if wait is None or wait > MAX_RETRY_WAIT_SECONDS or not retries:
                return self._reply(response, body)
            retries -= 1
            await asyncio.sleep(wait)

    def _reply(self, response: httpx.Response, body: bytes) -> Reply:
        self.is_failing = False
        try:
            return read_reply(response, body if response.is_success else self.credentials.hidden_in(body))
        except StoreError as error:
            self.is_failing = error.may_be_outage
            raise

    async def _exchange(self, request: httpx.Request, auth: httpx.Auth | None) -> tuple[httpx.Response, bytes]:
        try:
            async with asyncio.timeout(2 * self._timeout):
                await self._slots.acquire()
        except TimeoutError:
            raise StoreUnreachable(
                f"The store at {self._host} is still answering earlier requests, so this one was not sent."
            ) from None
        answer = asyncio.create_task(self._answer(request, auth))
        answer.add_done_callback(self._free_slot)
        # A store works on at a read that nobody waits for, so the slot stays taken until it answers.
        return await (asyncio.shield(answer) if request.method == "GET" else answer)

    def _free_slot(self, answer: asyncio.Task[tuple[httpx.Response, bytes]]) -> None:
        self._slots.release()
        if not answer.cancelled():
            answer.exception()  # Or asyncio logs the failure of an abandoned read.

    async def _answer(self, request: httpx.Request, auth: httpx.Auth | None) -> tuple[httpx.Response, bytes]:
        try:
            # httpx times each read alone, so a host that trickles would never time out.
            async with asyncio.timeout(2 * self._timeout):
                response = await self._send(request, auth)
                try:
                    return response, await _bounded_body(response)
                finally:
                    await response.aclose()
        except (httpx.HTTPError, OSError, zlib.error) as error:
            failure, self.is_failing = self._failure(error), True
        # Raised out here, with no link to httpx's error: that holds the URL, which may hold the key.
        raise failure

    async def _send(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        """A host may have closed a pooled connection unseen. A read then moves on, as far as a new connection."""
        events = set()

        async def trace(event: str, _: object) -> None:
            events.add(event)
            # Every wait is over: for a slot, and for the connection itself.
            if event.endswith("send_request_headers.started") and (last_check := request.extensions.get("last_check")):
                await last_check()

        request.extensions["trace"] = trace
        for _ in range(MAX_CONCURRENT_REQUESTS if request.method == "GET" else 0):
            try:
                return await self._http.send(request, auth=auth, stream=True)
            except _HUNG_UP:
                if "connection.connect_tcp.started" in events:
                    raise
        return await self._http.send(request, auth=auth, stream=True)

    def _failure(self, error: Exception) -> StoreError:
        host = self._host
        if isinstance(error, _NOT_CONNECTED):
            if untrusted := re.search(r"certificate verify failed: ([^(]+)", str(error)):
                reason = untrusted[1].strip(" .")
                return BadCertificate(f"The certificate of {host} is not trusted ({reason}), so nothing was sent.")
            if "[SSL" in str(error):
                return StoreUnreachable(f"Could not connect to the store at {host}: it does not answer in HTTPS.")
            return StoreUnreachable(f"Could not connect to the store at {host}. It may be down.")
        if isinstance(error, httpx.TimeoutException | TimeoutError):
            return StoreSilent(f"The store at {host} did not answer within {self._timeout:g} seconds.")
        if isinstance(error, zlib.error):
            return StoreSilent(f"The store at {host} sent a garbled answer, which could not be unpacked.")
        return StoreSilent(f"The store at {host} dropped the connection before it answered.")


async def _bounded_body(response: httpx.Response) -> bytes:
    """Unpacked here, since httpx unpacks each chunk whole, and 64 KB of gzip can hold 64 MB."""
    is_packed = response.headers.get("content-encoding", "").lower() == "gzip"
    gzip = zlib.decompressobj(zlib.MAX_WBITS | 16)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += gzip.decompress(chunk, MAX_RESPONSE_BYTES + 1 - len(body)) if is_packed else chunk
        if max(len(body), response.num_bytes_downloaded) > MAX_RESPONSE_BYTES:
            raise StoreSilent(f"The store's answer is over the limit of {MAX_RESPONSE_BYTES // 2**20} MB.")
    return bytes(body)
