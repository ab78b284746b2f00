from itertools import count

import pytest

from tests.support.endpoint import call, calls, chunk, fail, raw, say
from woo_assist.agent.prompt import fixed_prompt
from woo_assist.llm.model_check import check_model

LOOK_UP = call("orders_get", order="1042")
ANSWER = say("It is processing.")


def check(client, *steps, tick=1):
    client.server.script(*steps)
    return client.wait(check_model(client.service(), client.tools, timer=count(step=tick).__next__))


def faults(report):
    assert all(finding.advice for finding in report.findings if finding.grade != "good")
    return {finding.name: finding.grade for finding in report.findings if finding.grade != "good"}


def test_a_good_model(client):
    report = check(client, LOOK_UP, ANSWER)
    details = {finding.name: finding.detail for finding in report.findings}
    assert list(details) == ["Tool calling", "Streaming", "Time to first token", "Whole prompt"]
    assert details["Time to first token"].startswith("1.0 s to its first word")
    assert (report.usable, faults(report)) == (True, {})
    assert (client.sent.messages[0]["content"], client.sent.tool_names) == (fixed_prompt(), ["orders_get"])
    assert client.sent.messages[1]["content"].startswith("[Console] Store:")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([fail(401)], {"Connection": "bad"}),
        ([ANSWER], {"Tool calling": "bad"}),
        ([calls(("orders_get", '{"order": 1042')), ANSWER], {"Tool calling": "bad"}),
        ([call("orders_get", order=7), ANSWER], {"Tool calling": "warning"}),
        ([say('{"name": "orders_get", "arguments": {"order": 1042}}'), ANSWER], {"Tool calling": "warning"}),
        ([LOOK_UP, fail(400)], {"Tool calling": "bad", "Streaming": "warning"}),
        ([LOOK_UP, raw(chunk("stop", content="It is processing."))], {"Streaming": "warning"}),
        ([calls(LOOK_UP, usage={"prompt_tokens": 100}), ANSWER], {"Whole prompt": "bad"}),
        ([LOOK_UP, fail(400, {"error": "the input length exceeds the context length"})], {"Whole prompt": "bad"}),
        ([calls(LOOK_UP, usage={"prompt_tokens": 0}), ANSWER], {"Whole prompt": "warning"}),
    ],
)
def test_each_fault_is_reported_with_advice(client, steps, expected):
    report = check(client, *steps)
    assert faults(report) == expected
    assert report.usable == ("bad" not in expected.values())


def test_a_slow_model(client):
    assert faults(check(client, LOOK_UP, ANSWER, tick=30)) == {"Time to first token": "warning"}
