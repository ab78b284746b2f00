"""Turns that run side by side share their writes, and each keeps its own state."""

import pytest

from tests.support.endpoint import Hold, call, say
from tests.support.team import add_account
from tests.support.waiting import eventually
from woo_assist.conversations.turn import LEASE
from woo_assist.db.tables.conversations import TurnRow

NAMES = ("ann", "ben", "cat")


@pytest.fixture
def running(team, endpoint):
    """Each user's actions and turn, held after its first sentence."""
    hold = Hold()
    endpoint.responder = lambda request: say(f"Hello {request.question}.\n", "And", hold, " goodbye.")
    staff = {name: add_account(team, name, "agent").chat for name in NAMES}
    yield {name: (chat, chat.send("shop", name).id) for name, chat in staff.items()}
    hold.release()


def test_a_peek_gives_what_is_stored_for_as_long_as_the_turn_runs_here(running):
    chat, id = running["ann"]
    first = chat.progress(id)
    eventually(lambda: chat.turn(id).text and first.peek() == chat.progress(id))
    chat.stop(id)
    eventually(lambda: first.peek() is None)
    assert chat.progress(id).outcome == "stopped"


def test_each_is_stored_with_its_own_words(running):
    eventually(lambda: [chat.turn(id).text for chat, id in running.values()] == [f"Hello {name}." for name in NAMES])


def test_every_lease_is_renewed(team, running, clock):
    def leases():
        with team.services.db.read() as session:
            return [session.get_one(TurnRow, id).lease_until for _, id in running.values()]

    first = max(leases())
    clock.advance(seconds=LEASE.seconds / 2)
    eventually(lambda: min(leases()) > first + LEASE / 4)


def test_losing_a_store_stops_that_user_s_turn_alone(team, running):
    def outcomes():
        approver = team.as_user("approver").chat
        return [approver.turn(id).outcome for _, id in running.values()]

    add_account(team, "ben", "agent", [])
    eventually(lambda: any(outcomes()))
    assert outcomes() == [None, "stopped", None]


def test_a_proposal_is_shown_with_its_own_turn_and_its_fate_is_told_once(team, chat, endpoint):
    endpoint.script(call("order_notes_add", order="1042", note="Called her"), say("Proposed."))
    first = chat.ask("shop", "Note on 1042 that I called her")
    [proposal], conversation = first.proposals, first.conversation_id
    team.as_user("agent").approvals.reject(proposal.id)
    endpoint.responder = say("Noted.")
    for question in ("two", "three"):
        chat.ask("shop", question, conversation=conversation)

    assert endpoint.requests[-1].text.count("was rejected by agent") == 1
    assert [[one.state for one in turn.proposals] for turn in chat.turns(conversation)] == [["rejected"], [], []]
