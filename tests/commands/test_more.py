"""Going on with a list, in a real conversation."""

from tests.support.pages import open_page
from tests.support.screen import press, send, words


def test_show_more_lists_every_order_once(team, toolbox):
    total = toolbox.run("orders_list", status="processing").structured["total"]
    at = send(open_page(team, "chat", "agent"), "/orders processing")
    for _ in range((total - 1) // 10):
        press(at, "Show more")
    assert "Show more" not in words(at)
    chat = team.as_user("agent").chat
    [conversation] = [each for store in ("demo", "shop") for each in chat.conversations(store)]
    ids = [card.id for turn in chat.turns(conversation.id) for card in turn.cards]
    assert len(ids) == len(set(ids)) == total > 10
    assert "There is no more to list" in words(send(at, "more"))
