"""Chat, approve and review, in Chromium on the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.chat_browser import PATIENT, ask, go, type_message
from tests.support.endpoint import Hold, ScriptedEndpoint, call, held, say
from tests.support.pages import serve_console, signed_in
from tests.support.screen import with_model

pytestmark = pytest.mark.browser


def confirm_and_review(page, api, host, answerer):
    def status():
        return api.get("wc/v3/orders/1042").json()["status"]

    page.get_by_role("button", name="Confirm on").wait_for()
    assert (status(), host.writes) == ("processing", [])

    go(page, "Approvals")
    page.get_by_role("heading", name="Approvals").wait_for()
    expect(page.locator("[class*=st-key-asked-]")).to_have_count(0, **PATIENT)
    page.get_by_role("button", name="Confirm on").click()
    page.get_by_role("button", name="Propose undo").wait_for()
    assert (status(), [each.method for each in host.writes].count("PUT")) == ("completed", 1)

    go(page, "Telemetry")
    page.get_by_role("tab", name="Turns").click()
    turns = page.get_by_test_id("stExpander").filter(has_text=answerer)
    expect(turns).to_have_count(2, **PATIENT)
    turns.first.locator("summary").click()
    page.get_by_role("link", name="Open the transcript").dispatch_event("click")  # The chart above moves it.
    # After a refresh the order's card is closed, and is marked in place of being read again.
    row = page.locator("summary").filter(has_text="Order #1042")
    expect(row).to_contain_text(re.compile("Completed|Changed since"), **PATIENT)


def test_by_commands(browser, environment, team, api, host):
    with serve_console(environment) as url, signed_in(browser, url, team, "agent", "/?store=shop") as page:
        expect(ask(page, "/order 1042")).to_contain_text("486 Alder Street", **PATIENT)
        ask(page, "/status 1042 completed")
        confirm_and_review(page, api, host, "Command")


def test_with_a_model_and_a_refresh_in_the_middle_of_the_turn(browser, environment, team, api, host):
    with (
        ScriptedEndpoint() as endpoint,
        serve_console(with_model(environment, endpoint)) as url,
        signed_in(browser, url, team, "agent", "/?store=shop") as page,
    ):
        hold = Hold()
        endpoint.script(
            call("orders_get", order="1042"),
            call("show_cards", references=[{"family": "order", "id": "1042"}]),
            say("It is being prepared."),
            held(hold, call("orders_update", order="1042", status="completed")),
            say("Please confirm the change."),
        )
        turn = ask(page, "Where is order 1042?")
        expect(turn).to_contain_text("486 Alder Street", **PATIENT)
        expect(turn).to_contain_text("Model test-model")

        type_message(page, "Mark it completed")
        hold.wait_until_reached()
        page.locator(".st-key-chat-stop button").wait_for()
        page.reload()
        page.get_by_text("Thinking").wait_for()
        hold.release()
        page.get_by_text("Please confirm the change.").wait_for()
        confirm_and_review(page, api, host, "test-model")
