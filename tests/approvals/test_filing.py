"""Proposing: what is filed, once, and what the model and the conversation are told."""

import pytest

from tests.support.approvals import change_store, propose
from tests.support.team import tune
from woo_assist.agent.tools import ToolError
from woo_assist.approvals.filing import FilingPolicy, Origin
from woo_assist.approvals.follow_ups import CannotPropose
from woo_assist.approvals.proposal import State
from woo_assist.approvals.queries import proposals_in
from woo_assist.errors import Conflict, NotAllowed, NotFound, Unavailable
from woo_assist.shop.plan import Call
from woo_assist.telemetry.events import Scope
from woo_assist.values import Reference


def in_turn(team, plan, conversation="c1", turn="t1", user="agent", **origin):
    policy = FilingPolicy(
        team.services, Origin(user, Scope("shop", conversation_id=conversation, turn_id=turn), **origin)
    )
    return team.services.background.run(policy.propose(plan))


def asked_in(team, conversation):
    with team.services.db.read() as session:
        return proposals_in(session, conversation, team.services.clock())


@pytest.fixture
def plan(toolbox, office):
    return toolbox.plan("orders_update", order=office.order(), status="completed")


def test_proposing_leaves_the_store_untouched_and_says_so(team, plan, office, agent):
    result = in_turn(team, plan)

    assert office.console_writes == []
    assert result.structured["proposal"]["state"] == "pending"
    assert result.structured["proposal"]["changes"][0]["to"] == "Completed"
    assert "unchanged" in result.summary and "30 min" in result.summary and "review" not in result.summary
    shape = agent.get(result.proposal_id).as_json()
    assert shape["changes"] == [
        {"entity": plan.records[0].entity, "field": "status", "before": "processing", "after": "completed"}
    ]
    assert (shape["store"], shape["tool"], shape["state"]) == ("shop", "orders_update", "pending")


def test_the_result_says_when_a_review_must_follow(team, plan):
    tune(team, write_rules={"orders_update": "review"})
    assert "approver's review" in in_turn(team, plan).summary
    assert "review" not in in_turn(team, plan, user="approver").summary


def test_the_same_change_on_three_turns_is_one_proposal(team, plan, agent):
    results = [in_turn(team, plan, conversation, turn) for conversation, turn in ("c1", "c2", "d3")]

    assert len({result.proposal_id for result in results}) == len(agent.list().proposals) == 1
    assert results[1].summary.startswith("Already proposed")
    assert [(one.conversation_id, one.turn_id) for one in asked_in(team, "c") + asked_in(team, "d")] == [
        ("c", "2"),
        ("d", "3"),
    ]


def test_two_peoples_proposals_stay_two(team, plan):
    assert in_turn(team, plan).proposal_id != in_turn(team, plan, user="approver").proposal_id


def test_filing_the_same_change_at_once_gives_one(team, plan, meanwhile):
    results = [meanwhile(in_turn, team, plan, turn=str(turn)) for turn in range(8)]
    assert len({result.result().proposal_id for result in results}) == 1


def test_adding_stock_is_the_same_change_whatever_has_sold(agent, office):
    mug = office.product(stock=5)
    first = propose(agent, "products_update", id=mug, stock_change=10)
    office.put(f"products/{mug}", stock_quantity=4)
    assert propose(agent, "products_update", id=mug, stock_change=10).id == first.id


def test_a_closed_or_overdue_change_can_be_asked_for_again(team, plan, agent, clock):
    first = in_turn(team, plan).proposal_id
    agent.reject(first)
    second = in_turn(team, plan).proposal_id
    clock.advance(minutes=31)
    third = in_turn(team, plan).proposal_id
    assert [agent.get(id).state for id in (first, second, third)] == ["rejected", "expired", "pending"]


def test_the_model_hears_expired_and_not_rejected(team, plan, agent, clock):
    id = in_turn(team, plan).proposal_id
    clock.advance(minutes=31)

    (before_the_sweep,) = asked_in(team, "c1")
    with pytest.raises(Conflict, match="expired"):
        agent.approve(id)
    team.recover()

    assert before_the_sweep.fact() == asked_in(team, "c1")[0].fact()
    assert "expired" in before_the_sweep.fact() and "reject" not in before_the_sweep.fact()


def test_a_plan_for_an_address_that_has_since_changed_is_refused(team, plan):
    with pytest.raises(ToolError, match="address"):
        in_turn(team, plan, store_url="https://old.example")


def test_a_viewer_cannot_file(team, plan):
    with pytest.raises(ToolError, match="viewer"):
        in_turn(team, plan, user="viewer")


def test_a_forms_refusal_keeps_its_link(agent, office, shop):
    with pytest.raises(CannotPropose, match="Refunds") as refusal:
        propose(agent, "orders_update", order=office.order(), status="refunded")
    assert refusal.value.link.url.startswith(f"{shop.url}/wp-admin/")


def test_a_form_on_a_store_that_is_down_files_nothing(agent, host):
    host.on("GET").maintenance()
    with pytest.raises(Unavailable):
        propose(agent, "orders_update", order="1042", status="completed")
    assert agent.list().proposals == ()


def test_a_read_only_store_takes_no_proposal(team, agent):
    change_store(team, can_write=False)
    with pytest.raises(NotAllowed, match="read-only"):
        propose(agent, "orders_update", order="1042", status="completed")


def test_a_forms_proposal_joins_its_conversation_and_outlives_it(team, agent, approver, office):
    chat, order = team.as_user("agent").chat, office.order()
    conversation = chat.ask("shop", f"/order {order}").conversation_id
    call = Call(tool="order_notes_add", arguments={"order": order, "note": "Rang her"})

    made = agent.propose("shop", call, words="Add a note", conversation_id=conversation)

    assert made.conversation_id == conversation
    with pytest.raises(NotFound):
        approver.propose("shop", call, words="", conversation_id=conversation)
    chat.delete(conversation)
    assert agent.approve(made.id).state is State.APPLIED


def test_an_approved_note_is_never_sent_again(team, agent, office):
    chat, order = team.as_user("agent").chat, office.order()
    turn = chat.ask("shop", f"/note {order} Rang the buyer")
    agent.approve(turn.proposals[0].id)

    chat.ask("shop", "thanks", conversation=turn.conversation_id)
    team.recover()
    with pytest.raises(Conflict):
        agent.approve(turn.proposals[0].id)

    assert len(office.notes(order, "Rang the buyer")) == len(office.console_writes) == 1


def test_a_card_shows_a_colleagues_open_proposal_without_their_words(agent, approver, office):
    order = office.order()
    made = propose(approver, "orders_update", order=order, status="completed")

    (seen,) = agent.open_on("shop", Reference("order", order))
    assert (seen.id, seen.requester, seen.words, seen.actions) == (made.id, "approver", "", frozenset())
    approver.reject(made.id)
    assert agent.open_on("shop", Reference("order", order)) == []
