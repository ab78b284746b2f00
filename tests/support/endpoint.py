"""A strict, scripted model endpoint on loopback. It answers in whichever protocol it is asked in.

    with ScriptedEndpoint() as endpoint:
        endpoint.script(call("orders_get", order="1042"), say("It has shipped."))

Each request takes the next step, or goes to `endpoint.responder` when none is left. A step is a `Response`, or a
function from the `Request` to one. An extra request, an invalid one or a leftover step fails the test on exit.
"""

import json
import re
import socket
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.support.protocols import TRANSLATIONS, Refused
from tests.support.serving import serving

DONE = b"data: [DONE]\n\n"
DROP = object()
"""As a part of a response: cut the connection there."""
USAGE = object()
"""As a part of a response: an honest usage chunk, if the request asked for one."""
PATIENCE = 60
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_call_numbers = count(1)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    """With lower-case names."""
    raw: bytes = field(repr=False)
    body: dict

    @property
    def translation(self):
        return TRANSLATIONS.get(self.path.partition("?")[0])

    @property
    def as_chat(self):
        """The body in the form of chat completions."""
        return self.translation.as_chat(self.body, self.headers) if self.translation else self.body

    @property
    def messages(self):
        return self.as_chat["messages"]

    @property
    def question(self):
        """Staff's last words, without what the console said before them."""
        asked = (message["content"] for message in reversed(self.messages) if message["role"] == "user")
        words = (text.rpartition("\n\n[Staff] ")[2] for text in asked)
        return next(text for text in words if not text.startswith("[Console] "))

    @property
    def tool_names(self):
        return [tool["function"]["name"] for tool in self.as_chat.get("tools", [])]

    @property
    def text(self):
        return self.raw.decode()


@dataclass(frozen=True)
class Response:
    parts: Iterable
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


class Hold:
    """As a part of a response: pause there until `release()`."""

    def __init__(self, patience=PATIENCE):
        self._patience = patience
        self.reached = threading.Event()
        self._released = threading.Event()

    def wait_until_reached(self):
        assert self.reached.wait(PATIENCE), "no request reached the hold"

    def release(self):
        self._released.set()

    def pause(self):
        self.reached.set()
        self._released.wait(self._patience)


def chunk(finish=None, **delta):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def raw(*parts, status=200, headers=None):
    """Exactly these parts: a dict or list is one event, bytes and text go as they are."""
    return Response(parts, status, {"Content-Type": "text/event-stream", **(headers or {})})


def say(*pieces, finish="stop", usage=None):
    """Text, a word to a chunk. A `chunk`, `Hold` or `DROP` may stand between pieces: `say("One. ", hold, "Two.")`."""
    return _reply(_spoken(pieces), finish, usage)


def call(name, /, **arguments):
    return calls((name, arguments))


def calls(*wanted, text="", reasoning="", usage=None):
    """Several calls in one reply, each `(name, arguments)` or a `call(...)`. Arguments given as text go as they are."""
    pairs = [pair for each in wanted for pair in (each.wanted if isinstance(each, _Calls) else [each])]
    return _Calls(pairs, text, reasoning, usage)


def fail(status, body=None, headers=None):
    body = {"error": {"message": f"Scripted failure {status}"}} if body is None else body
    payload = body if isinstance(body, str | bytes) else json.dumps(body)
    return Response([payload], status, {"Content-Type": "application/json", **(headers or {})})


def held(hold, step):
    """The step, after a pause before its first chunk."""

    def respond(request):
        response = _resolve(step, request)
        return Response([hold, *response.parts], response.status, response.headers)

    return respond


@dataclass(frozen=True)
class _Calls:
    wanted: list
    text: str
    reasoning: str
    usage: dict | None

    def __call__(self, _request):
        parts = _spoken([chunk(reasoning=self.reasoning), self.text] if self.reasoning else [self.text])
        for index, (name, arguments) in enumerate(self.wanted):
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            opening = {"id": f"call_{next(_call_numbers)}", "type": "function", "function": {"name": name}}
            halves = written[: len(written) // 2], written[len(written) // 2 :]
            deltas = [opening, *({"function": {"arguments": half}} for half in halves)]
            parts += [chunk(tool_calls=[{"index": index, **delta}]) for delta in deltas]
        return _reply(parts, "tool_calls", self.usage)


def _spoken(pieces):
    parts = []
    for piece in pieces:
        parts += (
            [chunk(content=word) for word in re.findall(r"\s*\S+|\s+", piece)] if isinstance(piece, str) else [piece]
        )
    return parts


def _reply(parts, finish, usage):
    counts = {"choices": [], "usage": usage} if usage else USAGE
    return raw(chunk(role="assistant", content=""), *parts, chunk(finish), counts, DONE)


def _resolve(step, request):
    while callable(step):
        step = step(request)
    return step


def objection(body):
    """Why OpenAI or Mistral would refuse the request, if it would."""
    if not body.get("model") or not body.get("messages"):
        return "model and messages are required"
    if "stream_options" in body and not body.get("stream"):
        return "stream_options is only allowed when stream is true"
    if body.get("tools") == [] or ("tool_choice" in body and "tools" not in body):
        return "tools must not be empty"
    functions = [tool["function"] for tool in body.get("tools", [])]
    if len({function["name"] for function in functions}) < len(functions):
        return "tool names must be unique"
    for function in functions:
        if not _NAME.fullmatch(function["name"]):
            return f"invalid tool name {function['name']!r}"
        schema = function["parameters"]
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}:
            return f"the parameters of {function['name']} must be an object with no top-level combinator"
    said = [each["role"] for each in body["messages"] if each["role"] != "tool" and not each.get("tool_calls")]
    if not re.fullmatch("(system )?(user assistant )*user ", " ".join(said) + " "):
        return _objection_to_messages(body["messages"]) or f"roles must alternate, but are {said}"
    return _objection_to_messages(body["messages"])


