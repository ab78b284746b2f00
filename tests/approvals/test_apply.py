"""Applying once, and reporting what really happened."""

from datetime import timedelta

import pytest
from sqlmodel import select

from tests.support.approvals import audit_trail, change_account, from_console, propose
from tests.support.team import tune
from tests.support.waiting import eventually
from woo_assist.approvals.comparing import why_stale
from woo_assist.approvals.proposal import State
from woo_assist.db.tables.approvals import ProposalRow
from woo_assist.db.tables.telemetry import EventRow
from woo_assist.errors import Conflict, InvalidInput
from woo_assist.shop.plan import Value


def complete(actions, order):
    return propose(actions, "orders_update", order=order, status="completed")


def complete_all(actions, orders):
    return propose(actions, "orders_bulk_update", orders=orders, status="completed")


def states(proposal):
    return [result.state for result in proposal.results]


def sweep_after(team, clock, **duration):
    clock.advance(**duration)
    team.recover()


def after_a_write(host):
    return lambda request: from_console(request) and any(map(from_console, host.writes))


def test_of_two_tabs_the_loser_is_told_who_decided(agent, approver, admin, office, host, meanwhile):
    made = agent.approve(propose(agent, "products_update", id=office.product(stock=2), stock_change=10).id)
    writing = host.on("PUT").hold_before()
    winner = meanwhile(approver.approve, made.id)
    writing.wait()

    for decide in (admin.approve, admin.reject):
        with pytest.raises(Conflict, match="approved by approver"):
            decide(made.id)
    writing.release()
    assert winner.result().state is State.APPLIED
    assert len(office.console_writes) == 1


def test_a_change_that_the_text_of_a_value_hides_is_not_told_as_was_and_is(approver, office):
    [record] = propose(approver, "products_update", id=office.product(stock=2), stock_quantity=12).plan.records
    now = {each.field: each.value for each in record.expects}
    now["stock_quantity"] = Value(raw=3, text=now["stock_quantity"].text)
    assert why_stale(record, now) == "Stock changed in the store after this was proposed."


def test_a_sale_makes_a_new_stock_level_stale_but_not_an_addition(approver, office):
    mug = office.product(stock=2)
    to_twelve = propose(approver, "products_update", id=mug, stock_quantity=12)
    ten_more = propose(approver, "products_update", id=mug, stock_change=10)
    office.put(f"products/{mug}", stock_quantity=1)

    stale = approver.approve(to_twelve.id)
    assert (stale.state, stale.detail) == (State.STALE, "Stock was 2 when this was proposed, and is now 1.")
    assert office.console_writes == []
    assert approver.approve(ten_more.id).state is State.APPLIED
    assert office.stock(mug) == 11


@pytest.mark.parametrize("step", [1, -1])
def test_a_note_and_a_status_change_on_one_order_both_apply(team, agent, office, step):
    """They are of one conversation. Any other's note would make the status change stale."""
    order, chat = office.order(), team.as_user("agent").chat
    first, second = (f"/note {order} Posted", f"/status {order} completed")[::step]
    turn = chat.ask("shop", first)
    ids = [each.proposals[0].id for each in (turn, chat.ask("shop", second, conversation=turn.conversation_id))]
    assert [decision.proposal.state for decision in agent.approve_many(ids)] == [State.APPLIED] * 2


def test_two_people_completing_one_order_make_one_write(agent, approver, office, host, meanwhile):
    order = office.order()
    mine, theirs = complete(agent, order), complete(approver, order)
    writing = host.on("PUT").hold_before()
    first = meanwhile(agent.approve, mine.id)
    writing.wait()
    second = meanwhile(approver.approve, theirs.id)
    while approver.get(theirs.id).state is State.PENDING:
        pass
    writing.release()

    assert (first.result().state, second.result().state) == (State.APPLIED, State.STALE)
    assert len(office.console_writes) == 1


def test_bulk_changes_in_opposite_orders_do_not_deadlock(admin, approver, office, meanwhile):
    orders = office.orders(4)
    proposals = [(admin, complete_all(admin, orders)), (approver, complete_all(approver, orders[::-1]))]
    results = [meanwhile(actions.approve, made.id) for actions, made in proposals]
    assert {result.result().state for result in results} == {State.APPLIED, State.STALE}
    assert len(office.console_writes) == 1


def test_a_cached_answer_does_not_hide_a_change(approver, office, host):
    host.on(when=from_console).cache()
    mug = office.product(stock=2)
    made = propose(approver, "products_update", id=mug, stock_quantity=12)
    office.put(f"products/{mug}", stock_quantity=1)
    assert approver.approve(made.id).state is State.STALE


