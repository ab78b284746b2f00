"""In any order of events, no write is sent without the decisions that the policy demands, and none is sent twice.

Each proposal adds a stock amount of its own, so every request that reaches the store can be traced to its proposal.
The policy is restated here from the manual, and takes nothing from the code under test.
"""

import itertools
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.support.approvals import change_account, from_console, propose, set_options
from tests.support.team import tune
from woo_assist.approvals.proposal import OPEN
from woo_assist.approvals.queries import Filters
from woo_assist.errors import WooAssistError
from woo_assist.shop.plan import Call

pytestmark = pytest.mark.sqlite_is_enough

ROLES = {"agent": "agent", "approver": "approver", "admin": "admin"}
USERS = st.sampled_from(list(ROLES))
RECENT = st.integers(0, 2)
FAULTS = {
    "none": lambda host: None,
    "answer lost": lambda host: host.on("PUT", when=from_console).drop(),
    "request lost": lambda host: host.on("PUT", when=from_console).drop(apply=False),
    "refused": lambda host: host.on("PUT", when=from_console).firewall(),
    "ignored": lambda host: host.on("PUT", when=from_console).ignore_write(),
    "unreadable": lambda host: host.on("GET", when=from_console).maintenance(),
}


@dataclass
class Asked:
    id: str
    amount: int
    requester: str
    minutes_left: int = 30
    confirmed: bool = False
    rejected: bool = False


