"""One test for each way that an endpoint differs from the others."""

import json

import pytest

from tests.support.endpoint import DONE, call, chunk, fail, raw, say
from woo_assist.agent.chat_service import Usage
from woo_assist.agent.messages import (
    AssistantMessage,
    ConsoleMessage,
    SystemMessage,
    ToolCall,
    ToolMessage,
    UserMessage,
)


def whole_call(order, **fields):
    return {"function": {"name": "orders_get", "arguments": f'{{"order":{order}}}'}, **fields}


def sent_back(client, answer):
    """The assistant message of the request that follows the answer."""
    results = [ToolMessage(made.id, made.name, "{}") for made in answer.end.calls]
    said = AssistantMessage(answer.text, answer.end.calls, answer.end.echo)
    client.answer(say("Done."), messages=[UserMessage("Hi"), said, *results])
    return client.sent.messages[1]


def test_openai_gets_no_tuning_unless_it_is_set(client):
    client.answer(say("Hi"))
    assert set(client.sent.body) == {"model", "messages", "tools", "stream", "stream_options"}
    assert client.sent.headers["authorization"] == f"Bearer {client.key}"


def test_openai_usage_comes_in_a_last_chunk_without_choices(client):
    assert client.answer(say("Hi", usage={"prompt_tokens": 90, "completion_tokens": 2})).end.usage == Usage(90, 2)
    assert client.sent.body["stream_options"] == {"include_usage": True}


def test_extra_fields_and_headers_are_sent_and_null_removes_a_default(client):
    fields = {"reasoning_effort": "none", "stream_options": None, "model": "other", "tool_choice": "auto"}
    assert client.answer(say("Hi"), extra_fields=fields, extra_headers={"X-Title ": " Woo"}).end.usage is None
    assert set(client.sent.body) == {"model", "messages", "tools", "stream", "reasoning_effort", "tool_choice"}
    assert (client.sent.body["model"], client.sent.headers["x-title"]) == ("test-model", "Woo")
    client.answer(say("Hi"), extra_fields=fields, tools=())
    assert not client.sent.body.keys() & {"tools", "tool_choice"}


def test_openai_refusing_tools_with_reasoning_names_the_cure(client):
    error = client.failure(fail(400, {"error": {"message": "Function tools with reasoning_effort are not supported"}}))
    assert error.kind == "validation_error"
    assert '{"reasoning_effort": "none"}' in str(error)


def test_mistral_refusing_the_usage_option_is_asked_without_it_from_then_on(client):
    refusal = fail(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]})
    assert client.answer(refusal, say("Hi")).text == "Hi"
    client.answer(say("Hi"))
    assert ["stream_options" in request.body for request in client.server.requests] == [True, False, False]
    assert client.failure(refusal).kind == "validation_error"


def test_mistral_content_parts(client):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "Hi"}]
    assert client.answer(raw(chunk("stop", content=parts), DONE)).text == "Hi"


def test_anthropic_cannot_move_what_the_console_says_to_the_start(client):
    history = [SystemMessage("Rules"), UserMessage("Hi"), AssistantMessage(""), ConsoleMessage("It expired.")]
    client.answer(say("Hi"), messages=history)
    assert [(message["role"], message["content"]) for message in client.sent.messages] == [
        ("system", "Rules"),
        ("user", "Hi"),
        ("user", "[Console] It expired."),
    ]


@pytest.mark.parametrize(
    "marks",
    [
        ({"id": "a"}, {"id": "b"}),
        ({"id": "a", "index": 0}, {"id": "b", "index": 0}),
        ({"id": "", "index": 0}, {"id": "", "index": 0}),
        ({"id": "a", "index": 0}, {"id": "a", "index": 1}),
        ({}, {}),
    ],
)
def test_gemini_and_ollama_calls_arrive_whole_and_end_with_stop(client, marks):
    deltas = [chunk(tool_calls=[whole_call(order, **mark)]) for order, mark in enumerate(marks)]
    answer = client.answer(raw(*deltas, chunk("stop"), DONE))
    assert answer.calls == [("orders_get", '{"order":0}'), ("orders_get", '{"order":1}')]
    assert len({made["id"] for made in sent_back(client, answer)["tool_calls"]}) == 2


def test_interleaved_calls_with_repeated_names(client):
    pieces = [(0, '{"order":'), (1, '{"order":'), (0, "1}"), (1, "2}")]
    deltas = [
        chunk(tool_calls=[{"index": index, "id": f"c{index}", "function": {"name": "orders_get", "arguments": text}}])
        for index, text in pieces
    ]
    answer = client.answer(raw(*deltas, chunk("tool_calls")))
    assert answer.calls == [("orders_get", '{"order":1}'), ("orders_get", '{"order":2}')]


