"""From a customer's message to the reply, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_browser import PATIENT
from tests.support.pages import PHONE, give_password, serve_console, sign_in, signed_in
from tests.support.team import add_account
from tests.support.waiting import eventually
from woo_assist.ui.focus import TOP_SCRIPT

pytestmark = pytest.mark.browser

DESK = {"width": 1440, "height": 900}


def test_a_pasted_message_ends_in_changes_and_a_copied_reply(browser, environment, console):
    with serve_console(environment) as url, signed_in(browser, url, console, "demo", viewport=DESK) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.get_by_role("button", name="Paste a ticket").click()
        expect(page.get_by_label("The customer's message")).to_be_focused(**PATIENT)
        page.keyboard.insert_text("From: Ann Lee <ann@example.com>\n\nPlease stop order 1042.")
        page.get_by_role("button", name="Open the ticket").click()
        page.locator(".st-key-part-messages").get_by_text("Cancel", exact=True).click()
        page.get_by_role("button", name="shows ann@example.com as the sender").click()

        reply, confirm = page.get_by_role("textbox", name="Reply"), page.get_by_role("button", name="Confirm 2 changes")
        confirm.wait_for()
        page.evaluate(TOP_SCRIPT)  # Playwright may have scrolled in order to click, and the reply stays in view.
        for part in (confirm, reply):
            expect(part).to_be_in_viewport(ratio=1, **PATIENT)
        parts = [page.locator(f".st-key-part-{name}") for name in ("messages", "order", "changes", "reply")]
        assert len({part.bounding_box()["y"] for part in parts}) == 1
        page.set_viewport_size(PHONE)
        eventually(lambda: len({part.bounding_box()["x"] for part in parts}) == 1)
        page.set_viewport_size(DESK)

        reply.fill("It is cancelled, Ann.")
        confirm.click()
        page.get_by_role("button", name="Copy the reply, and finish").click()
        page.get_by_role("heading", name="Inbox").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == "It is cancelled, Ann."
    [ticket] = console.as_user().inbox.list("done")
    assert (ticket.reply.text, [each.state for each in ticket.proposals]) == ("It is cancelled, Ann.", ["applied"] * 2)


def test_a_helpdesks_link_lands_on_its_ticket_after_sign_in(browser, environment, console):
    agent = add_account(console, "agent", "agent")
    give_password(console, "agent")
    with serve_console(environment) as url, browser.new_context() as context:
        context.set_default_timeout(60_000)
        page, visited = context.new_page(), []
        page.on("framenavigated", lambda frame: visited.append(frame.url))
        page.goto(f"{url}/open?email=ann@example.com&order=1042&ticket=ZD-4821")
        sign_in(page, "agent")
        page.get_by_text("Checked by the helpdesk").wait_for()
        assert not agent.approvals.list().proposals
        page.locator(".st-key-part-messages").get_by_text("Receipt or invoice").click()
        page.get_by_role("button", name="Confirm 1 change").wait_for()
    assert [proposal.ticket for proposal in agent.approvals.list().proposals] == ["ZD-4821"]
    assert visited and not any("example.com" in address for address in visited)
