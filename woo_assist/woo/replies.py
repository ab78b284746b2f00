"""Turns a store's HTTP response into data or into the right error."""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from woo_assist.woo.errors import StoreBlocked, StoreBusy, StoreError, StoreRedirected, StoreRefused, StoreSilent
from woo_assist.woo.records import plain

_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"|\[\]|\{\}|\["')
_RECORD_START = re.compile(r'\{\s*"')
_WEB_PAGE = re.compile(r"<!doctype|<html", re.IGNORECASE)
_TRAILER = re.compile(r"\s*(<!--|<br|<script|(PHP )?(Notice|Warning|Deprecated):)")
"""How a cache's comment begins, or what PHP prints as it shuts down."""
_MOST_FALSE_STARTS = 200


@dataclass(frozen=True)
class Reply:
    data: Any
    total: int | None = None
    """How many records match in all, for a list."""
    pages: int | None = None
    noisy: bool = False
    """The host put a byte-order mark, a PHP notice or a comment round the JSON."""


def read_reply(response: httpx.Response, body: bytes) -> Reply:
    status = response.status_code
    if response.has_redirect_location:
        raise _redirected(response)
    if status in (429, 503):
        raise _busy(status, retry_after(response))
    text, total = body.decode(errors="replace"), _count(response, "x-wp-total")
    try:
        data, noisy = _json_after_noise(text, total)
    except (ValueError, RecursionError):
        raise _unreadable(text, status) from None
    if not response.is_success:
        raise refusal(data, status)
    if own_status := _status_within(data):
        raise refusal(data, own_status)
    return Reply(data, total, _count(response, "x-wp-totalpages"), noisy)


def refusal(error: Any, status: int) -> StoreRefused | StoreBlocked:
    """The error for WordPress's `{code, message, data}`, as a whole reply or as an item of a batch."""
    if not isinstance(error, dict) or "code" not in error or "message" not in error:
        return StoreBlocked(f"Blocked by the host: it refused the request (HTTP {status}).", status)
    message = str(error["message"])
    # The useful text of a 400 is in `data.params`. `data` can also be a bare number, and a plugin's is private.
    params = error["data"].get("params") if isinstance(error.get("data"), dict) else None
    if isinstance(params, dict) and error["code"] == "rest_invalid_param":
        message = " ".join([message, *map(str, params.values())])
    return StoreRefused(f"The store answered: {plain(message)[:500]}", status, str(error["code"]))


def retry_after(response: httpx.Response) -> int | None:
    """The seconds that a busy store asks for, given as a number or as a date."""
    if response.status_code not in (429, 503):
        return None
    if (seconds := _count(response, "retry-after")) is not None:
        return seconds
    if until := _date(response, "retry-after"):
        # By the host's own clock, which may be wrong.
        now = _date(response, "date") or datetime.now(UTC)
        return max(0, math.ceil((until - now).total_seconds()))
    return None


def _busy(status: int, wait: int | None) -> StoreBusy:
    cause = "it is getting too many requests" if status == 429 else "the store is down for maintenance or overloaded"
    if wait is None or wait <= 60:
        when = "in a minute" if wait is not None else "in a few minutes"
    else:
        when = f"in {math.ceil(wait / 60)} minutes"
    return StoreBusy(f"Blocked by the host: {cause} (HTTP {status}). Try again {when}.", status)


def _redirected(response: httpx.Response) -> StoreRedirected:
    target = response.url.join(response.headers["location"])
    # The query is dropped because it may hold the key.
    location = str(target.copy_with(query=None, fragment=None, userinfo=b""))
    address = location.partition("/wp-json")[0].rstrip("/")
    if address == str(response.url.copy_with(query=None)).partition("/wp-json")[0].rstrip("/"):
        message = "The store redirects its API to its own pages, as WordPress does when permalinks are set to Plain."
    elif "/wp-json" in target.path or target.path == "/":
        return StoreRedirected(f"The store redirects to {address}. Connect it with that address.", location, address)
    else:
        message = f"Blocked by the host: it redirects to {location}, which may be a sign-in or maintenance page."
    return StoreRedirected(message, location)


def _unreadable(text: str, status: int) -> StoreError:
    if status >= 500:
        return StoreSilent(f"The store's server failed before it answered (HTTP {status}).")
    if status < 300 and not text.strip():
        return StoreSilent(f"The store sent an empty answer (HTTP {status}).")
    if status < 300 and _JSON_START.match(text.lstrip("\ufeff \r\n")):
        return StoreSilent("The store's answer was cut short or garbled.")
    return StoreBlocked(
        f"Blocked by the host: a web page, such as a firewall or maintenance page, came in place of the store's "
        f"answer (HTTP {status}).",
        status,
    )


def _json_after_noise(text: str, total: int | None) -> tuple[Any, bool]:
    try:
        return json.loads(text), False
    except ValueError:
        data, noise = _last_value(text)
    # A page may end in `[]`, and a plugin may print one after the real list. Neither means "no orders".
    is_doubtful = not data and total != 0 and (total or _RECORD_START.search(noise))
    if is_doubtful or _WEB_PAGE.search(noise):
        raise ValueError("not the store's answer")
    return data, True


def _last_value(text: str) -> tuple[Any, str]:
    """The JSON that ends the text or has a trailer after it, and the noise, which may hold brackets of its own."""
    decoder, text, position = json.JSONDecoder(), text.rstrip(), 0
    before_trailer = None
    for _ in range(_MOST_FALSE_STARTS):
        if not (start := _JSON_START.search(text, position)):
            break
        try:
            data, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Never look inside a broken value: a list of orders cut short can end in an order's `"refunds":[]`.
            before_trailer = None
            position = len(text) if error.msg.startswith("Unterminated") else max(error.pos, start.end())
        else:
            if position == len(text):
                return data, text[: start.start()]
            if trailer := _TRAILER.match(text, position):
                before_trailer = data, text[: start.start()] + text[position:]
                if trailer[1] == "<!--" and text.endswith("-->"):
                    break
    if before_trailer is None:
        raise ValueError("no JSON")
    return before_trailer


def _status_within(data: Any) -> int | None:
    """Once PHP has printed a notice it can no longer set the status, and WordPress's errors come as 200."""
    match data:
        case {"code": str(), "message": str(), "data": {"status": int(status)} | int(status)} if status >= 400:
            return status
    return None


def _count(response: httpx.Response, header: str) -> int | None:
    value = response.headers.get(header, "")
    return int(value) if re.fullmatch(r"[0-9]{1,12}", value) else None


def _date(response: httpx.Response, header: str) -> datetime | None:
    try:
        # A proxy and the server behind it may each send the header.
        moment = parsedate_to_datetime(response.headers.get_list(header)[-1])
    except (IndexError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
