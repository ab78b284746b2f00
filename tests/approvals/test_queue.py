"""Finding proposals, news of them, and the webhook."""

import logging
from http.server import HTTPServer

import pytest
from sqlalchemy import event

from tests.support.approvals import Channel, propose, waiting_for
from tests.support.serving import serving
from tests.support.team import make_environment
from woo_assist.approvals.proposal import OPEN, State
from woo_assist.approvals.queries import Filters
from woo_assist.console import Console
from woo_assist.errors import InvalidInput


def found(actions, *args, **filters):
    return [proposal.id for proposal in actions.list(filters=Filters(*args, **filters)).proposals]


def test_filters_search_and_paging(agent, approver, office):
    first, second = office.orders(2)
    note = propose(agent, "order_notes_add", order=first, note="Rang").id
    bulk = propose(approver, "orders_bulk_update", orders=[first, second], status="completed").id
    price = propose(agent, "products_update", id=office.product(stock=1), regular_price="5").id
    agent.reject(note)
    agent.set_ticket(price, " ZD-77 ")

    assert found(approver) == [bulk, price, note]
    assert found(agent) == [price, note]
    assert found(approver, "demo") == found(approver, search=first[:-1]) == found(approver, search="%") == []
    assert found(approver, states=OPEN, requester="Agent") == found(approver, tool="products_update") == [price]
    assert found(approver, states=[State.REJECTED]) == [note]
    for typed in (first, f" #{first} ", f"Order #{first}"):
        assert found(approver, search=typed) == [bulk, note]
    for typed in ("zd-77", "enamel MUG", price.upper()):
        assert found(approver, search=typed) == [price]
    pages = [approver.list(offset=offset, limit=2) for offset in (0, 1, 2, 3)]
    assert [([one.id for one in page.proposals], page.has_more) for page in pages] == [
        ([bulk, price], True),
        ([price, note], False),
        ([note], False),
        ([], False),
    ]


def test_deciding_together_gives_each_its_own_result(agent, office):
    orders = office.orders(3)
    ids = [propose(agent, "orders_update", order=order, status="completed").id for order in orders]
    agent.reject(ids[0])
    office.put(f"orders/{orders[1]}", status="on-hold")

    decisions = agent.approve_many(["nothing", *ids])

    assert [(one.proposal and one.proposal.state, bool(one.refusal)) for one in decisions] == [
        (None, True),
        ("rejected", True),
        ("stale", False),
        ("applied", False),
    ]


def test_news_is_what_happened_without_the_requester(team, agent, approver, office, clock):
    own, refused, lapsed = (propose(agent, "order_notes_add", order=office.order(), note=text).id for text in "abc")
    assert (waiting_for(team, "agent"), waiting_for(team, "approver")) == (3, 0)
    agent.approve(own)
    approver.reject_many([refused], "No")
    clock.advance(hours=1)

    assert [(one.id, one.state) for one in agent.news()] == [(lapsed, "expired"), (refused, "rejected")]
    approver.mark_seen([lapsed])
    agent.mark_seen([refused])
    assert ([one.id for one in agent.news()], approver.news(), waiting_for(team, "agent")) == ([lapsed], [], 0)


def test_an_overlong_reason_is_refused_and_nothing_is_decided(agent, office):
    made = propose(agent, "order_notes_add", order=office.order(), note="Rang")
    with pytest.raises(InvalidInput, match="1,000"):
        agent.reject(made.id, "no " * 600)
    assert agent.get(f" {made.id.upper()} ").state is State.PENDING


def test_an_idle_sweep_only_reads_what_is_due_and_whose_turn_it_is(team, agent, office):
    propose(agent, "order_notes_add", order=office.order(), note="Rang")
    statements = []
    event.listen(team.services.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2].split()[0]))
    team.services.background.run(team.approvals.sweep())
    assert statements == ["SELECT"] * 2


@pytest.mark.parametrize("status", [200, 500, None])
def test_the_webhook_announces_a_review_without_customer_data(team, environment, agent, office, caplog, status):
    orders = office.orders(2)
    bulk = propose(agent, "orders_bulk_update", orders=orders, status="completed")
    note = propose(agent, "order_notes_add", order=orders[0], note="Rang")
    caplog.set_level(logging.DEBUG)
    with serving(HTTPServer(("127.0.0.1", 0), Channel)) as channel:
        channel.posts, channel.status = [], status
        hooked = make_environment(
            environment.home,
            database_url=environment.database_url,
            public_url="https://help.example/",
            webhook_url=f"http://127.0.0.1:{channel.server_port}/hooks/hush-hush",
        )
        with Console(environment=hooked) as console:
            decisions = console.as_user("agent").approvals.approve_many([note.id, bulk.id])

    assert [decision.proposal.state for decision in decisions] == [State.APPLIED, State.AWAITING_REVIEW]
    link = f"https://help.example/approvals?proposal={bulk.id}"
    assert channel.posts == [
        {"text": f"agent asks for a review on {bulk.store_name}: Changes to several orders, 2 records. {link}"}
    ]
    assert "hush-hush" not in caplog.text
    assert ("The webhook" in caplog.text) is (status != 200)
