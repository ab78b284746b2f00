"""The routes that are answered without Streamlit. Each needs a sign-in, unless the gate lists it as open."""

import logging
from collections.abc import Awaitable, Callable

from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from woo_assist.console import Console
from woo_assist.errors import DatabaseDown
from woo_assist.web import single_sign_on
from woo_assist.web.gate import database_down
from woo_assist.web.helpdesk_link import OPEN, open_ticket
from woo_assist.web.sign_in_page import sign_in

log = logging.getLogger(__name__)


def routes(console: Callable[[], Console]) -> list[Route]:
    """`console` is asked at each request, because the routes are listed before the console is built."""

    def route(path: str, answer: Callable[[Console, Request], Awaitable[Response]], *more_methods: str) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await answer(console(), request)
            except DatabaseDown:
                return database_down()

        return Route(path, endpoint, methods=["GET", *more_methods])

    return [
        route("/healthz", _alive),
        route("/readyz", _ready),
        route("/sign-in", sign_in, "POST"),
        route(single_sign_on.START, single_sign_on.start),
        route(single_sign_on.LOGIN, single_sign_on.start),
        route(single_sign_on.CALLBACK, single_sign_on.finish),
        route(OPEN, open_ticket),
        route("/chat", _to_default_page),
    ]


async def _alive(console: Console, request: Request) -> Response:
    return JSONResponse({"status": "alive"})


async def _ready(console: Console, request: Request) -> Response:
    try:
        await run_in_threadpool(console.sign_ins.required)
    except (DatabaseDown, SQLAlchemyError) as error:
        if not isinstance(error, DatabaseDown):
            log.exception("The database did not answer the readiness check")
        return JSONResponse({"status": "The database does not answer."}, 503)
    return JSONResponse({"status": "ready"})


async def _to_default_page(console: Console, request: Request) -> Response:
    """Streamlit serves the default page at the root only."""
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"))
