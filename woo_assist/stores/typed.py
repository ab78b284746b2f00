"""A store's short name, address and credentials, from what people type and paste.

No refusal here repeats what was typed: a secret is easily pasted into the wrong box.
"""

import re
import unicodedata

import httpx

from woo_assist.errors import InvalidInput
from woo_assist.woo.connection import Credentials, is_loopback

_LONGEST_SLUG = 40
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f]*:[0-9a-f:.]+")
_INSIDE_WORDPRESS = re.compile(r"/(wp-(admin|json|content|login\.php)|index\.php)(/.*)?$", re.IGNORECASE)
_KEY_OR_SECRET = re.compile(r"c[ks]_[0-9a-f]{40}", re.IGNORECASE)


def store_slug(typed: str) -> str:
    slug = typed.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", slug) or len(slug) > _LONGEST_SLUG:
        raise InvalidInput(
            f"A store's short name is up to {_LONGEST_SLUG} letters (a to z), digits and hyphens, "
            "with no spaces, such as north-shop."
        )
    return slug


def slug_for(address: str) -> str:
    """A short name for a store that was given none: `www.north.example/eu` gives `north-example-eu`."""
    url = httpx.URL(address)
    words = re.findall(r"[a-z0-9]+", f"{url.raw_host.decode().removeprefix('www.')} {url.path}".lower())
    return "-".join(words)[:_LONGEST_SLUG].rstrip("-")


def store_address(typed: str) -> str:
    """The address of the site's home page, with no slash at its end."""
    text = _visible(typed).strip()
    if not text:
        raise InvalidInput("Give the store's address, such as shop.example.com.")
    if not re.match(r"[a-z]+://", text, re.IGNORECASE):
        text = f"https://{text.removeprefix('//')}"
    if "@" in text.split("/")[2].partition("?")[0]:
        raise InvalidInput("Leave the user name and password out of the address: they are given separately.")
    url = _parse(text)
    if url.scheme != "https" and not (url.scheme == "http" and is_loopback(url.host)):
        raise InvalidInput(
            "The address must start with https://, or the store's credentials and customers' details would travel "
            "unencrypted. Plain http:// is only for a store on this computer."
        )
    folder = _INSIDE_WORDPRESS.sub("", re.sub("/+", "/", url.raw_path.decode().partition("?")[0]))
    return f"{url.scheme}://{url.netloc.decode()}{folder.rstrip('/')}"


def store_credentials(key: str, secret: str, in_query: bool = False) -> Credentials:
    """A WordPress user's name may hold spaces. Those in a key or an application password mean nothing."""
    name, secret = _visible(key).strip(), _token(secret)
    if _token(name).lower().startswith(("ck_", "cs_")):
        name = _token(name)
    if not name or not secret:
        raise InvalidInput("Give both the consumer key and its secret, or both the user and the application password.")
    if name.startswith("cs_") or secret.startswith("ck_"):
        raise InvalidInput("The key and the secret are mixed up: the key starts with ck_, and the secret with cs_.")
    credentials = Credentials(name, secret, in_query)
    if secret.startswith("cs_") and not credentials.is_rest_key:
        raise InvalidInput("A consumer secret goes with a consumer key, which starts with ck_. Copy the whole key.")
    if in_query and not credentials.is_rest_key:
        raise InvalidInput("Only a REST key can be sent in the query string, and not an application password.")
    return credentials


def _parse(text: str) -> httpx.URL:
    try:
        # Parsed twice, since httpx drops a default port only under a scheme in lower case.
        url = httpx.URL(str(httpx.URL(text)))
        # With a slip in "https://", the scheme is read as the host.
        has_host = url.host not in ("", "http", "https") and _HOST.fullmatch(url.raw_host.decode().removesuffix("."))
        if has_host and (url.port is None or 0 < url.port < 2**16) and " " not in url.path:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise InvalidInput("That is not a web address. Give the store's home page, such as shop.example.com.")


def _visible(text: str) -> str:
    """Copying from a mail or a chat brings zero-width characters along."""
    return "".join(char for char in text if unicodedata.category(char) not in ("Cf", "Cs"))


def _token(text: str) -> str:
    token = "".join(_visible(text).split())
    return token.lower() if _KEY_OR_SECRET.fullmatch(token) else token
