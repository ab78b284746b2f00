"""Turns on the production wiring: stored as they go, stopped, recovered."""

import pytest

from tests.support.endpoint import Hold, call, calls, fail, held, say
from tests.support.forks import Fork
from tests.support.team import add_account, add_store, tune, variables_of
from tests.support.waiting import ended, eventually
from woo_assist.agent.prompt import fixed_prompt
from woo_assist.console import Console
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, Unavailable
from woo_assist.values import Reference

SHOW_1042 = call("show_cards", references=[{"family": "order", "id": "1042"}])


def test_a_model_looks_up_an_order_and_shows_its_card(chat, endpoint):
    endpoint.script(call("orders_get", order="#1042"), SHOW_1042, SHOW_1042, say("Order #1042 is being prepared."))
    turn = chat.ask("shop", "Where is 1042?").as_json()
    assert (turn["outcome"], turn["text"]) == ("completed", "Order #1042 is being prepared.")
    assert turn["tool_calls"][0] == {"name": "orders_get", "arguments": {"order": "#1042"}, "status": "success"}
    assert [(card["family"], card["id"]) for card in turn["cards"]] == [("order", "1042")]
    assert "/wp-admin/" not in endpoint.requests[-1].text


def test_a_command_never_calls_the_model(chat, endpoint):
    turn = chat.ask("shop", "/order 1042")
    assert (turn.model, [card.id for card in turn.cards], endpoint.requests) == (None, ["1042"], [])


def test_the_prompt_and_catalog_are_the_same_for_every_store_and_the_briefing_is_not(team, shop, endpoint, clock):
    add_store(team, "other", shop, instructions="Returns are free for 30 days.")
    endpoint.script(say("Hello."), say("Hello."))
    team.as_user("agent").chat.ask("shop", "hi")
    team.as_user("approver").chat.ask("other", "hi")
    first, second = endpoint.requests
    assert first.messages[0] == second.messages[0] == {"role": "system", "content": fixed_prompt()}
    assert first.body["tools"] == second.body["tools"]
    today = clock().astimezone(team.as_user("agent").stores.get("shop").zone)
    assert f"{today:%A, %Y-%m-%d}" in first.messages[1]["content"]
    assert "Staff member: approver" in second.text
    assert "Returns are free" in second.text
    assert "Returns are free" not in first.text


def test_only_tools_that_the_user_may_use_are_offered(team, shop, endpoint):
    add_store(team, "read-only", shop, can_write=False)
    tune(team, write_rules={"products_update": "off"})
    endpoint.script(*[say("Hello.")] * 3)
    for user, store in [("viewer", "shop"), ("admin", "read-only"), ("agent", "shop")]:
        team.as_user(user).chat.ask(store, "hi")
    viewer, read_only, agent = (set(request.tool_names) for request in endpoint.requests)
    assert viewer == read_only
    assert "orders_get" in viewer
    assert {"orders_update", "order_notes_add"} <= agent - viewer
    assert "products_update" not in agent
    assert "viewer role" in team.as_user("viewer").chat.ask("shop", "/status 1042 completed").text


def test_a_turn_is_stored_as_it_goes_and_holds_its_conversation(chat, endpoint):
    hold = Hold()
    endpoint.script(call("orders_get", order="1042"), say("It is paid. It ", hold, "ships soon."))
    turn = chat.send("shop", "Where is 1042?")
    so_far = eventually(lambda: (now := chat.turn(turn.id)).text and now)
    assert (so_far.outcome, so_far.text, so_far.steps[0].status) == (None, "It is paid.", "success")
    with pytest.raises(Conflict, match="still answering"):
        chat.send("shop", "/help", conversation=turn.conversation_id)
    hold.release()
    assert ended(chat, turn).text == "It is paid. It ships soon."


@pytest.mark.parametrize("cause", ["stop", "stop from another process", "kill switch", "grant revoked"])
def test_a_running_turn_stops_and_the_conversation_goes_on(team, chat, endpoint, environment, cause):
    hold = Hold()
    endpoint.script(held(hold, say("Late.")))
    turn = chat.send("shop", "hi")
    hold.wait_until_reached()
    if cause == "stop":
        chat.stop(turn.id)
    elif cause == "stop from another process":
        with Console(environment=environment) as other:
            other.as_user("agent").chat.stop(turn.id)
    elif cause == "kill switch":
        tune(team, models_enabled=False)
    else:
        add_account(team, "agent", "agent", stores=[])
    assert ended(team.as_user("admin").chat, turn).outcome == "stopped"
    add_account(team, "agent", "agent")
    assert chat.ask("shop", "/order 1042", conversation=turn.conversation_id).outcome == "completed"


def test_a_dead_process_s_turn_is_interrupted_once_its_lease_runs_out(team, chat, endpoint, environment, clock):
    hold = Hold()
    endpoint.script(held(hold, say("Late.")))
    program = "from woo_assist import Console\nwith Console() as c: c.as_user('agent').chat.ask('shop', 'hi')"
    with Fork("-c", program, env=variables_of(environment)):
        hold.wait_until_reached()
    (conversation,) = chat.conversations("shop")
    team.recover()
    assert chat.turns(conversation.id)[0].outcome is None
    clock.advance(minutes=1)
    assert chat.ask("shop", "/help", conversation=conversation.id).outcome == "completed"
    assert [turn.outcome for turn in chat.turns(conversation.id)] == ["interrupted", "completed"]


