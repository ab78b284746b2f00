"""In any order of events, no request of ours moves a paid total, and no proposal ships or orders twice."""

from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.support.approvals import from_console, propose
from woo_assist.errors import WooAssistError

pytestmark = pytest.mark.sqlite_is_enough

TOOLS = st.sampled_from(["order_items_update", "orders_create", "order_tracking_add"])
FAULTS = {
    "none": lambda rule: None,
    "answer lost": lambda rule: rule.drop(),
    "request lost": lambda rule: rule.drop(apply=False),
    "refused": lambda rule: rule.firewall(),
}


def test_no_paid_total_moves_and_nothing_is_sent_twice(team, approver, office, host, clock):
    outcomes = Counter()

    class GoodsMachine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.order, self.asked, self.sent = office.unshipped_order(), [], Counter()

        @initialize(tool=TOOLS)
        def start(self, tool):
            self.propose(tool)

        @rule(tool=TOOLS)
        def propose(self, tool):
            with suppress(WooAssistError):
                self.asked.append(propose(approver, tool, **office.goods_call(tool, self.order)).id)

        @rule(which=st.integers(0, 1), fault=st.sampled_from(list(FAULTS)))
        def approve(self, which, fault):
            id, before = self.asked[-1 - which % len(self.asked)], len(office.console_writes)
            FAULTS[fault](host.on("WRITE", when=from_console).once())
            with suppress(WooAssistError):
                outcomes[approver.approve(id).state] += 1
            host.rules.clear()
            self.sent[id] += len(office.console_writes) - before

        @rule()
        def wait(self):
            clock.advance(seconds=30)
            team.recover()

        @rule(state=st.sampled_from(["CA", "OR"]))
        def move(self, state):
            """Across a tax border, by the road that leaves the total alone."""
            office.put(f"orders/{self.order}", meta_data=[{"key": "_shipping_state", "value": state}])

        @invariant()
        def the_paid_total_stands(self):
            assert office.get(f"orders/{self.order}", _fields="total")["total"] == "20.00"

        @invariant()
        def nothing_is_sent_twice(self):
            assert set(self.sent.values()) <= {0, 1}

    # Each fault for certain, whatever the random steps are.
    for fault in FAULTS:
        walked = GoodsMachine()
        walked.start("order_tracking_add")
        walked.approve(0, fault)
        walked.nothing_is_sent_twice()
    run_state_machine_as_test(
        GoodsMachine, settings=settings(max_examples=12, stateful_step_count=8, suppress_health_check=list(HealthCheck))
    )
    assert {"applied", "unknown"} <= set(outcomes), outcomes
