"""The HTTP connection to one store: pooled, capped and timed, to be kind to small hosts."""

import asyncio
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx

from woo_assist.woo.errors import BadCertificate, StoreError, StoreSilent, StoreUnreachable
from woo_assist.woo.replies import Reply, read_reply

MAX_RESPONSE_BYTES = 20 * 1024 * 1024
MAX_CONCURRENT_REQUESTS = 6
MAX_RETRY_WAIT_SECONDS = 10
READ_RETRIES = 2

Params = Mapping[str, str | int | bool]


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


class StoreConnection:
    """Tools never hold one of these: they get a `StoreReader`."""

    def __init__(self, url: str, credentials: Credentials, tls: ssl.SSLContext, timeout: float = 30) -> None:
        self.url = url
        self.credentials = credentials
        self._timeout = timeout
        self._slots = asyncio.Semaphore(MAX_CONCURRENT_REQUESTS)
        self._http = httpx.AsyncClient(
            verify=tls,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            headers={"Accept": "application/json", "User-Agent": "woo-assist"},
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def request(
        self, method: str, route: str, params: Params | None = None, body: object = None, *, anonymous: bool = False
    ) -> Reply:
        """`route` is what follows `/wp-json/`. Only a GET is ever sent twice."""
        query = dict(params or {})
        auth = None
        if self.credentials.in_query and not anonymous:
            query |= {"consumer_key": self.credentials.key, "consumer_secret": self.credentials.secret}
        elif not anonymous:
            auth = httpx.BasicAuth(self.credentials.key, self.credentials.secret)
        request = self._http.build_request(method, f"{self.url}/wp-json/{route}", params=query, json=body)

        retries = READ_RETRIES if method == "GET" else 0
        while True:
            response, content = await self._exchange(request, auth)
            wait = _retry_after(response)
            if wait is None or not retries:
                return read_reply(response, content)
            retries -= 1
            await asyncio.sleep(wait)

    async def _exchange(self, request: httpx.Request, auth: httpx.Auth | None) -> tuple[httpx.Response, bytes]:
        try:
            # httpx times each read alone, so a host that trickles would never time out.
            async with self._slots, asyncio.timeout(2 * self._timeout):
                response = await self._http.send(request, auth=auth, stream=True)
                try:
                    return response, await _bounded_body(response)
                finally:
                    await response.aclose()
        except (httpx.HTTPError, TimeoutError) as error:
            # `from None`: httpx's errors hold the URL, which may hold the key.
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> StoreError:
        host = httpx.URL(self.url).host
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout):
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                return BadCertificate(f"The certificate of {host} is not trusted, so nothing was sent to it.")
            return StoreUnreachable(f"Could not connect to the store at {host}. It may be down.")
        if isinstance(error, httpx.TimeoutException | TimeoutError):
            return StoreSilent(f"The store at {host} did not answer within {self._timeout:g} seconds.")
        return StoreSilent(f"The store at {host} dropped the connection before it answered.")


async def _bounded_body(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_RESPONSE_BYTES:
            raise StoreSilent(f"The store's answer is over the limit of {MAX_RESPONSE_BYTES // 2**20} MB.")
    return bytes(body)


def _retry_after(response: httpx.Response) -> int | None:
    """The wait that a busy store asks for, if it is short enough for a person to sit through."""
    wait = response.headers.get("retry-after", "")
    if response.status_code in (429, 503) and wait.isdecimal() and int(wait) <= MAX_RETRY_WAIT_SECONDS:
        return int(wait)
    return None
