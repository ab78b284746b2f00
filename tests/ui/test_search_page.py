from tests.support.pages import open_page
from tests.support.screen import labelled, open_row, panes, press, rows, settled, words
from tests.support.team import add_account
from tests.support.waiting import eventually


def search(team, text, user="agent"):
    at = open_page(team, "search", user)
    at.text_input(key="search-text").set_value(text)
    return at.button(key="search-go").click().run()


def test_stores_answer_one_by_one(team, host):
    gate = host.on("GET").hold_before()
    at = search(team, "ann@example.com")
    eventually(lambda: len(rows(at.run())) == 2)
    assert "Waiting for" in words(at)
    gate.release()
    eventually(lambda: "4 orders found in 2 stores" in words(at.run()))


def test_the_count_tells_stores_with_hits_from_stores_searched(team, toolbox):
    toolbox.api.put("wc/v3/orders/1042", json={"billing": {"email": "only.here@example.com"}}).raise_for_status()
    assert "1 order found in 1 of 2 stores" in words(settled(search(team, "only.here@example.com")))


def test_a_store_that_is_down_is_named_beside_an_empty_result(team, host):
    host.on("GET").firewall()
    text = words(settled(search(team, "nobody@example.com")))
    assert "1 store could not be searched" in text
    assert "was not searched" in text
    assert "No orders with the billing email nobody@example.com" in text


def test_a_single_hit_opens_takes_a_change_and_goes_on_in_the_chat(team, toolbox):
    kim = add_account(team, "kim", "agent", ["shop"])
    at = settled(search(team, "#1042", "kim"))
    panes(at).set_value("status").run()
    labelled(at.selectbox, "New status").set_value("on-hold")
    press(press(at, "Propose on"), "Confirm on")
    assert toolbox.api.get("wc/v3/orders/1042").json()["status"] == "on-hold"
    assert "badge[On hold]" in words(at)
    assert "Confirm on" in words(press(at, "Propose undo"))
    press(at, "Continue in chat")
    assert at.chat_input
    assert [conversation.title for conversation in kim.chat.conversations("shop")] == ["/order 1042"]


def test_a_hit_that_cannot_be_read_says_why(team, host):
    add_account(team, "kim", "agent", ["shop"])
    at = search(team, "ann@example.com", "kim")
    eventually(lambda: rows(at.run()))
    host.on("GET").firewall()
    assert "403" in open_row(at).error[0].value


def test_results_leave_with_the_grant(team):
    at = search(team, "ann@example.com")
    eventually(lambda: len(rows(at.run())) == 4)
    add_account(team, "agent", "agent", ["demo"])
    assert len(rows(at.run())) == 2


def test_an_empty_search_says_what_to_type(team):
    assert "Type an order number" in words(search(team, "  "))
