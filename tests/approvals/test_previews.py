"""A preview holds until it is applied."""

import pytest
from sqlmodel import select

from tests.support.approvals import change_account, change_store, propose, set_options, waiting_for
from tests.support.orders import refusal
from tests.support.team import tune
from tests.support.waiting import eventually
from woo_assist.access.audit_log import AuditFilter
from woo_assist.approvals.proposal import State
from woo_assist.db.tables.access import AuditRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import Conflict
from woo_assist.lookup.context import KnownRecords
from woo_assist.shop.effects.orders import LatestNote, ReadLatestNote
from woo_assist.values import Reference
from woo_assist.woo.connection import MAX_CONCURRENT_REQUESTS

pytestmark = pytest.mark.sqlite_is_enough

TRACKED = {"meta_data": [{"key": "_tracking_number", "value": "1Z999"}]}


def move(actions, order):
    return propose(actions, "orders_update", order=order, shipping={"address_1": "9 Elm St"})


@pytest.mark.parametrize("shipped", [{"status": "completed"}, TRACKED])
def test_an_order_that_ships_while_its_address_waits_makes_it_stale(agent, office, shipped):
    order = office.unshipped_order()
    made = move(agent, order)
    office.put(f"orders/{order}", **shipped)
    done = agent.approve(made.id)
    assert done.state is State.STALE and done.detail.startswith("The preview would now say")
    assert office.console_writes == []
    assert agent.approve(agent.propose_again(made.id).id).state is State.APPLIED


def test_so_does_a_fulfillment_which_moves_no_field_that_the_change_sets(agent, office):
    order = office.unshipped_order()
    made, (line,) = move(agent, order), office.get(f"orders/{order}")["line_items"]
    items = {"key": "_items", "value": [{"item_id": line["id"], "qty": 1}]}
    office.post(f"orders/{order}/fulfillments", status="fulfilled", meta_data=[items])
    assert (agent.approve(made.id).state, office.console_writes) == (State.STALE, [])


def test_a_mail_that_is_switched_off_meanwhile_makes_it_stale(agent, office):
    made = propose(agent, "orders_update", order=office.order(), status="completed")
    office.put("settings/email_customer_completed_order/enabled", value="no")
    assert "is switched off" in agent.approve(made.id).detail
    assert office.console_writes == []


def test_what_does_not_alter_the_preview_does_not_make_it_stale(approver, office):
    order, mug = office.unshipped_order(), office.product(stock=1)
    made = [move(approver, order), propose(approver, "products_update", id=mug, stock_change=10)]
    office.put(f"orders/{order}", status="on-hold", customer_note="Hurry", meta_data=[{"key": "_sync", "value": "1"}])
    office.post(f"orders/{order}/notes", note="Synced")
    office.put(f"products/{mug}", stock_quantity=0, name="Tin mug")
    assert [(done.state, done.observed) for done in map(approver.approve, [each.id for each in made])] == [
        (State.APPLIED, [])
    ] * 2


@pytest.mark.parametrize(
    "switch",
    [
        lambda team: tune(team, writes_paused=True),
        lambda team: change_store(team, enabled=False),
        lambda team: set_options(team, write_rules={"orders_update": "off"}),
        lambda team: change_account(team, "agent", role="viewer"),
    ],
)
def test_the_last_check_comes_after_the_wait_for_a_slot(team, agent, office, host, meanwhile, switch):
    made, background = move(agent, office.order()), team.services.background
    with team.services.db.read() as session:
        connection = team.services.directory.connection(session.get_one(StoreRow, "shop"))
    # The last of the reads before a send.
    reading = host.on("GET", r"/orders/\d+/subscriptions").hold_after()
    others = host.on("GET", "/coupons").hold_before()
    applying = meanwhile(agent.approve, made.id)
    reading.wait()
    busy = [background.spawn(connection.get("wc/v3/coupons")) for _ in range(2 * MAX_CONCURRENT_REQUESTS)]
    others.wait()
    reading.release()
    eventually(lambda: agent.get(made.id).results[0].state == "unknown")
    switch(team)
    others.release()
    done = applying.result()
    assert (done.state, done.detail[:17], office.console_writes) == (State.PENDING, "Nothing was sent.", [])
    assert all(each.result() for each in busy)


