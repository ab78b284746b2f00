"""Erasing a customer: who they are taken to be, what is left, and what stops it."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from sqlalchemy import text
from sqlmodel import select
from typer.testing import CliRunner

from tests.support.approvals import change_store, propose
from tests.support.endpoint import Hold, call, calls, held, say
from tests.support.erasing import ANN, anonymise, applied, dump, talk, traces, traces_in_home
from tests.support.pages import open_page
from tests.support.releases import FOLDER, SECRET_KEY, frozen_at
from tests.support.screen import press, words
from tests.support.team import make_environment, tune, variables_of
from tests.support.tickets import with_photo
from tests.support.waiting import ended, eventually
from woo_assist.access.audit_log import AuditFilter
from woo_assist.approvals.proposal import Action
from woo_assist.cli.main import app
from woo_assist.console import Console
from woo_assist.db.tables.buyers import BuyerRow
from woo_assist.erasing.actions import ErasureActions
from woo_assist.erasing.retention import apply_retention
from woo_assist.errors import Conflict, InvalidInput, NotAllowed
from woo_assist.tickets.wording import SavedReply


@pytest.mark.sqlite_is_enough
def test_the_stores_say_which_orders_are_theirs(team, erasure):
    note = applied(team, "order_notes_add", order="1397", note="Moving to 9 Birch Walk")
    with team.services.db.write() as session:
        session.execute(text("DELETE FROM buyer"))
    found = erasure.erase(" Dana <Dana.Whitfield@example.com> ")
    assert (found.details["Name"], "#1397 on shop" in found.details["Orders"]) == (["Dana Whitfield"], True)
    assert traces(team, "dana|whitfield|birch") == []
    admin = team.as_user("admin")
    left = admin.approvals.get(note.id)
    assert (left.state, left.plan.summary, left.actions) == ("applied", "Order notes: order #1397", {Action.SET_TICKET})
    [entry] = admin.admin.audit_page(AuditFilter(action="customer.erased")).entries
    assert (entry.actor, entry.subject, entry.detail) == ("admin", "a customer", "From 1 proposal.")


def test_the_index_finds_them_in_a_store_that_is_gone_or_has_erased_them(team, agent, erasure, office):
    applied(team, "order_notes_add", order="1017", note="Moving to 9 Birch Walk")
    [late] = (each for each in agent.attention.read_now("shop").items if each.item.number == "1042")
    agent.attention.put_off("shop", late.item, date.max, "Away at Sycamore Farm")
    others = {each.item.number for each in agent.attention.read_now("demo").items} - {"1042"}
    assert traces(team, "ann@") == []
    anonymise(office, "ann@example.com")
    agent.chat.ask("shop", "/order 1017")
    change_store(team, removed=True, enabled=False, credentials=None)

    found = erasure.erase("ann@example.com")
    assert (traces(team, ANN), found.leftovers) == ([], "")
    assert any("is removed and was not asked" in line for line in found.out_of_reach)
    assert {each.item.number for each in agent.attention.list("demo").items} == others != set()
    with team.services.db.read() as session:
        assert not {"order:1017", "order:1042"} & set(session.exec(select(BuyerRow.record)))


@pytest.mark.sqlite_is_enough
def test_a_store_that_does_not_answer_is_named(team, agent, erasure, host):
    host.on("GET").reply(500)
    found = erasure.find("ann@example.com")
    assert found.nothing_found == "Nothing was found under ann@example.com itself."
    host.clear()
    talk(agent, "/order 1042")
    host.on("GET").reply(500)
    erased = erasure.erase("ann@example.com")
    assert ("(shop) could not be asked" in erased.leftovers, traces(team, ANN)) == (True, [])


@pytest.mark.sqlite_is_enough
def test_what_was_erased_still_draws_and_never_reaches_the_store(team, agent, erasure):
    turns = talk(agent, "/find ann@example.com", "/order 1042", "/note 1042 Hello", "/order 1043")
    moved = applied(team, "orders_update", order="1042", shipping={"address_1": "31 Sycamore Road"})
    bulk = propose(agent.approvals, "orders_bulk_update", orders=["1042", "1043"], status="on-hold")
    assert len(erasure.erase("ann@example.com").rejections) == 2

    at = open_page(team, "chat", "agent", query={"conversation": turns[0].conversation_id})
    assert (list(at.exception), list(at.error)) == ([], [])
    assert agent.chat.turn(turns[-1].id).cards == turns[-1].cards
    at = open_page(team, "approvals", "admin", query={"proposal": moved.id})
    assert (list(at.exception), list(at.error), traces(team, ANN)) == ([], [], [])
    assert "details were erased" in words(at)

    admin = team.as_user("admin").approvals
    for follow_up, proposal in ((admin.undo, moved), (admin.propose_again, turns[2].proposals[0])):
        with pytest.raises(Conflict, match="details were erased"):
            follow_up(proposal.id)
    rest = agent.approvals.propose_again(bulk.id)
    assert [record.entity for record in rest.plan.records] == ["order #1043"]
    assert "Left out order #1042: a customer's details were erased." in rest.remarks
    with pytest.raises(NotAllowed, match="never written to a store"):
        propose(agent.approvals, "orders_update", order="1042", shipping={"first_name": "[erased]"})
    talk(agent, "/order 1043", conversation=turns[0].conversation_id)


@pytest.mark.sqlite_is_enough
def test_an_account_its_subscription_and_its_other_email_are_one_person(team, agent, erasure, office, endpoint):
    [account] = office.get("customers", email="grace.kim@example.com", role="all")
    billing = {**account["billing"], "email": "gk@example.net", "phone": "+44 20 7946 0958"}
    orders = [office.post("orders", customer_id=id, billing=billing)["number"] for id in (account["id"], 0)]
    for order in orders:
        applied(team, "order_notes_add", order=order, note="9 Birch Walk")
    applied(team, "subscriptions_update", id="401", shipping={"address_1": "31 Sycamore Road"})
    endpoint.script(say("Noted."))
    talk(agent, "Ring 020 7946 0958 back")
    assert erasure.erase("GK@example.net").details["Email"] == ["gk@example.net", "grace.kim@example.com"]
    assert traces(team, r"grace|\bkim\b|gk@|7946.?0958|660 heron|sycamore|birch") == []


@pytest.mark.sqlite_is_enough
def test_staff_who_order_for_others_are_not_those_others(team, agent, erasure, office):
    [staff] = office.get("customers", email="grace.kim@example.com", role="all")
    billing = {"first_name": "Bo", "last_name": "Quist", "email": "bo@example.net"}
    office.post("orders", customer_id=staff["id"], billing=billing)
    assert erasure.find("bo@example.net").places == []
    talk(agent, "/find bo@example.net")
    [kept] = talk(agent, "/subscription 401")
    assert erasure.erase("bo@example.net").details["Email"] == ["bo@example.net"]
    assert agent.chat.turn(kept.id).cards == kept.cards


@pytest.mark.sqlite_is_enough
def test_rows_that_only_share_their_name_are_for_the_admin_to_decide(team, agent, erasure, office):
    billing = {"first_name": "Ann", "last_name": "Lee", "email": "al@example.net", "phone": "503 555 0142"}
    order = office.post("orders", billing=billing, status="processing")["number"]
    [namesake] = talk(agent, f"/order {order}")
    coupon = applied(team, "coupons_create", code="sorry-ann-lee", amount="5", kind="percent")
    admin = team.as_user("admin")
    admin.replies.save(SavedReply("Thanks", "Thank you, Ann Lee."))
    assert admin.admin.audit_page(AuditFilter(words="sorry-ann-lee")).total == 4

    before, found = dump(team), erasure.erase("ann@example.com")
    ids = [f"proposal:{coupon.id}", "saved_reply::thanks", f"turn:{namesake.id}"]
    assert (found.places, [each.id for each in found.doubtful]) == ([], ids)
    assert found.doubtful[1].text == "Saved reply: Thank you, Ann Lee."
    assert dump(team) == before

    erasure.erase("ann@example.com", ids[:2])
    assert {table for table, _ in traces(team, ANN)} == {"turn"}
    assert agent.chat.turn(namesake.id).cards == namesake.cards
    entries = admin.admin.audit_page(AuditFilter(words=coupon.id)).entries
    assert [(each.actor, each.action) for each in entries][-1] == ("admin", "proposal.made")
    assert all("a coupon" in each.detail for each in entries)


@pytest.mark.sqlite_is_enough
def test_an_order_that_had_their_email_by_mistake_stays_its_buyers(team, agent, erasure):
    talk(agent, "/order 1050")
    kept = talk(agent, "/order 1042", "/order 1017", "/note 1042 Rang")
    mistake = applied(team, "orders_update", order="1042", billing_email="joann@example.com")
    talk(agent, "/order 1042")
    admin = team.as_user("admin").approvals
    assert admin.approve(admin.undo(mistake.id).id).state == "applied"
    details = erasure.erase("joann@example.com").details
    assert (details["Name"], details["Email"]) == (["Joann Pruitt"], ["joann@example.com"])
    assert [agent.chat.turn(turn.id).as_json() for turn in kept] == [turn.as_json() for turn in kept]
    assert traces(team, "joann|pruitt") == []


@pytest.mark.sqlite_is_enough
def test_a_corrected_email_is_theirs_only_under_their_name(team, agent, erasure, office):
    office.put("orders/1043", billing={"email": "ann@example.com"})
    applied(team, "order_notes_add", order="1043", note="José rang")
    office.put("orders/1043", billing={"email": "jose.garcia@example.com"})
    applied(team, "orders_update", order="1017", billing_email="annie@example.org")
    details = erasure.erase("ann@example.com").details
    assert details["Email"] == ["ann@example.com", "annie@example.org"]
    assert [each for each in details["Orders"] if "shop" in each] == ["#1017 on shop", "#1042 on shop"]
    assert (traces(team, ANN), bool(traces(team, "José rang"))) == ([], True)


@pytest.mark.sqlite_is_enough
def test_talk_that_goes_on_about_them_is_cleared_and_other_changes_stay(team, agent, erasure, endpoint):
    endpoint.script(
        calls(call("products_update", id=101, regular_price="21")),
        say("Please confirm."),
        say("The first one lives at 486 Alder Street."),
    )
    questions = "/order 1042", "Make product 101 cost 21, as quoted to 9 Birch Walk", "/order 1043", "/product mug"
    *_, price, jose, mug, _ = talk(agent, *questions, "Where does the first one live?")
    erasure.erase("ann@example.com")
    assert traces(team, ANN) == []
    assert [agent.chat.turn(turn.id).cards for turn in (jose, mug)] == [jose.cards, mug.cards]
    assert agent.approvals.approve(price.proposals[0].id).state in ("applied", "awaiting_review")


@pytest.mark.sqlite_is_enough
def test_an_erased_ticket_opens_and_one_that_named_their_order_by_mistake_stays(team, agent, erasure):
    hers = agent.inbox.add(with_photo("Where is order 1042?"), store="shop", prepare=False)
    agent.inbox.prepare(hers.id, requests=["delivery"])
    his = agent.inbox.add("Where is order 1042?", store="shop", sender="jose.garcia@example.com", prepare=False)
    his = agent.inbox.prepare(his.id, order="1043", requests=["delivery"])
    assert erasure.erase("ann@example.com").closings == [f"My order (ticket {hers.id}, order 1042)."]
    assert (agent.inbox.get(his.id), traces(team, ANN)) == (his, [])
    at = open_page(team, "inbox", "agent", query={"ticket": hers.id})
    assert (list(at.exception), list(at.error), "erased" in words(at)) == ([], [], True)


@pytest.mark.parametrize("about", ["Where is order 1043?", "Can I order again?"])
def test_another_customers_ticket_loses_only_their_email(team, agent, erasure, about):
    text = f"{about} My neighbour (Ann@Example.com) was out."
    his = agent.inbox.add(text, store="shop", sender="jose.garcia@example.com", prepare=False)
    hers = agent.inbox.add("Where is order 1043?", store="shop", sender="ann@example.com", prepare=False)

    found = erasure.erase("ann@example.com")

    left = agent.inbox.get(his.id)
    assert (left.state, left.newest.text) == ("open", f"{about} My neighbour ([erased]) was out.")
    assert (agent.inbox.get(hers.id).state, traces(team, "ann@"), found.leftovers) == ("done", [], "")
    assert any("My neighbour" in each.text for each in found.doubtful)


def test_retention_keeps_an_unfinished_ticket_for_90_days_more(team, agent, clock):
    tune(team, transcript_retention_days=30)
    id = agent.inbox.add("Where is order 1042?", store="shop", sender="ann@example.com", prepare=False).id
    for days, state in ((119, "open"), (2, "done")):
        clock.advance(days=days)
        apply_retention(team.services)
        assert (agent.inbox.get(id).state, bool(traces(team, ANN))) == (state, state == "open")


@pytest.mark.sqlite_is_enough
def test_smoke_records_and_a_killed_restore_s_copy(team, erasure):
    home = team.services.environment.home
    attempts = [{"run": "r", "passed": True, "turns": [{"reply": name}]} for name in ("Ann Lee", "José García")]
    (home / "smoke").mkdir()
    (home / "smoke" / "r.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in attempts) + '{"a": "Ann Lee')
    (home / "tmpab12cd34").mkdir()
    (home / "tmpab12cd34" / "backup").write_text("Ann Lee")
    assert erasure.erase("ann@example.com").places == ["1 smoke record", "1 left-over database copy"]
    assert traces_in_home(team, "ann lee") == []
    left = list(map(json.loads, (home / "smoke" / "r.jsonl").read_text().splitlines()))
    assert left == [attempts[0] | {"turns": []}, attempts[1]]


def test_it_waits_for_a_write_in_doubt_or_under_way(team, agent, erasure, host, clock):
    talk(agent, "/order 1042")
    rule = host.on("PUT").once()
    gate = rule.hold_before()
    id = agent.approvals.approve(talk(agent, "/status 1042 on hold")[0].proposals[0].id, wait_seconds=0).id
    gate.wait()
    with pytest.raises(Conflict, match=f"Nothing was erased. Proposal {id} is being applied"):
        erasure.erase("ann@example.com")
    gate.release()
    eventually(lambda: agent.approvals.get(id).state == "applied")

    host.on("PUT").once().drop(apply=False)
    id = agent.approvals.approve(talk(agent, "/status 1042 processing")[0].proposals[0].id).id
    before = dump(team)
    with pytest.raises(Conflict, match=f"proposal {id} is unknown. Settle it first"):
        erasure.erase("ann@example.com")
    assert dump(team) == before
    agent.approvals.settle(id, "failed")
    with pytest.raises(Conflict, match="could still carry out"):
        erasure.erase("ann@example.com")
    clock.advance(minutes=16)
    erasure.erase("ann@example.com")
    assert traces(team, ANN) == []


def test_a_model_at_work_does_not_write_them_back(team, agent, erasure, endpoint):
    tune(team, summaries=True, summary_threshold=3)
    conversation = talk(agent, "/order 1042")[0].conversation_id
    answering, summing_up = Hold(), Hold()
    endpoint.script(held(answering, say("That is Ann Lee.")), held(summing_up, say('{"text": "About Ann Lee."}')))
    turn = agent.chat.send("shop", "Who is that?", conversation)
    answering.wait_until_reached()
    with pytest.raises(Conflict, match="still answering"):
        erasure.erase("ann@example.com")
    answering.release()
    ended(agent.chat, turn)
    summing_up.wait_until_reached()
    erasure.erase("ann@example.com")
    summing_up.release()
    team.services.background.run(team._runner.drain())
    assert traces(team, ANN) == []


def test_work_that_overtakes_the_search_is_erased_too(team, agent):
    talk(agent, "/order 1042")
    admin, asked = team.as_user("admin").account.me(), []

    def recover_turns():
        # Called before each survey. The second follows the write.
        asked.append("survey")
        if len(asked) == 2:
            talk(agent, "/order 1017")

    erased = ErasureActions(team.services, lambda _: admin, recover_turns).erase("ann@example.com")
    assert (len(asked), erased.leftovers, traces(team, ANN)) == (3, "", [])


@pytest.mark.sqlite_is_enough
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_what_a_release_stored_is_indexed_and_its_audit_entries_can_be_cleared(release, tmp_path):
    record = json.loads((FOLDER / f"{release}.json").read_text(encoding="utf-8"))
    environment = make_environment(tmp_path, secret_key=SECRET_KEY)
    shutil.copy(FOLDER / f"{release}.sqlite", environment.sqlite_file)
    with closing(sqlite3.connect(environment.sqlite_file)) as database, database:
        stored = database.execute("SELECT id, actor, action, subject, detail FROM audit ORDER BY id DESC").fetchall()
        database.execute("UPDATE store SET enabled = 0")
    with Console(environment=environment, clock=frozen_at(record)) as console:
        admin = console.as_user("admin")

        def entries():
            found = admin.admin.audit_page(AuditFilter(up_to=stored[0][0])).entries
            return [(each.id, each.actor, each.action, each.subject, each.detail) for each in found]

        assert entries() == stored
        [his] = (each for each in admin.approvals.list().proposals if each.tool == "orders_resend_email")
        admin.erasure.erase("ann@example.com")
        assert traces(console, f"{ANN}|zoë rang") == traces_in_home(console, "ann lee|486 alder|rang about") == []
        assert [each[:4] for each in entries()] == [each[:4] for each in stored]
        assert "order_notes_add: order #1042." in [each[4] for each in entries()]
        assert admin.approvals.get(his.id).plan == his.plan
        assert traces(console, "not sealed") == []


@pytest.mark.parametrize("typed", ["", "Ann Lee", "ann@example", "ann@example.com, bob@example.com"])
@pytest.mark.sqlite_is_enough
def test_it_needs_one_address(console, typed):
    with pytest.raises(InvalidInput, match="email address"):
        console.as_user().erasure.erase(typed)


@pytest.mark.sqlite_is_enough
def test_the_command(team, agent, environment):
    def forget(*arguments):
        result = CliRunner().invoke(app, ["forget", *arguments], env=variables_of(environment))
        return result.exit_code, result.output

    talk(agent, "/order 1042", "/note 1042 Rang")
    status, shown = forget("ann@example.com")
    assert (status, bool(traces(team, ANN))) == (1, True)
    for words_shown in ("Found in 1 conversation and 1 proposal.", "Name: Ann Lee", "rejects", "Backups", "Add --yes"):
        assert words_shown in shown
    status, shown = forget("ann@example.com", "--yes")
    assert (status, shown.splitlines()[-1], traces(team, ANN)) == (0, "Erased from 1 conversation and 1 proposal.", [])
    status, shown = forget("ann@example.com")
    assert (status, shown.splitlines()[0]) == (0, "The console holds nothing under ann@example.com.")


@pytest.mark.sqlite_is_enough
def test_the_settings_tab(team, agent):
    talk(agent, "/order 1042")
    tabs = [open_page(team, "settings", "admin", query={"tab": "Erase a customer"}) for _ in range(2)]
    for at in tabs:
        at.text_input[0].set_value("ann@example.com")
        assert "Ann Lee" in words(press(at, "Find"))
    first, second = (words(press(at, "Erase ann")) for at in tabs)
    assert "Erased from 1 conversation." in first
    assert "Nothing was left to erase." in second
    assert "Ann Lee" not in first + second
    assert (tabs[0].text_input[0].value, traces(team, ANN)) == ("", [])


@pytest.mark.sqlite_is_enough
def test_choosing_a_doubtful_row_on_the_tab_and_by_the_command(team, environment):
    for name in ("One", "Two"):
        team.as_user("admin").replies.save(SavedReply(name, "Thank you, Ann Lee."))
    at = open_page(team, "settings", "admin", query={"tab": "Erase a customer"})
    at.text_input[0].set_value("ann@example.com")
    press(at, "Find").checkbox[0].check().run()
    shown = words(press(at, "Erase ann"))
    assert "Erased from 1 saved reply." in shown and "of those in doubt: 1." in shown

    def forget(*arguments):
        return CliRunner().invoke(app, ["forget", "ann@example.com", *arguments], env=variables_of(environment)).output

    assert "saved_reply::two  Saved reply: Thank you, Ann Lee." in forget()
    assert "tow is not among the rows in doubt" in forget("--also", "saved_reply::tow", "--yes")
    assert "Erased from 1 saved reply." in forget("--also", "saved_reply::two", "--yes")
    assert traces(team, ANN) == []