def test_gemini_extra_content_goes_back_whole(client):
    extra = {"google": {"thought_signature": "c2ln", "more": [1]}}
    answer = client.answer(raw(chunk("stop", tool_calls=[whole_call(1, id="a", extra_content=extra)]), DONE))
    assert sent_back(client, answer)["tool_calls"][0]["extra_content"] == extra


def test_openrouter_comments_are_skipped_and_reasoning_details_go_back_joined(client):
    block = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 1, "data": "x"}
    pieces = [
        {**block, "text": "Look ", "signature": ""},
        {**block, "text": "it up"},
        {**block, "signature": "s"},
        sealed,
    ]
    deltas = [chunk(reasoning_details=[piece]) for piece in pieces]
    answer = client.answer(raw(": PROCESSING\n\n", *deltas, chunk("tool_calls", tool_calls=[whole_call(1)]), DONE))
    assert answer.text == ""
    assert sent_back(client, answer)["reasoning_details"] == [{**block, "text": "Look it up", "signature": "s"}, sealed]


def test_openrouter_late_failure_inside_a_200_is_not_retried(client):
    late = {"error": {"code": 502, "message": "Provider disconnected"}, **chunk("error")}
    error = client.failure(raw(chunk(content="Order"), late))
    assert (error.kind, client.slept) == ("server_error", [])
    assert "Provider disconnected" in str(error)


def test_azure_empty_choices_and_a_choice_without_a_delta(client):
    filters = {"choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
    assert client.answer(raw({"choices": []}, chunk(content="Hi"), chunk("stop"), filters, DONE)).text == "Hi"
    assert "content filter" in str(client.failure(raw(chunk(content="Hi"), chunk("content_filter"), DONE)))


@pytest.mark.parametrize("name", ["reasoning_content", "reasoning"])
def test_deepseek_and_vllm_reasoning_goes_back_and_is_never_text(client, name):
    thoughts = [chunk(**{name: "Look "}), chunk(**{name: "it up"})]
    answer = client.answer(raw(*thoughts, chunk("tool_calls", tool_calls=[whole_call(1)], **{name: None}), DONE))
    assert answer.text == ""
    assert sent_back(client, answer)[name] == "Look it up"


@pytest.mark.parametrize(
    "deliver",
    [
        lambda body: fail(body["data"]["status"], body),
        lambda body: fail(200, body),
        lambda body: raw(json.dumps(body, indent=2)),
        lambda body: raw(body),
    ],
    ids=["status", "body of a 200", "body marked as a stream", "frame"],
)
@pytest.mark.parametrize(
    ("code", "status", "kind"),
    [
        ("rest_unauthorized", 401, "auth"),
        ("oauth2_invalid_token", 400, "auth"),
        ("rest_forbidden", 403, "auth"),
        ("woo_mobile_ai_user_rate_limit", 429, "quota"),
        ("upstream_failed", 500, "server_error"),
    ],
)
def test_wordpress_com_envelopes(client, deliver, code, status, kind):
    error = client.failure(deliver({"code": code, "message": "Come back tomorrow.", "data": {"status": status}}))
    assert (error.kind, client.slept) == (kind, [])
    assert kind == "auth" or "Come back tomorrow." in str(error)


def test_an_endpoint_that_ignores_stream(client):
    completion = {"choices": [{"message": {"content": "Looking.", "tool_calls": [whole_call(1), whole_call(2)]}}]}
    answer = client.answer(fail(200, completion))
    assert (answer.text, len(answer.calls)) == ("Looking.", 2)


@pytest.mark.parametrize("arguments", ['{"id": 104', "", "[1]", '{"id": NaN}'])
def test_a_malformed_stored_call_does_not_spoil_later_requests(client, arguments):
    turn = [
        AssistantMessage(calls=(ToolCall("0", "acme/find it", arguments),)),
        ToolMessage("0", "x", "{}", summary="S"),
    ]
    client.answer(call("orders_get"), messages=[UserMessage("Hi"), *turn, *turn])
    _, first, result, second, _ = client.sent.messages
    assert first["tool_calls"][0]["function"] == {"name": "acme_find_it", "arguments": "{}"}
    assert first["tool_calls"][0]["id"] != second["tool_calls"][0]["id"]
    assert result == {"role": "tool", "tool_call_id": "0", "content": "{}"}