def test_a_change_that_was_rejected_says_so_when_it_is_proposed_again(agent, approver, office):
    order = office.order()
    approver.reject(propose(agent, "orders_update", order=order, status="cancelled").id, "It has been packed")
    (remark,) = propose(agent, "orders_bulk_update", orders=[order], status="cancelled").plan.remarks
    assert remark.startswith("approver rejected the same change on ") and remark.endswith("Reason: It has been packed")
    assert propose(agent, "orders_update", order=order, status="completed").plan.remarks == ()


def test_removing_a_store_closes_what_waits_for_good(team, agent, office, shop):
    made, stores = move(agent, office.order()), team.as_user("admin").stores
    stores.remove("shop")
    assert (agent.get(made.id).state, waiting_for(team, "agent")) == (State.STALE, 0)
    stores.add("shop", shop.url, shop.key, shop.secret)
    with pytest.raises(Conflict, match="removed from the console"):
        agent.approve(made.id)


def test_a_model_cannot_take_the_new_stock_for_the_product(toolbox):
    context = toolbox.context(KnownRecords("Setze den Bestand der Mütze auf 101", []))
    assert "nobody named" in refusal(toolbox.plan, "products_update", context, id=101, stock_quantity=101).summary


@pytest.mark.parametrize(
    ("typed", "amounts", "is_named"),
    [
        ("Set the beanie stock to 101", ["101"], False),
        ("Set the beanie stock to 101", ["55"], False),
        ("Setze den Bestand der Mütze auf 101", ["101"], False),
        ("The beanie is $101, and we got 101 units, or 101,50 €", [], False),
        ("Set the stock of 101 to 5", ["5"], True),
        ("Set the stock of product 101 to 101", ["101"], True),
        ("Add a note to 101", [], True),
        ("Complete 101,102", [], True),
    ],
)
def test_a_quantity_or_a_price_names_no_record(typed, amounts, is_named):
    assert KnownRecords(typed, []).knows(Reference("product", "101"), ["101"], amounts) is is_named


@pytest.mark.parametrize("ticket", ["ZD-4821", "ann@example.com", "Ann Lee"])
def test_the_audit_log_keeps_a_ticket_reference_only_where_it_can_be_erased(team, agent, ticket):
    made = propose(agent, "order_notes_add", order="1042", note="Rang")
    agent.set_ticket(made.id, ticket)
    agent.set_ticket(made.id, "ZD-1")
    assert ticket in str(team.as_user("admin").admin.audit_page(AuditFilter("")).entries)
    with team.services.db.read() as session:
        assert ticket not in str(
            [row.model_dump(exclude={"personal_detail"}) for row in session.exec(select(AuditRow))]
        )


@pytest.mark.parametrize("to_customer", [False, True])
@pytest.mark.parametrize("asked", [{"status": "completed"}, {"status": "cancelled"}, {"shipping": {"city": "Reno"}}])
def test_any_new_note_by_a_person_makes_it_stale(agent, office, asked, to_customer):
    order = office.unshipped_order()
    made = propose(agent, "orders_update", order=order, **asked)
    office.post(f"orders/{order}/notes", note="Nie wysyłać!", added_by_user=True, customer_note=to_customer)
    done = agent.approve(made.id)
    assert (done.state, "“Nie wysyłać!”" in done.detail, office.console_writes) == (State.STALE, True, [])
    assert agent.approve(agent.propose_again(made.id).id).state is State.APPLIED


def test_the_latest_note_is_a_warning_in_any_language_before_goods_go_out(agent, office):
    order = office.unshipped_order()
    office.post(f"orders/{order}/notes", note="Nie wysyłać!", added_by_user=True)
    (going,) = propose(agent, "orders_update", order=order, status="completed").plan.records
    (held,) = propose(agent, "orders_update", order=order, status="on-hold").plan.records
    assert going.has(ReadLatestNote) and held.has(LatestNote) and not held.has(ReadLatestNote)


def test_only_a_note_from_the_same_conversation_leaves_it_standing(team, agent, approver, office):
    chat, (ours, theirs) = team.as_user("agent").chat, office.orders(2)
    first = chat.ask("shop", f"/note {ours} Rang her")
    made = [chat.ask("shop", f"/status {id} completed", conversation=first.conversation_id) for id in (ours, theirs)]
    assert agent.approve(first.proposals[0].id).state is State.APPLIED
    assert (
        approver.approve(propose(approver, "order_notes_add", order=theirs, note="Rang her").id).state is State.APPLIED
    )
    assert [agent.approve(turn.proposals[0].id).state for turn in made] == [State.APPLIED, State.STALE]
