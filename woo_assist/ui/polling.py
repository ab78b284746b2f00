"""Spares the server the polls that would draw nothing new.

A browser asks for each `run_every` fragment on a timer, and a run costs several times the reading that it is for.
"""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Generic, TypeVar

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from woo_assist.errors import WooAssistError
from woo_assist.ui.streamlit_internals import polled_fragment, running_fragment

T = TypeVar("T")

LONGEST_QUIET_SECONDS = 60
"""After this a poll runs anyway, for whatever a fragment draws that it did not `look` at."""
_TAB_HEADER = "x-woo-assist-tab"

log = logging.getLogger(__name__)


@dataclass
class LastLook(Generic[T]):
    read: Callable[[], T]
    by: Callable[[T], object]
    peek: Callable[[T], T | None]
    seen: T
    at: float = field(default_factory=monotonic)

    async def still_holds(self) -> bool:
        """A failure, such as an ended sign-in, is for the fragment to meet and to tell."""
        if monotonic() - self.at >= LONGEST_QUIET_SECONDS:
            return False
        try:
            before, self.seen = self.seen, self.peek(self.seen) or await run_in_threadpool(self.read)
        except WooAssistError:
            return False
        except Exception:
            log.exception("A poll failed")
            return False
        return self.by(before) == self.by(self.seen)


_tabs: dict[str, dict[str, LastLook[Any]]] = {}
"""For each open WebSocket, what its fragments last drew."""


def look(
    read: Callable[[], T],
    *,
    by: Callable[[T], object] = lambda seen: seen,
    peek: Callable[[T], T | None] = lambda _: None,
) -> T:
    """In a fragment that polls: gives `read()`, and the fragment's polls are dropped until `by` of that changes.

    `read` is called again outside any run, so it cannot use `st` or call `staff()`. `peek` may spare that, by giving
    what `read` would from what it last gave. It must not block.
    """
    seen = read()
    _this_tab()[running_fragment()] = LastLook(read, by, peek, seen)
    return seen


def forget_looks() -> None:
    """At the start of a run of the whole page."""
    _this_tab().clear()


def drop_idle_polls(app: ASGIApp) -> ASGIApp:
    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        async def receiving() -> Message:
            # One at a time: a poll carries every widget's value, and must never fall behind a later click.
            while True:
                message = await receive()
                fragment = polled_fragment(message.get("bytes") or b"")
                last = looks.get(fragment)
                if last is None or not await last.still_holds():
                    looks.pop(fragment, None)
                    return message

        if scope["type"] != "websocket":
            await app(scope, receive, send)
            return
        tab = secrets.token_hex(16)
        looks = _tabs.setdefault(tab, {})
        headers = [header for header in scope["headers"] if header[0] != _TAB_HEADER.encode()]
        try:
            await app({**scope, "headers": [*headers, (_TAB_HEADER.encode(), tab.encode())]}, receiving, send)
        finally:
            del _tabs[tab]

    return middleware


def _this_tab() -> dict[str, LastLook[Any]]:
    return _tabs.get(str(st.context.headers.get(_TAB_HEADER)), {})
