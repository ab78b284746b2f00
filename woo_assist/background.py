"""The one event-loop thread on which all HTTP runs, so that pools and caps are shared."""

import asyncio
import logging
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from woo_assist.errors import DatabaseDown, KeyChanged

T = TypeVar("T")
log = logging.getLogger(__name__)

# Started only as needed. There are enough that work which waits for a lock, or is slow, leaves none waiting behind it.
WORK_THREADS = 256
LEASE_THREADS = 32


class _EventLoop(asyncio.SelectorEventLoop):
    """Each name is looked up in a thread of its own, once for all who want it: a lookup cannot be called off."""

    def __init__(self) -> None:
        super().__init__()
        self._lookups: dict[tuple[Any, ...], Future[Any]] = {}

    async def getaddrinfo(
        self, host: Any, port: Any, *, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
    ) -> Any:
        question = host, port, family, type, proto, flags
        if (answer := self._lookups.get(question)) is None:
            answer = Future()
            answer.set_running_or_notify_cancel()  # So that one who stops waiting does not cancel it for the rest.
            self._lookups[question] = answer
            threading.Thread(target=self._look_up, args=(question,), name="woo-assist-lookup", daemon=True).start()
        return await asyncio.wrap_future(answer)

    def _look_up(self, question: tuple[Any, ...]) -> None:
        try:
            addresses = socket.getaddrinfo(*question)
        except Exception as error:
            self._lookups.pop(question).set_exception(error)
        else:
            self._lookups.pop(question).set_result(addresses)


class Background:
    def __init__(self) -> None:
        self._loop = _EventLoop()
        self._loop.set_default_executor(ThreadPoolExecutor(WORK_THREADS, "woo-assist-work"))
        self._lease_threads = ThreadPoolExecutor(LEASE_THREADS, "woo-assist-lease")
        self._thread = threading.Thread(target=self._loop.run_forever, name="woo-assist-loop", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for the work, from any thread but the loop's own. It goes on even if the caller is interrupted."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def spawn(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Start the work, from any thread. A failure is logged."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        future.add_done_callback(_log_failure)
        return future

    async def for_lease(self, work: Callable[[], T]) -> T:
        """Like `asyncio.to_thread`, on threads that only keep leases alive."""
        return await self._loop.run_in_executor(self._lease_threads, work)

    def every(self, seconds: float, chore: Callable[[], Awaitable[object]], *, overlap: bool = False) -> None:
        """Do the chore now, and again that long after each time, until closed.

        With `overlap` it is that long after each start, so that a slow round does not put off the next.
        """

        async def once() -> None:
            try:
                # The database logs its own trouble.
                with suppress(DatabaseDown):
                    await chore()
            except KeyChanged as change:
                log.error("A background chore failed. %s", change)
            except Exception:
                log.exception("A background chore failed")

        async def repeat() -> None:
            async with asyncio.TaskGroup() as rounds:
                while True:
                    if overlap:
                        rounds.create_task(once())
                    else:
                        await once()
                    await asyncio.sleep(seconds)

        self.spawn(repeat())

    def cancel_all(self) -> None:
        self.run(_cancel_others())

    def close(self) -> None:
        self.run(self._wind_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _wind_down(self) -> None:
        await _cancel_others()
        await self._loop.shutdown_asyncgens()
        await asyncio.to_thread(self._lease_threads.shutdown)
        await self._loop.shutdown_default_executor()


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


def _log_failure(future: Future[Any]) -> None:
    if not future.cancelled() and future.exception():
        log.error("Background work failed", exc_info=future.exception())
