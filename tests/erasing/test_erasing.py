"""Erasing a customer whom staff have worked on by every road."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest
from typer.testing import CliRunner

from tests.support.approvals import back_office, change_store, propose, set_options
from tests.support.endpoint import Hold, call, calls, held, say
from tests.support.pages import open_page
from tests.support.releases import FOLDER, SECRET_KEY, contents, frozen_at
from tests.support.screen import open_row, press, rows, words
from tests.support.team import POSTGRES, make_environment, tune, variables_of
from tests.support.waiting import ended, eventually
from woo_assist.access.audit_log import AuditFilter
from woo_assist.approvals.proposal import Action
from woo_assist.cli.main import app
from woo_assist.console import Console
from woo_assist.db.schema import METADATA
from woo_assist.erasing.actions import ErasureActions
from woo_assist.errors import Conflict, InvalidInput, NotAllowed
from woo_assist.tickets.replies import SavedReply
from woo_assist.tickets.ticket import Ticket

ANN = r"\bann\b|ms lee|555.?0142|486 alder|apt 7\b.{0,20}oakland|sycamore|annie|555.?0199|birch"
MAIL = """From: Annie Lee <Ann@Example.com>
Subject: Where is order 1042? From Ann

I have moved to 9 Birch Walk. Ring me on (415) 555-0199.

