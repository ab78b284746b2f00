"""Spares the server the polls that would draw nothing new.

A browser asks for each `run_every` fragment on a timer, and a run costs several times the reading that it is for.
"""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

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


@dataclass(frozen=True)
class Sighting:
    read: Callable[[], object]
    seen: object
    at: float = field(default_factory=monotonic)

    def still_holds(self) -> bool:
        """A failure, such as an ended sign-in, is for the fragment to meet and to tell."""
        try:
            return monotonic() - self.at < LONGEST_QUIET_SECONDS and self.read() == self.seen
        except WooAssistError:
            return False
        except Exception:
            log.exception("A poll failed")
            return False


_tabs: dict[str, dict[str, Sighting]] = {}
"""For each open WebSocket, what its fragments last drew."""


def look(read: Callable[[], T]) -> T:
    """In a fragment that polls: gives `read()`, and the fragment's polls are dropped until that changes.

    `read` is called again outside any run, so it cannot use `st` or call `staff()`. It must check the sign-in, as
    every action does.
    """
    seen = read()
    _this_tab()[running_fragment()] = Sighting(read, seen)
    return seen


def forget_sightings() -> None:
    """At the start of a run of the whole page."""
    _this_tab().clear()


def drop_idle_polls(app: ASGIApp) -> ASGIApp:
    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        async def receiving() -> Message:
            # One at a time: a poll carries every widget's value, and must never fall behind a later click.
            while True:
                message = await receive()
                fragment = polled_fragment(message.get("bytes") or b"")
                sighting = sightings.get(fragment)
                if sighting is None or not await run_in_threadpool(sighting.still_holds):
                    sightings.pop(fragment, None)
                    return message

        if scope["type"] != "websocket":
            await app(scope, receive, send)
            return
        tab = secrets.token_hex(16)
        sightings = _tabs[tab] = {}
        headers = [header for header in scope["headers"] if header[0] != _TAB_HEADER.encode()]
        try:
            await app({**scope, "headers": [*headers, (_TAB_HEADER.encode(), tab.encode())]}, receiving, send)
        finally:
            del _tabs[tab]

    return middleware


def _this_tab() -> dict[str, Sighting]:
    return _tabs.get(str(st.context.headers.get(_TAB_HEADER)), {})
