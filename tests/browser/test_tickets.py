"""From a customer's message to the reply, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_browser import PATIENT, type_message
from tests.support.pages import give_password, serve_console, sign_in, signed_in
from tests.support.team import add_account
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_a_pasted_message_is_a_copied_reply_in_three_clicks(browser, environment, console):
    with serve_console(environment) as url, signed_in(browser, url, console, "demo") as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.get_by_role("button", name="Paste a ticket").click()
        expect(page.get_by_label("The customer's message")).to_be_focused(**PATIENT)
        page.keyboard.insert_text("From: Pat <pat.walker+shop@example.com>\n\nMy card was refused for order 1395.")
        page.get_by_role("button", name="Find the order").click()
        page.get_by_text("is the buyer's address. That is not proof").wait_for()
        reply, copy = page.get_by_role("textbox", name="Reply"), page.locator("[class*=st-key-copy-button-] button")
        expect(reply).to_be_visible(**PATIENT)
        # The word stays for a moment only, which a busy machine can miss.
        copy.evaluate("b => new MutationObserver(() => window.said ||= b.dataset.said).observe(b, {attributes: true})")
        copy.click()
        assert eventually(lambda: page.evaluate("window.said")) == "Copied"
        assert clipboard(page).startswith("Hello Pat,\n\nThe payment of ")
        assert "/order-pay/1395/" in clipboard(page)

        reply.fill("It is on its way.")
        copy.click()
        page.wait_for_function("navigator.clipboard.readText().then(text => text == 'It is on its way.')")

        type_message(page, "Hello, this is Ann (ann@example.com). Where are my things?")
        page.get_by_text("Taken as a customer's message").wait_for()
        page.get_by_role("button", name="Open the order").first.click()
        page.get_by_text("The sender is unknown.").wait_for()
        page.get_by_text("Order #1042").first.wait_for()
        page.go_back()
        page.get_by_text("My card was refused").first.wait_for()


def test_a_helpdesks_link_lands_on_the_order_after_sign_in(browser, environment, console):
    agent = add_account(console, "agent", "agent")
    give_password(console, "agent")
    with serve_console(environment) as url, browser.new_context() as context:
        context.set_default_timeout(60_000)
        page, visited = context.new_page(), []
        page.on("framenavigated", lambda frame: visited.append(frame.url))
        page.goto(f"{url}/open?email=ann@example.com&order=1042&ticket=ZD-4821")
        sign_in(page, "agent")
        page.get_by_text("The sender, ann@example.com, is the buyer's address.").wait_for()
        assert not agent.approvals.list().proposals
        page.get_by_role("button", name="Propose as a note").click()
        page.get_by_role("button", name="Confirm on").wait_for()
    assert [proposal.ticket for proposal in agent.approvals.list().proposals] == ["ZD-4821"]
    assert visited and not any("example.com" in address for address in visited)
