import asyncio
import threading

import httpx
import pytest

from tests.support.endpoint import Hold, ScriptedEndpoint, fail, say
from woo_assist.agent.chat_service import ChatError, TextDelta
from woo_assist.agent.messages import UserMessage
from woo_assist.llm.endpoint import RequestOptions, StaticToken


@pytest.mark.parametrize("ending", ["/", " \n", "/chat/completions", "/chat/completions/", "/chat/completions?v=1"])
def test_a_pasted_address_works(client, ending):
    client.connect(f" {client.server.url}{ending}")
    assert client.answer(say("Hi")).text == "Hi"
    assert client.sent.path.endswith("?v=1") == ("?" in ending)
    assert client.wait(client.endpoint.list_models(RequestOptions())) == ["test-model"]


@pytest.mark.parametrize("url", ["", "no address", "http://", "http://[oops"])
def test_an_unusable_address_fails_the_call_and_not_the_start(client, url):
    client.connect(url)
    assert "not a web address" in str(client.failure())


@pytest.mark.parametrize(
    ("key", "sent"), [(None, None), (" ", None), (" k1\n", "Bearer k1"), ("Bearer k1", "Bearer k1")]
)
def test_a_pasted_key(client, key, sent):
    client.connect(client.server.url, StaticToken(key))
    client.answer(say("Hi"))
    assert client.sent.headers.get("authorization") == sent


def test_a_key_or_header_that_cannot_be_sent(client):
    assert client.failure(extra_headers={"X-Title": "a\nb"}).kind == "validation_error"
    client.connect(client.server.url, StaticToken("sk-…abc"))
    assert client.failure().kind == "auth"


def test_the_token_is_asked_for_before_each_request(client):
    tokens = iter(["one", "two"])

    class Rotating:
        async def token(self):
            return next(tokens)

    client.connect(client.server.url, Rotating())
    client.answer(fail(503), say("Hi"))
    assert [request.headers["authorization"] for request in client.server.requests] == ["Bearer one", "Bearer two"]


@pytest.mark.parametrize(
    ("models", "listed"),
    [(["b", "a", "models/gemini-x"], ["a", "b", "gemini-x"]), (fail(200, {"data": None}), [])],
)
def test_listing_models(client, models, listed):
    client.server.models = models
    assert client.wait(client.endpoint.list_models(RequestOptions())) == listed


def test_every_page_of_models_is_listed(client):
    def page(query):
        number = int(query.removeprefix("after_id=m") or 0) + 1
        return fail(200, {"data": [{"id": f"m{number}"}], "last_id": f"m{number}", "has_more": number < 3})

    client.server.models = page
    assert client.wait(client.endpoint.list_models(RequestOptions())) == ["m1", "m2", "m3"]


@pytest.mark.parametrize(("models", "kind"), [(fail(401), "auth"), (fail(200, "<html>"), "invalid_stream")])
def test_failing_to_list_models(client, models, kind):
    client.server.models = models
    with pytest.raises(ChatError) as raised:
        client.wait(client.endpoint.list_models(RequestOptions()))
    assert raised.value.kind == kind


def test_requests_share_a_connection(client, monkeypatch):
    monkeypatch.setattr("woo_assist.llm.chat._CLOSING_GRACE", 60)
    client.answer(fail(503), say("One"))
    client.answer(say("Two"))
    assert len(client.server.connections) == 1


def test_sixty_streams_run_at_once(client):
    together = threading.Barrier(60, timeout=30)

    def echo(request):
        together.wait()
        return say(request.messages[0]["content"])

    async def everyone():
        return await asyncio.gather(*(client.collect([UserMessage(f"I am {n}")]) for n in range(60)))

    client.server.responder = echo
    assert [answer.text for answer in client.wait(everyone())] == [f"I am {n}" for n in range(60)]


def test_text_arrives_while_the_reply_is_open_and_the_reader_may_leave(client):
    client.server.script(say("One", Hold(), " two"))

    async def first_event():
        stream = client.service().stream([UserMessage("Hi")], client.tools)
        event = await anext(stream)
        await stream.aclose()
        return event

    assert client.wait(first_event()) == TextDelta("One")
    assert client.answer(say("Next")).text == "Next"


def function(name="f", **schema):
    return [{"type": "function", "function": {"name": name, "parameters": {"type": "object", **schema}}}]


CALLED = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}


@pytest.mark.parametrize(
    ("fields", "objection"),
    [
        ({}, "unscripted"),
        ({"messages": [{"role": "tool", "tool_call_id": "a", "content": ""}]}, "answers no preceding call"),
        ({"messages": [CALLED, {"role": "user", "content": "Hi"}]}, "have no tool message"),
        ({"tools": function("acme/find")}, "invalid tool name"),
        ({"tools": function(anyOf=[])}, "combinator"),
    ],
)
def test_the_scripted_endpoint_is_strict(client, fields, objection):
    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], **fields}
    with pytest.raises(AssertionError, match=objection), ScriptedEndpoint() as server:
        httpx.post(f"{server.url}/chat/completions", json=body, verify=False)


def test_a_leftover_step_fails_the_test():
    with pytest.raises(AssertionError, match="never asked for"), ScriptedEndpoint() as server:
        server.script(say("Hi"))


def test_no_proxy_variable_diverts_a_local_model(client, monkeypatch):
    with ScriptedEndpoint() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert client.answer(say("Hi")).text == "Hi"
        assert proxy.requests == []
