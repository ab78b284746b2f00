from tests.support.crowd import add_orders, buyer
from tests.support.pages import open_page
from tests.support.screen import labelled, open_row, panes, press, rows, settled, words
from tests.support.team import add_account, add_store
from tests.support.waiting import eventually
from woo_assist.demo.server import DemoStore
from woo_assist.shop.plan import Call


def search(team, text, user="agent"):
    at = open_page(team, "search", user)
    at.text_input(key="search-text").set_value(text)
    return at.button(key="search-go").click().run()


def test_stores_answer_one_by_one(team, second_store, host):
    gate = host.on("GET").hold_before()
    at = search(team, "ann@example.com")
    eventually(lambda: len(rows(at.run())) == 2)
    assert "Waiting for" in words(at)
    gate.release()
    eventually(lambda: "4 orders found in 2 stores" in words(at.run()))


def test_the_count_tells_stores_with_hits_from_stores_searched(team, second_store, toolbox):
    toolbox.api.put("wc/v3/orders/1042", json={"billing": {"email": "only.here@example.com"}}).raise_for_status()
    assert "1 order found in 1 of 2 stores" in words(settled(search(team, "only.here@example.com")))


def test_of_many_stores_a_few_are_drawn_and_any_can_be_chosen(team, shop):
    for number in range(7):
        add_store(team, f"s{number}", shop)
    at = search(team, "ann@example.com")
    assert ("16 orders found in 8 stores" in words(settled(at)), len(rows(at))) == (True, 10)
    for slug in ("s0", "s5"):
        at.selectbox[0].set_value(slug).run()
        assert [f"-{slug}-order-" in row.proto.id for row in rows(at)] == [True, True]


def test_an_order_with_the_very_number_goes_before_stores_that_answered_sooner(team, second_store, toolbox, host):
    number = toolbox.api.post("wc/v3/orders", json={"status": "processing"}).json()["number"]
    demo = team.as_user("admin")
    change = Call(tool="orders_update", arguments={"order": "1042", "shipping": {"address_1": f"{number} Elm Road"}})
    demo.approvals.approve(demo.approvals.propose("other", change, words="").id)
    gate = host.on("GET").hold_before()
    at = search(team, number)
    eventually(lambda: rows(at.run()))
    gate.release()
    assert ["-shop-order-" in row.proto.id for row in rows(settled(at))][:2] == [True, False]


def test_a_store_that_is_down_is_named_beside_an_empty_result(team, second_store, host):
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


def test_goods_received_on_a_card_prepares_the_refund_once(team):
    kim = add_account(team, "kim", "agent", ["shop"]).approvals
    opening = Call(tool="returns_update", arguments={"order": "1044", "reason": "Too small"})
    kim.approve(kim.propose("shop", opening, words="").id)
    at = settled(search(team, "#1044", "kim"))
    panes(at).set_value("return-1-received").run()
    press(press(at, "Propose on"), "Confirm on")
    (outcome,) = (each for each in kim.list().proposals if each.state == "pending")
    assert outcome.plan.summary == "Request a refund of $89.00 on order #1044" and "is for return 1" in words(at)
    kim.reject(outcome.id)
    assert "Confirm on" not in words(at.run())


def test_a_hit_that_cannot_be_read_says_why(team, host):
    add_account(team, "kim", "agent", ["shop"])
    at = search(team, "ann@example.com", "kim")
    eventually(lambda: rows(at.run()))
    host.on("GET").firewall()
    assert "403" in open_row(at).error[0].value


def test_results_leave_with_the_grant(team, second_store):
    at = search(team, "ann@example.com")
    eventually(lambda: len(rows(at.run())) == 4)
    add_account(team, "agent", "agent", ["other"])
    assert len(rows(at.run())) == 2


def test_a_list_goes_on_to_its_end_and_its_rows_make_one_proposal(team, shop, toolbox):
    add_orders(shop, [buyer("Meg", "Okoro")] * 12)
    add_account(team, "kim", "agent", ["shop"])
    at = settled(search(team, "Meg Okoro", "kim"))
    assert len(rows(press(at, "Show more (2)"))) == 12 and "Show more" not in words(at)
    last = rows(at)[-1].label
    assert rows(settled(at.toggle[0].set_value(True).run()))[0].label == last
    press(at, "Select all 10")
    labelled(at.selectbox, "Status for the selected").set_value("on-hold")
    assert "Change 10 orders to On hold" in words(press(at, "Propose on"))


def test_the_chooser_and_the_total_do_not_wait_for_a_store_that_hangs(team, host, tmp_path):
    with DemoStore(tmp_path / "quick.sqlite") as quick:
        for number in range(6):
            add_store(team, f"s{number}", quick)
        host.on("GET").hold_before()
        at = search(team, "ann@example.com")
        eventually(lambda: "12 orders found so far" in words(at.run()) and at.selectbox)
        assert len(rows(at.selectbox[0].set_value("s4").run())) == 2 and "Waiting for" in words(at)


def test_an_empty_search_says_what_to_type(team):
    assert "Type an order number" in words(search(team, "  "))
