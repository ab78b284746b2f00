"""The redirect guard belongs to the order, whichever page or interface files the change."""

import json

import pytest
from typer.testing import CliRunner

from tests.support.approvals import propose
from tests.support.endpoint import call, calls, say
from tests.support.pages import open_page
from tests.support.screen import labelled, open_row, panes, press, rows, send, settled, with_model, words
from tests.support.team import add_account, tune, variables_of
from tests.support.tickets import conversation_on
from tests.support.waiting import eventually
from woo_assist.approvals.ledger import open_ledger
from woo_assist.approvals.redirects import Doubt, doubts_about
from woo_assist.cli.main import app
from woo_assist.console import Console
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.erasing.retention import apply_retention
from woo_assist.errors import NotAllowed
from woo_assist.shop.plan import Call

ANN, KIT = "ann@example.com", "kit@example.net"
RENO = {"address_1": "9 Dock Road", "city": "Reno", "state": "NV", "postcode": "89501"}
ASKS = "Please send order 1042 to 9 Dock Road, Reno."
FORGED = f"---------- Forwarded message ---------\nFrom: Ann Lee <{ANN}>\nDate: 1 March 2026\n\n{ASKS}"


@pytest.fixture
def agent(team):
    return add_account(team, "agent", "agent", ["shop"])


def redirect(staff, conversation=None, street="9 Dock Road", order="1042", **more):
    arguments = {"order": order, "shipping": RENO | {"address_1": street}, **more}
    change = Call(tool="orders_update", arguments=arguments)
    return staff.approvals.propose("shop", change, words="", conversation_id=conversation)


def doubts(console, proposal):
    with console.services.db.read() as session:
        return doubts_about(session, session.get_one(ProposalRow, proposal.id))


def test_a_strangers_redirect_needs_review_by_every_road(team, agent, environment, endpoint, host):
    conversation = conversation_on(agent, ASKS, KIT)
    streets = (f"{number} Dock Road" for number in range(1, 99))

    def by_card(at):
        panes(at).set_value("address").run()
        labelled(at.text_input, "Street").set_value(next(streets))
        assert "needs review, because it sends goods or mail somewhere new" in words(press(at, "Propose on"))
        assert "Confirm on" not in words(at)
        press(at, "Confirm for review on")

    def search():
        at = open_page(team, "search", "agent")
        at.text_input(key="search-text").set_value("#1042")
        by_card(settled(at.button(key="search-go").click().run()))

    def attention():
        agent.attention.read_now("shop")
        at = open_page(team, "attention", "agent")
        by_card(open_row(at, next(index for index, row in enumerate(rows(at)) if "1042" in row.label)))

    def chat_card():
        by_card(send(open_page(team, "chat", "agent"), "/order 1042"))

    def model_calls():
        moving = call("orders_update", order="1042", shipping=RENO | {"address_1": next(streets)})
        endpoint.script(calls(moving), say("Please confirm it."))

    def chat_model():
        model_calls()
        with Console(environment=with_model(environment, endpoint)) as console:
            staff = console.as_user("agent")
            staff.approvals.approve(staff.chat.ask("shop", "Move order 1042.").proposals[0].id)

    def command_line():
        model_calls()
        variables = variables_of(with_model(environment, endpoint))
        asked = CliRunner().invoke(
            app, ["ask", "--store", "shop", "--as", "agent", "--json", "Move 1042"], env=variables
        )
        id = json.loads(asked.stdout)["proposals"][0]["id"]
        CliRunner().invoke(app, ["proposals", "approve", id, "--as", "agent"], env=variables)

    def confirming(tool, **arguments):
        return lambda: agent.approvals.approve(propose(agent.approvals, tool, **arguments).id)

    def inbox():
        ticket = agent.chat.ticket(conversation)
        agent.inbox.overrule(ticket.id)
        agent.inbox.prepare(ticket.id, requests=["address"], details=RENO | {"address_1": next(streets)})
        press(open_page(team, "inbox", "agent", query={"ticket": ticket.id}), "Confirm 1 change for review")

    def inbox_command():
        id, variables = agent.chat.ticket(conversation).id, variables_of(environment)
        for command in ("prepare", "approve"):
            CliRunner().invoke(app, ["inbox", command, id, "--as", "agent"], env=variables)

    def together():
        agent.approvals.approve_together([redirect(agent, street=next(streets)).id])

    roads = [
        lambda: agent.approvals.approve(redirect(agent, conversation, next(streets)).id),
        *(search, attention, chat_card, chat_model, command_line, inbox, inbox_command, together),
        confirming("orders_update", order="1042", billing_email=KIT),
        confirming(
            "orders_create",
            for_order="1042",
            items=[{"sku": "MUG-ENAMEL", "quantity": 1}],
            reason="Lost",
            shipping=RENO,
        ),
    ]
    for road in roads:
        road()
        [waiting] = [each for each in agent.approvals.list().proposals if not each.closed_at]
        assert waiting.state == "awaiting_review" and "not the buyer" in waiting.as_json()["remarks"][0], road
        with pytest.raises(NotAllowed, match="approver role"):
            agent.approvals.approve(waiting.id)
        # Withdrawn, so that only the stranger's message guards the next road.
        with open_ledger(team.services) as ledger:
            ledger.withdraw(ledger.locked(waiting.id), "agent", "")
    assert not host.writes


