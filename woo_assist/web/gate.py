"""The middleware that every request and WebSocket passes before it reaches Streamlit."""

from collections.abc import Callable, Iterable
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from woo_assist.access.actor import DEMO
from woo_assist.console import Console
from woo_assist.errors import DatabaseDown
from woo_assist.web import single_sign_on
from woo_assist.web.headers import security_headers
from woo_assist.web.helpdesk_link import OPEN
from woo_assist.web.origins import is_known_host, is_local, is_own_origin
from woo_assist.web.sign_in_page import COOKIE, signed_in_user
from woo_assist.web.ticket_api import TICKETS

# A load balancer asks these by whatever name it knows the machine.
_PROBES = {"/healthz", "/readyz", "/_stcore/health"}
_WAYS_IN = {"/sign-in", OPEN, single_sign_on.START, single_sign_on.LOGIN, single_sign_on.CALLBACK}
_FRONT_END = "/static/"
_UNKNOWN_HOST = "This console does not answer to that name. Set WOO_ASSIST_PUBLIC_URL to the address that staff open."
_FOREIGN_ORIGIN = "This request came from another site. If it did not, check WOO_ASSIST_PUBLIC_URL."
_LOCAL_ONLY = (
    "Until its first account exists, Woo Assist serves only the computer that it runs on. "
    "There, run: woo-assist user add NAME --role admin"
)


class Gate:
    def __init__(self, app: ASGIApp, console: Callable[[], Console], inline_scripts: Iterable[str]) -> None:
        self._app = app
        self._console = console
        self._headers = security_headers(inline_scripts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        refusal = await self._refusal(HTTPConnection(scope))
        if scope["type"] == "http":
            await (refusal or self._app)(scope, receive, _with_headers(send, scope["path"], self._headers))
        elif refusal:
            await send({"type": "websocket.close", "code": 1008})
        else:
            # Given an origin that differs from Host, as behind a proxy, Streamlit asks an outside service who it is.
            headers = [(name, value) for name, value in scope["headers"] if name != b"origin"]
            await self._app({**scope, "headers": headers}, receive, send)

    async def _refusal(self, request: HTTPConnection) -> Response | None:
        path, public_url = request.scope["path"], self._console().services.environment.public_url
        if path in _PROBES:
            return None
        if not is_known_host(request, public_url):
            return PlainTextResponse(_UNKNOWN_HOST, 400)
        if not is_own_origin(request, public_url):
            return PlainTextResponse(_FOREIGN_ORIGIN, 403)
        if path.startswith(_FRONT_END) and ".." not in path:
            return None
        try:
            user = await run_in_threadpool(signed_in_user, self._console(), request.cookies.get(COOKIE, ""))
        except DatabaseDown as trouble:
            return database_down(trouble)
        if user == DEMO and not is_local(request):
            return PlainTextResponse(_LOCAL_ONLY, 403)
        if user or path in _WAYS_IN or path == TICKETS:  # The last one checks its own token.
            return None
        return _ask_to_sign_in(request)


def database_down(trouble: DatabaseDown) -> Response:
    return PlainTextResponse(str(trouble), 503, {"Retry-After": "5", "Refresh": "5"})


def _ask_to_sign_in(request: HTTPConnection) -> Response:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    is_page = request.scope.get("method") in ("GET", "HEAD") and "/" not in path.strip("/") and "." not in path
    if not is_page:
        return PlainTextResponse("Sign in first.", 401)
    wanted = f"{path}?{query}" if query else path
    return RedirectResponse("/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'next': wanted})}", 303)


def _with_headers(send: Send, path: str, security: dict[str, str]) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(security)
            if not path.startswith(_FRONT_END):
                headers["Cache-Control"] = "no-store"
        await send(message)

    return sending
