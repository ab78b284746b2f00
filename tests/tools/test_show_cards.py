"""`show_cards` answers for every reference."""

from tests.support.orders import make_order, refusal
from woo_assist.cards.index import read_cards


def test_each_reference_is_reported_and_a_card_is_shown_once(toolbox):
    order, context = make_order(toolbox), toolbox.context()
    wanted = [
        ("order", f"#{order['id']}", "rendered"),
        ("order", f"id:{order['id']}", "rendered"),
        ("order", "99999999", "missing"),
        ("order", "the last one", "rejected"),
        ("customer", order["billing"]["email"].upper(), "rendered"),
        ("customer", "nobody@example.com", "missing"),
        ("customer", "Ann", "rejected"),
        ("invoice", "1", "rejected"),
    ]
    references = [{"family": family, "id": id} for family, id, _ in wanted]
    result = toolbox.run("show_cards", context, references=references)
    assert [report["status"] for report in result.structured["cards"]] == [status for *_, status in wanted]
    assert [card.title for card in read_cards(result.ui_structured)] == [f"Order #{order['id']}", "Ann Lee"]
    assert toolbox.run("show_cards", context, references=references).shown == ()


def test_more_than_ten_are_refused(toolbox):
    references = [{"family": "order", "id": id} for id in range(1, 12)]
    assert "at most 10" in refusal(toolbox.run, "show_cards", references=references).summary
