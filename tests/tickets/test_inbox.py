"""A ticket from its arrival until it is done. What each kind of request comes to is tested with the playbooks."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import event, insert

from tests.support.approvals import set_options
from tests.support.endpoint import fail, say
from tests.support.orders import make_order, make_product
from tests.support.screen import with_model
from tests.support.team import add_account, tune
from tests.support.tickets import arrives, reads, with_photo
from woo_assist.db.tables.inbox import TicketRow
from woo_assist.errors import Conflict, InvalidInput, NotFound, Unavailable
from woo_assist.shop.plan import Call
from woo_assist.tickets import sending
from woo_assist.tickets.picking import picked
from woo_assist.tickets.requests import Request, RequestedItem

ANN, KIT = "ann@example.com", "kit@example.net"
RENO = {"address_1": "9 Dock Road", "city": "Reno", "state": "NV", "postcode": "89501"}
ABOUT_1042 = "About order 1042, please."


@pytest.fixture
def inbox(team):
    return team.as_user("agent").inbox


@pytest.fixture
def colleague(team):
    return add_account(team, "kim", "agent").inbox


def moving(inbox, id=None, sender=ANN):
    """A ticket that asks for a new address, worked out."""
    return inbox.prepare(id or inbox.add(ABOUT_1042, sender=sender).id, requests=["address"], details=RENO)


def states(ticket):
    return [each.state for each in ticket.proposals]


def street(toolbox):
    return toolbox.api.get("wc/v3/orders/1042").json()["shipping"]["address_1"]


def reviewed(team):
    tune(team, write_rules={"orders_update": "review"})
    return team.as_user("approver").approvals


def test_from_a_pasted_message_to_the_changed_store_and_the_copied_reply(inbox, toolbox):
    added = inbox.add(ABOUT_1042, sender=" Ann@Example.com", reference="ZD-7")
    assert (added.store, added.order, added.sender, added.sender_checked) == ("shop", "1042", "buyer", True)
    assert (added.requests, added.reply.blocked_by) == ((), ["Pick what the customer asks for, or write a reply."])

    ticket = moving(inbox, added.id)
    [proposal] = ticket.proposals
    assert "9 Dock Road" in ticket.reply.text and street(toolbox) != "9 Dock Road"
    assert ticket.reply.blocked_by == [f"“{proposal.plan.summary}” is not confirmed yet."]
    assert (proposal.ticket, proposal.customer_wrote) == ("ZD-7", ABOUT_1042)

    done = inbox.approve(ticket.id)
    assert (done.state, states(done), done.reply.state, street(toolbox)) == (
        "done",
        ["applied"],
        "copied",
        "9 Dock Road",
    )
    assert (done.reply.text, done.reply.blocked_by) == (ticket.reply.text, [])
    with pytest.raises(Conflict, match="answered already"):
        inbox.approve(ticket.id)


def test_a_stranger_is_told_nothing_until_staff_overrule_that(inbox):
    ticket = moving(inbox, sender=KIT)
    assert (ticket.sender, ticket.proposals, ticket.reply.blocked_by) == ("other", (), [])
    assert not any(fact in ticket.reply.text for fact in ("Ann", "Lee", "Alder", "Mug", ANN))
    assert inbox.overrule(ticket.id).proposals[0].guard
    assert (inbox.approve(ticket.id).state, inbox.get(ticket.id).waiting_for) == ("waiting", "review")


@pytest.mark.parametrize(
    ("headers", "sender"), [(f"From: {ANN}", "buyer"), ("", "unknown"), (f"From: {ANN}\nReply-To: {KIT}", "other")]
)
def test_an_orders_facts_are_copied_only_for_a_checked_sender(inbox, headers, sender):
    ticket = inbox.prepare(inbox.add(f"{headers}\n\n{ABOUT_1042}").id, requests=["delivery"])
    assert (ticket.sender, ticket.sender_checked, "1042" in ticket.reply.text) == (sender, False, sender != "other")
    if sender != "other":
        assert "checked the sender" in inbox.approve(ticket.id).reply.blocked_by[0]
        inbox.check_sender(ticket.id, ANN)
    assert inbox.approve(ticket.id).state == "done"


def test_a_cancellation_is_proposed_once_the_sender_is_checked(inbox):
    ticket = inbox.prepare(inbox.add(f"From: {ANN}\n\n{ABOUT_1042}").id, requests=["cancel"])
    assert (ticket.proposals, ticket.reply.needs_sender_check) == ((), True)
    assert [each.tool for each in inbox.check_sender(ticket.id, ANN).proposals] == ["orders_update", "refunds_request"]


def test_naming_another_sender_takes_the_order_out_of_the_reply_even_while_the_store_is_down(inbox, host):
    ticket = moving(inbox)
    host.on("GET").firewall()
    with pytest.raises(Unavailable, match="could not be worked out"):
        inbox.check_sender(ticket.id, KIT)
    ticket = inbox.get(ticket.id)
    assert (ticket.proposals, ticket.reply.text, "403" in ticket.reply.blocked_by[0]) == ((), "", True)
    assert inbox.type_reply(ticket.id, "We will write again tomorrow.").reply.blocked_by == []


def test_planning_again_withdraws_the_last_set_and_trips_no_guard(team, inbox):
    first = moving(inbox)
    second = inbox.prepare(first.id, details={"address_1": "1 Pier Road"})
    assert team.as_user("agent").approvals.get(first.proposals[0].id).state == "withdrawn"
    assert (states(second), second.proposals[0].guard, "Reno" in second.reply.text) == (["pending"], None, True)
    assert "rejected" not in " ".join(second.proposals[0].remarks)
    assert inbox.approve(first.id).state == "done"


def test_a_colleague_sees_who_has_it_and_taking_it_over_plans_it_as_them(inbox, colleague):
    ticket = moving(inbox)
    seen = colleague.open(ticket.id).ticket
    assert (seen.worker, seen.proposals[0].id, seen.proposals[0].actions) == ("agent", ticket.proposals[0].id, set())
    assert colleague.next() is None
    for attempt in (colleague.approve, lambda id: colleague.type_reply(id, "Hello")):
        with pytest.raises(Conflict, match="agent is working on this ticket"):
            attempt(ticket.id)
    taken = colleague.take_over(ticket.id)
    assert (taken.worker, [each.requester for each in taken.proposals]) == ("kim", ["kim"])
    assert (taken.conversation_id, colleague.approve(ticket.id).state) == (ticket.conversation_id, "done")


def test_what_has_expired_is_planned_again_by_opening_and_never_by_approving(inbox, colleague, clock, host):
    ticket = moving(inbox)
    clock.advance(hours=2)
    with pytest.raises(Conflict, match="have expired"):
        inbox.approve(ticket.id)
    opened = colleague.open(ticket.id).ticket
    assert (opened.worker, states(opened), host.writes) == ("kim", ["pending"], [])


@pytest.mark.parametrize("end", ["expired", "stale", "planned again", "taken over", "put back"])
def test_a_change_by_hand_that_is_left_out_is_named_until_it_is_proposed_again(
    team, inbox, colleague, clock, toolbox, end
):
    def propose(user):
        hold = Call(tool="orders_update", arguments={"order": "1043", "status": "on-hold"})
        return team.as_user(user).approvals.propose("shop", hold, words="", conversation_id=ticket.conversation_id)

    def left_out():
        return [each for each in inbox.get(ticket.id).notices if "left out" in each]

    ticket = moving(inbox)
    summary = (by_hand := propose("agent")).plan.summary
    if end == "stale":
        toolbox.api.put("wc/v3/orders/1043", json={"status": "completed"})
        assert team.as_user("agent").approvals.approve(by_hand.id).state == "stale"
    if end in ("expired", "stale"):
        clock.advance(hours=2)
    ways = {"planned again": inbox.prepare, "taken over": colleague.take_over, "put back": inbox.put_back}
    ways.get(end, inbox.open)(ticket.id)
    said = [f"“{summary}” was not done, and is left out of this ticket. If it is wanted, propose it again."]
    assert left_out() == said
    assert states(inbox.prepare(ticket.id)) == ["pending"] and left_out() == said
    propose("agent")
    assert left_out() == []


def test_of_two_that_plan_at_once_one_set_is_left(team, inbox, colleague, host):
    ticket = moving(inbox)
    gate = host.on("GET", "/orders/1042/notes").once().hold_before()
    with ThreadPoolExecutor() as pool:
        slower = pool.submit(inbox.prepare, ticket.id)
        gate.wait()
        colleague.take_over(ticket.id)
        gate.release()
        slower.result()
    waiting = [each for each in team.as_user("approver").approvals.list().proposals if each.state == "pending"]
    assert [each.requester for each in waiting] == ["kim"]


def test_typed_text_outlasts_confirming_planning_again_and_taking_over(inbox, colleague):
    ticket = moving(inbox)
    inbox.type_reply(ticket.id, "Hi Ann, all done.")
    assert colleague.take_over(ticket.id).reply.text == "Hi Ann, all done."
    reply = colleague.confirm(ticket.id).reply
    assert (reply.text, reply.blocked_by) == ("Hi Ann, all done.", [])
    assert colleague.approve(ticket.id).reply.text == "Hi Ann, all done."


def test_typed_text_cannot_go_unread_after_its_change_came_to_nothing(inbox, host):
    ticket = moving(inbox)
    inbox.type_reply(ticket.id, "I have changed the address.")
    host.on("WRITE", "/orders/1042").reply(400)
    ticket = inbox.approve(ticket.id)
    assert (ticket.state, ticket.reply.text, ticket.reply.is_outdated) == ("open", "I have changed the address.", True)
    assert ticket.reply.blocked_by[0] == f"“{ticket.proposals[0].plan.summary}” failed."
    inbox.type_reply(ticket.id, "I could not change the address.")
    assert inbox.approve(ticket.id).state == "done"


def test_a_yes_holds_only_for_what_was_seen(team, inbox, host):
    seen = moving(inbox)
    hold = Call(tool="orders_update", arguments={"order": "1042", "status": "on-hold"})
    team.as_user("agent").approvals.propose("shop", hold, words="", conversation_id=seen.conversation_id)
    with pytest.raises(Conflict, match="changed since you looked"):
        inbox.approve(seen.id, seen=seen.version)
    assert (host.writes, states(inbox.approve(seen.id))) == ([], ["applied", "applied"])


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_a_ticket_waits_for_its_review_and_comes_back(team, inbox, decision):
    approver, ticket = reviewed(team), moving(inbox)
    waiting = inbox.approve(ticket.id)
    assert (waiting.state, "is in review" in waiting.reply.blocked_by[0], inbox.next()) == ("waiting", True, None)
    assert approver.get(ticket.proposals[0].id).customer_wrote == ABOUT_1042
    getattr(approver, decision)(ticket.proposals[0].id)
    assert inbox.next() == ticket.id
    back = inbox.open(ticket.id).ticket
    assert (back.state, "was rejected" in "".join(back.reply.blocked_by)) == ("open", decision == "reject")
    assert inbox.approve(ticket.id).state == ("done" if decision == "approve" else "open")


def test_a_return_waits_for_its_goods_and_ends_in_its_refund_request(team, inbox, toolbox):
    set_options(team, rules={"return_days": 30, "return_instructions": "Keep the tags on."})
    toolbox.api.put("wc/v3/orders/1042", json={"status": "completed"}).raise_for_status()
    ticket = inbox.prepare(inbox.add(ABOUT_1042, sender=ANN).id, requests=["return"], items=["mug-enamel:1"])
    assert [gap.rule for gap in ticket.reply.gaps] == ["return_address"]
    assert "1 Depot Lane" in inbox.give_rule(ticket.id, "return_address", "1 Depot Lane").reply.text
    ticket = inbox.approve(ticket.id)
    assert (ticket.state, ticket.waiting_for, ticket.awaited_returns) == ("waiting", "return", (1,))

    received = inbox.goods_received(ticket.id)
    assert [each.tool for each in received.proposals] == ["returns_update", "refunds_request"]
    done = inbox.approve(ticket.id)
    assert (done.state, states(done), len(done.earlier_replies)) == ("done", ["applied", "applied"], 2)
    with pytest.raises(Conflict, match="no such return"):
        inbox.goods_received(ticket.id)


def test_closing_by_hand_withdraws_its_changes_and_keeps_what_was_typed(team, inbox):
    ticket = moving(inbox)
    inbox.type_reply(ticket.id, "Half written")
    assert (inbox.set_state(ticket.id, "Done").proposals, inbox.next()) == ((), None)
    assert team.as_user("agent").banner.read().waiting == 0
    inbox.set_state(ticket.id, "open")
    assert inbox.open(ticket.id).ticket.reply.text == "Half written"


def test_an_order_is_chosen_also_in_another_store(inbox, second_store):
    ticket = inbox.add("From: ann@example.com\n\nWhere are my things?")
    assert (ticket.order, len(ticket.searched.candidates)) == (None, 4)
    with pytest.raises(InvalidInput, match="no order #99999"):
        inbox.prepare(ticket.id, order="99999")
    other = ({"shop", "other"} - {ticket.store}).pop()
    chosen = inbox.prepare(ticket.id, order="#1042", store=other, requests=["address"], details=RENO)
    assert (chosen.store, chosen.sender, chosen.proposals[0].store) == (other, "buyer", other)
    with pytest.raises(InvalidInput, match="Name the store"):
        inbox.add("Do you sell maps?")


@pytest.mark.parametrize(("order", "kind"), [("1042", "delivery"), ("1044", "lost"), ("1045", "refund_status")])
def test_opening_a_ticket_that_changes_nothing_waits_at_most_twice(team, inbox, toolbox, clock, order, kind, rounds):
    set_options(team, rules={"lost_after_days": 365})
    buyer = toolbox.api.get(f"wc/v3/orders/{order}").json()["billing"]["email"]
    ticket = inbox.prepare(inbox.add(f"Order {order}", sender=buyer).id, requests=[kind])
    clock.advance(hours=2)
    before = len(rounds)
    opened = inbox.open(ticket.id)
    assert (opened.ticket.proposals, opened.card.id, opened.ticket.needs_planning) == ((), order, False)
    assert len(rounds) - before <= 2, rounds[before:]


def test_a_plain_ticket_waits_once_for_its_order_and_once_for_its_reply(inbox, rounds):
    ticket = inbox.add(ABOUT_1042, sender=ANN, prepare=False)
    assert "1042" in inbox.prepare(ticket.id, requests=["delivery"]).reply.text
    assert list(map(len, rounds)) == [3, 5], rounds
    assert inbox.add("Where is my order?", sender=ANN, prepare=False).searched.candidates
    assert len(rounds) == 3, rounds


def test_a_reply_is_not_copied_or_shown_once_its_order_has_moved(inbox, toolbox):
    copied, shown = (inbox.prepare(inbox.add(ABOUT_1042, sender=ANN).id, requests=["delivery"]) for _ in "ab")
    assert inbox.open(shown.id).ticket.work.run == shown.work.run
    toolbox.api.put("wc/v3/orders/1042", json={"status": "completed"})
    assert "We completed" in inbox.open(shown.id).ticket.reply.text
    with pytest.raises(Conflict, match=r"Do not send .* status"):
        inbox.approve(copied.id)
    assert "We completed" in inbox.approve(copied.id).reply.text and inbox.get(copied.id).state == "done"


def test_a_request_to_erase_waits_until_that_is_done(team, inbox):
    asked = inbox.prepare(inbox.add("Delete me", sender=ANN).id, requests=["account"], details={"topic": "erase"})
    assert inbox.approve(asked.id).waiting_for == "erasing"
    team.as_user("admin").erasure.erase(ANN)
    assert inbox.get(asked.id).state == "done"


def test_a_photo_is_kept_with_its_ticket(team, inbox):
    ticket = inbox.add(with_photo(ABOUT_1042))
    [file] = ticket.newest.files
    assert (ticket.subject, ticket.newest.sender_name, inbox.attachment(ticket.id, file.id).content[1:4]) == (
        "My order",
        "Ann Lee",
        b"PNG",
    )
    with pytest.raises(NotFound):
        inbox.attachment(inbox.add(ABOUT_1042).id, file.id)


def test_an_erased_ticket_still_opens(team, inbox):
    ticket = moving(inbox)
    team.as_user("admin").erasure.erase(ANN)
    [erased] = inbox.list()
    assert (erased.state, inbox.open(ticket.id).ticket.newest.text, erased.reply.text) == ("done", "[erased]", "")
    assert ANN not in json.dumps(erased.as_json()) + repr(inbox.lines())


class TestAReplyByMail:
    @staticmethod
    def claim(team, ticket):
        return team.services.background.run(sending.claim(team.services, ticket.reply.id, "<1@shop.example>"))

    def test_it_goes_once_and_only_after_its_review(self, team, inbox):
        approver, ticket = reviewed(team), moving(inbox, inbox.open(arrives(team, ABOUT_1042, ANN)).ticket.id)
        assert (inbox.approve(ticket.id).reply.state, self.claim(team, ticket)) == ("approved", None)
        approver.approve(ticket.proposals[0].id)
        assert self.claim(team, ticket) == sending.Outgoing(ANN, ticket.reply.text)
        assert self.claim(team, ticket) is None

    def test_its_own_cancellation_is_no_news(self, team, inbox):
        ticket = inbox.prepare(arrives(team, ABOUT_1042, ANN), requests=["cancel"])
        assert states(inbox.confirm(ticket.id)) == ["applied", "applied"]
        tune(team, writes_paused=True)  # Or approving would send it.
        inbox.approve(ticket.id)
        tune(team, writes_paused=False)
        assert self.claim(team, ticket)

    @pytest.mark.parametrize("event", ["was rejected", "newer message", "status", "was proposed after", "disabled"])
    def test_it_returns_to_its_author_when_something_has_moved(self, team, inbox, toolbox, event):
        approver, ticket = reviewed(team), moving(inbox, arrives(team, ABOUT_1042, ANN))
        inbox.approve(ticket.id)
        (approver.reject if event == "was rejected" else approver.approve)(ticket.proposals[0].id)
        note = Call(tool="order_notes_add", arguments={"order": "1042", "note": "Rang her"})
        {
            "was rejected": lambda: None,
            "newer message": lambda: arrives(team, "Wait!", ANN, joins=ticket.id),
            "status": lambda: toolbox.api.put("wc/v3/orders/1042", json={"status": "completed"}),
            "was proposed after": lambda: team.as_user("agent").approvals.propose(
                "shop", note, words="", conversation_id=ticket.conversation_id
            ),
            "disabled": lambda: team.as_user("admin").admin.set_enabled("agent", False),
        }[event]()
        assert self.claim(team, ticket) is None
        back = team.as_user("approver").inbox.get(ticket.id)
        assert (back.state, back.reply.state, event in back.reply.detail) == ("open", "draft", True)

    def test_an_unchecked_buyer_can_be_answered_by_mail_and_a_sample_goes_nowhere(self, team, inbox):
        ticket = inbox.prepare(arrives(team, ABOUT_1042, ANN, checked=False, channel="sample"), requests=["delivery"])
        assert (ticket.reply.blocked_by, inbox.approve(ticket.id).reply.state) == ([], "sent")
        arrives(team, "Thanks. And my other order?", ANN, joins=ticket.id)
        again = inbox.open(ticket.id).ticket
        assert (again.state, again.order, again.requests, again.reply.text) == ("open", "1042", (), "")


class TestWithAModel:
    @pytest.fixture
    def environment(self, environment, endpoint):
        return with_model(environment, endpoint)

    def test_one_call_reads_it_and_a_correction_needs_no_other(self, inbox, endpoint):
        endpoint.script(reads({"kind": "address", "address": RENO}))
        ticket = inbox.add("Send order 1042 to 9 Dock Road, Reno NV 89501.", sender=ANN)
        assert (ticket.as_json()["requests"], states(ticket), ticket.read_by) == (
            ["address"],
            ["pending"],
            "test-model",
        )
        assert inbox.open(ticket.id).ticket.proposals == ticket.proposals
        corrected = inbox.prepare(ticket.id, requests=["delivery"])
        assert (corrected.corrected, corrected.proposals, len(endpoint.requests)) == (True, (), 1)

    def test_when_it_is_down_the_ticket_is_kept_and_the_buttons_work(self, inbox, endpoint):
        endpoint.script(fail(401))
        ticket = inbox.add(ABOUT_1042, sender=ANN)
        assert (ticket.requests, "did not read this ticket" in ticket.notices[0]) == ((), True)
        assert inbox.approve(moving(inbox, ticket.id).id).state == "done"

    def test_a_translation_keeps_the_original_and_marks_a_number_that_it_added(self, inbox, endpoint):
        endpoint.script(reads({"kind": "delivery"}, language="de"), say("Bestellung 1042 kommt in 99 Tagen."))
        ticket = inbox.add("Wo bleibt Bestellung 1042?", sender=ANN)
        translated = inbox.translate(ticket.id)
        assert (translated.reply.text[:10], translated.work.translated_from) == ("Bestellung", ticket.reply.text)
        assert any("added or altered 99" in notice for notice in translated.notices)

    def test_it_words_an_answer_from_the_policies(self, team, inbox, endpoint):
        team.as_user("admin").policies.save("shop", "Gift wrap", "Gift wrap is free in December.")

        def answer(request):
            id = next(iter(json.loads(request.messages[-1]["content"])["passages"]))
            return say(json.dumps({"answer": "Yes, for free in December.", "cites": [id]}))

        endpoint.script(reads({"kind": "question", "topic": "policy", "about": "gift wrap"}), answer)
        ticket = inbox.answer_question(inbox.add("Do you do gift wrap?").id)
        assert ("Yes, for free in December." in ticket.reply.text, ticket.reply.blocked_by) == (True, [])
        assert ticket.notices == ["A model wrote the answer to the question. Check that it is true."]

    def test_it_is_sent_no_private_note_and_no_other_customer(self, inbox, endpoint, toolbox):
        api = toolbox.api
        api.post("wc/v3/orders/1042/notes", json={"note": "A known fraudster.", "added_by_user": True})
        other = api.get("wc/v3/orders/1399").json()["billing"]
        question = {"kind": "question", "topic": "product", "about": "Water Filter"}
        endpoint.script(
            reads({"kind": "delivery"}, question, language="de"),
            say(json.dumps({"answer": "It costs $44.00, or $39.50 soon.", "cites": []})),
            lambda request: say(request.messages[-1]["content"].replace(".50", ",50")),
        )
        ticket = inbox.add("Wo bleibt Bestellung 1042? Was kostet der Water Filter aus 1399?", sender=ANN)
        ticket = inbox.translate(inbox.answer_question(ticket.id).id)
        assert "The model added or altered 39,50. Check that before the reply goes." in ticket.notices
        sent = json.dumps([request.body for request in endpoint.requests])
        assert ("A squeeze filter" in sent, "Hello Ann" in sent) == (True, True)
        assert [each for each in ("fraudster", other["last_name"], other["email"]) if each in sent] == []


def test_the_queue_is_oldest_first_pages_across_states_and_leaves_out_the_demo(team, inbox):
    ids = [arrives(team, f"Question {number}", f"c{number}@example.net") for number in range(5)]
    demo = arrives(team, "A sample", ANN, store="demo", channel="sample")
    inbox.set_state(ids[0], "done"), inbox.set_state(ids[1], "waiting"), inbox.set_state(ids[2], "done")
    order = [ids[3], ids[4], ids[1], ids[2], ids[0]]
    only_demo = add_account(team, "trainee", "agent", ["demo"])
    assert [each.banner.read().open_tickets for each in (team.as_user("agent"), only_demo)] == [2, 1]
    assert [[each.id for each in inbox.list(offset=at, limit=2)] for at in range(6)] == [
        order[at : at + 2] for at in range(6)
    ]
    assert (inbox.next(), inbox.next(other_than=ids[3]), inbox.next(store="demo"), inbox.count()) == (
        ids[3],
        ids[4],
        demo,
        2,
    )
    assert [each.id for each in inbox.lines(search=" C0@example.net")] == ids[:1]


def test_the_queue_walks_an_index_and_never_sorts(team, inbox, second_store):
    db, now, asked = team.services.db, team.services.clock(), []
    if not db.is_sqlite:
        pytest.skip("it reads SQLite's query plans")
    rows = [
        TicketRow(id=f"t{n}", store="shop", channel="api", created_at=now, queued_at=now - timedelta(n), updated_at=now)
        for n in range(3)
    ]
    with db.write() as session:
        session.execute(insert(TicketRow), [row.model_dump() | {"state": "done"} for row in rows])
    event.listen(db.engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    for store in ("", "shop"):
        inbox.lines("open", store=store), inbox.count(store=store), inbox.next(store=store)
    with db.engine.connect() as connection:
        queries = [each for each in list(asked) if "FROM ticket " in each[0]]
        steps = [
            row[-1]
            for sql, values in queries
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)
        ]
    assert len(queries) >= 6 and not [step for step in steps if "SCAN ticket" in step or "TEMP B-TREE" in step]


def test_requests_as_people_type_them():
    read = (Request(kind="exchange", instead="L"),)
    assert picked(read, [" Wrong item", "EXCHANGE"], ["mug : 2", "id:12"]) == tuple(
        Request(kind=kind, instead=instead, items=(RequestedItem(sku="mug", quantity=2), RequestedItem(sku="id:12")))
        for kind, instead in (("wrong_item", ""), ("exchange", "L"))
    )


@pytest.mark.parametrize(
    ("kinds", "items", "details", "cause"),
    [
        (["refund"], [], {}, "The kinds are delivery, lost"),
        (["damaged"], ["MUG:0"], {}, "is not an item"),
        (["delivery"], ["MUG"], {}, "goes with a request for lost, damaged"),
        (["account"], [], {"topic": "policy"}, "can be password"),
        (["subscription"], [], {"day": "soon"}, "“day” cannot be used"),
        (["cancel"], [], {"colour": "red"}, "No request has “colour”"),
    ],
)
def test_a_request_that_cannot_be_used_says_why(kinds, items, details, cause):
    with pytest.raises(InvalidInput, match=cause):
        picked((), kinds, items, details)


def test_an_order_that_was_placed_twice_is_taken_unless_another_is_open(inbox, toolbox):
    mug = make_product(toolbox)
    make_order(toolbox, "completed", billing={"email": KIT})
    first, second = (make_order(toolbox, product=mug, billing={"email": KIT}, set_paid=True) for _ in range(2))
    ticket = inbox.prepare(inbox.add("You charged me twice.", sender=KIT).id, requests=["payment"])
    assert [each.tool for each in ticket.proposals] == ["orders_update", "refunds_request"]
    assert second["number"] in ticket.reply.text and not ticket.notices
    [notice] = inbox.prepare(ticket.id, requests=["cancel"]).notices
    assert ticket.order == second["number"] and f"#{first['number']} looks like the same order" in notice

    make_order(toolbox, billing={"email": KIT})
    assert inbox.add("Where is it?", sender=KIT).order is None


def test_staff_are_told_to_pick_an_order_before_the_reply_asks_for_one(inbox):
    ticket = inbox.prepare(inbox.add("Where is my order?", sender=ANN).id, requests=["delivery"])
    assert ticket.notices == ["The sender has orders. If you can tell which one is meant, pick it."]
    assert ticket.notices[0] not in inbox.prepare(ticket.id, order="1042").notices
    assert not inbox.prepare(inbox.add("Where is my order?", sender=KIT).id, requests=["delivery"]).notices
