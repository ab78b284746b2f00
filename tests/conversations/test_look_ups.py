"""How many model calls a look-up takes, and what the model is told beforehand."""

import pytest

from tests.support.endpoint import call, calls, say

pytestmark = pytest.mark.sqlite_is_enough

READ = call("orders_get", order="1042")


def cards(*numbers):
    return call("show_cards", references=[{"family": "order", "id": number} for number in numbers])


def test_cards_beside_the_read_take_two_calls(chat, endpoint):
    endpoint.script(calls(cards("1042"), READ), say("It is processing."))
    turn = chat.ask("shop", "where is 1042")
    assert (len(endpoint.requests), turn.text, len(turn.cards)) == (2, "It is processing.", 1)


@pytest.mark.parametrize(
    "answer",
    [
        "Order 1042 is Processing. Let me know if you need more.",
        "Ann Lee paid from her checking account.",
        "I am looking at it: it is processing.",
        "Ich sehe: Ann Lee hat bezahlt.",
        "Bestellung 1042 über 42,90 $ ist in Bearbeitung.",
    ],
)
def test_cards_with_the_answer_end_the_turn_and_the_conversation_goes_on(chat, endpoint, answer):
    endpoint.script(READ, calls(cards("1042"), text=answer), say("Ann Lee."))
    turn = chat.ask("shop", "where is 1042")
    assert (len(endpoint.requests), turn.outcome, turn.text, len(turn.cards)) == (2, "completed", answer, 1)
    chat.ask("shop", "whose is it", turn.conversation_id)
    assert [message["role"] for message in endpoint.requests[-1].messages[-3:]] == ["tool", "assistant", "user"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("", ["1042"]),
        ("Here is order 1042.", ["1042"]),
        ("Let me show you the order.", ["1042"]),
        ("Ich zeige die Bestellung von Ann Lee…", ["1042"]),
        ("注文を表示します。", ["1042"]),
        ("The order of Ann Lee:", ["1042"]),
        ("Order 1042 is processing.", ["1042", "99999"]),
    ],
)
def test_a_preamble_or_a_missing_card_does_not_end_the_turn(chat, endpoint, text, numbers):
    endpoint.script(READ, calls(cards(*numbers), text=text), say("It waits for Ann's word."))
    assert chat.ask("shop", "where is 1042").text.endswith("It waits for Ann's word.")


def test_what_was_said_with_the_cards_is_not_shown_again(chat, endpoint):
    endpoint.script(READ, calls(cards("1042"), text="Yes, she can."), say("Yes, she can. It is processing."))
    assert " ".join(chat.ask("shop", "can she cancel 1042").text.split()) == "Yes, she can. It is processing."


def test_the_model_is_told_the_caps_and_the_stores_statuses(team, chat, endpoint):
    team.as_user("admin").stores.check("shop")
    endpoint.script(say("Hello."))
    chat.ask("shop", "hello")
    assert all(
        told in endpoint.requests[0].text for told in ("30 calls and 5 proposals", "awaiting-pickup", "up to 50")
    )


def test_a_clamped_argument_is_reported(chat, endpoint):
    endpoint.script(call("products_list", per_page=100, page=-1), call("products_list", per_page="5"), say("Many."))
    chat.ask("shop", "list the products")
    clamped, plain = (message["content"] for message in endpoint.requests[-1].messages if message["role"] == "tool")
    assert '"adjusted":{"page":"1, not -1","per_page":"50, not 100"}' in clamped
    assert "adjusted" not in plain
