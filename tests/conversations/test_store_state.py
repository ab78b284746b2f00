"""The console's own line under a model's answer."""

import json

import pytest
from typer.testing import CliRunner

from tests.support.endpoint import call, calls, say
from tests.support.team import variables_of
from woo_assist.cli.main import app

pytestmark = pytest.mark.sqlite_is_enough

NOTHING = "This answer changed nothing in the store, and nothing was proposed."
CANCEL = call("orders_update", order="1042", status="cancelled")
REFUND = call("orders_update", order="1043", status="refunded")


@pytest.mark.parametrize(
    "reply", ["As you asked, order 1042 has been cancelled.", "Wie gewünscht wurde die Bestellung 1042 storniert."]
)
def test_it_says_that_nothing_changed_whatever_the_model_says(chat, endpoint, reply):
    endpoint.script(say(reply))
    turn = chat.ask("shop", "cancel 1042")
    assert (turn.text, turn.store_state, turn.refusals) == (reply, NOTHING, [])


@pytest.mark.parametrize("user", ["agent", "viewer"])
def test_it_says_what_was_refused(team, endpoint, user):
    endpoint.script(REFUND, say("That awaits your confirmation."))
    turn = team.as_user(user).chat.ask("shop", "refund 1043")
    assert turn.store_state == f"{NOTHING} Refused: {turn.steps[0].summary.removesuffix(' Nothing was proposed.')}"


def test_a_failed_read_is_no_refusal(chat, endpoint):
    endpoint.script(call("orders_get", order="99999"), say("There is none."))
    assert chat.ask("shop", "order 99999").store_state == NOTHING


def test_it_follows_each_proposal_to_its_end(team, chat, endpoint):
    endpoint.script(calls(CANCEL, call("products_update", id=101, regular_price="22"), REFUND), say("All done."))
    turn, approvals = chat.ask("shop", "cancel 1042, refund 1043, price product 101"), team.as_user("agent").approvals
    cancel, price = sorted(turn.proposals, key=lambda proposal: proposal.tool)

    def line():
        told, _, refused = chat.turn(turn.id).store_state.partition(" Refused: ")
        assert "wp-admin" in refused
        return set(told.removesuffix(".").split(". "))

    assert line() == {"This answer has changed nothing in the store yet", "2 changes wait for agent to confirm them"}
    approvals.approve(cancel.id)
    approvals.approve(price.id)
    assert line() == {"1 change was applied", "1 change waits for an approver"}
    team.as_user("approver").approvals.reject(price.id)
    assert line() == {"1 change was applied", "1 change was rejected"}


def test_a_write_that_goes_through_after_a_look_up_is_not_called_refused(chat, endpoint):
    endpoint.script(CANCEL, call("orders_list", email="ann@example.com"), CANCEL, say("It waits for you."))
    turn = chat.ask("shop", "cancel Ann's open order")
    assert ([step.status for step in turn.steps], turn.refusals) == (["failure", "success", "success"], [])


def test_a_command_has_none(chat):
    assert chat.ask("shop", "/help").as_json()["store_state"] is None


def test_ask_gives_it_beside_the_text(environment, endpoint):
    endpoint.script(say("Done."), say("Done."))
    plain, as_json = (
        CliRunner().invoke(app, ["ask", "cancel 1042", *more], env=variables_of(environment))
        for more in ([], ["--json"])
    )
    assert (plain.stdout, plain.stderr.splitlines()[0]) == ("Done.\n", NOTHING)
    assert [json.loads(as_json.stdout)[key] for key in ("text", "store_state")] == ["Done.", NOTHING]
