"""How often `/order` waits for the store before its card, and that the card is none the less true for it."""

import pytest

from woo_assist.values import Reference

pytestmark = pytest.mark.sqlite_is_enough


@pytest.fixture
def ask(team):
    return lambda text: team.as_user("agent").chat.ask("shop", text)


@pytest.mark.parametrize(
    ("order", "shown"),
    [("1042", "Holding this"), ("#1044", "Shipped"), ("id:1214", "#401"), ("1390", "pickup")],
)
def test_it_waits_once_for_four_requests(ask, rounds, order, shown):
    [card] = ask(f"/order {order}").cards
    assert list(map(len, rounds)) == [4], rounds
    assert shown in card.text


@pytest.mark.parametrize(
    ("order", "shown", "lacking"),
    [("1377", "Shipped", ["subscriptions"]), ("1045", "Returned through", ["subscriptions", "fulfillments"])],
)
def test_a_store_with_fewer_plugins_is_asked_for_more_in_that_wait(team, shop, ask, rounds, order, shown, lacking):
    for plugin in lacking:
        shop.switch(plugin, on=False)
    team.as_user("admin").stores.check("shop")
    before = len(rounds)
    assert shown in ask(f"/order {order}").cards[0].text
    assert len(rounds) == before + 1, rounds


@pytest.mark.parametrize("numbering", [False, True])
def test_the_card_says_all_that_one_read_at_leisure_does(team, shop, ask, clock, numbering):
    shop.switch("numbering", on=numbering)
    chat = team.as_user("agent").chat
    for id in (1042, 1045, 1200, 1321, 1369, 1373, 1379, 1395, 1398):
        clock.advance(seconds=60 - clock().second)  # A card says in which minute it was read.
        turn = ask(f"/order id:{id}")
        [read_again] = chat.show(turn.id, [Reference("order", str(id))])
        assert turn.as_json()["cards"][0]["text"] == read_again.text


def test_a_subscription_is_still_no_order(ask):
    assert "That is a subscription" in ask("/order 401").text


def test_what_was_read_ahead_may_fail_only_if_the_card_does_not_need_it(ask, host):
    host.on("GET", "/fulfillments").reply(500)
    assert ask("/order 1042").cards
    assert not ask("/order 1377").cards


def test_a_status_that_the_last_check_did_not_know_is_asked_for(ask, host):
    host.on("GET", "/orders$").rewrite(lambda rows: [row | {"status": "wrapping"} for row in rows])
    host.on("GET", "/statuses").rewrite(lambda rows: [*rows, {"slug": "wrapping", "name": "Gift wrap"}])
    assert ask("/order 1042").cards[0].status.label == "Gift wrap"
