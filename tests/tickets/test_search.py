import pytest

from tests.support.hosts import Host
from tests.support.team import add_account, add_store, tune
from tests.support.waiting import eventually
from woo_assist.demo.server import DemoStore
from woo_assist.errors import InvalidInput, NotAllowed, SignedOut, Unavailable
from woo_assist.shop.plan import Call
from woo_assist.values import Reference
from woo_assist.woo.connection import MAX_CONCURRENT_REQUESTS

ORDER = Reference("order", "1042")


@pytest.fixture
def actions(team):
    return team.as_user("agent").search


def answers(actions, text, **options):
    progress = actions.progress(actions.start(text, **options), wait_seconds=60)
    assert not progress.waiting_for
    return {answer.store.slug: answer for answer in progress.answers}


def test_an_order_is_found_in_every_store_however_it_is_named(actions, second_store):
    for text in ("1042", " #1042 ", "ANN@example.com", "lee ann", "(503) 555-0142"):
        found = answers(actions, text)
        assert found.keys() == {"other", "shop"}
        assert all("1042" in [row.number for row in answer.found.rows] for answer in found.values()), text


def test_the_demo_store_is_left_out_for_whoever_has_a_real_store(team, actions):
    learner = add_account(team, "learner", "agent", ["demo"])
    assert (answers(actions, "1042").keys(), answers(learner.search, "1042").keys()) == ({"shop"}, {"demo"})
    attention = team.as_user("agent").attention
    assert [[each.store.slug for each in attention.list(only).readings] for only in ("", "demo")] == [
        ["shop"],
        ["demo"],
    ]


def test_a_slow_store_holds_up_no_other(team, actions, tmp_path):
    host = Host()
    with DemoStore(tmp_path / "slow.sqlite", wrap=host) as slow:
        add_store(team, "a-slow-one", slow)
        gate = host.on("GET").hold_before()
        search = actions.start("1042")
        eventually(lambda: len(actions.progress(search).answers) == 1)
        assert [store.slug for store in actions.progress(search).waiting_for] == ["a-slow-one"]
        gate.release()
        assert actions.progress(search, wait_seconds=60).answers[-1].found.total == 1


def test_an_abandoned_request_keeps_its_slot_until_the_store_answers(team, host):
    actions = add_account(team, "kim", "agent", ["shop"]).search
    host.clear()
    gate = host.on("GET").hold_before()
    for _ in range(5):
        assert "did not answer" in answers(actions, "+33 6 12 34 56 78", patience=0.1)["shop"].problem
    eventually(lambda: len(host.requests) >= MAX_CONCURRENT_REQUESTS)
    assert len(host.requests) == MAX_CONCURRENT_REQUESTS
    gate.release()
    assert answers(actions, "1042")["shop"].found.total == 1


def test_a_store_that_never_answers_is_given_up_on(team, host):
    host.on("GET").hold_before()
    actions = add_account(team, "kim", "agent", ["shop"]).search
    assert answers(actions, "1042", patience=0.05)["shop"].problem == "It did not answer within 0.05 seconds."


def test_a_store_that_is_down_or_disabled_says_why_and_never_counts_as_empty(team, second_store, actions, host):
    host.on("GET").firewall()
    team.as_user("admin").stores.set_enabled("other", False)
    found = answers(actions, "1042")
    assert [answer.found for answer in found.values()] == [None, None]
    assert "disabled" in found["other"].problem
    assert "403" in found["shop"].problem


@pytest.mark.parametrize(("text", "cause"), [(" \0 ", "Type an order number"), ("x" * 201, "the limit is 200")])
def test_an_unusable_text_is_refused(actions, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        actions.start(text)


def test_authority_is_checked_on_every_look(team, second_store, actions, host):
    search = actions.start("1042")
    actions.progress(search, wait_seconds=60)
    with pytest.raises(NotAllowed):
        team.as_user("admin").search.progress(search)

    add_account(team, "agent", "agent", ["other"])
    host.clear()
    assert [answer.store.slug for answer in actions.progress(search).answers] == ["other"]
    assert answers(actions, "1042").keys() == {"other"}
    assert "not been granted" in actions.reach("shop").why_not
    with pytest.raises(NotAllowed):
        actions.card("shop", ORDER)
    with pytest.raises(NotAllowed):
        team.as_user("agent").approvals.last_changed("shop", [ORDER])
    assert not host.requests

    team.as_user("admin").admin.set_enabled("agent", False)
    with pytest.raises(SignedOut):
        actions.progress(search)


def test_a_card_knows_whether_it_was_read_before_the_last_change(team, actions):
    approvals, before = team.as_user("agent").approvals, actions.card("shop", ORDER)
    hold = Call(tool="orders_update", arguments={"order": "1042", "status": "on-hold"})
    proposal = approvals.propose("shop", hold, words="")
    assert approvals.last_changed("shop", [ORDER]) == {}
    approvals.approve(proposal.id)
    after = actions.card("shop", ORDER)
    assert before.read_at < approvals.last_changed("shop", [ORDER])[ORDER] < after.read_at
    assert (before.status.value, after.status.value) == ("processing", "on-hold")
    assert approvals.last_changed("demo", [ORDER]) == {}


def test_a_missing_record_has_no_card(actions):
    with pytest.raises(Unavailable, match="99999"):
        actions.card("shop", Reference("order", "99999"))


def test_reach_follows_the_role_and_the_policy(team, actions):
    tune(team, write_rules={"coupons_create": "off"})
    assert "orders_update" in actions.reach("shop").writes
    assert "coupons_create" not in actions.reach("shop").writes
    assert team.as_user("viewer").search.reach("shop").writes == frozenset()
    assert actions.reach("demo").address == team.demo_store().url
