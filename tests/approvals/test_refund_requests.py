"""A refund request from filing to closing. Refunds are made as a person would make them, outside the console."""

from contextlib import suppress
from decimal import Decimal
from http.server import HTTPServer

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.support.approvals import Channel, from_console, propose
from tests.support.serving import serving
from tests.support.team import make_environment
from woo_assist.approvals.follow_ups import CannotPropose
from woo_assist.approvals.proposal import Action
from woo_assist.console import Console
from woo_assist.errors import WooAssistError
from woo_assist.lookup.remedies import open_work
from woo_assist.tools.catalog import forms_of
from woo_assist.values import Reference


@pytest.fixture
def order(office):
    return office.paid_order()


@pytest.fixture
def ask(agent, order):
    return lambda **arguments: propose(agent, "refunds_request", **{"order": order, "reason": "Broken"} | arguments)


def card(team, order):
    return team.as_user("agent").search.card("shop", Reference("order", order))


def still_open(team):
    with team.services.db.read() as session:
        context = team.services.toolsets.context(session, "shop", "agent")
    work = team.services.background.run(open_work(context))
    return [(str(kept.order.id), each.amount) for kept in work for each in kept.requests if each.is_open]


@pytest.mark.parametrize(
    ("refund", "left", "said"),
    [
        ("20", [10], "was closed by a refund of $20.00."),
        ("5", [10, 20], "is still open after a refund of $5.00."),
        ("30", [], "was closed by a refund of $30.00."),
    ],
)
def test_a_request_closes_when_refunds_reach_it(team, agent, admin, office, order, ask, refund, left, said):
    agent.approve(ask(amount="10").id)
    admin.approve(agent.approve(ask(amount="20").id).id)
    assert card(team, order).reply.resolution["blanks"]["texts"]["refund_due"] == "$30.00"
    office.refund(order, refund)
    assert still_open(team) == [(order, amount) for amount in left]
    assert said in card(team, order).text


@pytest.mark.parametrize(
    ("label", "left", "figure"),
    [
        ("Count the refund", [35], "Enamel mug: Qty 2 · Total 35.00"),
        ("Do not count it", [40], "Enamel mug: Qty 2 · Total 40.00"),
        ("Close request as settled", [], "was closed by agent."),
    ],
)
def test_staff_say_whether_a_smaller_refund_counts(team, agent, office, order, ask, label, left, figure):
    agent.approve(ask(shipping=False).id)
    office.refund(order, "5")
    assert still_open(team) == [(order, 40)] and not card(team, order).refund_requests[0].figures
    (form,) = (each for each in forms_of(card(team, order)) if each.label == label)
    call = form.call({field.name: field.suggested or "Agreed" for field in form.fields})
    assert agent.approve(agent.propose("shop", call, words="").id).state == "applied"
    (row,) = card(team, order).refund_requests
    assert still_open(team) == [(order, amount) for amount in left] and figure in (*row.figures, row.sentence[-20:])


def test_a_unit_that_a_counted_refund_took_is_not_refunded_again(team, agent, office, order, ask):
    agent.approve(ask().id)
    line = {"id": office.get(f"orders/{order}")["line_items"][0]["id"], "quantity": 1, "refund_total": 20}
    office.post(f"orders/{order}/refunds", api_refund=False, line_items=[line])
    agent.approve(ask(mark="counted").id)
    figures = card(team, order).refund_requests[0].figures[:-1]
    assert figures == ("Enamel mug: Qty 1 · Total 20.00", "Flat rate: Total 10.00")


def test_a_refund_that_fails_reopens_its_request(team, agent, office, toolbox, ask):
    order = office.paid_order(payment_method="stripe", transaction_id="ch_1")
    agent.approve(ask(order=order, amount="20").id)
    refund = office.post(f"orders/{order}/refunds", amount="20", api_refund=False)
    assert still_open(team) == []
    # As Stripe's plugin does when the bank refuses it.
    toolbox.api.delete(f"wc/v3/orders/{order}/refunds/{refund['id']}?force=true").raise_for_status()
    office.put(f"orders/{order}", meta_data=[{"key": "_stripe_refund_status", "value": "failed"}])
    assert card(team, order).refund_requests[0].state == "ready" and still_open(team) == [(order, 20)]


@pytest.mark.parametrize(
    ("arguments", "typed"),
    [
        ({"percent": "15"}, ["Enamel mug: Total 6.00"]),
        ({"amount": "12,5 %", "shipping": True}, ["Enamel mug: Total 5.00", "Flat rate: Total 1.25"]),
        ({"coupon": " WELCOME10"}, ["Enamel mug: Total 4.00"]),
    ],
)
def test_a_percentage_or_a_forgotten_coupon_refunds_no_unit(ask, arguments, typed):
    assert boxes(ask(**arguments)) == typed


def test_a_forgotten_coupon_is_refunded_once(agent, ask):
    agent.approve(ask(coupon="welcome10").id)
    with pytest.raises(CannotPropose, match="requested already"):
        ask(coupon="Welcome10")