def test_no_write_is_unauthorised_or_repeated(team, office, host, clock):
    amounts, outcomes = itertools.count(1), Counter()

    class Team(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.asked, self.authorised, self.roles = [], set(), dict(ROLES)
            self.products = [office.product(stock=5) for _ in range(2)]
            for name, role in ROLES.items():
                change_account(team, name, role=role, enabled=True, stores=None)
            host.clear()

        @initialize(rule=st.sampled_from(["review", "straight_through"]), two_person=st.booleans(), user=USERS)
        def start(self, rule, two_person, user):
            self.set_policy(rule, two_person, paused=False)
            self.propose(user, 0, with_price=True)

        @rule(user=USERS, product=st.integers(0, 1), with_price=st.booleans())
        def propose(self, user, product, with_price):
            amount = next(amounts)
            price = {"regular_price": str(100 + amount)} if with_price else {}
            with suppress(WooAssistError):
                made = propose(
                    actions(user), "products_update", id=self.products[product], stock_change=amount, **price
                )
                self.asked.append(Asked(made.id, amount, user))

        @rule(which=RECENT, fault=st.sampled_from(list(FAULTS)))
        def confirm(self, which, fault):
            self.review(which, self.pick(which).requester, fault)

        @rule(which=RECENT, user=USERS, fault=st.sampled_from(list(FAULTS)))
        def confirm_and_review(self, which, user, fault):
            self.confirm(which, fault)
            self.review(which, user, fault)

        @rule(which=RECENT, user=USERS, fault=st.sampled_from(list(FAULTS)))
        def review(self, which, user, fault):
            asked, sent_before = self.pick(which), len(self.sent())
            enough = self.is_enough(asked, user)
            FAULTS[fault](host)
            with suppress(WooAssistError):
                state = actions(user).approve(asked.id).state
                outcomes[state] += 1
                if state == "awaiting_review" and not asked.confirmed:
                    assert user == asked.requester
                    asked.confirmed, asked.minutes_left = True, 72 * 60
            host.rules.clear()
            assert self.sent()[sent_before:] in ([], [asked.amount] * enough)
            self.authorised.update(self.sent()[sent_before:])

        @rule(which=RECENT, user=USERS)
        def reject(self, which, user):
            with suppress(WooAssistError):
                actions(user).reject(self.pick(which).id)
                self.pick(which).rejected = True

        @rule(which=RECENT, user=USERS, outcome=st.sampled_from(["applied", "failed"]))
        def settle(self, which, user, outcome):
            with suppress(WooAssistError):
                actions(user).settle(self.pick(which).id, outcome)

        @rule(minutes=st.sampled_from([1, 31, 73 * 60]), sweep=st.booleans())
        def wait(self, minutes, sweep):
            clock.advance(minutes=minutes)
            for asked in self.asked:
                asked.minutes_left -= minutes
            if sweep:
                team.recover()

        @rule(product=st.integers(0, 1), price=st.integers(1, 50))
        def edit_outside(self, product, price):
            office.put(f"products/{self.products[product]}", regular_price=str(price), stock_quantity=price)

        @rule(user=st.sampled_from(["agent", "approver"]), to=st.sampled_from(["back", "viewer", "off", "no store"]))
        def revoke(self, user, to):
            role = "viewer" if to == "viewer" else ROLES[user]
            change_account(team, user, role=role, enabled=to != "off", stores=[] if to == "no store" else None)
            self.roles[user] = role if to == "back" else None

        @rule(
            rule=st.sampled_from(["review", "straight_through", "off"]),
            two_person=st.booleans(),
            paused=st.sampled_from([False, False, True]),
        )
        def set_policy(self, rule, two_person, paused):
            self.rule, self.two_person, self.paused = rule, two_person, paused
            tune(team, write_rules={"products_update": rule}, writes_paused=paused)
            set_options(team, two_person=two_person)

        @invariant()
        def every_write_was_authorised(self):
            assert set(self.sent()) <= self.authorised

        @invariant()
        def no_write_was_sent_twice(self):
            assert len(self.sent()) == len(set(self.sent()))

        def teardown(self):
            for proposal in actions("admin").list(filters=Filters(states=OPEN)).proposals:
                if proposal.state == "unknown":
                    with suppress(WooAssistError):
                        actions("admin").look_again(proposal.id)
                        actions("admin").settle(proposal.id, "applied")
                else:
                    actions("admin").reject(proposal.id)

        def is_enough(self, asked, user):
            own = user == asked.requester
            if asked.rejected or asked.minutes_left <= 0 or self.paused or self.rule == "off":
                return False
            if not (self.roles[user] and self.roles[asked.requester] and (own or asked.confirmed)):
                return False
            reviews = self.roles[user] in ("approver", "admin")
            if self.two_person:
                return reviews and not own
            return reviews or (own and self.rule == "straight_through")

        def pick(self, which):
            return self.asked[-1 - which % len(self.asked)]

        def sent(self):
            return [write.json["inventory_delta"] for write in office.console_writes]

    def actions(user):
        return team.as_user(user).approvals

    # Each fault for certain, since few random steps get as far as a send.
    for fault in FAULTS:
        walked = Team()
        walked.start("review", False, "agent")
        walked.confirm_and_review(0, "approver", fault)
        walked.every_write_was_authorised()
        walked.no_write_was_sent_twice()
        walked.teardown()
    run_state_machine_as_test(
        Team, settings=settings(max_examples=40, stateful_step_count=20, suppress_health_check=list(HealthCheck))
    )
    assert {"applied", "unknown", "failed", "awaiting_review"} <= set(outcomes), outcomes


def test_no_effect_happens_twice_whenever_a_lost_request_lands(team, office, host, clock):
    """Staff want one effect, and follow the screen: they settle by what the store shows, and propose again."""
    approver, numbers, outcomes = team.as_user("approver").approvals, itertools.count(1), Counter()

    class Staff(RuleBasedStateMachine):
        @initialize(kind=st.sampled_from(["stock", "order", "message"]))
        def lose_the_answer(self, kind):
            host.clear()
            self.late, self.minutes = None, 0
            if kind == "stock":
                mug = office.product(stock=63)
                self.id = propose(approver, "products_update", id=mug, stock_change=5).id
                self.effects = lambda: (office.stock(mug) - 63) // 5
            elif kind == "order":
                order = office.unshipped_order()
                self.id = propose(approver, "orders_create", **office.goods_call("orders_create", order)).id
                self.effects = lambda: len(office.get("orders", parent=order, _fields="id"))
            else:
                order, text = office.unshipped_order(), f"On its way {next(numbers)}"
                self.id = propose(approver, "order_notes_add", order=order, note=text, to_customer=True).id
                self.effects = lambda: len(office.notes(order, text))
            self.late = host.on("WRITE", when=from_console).once().time_out()
            assert approver.approve(self.id).state == "unknown"

        @rule()
        def land(self):
            self.late.release()

        @rule(minutes=st.sampled_from([1, 8, 16]), sweep=st.booleans())
        def wait(self, minutes, sweep):
            self.minutes += minutes
            if self.minutes >= 15:
                self.land()
            clock.advance(minutes=minutes)
            if sweep:
                team.recover()

        @rule(lands_meanwhile=st.booleans())
        def settle(self, lands_meanwhile):
            with suppress(WooAssistError):
                seen, found = approver.look_again(self.id).reading, "applied" if self.effects() else "failed"
                if lands_meanwhile:
                    self.land()
                state = approver.settle(self.id, found, seen=seen).state
                assert (state == "applied") == bool(self.effects())

        @rule()
        def propose_again(self):
            with suppress(WooAssistError):
                if approver.get(self.id).state == "failed":
                    self.again = approver.propose_again(self.id).id

        @rule()
        def confirm_the_new_one(self):
            with suppress(WooAssistError, AttributeError):
                outcomes[approver.approve(self.again).state] += 1

        @invariant()
        def nothing_happened_twice(self):
            assert self.effects() <= 1

        def teardown(self):
            self.wait(16, sweep=True)
            self.nothing_happened_twice()
            assert approver.get(self.id).state in ("applied", "unknown"), "a late landing is reported"

    for kind in ("stock", "order", "message"):
        walked = Staff()
        walked.lose_the_answer(kind)
        walked.settle(lands_meanwhile=False)
        walked.propose_again()
        walked.confirm_the_new_one()
        walked.wait(16, sweep=False)
        walked.confirm_the_new_one()
        walked.teardown()
    run_state_machine_as_test(
        Staff, settings=settings(max_examples=15, stateful_step_count=8, suppress_health_check=list(HealthCheck))
    )
    assert "pending" in outcomes and "applied" not in outcomes, outcomes


def test_a_tickets_changes_go_in_order_and_no_message_follows_one_that_did_not_apply(team, office, host, clock):
    """Each ticket is a change of the order's email, a private note and a message, all marked with its number."""
    numbers, outcomes = itertools.count(1), Counter()
    agent, approver = (team.as_user(name).approvals for name in ("agent", "approver"))
    tune(team, turns_per_minute=1000)

    class Ticket(RuleBasedStateMachine):
        @initialize(rule=st.sampled_from(["review", "straight_through"]), fault=st.sampled_from(list(FAULTS)))
        def confirm_together(self, rule, fault):
            self.mark, self.is_approved = f"ticket-{next(numbers)}-", rule == "straight_through"
            tune(team, write_rules={"orders_update": rule})
            conversation = team.as_user("agent").chat.ask("shop", "/help").conversation_id
            calls = [
                Call(tool="orders_update", arguments={"order": "1042", "billing_email": f"{self.mark}0@example.com"}),
                Call(tool="order_notes_add", arguments={"order": "1042", "note": f"{self.mark}1"}),
                Call(tool="order_notes_add", arguments={"order": "1042", "note": f"{self.mark}2", "to_customer": True}),
            ]
            self.ids = [agent.propose("shop", call, words="", conversation_id=conversation).id for call in calls]
            self.act(lambda: agent.approve_together(self.ids), fault)

        @rule(fault=st.sampled_from(list(FAULTS)))
        def review(self, fault):
            self.is_approved = True
            self.act(lambda: approver.approve(self.ids[0]), fault)

        @rule()
        def confirm_again(self):
            self.act(lambda: agent.approve_together(self.ids))
            self.act(lambda: agent.approve(self.ids[2]) if agent.get(self.ids[1]).state != "pending" else None)

        @rule(which=RECENT)
        def reject(self, which):
            self.act(lambda: approver.reject(self.ids[which]))

        @rule(outcome=st.sampled_from(["applied", "failed"]))
        def settle(self, outcome):
            self.act(lambda: agent.settle(self.ids[0], outcome))

        @rule(minutes=st.sampled_from([31, 73 * 60]))
        def wait(self, minutes):
            clock.advance(minutes=minutes)
            self.act(team.recover)

        @invariant()
        def each_is_sent_once_in_order_and_by_its_own_rule(self):
            bodies = [write.body.decode() for write in office.console_writes]
            sent = [int(body.partition(self.mark)[2][0]) for body in bodies if self.mark in body]
            states = [each.state for each in agent.get_many(self.ids)]
            assert sorted(sent) == sorted(set(sent)) and 2 not in sent[:-1]
            assert 0 not in sent or self.is_approved
            assert 2 not in sent or states[:2] == ["applied", "applied"]

        def teardown(self):
            outcomes[agent.get(self.ids[2]).state] += 1
            for id in reversed(self.ids):
                self.act(lambda id=id: agent.reject(id))
            self.settle("applied")
            host.clear()

        def act(self, action, fault="none"):
            FAULTS[fault](host)
            with suppress(WooAssistError):
                action()
            team.services.background.run(team.approvals.drain())
            host.rules.clear()

    walked = Ticket()
    walked.confirm_together("review", "none")
    walked.review("none")
    walked.each_is_sent_once_in_order_and_by_its_own_rule()
    walked.teardown()
    run_state_machine_as_test(
        Ticket, settings=settings(max_examples=15, stateful_step_count=4, suppress_health_check=list(HealthCheck))
    )
    assert {"applied", "stale"} <= set(outcomes), outcomes
