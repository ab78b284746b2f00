"""Telemetry as real turns leave it."""

import hashlib
import json
from zoneinfo import ZoneInfo

import httpx
import pytest
from sqlalchemy import select

from tests.support.endpoint import ScriptedEndpoint, call, calls, fail, say
from tests.support.team import add_account, add_store
from woo_assist.console import Console
from woo_assist.conversations.pinned import pinned_content
from woo_assist.telemetry.events import Rating
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import EVENTS, TURNS, Selection
from woo_assist.telemetry.turn_list import Focus
from woo_assist.values import compact_json

MARK = "zq9marked"


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted


@pytest.fixture
def console(environment, endpoint, shop):
    with Console(
        environment=environment.model_copy(update={"chat_url": endpoint.url, "chat_model": "test-model"})
    ) as it:
        add_store(it, "shop", shop)
        yield it


@pytest.fixture
def staff(console):
    return add_account(console, "agent", "agent")


@pytest.fixture
def week(clock):
    return Selection(Period.ending_today(7, ZoneInfo("UTC"), clock()))


def test_no_text_argument_tool_name_or_store_data_is_kept(console, staff, endpoint, shop, week):
    with httpx.Client(
        base_url=f"{shop.url}/wp-json/wc/v3", auth=(shop.key, shop.secret), trust_env=False, timeout=60
    ) as store:
        order = store.get("/orders").json()[0]
        planted = {"billing": {"first_name": MARK, "email": f"{MARK}@example.com"}, "customer_note": MARK}
        store.put(f"/orders/{order['id']}", json=planted).raise_for_status()
    endpoint.script(
        calls(
            call("orders_get", order=order["number"]),
            call("orders_list", search=MARK),
            call(f"{MARK}_tool", anything=MARK),
            ("products_get", f'{{"{MARK}'),
        ),
        call("show_cards", references=[{"family": "order", "id": order["number"]}]),
        call("order_notes_add", order=order["number"], note=f"About {MARK}"),
        say(f"It is for {MARK}."),
        fail(400, {"error": {"message": f"No {MARK} here"}}),
    )
    turn = staff.chat.ask("shop", f"Note on order {order['number']} that it is for {MARK}")
    staff.chat.rate(turn.id, Rating.WRONG_RECORD)
    staff.chat.note_card_opened(turn.id, "order")
    staff.chat.ask("shop", f"And {MARK}?")
    staff.chat.ask("shop", f"/orders {MARK}@example.com")
    with console.services.db.read() as session:
        events, turns = (session.connection().execute(select(table)).all() for table in (EVENTS, TURNS))
    staff.approvals.reject(next(event.proposal_id for event in events if event.proposal_id), f"Not {MARK}")
    exported = staff.telemetry.turns_csv(week) + staff.telemetry.events_csv(week)

    assert any(MARK in message["content"] for message in endpoint.requests[1].messages if message["role"] == "tool")
    assert [each.outcome for each in turns] == ["completed", "failed", "completed"]
    kinds = "conversation_started model_call card_shown card_opened guard proposal_made proposal_decided feedback"
    assert all(f'"{word}"' in exported for word in (*kinds.split(), "unknown", "orders_get"))
    assert MARK not in (repr(events) + repr(turns) + exported).lower()
    assert all(event.prompt_version and event.catalog_version and event.stack for event in events)


def test_a_failure_to_record_never_fails_a_turn(console, staff, endpoint, caplog):
    EVENTS.drop(console.services.db.engine)
    endpoint.script(say("Hello."))
    turn = staff.chat.ask("shop", "Hi")
    staff.chat.rate(turn.id, Rating.HELPFUL)
    assert turn.outcome == "completed"
    assert "Telemetry could not be recorded" in caplog.text


def test_a_turn_is_recorded_with_its_usage_and_its_times(staff, endpoint, week):
    endpoint.script(calls(call("orders_list"), usage={"prompt_tokens": 9000, "completion_tokens": 7}))
    endpoint.script(say("Here they are.", usage={"prompt_tokens": 9500, "completion_tokens": 3}))
    staff.chat.ask("shop", "Recent orders, please")
    [turn] = staff.telemetry.turns(week, Focus()).turns
    assert (turn.store, turn.model, turn.tokens.known, turn.tool_calls) == ("shop", "test-model", 18_510, 1)
    assert 0 < turn.model_ms + turn.store_ms <= turn.total_ms >= turn.first_text_ms


def test_the_pins_hash_what_is_sent(staff, endpoint):
    endpoint.script(say("Hello."))
    staff.chat.ask("shop", "Hi")
    [request], content = endpoint.requests, pinned_content()
    sent = compact_json(json.loads(request.raw)["tools"])
    assert hashlib.sha256(sent.encode()).hexdigest() == content.sha256("catalog")
    assert request.messages[0]["content"].startswith(content.prompt)
