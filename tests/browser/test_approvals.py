"""Two people, in two browsers, take a change from proposal to the store."""

import pytest

from tests.support.approvals import back_office, propose
from tests.support.browser import block_outside_requests
from tests.support.pages import serve_console, signed_in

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

            place = approve.bounding_box()
            agent.approvals.approve(note.id)
            propose(agent.approvals, "products_update", id=mug, regular_price="5")
            reviewing.get_by_role("button", name="Show 1 new and 1 decided elsewhere").wait_for()
            assert approve.bounding_box() == place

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
        assert page.get_by_role("table").get_by_text("Processing").is_visible()
