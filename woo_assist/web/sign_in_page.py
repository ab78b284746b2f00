"""The sign-in form. It is plain HTML, because only an HTTP response can set an HttpOnly cookie."""

import logging
import re
from html import escape
from importlib.resources import files
from string import Template
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from woo_assist.access.sign_in import PASSWORD_LIFETIME
from woo_assist.access.throttle import TooManyAttempts
from woo_assist.console import Console
from woo_assist.errors import NotAllowed, SignedOut
from woo_assist.settings.environment import Environment
from woo_assist.web.brand import MARK
from woo_assist.web.origins import client_address

log = logging.getLogger(__name__)

COOKIE = "woo_assist_sign_in"
SIGN_OUT_PATH = "sign-out"
_GREETING = "The support console for your stores."
_FIRST_GREETING = "The first account is ready. From now on, everyone signs in."
_LONGEST_FORM = 16_384
_PAGE = re.compile(rf"/(?!{SIGN_OUT_PATH}|sign-in)[a-z-]*(\?[!-~]*)?")


async def sign_in(console: Console, request: Request) -> Response:
    environment = console.services.environment
    if request.method != "POST":
        destination = own_page(request.query_params.get("next", ""))
        if await run_in_threadpool(signed_in_user, console, request.cookies.get(COOKIE, "")):
            return RedirectResponse(destination, 303)
        is_first = await run_in_threadpool(console.sign_ins.nobody_has_signed_in)
        return form(environment, destination, greeting=_FIRST_GREETING if is_first else _GREETING)
    fields = await _fields(request)
    if fields is None:
        return form(environment, "/", problem="That is too long to be a name and a password.", status=413)
    name, destination = fields.get("name", ""), own_page(fields.get("next", ""))
    try:
        token = await run_in_threadpool(
            console.sign_ins.with_password, name, fields.get("password", ""), client_address(request)
        )
    except NotAllowed as error:
        status = 429 if isinstance(error, TooManyAttempts) else 403
        # Never the name: people type passwords into that field.
        log.warning("Sign-in refused with HTTP %s", status, extra={"address": client_address(request)})
        return form(environment, destination, name=name, problem=str(error), status=status)
    return admit(environment, request, token, destination)


def signed_in_user(console: Console, token: str) -> str | None:
    try:
        return console.staff(console.sign_ins.who(token)).account.me().name
    except SignedOut:
        return None


def own_page(wanted: str) -> str:
    """Where to go after signing in: never another site, whatever the link said."""
    return wanted if _PAGE.fullmatch(wanted) else "/"


def admit(environment: Environment, request: Request, token: str, destination: str) -> Response:
    response = RedirectResponse(destination, 303)
    secure = is_https(environment, request)
    # Lax, because with Strict a link from a chat tool to a waiting review would arrive signed out.
    max_age = int(PASSWORD_LIFETIME.total_seconds())
    response.set_cookie(COOKIE, token, max_age=max_age, httponly=True, samesite="lax", secure=secure)
    return response


def is_https(environment: Environment, request: Request) -> bool:
    return request.scope["scheme"] == "https" or (environment.public_url or "").lower().startswith("https:")


def form(
    environment: Environment,
    destination: str,
    *,
    greeting: str = _GREETING,
    name: str = "",
    problem: str = "",
    status: int = 200,
) -> Response:
    provider = f'<a class="provider" href="/sign-in/provider?{urlencode({"next": destination})}">Use single sign-on</a>'
    page = Template(files(__package__).joinpath("sign_in.html").read_text(encoding="utf-8")).substitute(
        icon=quote(MARK),
        mark=MARK,
        greeting=greeting,
        name=escape(name),
        next=escape(destination),
        problem=f'<p class="problem" role="alert">{escape(problem)}</p>' if problem else "",
        provider=provider if environment.oidc_issuer else "",
    )
    return HTMLResponse(page, status)


async def _fields(request: Request) -> dict[str, str] | None:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LONGEST_FORM:
            return None
    return dict(parse_qsl(body.decode(errors="replace")))
