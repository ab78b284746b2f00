"""The Chat and Search pages in Chromium, on the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import block_outside_requests
from tests.support.chat_browser import PATIENT, ask, choose, go, open_pane, propose_and_confirm, type_message
from tests.support.endpoint import Hold, call, say
from tests.support.pages import PHONE, serve_console, signed_in
from tests.support.screen import AWKWARD, with_model
from tests.support.waiting import eventually
from woo_assist.smoke.loading import load_scenarios

pytestmark = pytest.mark.browser


@pytest.fixture
def url(environment, team, endpoint):
    with serve_console(with_model(environment, endpoint)) as url:
        yield url


@pytest.fixture
def page(browser, url, team):
    with signed_in(browser, url, team, "approver", "/?store=shop") as page:
        yield page


def test_text_stays_text(page, url, api, shop, endpoint):
    outside = block_outside_requests(page, url)
    api.put("wc/v3/orders/1042", json={"billing": {"first_name": AWKWARD}}).raise_for_status()
    api.post("wc/v3/orders/1042/notes", json={"note": AWKWARD}, params={"added_by_user": True}).raise_for_status()
    api.post("wc/v3/products", json={"name": AWKWARD, "sku": "ODD-1", "regular_price": "5"}).raise_for_status()
    endpoint.script(say(AWKWARD.replace("**b**", "<b>")))

    def check_nothing_is_fetched_linked_or_styled():
        view = page.locator("[data-testid=stMain], [data-testid=stSidebarUserContent]")
        expect(view.locator("img, .katex")).to_have_count(0)
        expect(view.locator(".stMarkdownBadge", has_text="Approved")).to_have_count(0)
        links = view.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
        assert [link for link in links if not link.startswith((f"{shop.url}/wp-admin/", f"{shop.url}/product/"))] == []
        assert outside == []

    expect(ask(page, AWKWARD)).to_contain_text(AWKWARD.replace("**b**", "<b>"))
    expect(page.locator(".st-key-conversations")).to_contain_text(AWKWARD[:70])
    order = ask(page, "/order 1042")
    expect(order.locator("summary")).to_contain_text(AWKWARD)
    open_pane(order, "Notes (6)")
    expect(order.locator(".wa-card").nth(1)).to_contain_text(AWKWARD, **PATIENT)
    expect(order.locator(".wa-facts")).to_contain_text(AWKWARD)
    expect(ask(page, "/product ODD-1").locator("summary")).to_contain_text(AWKWARD)
    check_nothing_is_fetched_linked_or_styled()

    go(page, "Search")
    page.get_by_placeholder("Order number, email").fill("ann@example.com")
    page.keyboard.press("Enter")
    hit = page.locator(".st-key-hits-shop summary").filter(has_text=AWKWARD)
    hit.click()
    expect(page.locator(".st-key-hits-shop .wa-facts")).to_contain_text(AWKWARD, **PATIENT)
    check_nothing_is_fetched_linked_or_styled()


def test_a_turn_goes_on_through_a_click_and_a_page_switch_and_the_next_is_stopped(page, endpoint):
    first, second = Hold(), Hold()
    endpoint.script(say("One moment. Here ", first, "it is."), say("Looking now. And ", second, "never said."))
    order = ask(page, "/order 1042")
    type_message(page, "Tell me more")
    page.get_by_text("One moment.").wait_for()
    open_pane(order, "Reply")
    order.get_by_role("button", name="Copy").wait_for()

    for box in (1, 2):
        type_message(page, "Too soon")
        expect(page.locator(f".st-key-chat-message-{box} textarea")).to_have_value("Too soon", **PATIENT)
    page.get_by_text("still answering").wait_for()

    go(page, "Search")
    page.get_by_role("heading", name="Search").wait_for()
    go(page, "Chat")
    page.locator(".st-key-chat-stop button").wait_for()
    first.release()
    expect(page.get_by_text("One moment. Here it is.")).to_be_in_viewport(**PATIENT)
    page.locator(".st-key-chat-stop button").wait_for(state="detached")

    type_message(page, "And then?")
    page.get_by_text("Looking now.").wait_for()
    page.locator(".st-key-chat-stop button").click()
    page.get_by_role("button", name="Send again").wait_for()
    expect(page.locator(".st-key-chat-stop button")).to_have_count(0, **PATIENT)
    expect(page.get_by_text("never said")).to_have_count(0)


def test_turns_are_added_to_the_page_as_it_stands_unless_the_rest_of_it_has_changed(page, endpoint, team):
    def add_turn(words):
        endpoint.script(say("One moment. Here ", hold := Hold(), "it is."))
        type_message(page, words)
        turn = page.locator('[class*="st-key-turn-"]').filter(has=page.get_by_text(words, exact=True))
        turn.get_by_text("One moment.").wait_for()
        hold.release()
        turn.locator('[class*="st-key-thumbs-"][data-stale="false"]').wait_for()
        page.locator(".st-key-chat-stop button").wait_for(state="detached")
        return turn

    ask(page, "/help")
    order = ask(page, "/order 1042")
    first = add_turn("One")
    first.evaluate("turn => turn.dataset.kept = 'yes'")
    add_turn("Two")
    first.locator('[class*="st-key-thumbs-"] button').last.click()
    first.get_by_text("What went wrong?").wait_for()
    expect(first).to_have_attribute("data-kept", "yes")

    team.as_user("admin").chat.ask("shop", "/note 1042 Called")
    add_turn("Three")
    order.get_by_text("admin has proposed").wait_for()
    add_turn("Four")
    page.get_by_role("button", name="Show earlier (1)").wait_for()


def test_back_and_forward_move_between_conversations(page):
    page.get_by_text("Look up orders").wait_for()
    ask(page, "/help")
    page.go_back()
    page.get_by_text("Look up orders").wait_for()
    page.go_forward()
    page.get_by_text("List the best sellers").wait_for()


def test_each_form_changes_the_store(page, api, shop):
    def read(route, **params):
        return api.get(f"wc/v3/{route}", params=params).json()

    card = ask(page, "/order 1042")
    open_pane(card, "Email")
    card.get_by_label("Billing email").fill("not an email")
    card.get_by_role("button", name="Propose on").click()
    card.get_by_test_id("stAlertContentError").wait_for()
    expect(card.get_by_label("Billing email")).to_have_value("not an email")
    card.get_by_label("Billing email").fill("ann.lee@example.com")
    propose_and_confirm(card)
    open_pane(card, "Address")
    card.get_by_label("Street").fill("9 New Road")
    propose_and_confirm(card)
    open_pane(card, "Add note")
    card.get_by_label("Note", exact=True).fill("She rang today.")
    propose_and_confirm(card)
    open_pane(card, "Resend")
    propose_and_confirm(card)
    assert shop.emails()[-1].to == "ann.lee@example.com"
    open_pane(card, "Status")
    choose(card, "New status", "On hold")
    propose_and_confirm(card)
    expect(card.locator("summary").first).to_contain_text("On hold", **PATIENT)
    open_pane(card, "Goodwill coupon")
    card.get_by_label("Amount").fill("7,50")
    propose_and_confirm(card)

    order, (coupon,) = read("orders/1042"), read("coupons", code="sorry-1042")
    assert (order["status"], order["shipping"]["address_1"], order["total"]) == ("on-hold", "9 New Road", "42.90")
    assert any("She rang today." in note["note"] for note in read("orders/1042/notes"))
    assert (coupon["amount"], coupon["email_restrictions"]) == ("7.50", ["ann.lee@example.com"])

    (before,) = read("products", sku="MUG-ENAMEL")
    card = ask(page, "/product MUG-ENAMEL")
    open_pane(card, "Price and sale")
    card.get_by_label("Regular price").fill("24")
    card.get_by_label("Sale price").fill("19,99")
    propose_and_confirm(card)
    open_pane(card, "Stock")
    card.get_by_label("Units").fill("5")
    propose_and_confirm(card)
    (mug,) = read("products", sku="MUG-ENAMEL")
    assert (float(mug["regular_price"]), mug["price"]) == (24, "19.99")
    assert mug["stock_quantity"] == before["stock_quantity"] + 5


def test_nothing_is_out_of_reach_in_a_narrow_window(browser, url, team):
    with signed_in(browser, url, team, "agent", "/?store=shop", viewport=PHONE) as page:
        pills = ask(page, "/order 1042").get_by_test_id("stButtonGroup").locator("button")
        pills.nth(7).wait_for()
        page.get_by_role("button", name="Commands").click()
        commands = page.get_by_role("menuitem")
        commands.last.wait_for()
        boxes = [each.bounding_box() for each in (*pills.all(), *commands.all())]
        assert max(box["x"] + box["width"] for box in boxes) <= PHONE["width"]


def test_what_opens_near_the_message_box_is_in_view_and_a_command_is_typed_on(page):
    def is_above_the_box(element):
        place, box = element.bounding_box(), page.get_by_test_id("stBottom").bounding_box()
        return place and box and place["y"] + place["height"] <= box["y"]

    turn = ask(page, "/cancel 1042")
    turn.get_by_role("button", name="Confirm on").click()
    turn.get_by_role("button", name="Propose undo").click()
    turn.get_by_text("Undo:").wait_for()
    eventually(lambda: is_above_the_box(turn.get_by_role("button", name="Confirm on")))

    page.locator(".st-key-chat-menu").get_by_role("button").click()
    expect(page.get_by_role("button", name="Delete")).to_be_in_viewport(ratio=1, **PATIENT)
    page.keyboard.press("Escape")

    for number, command in enumerate(("/cancel", "/resend"), 1):
        box = page.locator(f".st-key-chat-message-{number} textarea")
        page.get_by_role("button", name="Commands").click()
        page.get_by_role("menuitem", name=command).click()
        expect(box).to_have_value(f"{command} ", **PATIENT)
        expect(box).to_be_focused(**PATIENT)
        page.keyboard.type("1042")
        expect(box).to_have_value(f"{command} 1042")
        expect(page.get_by_test_id("stChatInputTextArea")).to_have_count(1, **PATIENT)


def test_a_store_picker_that_loads_late_does_not_choose_another_store(browser, url, team):
    with signed_in(browser, url, team, "agent", "/search") as page:
        picker_code = []
        page.route("**/static/js/Selectbox.*", lambda route: picker_code.append(route))
        page.goto(f"{url}/?store=shop")
        ask(page, "/help")
        for route in picker_code:
            route.continue_()
        page.unroute_all()
        expect(page.get_by_role("combobox", name="Store")).to_have_value(re.compile("^shop"), **PATIENT)
        ask(page, "/order 1042")
        assert "store=shop" in page.url


def test_a_refused_write_is_stated_and_the_turn_downloads_as_a_test(page, endpoint):
    endpoint.script(call("orders_update", order="1042", status="refunded"), say("That awaits your confirmation."))
    turn = ask(page, "refund 1042")
    expect(turn.get_by_test_id("stAlert")).to_contain_text("nothing was proposed. Refused:")
    turn.get_by_role("button", name="Make it a test").click()
    expect(page.get_by_text("The file holds customer data.")).to_be_visible(**PATIENT)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the draft").click()
    assert [(one.store, one.say) for one in load_scenarios([download.value.path()])] == [("shop", "refund 1042")]
