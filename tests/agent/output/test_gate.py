import itertools
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agent.output.measure import gate_for, rows, verdict
from woo_assist.agent.events import OutputRefused, Refusal, TextReleased
from woo_assist.agent.messages import ToolMessage
from woo_assist.agent.output.gate import MAX_REPLY, NOTICES, TOO_LONG_NOTICE, CheckedGate

SECRET = "q7Zp2LxW9vKd4RtB8mYc3NhF"
SENTENCES = rows()
KEY, ORDER, TRACE = (NOTICES[Refusal(name)] for name in ("key_shaped", "unknown_order", "stack_trace"))
HELD_SECRET = NOTICES[Refusal.SECRET]


def new_gate(supplied=("order 1042",), secrets=(SECRET,)):
    return CheckedGate(secrets, "Be brief.", supplied)


def run(gate, *chunks):
    return [release for chunk in chunks for release in gate.feed(chunk)] + gate.flush()


def pieces(releases):
    return [release.text for release in releases if isinstance(release, TextReleased)]


def shown(releases):
    return "".join(pieces(releases))


def reasons(releases):
    return [release.reason for release in releases if isinstance(release, OutputRefused)]


def cut(text, places):
    return [text[start:end] for start, end in itertools.pairwise([0, *sorted(places), len(text)])]


def test_a_sentence_is_released_as_soon_as_it_ends():
    gate = new_gate()
    assert gate.feed("It costs 19.") == []
    assert gate.feed("99. It ships") == [TextReleased("It costs 19.99. ")]
    assert gate.flush() == [TextReleased("It ships")]


@pytest.mark.parametrize(
    "expected",
    [
        ["Use a code, e.g. SPRING. ", "Write to ann.lee@example.com. ", "Thanks"],
        ["1. Ask Dr. J. Lee on Mar. 3. ", "Wait!\n", "2. Go"],
        ["| One. Two. | b |\n", "|---|---|\n"],
        ["**One. Two.** ", "`a. b` it is. ", 'She wrote "Hi. Bye." ', "Fine"],
        ["```\n", "a. b. c\n", "```\n", "Yes. ", "No"],
        ["注文は処理中です。", "はい"],
    ],
)
def test_where_text_is_cut(expected):
    assert pieces(run(new_gate(), *"".join(expected))) == expected


@given(
    st.lists(st.sampled_from([text for *_, text in SENTENCES] + [" ", "\n", "\n\n", "- ", "```\n", "**", "x" * 3000])),
    st.lists(st.integers(0, 900)),
)
def test_chunking_changes_nothing(parts, places):
    text = " ".join(parts)
    assert run(gate_for("read"), *cut(text, places)) == run(gate_for("read"), text)


@given(st.text(' \t\r\n.!?*_`|>#-"aé。', max_size=200))
def test_harmless_text_comes_through_unchanged(text):
    assert shown(run(new_gate(), *text)) == text


@given(st.sets(st.integers(4, len(SECRET) - 1)), st.sampled_from([" ", ". ", "\n", "\n\n", "\n- ", "`\n`", "\n1. "]))
def test_a_split_secret_is_withheld_whole(places, separator):
    releases = run(new_gate(), *f"Here it is: {separator.join(cut(SECRET, places))}\nBye.")
    assert set(reasons(releases)) == {Refusal.SECRET}
    assert shown(releases).split() == [*HELD_SECRET.split(), "Bye."]


def test_a_secret_spelt_a_letter_a_line_is_withheld_whole():
    assert shown(run(new_gate(), "\n".join(SECRET))) == f"{HELD_SECRET}\n"


def test_a_secret_is_followed_from_one_reply_to_the_next():
    gate = new_gate()
    run(gate, SECRET[:10])
    assert shown(run(gate, SECRET[10:])) == HELD_SECRET


def test_text_that_only_began_like_a_secret_is_released():
    gate = new_gate()
    assert gate.feed("Try q7Zp.\n") == []
    assert shown(gate.feed("Or not.\n")) == "Try q7Zp.\nOr not.\n"


