"""The Approvals page's logic, without a browser."""

import json

import pytest

from tests.support.approvals import change_account, propose
from tests.support.pages import open_page, run_as
from tests.support.team import tune
from woo_assist.approvals.proposal import State
from woo_assist.db.tables.approvals import ProposalRow

pytestmark = pytest.mark.sqlite_is_enough


def restock(agent, office):
    return agent.approve(propose(agent, "products_update", id=office.product(stock=2), stock_quantity=12).id)


def press(at, key):
    at.button(key=key).click().run()
    assert not at.exception


def cards(at):
    return [button.key.split("-")[1] for button in at.button if (button.key or "").endswith("-ticket-save")]


def test_an_arrival_is_announced_and_the_selected_one_is_applied(team, agent, approver, office, host):
    selected = restock(agent, office)
    at = open_page(team, "approvals", "approver")
    at.checkbox(key=f"select-{selected.id}").check().run()
    lost = restock(agent, office)
    host.on("PUT").once().drop(apply=False)
    approver.approve(lost.id)

    at.run()
    assert (cards(at), at.button(key="queue-refresh").label) == ([selected.id], "Show 1 new")
    press(at, "queue-refresh")
    assert cards(at) == [lost.id, selected.id]
    press(at, "together-approve")

    assert approver.get(selected.id).state is State.APPLIED
    press(at, f"queue-{lost.id}-failed")
    assert approver.get(lost.id).state is State.FAILED


def test_one_decided_elsewhere_keeps_its_place_and_its_shape(team, agent, admin, office):
    first, second = restock(agent, office), restock(agent, office)
    at = open_page(team, "approvals", "approver")
    admin.reject(first.id)

    at.run()

    assert cards(at) == [first.id, second.id]
    assert at.button(key=f"queue-{first.id}-approve").disabled
    assert at.button(key="queue-refresh").label == "Show 1 decided elsewhere"


def test_a_drop_shows_the_rest_right_below(team, agent, approver, office):
    whole = agent.approve(propose(agent, "orders_bulk_update", orders=office.orders(2), status="completed").id)
    later = restock(agent, office)
    at = open_page(team, "approvals", "approver")

    at.multiselect(key=f"queue-{whole.id}-parts").set_value([(whole.plan.records[0].key, "")])
    press(at, f"queue-{whole.id}-drop")

    assert cards(at) == [whole.id, approver.get(whole.id).replaced_by, later.id]
    assert office.console_writes == []


def test_the_requester_sees_a_rejection_once(team, agent, office):
    made = restock(agent, office)
    reviewing = open_page(team, "approvals", "approver", query={"proposal": made.id})
    reviewing.text_input(key=f"queue-{made.id}-reason").set_value("Count again")
    press(reviewing, f"queue-{made.id}-reject")

    at = open_page(team, "approvals", "agent")
    assert any("Rejected by approver" in line.value and "Count again" in line.value for line in at.markdown)
    press(at, "approvals-seen")
    assert agent.news() == []


def test_a_link_to_someone_elses_proposal_shows_nothing(team, approver, office):
    made = propose(approver, "order_notes_add", order=office.order(), note="Rang")
    at = open_page(team, "approvals", "agent", query={"proposal": made.id})
    assert "There is no proposal" in at.error[0].value and not at.table


def test_a_pause_disables_the_button_and_says_why(team, agent, office):
    made = restock(agent, office)
    tune(team, writes_paused=True)
    at = open_page(team, "approvals", "approver")
    assert at.button(key=f"queue-{made.id}-approve").disabled
    assert any("paused" in warning.value for warning in at.warning)


def test_a_button_drawn_before_a_revocation_does_nothing(team, agent, office):
    made = restock(agent, office)
    at = open_page(team, "approvals", "approver")
    change_account(team, "approver", role="agent")
    press(at, f"queue-{made.id}-approve")
    assert office.console_writes == []


def test_the_inline_panel_shows_the_present_state_of_an_old_view(team, agent, office):
    def script(proposal):
        from woo_assist.ui.approvals.proposal import proposal_panel

        proposal_panel(proposal, key="chat", compact=True)

    made = propose(agent, "orders_update", order=office.order(), status="completed")
    at = run_as(team, "agent", script, made)
    assert at.button(key=f"chat-{made.id}-approve").label == f"Confirm on {made.store_name}"
    press(at, f"chat-{made.id}-approve")
    assert [button.label for button in at.button] == ["Propose undo"]


def test_a_link_to_the_demo_store_follows_its_port(team, agent):
    made = propose(agent, "order_notes_add", store="demo", order="1042", note="Rang")
    address = team.demo_store().url
    with team.services.db.write() as session:
        row = session.get_one(ProposalRow, made.id)
        row.plan = json.loads(json.dumps(row.plan).replace(address, "http://127.0.0.1:1"))
    at = open_page(team, "approvals", "agent")
    assert any(f"<{address}/wp-admin/" in line.value for line in at.markdown)
