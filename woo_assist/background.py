"""The one event-loop thread on which all HTTP runs, so that pools and caps are shared."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from woo_assist.errors import DatabaseDown

T = TypeVar("T")
log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(8, "woo-assist-db"))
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

    def every(self, seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
        """Do the chore now, and again that long after each time, until closed."""

        async def repeat() -> None:
            while True:
                try:
                    # An outage is logged once, where it is noticed.
                    with suppress(DatabaseDown):
                        await chore()
                except Exception:
                    log.exception("A background chore failed")
                await asyncio.sleep(seconds)

        self.spawn(repeat())

    def close(self) -> None:
        self.run(self._wind_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _wind_down(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._loop.shutdown_asyncgens()
        await self._loop.shutdown_default_executor()


def _log_failure(future: Future[Any]) -> None:
    if not future.cancelled() and future.exception():
        log.error("Background work failed", exc_info=future.exception())
