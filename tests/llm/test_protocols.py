"""What holds in all three protocols, and what Responses and Messages each demand."""

import json
from itertools import permutations

import httpx
import pytest
from jsonschema import ValidationError

from tests.support.endpoint import DROP, Hold, call, calls, chunk, fail, raw, say
from tests.support.protocols import APIS
from tests.support.sdk_types import check_event, check_request
from woo_assist.agent.chat_service import Usage
from woo_assist.agent.messages import (
    AssistantMessage,
    ConsoleMessage,
    SystemMessage,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from woo_assist.llm.endpoint import RequestOptions
from woo_assist.llm.wire import LEFT_OUT, NO_ANSWER
from woo_assist.tools.catalog import CATALOG
from woo_assist.tools.definition import spec_of

each_api = pytest.mark.parametrize("api", APIS)
OPENING = [SystemMessage("Rules"), ConsoleMessage("Store: Shop."), UserMessage("Hi")]
THINKS_AND_CALLS = calls(call("orders_get", order="1"), call("orders_get", order="2"), text="Looking.", reasoning="Hm")


@pytest.fixture
def client(client, api):
    client.connect(client.server.url, api=api)
    return client


def answered(answer):
    """The answer as history, with a result for each call."""
    results = [ToolMessage(made.id, made.name, "{}") for made in answer.end.calls]
    return [AssistantMessage(answer.text, answer.end.calls, answer.end.echo), *results]


@each_api
def test_every_request_of_a_turn_fits_the_sdk_s_types(client, api):
    catalog = [spec_of(tool) for tool in CATALOG]
    earlier = [UserMessage("/order 1"), AssistantMessage("Found.")]
    step = THINKS_AND_CALLS if api != "chat" else call("orders_get")  # OpenAI's own chat route gives no reasoning.
    first = client.answer(step, messages=[OPENING[0], *earlier, *OPENING[1:]], tools=catalog)
    client.answer(say("Done."), messages=[OPENING[0], *earlier, *OPENING[1:], *answered(first)], tools=catalog)
    for request in client.server.requests:
        check_request(api, request.body)
    with pytest.raises(ValidationError):
        check_request(api, client.sent.body | {"tools": [client.sent.body["tools"][0] | {"made_up": 1}]})


@pytest.mark.parametrize("api", APIS[1:])
def test_the_scripted_events_fit_the_sdk_s_types(client, api):
    client.answer(say("Hi"))
    client.server.script(THINKS_AND_CALLS)
    headers = {"anthropic-version": "2023-06-01"}
    stream = httpx.post(f"{client.server.url}/{api}", json=client.sent.body, headers=headers, verify=False).text
    events = [json.loads(line.removeprefix("data: ")) for line in stream.splitlines() if line.startswith("data: ")]
    assert len(events) > 10
    for event in events:
        check_event(api, event)


@each_api
def test_reasoning_is_never_text_and_goes_back_in_its_turn_alone(client):
    first = client.answer(THINKS_AND_CALLS, messages=OPENING)
    assert (first.text, first.calls) == (
        "Looking.",
        [("orders_get", '{"order": "1"}'), ("orders_get", '{"order": "2"}')],
    )
    client.answer(say("Done."), messages=[*OPENING, *answered(first)])
    assert '"Hm"' in client.sent.text
    client.answer(say("Done."), messages=[*OPENING, *answered(first), UserMessage("Next")])
    assert '"Hm"' not in client.sent.text


@pytest.mark.parametrize(("api", "then"), list(permutations(APIS, 2)))
def test_a_conversation_goes_on_in_another_protocol_with_another_model(client, then):
    history = answered(client.answer(THINKS_AND_CALLS, messages=OPENING))
    client.connect(client.server.url, api=then)
    client.answer(say("Yes."), messages=[*OPENING, *history, UserMessage("Next")], model="other")
    check_request(then, client.sent.body)
    # Mistral takes nine letters and digits, and no other id.
    assert [made["id"] for made in client.sent.messages[2]["tool_calls"]] == ["past00000", "past00001"]


@each_api
def test_roles_alternate_whatever_came_before(client):
    looked = [AssistantMessage(calls=(ToolCall("a", "orders_get", "{}"),)), ToolMessage("a", "orders_get", "{}")]
    shown = [AssistantMessage("It shipped.", looked[0].calls), looked[1]]
    history = [
        AssistantMessage("Old."),
        UserMessage("Failed"),
        UserMessage("Stopped"),
        *looked,
        UserMessage("Q"),
        *shown,
    ]
    client.answer(say("Hi"), messages=[*history, *OPENING[1:], *looked, ConsoleMessage("Nudge.")])
    assert [each["content"] for each in client.sent.messages if each["role"] != "tool" and each["content"]] == [
        *(f"[Console] {LEFT_OUT}", "Old.", "Failed", NO_ANSWER, "Stopped", NO_ANSWER, "Q", "It shipped."),
        *("[Console] Store: Shop.\n\n[Staff] Hi", NO_ANSWER, "[Console] Nudge."),
    ]


@each_api
def test_cached_tokens_are_counted_within_the_prompt(client):
    details = {"cached_tokens": 600, "cache_write_tokens": 300}
    usage = {"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": details}
    assert client.answer(say("Hi", usage=usage)).end.usage == Usage(1000, 7, 600, 300)


@each_api
@pytest.mark.parametrize(
    ("step", "kind"),
    [
        *(
            (say("It is 4", finish=why), "server_error")
            for why in ("insufficient_system_resource", "pause_turn", "new")
        ),
        (say("It is 4", finish="content_filter"), "validation_error"),
        (say("It is 4", DROP), "network"),
        (raw(chunk(role="assistant"), chunk(content="It is 4")), "invalid_stream"),
    ],
)
def test_a_reply_that_did_not_end_well_is_no_answer(client, step, kind):
    assert (client.failure(step).kind, client.slept) == (kind, [])


@each_api
def test_a_passing_failure_is_retried_and_an_open_connection_holds_nothing_up(client):
    assert client.answer(fail(529), raw(*say("Hi").parts, Hold())).text == "Hi"


@each_api
def test_a_missing_route_names_the_setting_and_a_pasted_route_works(client, api):
    assert f"WOO_ASSIST_CHAT_API, which is now {api}" in str(client.failure(fail(404, "404 page not found")))
    client.connect(f"{client.server.url}/messages/", api=api)
    assert client.answer(say("Hi")).text == "Hi"
    assert client.wait(client.endpoint.list_models(RequestOptions())) == ["test-model"]


@pytest.mark.parametrize("api", APIS[1:])
def test_a_stream_in_another_protocol_names_the_setting(client):
    assert "WOO_ASSIST_CHAT_API" in str(client.failure(raw(f"data: {json.dumps(chunk('stop', content='Hi'))}\n\n")))


@pytest.mark.parametrize(
    ("api", "event", "kind"),
    [
        ("responses", {"type": "response.failed", "response": {"error": {"code": "insufficient_quota"}}}, "quota"),
        ("responses", {"type": "error", "code": "context_length_exceeded", "message": "Long"}, "context_overflow"),
        ("messages", {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}, "server_error"),
    ],
)
def test_an_error_event(client, event, kind):
    assert client.failure(say("Order", event)).kind == kind


_SAID = {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}
_CALLED = {"type": "function_call", "call_id": "a", "name": "orders_get", "arguments": '{"order":1}'}
_BLOCKS = [{"type": "text", "text": "Hi"}, {"type": "tool_use", "id": "a", "name": "orders_get", "input": {"order": 1}}]


@pytest.mark.parametrize(
    ("api", "body", "made"),
    [
        ("responses", {"status": "completed", "error": None, "output": [_SAID, _CALLED]}, 1),
        ("messages", {"stop_reason": "tool_use", "content": _BLOCKS}, 1),
        ("messages", {"stop_reason": "max_tokens", "content": _BLOCKS}, 0),
    ],
)
def test_a_reply_that_is_not_streamed(client, body, made):
    answer = client.answer(fail(200, body), extra_fields={"stream": False})
    assert (answer.text, answer.calls) == ("Hi", [("orders_get", '{"order":1}')] * made)


@pytest.mark.parametrize("api", ["responses"])
def test_responses_stores_nothing_and_does_without_reasoning_where_a_model_has_none(client):
    refusal = fail(400, {"error": {"message": "Encrypted content is not supported with this model."}})
    first = client.answer(refusal, THINKS_AND_CALLS, messages=OPENING, extra_fields={"store": True})
    assert (client.sent.body["store"], client.sent.body["tools"][0]["strict"]) == (False, False)
    client.answer(say("Done."), messages=[*OPENING, *answered(first)])
    assert "reasoning" not in client.sent.text


@pytest.mark.parametrize("api", ["messages"])
def test_messages_marks_the_catalog_and_the_prompt_for_caching(client):
    client.answer(say("Hi"), messages=OPENING)
    body, headers = client.sent.body, client.sent.headers
    assert body["tools"][-1]["cache_control"] == body["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert (headers["x-api-key"], "authorization" in headers) == (client.key, False)
    client.answer(say("Hi"), messages=OPENING, tools=())
    assert "cache_control" not in client.sent.text


@pytest.mark.parametrize("api", ["messages"])
def test_reasoning_between_calls_goes_back_where_it_stood(client):
    def made(index):
        return chunk(tool_calls=[{"index": index, "id": f"c{index}", "function": {"name": "orders_get"}}])

    step = say(chunk(reasoning="A"), "Looking.", made(0), chunk(reasoning="B"), made(1), finish="tool_calls")
    client.answer(say("Done."), messages=[*OPENING, *answered(client.answer(step, messages=OPENING))])
    blocks = client.sent.body["messages"][1]["content"]
    assert [block["type"] for block in blocks] == ["thinking", "text", "tool_use", "thinking", "tool_use"]
