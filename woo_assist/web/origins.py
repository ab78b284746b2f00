"""Whether a request was meant for this console, and made by one of its own pages."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from woo_assist.woo.connection import is_loopback

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_known_host(request: HTTPConnection, public_url: str | None) -> bool:
    """A name that is not ours may be a stranger's, pointed at this machine. A bare IP address cannot be."""
    name = _host_name(request)
    return name == "localhost" or _is_address(name) or bool(public_url and name == urlsplit(public_url).hostname)


def is_own_origin(request: HTTPConnection, public_url: str | None) -> bool:
    """Streamlit's own check accepts any port of localhost. Only programs other than browsers send no Origin."""
    origin = request.headers.get("origin")
    if origin is None:
        return True
    if public_url and _site(origin) == _site(public_url):
        return True
    return origin.lower().partition("://")[2] == request.headers.get("host", "").lower()


def is_local(request: HTTPConnection) -> bool:
    """Made on this machine and for it, with no sign of a proxy between."""
    return (
        is_loopback(client_address(request))
        and is_loopback(_host_name(request))
        and not any(header in request.headers for header in _PROXY_HEADERS)
        and is_own_origin(request, None)
    )


def client_address(request: HTTPConnection) -> str:
    return request.client.host if request.client else "an unknown address"


def _host_name(request: HTTPConnection) -> str:
    site = _site("http://" + request.headers.get("host", ""))
    return site[1] if site else ""


def _site(url: str) -> tuple[str, str, int | None] | None:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return None


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
