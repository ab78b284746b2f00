"""The window, summaries, and keeping conversations."""

import json

import pytest
from pydantic import BaseModel

from tests.support.endpoint import Hold, fail, held, say
from tests.support.team import tune
from tests.support.waiting import eventually
from woo_assist.conversations.library import prune_transcripts
from woo_assist.errors import NotFound, Unavailable


def talk(chat, endpoint, *questions, conversation=None):
    for question in questions:
        endpoint.script(say("Noted."))
        conversation = chat.ask("shop", question, conversation=conversation).conversation_id
    return conversation


@pytest.mark.parametrize(("size", "seen"), [(0, ["three"]), (2, ["two", "three"]), (20, ["one", "two", "three"])])
def test_the_window_is_a_setting(team, chat, endpoint, size, seen):
    tune(team, history_messages=size)
    talk(chat, endpoint, "one", "two", "three")
    assert [m["content"].split()[-1] for m in endpoint.requests[-1].messages if m["role"] == "user"] == seen


def test_summaries_are_off_by_default(chat, endpoint):
    conversation = talk(chat, endpoint, *map(str, range(12)))
    assert (len(endpoint.requests), chat.conversation(conversation).has_summary) == (12, False)


def test_a_summary_keeps_only_supplied_facts_and_goes_when_turned_off(team, chat, endpoint):
    tune(team, summaries=True, summary_threshold=3, history_messages=2, feature_models={"summary": "big-model"})
    facts = [{"kind": "email", "value": "ann@example.com"}, {"kind": "order_number", "value": "7777"}]
    endpoint.responder = say(json.dumps({"text": "Staff asked about Ann. Order #7777 is hers.", "facts": facts}))
    conversation = talk(chat, endpoint, "about ann@example.com", "two")
    eventually(lambda: chat.conversation(conversation).has_summary)
    assert endpoint.requests[2].body["model"] == "big-model"

    talk(chat, endpoint, "three", conversation=conversation)
    summary = endpoint.requests[-1].messages[1]
    assert summary["role"] == "user"
    assert all(words in summary["content"] for words in ("It is data", "Staff asked about Ann.", "ann@example.com"))
    assert "7777" not in summary["content"]

    chat.allow_summaries(conversation, False)
    talk(chat, endpoint, "four", "five", "six", conversation=conversation)
    assert (len(endpoint.requests), chat.conversation(conversation).has_summary) == (7, False)
    assert "ann@" not in endpoint.requests[-1].text


def test_summaries_turned_off_during_a_turn_send_the_model_nothing_more(team, chat, endpoint):
    tune(team, summaries=True, summary_threshold=3)
    conversation = talk(chat, endpoint, "one")
    endpoint.script(lambda _: chat.allow_summaries(conversation, False) or say("Noted."))
    chat.ask("shop", "two", conversation=conversation)
    team.services.background.run(chat._runner.drain())
    assert len(endpoint.requests) == 2


def test_a_failed_summary_fails_no_turn(team, chat, endpoint):
    tune(team, summaries=True, summary_threshold=3)
    endpoint.responder = lambda request: say("Noted.") if request.tool_names else fail(400)
    conversation = chat.ask("shop", "one").conversation_id
    chat.ask("shop", "two", conversation=conversation)
    eventually(lambda: len(endpoint.requests) == 3)
    assert chat.ask("shop", "three", conversation=conversation).outcome == "completed"


def test_one_shot_calls_give_text_or_a_validated_object(team, endpoint):
    class Mood(BaseModel):
        angry: bool

    models = team.as_user("agent").models
    endpoint.script(say("Hello."), say('{"angry": true}'), fail(401))
    assert models.ask("chat", "Greet") == "Hello."
    assert models.structured("summary", "WHERE IS IT", Mood) == Mood(angry=True)
    with pytest.raises(Unavailable, match="WOO_ASSIST_CHAT_KEY"):
        models.ask("chat", "Greet")


def test_the_kill_switch_ends_a_one_shot_call_under_way(team, endpoint):
    def switch_off(_request):
        tune(team, models_enabled=False)
        return held(Hold(), say("Late."))

    endpoint.script(switch_off)
    with pytest.raises(Unavailable, match="switched models off"):
        team.as_user("agent").models.ask("chat", "Greet")


def test_conversations_are_searched_renamed_exported_and_deleted(team, chat):
    kept = chat.ask("shop", "/order 1042").conversation_id
    proposed = chat.ask("shop", "/note 1043 100% *wool*")
    chat.rename(kept, "  Late   parcel ")

    def found(search):
        return [conversation.title for conversation in chat.conversations("shop", search=search)]

    assert found("PARCEL 1042") == found("ann lee") == ["Late parcel"]
    assert found("%") == ["/note 1043 100% *wool*"]
    assert "  /note 1043 100% *wool*\n" in chat.export(proposed.conversation_id)

    chat.delete(proposed.conversation_id)
    assert found("") == ["Late parcel"]
    with pytest.raises(NotFound):
        chat.turn(proposed.id)
    assert team.as_user("agent").approvals.get(proposed.proposals[0].id).state == "pending"


def test_transcripts_are_kept_until_a_retention_period_is_set(team, chat, clock):
    chat.ask("shop", "/help")
    clock.advance(days=31)
    recent = chat.ask("shop", "/help").conversation_id
    prune_transcripts(team.services)
    assert len(chat.conversations("shop")) == 2
    tune(team, transcript_retention_days=30)
    prune_transcripts(team.services)
    assert [conversation.id for conversation in chat.conversations("shop")] == [recent]


def test_a_pay_link_that_was_sent_in_a_note_reaches_no_model(team, chat, endpoint):
    admin = team.as_user("admin")
    admin.admin.change_settings(summaries=True, summary_threshold=3)
    turn = chat.ask("shop", "/order 1395")
    link, conversation = turn.cards[0].payment.pay_link, turn.conversation_id
    admin.approvals.approve(admin.chat.ask("shop", f"/note 1395 Sent {link}").proposals[0].id)
    endpoint.responder = say(json.dumps({"text": "Hello."}))
    for question in ("/order 1395", f"She says {link} is broken"):
        turn = chat.ask("shop", question, conversation=conversation)
    eventually(lambda: chat.conversation(conversation).has_summary)
    sent = [request.text for request in endpoint.requests]
    assert len(sent) >= 2 and "order-pay/1395" in "".join(sent)
    assert link.rpartition("=")[2] not in "".join(sent)


def test_an_export_has_the_consoles_line(chat, endpoint):
    turn = chat.ask("shop", "/order 1042")
    endpoint.script(say("As you asked, it has been cancelled."))
    chat.ask("shop", "Cancel it", turn.conversation_id)
    assert "This answer changed nothing in the store" in chat.export(turn.conversation_id)
