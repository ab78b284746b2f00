"""A ticket's reply, as its changes are proposed, decided and applied."""

import pytest

from tests.support.orders import make_order
from tests.support.waiting import eventually
from woo_assist.shop.plan import Call
from woo_assist.tickets.requests import Request
from woo_assist.tickets.wording import SavedReply, gaps_in, slots_in

pytestmark = pytest.mark.sqlite_is_enough
RENO = {"address_1": "9 Dock Road", "city": "Reno", "state": "NV", "postcode": "89501"}


class Agent:
    def __init__(self, team, toolbox):
        self.staff, self._approver, self._api = team.as_user("agent"), team.as_user("approver").approvals, toolbox.api

    def prepare(self, order, *requests):
        buyer = self._api.get(f"wc/v3/orders/{order}").json()["billing"]["email"]
        added = self.staff.inbox.add("Hello", store="shop", sender=buyer)
        return self.staff.inbox.prepare(added.id, order=str(order), requests=requests)

    def by_hand(self, ticket, tool, **arguments):
        call = Call(tool=tool, arguments=arguments)
        self.staff.approvals.propose("shop", call, words="", conversation_id=ticket.conversation_id)
        return self.staff.inbox.get(ticket.id)

    def apply(self, ticket):
        """The agent confirms, and then an approver reviews."""

        def settled():
            now = self.staff.inbox.get(ticket.id)
            for each in (each for each in now.proposals if each.state == "awaiting_review" and not each.queued_by):
                self._approver.approve(each.id)
            return all(each.closed_at for each in now.proposals) and now

        self.staff.inbox.confirm(ticket.id)
        done = eventually(settled)
        assert {each.state for each in done.proposals} <= {"applied", "withdrawn"}
        return done


@pytest.fixture
def agent(team, toolbox):
    team.as_user("admin").stores.set_rules("shop", {"return_days": 3650, "exchange_before_return": "yes"})
    return Agent(team, toolbox)


def test_a_swap_and_a_move_out_of_the_taxed_state_both_apply_and_are_both_told(agent):
    ticket = agent.prepare(1043, Request(kind="address", address=RENO), Request(kind="exchange", instead="large"))
    reply = agent.apply(ticket).reply
    assert "Trail Tee - L" in reply.text and "9 Dock Road, Reno" in reply.text and not reply.blocked_by


def test_a_coupon_from_the_chat_is_told_and_another_customers_change_is_not(agent):
    ticket = agent.prepare(1044, Request(kind="damaged"))
    agent.by_hand(ticket, "coupons_create", code="sorry-1044", amount="10", order="1044", expires="2090-03-04")
    agent.by_hand(ticket, "coupons_create", code="for-ann", amount="5", email="ann@example.com")
    ticket = agent.by_hand(ticket, "orders_update", order="1042", shipping=RENO)
    assert slots_in(ticket.reply.text) == ["replacement's number"]
    text = agent.apply(ticket).reply.text
    assert "as order #1401:\n1 × Daypack" in text and "$10.00 off" in text and "SORRY-1044" in text
    assert "until March 4, 2090" in text and not any(each in text for each in ("FOR-ANN", "1042", "Dock Road"))

    again = agent.staff.inbox.prepare(ticket.id)
    assert again.reply.text.count("#1401") == 1 and all(each.state == "applied" for each in again.proposals)


def test_a_withdrawn_change_leaves_a_gap_that_another_by_hand_fills(agent):
    ticket = agent.prepare(1044, Request(kind="damaged"))
    left = agent.staff.inbox.withdraw(ticket.id, ticket.proposals[0].id).reply
    assert left.gaps and "replacement" not in left.text
    reply = agent.by_hand(ticket, "refunds_request", order="1044", reason="Scuffed", amount="20").reply
    assert "We will refund you $20.00" in reply.text and not reply.gaps


def test_a_cancellation_is_no_answer_to_where_the_money_is(agent):
    ticket = agent.prepare(1400, Request(kind="cancel"))
    ticket = agent.staff.inbox.withdraw(ticket.id, ticket.proposals[1].id)
    ticket = agent.staff.inbox.prepare(agent.apply(ticket).id, requests=["refund_status"])
    [request] = [each for each in ticket.proposals if each.state == "pending"]
    assert agent.staff.inbox.withdraw(ticket.id, request.id).reply.gaps


def test_a_pay_link_fills_its_slot_also_in_typed_text(agent):
    ticket = agent.prepare(1400, Request(kind="add_item", items=[{"sku": "water filters"}]))
    agent.staff.inbox.type_reply(ticket.id, "Pay at [to come: pay link] please")
    assert "/order-pay/1401/?pay_for_order=true&key=" in agent.apply(ticket).reply.text


def test_an_exchange_sent_at_once_has_a_gap_for_each_rule_that_is_not_set(agent):
    ticket = agent.prepare(1374, Request(kind="exchange", instead="olive"))
    text = agent.apply(ticket).reply.text
    assert [gap.rule for gap in gaps_in(text)] == ["return_address", "return_instructions"]
    assert "as order #1401:\n2 × Canvas Cap - Olive" in text and "Once we have checked in" not in text


def test_of_two_orders_paid_for_twice_the_later_is_cancelled_and_refunded(agent, toolbox):
    twice = {"product": {"id": 101}, "billing": {"email": "kit@example.net"}, "set_paid": True}
    first, second = (make_order(toolbox, **twice)["id"] for _ in range(2))
    done = agent.apply(agent.prepare(first, Request(kind="payment", topic="charged_twice")))
    assert [each.plan.records[0].key for each in done.proposals] == [f"order:{second}"] * 2
    assert f"Order #{first} stays" in done.reply.text and f"#{second} has been cancelled. We will" in done.reply.text


def test_a_teams_letter_is_used_only_where_it_covers_the_whole_ticket(team, agent):
    letter = SavedReply("Storno", "#{order_number} ist storniert: {refund_due}", "cancelled_with_refund", "de")
    team.as_user("admin").replies.save(letter)
    assert agent.prepare(1042, Request(kind="cancel")).reply.text == "#1042 ist storniert: $42.90"
    both = agent.prepare(1400, Request(kind="cancel"), Request(kind="account", topic="password")).reply.text
    assert "has been cancelled" in both and "new password" in both