def test_closed_requests_cost_the_store_nothing(team, agent, office, host, order, ask):
    agent.approve(ask().id)
    office.refund(order, "50")
    assert still_open(team) == []
    host.clear()
    assert (still_open(team), host.requests) == ([], [])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"amount": "50.01"}, r"Only \$50.00"),
        ({"amount": "0.00"}, "more than nothing"),
        ({"amount": "1.0051"}, "too many decimals"),
        ({"amount": "€5"}, "not in USD"),
        ({"items": ["NOPE"]}, "has no item"),
        ({"shipping": True, "amount": "11"}, r"Only \$10.00 is due"),
        ({"mark": "received"}, "no such request"),
        ({"mark": "withdrawn", "amount": "5"}, "cannot be changed"),
        ({"percent": "101"}, "at most 100"),
        ({"percent": "5", "amount": "5"}, "only one of"),
        ({"coupon": "nope"}, "has no coupon"),
        ({"coupon": "gearup20"}, r"minimum spend of \$150.00"),
        ({"order": "1394"}, "no payment recorded"),
        ({"order": "1046"}, "Nothing is left"),
    ],
)
def test_what_cannot_be_refunded_is_refused(ask, arguments, reason):
    with pytest.raises(CannotPropose, match=reason):
        ask(**arguments)


def test_shipping_can_be_left_out_and_a_discount_given_as_a_fee_counts(office, ask):
    assert ask(shipping=False).plan.records[0].changes[0].after.raw == "40.00"
    reduced = office.paid_order(fee_lines=[{"name": "Loyalty", "total": "-8", "tax_status": "none"}])
    item = {"sku": f"id:{office.get(f'orders/{reduced}')['line_items'][0]['product_id']}"}
    assert ask(order=reduced, items=[item]).plan.records[0].changes[0].after.raw == "16.00"


def boxes(proposal):
    return proposal.plan.records[0].payload["terms"]["figures"][:-1]


def test_a_discount_given_as_an_item_is_taken_off_the_goods(office, ask):
    items = [{"product_id": office.product(stock=9, price=price), "quantity": 2} for price in ("20", "-5")]
    reduced = office.paid_order(line_items=items)
    assert boxes(ask(order=reduced)) == ["Enamel mug: Qty 2 · Total 30.00", "Flat rate: Total 10.00"]


@pytest.mark.parametrize("sent", [{"quantity": 1, "total": "20.00"}, {"total": "-30000.00"}])
def test_a_refunded_line_with_the_wrong_sign_or_size_leaves_the_right_rest(office, host, order, ask, sent):
    line = {"id": office.get(f"orders/{order}")["line_items"][0]["id"], "quantity": 1, "refund_total": 20}
    office.post(f"orders/{order}/refunds", api_refund=False, line_items=[line])
    host.on("GET", "/refunds$").rewrite(lambda rows: [x | {"line_items": [x["line_items"][0] | sent]} for x in rows])
    assert boxes(ask()) == ["Enamel mug: Qty 1 · Total 20.00", "Flat rate: Total 10.00"]


@pytest.mark.parametrize("rate", ["stripe_tax__vat", ""])
def test_a_tax_whose_rate_has_no_number_is_refunded_too(agent, host, ask, rate):
    def taxed_by_a_service(order):
        for line in order.get("line_items", []):
            line["taxes"] = [{"id": rate, "total": total} for total in ("2.40", "0.50")]
        return order

    host.on("GET", "/orders/1042$").rewrite(taxed_by_a_service)
    one = ask(order="1042", items=["MUG-ENAMEL"])
    assert agent.approve(one.id).state == "applied"
    assert boxes(one) == boxes(ask(order="1042")) == ["Enamel Camp Mug: Qty 1 · Total 20.00 · Tax 1.45"]


def test_a_refund_or_another_request_made_meanwhile_makes_it_stale(agent, office, order, ask):
    first, second = ask(amount="30"), ask(amount="5")
    assert [agent.approve(each.id).state for each in (first, second)] == ["applied", "stale"]
    third = ask(order=(other := office.paid_order()), amount="5")
    office.refund(other, "1")
    assert agent.approve(third.id).state == "stale"


def test_a_lost_answer_is_settled_by_its_note_and_undo_withdraws_it(team, agent, host, clock, order, ask):
    made = ask()
    host.on("POST", when=from_console).drop()
    assert (agent.approve(made.id).state, still_open(team)) == ("unknown", [])
    host.rules.clear()
    assert (agent.look_again(made.id).state, still_open(team)) == ("applied", [(order, 50)])
    assert (agent.approve(agent.undo(made.id).id).state, still_open(team)) == ("applied", [])


