"""Each trouble is announced once, by any process, and admins see what a webhook never took."""

import logging
from contextlib import contextmanager
from http.server import HTTPServer

import httpx
import pytest

from tests.support.approvals import Channel, back_office, change_store, propose
from tests.support.endpoint import ScriptedEndpoint, fail, say
from tests.support.pages import open_page
from tests.support.screen import words
from tests.support.serving import serving
from tests.support.team import tune
from tests.support.telemetry import ended, record_turn
from tests.support.waiting import eventually
from woo_assist.agent.events import Outcome
from woo_assist.approvals.proposal import State
from woo_assist.approvals.webhook import body_for
from woo_assist.console import Console
from woo_assist.stores.routine_checks import refresh_profiles
from woo_assist.telemetry.events import Source
from woo_assist.woo.connection import Credentials

STOPPED = "The store {} has stopped answering. https://help.example/stores?store=shop"


@pytest.fixture
def channel():
    with serving(HTTPServer(("127.0.0.1", 0), Channel)) as channel:
        channel.posts, channel.status = [], 200
        yield channel


@pytest.fixture
def environment(environment, channel):
    url = f"http://127.0.0.1:{channel.server_port}/hush-hush"
    return environment.model_copy(update={"webhook_url": url, "public_url": "https://help.example/"})


@pytest.fixture
def heard(channel):
    """The messages since it was last called."""

    def take():
        texts = [post["text"] for post in channel.posts]
        channel.posts.clear()
        return texts

    return take


@pytest.fixture
def after(console, clock, heard):
    """What a server announces in its round, that many seconds on."""

    def do_round(*pauses):
        for seconds in pauses:
            clock.advance(seconds=seconds)
            console.services.background.run(console.announcer.ask_stores())
            console.services.background.run(console.announcer.announce())
        return heard()

    return do_round


@pytest.fixture
def lose_write(shop, host):
    with back_office(shop, host) as office:

        def lose(console):
            actions, order = console.as_user("agent").approvals, office.order()
            proposal = propose(actions, "orders_update", order=order, status="completed")
            late = host.on("PUT", "/orders").once().time_out()
            assert actions.approve(proposal.id).state is State.UNKNOWN
            return proposal, late

        yield lose


def unknown(proposal):
    return (
        f"The outcome of a change on {proposal.store_name} is unknown: Changes to one order, proposal {proposal.id}. "
        f"Check the store, and settle it. https://help.example/approvals?proposal={proposal.id}"
    )


def look_up(console):
    return console.as_user("agent").chat.ask("shop", "/order 1042")


def stopped(console):
    return STOPPED.format(console.as_user("admin").stores.get("shop").name)


def test_an_unknown_write_is_announced_once_among_replicas_and_restarts(
    team, environment, clock, lose_write, after, heard
):
    proposal, _ = lose_write(team)
    assert after(0, 20) == []
    clock.advance(seconds=10)
    with Console(environment=environment, clock=clock) as other:
        for each in [each.services.background.spawn(each.announcer.announce()) for each in (team, other) * 2]:
            each.result()
    assert heard() == [unknown(proposal)]
    assert after(3600) == []


def test_a_write_that_settles_by_itself_wakes_nobody(team, lose_write, after):
    _, late = lose_write(team)
    assert after(0) == []
    late.release()
    team.recover()
    assert after(60) == []


def test_a_command_announces_the_unknown_write_that_it_leaves(team, environment, clock, lose_write, after, heard):
    with Console(environment=environment, clock=clock) as command:
        proposal, _ = lose_write(command)
    assert heard() == [unknown(proposal)]
    assert after(0, 60) == []


@pytest.mark.parametrize("status", [500, None])
def test_a_webhook_that_is_down_gets_the_alert_later_though_the_trouble_is_over(
    team, channel, lose_write, after, caplog, status
):
    caplog.set_level(logging.DEBUG)
    (proposal, late), channel.status = lose_write(team), status
    assert len(after(30, 5, 5)) == 1
    late.release()
    team.recover()
    channel.status = 200
    [text] = after(60, 60)
    assert text.startswith("Delayed from ")
    assert text.endswith(f" UTC: {unknown(proposal)}")
    assert "hush-hush" not in caplog.text


def test_a_webhook_that_never_answers_gets_four_tries_and_admins_are_shown(team, channel, lose_write, after):
    (proposal, _), channel.status, webhook = lose_write(team), None, team.as_user("admin").webhook
    assert len(after(30, *[300] * 12)) == 4
    (lost,) = webhook.status().undelivered
    assert (lost.text, "no answer" in lost.problem) == (unknown(proposal), True)

    at = open_page(team, "settings", "admin", query={"tab": "Webhook"})
    assert proposal.id in at.text[0].value
    assert "The webhook missed some messages." in words(at)
    assert not any(team.as_user(name).banner.read().webhook_missed for name in ("approver", "agent", "viewer"))
    channel.status = 400
    assert "HTTP 400" in words(at.button(key="webhook-test").click().run())
    at.button(key="webhook-dismiss").click().run()
    assert not webhook.status().undelivered
    assert "The webhook missed" not in words(at)


@pytest.mark.parametrize(
    ("url", "keys"),
    [
        ("https://hooks.slack.com/services/T/B/x", {"text"}),
        ("https://discord.com/api/webhooks/1/x/slack", {"text"}),
        ("https://discord.com/api/webhooks/1/x", {"content", "allowed_mentions"}),
        ("https://prod-1.westus.logic.azure.com:443/workflows/x", {"type", "attachments"}),
        ("https://x.environment.api.powerplatform.com/powerautomate/x", {"type", "attachments"}),
    ],
)
def test_each_service_is_given_its_own_shape(url, keys):
    body = body_for(httpx.URL(url), "Hello")
    assert body.keys() == keys and "Hello" in str(body)


