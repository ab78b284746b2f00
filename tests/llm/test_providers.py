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


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "Function tools with reasoning_effort are not supported for gpt-6-astra. Use /v1/responses."),
        (400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model."),
        (404, "This model is only supported in v1/responses and not in v1/chat/completions."),
    ],
)
def test_openai_wanting_its_other_protocol_names_the_setting(client, status, said):
    error = client.failure(fail(status, {"error": {"message": said}}), stand_ins=["other"])
    assert error.kind == "validation_error"
    assert "WOO_ASSIST_CHAT_API=responses" in str(error)


@pytest.mark.parametrize(
    "slip",
    [
        fail(400, {"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}),
        raw(chunk(reasoning="Hm"), {"error": {"code": "tool_use_failed", "type": "invalid_request_error"}}),
        raw(chunk("function_call_filter: MALFORMED_FUNCTION_CALL"), DONE),
    ],
    ids=["Groq", "Groq in the stream", "Gemini"],
)
def test_a_call_that_the_provider_finds_malformed_is_asked_for_again_and_blames_no_setting(client, slip):
    assert client.answer(slip, call("orders_get")).calls == [("orders_get", "{}")]
    error = client.failure(slip, slip, slip)
    assert (error.kind, "Settings" in str(error)) == ("invalid_stream", False)


def test_a_reply_that_was_asked_for_again_is_paid_for_twice(client):
    usage = {"prompt_tokens": 900, "completion_tokens": 2}
    slip = say(finish="MALFORMED_FUNCTION_CALL", usage=usage)
    assert client.answer(slip, say("Hi", usage=usage)).end.usage == Usage(1800, 4)


@pytest.mark.parametrize(
    ("usage", "read"),
    [
        ({"prompt_tokens": 90, "prompt_cache_hit_tokens": 64}, Usage(90, 2, 64)),
        ({"prompt_tokens": 26, "cache_read_input_tokens": 64}, Usage(90, 2, 64)),
        ({"prompt_tokens": 90, "total_tokens": 120}, Usage(90, 30)),
    ],
    ids=["DeepSeek", "a gateway that leaves the cache out", "Gemini's reasoning"],
)
def test_other_ways_of_counting(client, usage, read):
    assert client.answer(say("Hi", usage=usage | {"completion_tokens": 2})).end.usage == read


def test_deepseek_wanting_reasoning_on_every_message_gets_it_and_no_other_model_does(client):
    history = [UserMessage("/help"), AssistantMessage("Commands."), UserMessage("Hi")]
    refusal = fail(400, {"error": {"message": "The `reasoning_content` in the thinking mode must be passed back."}})
    client.answer(refusal, say("Hi"), messages=history)
    client.answer(say("Hi"), messages=history)
    client.answer(say("Hi"), messages=history, model="other")
    assert [sent.messages[1].get("reasoning_content") for sent in client.server.requests] == [None, "", "", None]


@pytest.mark.parametrize(
    "refusal",
    [
        fail(404, {"error": {"message": "The model `x` does not exist.", "code": "model_not_found"}}),
        fail(404, {"error": {"code": "DeploymentNotFound", "message": "No such deployment."}}),
        fail(404, {"error": {"type": "not_found_error", "message": "model: x"}}),
        fail(404, {"error": 'model "x" not found, try pulling it first'}),
        fail(400, {"error": {"message": "x is not a valid model ID"}}),
    ],
)
def test_a_stand_in_answers_only_once_the_name_is_refused(client, refusal):
    client.answer(refusal, say("Hi"), model="x", stand_ins=["y"])
    assert [sent.body["model"] for sent in client.server.requests] == ["x", "y"]
    assert client.failure(fail(400), model="x", stand_ins=["y"]).kind == "validation_error"
    assert "the model's name" in str(client.failure(refusal))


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
        ("user", "Hi\n\n[Console] It expired."),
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
    client.server.responder = deliver({"code": code, "message": "Come back tomorrow.", "data": {"status": status}})
    error = client.failure()
    assert (error.kind, len(client.slept)) == (kind, 2 if status == 500 else 0)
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
