"""A ticket's changes, decided together."""

import pytest

from tests.support.approvals import audit_text, audit_trail, change_account, from_console, waiting_for
from tests.support.endpoint import ScriptedEndpoint, call, calls, say
from tests.support.orders import sentences, warnings_of
from tests.support.pages import open_page
from tests.support.screen import labelled, panes, press, send, with_model, words
from tests.support.team import tune
from tests.support.waiting import eventually
from woo_assist.approvals.follow_ups import CannotPropose
from woo_assist.shop.plan import Call

PAUSE = "subscriptions_update", {"id": "401", "action": "pause"}
CANCEL = "orders_update", {"order": "1042", "status": "cancelled"}
REFUND = "refunds_request", {"order": "1042", "reason": "Changed her mind"}
REFUND_PARTS = {"shipping": True}, {}, {"amount": "5"}
TELL = "order_notes_add", {"order": "1042", "note": "It is cancelled.", "to_customer": True}
NEW_EMAIL = "orders_update", {"order": "1042", "billing_email": "ann.lee@example.com"}
RESEND = "orders_resend_email", {"order": "1042"}


@pytest.fixture
def conversation(team):
    return team.as_user("agent").chat.ask("shop", "/help").conversation_id


@pytest.fixture
def ask(agent, conversation):
    """Files each write as a form in the conversation does, and gives the ids."""
    return lambda *writes: [
        agent.propose("shop", Call(tool=tool, arguments=arguments), words="", conversation_id=conversation).id
        for tool, arguments in writes
    ]


def states(actions, ids):
    return [f"{each.state}{' queued' * bool(each.queued_by)}" for each in actions.get_many(ids)]


class TestWithModel:
    @pytest.fixture
    def endpoint(self):
        with ScriptedEndpoint() as endpoint:
            yield endpoint

    @pytest.fixture
    def environment(self, environment, endpoint):
        return with_model(environment, endpoint)

    def test_one_turns_changes_take_one_confirmation(self, team, agent, endpoint, office, shop):
        writes = [call(tool, **arguments) for tool, arguments in (NEW_EMAIL, CANCEL, REFUND, TELL)]
        endpoint.script(calls(*writes), say("Four changes are waiting for you."))
        turn = team.as_user("agent").chat.ask("shop", "Fix her email, cancel 1042, request the refund and tell her")
        waiting = agent.to_confirm_in(turn.conversation_id)
        assert "ann.lee@example.com" in sentences(waiting[-1].plan.records[0])[0]
        decisions = agent.approve_together([each.id for each in waiting])
        assert [(each.proposal.state, each.proposal.observed) for each in decisions] == [("applied", [])] * 4
        assert (office.status("1042"), shop.emails()[-1].to) == ("cancelled", "ann.lee@example.com")


@pytest.mark.sqlite_is_enough
def test_they_wait_behind_a_review_whose_reason_the_approver_sees(team, agent, approver, ask, office):
    tune(team, write_rules={"orders_update": "review"})
    ids = ask(CANCEL, REFUND, TELL)
    agent.approve_together(ids, reason=" She ordered  twice ")
    assert states(agent, ids) == ["awaiting_review", "pending queued", "pending queued"]
    assert (waiting_for(team, "agent"), approver.get(ids[0]).review_reason) == (0, "She ordered twice")
    assert agent.approve(ids[2]).queued_by == "agent" and not office.console_writes
    page = words(open_page(team, "approvals", "approver"))
    assert "agent's reason: She ordered twice" in page and "which is in review" in page
    approver.approve(ids[0])
    assert states(agent, ids) == ["applied"] * 3 and agent.get(ids[2]).decided_by == "agent"
    assert "ordered" not in audit_text(team) and str(audit_trail(team, agent.get(ids[2]))).count("confirmed") == 1


def test_a_change_does_not_wait_for_a_review_that_it_does_not_depend_on(team, agent, approver, ask, office):
    order = office.unshipped_order()
    swap = "order_items_update", office.goods_call("order_items_update", order)
    address = "orders_update", {"order": order, "shipping": {"address_1": "2 Elm St"}}
    ids = ask(swap, address, ("orders_update", {"order": order, "status": "completed"}))
    agent.approve_together(ids)
    assert states(agent, ids) == ["awaiting_review", "applied", "pending queued"]
    assert approver.approve(ids[0]).state == "applied"


def test_a_message_is_not_sent_after_a_change_that_failed(agent, ask, host, office):
    ids = ask(CANCEL, TELL)
    host.on("PUT", when=from_console).firewall()
    agent.approve_together(ids)
    assert states(agent, ids) == ["failed", "stale"] and not office.notes("1042", "It is cancelled")
    assert "depends on “Change order #1042 to Cancelled”, which did not apply" in agent.get(ids[1]).detail
    again = agent.propose_again(ids[1])
    assert "Check that it is still true." in again.plan.remarks[-1]
    assert agent.approve(again.id).state == "applied"


