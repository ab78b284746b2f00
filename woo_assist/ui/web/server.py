"""What `st.App` is given: the lifespan that owns the console, the routes and the middleware."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

import streamlit as st
import streamlit.logger
from sqlalchemy.exc import SQLAlchemyError
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from woo_assist.console import Console
from woo_assist.errors import CannotStart, DatabaseDown
from woo_assist.logs import adopt, log_as_json
from woo_assist.ui import session
from woo_assist.ui.web import provider
from woo_assist.ui.web.gate import Gate, database_down
from woo_assist.ui.web.sign_in_page import sign_in

log = logging.getLogger(__name__)


class WebServer:
    _console: Console

    def __init__(self) -> None:
        log_as_json()
        # Streamlit calls this for each logger that it has, uvicorn's among them, and for each that it makes later.
        streamlit.logger.setup_formatter = adopt
        streamlit.logger.update_formatter()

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
        return [
            Route("/healthz", _alive),
            Route("/readyz", self._ready),
            self._route("/sign-in", sign_in, "GET", "POST"),
            self._route(provider.START, provider.start, "GET"),
            self._route(provider.LOGIN, provider.login, "GET"),
            self._route(provider.CALLBACK, provider.finish, "GET"),
            Route("/chat", _to_default_page),
        ]

    def middleware(self) -> list[Middleware]:
        return [Middleware(_plain_start_failures), Middleware(Gate, lambda: self._console)]

    def _open(self, closing: ExitStack) -> None:
        console = self._console = closing.enter_context(Console())
        provider.configure_provider(console.services.environment)
        session.connect(lambda: console.staff(console.sign_ins.who(session.sign_in_token())))
        console.keep_house()
        host, port = st.get_option("server.address"), st.get_option("server.port")
        listening = f"http://[{host}]:{port}" if ":" in str(host) else f"http://{host}:{port}"
        database = "SQLite" if console.services.db.is_sqlite else "PostgreSQL"
        log.info("Started Woo Assist %s on %s", version("woo-assist"), database, extra={"address": listening})
        print(f"Woo Assist is at {console.services.environment.public_url or listening}", flush=True)

    def _route(self, path: str, answer: Callable[[Console, Request], Awaitable[Response]], *methods: str) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await answer(self._console, request)
            except DatabaseDown:
                return database_down()

        return Route(path, endpoint, methods=methods)

    def _ready(self, _: Request) -> Response:
        try:
            self._console.sign_ins.required()
        except (DatabaseDown, SQLAlchemyError) as error:
            if not isinstance(error, DatabaseDown):
                log.exception("The database did not answer the readiness check")
            return JSONResponse({"status": "The database does not answer."}, 503)
        return JSONResponse({"status": "ready"})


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


async def _alive(_: Request) -> Response:
    return JSONResponse({"status": "alive"})


async def _to_default_page(request: Request) -> Response:
    """Streamlit serves the default page at the root only."""
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"))
