import pytest

from tests.support.endpoint import DONE, chunk, raw
from woo_assist.agent.messages import AssistantMessage, UserMessage

PROSE = "Please tell the customer that her order has shipped today. " * 330  # About 3,650 tokens.


@pytest.mark.parametrize(
    ("text", "usage", "fingerprint", "cut"),
    [
        (PROSE, {"prompt_tokens": 3650}, None, False),
        (PROSE * 3, {"prompt_tokens": 4000}, None, True),
        (PROSE + PROSE[:4000], {"prompt_tokens": 4096}, "fp_ollama", True),
        (PROSE, {"prompt_tokens": 4096, "prompt_tokens_details": {"cached_tokens": 0}}, "fp_1", False),
        (PROSE[:13000], {"prompt_tokens": 2051}, "fp_ollama", True),
        (PROSE[:9000], {"prompt_tokens": 4096}, "fp_ollama", False),
        (PROSE, {"prompt_tokens": 50, "prompt_tokens_details": {"cached_tokens": 3600}}, None, False),
        (PROSE, {"prompt_tokens": 50, "cache_read_input_tokens": 3600}, None, False),
        (PROSE, {"prompt_tokens": 0}, None, False),
        (PROSE, {"prompt_tokens": None}, None, False),
        ("-" * 19000, {"prompt_tokens": 350}, None, False),
        ("注文ありがとう。" * 2000, {"prompt_tokens": 6000}, None, False),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_cut_prompt_is_told_from_an_honest_count(client, text, usage, fingerprint, cut):
    counts = {"choices": [], "usage": usage, "system_fingerprint": fingerprint}
    answer = client.answer(raw(chunk("stop", content="Hi"), counts, DONE), messages=[UserMessage(text)])
    assert answer.end.prompt_cut is cut


@pytest.mark.parametrize(("second", "cut"), [(3700 + 380, False), (3700 + 150, True)])
def test_a_message_that_ollama_left_out_shows_in_how_little_the_count_grew(client, second, cut):
    chat, asked = client.service(), [UserMessage(PROSE)]

    async def is_cut(messages, counted):
        counts = {"choices": [], "usage": {"prompt_tokens": counted}, "system_fingerprint": "fp_ollama"}
        client.server.script(raw(chunk("stop", content="Hi"), counts, DONE))
        return [event async for event in chat.stream(messages, client.tools)][-1].prompt_cut

    assert not client.wait(is_cut(asked, 3700))
    assert client.wait(is_cut([*asked, AssistantMessage("Hi"), UserMessage(PROSE[:2000])], second)) is cut
