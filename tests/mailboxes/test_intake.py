"""Reading on arrival, and the demo's tickets."""

import json

import pytest

from tests.support.endpoint import ScriptedEndpoint
from tests.support.team import make_environment, tune
from tests.support.tickets import reads
from woo_assist.console import Console
from woo_assist.mailboxes.helpdesks import take_posted
from woo_assist.mailboxes.intake import READINGS_PER_SENDER, prune_intake
from woo_assist.settings.tuning import load_tuning


@pytest.fixture
def model():
    with ScriptedEndpoint(lambda _: reads({"kind": "cancel"})) as endpoint:
        yield endpoint


@pytest.fixture
def arrive(environment, team, model, clock):
    """Posts a ticket to a console that has a model, lets it do its chores, and gives the ticket."""
    token = team.as_user("admin").tokens.issue("desk", ["shop"])
    with_model = environment.model_copy(update={"chat_model": "test-model", "chat_url": model.url})
    references = iter(range(1000))
    with Console(environment=with_model, clock=clock) as console:

        def arrive(sender="ann@example.com"):
            body = {"reference": next(references), "from": sender, "text": "Please cancel order 1042"}
            id = take_posted(console.services, token, json.dumps(body).encode()).ticket_id
            prune_intake(console.services)
            console.services.background.run(console.mailroom.take_in())
            return console.as_user("agent").inbox.get(id)

        yield arrive


def test_it_is_read_before_anyone_opens_it_and_planned_only_then(team, arrive, model):
    ticket = arrive()
    assert (ticket.order, ticket.requests[0].kind, ticket.read_by) == ("1042", "cancel", "test-model")
    assert (ticket.worker, ticket.proposals) == (None, ())
    opened = team.as_user("agent").inbox.open(ticket.id).ticket
    assert {each.requester for each in opened.proposals} == {"agent"} and len(model.requests) == 1


def test_a_flood_is_limited_by_sender_and_by_hour(team, arrive, model, clock):
    tune(team, readings_per_hour=READINGS_PER_SENDER + 1)
    flood = [arrive(f"eve+{number}@example.net") for number in range(READINGS_PER_SENDER + 1)]
    assert [bool(each.reading) for each in flood] == [True] * READINGS_PER_SENDER + [False]
    assert flood[-1].order == "1042"
    assert [bool(arrive(sender).reading) for sender in ("ann@example.com", "kit@example.net")] == [True, False]
    clock.advance(minutes=61)
    assert arrive("eve@example.net").reading and len(model.requests) == READINGS_PER_SENDER + 2


def test_the_switch_and_the_cap_are_respected(team, arrive, model):
    tune(team, models_enabled=False)
    assert arrive().reading is None
    tune(team, models_enabled=True, prices={"test-model": {"prompt": 10**6, "completion": 0}})
    assert arrive().reading
    with team.services.db.read() as session:
        spent = team.services.models.spending(session, load_tuning(session)).dollars
    tune(team, monthly_cap=spent * 11 / 10)
    assert (arrive().reading, len(model.requests)) == (None, 1)


def test_a_store_that_was_down_is_asked_again(team, arrive, host, clock):
    outage = host.on().maintenance()
    ticket = arrive("eve@example.net")
    assert ticket.order is None
    outage.remove()
    clock.advance(minutes=6)
    team.services.background.run(team.mailroom.take_in())
    assert team.as_user("agent").inbox.get(ticket.id).order == "1042"


@pytest.mark.sqlite_is_enough
def test_the_first_run_has_a_dozen_tickets_that_can_be_finished_with_no_model_and_no_mail_server(tmp_path):
    with Console(environment=make_environment(tmp_path / "home")) as console:
        staff = console.as_user()
        waiting = staff.inbox.list("open")
        assert len(waiting) == 12 and len({each.requests[0].kind for each in waiting}) == 12
        for each in waiting:
            ticket = staff.inbox.open(each.id).ticket
            assert (ticket.buyer, ticket.reply.obstacles) == (each.buyer, ()), each.subject
            ticket = staff.inbox.approve(each.id)
            assert ticket.reply.state == "sent" or ticket.waiting_for == "review", each.subject
        staff.stores.reset_demo()
        assert [each.subject for each in staff.inbox.list()] == [each.subject for each in waiting]
