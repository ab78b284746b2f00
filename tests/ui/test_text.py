"""What can be told without a browser. tests/browser/test_literal_text.py checks the screen itself."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from woo_assist.ui.text import chart_label, literal, reply

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>!#&|~:-+=.1 a\n", "\n\n", "```", "\n- ", "\n> ", "![x](y)", "<b>", "\n|-|\n", "[a]: b", "    "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def tokens(source):
    return [inner for token in PARSER.parse(source.replace(":red[]", "")) for inner in token.children or [token]]


@pytest.mark.parametrize("text", ["Ann O'Brien, 12 Elm St (rear)", "Order #1042 · 42.90", "T-shirt 50% off", ""])
def test_ordinary_text_needs_no_escapes(text):
    assert literal(text) == text


@given(TEXTS)
def test_literal_text_parses_back_to_itself(text):
    parsed = tokens(literal(text))
    assert {token.type for token in parsed} <= {"paragraph_open", "paragraph_close", "text", "hardbreak"}
    read = "".join("\n" if token.type == "hardbreak" else token.content for token in parsed)
    assert read.replace("\xa0", " ") == "\n".join(line.rstrip() for line in text.strip().splitlines())


@given(TEXTS)
def test_a_reply_never_holds_a_link_an_image_or_html(text):
    assert not {token.type for token in tokens(reply(text))} & {"link_open", "image", "html_inline", "html_block"}


@pytest.mark.parametrize(
    "markdown",
    [
        "## Orders\n\n**Two** are *late*, _one_ is ***very*** late",
        "- one\n  - two\n- three",
        "3. one\n4. two",
        "> one\n> \n> two",
        "| a | b |\n| :-- | --: |\n| 1 | **2** |",
        "````text\n```\n````",
    ],
)
def test_a_reply_keeps_its_markdown(markdown):
    assert reply(markdown) == markdown


@pytest.mark.parametrize(
    "text", ["a*b*c", "AB*12*", "snake_case_names", "__init__", "5$/10$", "[a](http://b)", "&amp;", "one\ntwo"]
)
def test_what_only_looks_like_markdown_is_literal_in_a_reply(text):
    assert reply(text) == literal(text)


def test_order_numbers_are_not_renumbered_as_a_list():
    assert "1050" in PARSER.render(reply("1042. Ann\n1050. Bob"))


def test_a_reply_loses_no_cell_of_a_table():
    assert "spare" in reply("| a | b |\n|---|---|\n| 1 | 2 | spare |")


def test_code_loses_its_language():
    assert reply("```mermaid\ngraph TD\n```") == "```text\ngraph TD\n```"


def test_a_chart_label_holds_no_markup_but_line_breaks():
    assert chart_label("<b>$1$</b>\n%{y}") == "&lt;b&gt;&#36;1&#36;&lt;/b&gt;<br>&#37;{y}"
