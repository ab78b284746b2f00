"""Accounts in Chromium, on the real server."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import block_outside_requests
from tests.support.pages import PASSWORD, serve_console, sign_in, signed_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser
PATIENT = {"timeout": 60_000}
# A toast stays for a moment only, which a busy machine can miss.
WATCH_FOR = """text => new MutationObserver(() => window.wasShown ||= document.body.textContent.includes(text))
    .observe(document.body, {childList: true, subtree: true})"""


def test_from_the_first_account_to_a_revoked_colleague(browser, environment, console):
    with serve_console(environment) as url, signed_in(browser, url, console, "demo", "/settings") as ann:
        outside = block_outside_requests(ann, url)
        ann.get_by_label("Name").fill("Ann")
        ann.get_by_label("Password", exact=True).fill(PASSWORD)
        ann.get_by_label("Password again").fill(PASSWORD)
        ann.get_by_role("button", name="Create the admin account").click()
        ann.get_by_role("heading", name="Sign in to Woo Assist").wait_for()
        expect(ann.get_by_text("The first account is ready.")).to_be_visible()
        sign_in(ann, "ann")

        ann.get_by_role("tab", name="Users").click()
        ann.get_by_role("button", name="Add a user").click()
        dialog = ann.get_by_role("dialog")
        dialog.get_by_label("Name").fill("bob")
        dialog.get_by_text("Approver", exact=True).click()
        dialog.get_by_label("Password", exact=True).fill(PASSWORD)
        dialog.get_by_label("Password again").fill(PASSWORD)
        ann.evaluate(WATCH_FOR, "bob can sign in now.")
        dialog.get_by_role("button", name="Add", exact=True).click()
        eventually(lambda: ann.evaluate("window.wasShown"))

        with signed_in(browser, url, console, "bob", "/account") as bob:
            bob.reload()
            bob.get_by_role("heading", name="Your account").wait_for()
            expect(bob.get_by_role("link", name="Settings")).to_have_count(0)

            admin = console.as_user("ann").admin
            admin.change_settings(writes_paused=True)
            bob.get_by_text("Writes are paused").wait_for()
            admin.set_access("bob", "viewer", ["demo"])
            bob.get_by_text("Stores: demo").wait_for()

            ann.locator(".st-key-edit-bob button").click()
            dialog.get_by_role("tab", name="Signing in").click()
            dialog.get_by_role("button", name="Disable this account").click()
            expect(bob).to_have_url(f"{url}/sign-in?next=%2Faccount", **PATIENT)

        ann.get_by_role("tab", name="Audit log").click()
        expect(ann.get_by_label("Download as CSV")).to_have_count(1, **PATIENT)
        expect(ann.get_by_label("Download as CSV")).to_be_hidden()
        with ann.expect_download() as download:
            ann.get_by_role("button", name="Export CSV").click()
        assert '"ann","user.disabled","","bob"' in download.value.path().read_text(encoding="utf-8-sig")
        assert httpx.get(download.value.url, trust_env=False, timeout=60).status_code == 401

        ann.get_by_test_id("stTopNavSection").click()
        ann.get_by_text("Sign out").click()
        ann.get_by_role("heading", name="Sign in to Woo Assist").wait_for()
        expect(ann.get_by_text("The first account is ready.")).to_have_count(0)
        sign_in(ann, "ann")
        expect(ann.get_by_role("link", name="Settings")).to_be_visible(**PATIENT)
        assert outside == []
