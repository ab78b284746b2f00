"""Who must say yes before a write is sent, and what is checked again when they do."""

import pytest

from tests.support.approvals import audit_trail, change_account, change_store, propose, set_options, waiting_for
from tests.support.team import tune
from woo_assist.approvals.proposal import Action, State
from woo_assist.errors import Conflict, NotAllowed, NotFound, WooAssistError

pytestmark = pytest.mark.sqlite_is_enough


@pytest.fixture
def restock(agent, office):
    """The agent's confirmed proposal, of a kind that needs review."""
    return agent.approve(propose(agent, "products_update", id=office.product(stock=2), stock_quantity=12).id)


def complete(actions, office):
    return propose(actions, "orders_update", order=office.order(), status="completed")


def test_a_change_to_one_order_goes_straight_through(team, agent, office):
    done = agent.approve(complete(agent, office).id)

    assert (done.state, done.decided_by) == (State.APPLIED, "agent")
    assert office.status(done.plan.records[0].reference.id) == "completed"
    assert audit_trail(team, done) == [("agent", "made"), ("agent", "confirmed"), ("agent", "applied")]


def test_any_other_change_waits_for_an_approver(team, restock, agent, approver, office):
    assert restock.state is State.AWAITING_REVIEW
    with pytest.raises(NotAllowed, match="approver role"):
        agent.approve(restock.id)
    assert office.console_writes == []

    assert approver.approve(restock.id).state is State.APPLIED
    assert audit_trail(team, restock)[1:] == [("agent", "confirmed"), ("approver", "approved"), ("approver", "applied")]


def test_an_approvers_own_confirmation_counts_as_the_review(approver, office):
    made = propose(approver, "products_update", id=office.product(stock=2), stock_quantity=12)
    assert approver.approve(made.id).state is State.APPLIED


def test_only_the_requester_confirms(agent, approver, office):
    made = complete(agent, office)
    with pytest.raises(NotAllowed, match="Only agent"):
        approver.approve(made.id)
    assert approver.reject(made.id, " Wrong  order ").detail == "Reason: Wrong order"


def test_a_stores_own_rule_overrides_the_teams(team, agent, office):
    tune(team, write_rules={"products_update": "off"})
    set_options(team, write_rules={"products_update": "straight_through", "orders_update": "review"})

    priced = propose(agent, "products_update", id=office.product(stock=1), regular_price="9")
    assert agent.approve(priced.id).state is State.APPLIED
    assert agent.approve(complete(agent, office).id).state is State.AWAITING_REVIEW
    with pytest.raises(NotAllowed, match="turned"):
        propose(agent, "products_update", store="demo", id=1, regular_price="9")


def test_a_two_person_store_takes_nothing_from_one_person(team, admin, approver, office):
    set_options(team, two_person=True)
    waiting = admin.approve(propose(admin, "order_notes_add", order=office.order(), note="Rang").id)

    assert waiting.state is State.AWAITING_REVIEW and Action.APPROVE not in waiting.actions
    assert (waiting_for(team, "admin"), waiting_for(team, "approver")) == (0, 1)
    with pytest.raises(NotAllowed, match="two people"):
        admin.approve(waiting.id)
    assert office.console_writes == []
    assert approver.approve(waiting.id).state is State.APPLIED


def test_both_time_limits_are_settings(team, agent, approver, office, clock):
    tune(team, confirm_minutes=5, review_hours=2)
    unconfirmed = complete(agent, office)
    confirmed = agent.approve(propose(agent, "products_update", id=office.product(stock=2), stock_quantity=3).id)

    clock.advance(minutes=6)
    assert [agent.get(one.id).state for one in (unconfirmed, confirmed)] == ["expired", "awaiting_review"]
    clock.advance(hours=2)
    with pytest.raises(Conflict, match="not reviewed in time"):
        approver.approve(confirmed.id)
    team.recover()
    assert audit_trail(team, confirmed)[-1] == ("(console)", "expired")


CHANGES = {
    "the requester is disabled": (lambda team: change_account(team, "agent", enabled=False), "disabled"),
    "the requester is a viewer": (lambda team: change_account(team, "agent", role="viewer"), "viewer"),
    "the requester loses the store": (lambda team: change_account(team, "agent", stores=["demo"]), "granted"),
    "the approver is disabled": (lambda team: change_account(team, "approver", enabled=False), "disabled"),
    "the approver is an agent": (lambda team: change_account(team, "approver", role="agent"), "approver"),
    "the approver loses the store": (lambda team: change_account(team, "approver", stores=[]), "approver"),
    "the kind is off": (lambda team: tune(team, write_rules={"products_update": "off"}), "turned"),
    "all writes are paused": (lambda team: tune(team, writes_paused=True), "all stores"),
    "the store is paused": (lambda team: set_options(team, writes_paused=True), "paused"),
    "the store is disabled": (lambda team: change_store(team, enabled=False), "disabled"),
    "the store fails its check": (lambda team: change_store(team, problem="No API."), "check"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_authority_stops_the_apply_before_or_during_it(
    team, restock, approver, admin, office, host, meanwhile, change
):
    make_change, reason = CHANGES[change]
    rereading = host.on("GET", "/products").once().hold_after()
    applying = meanwhile(approver.approve, restock.id)
    rereading.wait()
    make_change(team)
    rereading.release()

    back = applying.result()
    assert (back.state, back.decided_by) == (State.AWAITING_REVIEW, None)
    assert back.detail.startswith("Nothing was sent") and reason in back.detail
    with pytest.raises(WooAssistError, match=reason):
        approver.approve(restock.id)
    assert office.console_writes == []
    assert admin.reject(restock.id).state is State.REJECTED


def test_a_review_demanded_during_the_apply_stops_it(team, agent, office, host, meanwhile):
    made = complete(agent, office)
    rereading = host.on("GET", "/orders").once().hold_after()
    applying = meanwhile(agent.approve, made.id)
    rereading.wait()
    set_options(team, two_person=True)
    rereading.release()

    assert (applying.result().state, applying.result().confirmed_at) == (State.PENDING, None)
    assert office.console_writes == []


def test_a_pause_lets_proposing_go_on_and_applying_resume(team, agent, office):
    tune(team, writes_paused=True)
    made = complete(agent, office)
    assert "paused" in made.obstacle
    tune(team, writes_paused=False)
    assert agent.approve(made.id).state is State.APPLIED


def test_a_store_that_has_moved_is_not_written_to(team, restock, approver, office, shop):
    change_store(team, url=f"{shop.url}/other")
    done = approver.approve(restock.id)
    assert done.state is State.STALE and "/other" in done.detail
    assert office.console_writes == []


def test_nobody_else_learns_of_a_proposal(team, approver, office):
    made = complete(approver, office)
    change_account(team, "admin", role="approver", stores=["demo"])

    for name in ("agent", "viewer", "admin"):
        outsider = team.as_user(name).approvals
        assert (outsider.list().proposals, outsider.get_many([made.id]), waiting_for(team, name)) == ((), [], 0)
        with pytest.raises(NotFound):
            outsider.get(made.id)
        for action in (outsider.approve, outsider.reject, outsider.undo, outsider.propose_again, outsider.look_again):
            with pytest.raises((NotFound, NotAllowed)):
                action(made.id)