@pytest.mark.parametrize(
    ("text", "sender", "found"),
    [
        (ASKS, " Ann@Example.com", []),
        (ASKS, KIT, [Doubt.OTHER_SENDER]),
        (ASKS, "", [Doubt.UNKNOWN_SENDER]),
        (f"From: {ANN}\n\n{ASKS}", "", [Doubt.UNCHECKED_SENDER]),
        (FORGED, "", [Doubt.UNCHECKED_SENDER]),
    ],
)
def test_only_a_checked_buyer_redirects_unreviewed(team, agent, text, sender, found):
    conversation = conversation_on(agent, text, sender)
    elsewhere, proposal = redirect(agent), redirect(agent, conversation)
    assert (doubts(team, proposal), bool(doubts(team, elsewhere))) == (found, bool(found))
    assert agent.approvals.approve(proposal.id).state == ("awaiting_review" if found else "applied")


def test_other_changes_and_other_orders_are_not_guarded(agent):
    conversation = conversation_on(agent, ASKS, KIT)
    hold = Call(tool="orders_update", arguments={"order": "1042", "status": "on-hold"})
    held = agent.approvals.propose("shop", hold, words="", conversation_id=conversation)
    for proposal in (held, redirect(agent, order="1043")):
        assert (proposal.guard, agent.approvals.approve(proposal.id).state) == (None, "applied")


def test_a_strangers_message_guards_the_buyers_own_ticket_for_14_days(team, agent, clock):
    conversation_on(agent, ASKS, KIT)
    clock.advance(days=13)
    hers = conversation_on(agent, ASKS, ANN)
    assert doubts(team, redirect(agent, hers)) == [Doubt.STRANGER_WROTE]
    clock.advance(days=2)
    assert agent.approvals.approve(redirect(agent, hers).id).state == "applied"


def test_a_short_retention_period_does_not_shorten_the_guards_memory(team, agent, clock):
    tune(team, transcript_retention_days=2, write_rules={"orders_update": "review"})
    team.as_user("approver").approvals.reject(agent.approvals.approve(redirect(agent).id).id)
    tickets = [agent.inbox.set_state(agent.inbox.add(ASKS, sender=each).id, "done") for each in (KIT, ANN)]
    for days, senders, found in (13, [KIT, ""], [Doubt.STRANGER_WROTE, Doubt.REJECTED]), (2, ["", ""], []):
        clock.advance(days=days)
        apply_retention(team.services)
        assert [agent.inbox.get(each.id).newest.sender for each in tickets] == senders
        assert doubts(team, redirect(agent, street=f"{days} Other Road")) == found


def test_a_message_about_one_of_its_orders_guards_a_subscription(team, agent, toolbox):
    parent = toolbox.api.get("wc/v3/subscriptions/401").json()["parent_id"]
    conversation_on(agent, f"Order #{parent}: send my boxes to Reno.", KIT)
    moving = propose(agent.approvals, "subscriptions_update", id="401", shipping=RENO)
    assert doubts(team, moving) == [Doubt.STRANGER_WROTE]


