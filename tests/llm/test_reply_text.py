from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.endpoint import DONE, chunk, raw, say
from woo_assist.llm.reply_text import CallHold, ThinkingFilter

CALL = '{"name": "orders_get", "arguments": {"order": "1042"}}'


def letter_by_letter(text, finish="stop"):
    return raw(*(chunk(content=letter) for letter in text), chunk(finish), DONE)


@pytest.mark.parametrize("deliver", [letter_by_letter, lambda text: raw(chunk("stop", content=text))])
@pytest.mark.parametrize(
    "text",
    [
        f"\n{CALL}\n",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"```json\n{CALL}\n```",
        f"<think>I need the order.</think>\n\n<tool_call>{CALL}</tool_call>",
        f"[TOOL_CALLS][{CALL}]",
        f'{{"type": "function", "function": {CALL}}}',
        '<|python_tag|>{"name": "orders_get", "parameters": {"order": "1042"}}',
        '<function=orders_get>{"order": "1042"}</function>',
        r'{"name": "orders_get", "arguments": "{\"order\": \"1042\"}"}',
    ],
)
def test_a_call_written_as_text_becomes_a_call(client, deliver, text):
    answer = client.answer(deliver(text))
    assert (answer.text, answer.calls, answer.end.call_was_text) == ("", [("orders_get", '{"order":"1042"}')], True)


@pytest.mark.parametrize(
    "text",
    [
        f"The note says {CALL}",
        f"{CALL} is what I would send.",
        f"{CALL}\n{CALL}",
        f"[{CALL}, {CALL}]",
        CALL[:-1],
        CALL.replace("orders_get", "orders_delete"),
        '{"name": "orders_get", "arguments": 3}',
        "```\nAnn Lee\n```",
        "<3 and a < b <thin",
    ],
)
def test_anything_else_stays_text(client, text):
    answer = client.answer(letter_by_letter(text))
    assert (answer.text, answer.calls) == (text, [])


def test_a_text_call_is_not_taken_when_cut_off_or_with_no_tools_on_offer(client):
    assert client.answer(letter_by_letter(CALL, "length")).calls == []
    assert client.answer(say(CALL), tools=()).calls == []


def test_a_call_cut_off_before_its_arguments_is_not_a_call_without_any(client):
    opening = chunk(tool_calls=[{"id": "a", "function": {"name": "orders_list", "arguments": ""}}])
    assert client.answer(raw(opening, chunk("length"))).calls == []
    assert client.answer(raw(opening, chunk("tool_calls"))).calls == [("orders_list", "{}")]


@pytest.mark.parametrize("start", ["Order", "[Ann]", "`SKU", "<b>", "```\nAnn"])
def test_prose_is_not_held_back(start):
    assert CallHold({"orders_get"}).feed(start) == start


@given(st.sets(st.integers(0, 70)))
def test_thinking_is_dropped_wherever_it_is_split(cuts):
    text = "<think>a <b> </thin</think>One < two<thought>x</thought>.<think>unended"
    edges = sorted({0, *cuts, len(text)})
    thinking = ThinkingFilter()
    shown = [thinking.feed(text[start:end]) for start, end in pairwise(edges)]
    assert "".join(shown) + thinking.flush() == "One < two."


def test_half_a_surrogate_pair_is_replaced(client):
    assert client.answer(raw(chunk("stop", content="Hi \ud83d"))).text == "Hi ?"