def test_a_model_that_is_down_fails_the_turn_and_not_the_conversation(team, chat, endpoint):
    endpoint.script(fail(401), fail(401), say("Hello."))
    assert "WOO_ASSIST_CHAT_KEY" in team.as_user("admin").chat.ask("shop", "hi").text
    failed = chat.ask("shop", "hi")
    assert (failed.outcome, failed.error_kind) == ("failed", "auth")
    assert failed.text.endswith(". An admin can look into it.") and "WOO_ASSIST" not in failed.text
    assert chat.ask("shop", "again", conversation=failed.conversation_id).text == "Hello."


def test_with_models_switched_off_plain_wording_runs_a_command(team, chat):
    tune(team, models_enabled=False)
    turn = chat.ask("shop", "where is #1042")
    assert (turn.model, len(turn.cards)) == (None, 1)
    assert "/order 1042" in turn.text
    assert "switched models off" in chat.ask("shop", "write me a poem").text
    with pytest.raises(Unavailable, match="switched models off"):
        team.as_user("agent").models.ask("draft_reply", "Where is it?")


@pytest.mark.parametrize(
    ("text", "cause"), [("x" * 20_001, "limit is 20,000"), (" \n", "empty")], ids=["long", "empty"]
)
def test_an_unusable_message_is_refused_by_name(chat, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        chat.send("shop", text)
    assert chat.conversations("shop") == []


def test_turns_a_minute_are_limited_for_each_user(team, chat, clock):
    tune(team, turns_per_minute=2)
    chat.ask("shop", "/help"), chat.ask("shop", "/help")
    with pytest.raises(Conflict, match="2 messages in a minute"):
        chat.ask("shop", "/help")
    assert team.as_user("viewer").chat.ask("shop", "/help").outcome == "completed"
    clock.advance(seconds=61)
    assert chat.ask("shop", "/help").outcome == "completed"


def test_a_conversation_is_its_owner_s_and_stays_on_its_store(team, chat):
    turn = chat.ask("shop", "/order 1042")
    with pytest.raises(NotFound):
        add_account(team, "colleague", "agent").chat.turns(turn.conversation_id)
    with pytest.raises(NotFound):
        add_account(team, "elsewhere", "approver", stores=["demo"]).chat.turn(turn.id)
    approver = team.as_user("approver").chat
    assert approver.turn(turn.id).question == "/order 1042"
    with pytest.raises(NotAllowed):
        approver.ask("shop", "/help", conversation=turn.conversation_id)
    with pytest.raises(InvalidInput, match="about the store shop"):
        chat.ask("demo", "/help", conversation=turn.conversation_id)


def test_a_write_needs_a_target_that_staff_named_or_a_tool_returned(chat, endpoint):
    complete = call("orders_update", order="1042", status="completed")
    endpoint.script(complete, say("Which?"), call("orders_list", email="ann@example.com"), say("Found."))
    invented = chat.ask("shop", "Complete her order")
    assert (invented.proposals, invented.steps[0].status) == ([], "failure")
    chat.ask("shop", "ann@example.com", conversation=invented.conversation_id)
    endpoint.script(complete, say("Proposed."))
    assert len(chat.ask("shop", "yes, that one", conversation=invented.conversation_id).proposals) == 1


def test_the_console_s_line_corrects_a_claim_and_the_words_stay_whole(team, chat, endpoint):
    claim = say("I have marked order #1042 as completed.")
    endpoint.script(call("orders_update", order="1042", status="completed"), claim, claim, say("Welcome."))
    turn = chat.ask("shop", "Complete 1042")
    assert turn.text == "I have marked order #1042 as completed."
    assert "changed nothing in the store yet" in turn.store_state
    team.as_user("agent").approvals.approve(turn.proposals[0].id)
    assert "I have marked" in chat.ask("shop", "Is it done?", conversation=turn.conversation_id).text
    chat.ask("shop", "thanks", conversation=turn.conversation_id)
    assert endpoint.requests[-1].text.count("and applied.") == 1


def test_the_model_hears_that_a_proposal_expired(chat, endpoint, clock):
    turn = chat.ask("shop", "/status 1042 completed")
    clock.advance(minutes=31)
    endpoint.script(say("No."))
    chat.ask("shop", "Did it go through?", conversation=turn.conversation_id)
    news = endpoint.requests[0].messages[-1]["content"]
    assert "expired" in news
    assert "rejected" not in news


def test_show_adds_a_card_once_and_brings_it_up_to_date(team, chat, endpoint):
    endpoint.script(call("orders_get", order="1042"), say("It is paid."))
    turn = chat.ask("shop", "Where is 1042?")
    chat.show(turn.id, turn.steps[0].references)
    (before,) = chat.turn(turn.id).cards
    team.as_user("agent").approvals.approve(chat.ask("shop", "/status 1042 completed").proposals[0].id)
    chat.show(turn.id, [Reference("order", "1042")])
    (after,) = chat.turn(turn.id).cards
    assert (before.status.value, after.status.value) == ("processing", "completed")


def test_a_turn_whose_prompt_was_cut_fails_and_none_of_its_calls_run(chat, endpoint):
    cut = {"prompt_tokens": 512, "completion_tokens": 2}
    endpoint.responder = calls(
        call("orders_update", order="1042", status="completed"), text="It is now 100% complete. So", usage=cut
    )
    first = chat.ask("shop", "Complete 1042")
    for turn in first, chat.ask("shop", "Complete 1042", conversation=first.conversation_id):
        assert (turn.outcome, turn.error_kind, turn.prompt_cut) == ("failed", "context_overflow", True)
        assert (turn.steps, turn.text.startswith("It is now"), "is unreliable" in turn.text) == ([], True, True)
    assert "It is now" not in endpoint.requests[-1].text


def test_a_check_of_a_model_is_as_long_as_a_turn_about_an_order(team, endpoint):
    admin = team.as_user("admin")
    endpoint.script(*[call("orders_get", order="1042"), say("It is paid.")] * 2)
    admin.chat.ask("shop", "Where is 1042?")
    admin.models.check("default-model")
    assert len(endpoint.requests[3].raw) >= len(endpoint.requests[1].raw)


def test_a_store_s_model_answers_though_unlisted_until_the_endpoint_refuses_its_name(team, chat, endpoint):
    team.as_user("admin").stores.set_options("shop", preferred_model="our-deployment")
    endpoint.script(say("Hello."), fail(404, {"error": {"code": "model_not_found"}}), say("Hello."))
    assert [chat.ask("shop", "hi").model for _ in range(2)] == ["our-deployment", "default-model"]
    assert [request.body["model"] for request in endpoint.requests] == [*["our-deployment"] * 2, "default-model"]


def test_a_check_of_a_model_sends_what_a_turn_sends(team, endpoint):
    admin = team.as_user("admin")
    endpoint.responder = say("Hello.")
    admin.chat.ask("shop", "hi")
    admin.models.check("default-model")
    turn, check = endpoint.requests
    assert check.body | {"messages": check.messages[:-1]} == turn.body | {"messages": turn.messages[:-1]}
    assert check.messages[-1]["content"].startswith("[Console] Store:")


def test_the_environment_names_the_protocol_in_any_case(environment, endpoint):
    endpoint.script(say("Hello."))
    with Console(
        environment=type(environment)(_env_file=None, **environment.model_dump() | {"chat_api": " Messages"})
    ) as console:
        assert console.as_user().chat.ask("demo", "hi").text == "Hello."
    assert endpoint.requests[0].path == "/v1/messages"


def test_the_briefing_goes_with_the_newest_question_which_a_server_cuts_last(chat, endpoint):
    first = chat.ask("shop", "/order 1042")
    endpoint.script(say("Hello."))
    chat.ask("shop", "And now?", conversation=first.conversation_id)
    last = endpoint.requests[0].messages[-1]["content"]
    assert last.startswith("[Console] Store:")
    assert last.endswith("\n\n[Staff] And now?")


def test_starters_name_real_orders_and_only_the_demo_has_a_write(team, chat):
    tune(team, models_enabled=False)
    turns = [chat.ask("demo", starter.message) for starter in chat.starters("demo")]
    assert all(step.status == "success" for turn in turns for step in turn.steps)
    assert [len(turn.proposals) for turn in turns] == [0, 0, 0, 0, 1]
    assert not any(starter.writes for starter in team.as_user("viewer").chat.starters("demo") + chat.starters("shop"))


def test_extra_headers_are_stored_encrypted_and_sent_as_typed(team, chat, endpoint):
    admin = team.as_user("admin").admin
    admin.change_settings(extra_headers={"api-key": "open-sesame"})
    admin.change_settings(extra_headers=admin.settings().extra_headers | {"x-title": "Woo"})
    endpoint.script(say("Hello."))
    chat.ask("shop", "hi")
    assert [endpoint.requests[0].headers[name] for name in ("api-key", "x-title")] == ["open-sesame", "Woo"]
    assert "sesame" not in admin.settings().model_dump_json()


@pytest.mark.parametrize("order", ['"\\ud800"', "[" * 300 + "]" * 300], ids=["half a pair", "deep"])
def test_arguments_that_could_not_be_stored_fail_only_their_step(chat, endpoint, order):
    endpoint.script(calls(("orders_get", f'{{"order": {order}}}')), say("Sorry."))
    turn = chat.ask("shop", "Where is it?")
    assert (turn.outcome, turn.steps[0].status, turn.steps[0].arguments) == ("completed", "failure", {})


def test_a_nul_from_the_endpoint_does_not_cost_the_turn_its_outcome(chat, endpoint):
    endpoint.script(fail(400, {"error": {"message": "No\0 way"}}))
    turn = chat.ask("shop", "hi")
    assert turn.outcome == "failed" and "No way" in turn.text
