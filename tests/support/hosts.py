"""A web host to put in front of the demo store, which a test can make misbehave while it runs.

    host = Host()
    with DemoStore(data_file, wrap=host) as store:
        host.on("GET", "/orders").once().rate_limit(retry_after=1)
        late = host.on("PUT", "/orders/1042").time_out()  # 504 now; the write lands on late.release()

A rule matches a method (`"WRITE"` is any but GET) and a regular expression searched in the path. It holds until
`.remove()` or `host.clear()`, or for `.once()` or `.times(n)`. All matching rules apply, the oldest outermost.
"""

import asyncio
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl

BOM = b"\xef\xbb\xbf"
PHP_NOTICE = b"<br />\n<b>Notice</b>:  Undefined index: id in <b>/srv/www/plugin.php</b> on line <b>12</b><br />\n"
FIREWALL_PAGE = "<!DOCTYPE html><html><title>Access denied</title><h1>Sorry, you have been blocked</h1></html>"
MAINTENANCE_PAGE = "<!DOCTYPE html><html><title>Maintenance</title><h1>Down for scheduled maintenance.</h1></html>"
HOME_PAGE = "<!DOCTYPE html><html><title>Shop</title><h1>Welcome</h1></html>"
PATIENCE = 120  # Seconds that a test waits for the host before it fails.