@pytest.mark.parametrize(("outcome", "then"), [("applied", "applied"), ("failed", "stale")])
def test_a_message_waits_until_an_unknown_outcome_is_settled(agent, ask, host, outcome, then):
    ids = ask(CANCEL, TELL)
    host.on("PUT", when=from_console).drop(apply=False)
    agent.approve_together(ids)
    assert states(agent, ids) == ["unknown", "pending queued"]
    agent.settle(ids[0], outcome)
    eventually(lambda: states(agent, ids) == [outcome, then])


def test_a_kept_yes_counts_only_while_its_giver_may_still_give_it(team, agent, approver, ask, office):
    tune(team, write_rules={"orders_update": "review"})
    ids = ask(CANCEL, REFUND)
    agent.approve_together(ids)
    change_account(team, "agent", role="viewer")
    approver.reject(ids[0])
    eventually(lambda: states(approver, ids) == ["rejected", "pending"])
    assert not office.console_writes


def test_approve_decides_one_alone(agent, ask, office):
    ids = ask(CANCEL)
    ids += [agent.take_offer(ids[0]).id, *ask(TELL)]
    agent.approve(ids[0])
    assert states(agent, ids) == ["applied", "pending", "pending"]
    email, resend = ask(NEW_EMAIL, RESEND)
    assert "Billing email was ann.lee@example.com" in agent.approve(resend).detail
    assert states(agent, [email, resend]) == ["pending", "stale"]


def test_a_change_of_mind_replaces_and_other_orders_do_not_wait(team, agent, ask, conversation, office):
    other = next(order for order in office.orders(2) if order != "1042")
    first, again = ask(CANCEL, CANCEL)
    ids = ask(("orders_update", {"order": "1042", "status": "on-hold"}), (TELL[0], {"order": other, "note": "Called"}))
    assert first == again and [each.id for each in agent.to_confirm_in(conversation)] == ids
    assert agent.get(ids[0]).plan.records[0].changes[0].before.raw == "processing"
    tune(team, write_rules={"orders_update": "review"})
    agent.approve_together(ids)
    assert states(agent, ids) == ["awaiting_review", "applied"]


def test_refund_requests_go_on_from_each_other(agent, ask, office):
    order = office.paid_order()
    shipping, rest, more = ((REFUND[0], {"order": order, "reason": "Late", **part}) for part in REFUND_PARTS)
    *ids, again = ask(shipping, rest, shipping)
    assert again == ids[0] and "$40.00" in agent.get(ids[1]).plan.summary
    with pytest.raises(CannotPropose, match=r"Nothing is left .* in a proposal that is still open"):
        ask(more)
    agent.approve_together(ids)
    assert states(agent, ids) == ["applied"] * 2
    ids = ask((REFUND[0], {"order": order, "reason": "Wrong", "mark": "withdrawn", "request": 2}), more)
    agent.approve_together(ids)
    assert states(agent, ids) == ["applied", "awaiting_review"]
    assert agent.get(ids[1]).plan.records[0].changes[0].label == "Refund request 3"


@pytest.mark.sqlite_is_enough
@pytest.mark.parametrize(
    ("edits", "applied", "last"),
    [
        ([{"regular_price": "30"}, {"discount_percent": 10}], 2, ("none", "$27.00")),
        ([{"sale_price": "15"}, {"regular_price": "25"}], 2, ("$20.00", "$25.00")),
        ([{"sale_price": "15"}, {"regular_price": "12"}], 2, ("$15.00", "none")),
        ([{"stock_quantity": 0}, {"stock_change": 5}, {"stock_change": -2}], 3, ("5", "3")),
        ([{"sale_price": "15"}, {"discount_percent": 10}], 1, ("none", "$18.00")),
        ([{"stock_change": 5}, {"stock_quantity": 0}], 1, ("1", "0")),
    ],
)
def test_edits_of_a_product_go_on_from_each_other(team, agent, ask, conversation, office, edits, applied, last):
    tune(team, write_rules={"products_update": "straight_through"})
    id = office.product(stock=1)
    ask(*(("products_update", {"id": id, **edit}) for edit in edits))
    waiting = agent.to_confirm_in(conversation)
    change = waiting[-1].plan.records[0].changes[-1]
    assert (change.before.text, change.after.text) == last
    decisions = agent.approve_together([each.id for each in waiting])
    assert [(each.proposal.state, each.proposal.observed) for each in decisions] == [("applied", [])] * applied


@pytest.mark.sqlite_is_enough
def test_a_subscription_is_paused_and_moved_together(team, agent, ask):
    tune(team, write_rules={"subscriptions_update": "straight_through"})
    edits = {"next_payment": "2099-02-01"}, {"action": "pause"}, {"shipping": {"address_1": "9 Elm St"}}
    ids = ask(*(("subscriptions_update", {"id": "401", **edit}) for edit in edits))
    agent.approve_together(ids)
    assert states(agent, ids) == ["applied"] * 3