def test_a_200_that_changed_nothing_is_not_applied(agent, office, host):
    made = complete(agent, office.order())
    host.on("PUT").ignore_write()
    done = agent.approve(made.id)
    assert (done.state, done.detail) == (State.FAILED, "Status is Processing, not Completed.")


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        (lambda rule: rule.firewall(), State.FAILED),
        (lambda rule: rule.rate_limit(0), State.FAILED),
        (lambda rule: rule.reply(401, {"code": "cannot_edit", "message": "Sorry."}), State.FAILED),
        (lambda rule: rule.redirect("https://shop.example"), State.FAILED),
        (lambda rule: rule.reply(500, {"code": "fatal", "message": "Critical error."}), State.UNKNOWN),
        (lambda rule: rule.reply(200, "<html>Welcome</html>"), State.UNKNOWN),
        (lambda rule: rule.reply(200, {"ok": True}), State.UNKNOWN),
        (lambda rule: rule.drop(apply=False), State.UNKNOWN),
    ],
)
def test_only_a_write_that_cannot_have_arrived_is_failed(team, agent, office, host, clock, fault, state):
    made = complete(agent, office.order())
    fault(host.on("PUT"))
    assert agent.approve(made.id).state is state
    sweep_after(team, clock, seconds=10)
    assert agent.get(made.id).state is state
    assert len(office.console_writes) == 1


def test_a_store_that_is_down_leaves_the_proposal_waiting(team, agent, office, shop):
    made = complete(agent, office.order())
    shop.stop()
    back = agent.approve(made.id)
    assert back.state is State.PENDING and back.detail.startswith("Nothing was sent")

    shop.start()
    done = agent.approve(made.id)
    assert (done.state, done.detail) == (State.APPLIED, "")
    assert ("agent", "not_sent") in audit_trail(team, made)


def test_a_504_that_lands_later_is_unknown_and_then_applied(team, agent, office, host, clock):
    made = complete(agent, office.order())
    late = host.on("PUT").time_out()
    assert agent.approve(made.id).state is State.UNKNOWN
    team.recover()
    assert agent.get(made.id).state is State.UNKNOWN

    late.release()
    sweep_after(team, clock, seconds=3)
    assert [(news.id, news.state) for news in agent.news()] == [(made.id, State.APPLIED)]
    assert audit_trail(team, made)[-2:] == [("agent", "unknown"), ("(console)", "applied")]
    assert len(office.console_writes) == 1


def test_a_lost_note_is_settled_by_reading_even_when_its_author_has_left(team, agent, admin, office, host):
    order = office.order()
    made = propose(agent, "order_notes_add", order=order, note="Rang her")
    host.on("POST").drop()
    assert agent.approve(made.id).state is State.UNKNOWN
    change_account(team, "agent", enabled=False)

    team.recover()
    assert admin.get(made.id).state is State.APPLIED
    assert len(office.notes(order, "Rang her")) == 1


def test_a_failed_read_back_is_unknown_until_the_store_can_be_read(team, approver, office, host, clock):
    mug = office.product(stock=2)
    made = propose(approver, "products_update", id=mug, stock_change=10)
    outage = host.on("GET", when=after_a_write(host)).maintenance()
    done = approver.approve(made.id)
    assert done.state is State.UNKNOWN and "could not be read back" in done.detail

    outage.remove()
    sweep_after(team, clock, seconds=3)
    assert "from 2 to 12" in approver.get(made.id).detail


def test_an_unknown_write_holds_back_its_record_until_a_person_settles_it(team, agent, office, host, clock):
    order, other = office.orders(2)
    lost, note = complete(agent, order), propose(agent, "order_notes_add", order=order, note="Posted")
    host.on("PUT").once().drop(apply=False)
    agent.approve(lost.id)

    assert complete(agent, order).id == lost.id
    assert agent.approve(complete(agent, other).id).state is State.APPLIED
    sweep_after(team, clock, minutes=16)
    reads = len(host.requests)
    sweep_after(team, clock, minutes=6)
    assert len(host.requests) == reads
    held = agent.approve(note.id)
    assert held.state is State.PENDING and lost.id in held.detail
    assert agent.list().proposals[0].id == lost.id

    with pytest.raises(InvalidInput):
        agent.settle(lost.id, "stale")
    assert agent.settle(lost.id, "failed").state is State.FAILED
    assert agent.approve(note.id).state is State.APPLIED
    with pytest.raises(Conflict, match="nothing to settle"):
        agent.settle(lost.id, "applied")


def test_a_write_that_has_landed_cannot_be_settled_as_failed(agent, office, host):
    made = complete(agent, office.order())
    host.on("PUT").drop()
    agent.approve(made.id)
    with pytest.raises(Conflict, match="applied"):
        agent.settle(made.id, "failed")


