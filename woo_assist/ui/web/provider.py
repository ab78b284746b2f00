"""Single sign-on through the OpenID Connect routes of `st.login`, ending in a sign-in of the console's own.

Streamlit's identity cookie lasts 30 days and cannot be revoked, so it is read here and never reaches the browser.
"""

import json
import secrets
from http.cookies import SimpleCookie
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote, unquote, urljoin

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette.starlette_auth_routes import create_auth_routes
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from woo_assist.console import Console
from woo_assist.errors import CannotStart, NotAllowed
from woo_assist.settings.environment import Environment
from woo_assist.ui.web.origins import client_address
from woo_assist.ui.web.sign_in_page import admit, form, own_page

START, LOGIN, CALLBACK = "/sign-in/provider", "/auth/login", "/oauth2callback"
_DESTINATION = "woo_assist_destination"
_DISCOVERY = "/.well-known/openid-configuration"
_UNREACHABLE = "The identity provider could not be reached. Try again, or ask an admin to check its address."
_UNFINISHED = "Single sign-on did not finish. Try again."


def configure_provider(environment: Environment) -> None:
    issuer, client_id, secret = environment.oidc_issuer, environment.oidc_client_id, environment.oidc_client_secret
    if not (issuer or client_id or secret):
        return
    if not (issuer and client_id and secret and environment.public_url):
        raise CannotStart(
            "Single sign-on needs all of WOO_ASSIST_OIDC_ISSUER, WOO_ASSIST_OIDC_CLIENT_ID, "
            "WOO_ASSIST_OIDC_CLIENT_SECRET and WOO_ASSIST_PUBLIC_URL."
        )
    if not find_spec("authlib"):
        raise CannotStart("Single sign-on needs Woo Assist's `oidc` extra, which is not installed.")
    auth: dict[str, Any] = {
        "redirect_uri": urljoin(environment.public_url, CALLBACK),
        "cookie_secret": secrets.token_urlsafe(32),
        "client_id": client_id,
        "client_secret": secret.get_secret_value(),
        "server_metadata_url": issuer.rstrip("/").removesuffix(_DISCOVERY) + _DISCOVERY,
    }
    st.secrets.merge_programmatic_secrets({"auth": auth})


async def start(console: Console, request: Request) -> Response:
    """Goes where `st.login()` would send the browser. A signed-out visitor has no script run to call it from."""
    if not console.services.environment.oidc_issuer:
        return RedirectResponse("/sign-in", 303)
    response = RedirectResponse(generate_login_redirect_url("default"), 303)
    destination = own_page(request.query_params.get("next", ""))
    response.set_cookie(_DESTINATION, quote(destination, safe=""), max_age=600, httponly=True)
    return response


async def login(console: Console, request: Request) -> Response:
    answer = await _streamlit_route(LOGIN).endpoint(request)
    if isinstance(answer, RedirectResponse):
        return answer
    return form(console.services.environment, _destination(request), problem=_UNREACHABLE, status=502)


async def finish(console: Console, request: Request) -> Response:
    environment, destination = console.services.environment, _destination(request)
    claims = _identity(await _streamlit_route(CALLBACK).endpoint(request)) if environment.oidc_issuer else None
    if not claims:
        return form(environment, destination, problem=_UNFINISHED, status=403)
    # Amazon Cognito gives the claim as text.
    email, verified = str(claims.get("email") or ""), claims.get("email_verified") in (True, "true")
    try:
        token = await run_in_threadpool(console.sign_ins.with_provider, email, verified, client_address(request))
    except NotAllowed as error:
        return form(environment, destination, problem=str(error), status=403)
    return admit(environment, request, token, destination)


def _streamlit_route(path: str) -> Route:
    return next(route for route in create_auth_routes("") if route.path == path)


def _destination(request: Request) -> str:
    return own_page(unquote(request.cookies.get(_DESTINATION, "")))


def _identity(answer: Response) -> dict[str, Any] | None:
    cookies = SimpleCookie()
    for header in answer.headers.getlist("set-cookie"):
        cookies.load(header)
    signed = _get_signed_cookie_with_chunks({name: kept.value for name, kept in cookies.items()}, USER_COOKIE_NAME)
    return json.loads(signed) if signed else None
