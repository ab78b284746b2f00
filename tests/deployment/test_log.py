"""Everything that a server prints, through a working day with its failures."""

import httpx
import pytest

from tests.support.chat_browser import type_message
from tests.support.endpoint import call, fail, say
from tests.support.pages import PASSWORD, give_password, sign_in
from tests.support.processes import Server
from tests.support.team import add_account, add_store
from tests.support.waiting import eventually
from woo_assist.web.sign_in_page import COOKIE
from woo_assist.woo.connection import Credentials

pytestmark = [pytest.mark.browser, pytest.mark.sqlite_is_enough]

CHAT_KEY = "sk-the-key-of-the-model"
NOTE = "She is in hospital until Friday."
MISTYPED = "a password in the name field"


def test_the_output_says_what_happened_and_holds_nothing_private(
    environment, console, shop, host, office, endpoint, tabs
):
    add_store(console, "shop", shop, credentials=Credentials(shop.key, shop.secret, in_query=True))
    ann = add_account(console, "ann", "admin")
    give_password(console, "ann")
    number = office.order()
    buyer = office.get(f"orders/{number}")["billing"]
    private = [shop.key, shop.secret, CHAT_KEY, PASSWORD, MISTYPED, NOTE, "parcel"]
    private += [buyer[field] for field in ("email", "last_name", "address_1")]
    quoting = f"{CHAT_KEY} cannot see {buyer['email']}"

    with Server(environment, chat_url=endpoint.url, chat_model="test-model", chat_key=CHAT_KEY) as server:
        server.wait_until_ready()
        for _ in range(6):
            httpx.post(
                f"{server.url}/sign-in", data={"name": MISTYPED, "password": PASSWORD}, trust_env=False, timeout=60
            )
        server.get(f"/search?text={buyer['email']}")
        server.get(f"/static/{buyer['email']}")
        page = tabs.new_page()
        page.goto(f"{server.url}/?store=shop&about={buyer['email']}")
        sign_in(page, "ann")

        def turn(text, *steps):
            endpoint.script(*steps)
            before = len(server.logged("Turn ended"))
            type_message(page, text)
            eventually(lambda: len(server.logged("Turn ended")) > before)
            [conversation] = ann.chat.conversations("shop")
            latest = ann.chat.turns(conversation.id)[-1]
            page.locator(f".st-key-closing-{latest.id}").wait_for()
            return latest

        def confirm(text):
            [proposal] = turn(text).proposals
            page.locator(f'[class*="{proposal.id}-approve"] button').first.click()
            page.locator(f'[class*="{proposal.id}"]').get_by_text("Confirmed by ann").first.wait_for()
            return proposal

        found = turn(
            f"Where is the parcel of {buyer['email']}?",
            call("orders_list", search=buyer["email"]),
            say(f"The parcel of {buyer['last_name']} is on its way."),
        )
        refused = turn("And the other parcel?", fail(401, {"error": {"message": quoting}}))
        applied = confirm(f"/note {number} {NOTE}")
        host.on("WRITE").reply(400, {"code": "rest_invalid_param", "message": quoting})
        failed = confirm(f"/status {number} on-hold")
        host.on("GET").rewrite(lambda _: [{"id": quoting, "billing": quoting}])
        turn(f"/find {buyer['email']}")
        host.on("GET").drop(apply=False)
        turn(f"/order {number}")
        private += [cookie["value"] for cookie in tabs.cookies() if cookie["name"] == COOKIE]
        server.stop()
        printed, output, log = server.output, server.output + server.errors, server.log

    assert any(request.query.get("consumer_secret") == shop.secret for request in host.requests)
    assert [text for text in private if text.lower() in output.lower()] == []
    assert [line.startswith("Woo Assist is at ") for line in printed.splitlines()] == [True]
    assert all(line.keys() >= {"time", "level", "logger", "message"} for line in log)
    assert log[0]["message"].startswith("Started Woo Assist") and log[-1]["message"] == "Stopped"

    def told(**ids):
        return [line["message"] for line in log if ids.items() <= line.items()]

    assert told(turn_id=found.id, store="shop") == ["Turn ended: completed"]
    assert told(turn_id=refused.id, store="shop") == ["Turn ended: failed auth"]
    steps = ["Proposal made", "Proposal confirmed"]
    assert told(proposal_id=applied.id, turn_id=applied.turn_id) == [*steps, "Proposal applied"]
    assert told(proposal_id=failed.id) == [*steps, "Proposal failed"]
    assert told(address="127.0.0.1") == ["Sign-in refused with HTTP 403"] * 5 + ["Sign-in refused with HTTP 429"]