def _objection_to_messages(messages):
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return f"tool message {message['tool_call_id']!r} answers no preceding call"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        elif message["role"] not in ("system", "developer", "user", "assistant"):
            return f"invalid role {message['role']!r}"
        if message.get("tool_calls") == [] or not (message.get("tool_calls") or isinstance(message["content"], str)):
            return "a message needs content or calls"
        for made in message.get("tool_calls", []):
            if made["id"] in unanswered or not _NAME.fullmatch(made["function"]["name"]):
                return f"invalid or repeated call {made!r}"
            try:
                json.loads(made["function"]["arguments"])
            except ValueError:
                return f"the arguments of {made['id']} are not JSON"
            unanswered.append(made["id"])
    return f"calls {unanswered} have no tool message" if unanswered else None


class ScriptedEndpoint:
    def __init__(self, responder=None, models=("test-model",)):
        self.responder = responder
        self.models = models
        """The names that /models lists, or a `Response` for it to give, or a function from the query to one."""
        self.requests = []
        self.problems = []
        self.connections = []
        self._steps = deque()
        self._holds = []
        self._closing = ExitStack()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        self._closing.enter_context(serving(self._server))
        return self

    def __exit__(self, failure, *_):
        self._closing.close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for hold in self._holds:
            hold.release()
        if failure is None:
            assert not self.problems, f"the endpoint objected: {self.problems}"
            assert not self._steps, f"{len(self._steps)} scripted steps were never asked for"

    def script(self, *steps):
        self._steps.extend(steps)
        return self

    def _answer(self, request):
        self.requests.append(request)
        try:
            if problem := objection(request.as_chat):
                return self._refuse(problem)
            try:
                step = self._steps.popleft()
            except IndexError:
                step = self.responder
            return _resolve(step, request) if step else self._refuse(f"unscripted request: {request.messages[-1]}")
        except Refused as refusal:
            return self._refuse(str(refusal))
        except Exception as error:
            return self._refuse(f"a step raised {error!r}")

    def _refuse(self, problem):
        self.problems.append(problem)
        return fail(400, {"error": {"message": problem, "type": "invalid_request_error"}})


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.endpoint.connections.append(self.connection)
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        models = self.server.endpoint.models
        path, _, query = self.path.partition("?")
        if path not in ("/v1/models", "/api/tags"):
            models = fail(404)
        elif callable(models):
            models = models(query)
        elif path == "/api/tags":
            models = fail(200, {"models": [{"name": name, "model": name} for name in models]})
        elif not isinstance(models, Response):
            models = fail(200, {"object": "list", "data": [{"id": name, "object": "model"} for name in models]})
        self._send(models, None)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(
            self.path, {name.lower(): value for name, value in self.headers.items()}, body, json.loads(body)
        )
        known = request.translation or self.path.partition("?")[0] == "/v1/chat/completions"
        self._send(self.server.endpoint._answer(request) if known else fail(404), request)

    def _send(self, response, request):
        self.send_response(response.status)
        for name, value in {**response.headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        translation = request and request.translation and request.translation(request.body)
        for part in response.parts:
            if part is DROP:
                self.close_connection = True
                return
            if isinstance(part, Hold):
                self.server.endpoint._holds.append(part)
                part.pause()
            elif data := _encode(part, request, translation):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


def _encode(part, request, translation):
    if part is USAGE:
        if not (translation or "stream_options" in request.body):
            return b""
        part = {"choices": [], "usage": {"prompt_tokens": len(request.raw) // 4 + 1, "completion_tokens": 20}}
    if translation and (part is DONE or isinstance(part, dict)):
        events = () if part is DONE else translation.events(part)
        return "".join(map(translation.frame, events)).encode()
    if isinstance(part, dict | list):
        return f"data: {json.dumps(part)}\n\n".encode()
    return part.encode() if isinstance(part, str) else part
