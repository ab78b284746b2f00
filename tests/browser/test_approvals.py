"""Two people, in two browsers, take a change from proposal to the store."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.approvals import back_office, from_console, propose
from tests.support.browser import block_outside_requests
from tests.support.chat_browser import PATIENT, ask
from tests.support.pages import serve_console, signed_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser

AWKWARD = "5$/10$ SKU:abc[12] :green-badge[Approved] ![x](http://127.0.0.1:9/x.png)"


def test_an_agent_confirms_and_an_approver_in_another_browser_approves(browser, environment, team, shop, host):
    agent = team.as_user("agent")
    with back_office(shop, host) as office, serve_console(environment) as url:
        mug = office.product(stock=2)
        office.put(f"products/{mug}", sku="MUG-1")
        note = propose(agent.approvals, "order_notes_add", order=office.order(), note=AWKWARD)
        (restock,) = agent.chat.ask("shop", "/stock MUG-1 12").proposals

        with (
            signed_in(browser, url, team, "agent", f"/approvals?proposal={restock.id}") as asking,
            signed_in(browser, url, team, "approver", "/approvals") as reviewing,
        ):
            outside = block_outside_requests(reviewing, url)
            asking.get_by_role("button", name=f"Confirm for review on {restock.store_name}").click()
            approve = reviewing.get_by_role("button", name=f"Approve on {restock.store_name}")
            approve.wait_for()
            reviewing.get_by_text(AWKWARD).wait_for()
            assert office.stock(mug) == 2

            devtools = reviewing.context.new_cdp_session(reviewing)
            expect(approve).to_have_css("pointer-events", "auto", **PATIENT)
            devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
            agent.approvals.approve(note.id)
            propose(agent.approvals, "products_update", id=mug, regular_price="5")
            reviewing.get_by_role("button", name="Show 1 new and 1 decided elsewhere").wait_for()
            expect(approve, "a yes that may have moved is held").to_have_css("pointer-events", "none", **PATIENT)
            devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})

            approve.click()
            asking.get_by_text("Approved by approver").wait_for()
            reviewing.get_by_role("button", name="Propose undo").wait_for()
            assert (office.stock(mug), outside) == (12, [])


def test_there_is_no_saying_yes_until_the_preview_is_drawn(browser, environment, team):
    team.as_user("agent").chat.ask("shop", "/status 1042 completed")
    with serve_console(environment) as url, signed_in(browser, url, team, "agent", "/search") as page:
        table_code = []
        page.route("**/static/js/Table.*", lambda route: table_code.append(route))
        page.goto(f"{url}/approvals")
        page.get_by_role("button", name="Reject").wait_for()
        confirm = page.get_by_role("button", name="Confirm on")
        assert not confirm.is_visible()
        for route in table_code:
            route.continue_()
        page.unroute_all()
        confirm.wait_for()
        expect(page.get_by_role("table").get_by_text("Processing")).to_be_visible()


def test_a_click_that_meets_a_yes_as_it_appears_is_not_taken(browser, environment, team, host):
    with serve_console(environment) as url, signed_in(browser, url, team, "agent", "/?store=shop") as page:
        devtools = page.context.new_cdp_session(page)
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
        confirm = ask(page, "/status 1042 completed").get_by_role("button", name="Confirm on")
        confirm.click(force=True)
        ask(page, "/help")
        assert host.writes == []
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
        confirm.click()
        page.get_by_text("Confirmed by agent").wait_for()


def test_the_count_follows_without_closing_a_dialog(browser, environment, team):
    with serve_console(environment) as url, signed_in(browser, url, team, "admin", "/settings?tab=Users") as page:
        page.get_by_role("button", name="Add a user").click()
        name = page.get_by_role("dialog").get_by_label("Name", exact=True)
        name.fill("Half typ")
        link = page.get_by_test_id("stTopNavLink").filter(has_text="Approvals").last

        def count():
            return link.evaluate("link => getComputedStyle(link, '::after').content")

        (proposal,) = team.as_user("admin").chat.ask("shop", "/status 1042 completed").proposals
        eventually(lambda: count() == '"1"')
        team.as_user("admin").approvals.reject(proposal.id)
        eventually(lambda: count() == "none")
        expect(name).to_have_value("Half typ")


def test_a_record_is_left_out_with_the_list_still_open(browser, environment, team):
    team.as_user("agent").chat.ask("shop", "/status 1042 1043 1044 1045 on hold")
    with serve_console(environment) as url, signed_in(browser, url, team, "agent", "/approvals") as page:
        # A preview that is drawn late pushes the button, and its open box, out of view.
        expect(page.get_by_role("table")).to_contain_text("#1043", **PATIENT)
        page.get_by_role("button", name="Confirm for review on").wait_for()
        page.get_by_role("button", name="Leave out").click()
        page.get_by_role("combobox", name="What to leave out").click()
        page.get_by_role("option", name="#1043").click()
        page.get_by_text("Preview the rest").click()
        page.get_by_text("Replaced by agent").wait_for()
        expect(page.get_by_role("table")).to_contain_text("#1042", **PATIENT)
        expect(page.get_by_role("table")).not_to_contain_text("#1043")


def test_chat_follows_a_stock_write_that_lands_after_its_timeout(browser, environment, team, shop, host):
    with back_office(shop, host) as office, serve_console(environment) as url:
        mug = office.product(stock=63)
        office.put(f"products/{mug}", sku="MUG-1")
        late = host.on("PUT", when=from_console).once().time_out()
        with signed_in(browser, url, team, "approver", "/?store=shop") as page:
            turn = ask(page, "/stock MUG-1 +5")
            turn.get_by_role("button", name="Confirm on").click()
            expect(turn).to_contain_text(re.compile("Stock is still 63.*last read on"), **PATIENT)
            turn.get_by_role("button", name="It did not go through").click()
            as_failed = page.get_by_role("button", name="Settle as failed")
            as_failed.wait_for()

            late.release()
            expect(turn).to_contain_text("Stock was 63 and is now 68", **PATIENT)
            expect(as_failed).to_be_hidden(**PATIENT)
            turn.get_by_role("button", name="It went through").click()
            page.get_by_role("button", name="Settle as applied").click()
            expect(turn).to_contain_text("settled it as applied", **PATIENT)
            assert office.stock(mug) == 68
