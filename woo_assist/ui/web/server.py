"""What `st.App` is given: the lifespan that owns the console, the routes and the middleware."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

import streamlit as st
from sqlalchemy.exc import SQLAlchemyError
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from woo_assist.console import Console
from woo_assist.ui import session
from woo_assist.ui.web.gate import Gate
from woo_assist.ui.web.sign_in_page import sign_in

log = logging.getLogger(__name__)


class Server:
    _console: Console

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        closing = ExitStack()
        try:
            await asyncio.to_thread(self._open, closing)
            yield
        finally:
            # Closing waits for applies that are under way.
            await asyncio.to_thread(closing.close)

    def routes(self) -> list[Route]:
        return [
            Route("/healthz", _alive),
            Route("/readyz", self._ready),
            Route("/sign-in", self._sign_in, methods=["GET", "POST"]),
            Route("/chat", _to_default_page),
        ]

    def middleware(self) -> list[Middleware]:
        return [Middleware(Gate, lambda: self._console)]

    def _open(self, closing: ExitStack) -> None:
        console = self._console = closing.enter_context(Console())
        session.connect(lambda: console.desks(console.sign_ins.who(session.sign_in_token())))
        console.keep_house()
        host, port = st.get_option("server.address"), st.get_option("server.port")
        listening = f"http://[{host}]:{port}" if ":" in str(host) else f"http://{host}:{port}"
        print(f"Woo Assist is at {console.services.environment.public_url or listening}", flush=True)

    async def _sign_in(self, request: Request) -> Response:
        return await sign_in(self._console, request)

    def _ready(self, _: Request) -> Response:
        try:
            self._console.sign_ins.required()
        except SQLAlchemyError:
            log.exception("The database did not answer the readiness check")
            return JSONResponse({"status": "The database does not answer."}, 503)
        return JSONResponse({"status": "ready"})


async def _alive(_: Request) -> Response:
    return JSONResponse({"status": "alive"})


async def _to_default_page(request: Request) -> Response:
    """Streamlit serves the default page at the root only."""
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"))
