"""The demo store's fixed credentials, and how WordPress and WooCommerce refuse the others."""

from base64 import b64decode
from dataclasses import dataclass

from woo_assist.demo.rest.routing import Route
from woo_assist.demo.shop.errors import RestError
from woo_assist.demo.shop.records import Json

ADMIN = "admin"


@dataclass(frozen=True)
class Credential:
    name: str
    secret: str
    may_write: bool = True
    has_role: bool = True


# These are public on purpose: they open invented data, on loopback only.
READ_WRITE_KEY = Credential("ck_" + "de30" * 10, "cs_" + "5ec0" * 10)
READ_KEY = Credential("ck_" + "de31" * 10, "cs_" + "5ec1" * 10, may_write=False)
NO_ROLE_KEY = Credential("ck_" + "de32" * 10, "cs_" + "5ec2" * 10, has_role=False)
APPLICATION_PASSWORD = Credential(ADMIN, "demo only pass word 1234 5678")
_KEYS = {key.name: key for key in (READ_WRITE_KEY, READ_KEY, NO_ROLE_KEY)}


def authenticate(authorization: str, query: Json, path: str, method: str) -> Credential | None:
    """Who is calling, or None for nobody. Keys count only where the path itself is one of WooCommerce's."""
    name, secret = _basic(authorization)
    if (name, secret.replace(" ", "")) == (ADMIN, APPLICATION_PASSWORD.secret.replace(" ", "")):
        return APPLICATION_PASSWORD
    if path.startswith(("/wp-json/wc/", "/wp-json/wc-")):
        if query.get("consumer_key") and query.get("consumer_secret"):
            name, secret = str(query["consumer_key"]), str(query["consumer_secret"])
        if authorization.startswith("OAuth ") and "oauth_consumer_key" not in authorization:
            missing = "oauth_consumer_key, oauth_timestamp, oauth_signature, oauth_signature_method"
            code = "woocommerce_rest_authentication_missing_parameter"
            raise RestError(401, code, f"Missing OAuth parameters {missing}")
        return _check_key(name, secret, method)
    if name and name != ADMIN:
        message = "<strong>Error:</strong> Unknown username. Check again or try your email address."
        raise RestError(401, "invalid_username", message)
    return None


def _basic(authorization: str) -> tuple[str, str]:
    scheme, _, encoded = authorization.partition(" ")
    try:
        name, _, secret = b64decode(encoded).decode().partition(":")
    except ValueError:
        return "", ""
    return (name, secret) if scheme.lower() == "basic" else ("", "")


def _check_key(name: str, secret: str, method: str) -> Credential | None:
    key = _KEYS.get(name)
    code = "woocommerce_rest_authentication_error"
    if key and secret != key.secret:
        raise RestError(401, code, "Consumer secret is invalid.")
    if key and method != "GET" and not key.may_write:
        raise RestError(401, code, "The API key provided does not have write permissions.")
    return key


def authorize(credential: Credential | None, route: Route, method: str) -> None:
    if route.access == "public" or (credential and credential.has_role):
        return
    status = 403 if credential else 401
    if route.access == "wordpress":
        raise RestError(status, "rest_forbidden", "Sorry, you are not allowed to do that.")
    one = route.path.endswith("}")
    if method == "GET":
        verb, words = "view", "cannot view this resource" if one else "cannot list resources"
    elif route.path.endswith("/batch"):
        verb, words = "batch", "are not allowed to batch manipulate this resource"
    elif method == "POST" and not one:
        verb, words = "create", "are not allowed to create resources"
    else:
        verb = "delete" if method == "DELETE" else "edit"
        words = f"are not allowed to {verb} this resource"
    raise RestError(status, f"woocommerce_rest_cannot_{verb}", f"Sorry, you {words}.")