def test_only_a_person_can_settle_a_lost_stock_addition(team, approver, office, host):
    made = propose(approver, "products_update", id=office.product(stock=2), stock_change=10)
    host.on("PUT").drop()
    approver.approve(made.id)
    assert approver.look_again(made.id).state is State.UNKNOWN
    assert approver.settle(made.id, "applied").state is State.APPLIED


def test_a_bulk_change_goes_in_tens_with_a_result_for_each(approver, office):
    orders = office.orders(22)
    made = complete_all(approver, orders)
    office.put(f"orders/{orders[12]}", status="on-hold")

    done = approver.approve(made.id)

    assert [len(write.json["update"]) for write in office.console_writes] == [10, 9, 2]
    assert states(done) == ["applied"] * 12 + ["stale"] + ["applied"] * 9
    assert done.state is State.PARTLY_APPLIED and "21 applied, 1 stale" in done.detail
    assert office.status(orders[12]) == "on-hold"


def test_a_bulk_change_stops_at_the_first_unknown_chunk(team, approver, office, host):
    orders = office.orders(22)
    made = complete_all(approver, orders)
    host.on("POST", when=lambda request: request.json["update"][0]["id"] == int(orders[10])).drop()

    assert states(approver.approve(made.id)) == ["applied"] * 10 + ["unknown"] * 10 + ["not_sent"] * 2
    team.recover()
    assert approver.get(made.id).state is State.PARTLY_APPLIED
    assert len(office.console_writes) == 2
    assert [record.reference.id for record in approver.propose_again(made.id).plan.records] == orders[20:]


def test_a_pause_stops_a_bulk_change_between_chunks(team, approver, office, host, meanwhile):
    made = complete_all(approver, office.orders(11))
    writing = host.on("POST").hold_after()
    applying = meanwhile(approver.approve, made.id)
    writing.wait()
    tune(team, writes_paused=True)
    writing.release()

    assert states(applying.result()) == ["applied"] * 10 + ["not_sent"]
    assert "paused" in applying.result().detail


def test_a_live_apply_is_left_alone(team, agent, office, host, meanwhile):
    made = complete(agent, office.order())
    writing = host.on("PUT").hold_before()
    applying = meanwhile(agent.approve, made.id)
    writing.wait()
    team.recover()
    assert agent.get(made.id).state is State.APPLYING
    writing.release()
    assert applying.result().state is State.APPLIED


def test_a_slow_process_that_lost_its_lease_does_not_send(team, agent, office, host, clock, meanwhile):
    made = complete(agent, office.order())
    rereading = host.on("GET", "/orders$").once().hold_after()
    slow = meanwhile(agent.approve, made.id)
    rereading.wait()
    while agent.get(made.id).state is State.APPLYING:
        sweep_after(team, clock, minutes=1)

    assert agent.approve(made.id).state is State.APPLIED
    rereading.release()
    slow.result()
    assert len(office.console_writes) == 1


def test_a_long_apply_keeps_its_lease(team, agent, office, host, clock, meanwhile):
    made = complete(agent, office.order())
    writing = host.on("PUT").hold_before()
    applying = meanwhile(agent.approve, made.id)
    writing.wait()

    def lease_end():
        with team.services.db.read() as session:
            return session.get_one(ProposalRow, made.id).due_at

    first_end = lease_end()
    clock.advance(minutes=1)
    eventually(lambda: lease_end() > first_end + timedelta(minutes=1))
    team.recover()
    assert agent.get(made.id).state is State.APPLYING
    writing.release()
    assert applying.result().state is State.APPLIED


def test_a_refusal_that_holds_a_nul_is_still_reported(agent, office, host):
    made = complete(agent, office.order())
    host.on("PUT").reply(400, {"code": "invalid", "message": "No\0 way"})
    done = agent.approve(made.id)
    assert done.state is State.FAILED and "way" in done.detail and "\0" not in done.detail


def test_each_step_of_a_proposal_reaches_telemetry(team, agent, approver, office, clock):
    def restock():
        return propose(agent, "products_update", id=office.product(stock=2), stock_change=10).id

    applied, rejected, expired = restock(), restock(), restock()
    approver.approve(agent.approve(applied).id)
    agent.reject(rejected)
    sweep_after(team, clock, minutes=31)

    with team.services.db.read() as session:
        events = session.exec(select(EventRow).order_by(EventRow.id)).all()
    assert {(event.store, event.tool) for event in events} == {("shop", "products_update")}
    assert [[e.detail or e.kind for e in events if e.proposal_id == id] for id in (applied, rejected, expired)] == [
        ["proposal_made", "confirmed", "approved", "applied"],
        ["proposal_made", "rejected"],
        ["proposal_made", "expired"],
    ]
