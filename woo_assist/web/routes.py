"""The routes that are answered without Streamlit. Each needs a sign-in, unless the gate lists it as open."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from woo_assist.console import Console
from woo_assist.db.engine import BRIEF_SECONDS
from woo_assist.errors import DatabaseDown, KeyChanged
from woo_assist.services import Services
from woo_assist.web import single_sign_on
from woo_assist.web.gate import database_down
from woo_assist.web.helpdesk_link import OPEN, open_ticket
from woo_assist.web.sign_in_page import sign_in
from woo_assist.web.ticket_api import TICKETS, post_ticket

READY_SECONDS = 3.0
"""How long the readiness check waits for a lock."""


def routes(console: Callable[[], Console]) -> list[Route]:
    """`console` is asked at each request, because the routes are listed before the console is built."""

    def route(path: str, answer: Callable[[Console, Request], Awaitable[Response]], *methods: str) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await answer(console(), request)
            except DatabaseDown as trouble:
                return database_down(trouble)

        return Route(path, endpoint, methods=methods or ["GET"])

    return [
        route("/healthz", _alive),
        route("/readyz", _ready),
        route("/sign-in", sign_in, "GET", "POST"),
        route(single_sign_on.START, single_sign_on.start),
        route(single_sign_on.LOGIN, single_sign_on.start),
        route(single_sign_on.CALLBACK, single_sign_on.finish),
        route(OPEN, open_ticket),
        route(TICKETS, post_ticket, "POST"),
        route("/chat", _to_default_page),
    ]


async def _alive(console: Console, request: Request) -> Response:
    return JSONResponse({"status": "alive"})


async def _ready(console: Console, request: Request) -> Response:
    try:
        await run_in_threadpool(_check_ready, console.services)
    except DatabaseDown as trouble:
        return JSONResponse({"status": trouble.cause}, 503)
    except KeyChanged as change:
        return JSONResponse({"status": str(change)}, 503)
    return JSONResponse({"status": "ready"})


def _check_ready(services: Services) -> None:
    with services.db.read() as session:
        services.vault.require_current(session, hold=False)
    with services.db.waiting(BRIEF_SECONDS if services.db.trouble else READY_SECONDS):
        services.db.check_writable()


async def _to_default_page(console: Console, request: Request) -> Response:
    """Streamlit serves the default page at the root only."""
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"))
