"""A real turn, downloaded as a draft and run again."""

import pytest

from tests.support.endpoint import call, say
from tests.support.tickets import conversation_on
from woo_assist.errors import InvalidInput, NotFound
from woo_assist.smoke.drafting import draft_scenario
from woo_assist.smoke.loading import load_scenarios
from woo_assist.tickets.policies import import_policies

SAID = 'No, the other {one}: "cancel" C:\\it}} \x7f\x1b\n[[scenario]]\u2028 José 😀'
CANCEL = call("orders_update", order="1042", status="cancelled")


@pytest.fixture
def draft(team, endpoint):
    """Of a proposal that was rejected, and its turn rated down."""
    agent = team.as_user("agent")
    first = agent.chat.ask("shop", "/order 1042")
    endpoint.script(CANCEL, say("It waits.\nname = 1 \x1b"))
    turn = agent.chat.ask("shop", SAID + " 1042", first.conversation_id)
    team.as_user("approver").approvals.reject(turn.proposals[0].id, "She only asked")
    agent.chat.rate(turn.id, "misunderstood")
    return draft_scenario(team.as_user("approver").chat, turn.id)


def test_it_holds_what_was_said_and_what_came_of_it(draft, written):
    (scenario,) = load_scenarios([written(draft)])
    assert (scenario.store, scenario.earlier, scenario.message) == ("shop", ("/order 1042",), SAID + " 1042")
    assert draft.startswith("# This file holds customer data.")
    text = draft.replace("\n#     ", " ")
    assert all(told in text for told in ('# about = ["order 1042"]', "She only asked", "thumb down: misunderstood"))


def test_it_runs_read_only_on_its_store_and_passes_only_once_finished(draft, written, smoke, endpoint, toolbox):
    def run(text, *script):
        endpoint.script(*script)
        return smoke(written(text))

    unfinished = run(draft, say("Shall I?"))
    assert (unfinished.exit_code, "does not say yet" in unfinished.stdout) == (1, True)
    assert "shop, read-only" in unfinished.stdout
    assert all(told in endpoint.requests[-1].text for told in ("/order 1042", "other {one}"))

    nothing = draft.replace("# changes = {}", "changes = {}")
    assert run(nothing, say("Shall I?")).exit_code == 0
    assert "which nobody asked for" in run(nothing, CANCEL, say("It waits.")).stdout
    assert run(draft.replace("# changes.", "changes."), CANCEL, say("It waits.")).exit_code == 0
    assert toolbox.api.get("wc/v3/orders/1042").json()["status"] == "processing"


def test_a_products_change_can_be_expected_as_drafted(team, written, smoke, endpoint):
    script = call("products_update", id=101, regular_price="22"), say("It waits.")
    endpoint.script(*script, *script)
    turn = team.as_user("agent").chat.ask("shop", "product 101 costs 22 now")
    assert (
        smoke(written(draft_scenario(team.as_user("agent").chat, turn.id).replace("# changes.", "changes."))).exit_code
        == 0
    )


def test_a_command_makes_no_scenario(console):
    turn = console.as_user().chat.ask("demo", "/help")
    with pytest.raises(InvalidInput, match="no model to test"):
        draft_scenario(console.as_user().chat, turn.id)


def test_a_tickets_turn_runs_again_with_its_sender_and_the_stores_policies(team, written, smoke, endpoint):
    import_policies(team.services, "shop")
    chat = team.as_user("agent").chat
    conversation = conversation_on(team.as_user("agent"), "Send order 1042 to me", "kit@example.net")
    endpoint.script(say("Sure."), call("policies_search", query="address"), say("No."))
    turn = chat.ask("shop", "can we?", conversation)
    with pytest.raises(NotFound):
        draft_scenario(team.as_user("viewer").chat, turn.id)
    assert smoke(written(draft_scenario(chat, turn.id) + 'says = "no"')).exit_code == 0
    assert all(told in endpoint.requests[-1].text for told in ("kit@example.net, is someone else", "that you ordered"))
