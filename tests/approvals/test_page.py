"""The Approvals page's logic, without a browser."""

import json

import pytest

from tests.support.approvals import audit_trail, change_account, propose
from tests.support.pages import open_page, run_as
from tests.support.screen import settled, words
from tests.support.team import tune
from woo_assist.access.audit_log import AuditFilter
from woo_assist.approvals.proposal import State
from woo_assist.approvals.queries import Filters
from woo_assist.db.tables.approvals import ProposalRow

pytestmark = pytest.mark.sqlite_is_enough


def restock(agent, office):
    return agent.approve(propose(agent, "products_update", id=office.product(stock=2), stock_quantity=12).id)


def press(at, key):
    settled(at.button(key=key).click().run())


def cards(at):
    return [button.key.split("-")[1] for button in at.button if (button.key or "").endswith("-ticket:save")]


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
    press(at, f"queue-{lost.id}-{approver.get(lost.id).reading}-failed")
    assert approver.get(lost.id).state is State.FAILED


def test_those_decided_elsewhere_keep_their_places_and_show_their_true_results(team, agent, admin, office, host):
    orders = office.orders(2)
    stale = agent.approve(propose(agent, "orders_bulk_update", orders=orders, status="completed").id)
    rejected, lost = restock(agent, office), restock(agent, office)
    at = open_page(team, "approvals", "approver")
    assert ":material/bolt:" in words(at)
    for order in orders:
        office.put(f"orders/{order}", status="on-hold")
    admin.approve(stale.id)
    admin.reject(rejected.id, "Count again")
    host.on("PUT").once().drop(apply=False)
    admin.approve(lost.id)

    said = words(at.run())

    assert cards(at) == [stale.id, rejected.id, lost.id]
    assert (":material/bolt:" in said, "Nothing was sent" in said, "Count again" in said) == (False, True, True)
    assert ("Settle as failed" in said, "Approve on" in said) == (True, False)
    assert at.button(key="queue-refresh").label == "Show 3 decided elsewhere"


def test_deciding_some_and_turning_the_page_skips_none(team, agent):
    ids = [propose(agent, "order_notes_add", order="1042", note=f"Note {number}").id for number in range(13)]
    at = open_page(team, "approvals", "agent")
    for id in ids[:3]:
        agent.reject(id)
    press(at, "queue-next")
    assert cards(at) == ids[10:]
    press(at, "queue-previous")
    assert cards(at) == ids[3:]


@pytest.mark.parametrize("together", [False, True])
def test_a_yes_reads_applying_while_the_store_hangs(team, agent, office, host, together):
    made = restock(agent, office)
    at = open_page(team, "approvals", "approver").checkbox(key=f"select-{made.id}").check().run()
    gate = host.on("PUT").hold_after()
    at.button(key="together-approve" if together else f"queue-{made.id}-approve").click().run()
    gate.wait()
    assert ("Applying" in words(at), "Nothing has changed yet" in words(at)) == (True, False)
    gate.release()
    assert "Applied" in words(settled(at))


def test_a_disabled_agents_proposal_cannot_be_approved_and_says_why(team, agent, office):
    made = restock(agent, office)
    change_account(team, "agent", enabled=False)
    at = open_page(team, "approvals", "approver").checkbox(key=f"select-{made.id}").check().run()
    assert at.button(key=f"queue-{made.id}-approve").disabled
    assert ("disabled" in at.warning[0].value, "Approve 1" in words(at)) == (True, False)


def test_the_notice_of_an_unknown_outcome_goes_once_that_is_settled(team, agent, office, host):
    order = office.order()
    lost, next_one = (propose(agent, "order_notes_add", order=order, note=note) for note in ("One", "Two"))
    host.on("POST").once().drop(apply=False)
    agent.approve(lost.id)
    assert "must be settled first" in agent.approve(next_one.id).detail
    at = open_page(team, "approvals", "agent", query={"proposal": next_one.id})
    assert "must be settled first" in at.warning[0].value
    agent.settle(lost.id, "failed")
    assert (list(at.run().warning), at.button(key=f"queue-{next_one.id}-approve").disabled) == ([], False)


def test_a_proposal_is_found_by_its_tickets_number_and_by_sku(agent):
    note = agent.set_ticket(propose(agent, "order_notes_add", order="1042", note="Rang").id, "ZD-4821")
    stock = propose(agent, "products_update", id=101, stock_quantity=3)
    name = stock.plan.records[0].entity
    for typed, found in ("4821", [note.id]), ("482", []), (" mug-enamel", [stock.id]), (name, [stock.id]):
        assert [each.id for each in agent.list(filters=Filters(search=typed)).proposals] == found, typed


def test_the_audit_log_finds_a_bulk_change_by_one_order_and_says_what_was_left_out(team, admin):
    whole = propose(admin, "orders_bulk_update", orders=["1042", "1043", "1044", "1045", "1046"], status="on-hold")
    kept, left_out = whole.plan.records[-1], whole.plan.records[0]
    admin.approve(admin.drop(whole.id, records=[left_out.key]).id)

    def entries(record):
        return team.as_user("admin").admin.audit_page(AuditFilter(record.entity.removeprefix("order "))).entries

    assert {"proposal.approved", "proposal.applied"} <= {entry.action for entry in entries(kept)}
    assert audit_trail(team, whole) == [("admin", "made"), ("admin", "part_left_out")]
    assert f"Left out: {left_out.entity}." in entries(left_out)[0].detail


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
