"""What `st.App` is given: the lifespan that owns the console, the routes and the middleware."""

import asyncio
import gc
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import lru_cache
from importlib.metadata import version

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from woo_assist.console import Console
from woo_assist.errors import CannotStart, DatabaseDown
from woo_assist.logs import adopt, log_as_json
from woo_assist.ui import session
from woo_assist.ui.focus import DIALOG_FOCUS_SCRIPT, FOCUS_SCRIPT, TOP_SCRIPT
from woo_assist.ui.polling import drop_idle_polls
from woo_assist.ui.reveal import REVEAL_SCRIPT
from woo_assist.ui.shell import RELOAD_SCRIPT
from woo_assist.ui.streamlit_internals import index_page_scripts, set_up_loggers_with
from woo_assist.ui.text_areas import TEXT_AREA_SCRIPT
from woo_assist.web import single_sign_on
from woo_assist.web.gate import Gate
from woo_assist.web.routes import routes

log = logging.getLogger(__name__)

_MOST_SIGN_INS = 500
"""So many users' actions are kept built. They still check the sign-in on every call."""


class WebServer:
    _console: Console

    def __init__(self) -> None:
        log_as_json()
        set_up_loggers_with(adopt)

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        closing = ExitStack()
        try:
            await asyncio.to_thread(self._open, closing)
            yield
            log.info("Stopping, once the applies under way have finished")
        finally:
            await asyncio.to_thread(closing.close)
        log.info("Stopped")

    def routes(self) -> list[Route]:
        return routes(lambda: self._console)

    def middleware(self) -> list[Middleware]:
        inline_scripts = [
            *index_page_scripts(),
            DIALOG_FOCUS_SCRIPT,
            FOCUS_SCRIPT,
            RELOAD_SCRIPT,
            REVEAL_SCRIPT,
            TEXT_AREA_SCRIPT,
            TOP_SCRIPT,
        ]
        gate = Middleware(Gate, lambda: self._console, inline_scripts)
        return [Middleware(_plain_start_failures), gate, Middleware(drop_idle_polls)]

    def _open(self, closing: ExitStack) -> None:
        console = self._console = closing.enter_context(Console())
        single_sign_on.check_set_up(console.services.environment)
        staff_of = lru_cache(_MOST_SIGN_INS)(lambda token: console.staff(console.sign_ins.who(token)))
        session.connect(lambda: staff_of(session.sign_in_token()))
        console.keep_house()
        # What is loaded by now lives to the end. The collector need not walk it again and again.
        gc.freeze()
        gc.set_threshold(10_000)
        host, port = st.get_option("server.address"), st.get_option("server.port")
        listening = f"http://[{host}]:{port}" if ":" in str(host) else f"http://{host}:{port}"
        database = "SQLite" if console.services.db.is_sqlite else "PostgreSQL"
        log.info("Started Woo Assist %s on %s", version("woo-assist"), database, extra={"address": listening})
        print(f"Woo Assist is at {console.services.environment.public_url or listening}", flush=True)


def _plain_start_failures(app: ASGIApp) -> ASGIApp:
    """Starlette reports a failed start as a traceback. A `CannotStart` says all that is needed by itself."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] in ("lifespan.startup.failed", "lifespan.shutdown.failed"):
                error, message["message"] = sys.exception(), ""
                if isinstance(error, CannotStart | DatabaseDown):
                    log.error("Woo Assist cannot start. %s", error)
                else:
                    log.error("Starting or stopping failed", exc_info=error)
            await send(message)

        await app(scope, receive, sending if scope["type"] == "lifespan" else send)

    return middleware
