"""Two servers on one database, driven in a browser, one of which is killed in the middle of its work."""

import time
from dataclasses import dataclass

import pytest
from playwright.sync_api import Page

from tests.support.approvals import audit_trail, propose
from tests.support.chat_browser import type_message
from tests.support.endpoint import Hold, say
from tests.support.pages import give_password, sign_in
from tests.support.processes import Server
from tests.support.team import POSTGRES, add_account, add_store, make_environment
from tests.support.waiting import ended, eventually
from woo_assist.console import Console

pytestmark = pytest.mark.browser

RACES = 3
CLICK_AT = "(button, moment) => { setTimeout(() => button.click(), moment - Date.now()) }"


@dataclass
class Replica:
    server: Server
    page: Page

    def open(self, path):
        self.page.goto(self.server.url + path)
        return self.page

    def go(self, link):
        self.page.get_by_role("link", name=link).first.click()
        return self.page

    def approve_button(self, proposal):
        return self.page.locator(f".st-key-queue-{proposal.id}-approve button").first


@pytest.fixture
def replicas(environment, tmp_path, tabs, endpoint):
    """Started together on an empty database. On PostgreSQL they share nothing else but the key."""
    shared = {"secret_key": "one key for all", "chat_url": endpoint.url, "chat_model": "test-model"}
    homes = [tmp_path / name if POSTGRES else environment.home for name in ("first", "second")]
    with Server(environment, home=homes[0], **shared) as first, Server(environment, home=homes[1], **shared) as second:
        first.wait_until_ready()
        second.wait_until_ready()
        yield Replica(first, tabs.new_page()), Replica(second, tabs.new_page())


@pytest.fixture
def observer(replicas, environment, shop):
    """A third process, which does no chores: whatever is recovered, a replica recovered."""
    same = make_environment(environment.home, database_url=environment.database_url, secret_key="one key for all")
    with Console(environment=same) as console:
        add_store(console, "shop", shop)
        add_account(console, "ann", "admin")
        give_password(console, "ann")
        yield console


def test_replicas_share_everything_and_one_survives_the_other(replicas, observer, office, host, endpoint):
    first, second = replicas
    sign_in(first.open("/settings?tab=Memory"), "ann")
    settings_and_switches_cross_over(first, second, observer)
    stop_crosses_over(first, second, observer, endpoint)
    raced_approvals_make_one_write(replicas, observer, office)
    the_survivor_recovers_the_dead_and_spares_the_living(first, second, observer, office, host, endpoint)
    assert len(office.console_writes) == RACES + 2
    assert [line for replica in replicas for line in replica.server.log if line["level"] == "error"] == []


def settings_and_switches_cross_over(first, second, observer):
    first.page.get_by_role("textbox", name="Earlier messages").fill("0")
    first.page.get_by_role("button", name="Save").first.click()
    eventually(lambda: observer.as_user("ann").admin.settings().history_messages == 0)

    second.open("/settings?tab=Switches").get_by_role("button", name="Pause all writes").click()
    banner = first.go("Chat").get_by_text("Writes are paused")
    banner.wait_for()
    second.page.get_by_role("button", name="Resume all writes").click()
    banner.wait_for(state="hidden")


def stop_crosses_over(first, second, observer, endpoint):
    turn, _ = start_turn(first, observer, endpoint, "Is anything late?")
    second.open(f"/?conversation={turn.conversation_id}").locator(".st-key-chat-stop button").first.click()
    assert ended(observer.as_user("ann").chat, turn).outcome == "stopped"
    first.page.get_by_text("Stopped.").wait_for()


def raced_approvals_make_one_write(replicas, observer, office):
    actions, order = observer.as_user("ann").approvals, office.order()
    proposals = [propose(actions, "order_notes_add", order=order, note=f"Race {number}.") for number in range(RACES)]
    for replica in replicas:
        replica.go("Approvals")
    for number, proposal in enumerate(proposals):
        buttons = [replica.approve_button(proposal).element_handle() for replica in replicas]
        moment = time.time() * 1000 + 500
        for button in buttons:
            button.evaluate(CLICK_AT, moment)
        eventually(lambda id=proposal.id: actions.get(id).state == "applied")
        for replica in replicas:
            replica.page.locator(f".st-key-queue-{proposal.id}").get_by_text("Confirmed by ann").wait_for()
        assert len(office.notes(order, f"Race {number}.")) == 1
        assert [step for _, step in audit_trail(observer, proposal)] == ["made", "confirmed", "applied"]


def the_survivor_recovers_the_dead_and_spares_the_living(doomed, survivor, observer, office, host, endpoint):
    ann, orders = observer.as_user("ann"), office.orders(2)
    living, dying = (propose(ann.approvals, "order_notes_add", order=order, note="Only once.") for order in orders)
    # The survivor's work starts first, so that only its renewals can keep it from being taken for dead too.
    survivor.go("Chat")
    live_turn, live_reply = start_turn(survivor, observer, endpoint, "What sold best?")
    assert "Is anything late?" not in endpoint.requests[-1].text, "the other replica turned history off"
    # Held at its read and then at its write, because the store has 30 seconds to answer each.
    live_read = host.on("GET", f"/orders/{orders[0]}").hold_before()
    live_write = host.on("POST", f"/orders/{orders[0]}/notes").hold_before()
    dying_write = host.on("POST", f"/orders/{orders[1]}/notes").hold_after()
    doomed.go("Chat").get_by_role("button", name="New conversation").first.click()
    doomed.page.get_by_text("Stopped.").wait_for(state="hidden")
    dying_turn, _ = start_turn(doomed, observer, endpoint, "Who ordered today?")
    for replica in (survivor, doomed):
        replica.go("Approvals")
    survivor.approve_button(living).click()
    live_read.wait()
    doomed.approve_button(dying).click()
    dying_write.wait()

    doomed.server.kill()
    live_read.release()
    assert (ann.chat.turn(dying_turn.id).outcome, ann.approvals.get(dying.id).state) == (None, "applying")
    eventually(lambda: ann.approvals.get(dying.id).state == "applied")
    recovered = ended(ann.chat, dying_turn)
    observer.recover()
    assert (ann.chat.turn(live_turn.id).outcome, ann.approvals.get(living.id).state) == (None, "applying")

    live_write.release()
    live_reply.release()
    assert ended(ann.chat, live_turn).outcome == "completed"
    eventually(lambda: ann.approvals.get(living.id).state == "applied")
    assert [len(office.notes(order, "Only once.")) for order in orders] == [1, 1]
    assert [step for _, step in audit_trail(observer, dying)] == ["made", "confirmed", "unknown", "applied"]
    assert (recovered.outcome, recovered.text.startswith("Let me look.")) == ("interrupted", True)
    assert [line["turn_id"] for line in survivor.server.logged("Recovered a turn")] == [dying_turn.id]
    assert [line["proposal_id"] for line in survivor.server.logged("Recovering an apply")] == [dying.id]
    survivor.open(f"/?conversation={dying_turn.conversation_id}").get_by_role("button", name="Send again").wait_for()


def start_turn(replica, observer, endpoint, question):
    """A turn that has shown its first sentence, and the hold on the rest."""
    hold, chat = Hold(patience=600), observer.as_user("ann").chat
    endpoint.script(say("Let me look. Here", hold, " it is."))
    type_message(replica.page, question)
    hold.wait_until_reached()
    [conversation] = chat.conversations("shop", search=question)
    return eventually(lambda: (turn := chat.turn(conversation.running_turn)).text and turn), hold