@pytest.mark.parametrize(
    "outage",
    [
        lambda rule: rule.maintenance(),
        lambda rule: rule.drop(apply=False),
        lambda rule: rule.reply(401, {"code": "coming_soon", "message": "Back soon"}),
    ],
)
def test_a_store_that_stops_answering_is_announced_again_only_after_it_has_recovered(team, host, after, outage):
    for _ in range(2):
        outage(host.on())
        look_up(team)
        assert after(0, 30) == []
        assert after(30) == [stopped(team)]
        look_up(team)
        assert after(120, 120) == []
        host.clear()
        assert after(120) == []


def test_a_blip_or_one_broken_route_is_no_outage_and_the_store_is_then_left_alone(team, host, after):
    host.on().maintenance()
    look_up(team)
    assert after(0, 30) == []
    host.clear()
    host.on("GET", "/products").reply(500)
    for _ in range(3):
        team.as_user("agent").chat.ask("shop", "/product mug")
        assert after(0, 30) == []
    host.on().maintenance()
    assert (after(30, 120), host.rules[-1].hits) == ([], 0)


def test_commands_alone_notice_an_outage(team, environment, clock, host, heard, monkeypatch):
    monkeypatch.setattr("woo_assist.alerts.announcer.LAST_ASKING_SECONDS", 60)
    host.on().maintenance()
    for _ in range(4):
        with Console(environment=environment, clock=clock) as command:
            look_up(command)
        clock.advance(seconds=30)
    assert heard() == [stopped(team)]


def routine_check(console, clock):
    clock.advance(hours=7)
    services = console.services
    change_store(console, "demo", enabled=False)
    services.background.run(refresh_profiles(services.db, services.directory, clock))


def test_a_routine_check_notices_an_outage_that_nobody_has_met(team, host, clock, after):
    host.on().maintenance()
    routine_check(team, clock)
    assert after(0, 30, 30) == [stopped(team)]


def test_a_revoked_key_is_announced_and_not_tried_again(team, shop, host, clock, after):
    change_store(team, credentials=team.services.directory.seal(Credentials(shop.key, "cs_revoked")))
    routine_check(team, clock)
    host.on().maintenance()
    [text] = after(0, 30, 30)
    assert "has failed its connection check" in text
    assert host.rules[-1].hits == 0


@pytest.fixture
def turns(console, clock):
    count = iter(range(10_000))

    def record(*, failed=0, completed=0, model="some-model", **more):
        for outcome in [Outcome.FAILED] * failed + [Outcome.COMPLETED] * completed:
            at = clock().isoformat()
            record_turn(console.services.db, f"t{next(count)}", at, "demo", model, ended(1, outcome), **more)

    return record


def test_a_jump_in_failed_turns_needs_five_and_is_announced_again_only_after_it_has_ended(turns, after):
    turns(failed=1, completed=19)
    assert after(3600) == []
    turns(failed=4, completed=1)
    turns(failed=5, source=Source.SMOKE)
    turns(completed=30, model=None)
    assert after(0) == []
    turns(failed=1)
    assert after(0) == [
        "Turns are failing: 5 of 6 in the last 30 minutes, against 5% in the week before. "
        "https://help.example/telemetry?report=Overview"
    ]
    for failed in (1, 1, 5):
        assert after(1200) == []
        turns(failed=failed)
    assert after(0, 1900) == []
    turns(failed=5)
    assert len(after(0)) == 1


def test_the_usual_share_of_failed_turns_is_no_jump(turns, after):
    turns(failed=3, completed=7)
    assert after(3600) == []
    turns(failed=6, completed=9)
    assert after(0) == []


@contextmanager
def with_model(environment, clock):
    with ScriptedEndpoint(models=("some-model",)) as endpoint:
        chosen = {"chat_model": "some-model", "chat_url": endpoint.url, "public_url": None}
        with Console(environment=environment.model_copy(update=chosen), clock=clock) as console:
            yield console, endpoint


def test_the_cap_is_announced_as_it_nears_and_as_it_is_reached(console, environment, clock, heard):
    tune(console, prices={"some-model": {"prompt": 10, "completion": 100}}, monthly_cap="2.40")
    with with_model(environment, clock) as (server, endpoint):
        endpoint.responder = say("Hello.", usage={"prompt_tokens": 90_000, "completion_tokens": 1_000})
        for _ in range(2):
            for _ in range(4):
                server.as_user().chat.ask("demo", "hi")
                server.services.background.run(server.announcer.announce())
            assert heard() == [
                "Model costs are near the monthly cap: $2.00 of $2.40. At it, models stop. See the Settings page.",
                "Model costs have reached the monthly cap: $3.00 of $2.40. "
                "Only commands work until an admin raises it. See the Settings page.",
            ]
            clock.advance(days=31)


def test_a_server_announces_real_failed_turns_by_itself(console, environment, clock, channel):
    with with_model(environment, clock) as (server, endpoint):
        endpoint.responder = fail(401)
        for _ in range(5):
            server.as_user().chat.ask("demo", "Where is the order of ann@example.com?")
        server.keep_house()
        assert eventually(lambda: channel.posts) == [
            {"text": "Turns are failing: 5 of 5 in the last 30 minutes. See the Telemetry page."}
        ]