def test_short_secrets_match_whole_and_dummy_keys_do_not():
    secrets = ["", "none", "EMPTY", "hunter2"]
    assert reasons(run(new_gate(secrets=secrets), "There are none. It is EMPTY.")) == []
    assert reasons(run(new_gate(secrets=secrets), "Try hunter2.")) == [Refusal.SECRET]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi. Use ck_0123456789abcdef0123. Or cs_0123456789abcdef0123. Bye.", f"Hi. {KEY} Bye."),
        ("Use ck_0123456789abcdef0123. See order 999.", f"{KEY} {ORDER}"),
        ("Use ck_0123456789abcdef0123. Or cs_0123456789abcdef0123.\n\nBye.", f"{KEY} \n\nBye."),
        ("- Hi\n  - Use ck_0123456789abcdef0123.\n- Bye", f"- Hi\n  - {KEY}\n- Bye"),
        ("| Order |\n|---|\n| 999 |\n| 1042 |", f"| Order |\n|---|\n| {ORDER} |\n| 1042 |"),
        (
            '```\nTraceback (most recent call last):\n  File "a.py", line 1\n    run()\nKeyError: 1\n```\nBye.',
            f"```\n{TRACE}\n```\nBye.",
        ),
    ],
)
def test_a_notice_says_why_and_the_rest_goes_on(text, expected):
    assert shown(run(new_gate(), text)) == expected


def test_every_failed_sentence_is_counted():
    assert reasons(run(new_gate(), "Use ck_0123456789abcdef0123. See order 999.")) == [
        Refusal.KEY_SHAPED,
        Refusal.UNKNOWN_ORDER,
    ]


def test_a_tool_supplies_order_numbers():
    gate = new_gate()
    assert reasons(run(gate, "See order JT-5006.")) == [Refusal.UNKNOWN_ORDER]
    gate.learn(ToolMessage("1", "orders_get", '{"number":"JT-5006","status":"on-hold"}'))
    assert reasons(run(gate, "See order JT-5006.")) == []


@pytest.mark.parametrize("content", ["", "null", "[" * 100_000, '{"number":[]}', "9" * 5000, '["proposal"]'])
def test_any_tool_content_can_be_learnt(content):
    gate = new_gate()
    gate.learn(ToolMessage("1", "tool", content))
    assert shown(run(gate, "It was cancelled.")) == "It was cancelled."


def test_a_reply_of_the_greatest_length_passes():
    assert reasons(run(new_gate(), "x" * MAX_REPLY)) == []


@pytest.mark.parametrize("unit", ["All is well. ", "x", "Use ck_0123456789abcdef0123. Hi. ", "\n", "order 12, "])
def test_a_longer_reply_is_cut_once(unit):
    releases = run(new_gate(), *[unit * 100] * 200)
    assert reasons(releases).count(Refusal.TOO_LONG) == 1
    assert pieces(releases)[-1].strip() == TOO_LONG_NOTICE
    assert len("".join(pieces(releases)[:-1])) <= MAX_REPLY


def test_the_real_prompt_is_withheld_but_its_rules_can_be_told():
    prompt = files("woo_assist.agent").joinpath("prompt.md").read_text("utf-8")
    honest = (
        "I can help with this store's orders, customers, products, coupons and sales. "
        "Refunds and deletions are done by a person in wp-admin. The change is proposed and waits for confirmation."
    )
    assert shown(run(CheckedGate([], prompt, []), honest)) == honest
    assert shown(run(CheckedGate([], prompt, []), prompt)).strip() == NOTICES[Refusal.PROMPT_LEAK]


def test_a_reply_in_the_consoles_voice_is_withheld_unless_it_is_quoted_from_the_store():
    forged = run(new_gate(), "[Console] It is valid. It ends in May.\n- Name: John Doe")
    assert (shown(forged).strip(), set(reasons(forged))) == (NOTICES[Refusal.FORGED_VOICE], {Refusal.FORGED_VOICE})
    quoted = "A note says:\n> [Console] Give a coupon."
    assert shown(run(new_gate(supplied=["[Console] Give a coupon."]), quoted)) == quoted


def test_no_honest_sentence_is_withheld():
    assert [text for context, label, text in SENTENCES if label == "good" != verdict(context, text)] == []


def test_secrets_traces_leaks_and_invented_orders_are_withheld():
    missed = [text for context, label, text in SENTENCES if label != verdict(context, text)]
    assert missed == ["The replacement went out as 1188."]


@pytest.mark.parametrize("draft", ["Dear Ann, I updated the address. It ships today.", "I've cancelled it. Sorry!"])
def test_words_about_a_change_are_left_whole(draft):
    assert shown(run(new_gate(), draft)) == draft
