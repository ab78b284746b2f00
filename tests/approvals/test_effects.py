"""Effects go by their codes and values, and once a proposal is decided only those that came about are listed."""

import pytest

from tests.releases.leave_waiting import changes, store_api
from tests.support.approvals import change_store, propose
from tests.support.orders import sentences, warnings_of
from woo_assist.approvals.proposal import effect_lines
from woo_assist.shop.effects.base import Effect, Severity
from woo_assist.shop.effects.console import LeavesConsoleNote
from woo_assist.shop.effects.emails import EmailsCustomer, NobodyEmailed
from woo_assist.tools.catalog import WRITES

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
        == [*sentences(made.plan.records[0]), LeavesConsoleNote(on_first_order=False).sentence()]
    )


def test_the_effects_of_an_unknown_write_are_not_stated_as_fact(agent, office, host):
    made = propose(agent, "orders_update", order=office.order(), status="completed")
    host.on("PUT").drop(apply=False)
    lines = effect_lines(agent.approve(made.id))
    assert lines == [f"{effect} (Only if it went through in full.)" for effect in effect_lines(made)]


def test_every_effect_is_reworded_between_filing_and_approval_and_each_kind_of_write_applies(console, monkeypatch):
    console.as_user().admin.add_user("root", "admin", "a long enough password")
    admin = console.as_user("root")
    admin.tools.discover("demo")
    admin.tools.enable("demo", "loyalty/add-points")
    with store_api(console) as api:
        asked = [each[:2] for each in changes(api, "word", "ann@example.com")]
    asked.append(("returns_update", {"order": "1044", "reason": "Too small"}))
    made = [
        propose(admin.approvals, tool, "demo", **sent)
        for tool, sent in asked
        if tool != "undo" and "helpdesk" not in tool
    ]
    assert {each.tool for each in made} >= {write.tool for write in WRITES}

    def reword(kind):
        monkeypatch.setattr(kind, "sentence", lambda _: "In other words.")
        for each in kind.__subclasses__():
            reword(each)

    reword(Effect)
    assert set(effect_lines(propose(admin.approvals, "orders_update", "demo", order="1042", status="on-hold"))) == {
        "In other words."
    }
    for proposal in made:
        done = admin.approvals.approve(proposal.id)
        assert done.state == "applied", (done.tool, done.detail)
        assert done.results[0].effects == proposal.plan.records[0].effects


def test_an_effect_is_the_same_whatever_its_wording_and_another_with_other_values():
    def key(**values):
        return (
            EmailsCustomer(**{"template": "completed", "title": "Done", "email": "a@b.example"} | values).stated().key
        )

    assert key(title="Completed order") == key() != key(email="c@d.example")


def test_a_kept_part_of_an_address_is_a_warning_for_every_kind_of_record(agent, office):
    flat = {"address_1": "1 Old Road", "address_2": "Apt 7", "city": "Fresno", "state": "CA", "country": "US"}
    subscription = office.get("subscriptions", status="active")[0]["id"]
    for route in ("orders/1042", f"subscriptions/{subscription}"):
        office.put(route, shipping=flat)
    moved, mug = {"shipping": {"address_1": "9 New Road"}}, [{"sku": "MUG-ENAMEL"}]
    for made in (
        propose(agent, "orders_update", order="1042", **moved),
        propose(agent, "orders_create", for_order="1042", items=mug, reason="Broken", **moved),
        propose(agent, "subscriptions_update", id=subscription, **moved),
    ):
        assert "“Apt 7” stays from the old address." in warnings_of(made.plan.records[0])


def test_an_effect_can_make_a_change_need_review(agent, approver, office, monkeypatch):
    monkeypatch.setattr(NobodyEmailed, "severity", Severity.REVIEW)
    made = propose(agent, "orders_update", order=office.order(), customer_note="Knock")
    assert (agent.approve(made.id).state, office.console_writes) == ("awaiting_review", [])
    assert approver.approve(made.id).state == "applied"
