from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.support.pages import serve_console, signed_in
from tests.support.telemetry import record_three_days
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser

DAYS = "/telemetry?period=Choose+dates&from=2026-10-24&to=2026-10-26&zone=Europe/Berlin"
PATIENTLY = {"timeout": 60_000}


def click_mark(page, mark):
    """Plotly lays a sheet over its marks, and takes a click only on what it has seen hovered."""

    def is_hovered():
        page.mouse.move(0, 0)  # A chart that is drawn again forgets a pointer that stands still.
        mark.hover(force=True)
        with suppress(PlaywrightTimeout):
            page.locator(".hovertext").wait_for(timeout=5_000)
            return True

    eventually(is_hovered)
    mark.click(force=True)


def test_from_a_chart_to_a_waterfall_then_a_filter_and_the_export(browser, console, environment):
    record_three_days(console.services.db)
    with serve_console(environment) as url, signed_in(browser, url, console, "demo", DAYS) as page:
        drawer = page.get_by_role("dialog")
        first_bar = page.locator(".st-key-outcomes-0 .bars .point").first
        first_bar.scroll_into_view_if_needed()
        click_mark(page, first_bar)
        expect(drawer).to_contain_text("Completed, Sat 24 Oct", **PATIENTLY)
        drawer.get_by_text("24 Oct 00:00 · north · big · 2.0 s").click()
        expect(drawer.locator(".bars .point")).to_have_count(4, **PATIENTLY)
        page.keyboard.press("Escape")

        page.get_by_role("combobox", name="Store").click()
        page.get_by_role("option", name="south").click()
        expect(page.get_by_test_id("stMetricValue").first).to_have_text("3", **PATIENTLY)
        assert parse_qs(urlsplit(page.url).query)["in_store"] == ["south"]

        page.get_by_role("tab", name="Stores").click()
        chart_of_one_bar = page.locator(".st-key-store-turn-0")
        scale = chart_of_one_bar.locator(".xtick").first
        expect(scale).to_be_in_viewport(ratio=0.9, **PATIENTLY)

        page.get_by_role("button", name="Export").click()
        page.get_by_role("menuitem", name="Turns").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        assert len(download.value.path().read_text(encoding="utf-8").splitlines()) == 1 + 3


def test_the_filters_hold_after_a_transcript_and_back(browser, environment, team):
    team.as_user("admin").chat.ask("shop", "/order 1042")
    path = "/telemetry?report=Turns&period=Today"
    with serve_console(environment) as url, signed_in(browser, url, team, "admin", path) as page:
        page.get_by_role("combobox", name="Store").click()
        page.get_by_role("option", name="(shop)").click()
        page.wait_for_url("**in_store=shop**")
        page.get_by_test_id("stButtonGroup").get_by_text("Completed").click()
        page.wait_for_url("**outcome=Completed**")
        filtered = parse_qs(urlsplit(page.url).query)
        page.get_by_test_id("stExpander").get_by_text("Command").click()
        # The link moves while the chart above it loads, so a mouse can miss it.
        page.get_by_text("Open the transcript").dispatch_event("click")
        page.wait_for_url("**conversation=**")
        page.get_by_test_id("stChatInputTextArea").wait_for()
        page.get_by_text("Ann Lee").first.wait_for()
        page.go_back()
        page.get_by_text("1 turn, newest first.").wait_for()
        assert parse_qs(urlsplit(page.url).query) == filtered
