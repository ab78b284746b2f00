"""A database that is locked, full or broken gets a quick answer that names the cause, and reading goes on."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from sqlalchemy import event, text
from starlette.applications import Starlette
from starlette.testclient import TestClient
from typer.testing import CliRunner

from tests.support.approvals import propose
from tests.support.pages import open_page
from tests.support.plugins import TOKEN, Helpdesk
from tests.support.screen import words
from tests.support.team import POSTGRES, tune, variables_of
from tests.support.trouble import elsewhere, full, locked
from tests.support.waiting import ended, eventually
from woo_assist.approvals import apply
from woo_assist.cli.main import app
from woo_assist.console import Console
from woo_assist.conversations import turn as turns
from woo_assist.db import engine
from woo_assist.db.tables.conversations import TurnRow
from woo_assist.errors import DatabaseDown, DatabaseFault, DatabaseLocked, DiskFull
from woo_assist.shop.plan import Call
from woo_assist.web import routes

LOCKED, FULL, SENT = "database is locked by", "database is full", "may have been sent to the store"
on_postgres = pytest.mark.skipif(not POSTGRES, reason="Only PostgreSQL locks single rows.")
on_sqlite = pytest.mark.skipif(bool(POSTGRES), reason="Only SQLite has one lock for all.")


@pytest.fixture(autouse=True)
def impatience(monkeypatch):
    for name in ("db.engine.BRIEF_SECONDS", "console.BRIEF_SECONDS", "web.routes.BRIEF_SECONDS"):
        monkeypatch.setattr(f"woo_assist.{name}", 0.02)
    monkeypatch.setattr(engine, "LOCK_SECONDS", 0.2)
    monkeypatch.setattr(routes, "READY_SECONDS", 0.15)
    monkeypatch.setattr(turns, "SAVE_AGAIN_SECONDS", 0.02)
    monkeypatch.setattr(apply, "SAVE_AGAIN_SECONDS", 0.02)


@pytest.fixture
def agent(team):
    return team.as_user("agent")


@pytest.fixture
def change(agent, office):
    return propose(agent.approvals, "orders_update", order=office.order(), status="on-hold")


def readiness(console):
    answer = TestClient(Starlette(routes=routes.routes(lambda: console))).get("/readyz")
    return answer.status_code, answer.json()["status"]


def command(environment, arguments):
    result = CliRunner().invoke(app, f"{arguments} --json", env=variables_of(environment))
    return result.exit_code, json.loads(result.stdout)


@contextmanager
def locked_from_the_send(console, host):
    """The lock is taken while the store has a write, and held to the end of the block."""
    gate, over = host.on("WRITE").once().hold_after(), threading.Event()

    def lock():
        gate.wait()
        with locked(console):
            gate.release()
            over.wait()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(lock)
        try:
            yield
        finally:
            over.set()


def test_reading_goes_on_under_a_lock_with_all_that_it_would_save_in_passing(team, agent, change, environment, clock):
    asked = agent.chat.ask("shop", "/help")
    clock.advance(hours=1)
    with locked(team):
        assert [each.state for each in agent.approvals.list().proposals] == ["expired"]
        assert [each.id for each in agent.chat.conversations("shop", search="refunds")] == [asked.conversation_id]
        assert agent.attention.read_now("shop").items
        for name in ("approvals", "attention"):
            assert not open_page(team, name, "agent").error
        with Console(environment=environment, clock=clock) as second:
            second.recover()
        status, listed = command(environment, "proposals list --as agent")
        assert (status, [each["id"] for each in listed]) == (0, [change.id])


def test_tools_are_listed_and_a_store_is_checked_under_a_lock(team, environment, host):
    def run(*arguments):
        result = CliRunner().invoke(app, [*arguments, "--json"], env=variables_of(environment))
        assert LOCKED in result.stderr
        return result.exit_code, json.loads(result.stdout)

    with locked(team):
        status, tools = run("tools", "list", "--store", "shop")
        assert status == 0 and "orders_update" in [tool["name"] for tool in tools]
        status, store = run("store", "check", "shop")
        assert (status, store["usable"]) == (0, True)
        host.on("GET").maintenance()
        status, store = run("store", "check", "shop")
        assert (status, store["usable"], bool(store["problem"])) == (1, False, True)
    assert team.as_user("admin").stores.why_ineligible("shop") is None


def test_a_write_is_refused_with_the_cause_and_logged(team, agent, change, environment, office, caplog):
    with locked(team):
        with pytest.raises(DatabaseLocked, match=LOCKED):
            agent.chat.ask("shop", "/help")
        assert "A write was not saved. The console's database is locked" in caplog.text
        for arguments in ("ask /help --store shop", f"proposals approve {change.id}"):
            status, answer = command(environment, f"{arguments} --as agent")
            assert status == 1 and LOCKED in answer["error"] and SENT not in answer["error"]
        status, cause = readiness(team)
        assert status == 503 and LOCKED in cause
        assert POSTGRES or all(LOCKED in reading.problem for reading in agent.attention.list().readings)
    assert not office.console_writes
    assert readiness(team) == (200, "ready")


@on_sqlite
def test_writers_that_queue_do_not_each_wait_out_the_lock(console, monkeypatch):
    db, waits, began = console.services.db, [], engine.monotonic()
    monkeypatch.setattr(engine, "monotonic", lambda: began + sum(waits))

    @event.listens_for(db.engine, "before_cursor_execute")
    def note_wait(connection, cursor, statement, *_):
        if statement == "BEGIN IMMEDIATE":
            waits.append(cursor.execute("PRAGMA busy_timeout").fetchone()[0] / 1000)

    with locked(console), ThreadPoolExecutor(10) as pool:
        refusals = [pool.submit(tune, console, history_messages=1) for _ in range(10)]
    assert {type(each.exception()) for each in refusals} == {DatabaseLocked}
    assert len(waits) == 10 and sum(waits) < 2 * engine.LOCK_SECONDS


@on_sqlite
def test_a_lock_that_was_met_long_ago_does_not_shorten_the_wait_for_the_next(console, monkeypatch):
    db, now = console.services.db, [engine.monotonic()]
    monkeypatch.setattr(engine, "monotonic", lambda: now[0])
    for _ in range(2):
        with locked(console), db.if_possible():
            tune(console, history_messages=1)
        assert db.trouble is None
        now[0] += 3600


@on_sqlite
def test_a_long_queue_that_moves_refuses_nobody_and_one_that_stands_still_does(console, monkeypatch):
    db, now = console.services.db, [engine.monotonic()]
    monkeypatch.setattr(engine, "monotonic", lambda: now[0])

    class Queue:
        """Each wait runs out, and meanwhile as many writes as `moving` get through."""

        moving = 3

        def acquire(self, timeout):
            now[0] += timeout
            self.moving -= 1
            if self.moving >= 0:
                db._saved_at = now[0]
            return self.moving == 0

        def release(self):
            pass

    monkeypatch.setattr(db, "_writers", Queue())
    tune(console, history_messages=1)
    with pytest.raises(DatabaseLocked, match="other work of the console"):
        tune(console, history_messages=2)


def test_decisions_after_a_refused_one_are_not_tried(team, agent, office):
    ids = [propose(agent.approvals, "orders_update", order=each, status="on-hold").id for each in office.orders(2)]
    with locked(team):
        first, second = agent.approvals.approve_many(ids)
    assert LOCKED in first.refusal and second.refusal.endswith("This one was not tried.")


def test_a_write_that_was_sent_is_said_to_be_and_its_result_is_saved_later(team, agent, change, host, office):
    with locked_from_the_send(team, host):
        with pytest.raises(DatabaseDown, match=f"{LOCKED}.*{SENT}"):
            agent.approvals.approve(change.id)
        if not POSTGRES:
            shown = words(open_page(team, "approvals", "agent"))
            assert SENT in shown and LOCKED in shown
    eventually(lambda: agent.approvals.get(change.id).state == "applied")
    assert (agent.approvals.get(change.id).detail, len(office.console_writes)) == ("", 1)


def test_the_command_line_says_so_too(team, change, host, environment):
    with locked_from_the_send(team, host):
        status, answer = command(environment, f"proposals approve {change.id} --as agent")
    assert (status, answer["state"], SENT in answer["error"]) == (1, "applying", True)


@pytest.mark.parametrize("together", [False, True])
def test_a_change_that_was_applied_is_not_called_unsent_because_the_next_one_is(
    team, agent, office, monkeypatch, together
):
    actions, conversation = agent.approvals, agent.chat.ask("shop", "/help").conversation_id
    calls = [Call(tool="order_notes_add", arguments={"order": "1042", "note": note}) for note in ("One", "Two")]
    first, second = (actions.propose("shop", call, words="", conversation_id=conversation).id for call in calls)
    held = apply.Lease.held

    def locked_for_the_second(lease, **how):
        if lease._proposal_id == second:
            raise DatabaseLocked
        return held(lease, **how)

    monkeypatch.setattr(apply.Lease, "held", locked_for_the_second)
    if together:
        applied, stuck = actions.approve_together([first, second])
        assert (applied.proposal.state, applied.refusal) == ("applied", None)
        assert LOCKED in stuck.refusal and "Nothing was sent" in stuck.refusal
    else:
        actions.approve_together([second])
        assert actions.approve(first).state == "applied"
    assert (actions.get(second).state, len(office.console_writes)) == ("applying", 1)


def test_a_turns_last_save_is_tried_until_it_works(team, agent, host, monkeypatch, caplog):
    monkeypatch.setattr(turns, "SAVE_PATIENCE_SECONDS", 0)
    gate = host.on("GET").once().hold_before()
    turn = agent.chat.send("shop", "/orders")
    gate.wait()

    def complaint():
        try:
            agent.chat.turn(turn.id)
        except DatabaseDown as trouble:
            return str(trouble)

    with locked(team):
        gate.release()
        assert "The answer is not saved yet" in eventually(complaint)
    eventually(lambda: not complaint())
    done = ended(agent.chat, turn)
    assert (done.outcome, bool(done.cards)) == ("completed", True)
    assert "A write was not saved" in caplog.text


def test_a_full_disk_is_named_and_is_not_ready_until_there_is_room(console, caplog):
    user = console.as_user()
    with full(console):
        with pytest.raises(DiskFull, match=FULL):
            tune(console, extra_fields={"long": "x" * 200_000})
        tune(console, history_messages=1)
        status, cause = readiness(console)
        assert status == 503 and FULL in cause and FULL in user.banner.read().switches.cannot_save
    console.services.db.recheck()
    assert (user.banner.read().switches.cannot_save, readiness(console)[0]) == (None, 200)
    assert [text for text in caplog.messages if not text.startswith("A write")] == [
        "Nothing can be saved. The disk of the console's database is full.",
        "The database saves again",
    ]


def test_any_other_failure_is_the_consoles_own_error_and_logged(console, caplog):
    with console.services.db.write() as session:
        session.exec(text("ALTER TABLE turn RENAME TO gone"))
    with pytest.raises(DatabaseFault, match="database failed"):
        console.as_user().chat.turn("any")
    assert "database failed" in caplog.text


@on_postgres
def test_writers_stuck_on_a_row_hold_up_neither_reads_nor_leases(team, agent, host, clock, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_SECONDS", 60)
    monkeypatch.setattr(engine, "QUEUE_SECONDS", 60)
    gate = host.on("GET").hold_before()
    stuck, free = (agent.chat.send("shop", "/orders") for _ in range(2))

    def lease():
        with team.services.db.read() as session:
            return session.get_one(TurnRow, free.id).lease_until

    def write():
        with team.services.db.write() as session:
            session.get_one(TurnRow, stuck.id, with_for_update=True)

    def waiting():
        with team.services.db.read() as session:
            asked = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = :name"
            return session.exec(text(asked), params={"name": team.services.db.engine.url.database}).scalar()

    before = lease()
    with ThreadPoolExecutor(30) as pool, elsewhere(team) as other:
        other.execute(text("SELECT 1 FROM turn WHERE id = :id FOR UPDATE"), {"id": stuck.id})
        writes = [pool.submit(write) for _ in range(30)]
        eventually(lambda: waiting() >= 12)
        clock.advance(seconds=10)
        eventually(lambda: lease() > before)
        assert not any(each.done() for each in writes)
    gate.release()


@on_postgres
def test_adding_a_server_waits_for_a_rotation_without_a_deadlock(team, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_SECONDS", 60)
    monkeypatch.setattr(engine, "QUEUE_SECONDS", 60)
    blocked = text("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
    with Helpdesk() as server, ThreadPoolExecutor(1) as pool:
        with elsewhere(team) as rotation:
            rotation.execute(text("SELECT 1 FROM setting WHERE name = 'secret_key_check' FOR UPDATE"))
            adding = pool.submit(team.as_user("admin").tools.add_server, ["shop"], "helpdesk", server.url, TOKEN)
            eventually(lambda: rotation.execute(blocked).first())
            rotation.execute(text("SELECT 1 FROM store FOR UPDATE NOWAIT"))
        assert adding.result()
