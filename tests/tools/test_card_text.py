"""A card's text is what the screen shows of it."""

import html
import re

import pytest

from woo_assist.cards.markup import fact, lines, table, tag


def test_text_cannot_become_markup():
    note = tag("div.note", '<img src="x">\n&')
    assert note.html == '<div class="wa-note">&lt;img src=&quot;x&quot;&gt;<br>&amp;</div>'
    assert note.text == '<img src="x">\n&'


def test_facts_and_tables_read_as_lines_and_empty_ones_are_left_out():
    assert fact("Ship to", lines(["Ann Lee", "Oakland"])).text == "Ship to: Ann Lee, Oakland"
    assert table(("Item", "Qty"), [("Mug", "2")]).text == "Item | Qty\nMug | 2"
    assert fact("Phone", "") == table(("Item",), []) == tag("div")


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("/order 1042", ["Order #1042 · Processing", "Total $42.90", "The store's own notes", "Refund in wp-admin"]),
        ("/customer ann@example.com", ["Spent, less refunds: $126.00"]),
        ("/product TEE-TRAIL", ["Variation | SKU | Stock | Price", "TEE-TRAIL-XL"]),
        ("/product TEE-TRAIL-XL", ["SKU: TEE-TRAIL-XL"]),
        ("/order 1395", ["The payment failed: “Your card has insufficient funds.”", "Pay link:", "IP address: 203."]),
        ("/coupon welcome10 for <New@Example.com>", ["new@example.com can use it today"]),
        ("/coupon welcome10", ["Discount: 10% off"]),
        ("/sales last week", ["Net sales: $", "Gross sales | $"]),
        ("/top", ["Product | Sales | Items"]),
    ],
)
def test_every_word_on_a_card_is_in_its_text_and_in_the_export(console, command, said):
    chat = console.as_user().chat
    turn = chat.ask("demo", command)
    card = turn.cards[0]
    assert turn.as_json()["cards"][0]["text"] == card.text
    assert [phrase for phrase in said if phrase not in card.text] == []
    on_screen = html.unescape(re.sub("<[^>]+>", " ", card.body().html))
    assert [word for word in on_screen.split() if word not in card.text] == []
    export = chat.export(turn.conversation_id)
    assert [line for line in card.text.splitlines() if line not in export] == []
