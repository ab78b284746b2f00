"""Single sign-on with an OpenID Connect provider, through Authlib. It ends in a sign-in of the console's own."""

import logging
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from cryptography.fernet import InvalidToken
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from woo_assist.access.sign_in import ProviderIdentity
from woo_assist.console import Console
from woo_assist.errors import CannotStart, NotAllowed
from woo_assist.settings.environment import Environment
from woo_assist.web.origins import client_address
from woo_assist.web.sign_in_page import admit, form, is_https, own_page

if TYPE_CHECKING:
    from authlib.integrations.starlette_client import StarletteOAuth2App

log = logging.getLogger(__name__)

START, LOGIN, CALLBACK = "/sign-in/provider", "/auth/login", "/oauth2callback"
_DISCOVERY = "/.well-known/openid-configuration"
_ATTEMPT_SECONDS = 3600
_UNREACHABLE = "The identity provider could not be reached. Try again, or ask an admin to check its address."
_UNFINISHED = "Single sign-on did not finish. Try again."
_FAULTS_OF_SET_UP = {
    "mismatching_issuer": "The identity provider goes by another address. An admin can correct the issuer.",
    "invalid_client": "The identity provider refused the console's client id or secret. An admin can correct them.",
}


class SignOnAttempt(BaseModel):
    """Kept sealed in the browser that began it, so that only that browser can finish it, and on any replica."""

    state: str
    nonce: str
    code_verifier: str
    destination: str


def check_set_up(environment: Environment) -> None:
    given = environment.oidc_issuer, environment.oidc_client_id, environment.oidc_client_secret
    if not any(given):
        return
    if not (all(given) and environment.public_url):
        raise CannotStart(
            "Single sign-on needs all of WOO_ASSIST_OIDC_ISSUER, WOO_ASSIST_OIDC_CLIENT_ID, "
            "WOO_ASSIST_OIDC_CLIENT_SECRET and WOO_ASSIST_PUBLIC_URL."
        )
    if not find_spec("authlib"):
        raise CannotStart("Single sign-on needs Woo Assist's `oidc` extra, which is not installed.")


async def start(console: Console, request: Request) -> Response:
    environment, destination = console.services.environment, own_page(request.query_params.get("next", ""))
    if not environment.oidc_issuer:
        return RedirectResponse("/sign-in", 303)
    try:
        client = _client(environment)
        # Several providers refuse a prompt that they do not know.
        can_choose = "select_account" in ((await client.load_server_metadata()).get("prompt_values_supported") or ())
        more = {"prompt": "select_account"} if can_choose else {}
        begun = await client.create_authorization_url(_callback(environment), **more)
    except Exception as error:
        log.warning("The identity provider's configuration could not be read", exc_info=True)
        return form(environment, destination, problem=_in_words(error, _UNREACHABLE), status=502)
    attempt = SignOnAttempt.model_validate(begun | {"destination": destination})
    response = RedirectResponse(begun["url"], 303)
    response.set_cookie(
        _cookie_name(attempt.state),
        console.services.vault.seal(attempt.model_dump_json()),
        max_age=_ATTEMPT_SECONDS,
        path=CALLBACK,
        httponly=True,
        secure=is_https(environment, request),
    )
    return response


async def finish(console: Console, request: Request) -> Response:
    environment = console.services.environment
    attempt = _attempt_of(console, request) if environment.oidc_issuer else None
    if attempt is None:
        return form(environment, "/", problem=_UNFINISHED, status=403)
    try:
        identity = await _identity(environment, attempt, request.query_params)
        token = await run_in_threadpool(console.sign_ins.with_provider, identity, client_address(request))
        response = admit(environment, request, token, attempt.destination)
    except NotAllowed as error:
        response = form(environment, attempt.destination, problem=str(error), status=403)
    response.delete_cookie(_cookie_name(attempt.state), path=CALLBACK)
    return response


def _attempt_of(console: Console, request: Request) -> SignOnAttempt | None:
    state = request.query_params.get("state", "")
    try:
        attempt = SignOnAttempt.model_validate_json(console.services.vault.open(request.cookies[_cookie_name(state)]))
    except (KeyError, InvalidToken, ValueError):
        return None
    return attempt if attempt.state == state else None


async def _identity(environment: Environment, attempt: SignOnAttempt, answer: Mapping[str, str]) -> ProviderIdentity:
    if "error" in answer:
        raise NotAllowed(f"The identity provider refused: {(answer.get('error_description') or answer['error'])[:300]}")
    client, code = _client(environment), answer.get("code", "")
    try:
        token = await client.fetch_access_token(_callback(environment), code=code, code_verifier=attempt.code_verifier)
        # Authlib checks its signature, issuer, audience, nonce and age.
        claims = token["userinfo"] = await client.parse_id_token(token, nonce=attempt.nonce)
        if claims is None:
            raise ValueError("There is no ID token.")
        email, verified = _address_in(claims)
        if (not email or verified is None) and "userinfo_endpoint" in client.server_metadata:
            # Okta says it only here. Authlib checks that it is about the token's subject.
            listed = _address_in(await client.userinfo(token=token))
            email, verified = listed if listed[0] else (email, verified)
    except Exception as error:
        log.warning("The identity provider gave no valid identity", exc_info=True)
        raise NotAllowed(_in_words(error, _UNFINISHED)) from None
    return ProviderIdentity(claims["iss"], str(claims["sub"]), email, verified)


def _address_in(claims: Mapping[str, Any]) -> tuple[str, bool | None]:
    """Taken together, so that one address never borrows another's proof. Entra ID's claim is `xms_edov`."""
    said = next((claims[name] for name in ("email_verified", "xms_edov") if claims.get(name) is not None), None)
    # Amazon Cognito gives the claim as text.
    return str(claims.get("email") or ""), None if said is None else str(said).lower() in ("true", "1")


def _in_words(error: Exception, otherwise: str) -> str:
    return _FAULTS_OF_SET_UP.get(getattr(error, "error", ""), otherwise)


def _client(environment: Environment) -> "StarletteOAuth2App":
    """A new one each time, so that the provider's addresses and keys are never out of date."""
    from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App

    assert environment.oidc_issuer and environment.oidc_client_secret
    return StarletteOAuth2App(
        StarletteIntegration("provider"),
        client_id=environment.oidc_client_id,
        client_secret=environment.oidc_client_secret.get_secret_value(),
        server_metadata_url=environment.oidc_issuer.rstrip("/").removesuffix(_DISCOVERY) + _DISCOVERY,
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256"},
    )


def _callback(environment: Environment) -> str:
    return urljoin(environment.public_url or "", CALLBACK)


def _cookie_name(state: str) -> str:
    """One for each attempt, since several tabs may be signing in at once."""
    return f"woo_assist_sign_on_{state}"