def test_cancelling_a_paid_order_offers_one_until_it_is_taken(team, agent, order):
    cancelled = agent.approve(propose(agent, "orders_update", order=order, status="cancelled").id)
    assert "Request refund" in [form.label for form in forms_of(card(team, order)) if form.prominent]
    agent.reject(agent.take_offer(cancelled.id).id)
    assert (
        agent.approve(agent.take_offer(cancelled.id).id).plan.summary == f"Request a refund of $50.00 on order #{order}"
    )
    unpaid = agent.approve(propose(agent, "orders_update", order="1394", status="cancelled").id)
    assert Action.TAKE_OFFER not in agent.get(cancelled.id).actions | unpaid.actions


def test_the_command_files_nothing_and_opens_the_form(team, host):
    turn = team.as_user("agent").chat.ask("shop", "/refund 1042")
    assert ([each.opens_on for each in turn.cards], list(turn.proposals), host.writes) == (["refund"], [], [])
    assert "Refund in wp-admin" in turn.cards[0].text


def test_the_webhook_announces_a_return_once_its_goods_are_back(team, environment, agent, ask):
    def approve(proposal):
        with Console(environment=hooked) as console:
            console.as_user("agent").approvals.approve(proposal.id)
            console.recover()
        return [post["text"] for post in channel.posts]

    with serving(HTTPServer(("127.0.0.1", 0), Channel)) as channel:
        channel.posts, channel.status = [], 200
        url = f"http://127.0.0.1:{channel.server_port}/"
        hooked = make_environment(environment.home, database_url=environment.database_url, webhook_url=url)
        waiting, ready = approve(ask(after_return=True)), approve(received := ask(mark="received"))
    text = f"A refund that agent asked for is ready to be made on {received.store_name}. It is on the Attention page."
    assert (waiting, ready) == ([], [text])


FAULTS = {
    "none": lambda rule: None,
    "answer lost": lambda rule: rule().drop(),
    "request lost": lambda rule: rule().drop(apply=False),
}


@pytest.mark.sqlite_is_enough
def test_in_any_order_of_events_no_refund_is_sent_and_no_total_is_passed(team, admin, office, host):
    outcomes = set()

    class Money(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.order, self.waiting = office.paid_order(), []
            self.price = office.get("subscriptions/401")["total"]
            host.clear()

        @rule(
            arguments=st.sampled_from(
                [
                    {},
                    {"amount": "30"},
                    {"amount": "7", "after_return": True},
                    {"shipping": True},
                    {"mark": "received"},
                    {"mark": "withdrawn"},
                ]
            ),
            fault=st.sampled_from([*FAULTS, "later"]),
        )
        def request(self, arguments, fault):
            self.propose(fault, "refunds_request", order=self.order, reason="Broken", **arguments)

        @rule(
            change=st.sampled_from(
                [{"action": action} for action in ("pause", "resume", "cancel_at_period_end")]
                + [{"shipping": {"state": state}} for state in ("CA", "OR")]
            ),
            fault=st.sampled_from([*FAULTS, "later"]),
        )
        def change_subscription(self, change, fault):
            self.propose(fault, "subscriptions_update", id="401", **change)

        def propose(self, fault, tool, **arguments):
            with suppress(WooAssistError):
                self.waiting.append(propose(admin, tool, **arguments).id)
                if fault != "later":
                    self.approve(fault)

        @rule(fault=st.sampled_from(list(FAULTS)))
        def approve(self, fault):
            FAULTS[fault](lambda: host.on("WRITE", when=from_console))
            with suppress(WooAssistError, IndexError):
                id = self.waiting.pop()
                outcomes.add(state := admin.approve(id).state)
                if state == "unknown" and admin.look_again(id).state == "unknown":
                    admin.settle(id, "failed")
            host.rules.clear()

        @rule(amount=st.sampled_from([7, 12, 30]))
        def refund_outside(self, amount):
            if amount <= 50 - self.refunded():
                office.refund(self.order, str(amount))

        @invariant()
        def the_console_sends_no_refund(self):
            for write in filter(from_console, host.writes):
                assert write.path.endswith(("/notes", "/subscriptions/401"))
                assert write.json.keys() <= {"note", "customer_note", "transition_status", "meta_data"}

        @invariant()
        def requests_and_refunds_fit_in_the_total(self):
            assert sum(amount for order, amount in still_open(team) if order == self.order) + self.refunded() <= 50

        @invariant()
        def no_total_moves_and_an_active_subscription_renews(self):
            now = office.get("subscriptions/401")
            assert (office.get(f"orders/{self.order}")["total"], now["total"]) == ("50.00", self.price)
            assert now["status"] != "active" or now["next_payment_date_gmt"]

        def refunded(self):
            return -sum(Decimal(each["total"]) for each in office.get(f"orders/{self.order}")["refunds"])

    # Each fault for certain, whatever the random steps are.
    for fault in FAULTS:
        walked = Money()
        walked.request({"amount": "30"}, fault)
        walked.requests_and_refunds_fit_in_the_total()
    run_state_machine_as_test(
        Money, settings=settings(max_examples=8, stateful_step_count=12, suppress_health_check=list(HealthCheck))
    )
    assert {"applied", "unknown"} <= outcomes
