"""Dropping a part, proposing again and undoing: each is a new proposal under the same policy."""

import pytest

from tests.support.approvals import propose, set_options
from woo_assist.approvals.proposal import Action, State
from woo_assist.errors import Conflict, InvalidInput, NotAllowed


def changes(proposal):
    return {change.field: change.after.text for record in proposal.plan.records for change in record.changes}


def field(proposal, name):
    return [(proposal.plan.records[0].key, name)]


def test_a_dropped_field_is_not_written_and_the_old_preview_is_dead(agent, approver, admin, office):
    mug = office.product(stock=2)
    whole = agent.approve(propose(agent, "products_update", id=mug, stock_quantity=12, regular_price="5").id)
    agent.set_ticket(whole.id, "T-7")

    rest = approver.drop(whole.id, fields=field(whole, "regular_price"))

    assert (rest.state, rest.requester, rest.ticket) == (State.AWAITING_REVIEW, "agent", "T-7")
    assert (changes(rest), rest.expires_at) == ({"stock_quantity": "12"}, whole.expires_at)
    with pytest.raises(Conflict, match=f"replaced with {rest.id}"):
        admin.approve(whole.id)
    assert approver.approve(rest.id).state is State.APPLIED
    assert (office.stock(mug), float(office.get(f"products/{mug}")["regular_price"])) == (12, 20)


def test_a_nested_field_can_be_dropped(agent, office):
    whole = propose(agent, "orders_update", order=office.order(), status="on-hold", shipping={"address_1": "9 Elm St"})
    assert changes(agent.drop(whole.id, fields=field(whole, "shipping.address_1"))) == {"status": "On hold"}


def test_a_bulk_change_cut_to_one_order_still_needs_review(agent, office):
    whole = propose(agent, "orders_bulk_update", orders=office.orders(2), status="completed")
    rest = agent.drop(whole.id, records=[whole.plan.records[0].key])
    assert (rest.tool, len(rest.plan.records)) == ("orders_bulk_update", 1)
    assert agent.approve(rest.id).state is State.AWAITING_REVIEW


def test_a_drop_that_leaves_nothing_or_names_nothing_changes_nothing(agent, office):
    whole = propose(agent, "orders_bulk_update", orders=office.orders(2), status="completed")
    every = [record.key for record in whole.plan.records]
    for parts in ({}, {"records": every}, {"records": ["order:1"]}, {"fields": field(whole, "total")}):
        with pytest.raises(InvalidInput):
            agent.drop(whole.id, **parts)
    assert agent.get(whole.id).state is State.PENDING


def test_a_rest_that_the_requester_never_saw_goes_back_to_them(team, agent, approver, office):
    set_options(team, two_person=True)
    whole = propose(agent, "products_update", id=office.product(stock=2), regular_price="100", discount_percent=10)
    agent.approve(whole.id)

    rest = approver.drop(whole.id, fields=field(whole, "regular_price"))

    assert (rest.state, changes(rest)["sale_price"]) == (State.PENDING, "$18.00")
    with pytest.raises(NotAllowed):
        approver.approve(rest.id)


def test_a_reviewer_alone_cannot_widen_a_coupon(team, agent, approver):
    set_options(team, two_person=True)
    terms = {"amount": "5", "email": "ann@example.com", "expires": "2099-01-31"}
    whole = agent.approve(propose(agent, "coupons_create", code="sorry-ann", **terms).id)
    (email,) = [change.field for change in whole.plan.records[0].changes if change.argument == "email"]
    assert approver.drop(whole.id, fields=field(whole, email)).state is State.PENDING


def test_no_follow_up_gets_round_two_people(team, admin, approver, office):
    set_options(team, two_person=True)

    def stays_waiting(actions, proposal):
        if proposal.state is State.PENDING:
            proposal = actions.approve(proposal.id)
        with pytest.raises(NotAllowed, match="two people"):
            actions.approve(proposal.id)
        return proposal

    whole = stays_waiting(admin, propose(admin, "orders_bulk_update", orders=office.orders(2), status="completed"))
    rest = stays_waiting(admin, admin.drop(whole.id, records=[whole.plan.records[0].key]))
    approver.reject(rest.id)
    again = stays_waiting(approver, approver.propose_again(rest.id))
    assert office.console_writes == []
    admin.approve(again.id)
    stays_waiting(admin, admin.undo(again.id))
    assert len(office.console_writes) == 1


def test_a_stale_change_is_proposed_again_once_from_the_new_value(approver, office):
    mug = office.product(stock=2)
    stale = propose(approver, "products_update", id=mug, stock_quantity=12)
    office.put(f"products/{mug}", stock_quantity=1)
    approver.approve(stale.id)

    fresh = approver.propose_again(stale.id)

    assert (fresh.state, fresh.plan.records[0].changes[0].before.raw) == (State.PENDING, 1)
    approver.approve(fresh.id)
    assert office.stock(mug) == 12
    for done in (stale, fresh):
        with pytest.raises(Conflict):
            approver.propose_again(done.id)


def test_an_overdue_change_can_be_proposed_again_before_any_sweep(agent, office, clock):
    old = propose(agent, "orders_update", order=office.order(), status="completed")
    clock.advance(minutes=31)
    assert agent.propose_again(old.id).id == agent.get(old.id).replaced_by != old.id


def test_undo_is_a_proposal_that_says_what_it_cannot_take_back(agent, office):
    order = office.order()
    done = agent.approve(propose(agent, "orders_update", order=order, status="completed").id)

    undo = agent.undo(done.id)

    assert (undo.state, office.status(order)) == (State.PENDING, "completed")
    assert any("Cannot be undone" in remark and "email" in remark for remark in undo.plan.remarks)
    agent.approve(undo.id)
    assert office.status(order) == "processing"


def test_undo_shows_a_value_that_has_moved_since(approver, office):
    mug = office.product(stock=2)
    done = approver.approve(propose(approver, "products_update", id=mug, regular_price="25").id)
    office.put(f"products/{mug}", regular_price="30")
    remark = approver.undo(done.id).plan.remarks[0]
    assert "$25.00" in remark and "is now $30.00" in remark


def test_an_addition_is_undone_once_whoever_asks(admin, approver, office, meanwhile):
    mug = office.product(stock=2)
    done = approver.approve(propose(approver, "products_update", id=mug, stock_change=10).id)
    attempts = [meanwhile(actions.undo, done.id) for actions in (admin, approver)]
    assert sorted(type(attempt.exception()).__name__ for attempt in attempts) == ["Conflict", "NoneType"]


def test_undo_covers_only_the_records_that_were_written(approver, office):
    orders = office.orders(3)
    made = propose(approver, "orders_bulk_update", orders=orders, status="completed")
    office.put(f"orders/{orders[0]}", status="completed")
    approver.approve(made.id)
    assert [record.reference.id for record in approver.undo(made.id).plan.records] == orders[1:]


def test_a_note_cannot_be_undone(agent, office):
    done = agent.approve(propose(agent, "order_notes_add", order=office.order(), note="Rang").id)
    assert Action.UNDO not in done.actions
    with pytest.raises(Conflict, match="cannot be undone"):
        agent.undo(done.id)


def test_two_equal_additions_are_each_undone(approver, office):
    mug = office.product(stock=2)
    first, second = (approver.approve(propose(approver, "products_update", id=mug, stock_change=10).id) for _ in "12")
    undo = approver.undo(first.id)
    with pytest.raises(Conflict, match=undo.id):
        approver.undo(second.id)
    approver.approve(undo.id)
    approver.approve(approver.undo(second.id).id)
    assert office.stock(mug) == 2