@dataclass(frozen=True)
class Seen:
    """A request as it arrived. Header names are in lower case."""

    method: str
    path: str
    query_string: str
    headers: dict
    body: bytes
    root_path: str = ""

    @property
    def query(self):
        return dict(parse_qsl(self.query_string, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def answer(status, body="", headers=None):
    """Text goes out as HTML, bytes as they are, and anything else as JSON."""
    kind = "text/html" if isinstance(body, str) else "application/json"
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
    given = {name.lower(): str(value) for name, value in (headers or {}).items()}
    return Answer(status, body, {"content-type": f"{kind}; charset=UTF-8", **given})


class Gate:
    """Where held requests wait for the test."""

    def __init__(self):
        self._arrived, self._open = threading.Event(), threading.Event()
        self._changed = threading.Condition()
        self._unapplied = 0

    def wait(self):
        """Block until a request is being held."""
        assert self._arrived.wait(PATIENCE), "no request reached the gate"

    def release(self):
        """Let held and later requests through. On return, the store has applied those that were held."""
        self._open.set()
        with self._changed:
            assert self._changed.wait_for(lambda: not self._unapplied, PATIENCE), "a held request did not finish"

    def hold(self, then):
        """A task that runs `then` once the gate is open."""

        async def held():
            try:
                while not self._open.is_set():
                    await asyncio.sleep(0.01)
                return await then()
            finally:
                self._count(-1)

        self._count(1)
        self._arrived.set()
        return asyncio.ensure_future(held())

    def _count(self, change):
        with self._changed:
            self._unapplied += change
            self._changed.notify_all()


class Rule:
    """Which requests to catch. Calling one of its behaviours puts it in force; `hits` counts what it caught."""

    def __init__(self, host, method, path, when):
        self._host, self._method, self._path, self._when = host, method, path, when
        self._limit = None
        self.hits = 0

    def once(self):
        return self.times(1)

    def times(self, count):
        self._limit = count
        return self

    def remove(self):
        self._host.rules.remove(self)

    def catches(self, request):
        methods = (None, request.method, "WRITE" if request.method != "GET" else None)
        caught = self.hits != self._limit and self._method in methods and re.search(self._path, request.path)
        if caught and (self._when is None or self._when(request)):
            self.hits += 1
            return True
        return False

    def do(self, behaviour):
        """`async behaviour(request, forward)` gives an `Answer`, or None to drop the connection."""
        self.behaviour = behaviour
        self._host.rules.append(self)
        return self

    def reply(self, status, body="", headers=None):
        """Answer in the store's place. The store never sees the request."""

        async def canned(request, forward):
            return answer(status, body, headers)

        return self.do(canned)

    def firewall(self, status=403):
        return self.reply(status, FIREWALL_PAGE)

    def maintenance(self, status=503):
        return self.reply(status, MAINTENANCE_PAGE)

    def rate_limit(self, retry_after=1):
        return self.reply(429, "<h1>Too Many Requests</h1>", {"Retry-After": retry_after})

    def redirect(self, to, status=301):
        """To the same path and query at the address `to`."""

        async def moved(request, forward):
            location = f"{to.rstrip('/')}{request.path}?{request.query_string}".rstrip("?")
            return answer(status, headers={"Location": location})

        return self.do(moved)

    def delay(self, seconds):
        async def slow(request, forward):
            await asyncio.sleep(seconds)
            return await forward(request)

        return self.do(slow)

    def prefix(self, noise):
        """Put bytes, such as `BOM` or `PHP_NOTICE`, before the store's answer."""

        async def noisy(request, forward):
            real = await forward(request)
            return real and replace(real, body=noise + real.body)

        return self.do(noisy)

    def rewrite(self, change):
        """Answer with `change(the store's JSON)`."""

        async def rewritten(request, forward):
            real = await forward(request)
            return real and replace(real, body=json.dumps(change(json.loads(real.body))).encode())

        return self.do(rewritten)

    def strip_authorization(self):
        async def stripped(request, forward):
            headers = {name: value for name, value in request.headers.items() if name != "authorization"}
            return await forward(replace(request, headers=headers))

        return self.do(stripped)

    def plain_permalinks(self):
        """Without `rest_route`, an API address redirects to itself with a slash, and that is the home page."""

        async def plain(request, forward):
            if "rest_route" in request.query:
                return await forward(request)
            if request.path.endswith("/"):
                return answer(200, HOME_PAGE)
            location = f"http://{request.headers['host']}{request.path}/?{request.query_string}".rstrip("?")
            return answer(301, headers={"Location": location})

        return self.do(plain)

    def subfolder(self, folder):
        """Serve the store at `store.url + folder`, and nothing elsewhere."""

        async def mounted(request, forward):
            if not f"{request.path}/".startswith(f"{folder}/"):
                return answer(404, "<h1>Not Found</h1>")
            return await forward(replace(request, root_path=folder))

        return self.do(mounted)

    def cache(self):
        """Answer a GET with whatever its URL got the first time."""
        kept = {}

        async def cached(request, forward):
            if request.method != "GET":
                return await forward(request)
            url = request.path, request.query_string
            if url not in kept:
                kept[url] = await forward(request)
            return kept[url]

        return self.do(cached)

    def ignore_write(self):
        """Answer 200 and apply nothing: with the unchanged records for an update, or an echo for a create."""

        async def ignored(request, forward):
            if request.path.endswith("/batch"):
                unchanged = {"update": [{"id": item["id"]} for item in request.json.get("update", [])]}
                return await forward(replace(request, body=json.dumps(unchanged).encode()))
            if re.search(r"/\d+$", request.path):
                return await forward(replace(request, method="GET", body=b""))
            return answer(200, {"id": 999_999, **json.loads(request.body or "{}")})

        return self.do(ignored)

    def drop(self, *, apply=True):
        """Close the connection without an answer, after the store has applied the request or in its place."""

        async def dropped(request, forward):
            if apply:
                await forward(request)

        return self.do(dropped)

    def time_out(self, status=504):
        """Answer as a gateway that gave up. The request reaches the store when the returned gate is released."""
        gate, late = Gate(), []

        async def gave_up(request, forward):
            late.append(gate.hold(lambda: forward(request)))
            return answer(status, "<h1>Gateway Time-out</h1>")

        self.do(gave_up)
        return gate

    def hold_before(self):
        """Keep the request from the store until the returned gate is released."""
        gate = Gate()
        self.do(lambda request, forward: gate.hold(lambda: forward(request)))
        return gate

    def hold_after(self):
        """Let the store apply the request, and keep its answer until the returned gate is released."""
        gate = Gate()

        async def held(request, forward):
            real = await forward(request)
            return await gate.hold(lambda: asyncio.sleep(0, real))

        self.do(held)
        return gate


class Host:
    """Pass it as `DemoStore(wrap=host)`. With no rules it only records."""

    def __init__(self):
        self.rules = []
        self.requests = []
        self.peak_concurrency = 0
        self._in_flight = 0

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def on(self, method=None, path="", *, when=None):
        """Start a rule. `when` is a further test on the `Seen` request."""
        return Rule(self, method, path, when)

    def clear(self):
        """Drop every rule, and forget what was recorded."""
        self.rules, self.requests, self.peak_concurrency = [], [], 0

    def __call__(self, app):
        async def hosted(scope, receive, send):
            # Stopping the store cancels requests that are still held, which uvicorn would log as a fault.
            with suppress(asyncio.CancelledError):
                await _send(await self._serve(app, scope, await _read(scope, receive)), receive, send)

        return hosted

    async def _serve(self, app, scope, request):
        self.requests.append(request)
        self._in_flight += 1
        self.peak_concurrency = max(self.peak_concurrency, self._in_flight)

        async def through(rules, request):
            for index, rule in enumerate(rules, 1):
                if rule.catches(request):
                    return await rule.behaviour(request, lambda passed, rest=rules[index:]: through(rest, passed))
            return await _ask(app, scope, request)

        try:
            return await through(list(self.rules), request)
        finally:
            self._in_flight -= 1


async def _read(scope, receive):
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body", False)
    headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
    return Seen(scope["method"], scope["path"], scope["query_string"].decode(), headers, body)


async def _ask(app, scope, request):
    messages = []

    async def receive():
        return {"type": "http.request", "body": request.body}

    async def collect(message):
        messages.append(message)

    asked = {
        "method": request.method,
        "path": request.path,
        "root_path": request.root_path,
        "query_string": request.query_string.encode(),
        "headers": _raw(request.headers),
    }
    await app(scope | asked, receive, collect)
    start, *chunks = messages
    headers = {name.decode(): value.decode("latin-1") for name, value in start["headers"]}
    return Answer(start["status"], b"".join(chunk["body"] for chunk in chunks), headers)


async def _send(reply, receive, send):
    if reply is None:
        # ASGI has no way to hang up, so this reaches for the connection behind uvicorn's `send`.
        send.__self__.transport.abort()
        await receive()
        return
    headers = _raw(reply.headers | {"content-length": str(len(reply.body))})
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": reply.body})


def _raw(headers):
    return [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
