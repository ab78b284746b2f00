"""Turns a store's HTTP response into data or into the right error."""

import html
import json
import re
from dataclasses import dataclass
from typing import Any

import httpx

from woo_assist.woo.errors import StoreBlocked, StoreRedirected, StoreRefused, StoreSilent

_JSON_START = re.compile(r'\{"|\[\{|\[\]|\{\}|\["')
_TAG = re.compile(r"</?[a-zA-Z][^>]*>")


@dataclass(frozen=True)
class Reply:
    data: Any
    total: int | None = None
    """How many records match in all, for a list."""
    pages: int | None = None
    noisy: bool = False
    """The host put a byte-order mark or a PHP notice before the JSON."""


def plain(markup: str) -> str:
    """Store text that WordPress holds as HTML, as a person reads it."""
    return html.unescape(_TAG.sub("", markup))


def read_reply(response: httpx.Response, body: bytes) -> Reply:
    status = response.status_code
    if response.is_redirect:
        # The query is dropped because it may hold the key.
        location = str(response.url.join(response.headers.get("location", "")).copy_with(query=None))
        raise StoreRedirected(
            f"The store redirects to {location.partition('/wp-json')[0]}. Connect it with that address.", location
        )
    try:
        data, noisy = _json_after_noise(body.decode(errors="replace"))
    except ValueError:
        if status in (500, 502, 504):
            raise StoreSilent(f"The store's server failed before it answered (HTTP {status}).") from None
        raise StoreBlocked(
            f"Blocked by the host: a web page, such as a firewall or maintenance page, came in place of the store's "
            f"answer (HTTP {status}).",
            status,
        ) from None
    if not response.is_success:
        raise refusal(data, status)
    return Reply(data, _count(response, "x-wp-total"), _count(response, "x-wp-totalpages"), noisy)


def refusal(error: Any, status: int) -> StoreRefused | StoreBlocked:
    """The error for WordPress's `{code, message, data}`, as a whole reply or as an item of a batch."""
    if not isinstance(error, dict) or "code" not in error or "message" not in error:
        return StoreBlocked(f"Blocked by the host: it refused the request (HTTP {status}).", status)
    message = str(error["message"])
    # The useful text of a 400 is in `data.params`. `data` can also be a bare number.
    params = error["data"].get("params") if isinstance(error.get("data"), dict) else None
    if isinstance(params, dict):
        message = " ".join([message, *map(str, params.values())])
    return StoreRefused(f"The store answered: {plain(message)[:500]}", status, str(error["code"]))


def _json_after_noise(text: str) -> tuple[Any, bool]:
    try:
        return json.loads(text), False
    except ValueError:
        # A notice may itself hold brackets, so take the first start from which the JSON runs to the very end.
        for _, start in zip(range(20), _JSON_START.finditer(text), strict=False):
            try:
                return json.loads(text[start.start() :]), True
            except ValueError:
                continue
        raise


def _count(response: httpx.Response, header: str) -> int | None:
    value = response.headers.get(header, "")
    return int(value) if value.isdecimal() else None
