import socket
from itertools import repeat

import pytest

from tests.support.endpoint import DONE, DROP, Hold, Response, chunk, fail, raw, say


def error_body(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("step", "kind", "words"),
    [
        (fail(401), "auth", "WOO_ASSIST_CHAT_KEY"),
        (fail(400, [error_body("API key not valid. Please pass a valid API key.")]), "auth", "WOO_ASSIST_CHAT_KEY"),
        (fail(400, [error_body("Missing thought_signature")]), "validation_error", "Missing thought_signature"),
        (fail(402), "quota", "credit"),
        (fail(429, error_body("Pay up", code="insufficient_quota")), "quota", "Pay up"),
        (fail(400, error_body("Your credit balance is too low")), "quota", "credit"),
        (fail(400, error_body("Too long", code="context_length_exceeded")), "context_overflow", "new conversation"),
        (fail(400, error_body("prompt is too long: 9 tokens > 8")), "context_overflow", "new conversation"),
        (fail(404, {"error": "model 'x' not found"}), "validation_error", "model 'x' not found"),
        (fail(400, error_body("gemma does not support tools")), "validation_error", "can call tools"),
        (fail(400, error_body("Invalid 'tools': array too long.")), "validation_error", "plugin tools off"),
        (fail(301, "", {"Location": "/elsewhere"}), "unknown", "redirects"),
        (fail(429, headers={"Retry-After": "600"}), "rate_limited", "600 seconds"),
        (raw(), "invalid_stream", "empty"),
        (raw(DONE), "invalid_stream", "empty"),
        (raw({"choices": []}, DONE), "invalid_stream", "stopped"),
        (fail(200, "<html>Sign in</html>"), "invalid_stream", "WOO_ASSIST_CHAT_URL"),
        (raw(chunk(content="Order 10"), "data: {oops\n\n", chunk("stop"), DONE), "invalid_stream", "not be read"),
        (raw({"choices": ["x"]}), "invalid_stream", "format"),
        (raw(chunk(content=7)), "invalid_stream", "format"),
        (raw(chunk(content="The total is 4")), "invalid_stream", "stopped"),
        (raw(chunk(tool_calls=[{"function": {"name": "orders_get"}}])), "invalid_stream", "stopped"),
        (say("The total is 4", DROP), "network", "dropped"),
        (say("It", b"event: error\ndata: out of memory\n\n"), "server_error", "out of memory"),
        (raw("not gzip", headers={"Content-Encoding": "gzip"}), "invalid_stream", "not be read"),
    ],
)
def test_a_failure_that_is_not_retried_says_what_to_do(client, step, kind, words):
    error = client.failure(step)
    assert (error.kind, client.slept) == (kind, [])
    assert words in str(error)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (fail(429, [error_body("You exceeded your current quota", status="RESOURCE_EXHAUSTED")]), "rate_limited"),
        (fail(500, "<html>Oops</html>"), "server_error"),
        (fail(504), "timeout"),
        (fail(502), "server_error"),
        (fail(503), "server_error"),
        (fail(529), "server_error"),
        (raw(chunk(role="assistant"), error_body("Busy", type="overloaded_error")), "server_error"),
        (raw(DROP), "network"),
    ],
)
def test_a_passing_failure_is_retried_twice(client, step, kind):
    assert client.answer(step, step, say("Hi")).text == "Hi"
    assert client.failure(step, step, step).kind == kind
    assert client.slept == [0.5, 2.0] * 2


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("Mon, 02 Mar 2026 12:00:09 GMT", 9), ("soon", 0.5), ("-1", 0)])
def test_retry_after_is_honoured(client, header, wait):
    client.answer(fail(429, headers={"Retry-After": header}), say("Hi"))
    assert client.slept == [wait]


def test_a_model_that_is_down(client):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        client.connect(f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")
        error = client.failure()
    assert (error.kind, len(client.slept)) == ("network", 2)


def test_silence_is_a_timeout(client):
    client.server.responder = say(Hold())
    error = client.failure(read_timeout=0.2)
    assert (error.kind, client.slept) == ("timeout", [])


@pytest.mark.parametrize("ending", [[DROP], [DONE, Hold()], []], ids=["dropped", "left open", "no DONE"])
def test_a_finished_reply_stands_however_the_connection_ends(client, ending):
    assert client.answer(raw(chunk("stop", content="Hi"), *ending)).text == "Hi"


@pytest.mark.parametrize("piece", [b"x" * 65536, b": " + b"x" * 65536 + b"\n\n", chunk(content="x" * 65536)], ids=type)
def test_an_endless_body_stops_at_the_limit(client, piece):
    assert "4 MB" in str(client.failure(Response(repeat(piece))))
    assert client.failure(*[Response(repeat(piece), 500)] * 3).kind == "server_error"


@pytest.mark.parametrize("status", [200, 400, 401, 403, 500])
def test_no_message_repeats_a_secret(client, status):
    body = error_body(f"{'x' * 270} {client.key} and gateway-secret")
    client.server.responder = fail(status, body)
    message = str(client.failure(extra_headers={"api-key": "gateway-secret"}))
    assert "sk-test" not in message
    assert "gateway-s" not in message