@pytest.mark.sqlite_is_enough
def test_a_refund_is_previewed_after_a_pause_and_a_cancellation_in_their_order(team, agent, ask):
    tune(team, write_rules={"subscriptions_update": "straight_through"})
    ids = ask(PAUSE, *((tool, arguments | {"order": "1214"}) for tool, arguments in (CANCEL, REFUND)))
    agent.approve_together(ids)
    assert states(agent, ids) == ["applied"] * 3


@pytest.mark.sqlite_is_enough
def test_a_subscriptions_first_order_is_cancelled_and_its_refund_requested(agent, ask, toolbox):
    order = {"order": f"id:{toolbox.api.get('wc/v3/subscriptions/401').json()['parent_id']}"}
    ids = ask(*((tool, arguments | order) for tool, arguments in (CANCEL, REFUND, TELL)))
    assert "#401 is due to end" in " ".join(warnings_of(agent.get(ids[1]).plan.records[0]))
    agent.approve_together(ids)
    assert states(agent, ids) == ["applied"] * 3
    assert "End date of" in agent.get(ids[0]).detail and "custom field" not in agent.get(ids[0]).detail


def test_a_message_follows_a_change_to_another_order_too(agent, ask, office):
    other = next(order for order in office.orders(2) if order != "1042")
    ids = ask(CANCEL, ("order_tracking_add", {"order": other, "number": "1Z999AA10123456784", "carrier": "UPS"}))
    agent.reject(ids[0])
    assert agent.approve(ids[1]).state == "stale" and not office.console_writes


@pytest.mark.sqlite_is_enough
def test_nothing_is_previewed_from_items_that_are_about_to_change(ask, office):
    order = str(office.post("orders", line_items=[{"product_id": office.product(stock=5), "quantity": 1}])["id"])
    adding = "order_items_update", {"order": order, "add": [{"sku": f"id:{office.product(stock=5)}", "quantity": 1}]}
    first, again, _ = ask(adding, adding, (TELL[0], TELL[1] | {"order": order}))
    assert first == again
    with pytest.raises(CannotPropose, match=r"items of order .* is still open"):
        ask(("orders_update", {"order": order, "status": "processing"}))


@pytest.mark.sqlite_is_enough
def test_the_reply_is_written_after_the_open_cancellation_and_refund(team, office, shop):
    def can_copy():
        return not labelled(at.button, "Copy").disabled

    at = send(open_page(team, "chat", "agent", query={"store": "shop"}), "/status 1042 cancelled")
    press(at, "Request the refund")
    panes(send(at, "/order 1042")).set_value("reply").run()
    assert "has been cancelled. We will refund you $" in at.text_area[0].value and not can_copy()
    press(at, "Propose as a note")
    press(at, "Confirm all 3 on")
    eventually(lambda: office.notes("1042", "We will refund you"))
    panes(at.run()).set_value("reply").run()
    assert "has been cancelled. We will refund" in at.text_area[0].value and can_copy()


@pytest.mark.sqlite_is_enough
def test_a_reply_says_which_open_change_it_knows_nothing_of(team, ask):
    ask(CANCEL)
    at = send(open_page(team, "chat", "agent", query={"store": "shop"}), "/order 1042")
    panes(at).set_value("reply").run()
    assert "is being prepared" in at.text_area[0].value
    assert "does not mention these open changes: “Change order #1042 to Cancelled”" in words(at)


@pytest.mark.sqlite_is_enough
def test_a_reply_knows_of_an_open_change_to_the_orders_subscription(team, ask):
    ask(PAUSE)
    at = send(open_page(team, "chat", "agent", query={"store": "shop"}), "/order 1214")
    assert "does not mention these open changes" in words(panes(at).set_value("reply").run())


def test_a_reply_is_not_proposed_once_the_change_that_it_speaks_of_is_rejected(team, agent):
    at = send(open_page(team, "chat", "agent", query={"store": "shop"}), "/status 1042 cancelled")
    panes(send(at, "/order 1042")).set_value("reply").run()
    agent.reject(agent.list().proposals[0].id)
    press(at, "Propose as a note")
    assert [each.state for each in agent.list().proposals] == ["rejected"]


@pytest.mark.sqlite_is_enough
def test_commands_are_confirmed_together_on_the_page(team, agent, office):
    tune(team, write_rules={"orders_update": "review"})
    at = open_page(team, "chat", "agent", query={"store": "shop"})
    for command in ("/note 1042 She called", "/status 1042 cancelled", "/resend 1042"):
        send(at, command)
    assert "3 changes, in this order" in words(at) and "An approver must review 2," in words(at)
    labelled(at.text_input, "Reason, for the approver").set_value("Ordered twice")
    press(at, "Confirm all 3 on")
    eventually(lambda: office.notes("1042", "She called"))
    assert all(said in words(at.run()) for said in ("To review", "Queued", "agent's reason: Ordered twice"))
