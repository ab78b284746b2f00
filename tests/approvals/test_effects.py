"""Once a proposal is decided, no effect is listed that did not come about."""

import pytest

from tests.support.approvals import change_store, propose
from woo_assist.approvals.proposal import NOTE_EFFECT, effect_lines

pytestmark = pytest.mark.sqlite_is_enough


def complete_all(actions, orders):
    return propose(actions, "orders_bulk_update", orders=orders, status="completed")


def test_a_bulk_change_lists_shared_effects_first_and_then_only_for_what_was_written(approver, office):
    orders = office.orders(3)
    made = complete_all(approver, orders)
    assert effect_lines(made)[0].startswith("For each one: ")
    office.put(f"orders/{orders[0]}", status="on-hold")

    lines = effect_lines(approver.approve(made.id))

    assert lines[0].startswith("For each one applied: ")
    assert not any(f"#{orders[0]}" in line for line in lines)


def test_nothing_is_listed_for_a_proposal_that_was_never_sent(team, agent, office, shop):
    made = propose(agent, "orders_update", order=office.order(), status="completed")
    change_store(team, url=f"{shop.url}/moved")
    stale = agent.approve(made.id)
    assert (stale.state, effect_lines(stale)) == ("stale", [])
    assert (
        effect_lines(stale, as_planned=True)
        == effect_lines(made)
        == [*made.plan.records[0].effects, NOTE_EFFECT.format("the order")]
    )


def test_the_effects_of_an_unknown_write_are_not_stated_as_fact(agent, office, host):
    made = propose(agent, "orders_update", order=office.order(), status="completed")
    host.on("PUT").drop(apply=False)
    lines = effect_lines(agent.approve(made.id))
    assert lines == [f"{effect} (Only if it went through in full.)" for effect in effect_lines(made)]
