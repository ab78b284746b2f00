import pytest
from pydantic import BaseModel

from tests.support.endpoint import say
from woo_assist.agent.chat_service import ChatError
from woo_assist.llm.oneshot import ask, structured


class Facts(BaseModel):
    order: int


def facts(client, *answers):
    client.server.script(*map(say, answers))
    return client.wait(structured(client.service(), "Extract.", "Order 1042 is late.", Facts))


def test_ask_gives_the_text(client):
    client.server.script(say("<think>Hm</think> Dear Ann,\nsorry. "))
    assert client.wait(ask(client.service(), "Draft.", "Late")) == "Dear Ann,\nsorry."
    assert [message["content"] for message in client.sent.messages] == ["Draft.", "Late"]


@pytest.mark.parametrize("step", [say(" "), say("Dear", finish="length"), say("Dear Ann", usage={"prompt_tokens": 20})])
def test_an_empty_unfinished_or_half_read_answer_is_a_failure(client, step):
    client.server.script(step)
    with pytest.raises(ChatError):
        client.wait(ask(client.service(), "Draft.", "It is late. " * 100))


@pytest.mark.parametrize("answer", ['{"order": 1042}', 'Here it is:\n```json\n{"order": "1042"}\n```'])
def test_structured_needs_no_response_format(client, answer):
    assert facts(client, answer) == Facts(order=1042)
    assert "response_format" not in client.sent.body


@pytest.mark.parametrize(("wrong", "told"), [('{"id": 1}', "order: Field required"), ('{"order": 104', "Invalid JSON")])
def test_a_wrong_answer_is_corrected_once(client, wrong, told):
    assert facts(client, wrong, '{"order": 1042}') == Facts(order=1042)
    assert told in client.sent.messages[-1]["content"]
    with pytest.raises(ChatError) as raised:
        facts(client, wrong, wrong)
    assert raised.value.kind == "validation_error"
