"""The model and the store, each on loopback in a process of its own, so that their CPU is never counted."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from pathlib import Path

from bench.scripts import OFFERED_BYTES, next_step
from tests.support import endpoint
from tests.support.endpoint import ScriptedEndpoint
from tests.support.hosts import Host
from woo_assist.demo.server import DemoStore


class Model:
    """The tests' endpoint, playing `SCRIPTS`."""

    def __init__(self) -> None:
        endpoint.objection = lambda _: None  # The rivals send two user messages in a row.
        self._delay = 0.0
        self._sizes: list[int] = []
        self._endpoint = ScriptedEndpoint(self._respond).__enter__()
        self._endpoint.requests = deque(maxlen=1)

    def url(self) -> str:
        return self._endpoint.url

    def take(self, seconds: float) -> None:
        """Be this slow to begin each reply, and forget the requests so far."""
        self._delay, self._sizes = seconds, []

    def seen(self) -> list[int]:
        """The size of each request since last asked."""
        sizes, self._sizes = self._sizes, []
        return sizes

    def last_request(self) -> dict:
        return self._endpoint.requests[-1].body

    def _respond(self, request):
        self._sizes.append(len(request.raw))
        time.sleep(self._delay)
        return next_step(request)


@dataclass(frozen=True)
class Read:
    """A request that the store answered."""

    url: str
    """The path and the query, without the part that defeats caches."""
    began: float
    ended: float


def waits_in(reads: list[Read]) -> int:
    """The longest chain of requests in which each began after the one before it had ended."""
    waits, free_from = 0, 0.0
    for read in sorted(reads, key=lambda read: read.ended):
        if read.began >= free_from:
            waits, free_from = waits + 1, read.ended
    return waits


class Store:
    """The demo store. It remembers each answer until a write, as its own work would take a core from the console."""

    def __init__(self, data_file: Path) -> None:
        self._delay, self._floods = 0.0, False
        self._reads: list[Read] = []
        self._answers = {}
        self._host = Host()
        self._host.requests = deque(maxlen=0)
        self._host.on().do(self._answer)
        self._demo = DemoStore(data_file, wrap=self._wrap)
        self._demo.start()

    def url(self) -> str:
        return self._demo.url

    def take(self, seconds: float) -> None:
        """Be this slow to answer each request, and forget the requests so far."""
        self._delay, self._reads = seconds, []

    def flood(self, floods: bool) -> None:
        """Answer with far more than the console accepts."""
        self._floods = floods

    def seen(self) -> list[Read]:
        """The requests since last asked."""
        reads, self._reads = self._reads, []
        return reads

    def _wrap(self, app):
        hosted = self._host(app)
        return lambda scope, receive, send: _flood(send) if self._floods else hosted(scope, receive, send)

    async def _answer(self, request, forward):
        began, url = time.perf_counter(), f"{request.path}?{re.sub(r'&?_nocache=[^&]*', '', request.query_string)}"
        if request.method != "GET":
            self._answers.clear()
            return await forward(request)
        if url not in self._answers:
            self._answers[url] = await forward(request)
        answer = self._answers[url]
        await asyncio.sleep(self._delay)
        self._reads.append(Read(url, began, time.perf_counter()))
        return answer


async def _flood(send) -> None:
    piece = b'{"id":1},' * 2**14
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/json")]})
    for _ in range(OFFERED_BYTES // len(piece)):
        await send({"type": "http.response.body", "body": piece, "more_body": True})
        await asyncio.sleep(0)  # Lets the server notice that the console has hung up.
    await send({"type": "http.response.body"})


class _Process(BaseManager):
    pass


_Process.register("Model", Model)
_Process.register("Store", Store)


@contextmanager
def start_servers(folder: Path) -> Iterator[tuple[Model, Store]]:
    with _Process(ctx=get_context("spawn")) as one, _Process(ctx=get_context("spawn")) as another:
        yield one.Model(), another.Store(folder / "store.sqlite")
