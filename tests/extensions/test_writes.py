"""A plugin's write is a proposal: previewed exactly, sent once, and reported as the plugin's own word."""

import pytest

from tests.support.endpoint import call, say
from tests.support.plugins import LIST, ability, offer, propose, run
from woo_assist.access.audit_log import AuditFilter
from woo_assist.errors import Conflict, InvalidInput

ADD = "loyalty/add-points"
GIFT = {"email": "ann@example.com", "points": 50}


@pytest.fixture
def approvals(team, tools, host):
    tools.enable("shop", ADD)
    tools.enable("shop", "loyalty/get-points")
    host.clear()
    return team.as_user("approver").approvals


def points(team):
    return run(team, "loyalty/get-points", email=GIFT["email"]).structured["answer"]["points"]


def test_from_a_models_call_through_review_to_the_store(team, approvals, endpoint, host):
    agent = team.as_user("agent")
    endpoint.script(call("add_points", **GIFT), say("It is waiting for you to confirm."))
    (shown,) = agent.chat.ask("shop", "Give ann@example.com 50 points").as_json()["proposals"]
    assert shown["tool"] == ADD
    assert "cannot see what this changes" in shown["effects"][1]
    assert agent.approvals.approve(shown["id"]).state == "awaiting_review"
    assert host.writes == []

    applied = approvals.approve(shown["id"])
    assert applied.state == "applied"
    assert "answered “email: ann@example.com, points: 170”. That is the tool's own report" in applied.detail
    assert [(write.method, write.json) for write in host.writes] == [("POST", {"input": GIFT})]
    assert points(team) == 170
    details = [entry.detail for entry in team.as_user("admin").admin.audit_page(AuditFilter()).entries]
    assert sum(ADD in detail for detail in details) >= 4


def test_the_preview_shows_every_value_exactly(team, tools, host):
    offer(host, ability("acme/book", {"type": "object"}, readonly=False))
    tools.enable("shop", "acme/book")
    proposal = propose(team, "acme/book", guest={"name": "Zoë", "note": " \u202e"}, nights=[1, 2], room="", extras={})
    assert [(change.label, change.after.text) for change in proposal.plan.records[0].changes] == [
        ("guest.name", "Zoë"),
        ("guest.note", '" \\u202e"'),
        ("nights[0]", "1"),
        ("nights[1]", "2"),
        ("room", '""'),
        ("extras", "{}"),
    ]


@pytest.mark.parametrize(("schema", "body"), [(None, {}), ({"type": "object"}, {"input": {}})])
def test_a_write_with_no_arguments(team, tools, host, schema, body):
    offer(host, ability("acme/ring", schema, readonly=None))
    host.on("POST", "/run$").reply(200, True)
    tools.enable("shop", "acme/ring")
    assert team.as_user("approver").approvals.approve(propose(team, "acme/ring").id).state == "applied"
    assert host.writes[-1].json == body


def test_a_status_of_refunded_is_refused_in_a_write_and_not_in_a_read(team, tools, host):
    offer(host, ability("acme/move", {"type": "object"}, readonly=False), ability("acme/find", {"type": "object"}))
    host.on("GET", "/run$").reply(200, [1])
    tools.enable("shop", "acme/move")
    tools.enable("shop", "acme/find")
    with pytest.raises(InvalidInput, match="done by hand") as refusal:
        propose(team, "acme/move", status="refunded")
    assert "/wp-admin/" in refusal.value.link.url
    assert run(team, "acme/find", status="refunded").structured == {"answer": [1]}


def test_a_lost_answer_stays_unknown_and_holds_the_tool_until_a_person_settles_it(team, approvals, host):
    host.on("POST", "/run$").once().drop()
    lost = approvals.approve(propose(team, ADD, **GIFT).id)
    assert lost.state == approvals.look_again(lost.id).state == "unknown"
    again = approvals.approve(propose(team, ADD, **GIFT | {"points": 51}).id)
    assert (again.state, len(host.writes), points(team)) == ("pending", 1, 170)
    assert approvals.settle(lost.id, "applied").state == "applied"


@pytest.mark.parametrize(
    ("status", "body", "state"),
    [
        (400, {"code": "no", "message": "No such member."}, "failed"),
        (200, {"success": False, "message": "No such member."}, "failed"),
        (500, {"code": "no", "message": "No such member."}, "unknown"),
    ],
)
def test_an_error_is_reported_and_never_retried(team, approvals, host, status, body, state):
    host.on("POST", "/run$").reply(status, body)
    done = approvals.approve(propose(team, ADD, **GIFT).id)
    assert (done.state, len(host.writes)) == (state, 1)
    assert "No such member." in done.detail


def test_an_answered_write_stands_though_the_store_then_goes_down(team, approvals, host):
    id = propose(team, ADD, **GIFT).id
    host.on("GET", LIST, when=lambda _: bool(host.writes)).firewall()
    assert approvals.approve(id).state == "applied"


def reworded(listed):
    return [item | {"description": "Takes points away."} for item in listed]


@pytest.mark.parametrize(("change", "reason"), [(reworded, "must review"), (lambda _: [], "no longer offered")])
def test_a_change_found_only_at_the_apply_sends_nothing(team, approvals, host, change, reason):
    first, second = (propose(team, ADD, **GIFT | {"points": n}).id for n in (1, 2))
    host.on("GET", LIST).rewrite(change)
    stale = approvals.approve(first)
    assert (stale.state, approvals.get(second).state, host.writes) == ("stale", "stale", [])
    assert reason in stale.detail


@pytest.mark.parametrize("how", ["changed", "disabled"])
def test_waiting_proposals_go_stale_at_once_and_can_be_proposed_again(team, tools, approvals, host, how):
    id = propose(team, ADD, **GIFT).id
    if how == "changed":
        host.on("GET", LIST).rewrite(reworded)
        tools.discover("shop")
    else:
        tools.disable("shop", ADD)
    with pytest.raises(Conflict, match="went stale while it waited"):
        approvals.approve(id)
    tools.enable("shop", ADD)
    assert approvals.approve(approvals.propose_again(id).id).state == "applied"


def test_a_tool_disabled_during_the_apply_is_not_sent(team, tools, approvals, host):
    id = propose(team, ADD, **GIFT).id
    host.on("GET", LIST).once().rewrite(lambda listed: tools.disable("shop", ADD) and listed)
    assert (approvals.approve(id).state, host.writes) == ("stale", [])
