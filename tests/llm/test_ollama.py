"""Ollama's own protocol. The error bodies and the last line of a reply are as Ollama 0.24 gave them."""

import json

import pytest

from tests.support.endpoint import DROP, call, calls, fail, raw, say
from woo_assist.agent.chat_service import Usage
from woo_assist.agent.messages import AssistantMessage, ToolMessage, UserMessage
from woo_assist.llm.endpoint import RequestOptions

LAST = (
    '{"model":"m","message":{"role":"assistant","content":""},"done":true,"done_reason":"length",'
    '"total_duration":4554467285,"prompt_eval_count":160,"eval_count":4}'
)


@pytest.fixture
def client(client):
    client.connect(client.server.url, api="ollama")
    return client


def line(content):
    return json.dumps({"message": {"role": "assistant", "content": content}, "done": False}, ensure_ascii=False) + "\n"


def test_every_request_asks_for_the_same_large_context_and_for_no_cutting(client):
    client.answer(say("Hi"))
    client.answer(say("Hi"), tools=(), extra_fields={"options": {"top_k": 1}, "think": False})
    first, second = (request.body for request in client.server.requests)
    assert (first["options"], first["truncate"], first["shift"]) == ({"num_ctx": 16384}, False, False)
    assert (second["options"], second["think"]) == ({"num_ctx": 16384, "top_k": 1}, False)


def test_calls_reasoning_and_results_go_back(client):
    first = client.answer(calls(call("orders_get", order="Zoë"), text="Looking.", reasoning="Hm"))
    assert (first.text, first.calls) == ("Looking.", [("orders_get", '{"order":"Zoë"}')])
    [made] = first.end.calls
    history = [AssistantMessage(first.text, (made,), first.end.echo), ToolMessage(made.id, made.name, "{}")]
    assert client.answer(say("Done."), messages=[UserMessage("Hi"), *history]).text == "Done."
    _, asked, result = client.sent.body["messages"]
    assert (asked["thinking"], asked["tool_calls"][0]["function"]["arguments"]) == ("Hm", {"order": "Zoë"})
    assert result["tool_name"] == "orders_get"


def test_lines_are_read_however_the_bytes_arrive(client):
    body = (line("Zoë\x85") + line(" Müller") + LAST).encode()
    answer = client.answer(raw(*(body[at : at + 3] for at in range(0, len(body), 3))))
    assert (answer.text, answer.end.cut_off, answer.end.usage) == ("Zoë\x85 Müller", True, Usage(160, 4))


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (fail(400, {"error": "the input length exceeds the context length"}), "context_overflow"),
        (fail(404, {"error": "model 'nope' not found"}), "validation_error"),
        (raw(line("It is 4"), '{"error":"the runner stopped"}\n'), "server_error"),
        (raw(line("It is 4")), "invalid_stream"),
        (raw(line("It is 4"), DROP), "network"),
        (fail(200, "<html>Sign in</html>"), "invalid_stream"),
    ],
)
def test_a_failure(client, step, kind):
    assert client.failure(step).kind == kind


@pytest.mark.parametrize("path", ["", "/", "/v1", "/api/", "/api/chat", "/v1/chat/completions"])
def test_any_of_its_addresses_works(client, path):
    client.connect(client.server.url.removesuffix("/v1") + path, api="ollama")
    assert client.answer(say("Hi")).text == "Hi"
    assert client.wait(client.endpoint.list_models(RequestOptions())) == ["test-model"]