Ann"""


@pytest.fixture
def environment(environment, endpoint):
    return environment.model_copy(update={"chat_url": endpoint.url, "chat_model": "m"})


@pytest.fixture
def agent(team):
    return team.as_user("agent")


@pytest.fixture
def erasure(team):
    return team.as_user("admin").erasure


def dump(console, *, without=("audit",)):
    with console.services.db.read() as session:
        return {
            (table.name, tuple(row._mapping[key] for key in table.primary_key)): json.dumps(
                list(row), default=str, ensure_ascii=False
            )
            for table in METADATA.sorted_tables
            for row in session.connection().execute(table.select())
            if table.name not in without
        }


def traces(console, pattern, *, apart_from=()):
    around = re.compile(pattern, re.IGNORECASE)
    return [
        (table, text[max(found.start() - 60, 0) : found.end() + 30])
        for (table, key), text in dump(console).items()
        if (table, key) not in apart_from
        for found in around.finditer(text)
    ]


def talk(staff, *questions, conversation=None):
    turns = []
    for question in questions:
        turns.append(staff.chat.ask("shop", question, conversation))
        conversation = turns[-1].conversation_id
        assert turns[-1].outcome == "completed", turns[-1].text
    return turns


def applied(team, tool, **arguments):
    actions = team.as_user("admin").approvals
    proposal = actions.approve(propose(actions, tool, **arguments).id)
    assert proposal.state == "applied", proposal.detail
    return proposal


def test_nothing_of_them_remains_and_everyone_else_is_whole(team, agent, erasure, endpoint, shop, host):
    admin = team.as_user("admin")
    set_options(team, order_notes=True)
    # Marcus Lee shares her surname and her street, José García her town and postcode, and Joann holds her name.
    talk(agent, "/order 1045", "/find Marcus Lee", "/order 1043", "/find joann@example.com", "/product mug")
    applied(team, "order_notes_add", order="1045", note="Mr Lee rang from Oakland")
    others = dump(team)

    hers = talk(agent, "/order 1042", "/find 503-555-0142", "/find ANN@example.com", "/note 1042 Ms Lee rang")
    [mixed] = talk(agent, "/order 1042 1043 1045")
    talk(agent, "/attention", "/orders processing oldest", "/coupon welcome10 ann@example.com")
    ticket = Ticket.read(MAIL, sender="ann@example.com", reference="Ann Lee 7")
    ticket = agent.chat.open_ticket("shop", ticket.model_copy(update={"order": "1042"}), None)
    tune(team, summaries=True, summary_threshold=3)
    endpoint.script(
        calls(call("orders_get", order="1042"), reasoning="Ann wants her mugs."),
        say("Ann's order is on its way to Oakland. Her new number is 415.555.0199."),
        say(json.dumps({"text": "Ann asked.", "facts": [{"kind": "customer_name", "value": "Ann Lee"}]})),
    )
    [answer] = talk(agent, "what about ann?", conversation=ticket)
    eventually(lambda: agent.chat.conversation(ticket).has_summary)
    endpoint.script(say("Dear Mrs Lee, it is coming to 486 Alder St."))
    agent.chat.draft_reply(answer.id)
    assert agent.chat.conversations("shop", search="5035550142")

    moved = applied(team, "orders_update", order="1042", shipping={"address_1": "31 Sycamore Road", "address_2": "4"})
    applied(team, "orders_update", order="1017", billing_email="annie.new@example.org")
    applied(team, "refunds_request", order="1017", amount="5", reason="Ann's socks had a hole", after_return=True)
    talk(agent, "/order 1017")
    applied(team, "coupons_create", code="sorry5", amount="5", kind="percent", email="ann@example.com")
    applied(team, "orders_create", for_order="1017", items=[{"sku": "SOCK-WOOL", "quantity": 1}], reason="Ann's hole")
    rejected = propose(agent.approvals, "orders_resend_email", order="1042")
    agent.approvals.set_ticket(rejected.id, "ann@example.com")
    agent.approvals.reject(rejected.id, "Ann has it already")
    bulk = propose(agent.approvals, "orders_bulk_update", orders=["1042", "1043"], status="on-hold")
    agent.approvals.approve(bulk.id, reason="Lee asked")
    stale = propose(agent.approvals, "orders_update", order="1042", shipping={"address_1": "32 Sycamore Road"})
    with back_office(shop, host) as office:
        office.put(f"orders/{hers[0].cards[0].id}", shipping={"address_1": "77 Birch Hill"})
    assert "77 Birch Hill" in agent.approvals.approve(stale.id).detail
    [late] = (each for each in admin.attention.read_afresh("shop").items if each.item.number == "1042")
    agent.attention.put_off("shop", late.item, date.max, "Ann is away")
    admin.replies.save(SavedReply("Thanks", "Thank you, Ann Lee."))

    change_store(team, removed=True, enabled=False, credentials=None)
    before, requests = dump(team, without=()), len(host.requests)
    found = erasure.find("  Ann Lee <ANN@Example.com> ")
    assert dump(team, without=()) == before
    assert found.details["Name"] == ["Ann Lee"]
    assert found.details["Email"] == ["ann@example.com", "annie.new@example.org"]
    assert found.details["Orders"] == ["#1017 on shop", "#1042 on shop"]
    assert (len(found.rejections), found.obstacles) == (2, [])

    assert erasure.erase("ann@example.com") == found
    assert (traces(team, ANN), len(host.requests)) == ([], requests)
    assert traces(team, r"\blee\b", apart_from=[*others, ("turn", (mixed.id,))]) == []
    after = dump(team, without=())
    assert [key for key in others if after[key] != before[key]] == []
    assert {key: text for key, text in before.items() if key[0] == "audit"}.items() <= after.items()
    assert [card.text for card in agent.chat.turn(mixed.id).cards[1:]] == [card.text for card in mixed.cards[1:]]
    [entry] = admin.admin.audit_page(AuditFilter(action="customer.erased")).entries
    assert (entry.actor, entry.subject, entry.detail) == ("admin", "a customer", f"From {found.summary}.")
    assert erasure.find("ann@example.com").places == []
    if not POSTGRES:
        file = team.services.environment.sqlite_file
        raw = b"".join(each.read_bytes() for each in file.parent.glob(f"{file.name}*"))
        assert not re.findall(rb"(?i)Ann Lee|(?<!jo)ann@|555.?0142|486 Alder|Sycamore|Birch", raw)
        with closing(sqlite3.connect(file)) as database, pytest.raises(sqlite3.Error, match="append-only"):
            database.execute("DELETE FROM audit")

    assert not agent.chat.conversations("shop", search="5035550142")
    for conversation in agent.chat.conversations("shop"):
        assert agent.chat.export(conversation.id)
    assert all(each.as_json() for each in admin.approvals.list().proposals)
    assert admin.approvals.get(moved.id).actions == {Action.SET_TICKET}
    assert {admin.approvals.get(id).state for id in (bulk.id, hers[-1].proposals[0].id)} == {"rejected"}


@pytest.mark.sqlite_is_enough
def test_what_was_erased_still_draws_and_never_reaches_the_store(team, agent, erasure, host):
    turns = talk(agent, "/find ann@example.com", "/order 1042")
    note = propose(agent.approvals, "order_notes_add", order="1042", note="Hello Ann")
    moved = applied(team, "orders_update", order="1042", shipping={"address_1": "31 Sycamore Road"})
    bulk = propose(agent.approvals, "orders_bulk_update", orders=["1042", "1043"], status="on-hold")
    erasure.erase("ann@example.com")

    requests = len(host.requests)
    at = open_page(team, "chat", "agent", query={"conversation": turns[0].conversation_id})
    for index in range(len(rows(at))):
        at = open_row(at, index)
    assert (list(at.exception), list(at.error)) == ([], [])
    assert words(at).count("details were erased from this card") == len(rows(at)) == 4
    assert not [label for pills in at.pills for label in pills.options if re.search("Reply|Address|Note$", label)]
    assert not [each for each in host.requests[requests:] if "/orders/" in each.path]
    at = open_page(team, "approvals", "admin")
    assert (list(at.exception), list(at.error), traces(team, ANN)) == ([], [], [])

    admin = team.as_user("admin").approvals
    for follow_up, proposal in ((admin.undo, moved), (admin.propose_afresh, note)):
        with pytest.raises(Conflict, match="details were erased"):
            follow_up(proposal.id)
    rest = agent.approvals.propose_afresh(bulk.id)
    assert [record.entity for record in rest.plan.records] == ["order #1043"]
    assert "Left out order #1042: a customer's details were erased." in rest.remarks
    with pytest.raises(NotAllowed, match="never written to a store"):
        propose(agent.approvals, "orders_update", order="1042", shipping={"first_name": "[erased]"})


@pytest.mark.sqlite_is_enough
def test_an_account_its_guest_orders_and_its_other_email_are_one_person(team, agent, erasure, shop, host, endpoint):
    with back_office(shop, host) as office:
        [account] = office.get("customers", email="jose.garcia@example.com")
        billing = {**account["billing"], "email": "pepe@example.net", "phone": "+44 20 7946 0958"}
        order = office.post("orders", customer_id=account["id"], billing=billing, status="processing")
    talk(agent, "/order 1043", "/order 1048")
    talk(agent, f"/order {order['number']}")
    endpoint.script(calls(("orders_list", '{"search": "Jos\\u00e9 Garc\\u00eda"}')), say("None."), say("Noted."))
    talk(agent, "Any orders for JOSE GARCIA?")
    talk(agent, "Ring 020 7946 0958 back")
    assert erasure.erase("Jose.Garcia@example.com").details["Email"] == ["jose.garcia@example.com", "pepe@example.net"]
    assert traces(team, r"jos(e|é|\\+u00e9)\b|\bgarc|\bpepe|\b7946\b|79460958|555.?0100|12 alder|romero|77 alder") == []


@pytest.mark.sqlite_is_enough
def test_a_subscriber_and_someone_who_never_ordered(team, agent, erasure):
    talk(agent, "/subscription 401")
    applied(team, "subscriptions_update", id="401", shipping={"address_1": "31 Sycamore Road"})
    talk(agent, "/find Bo Quist <bo@example.net>")
    ticket = agent.chat.open_ticket("shop", Ticket.read("Do you ship to 9 Birch Walk?", sender="bo@example.net"), None)
    for email in ("grace.kim@example.com", "bo@example.net"):
        erasure.erase(email)
    assert traces(team, r"grace|\bkim\b|660 heron|sycamore|555.?0124|quist|bo@|birch") == []
    at = open_page(team, "chat", "agent", query={"conversation": ticket})
    assert (list(at.exception), list(at.error), agent.chat.ticket(ticket).text) == ([], [], "[erased]")


@pytest.mark.sqlite_is_enough
def test_a_namesake_and_an_address_used_by_mistake_keep_their_records(team, agent, erasure, shop, host):
    with back_office(shop, host) as office:
        billing = {"first_name": "Ann", "last_name": "Lee", "email": "al@example.net", "address_1": "1486 Alder Street"}
        order = office.post("orders", billing=billing, status="processing")["number"]
    kept = talk(agent, f"/order {order}", "/order 1050", f"/note {order} Ann Lee rang")
    [both] = talk(agent, f"/order 1042 {order}")
    applied(team, "orders_update", order="1042", billing_email="joann@example.com")
    found = erasure.erase("ann@example.com")
    assert found.details["Email"] == ["ann@example.com"]
    assert [agent.chat.turn(turn.id).as_json() for turn in kept] == [turn.as_json() for turn in kept]
    hers, namesake = agent.chat.turn(both.id).cards
    assert (hers.buyer, namesake) == ("[erased]", both.cards[1])


@pytest.mark.sqlite_is_enough
def test_an_order_that_had_their_email_by_mistake_stays_its_buyers(team, agent, erasure):
    talk(agent, "/order 1050")
    kept = talk(agent, "/order 1042", "/order 1017", "/note 1042 Rang")
    mistake = applied(team, "orders_update", order="1042", billing_email="joann@example.com")
    [meanwhile] = talk(agent, "/order 1042")
    admin = team.as_user("admin").approvals
    admin.approve(admin.undo(mistake.id).id)
    details = erasure.erase("joann@example.com").details
    assert (details["Name"], details["Email"]) == (["Joann Pruitt"], ["joann@example.com"])
    assert details["Orders that had this email under another name, which is left"] == ["#1042 on shop"]
    assert [agent.chat.turn(turn.id).as_json() for turn in kept] == [turn.as_json() for turn in kept]
    assert (agent.chat.turn(meanwhile.id).cards[0].buyer, traces(team, "joann|pruitt")) == ("Ann Lee", [])


@pytest.mark.sqlite_is_enough
def test_their_message_goes_whole_however_it_came(team, agent, erasure):
    talk(agent, "/order 1042")
    moved = "Subject: Moved\n\nI am at 9 Birch Walk now."
    for text, order in {
        "This is Ann@example.com. I am at 9 Birch Walk now.": "",
        f"From: Form <forms@shop.test>\nReply-To: ann@example.com\n{moved}": "",
        f"From: bo@shop.test\nSubject: Fwd: Moved\n\nFrom: ann@example.com\nDate: 2 March 2026\n{moved}": "",
        f"From: Ann Lee <annie@example.org>\n{moved}": "1042",
    }.items():
        ticket = Ticket.read(text, sender="annie@example.org" if order else "")
        agent.chat.open_ticket("shop", ticket.model_copy(update={"order": order}), None)
    other = agent.chat.open_ticket("shop", Ticket.read("Is ann@example.com yours?", sender="bo@example.net"), None)
    erasure.erase("ann@example.com")
    assert (traces(team, ANN), agent.chat.ticket(other).text) == ([], "Is [erased] yours?")


@pytest.mark.sqlite_is_enough
def test_a_name_that_is_a_word_leaves_the_words_and_the_stored_shapes(team, agent, erasure, shop, host):
    with back_office(shop, host) as office:
        billing = {"first_name": "Order", "last_name": "Price", "email": "op@example.net", "city": "Text"}
        billing |= {"address_1": "2 Success Step", "postcode": "2026", "company": "Assistant"}
        order = office.post("orders", billing=billing, status="processing")["number"]
    turns = talk(agent, f"/order {order}", "/price MUG-ENAMEL 21", "/order 1043")
    erasure.erase("op@example.net")
    theirs, price, other = agent.chat.turns(turns[0].conversation_id)
    assert (theirs.cards[0].buyer, price.question) == ("[erased]", "/price MUG-ENAMEL 21")
    assert (price.proposals[0].plan, price.proposals[0].state) == (turns[1].proposals[0].plan, "pending")
    assert other.cards == turns[2].cards
    talk(agent, "/more", conversation=theirs.conversation_id)


def test_it_waits_for_a_write_in_doubt_or_under_way(team, agent, erasure, host):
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

    conversation = talk(agent, "/order 1043")[0]
    endpoint.script(lambda _: erasure.erase("jose.garcia@example.com") and say("Dear José García."))
    with pytest.raises(Conflict, match="changed while the reply was being drafted"):
        agent.chat.draft_reply(conversation.id)
    assert traces(team, r"\bgarc") == []


def test_work_that_overtakes_the_search_is_searched_too(team, agent):
    conversation, asked = talk(agent, "/order 1042")[0].conversation_id, []
    admin = team.as_user("admin").account.me()

    def recover_turns():
        asked.append("survey")

    def clock():
        # Asked once the survey has read, and before anything is written.
        if asked == ["survey"]:
            asked.append("overtaken")
            talk(agent, "/find Ann Lee", conversation=conversation)
        return team.services.clock()

    ErasureActions(replace(team.services, clock=clock), lambda _: admin, recover_turns).erase("ann@example.com")
    assert (asked, traces(team, ANN)) == (["survey", "overtaken", "survey"], [])


@pytest.mark.sqlite_is_enough
def test_what_release_0_1_0_stored(tmp_path):
    record = json.loads((FOLDER / "0.1.0.json").read_text(encoding="utf-8"))
    environment = make_environment(tmp_path, secret_key=SECRET_KEY)
    shutil.copy(FOLDER / "0.1.0.sqlite", environment.sqlite_file)
    with Console(environment=environment, clock=frozen_at(record)) as console:
        jose = traces(console, r"jose\.garcia")
        console.as_user("admin").erasure.erase("ann@example.com")
        assert (traces(console, ANN), len(traces(console, r"jose\.garcia"))) == ([], len(jose))
        assert len(contents(console)["cards"]) == len(record["contents"]["cards"])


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
