"""Bodies recorded from llama.cpp's server running SmolLM3-3B."""

import random
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.endpoint import fail, raw
from woo_assist.agent.chat_service import Usage

STREAMS = Path(__file__).parent / "streams"
EXPECTED = {
    "plain-text": ('"Welcome to our store! How may I assist you today?"', []),
    "non-ascii": ("Zoë Müller, 19,50 €, 注文ありがとう 📦", []),
    "reasoning": ("The answer is 5.", []),
    "one-tool-call-usage": ("", [("orders_get", '{"id": 1042}')]),
    "parallel-tool-calls": ("", [("orders_get", '{"id": 1042}'), ("orders_get", '{"id": 1043}')]),
    "truncated-tool-call": ("", [("orders_get", '{"id": 104')]),
}


def recorded(name):
    return (STREAMS / f"{name}.sse").read_bytes()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_stream_parses_however_its_bytes_are_split(client, name, newline):
    body = recorded(name).replace(b"\n", newline)
    chance = random.Random(name)
    delicate = [at + side for at, byte in enumerate(body) if byte > 127 or byte in b"\r\n" for side in (0, 1)]
    splits = [[], delicate, *(chance.sample(range(len(body)), 100) for _ in range(3))]
    if name == "non-ascii":
        splits.append(range(len(body)))
    for cuts in splits:
        answer = client.answer(raw(*(body[start:end] for start, end in pairwise(sorted({0, *cuts, len(body)})))))
        assert (answer.text, answer.calls) == EXPECTED[name]
        assert answer.end.cut_off == (name == "truncated-tool-call")


def test_usage_and_reasoning_are_kept(client):
    assert client.answer(raw(recorded("one-tool-call-usage"))).end.usage == Usage(205, 21, cached_tokens=46)
    assert client.answer(raw(recorded("reasoning"))).end.echo["reasoning_content"].startswith("Okay, let's see.")


def test_context_overflow(client):
    error = client.failure(fail(400, (STREAMS / "context-overflow.http400.json").read_bytes()))
    assert error.kind == "context_overflow"
    assert "8192 tokens" in str(error)
