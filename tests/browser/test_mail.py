"""From connecting a mailbox to the customer's received reply and the changed store, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.mail import ADDRESS, AUTH_SERVER, PASSWORD, mail
from tests.support.pages import serve_console, signed_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def test_a_delivered_mail_ends_in_a_changed_store_and_a_received_reply(browser, environment, team, mail_account, api):
    mail_account.deliver(mail("An old mail"))
    with serve_console(environment) as url, signed_in(browser, url, team, "admin", "/stores?store=shop") as page:
        page.get_by_role("tab", name="Mailbox").click()
        typed = {"Support address": ADDRESS, "User": mail_account.user, "Password": "wrong"}
        for label, text in (
            typed | {"IMAP server": mail_account.url("imaps"), "SMTP server": mail_account.url("smtp")}
        ).items():
            page.get_by_role("textbox", name=label, exact=True).fill(text)
        page.get_by_role("button", name="Check and connect").click()
        page.get_by_text("Nothing was saved.").wait_for()
        page.get_by_role("textbox", name="Password").fill(PASSWORD)
        page.get_by_role("button", name="Check and connect").click()
        page.get_by_role("button", name="Confirm its server").click()
        expect(page.get_by_label("The server's id")).to_have_value(AUTH_SERVER)
        page.get_by_role("button", name="Confirm", exact=True).click()
        page.get_by_text(f"Senders are checked by {AUTH_SERVER}").wait_for()

        mail_account.deliver(mail("Please stop order 1042." + "\nThank you." * 40, Subject="Changed my mind"))
        page.get_by_role("button", name="Check and fetch").click()
        page.get_by_text("The check passed").wait_for()
        page.goto(f"{url}/inbox")
        page.get_by_role("button", name="Changed my mind").click()
        words = page.get_by_text("Please stop order 1042.")
        assert words.evaluate("e => e.getBoundingClientRect().top >= e.parentElement.getBoundingClientRect().top")
        page.locator(".st-key-part-messages").get_by_text("Cancel", exact=True).click()
        approve = page.get_by_role("button", name="Approve 2 changes")
        expect(approve).to_be_enabled()
        approve.click()
        page.get_by_text("No ticket is open").wait_for()
        ((recipients, reply),) = eventually(lambda: mail_account.sent)
    assert (recipients, reply["Subject"]) == (["ann@example.com"], "Re: Changed my mind")
    assert "cancelled" in reply.get_content() and api.get("wc/v3/orders/1042").json()["status"] == "cancelled"