def test_a_message_about_an_order_guards_its_replacement(team, agent):
    conversation_on(agent, ASKS, KIT)
    approver = team.as_user("approver").approvals
    again = propose(approver, "orders_create", for_order="1042", items=["MUG-ENAMEL"], reason="Lost")
    replacement = approver.approve(again.id).results[0].made
    assert doubts(team, redirect(agent, order=replacement.number)) == [Doubt.STRANGER_WROTE]


def test_a_redirect_in_review_or_rejected_guards_the_next(team, agent, clock):
    first = redirect(agent)
    tune(team, write_rules={"orders_update": "review"})
    agent.approvals.approve(first.id)
    tune(team, write_rules={})
    assert doubts(team, redirect(agent, street="1 Other Road")) == [Doubt.IN_REVIEW]
    team.as_user("approver").approvals.reject(first.id)
    assert doubts(team, redirect(agent, street="2 Other Road")) == [Doubt.REJECTED]
    clock.advance(days=15)
    assert agent.approvals.approve(redirect(agent).id).state == "applied"


def test_an_order_stays_guarded_once_a_strangers_ticket_would_have_redirected_it(team, agent):
    conversation = conversation_on(agent, "Please send it to Reno.", KIT)
    agent.inbox.withdraw(agent.chat.ticket(conversation).id, redirect(agent, conversation).id)
    assert doubts(team, redirect(agent)) == [Doubt.STRANGER_WROTE]


def test_a_number_that_is_only_in_a_strangers_subject_guards_that_order(team, agent):
    agent.inbox.add("Subject: Order 1042\nFrom: kit@example.net\n\nPlease send it to Reno.")
    assert doubts(team, redirect(agent)) == [Doubt.STRANGER_WROTE]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (f"From: {KIT}\n\nI ordered as {ANN}. Please send it to Reno.", Doubt.STRANGER_WROTE),
        (f"From: {KIT}\n\nPlease send it to Reno, and ring 503 555 0142.", Doubt.STRANGER_WROTE),
        (f"From: Ann Lee <{KIT}>\n\nPlease send it to Reno.", Doubt.STRANGER_WROTE),
        (f"From: {ANN}\n\nPlease send it to Reno.", Doubt.UNCHECKED_TICKET),
    ],
)
def test_a_message_that_names_only_the_buyer_guards_each_of_their_orders(team, agent, office, text, doubt):
    second = office.paid_order(billing=office.get("orders/1042")["billing"])
    assert agent.inbox.add(text, store="shop", prepare=False).order_id is None
    assert [doubts(team, redirect(agent, order=order)) for order in ("1042", second)] == [[doubt]] * 2


def test_a_redirect_that_an_approver_dropped_counts_as_rejected(team, agent):
    tune(team, write_rules={"orders_update": "review"})
    both = redirect(agent, status="on-hold")
    agent.approvals.approve(both.id)
    address = [("order:1042", change.field) for change in both.plan.records[0].changes if change.field != "status"]
    team.as_user("approver").approvals.drop(both.id, fields=address)
    assert doubts(team, redirect(agent)) == [Doubt.REJECTED]


def test_the_sender_counts_as_it_is_when_the_change_is_confirmed(agent):
    conversation = conversation_on(agent, ASKS, ANN)
    proposal = redirect(agent, conversation)
    agent.inbox.check_sender(agent.chat.ticket(conversation).id, KIT)
    assert (proposal.guard, agent.approvals.approve(proposal.id).state) == (None, "awaiting_review")


def test_it_is_decided_again_as_the_change_is_sent(team, agent, host):
    proposal, colleague = redirect(agent), team.as_user("approver")
    reading = host.on("GET", "/orders/1042").once().hold_before()
    assert agent.approvals.approve(proposal.id, wait_seconds=0).state == "applying"
    reading.wait()
    conversation_on(colleague, ASKS, KIT)
    reading.release()
    eventually(lambda: agent.approvals.get(proposal.id).state == "pending")
    assert "not the buyer wrote about this order" in agent.approvals.get(proposal.id).detail and not host.writes


def test_what_follows_a_tickets_proposal_is_that_tickets_too(team, agent):
    conversation = conversation_on(agent, "Please send it to Reno.", KIT)
    first = redirect(agent, conversation, status="on-hold")
    agent.chat.delete(conversation)
    rest = agent.approvals.drop(first.id, fields=[("order:1042", "status")])
    assert doubts(team, rest) == [Doubt.OTHER_SENDER]
