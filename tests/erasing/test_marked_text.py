"""Staff work on two customers by every road, with marked text in every free field. One of them is then erased."""

import json
import random
from dataclasses import dataclass
from datetime import date

import pytest

from tests.support.approvals import propose, set_options
from tests.support.endpoint import call, calls, say
from tests.support.erasing import anonymise, applied, dump, talk, traces, traces_in_home
from tests.support.team import tune
from tests.support.tickets import arrives, reads, with_photo
from tests.support.waiting import eventually
from woo_assist.access.audit_log import AuditFilter
from woo_assist.erasing.retention import apply_retention
from woo_assist.values import Reference

HERS, HIS = "qzher", "qzhis"
HER_PHONE = r"555.?0171"


@dataclass
class Case:
    """Every text of this customer's begins with `mark`."""

    team: object
    office: object
    endpoint: object
    mark: str
    phone: str

    def __post_init__(self):
        self.agent, self.admin = self.team.as_user("agent"), self.team.as_user("admin")
        self.email = f"{self.mark}@example.org"

    def order(self, **fields):
        """A new one for each piece of work, so that the order of the work does not matter."""
        mark = self.mark
        address = {"first_name": f"{mark}first", "last_name": f"{mark}last", "company": f"{mark} Ltd", "country": "US"}
        address |= {"address_1": f"1 {mark} Road", "city": f"{mark}ton", "state": "OR", "postcode": "97201"}
        billing = address | {"email": self.email, "phone": self.phone}
        return str(self.office.paid_order(billing=billing, shipping=address, customer_note=f"{mark} note", **fields))

    def text(self, what):
        """It has neither their name nor their email, so only the record can lead to it."""
        return f"{self.mark} {what}"


def in_chat(case):
    order = case.order()
    turns = talk(case.agent, f"/order {order}", f"/note {order} {case.text('note')}", f"/find {case.phone}")
    talk(case.agent, f"/policy {case.text('question')}", conversation=turns[0].conversation_id)
    case.agent.chat.rename(turns[0].conversation_id, case.text("title"))
    assert case.agent.chat.conversations("shop", search=case.mark)


def with_a_model(case):
    order = case.order()
    tune(case.team, summaries=True, summary_threshold=3)
    case.endpoint.script(
        calls(call("orders_get", order=order), reasoning=case.text("reasoning")),
        say(case.text("answer")),
        say(json.dumps({"text": case.text("summary")})),
    )
    [turn] = talk(case.agent, f"What about {order}? {case.text('question')}")
    eventually(lambda: case.agent.chat.conversation(turn.conversation_id).has_summary)
    tune(case.team, summaries=False)
    case.endpoint.script(say(case.text("answer from memory")))
    talk(case.agent, case.text("and their street?"), conversation=turn.conversation_id)


def in_a_deleted_conversation(case):
    [turn] = talk(case.agent, f"/note {case.order()} {case.text('note')}")
    case.agent.approvals.approve(turn.proposals[0].id)
    case.agent.chat.delete(turn.conversation_id)


def from_a_search_card(case):
    order = case.order()
    case.agent.search.card("shop", Reference("order", order))
    note = applied(case.team, "order_notes_add", order=order, note=case.text("IBAN"))
    case.admin.approvals.set_ticket(note.id, f"{case.mark}-7")
    moved = applied(case.team, "orders_update", order=order, shipping={"address_1": case.text("new street")})
    case.admin.approvals.undo(moved.id)
    applied(case.team, "order_tracking_add", order=order, number=f"{case.mark}123456", carrier=case.text("carrier"))


def on_approvals(case):
    order, approvals = case.order(), case.agent.approvals
    rejected = propose(approvals, "orders_resend_email", order=order)
    approvals.reject(rejected.id, case.text("rejection"))
    again = approvals.propose_again(rejected.id)
    approvals.set_ticket(again.id, case.text("reference"))
    bulk = propose(approvals, "orders_bulk_update", orders=[order, case.order()], status="on-hold")
    approvals.approve(approvals.drop(bulk.id, records=[f"order:{order}"]).id, reason=case.text("for the approver"))
    stale = propose(approvals, "orders_update", order=order, shipping={"address_1": case.text("street")})
    case.office.put(f"orders/{order}", shipping={"address_1": case.text("street typed in the store")})
    assert approvals.approve(stale.id).state == "stale"


def giving_money_and_goods(case):
    applied(case.team, "refunds_request", order=case.order(), amount="5", reason=case.text("reason"))
    items = [f"id:{case.office.product(stock=5)}"]
    applied(case.team, "orders_create", for_order=case.order(), items=items, reason=case.text("reason"))
    order = case.order()
    sent_back = [f"id:{case.office.get(f'orders/{order}')['line_items'][0]['product_id']}"]
    applied(case.team, "returns_update", order=order, items=sent_back, reason=case.text("reason"))
    applied(case.team, "returns_update", order=order, mark="closed", reason=case.text("reason"))
    applied(case.team, "coupons_create", code=f"sorry-{case.mark}", amount="5", kind="percent", email=case.email)
    applied(case.team, "coupons_update", code=f"sorry-{case.mark}", usage_limit=2)
    applied(case.team, "coupons_create", code=f"{case.mark}-5", amount="5", kind="percent", order=case.order())
    talk(case.agent, f"/coupon sorry-{case.mark}")


def on_attention(case):
    order = case.order()
    applied(case.team, "refunds_request", order=order, amount="5", reason=case.text("reason"))
    [listed] = (each for each in case.admin.attention.read_now("shop").items if each.item.number == order)
    case.agent.attention.put_off("shop", listed.item, case.team.services.clock().date().max, case.text("put off"))


def on_a_ticket(case):
    order = case.order()
    message = f"From: {case.email}\nSubject: {case.text('subject')}\n\n{case.text('message')}"
    inbox = case.agent.inbox
    ticket = inbox.add(message, store="shop", sender=case.email, reference=case.text("reference"), prepare=False)
    inbox.prepare(ticket.id, order=order, requests=["address"], details={"address_2": case.text("flat")})
    conversation = inbox.type_reply(ticket.id, case.text("reply")).conversation_id
    talk(case.agent, f"/note {order} {case.text('note')}", conversation=conversation)


def on_a_mail_that_a_model_reads(case):
    order, inbox = case.order(), case.agent.inbox
    mail = with_photo(f"Order {order}. {case.text('message')}", f"{case.mark} <{case.email}>", case.text("subject"))
    reading = reads({"kind": "question", "about": case.text("keywords")}, language="de")
    case.endpoint.script(reading, say(case.text("translation")))
    ticket = inbox.add(mail.replace(b"mug.png", f"{case.mark}.png".encode()), store="shop", sender=case.email)
    assert ticket.read_by and ticket.messages[0].files
    inbox.give_rule(ticket.id, "return_instructions", case.text("rule"))
    inbox.type_reply(ticket.id, case.text("reply"))
    inbox.translate(ticket.id)
    assert inbox.approve(ticket.id).reply.state == "copied"
    arrives(case.team, case.text("second message"), case.email, joins=ticket.id)


def on_tickets_that_only_a_record_or_an_address_leads_to(case):
    inbox = case.agent.inbox
    arrives(case.team, case.text("with no order"), case.email)
    relative = inbox.add(
        case.text("from a relative"), store="shop", sender=f"{case.mark}.son@example.net", prepare=False
    )
    inbox.prepare(relative.id, order=case.order(), requests=["address"], details={"address_2": case.text("flat")})
    inbox.overrule(relative.id)
    inbox.confirm(relative.id, reason=case.text("for the approver"))


WORK = (
    *(in_chat, with_a_model, in_a_deleted_conversation, from_a_search_card, on_approvals, giving_money_and_goods),
    *(on_attention, on_a_ticket, on_a_mail_that_a_model_reads, on_tickets_that_only_a_record_or_an_address_leads_to),
)


@pytest.fixture
def work(team, agent, office, endpoint):
    def work(seed):
        set_options(team, order_notes=True)
        cases = Case(team, office, endpoint, HERS, "503 555 0171"), Case(team, office, endpoint, HIS, "503 555 0172")
        steps = [(step, case) for step in WORK for case in cases]
        random.Random(seed).shuffle(steps)
        for step, case in steps:
            step(case)
        return cases

    return work


@pytest.mark.parametrize(("seed", "store_erased_first"), [(1, False), (2, True)])
def test_no_marker_is_left_and_the_other_customer_is_whole(team, erasure, office, host, work, seed, store_erased_first):
    hers, _ = work(seed)
    if store_erased_first:
        anonymise(office, hers.email)
    before, writes = dump(team), len(host.writes)

    found = erasure.find(hers.email)
    assert (dump(team), found.doubtful, len(found.closings)) == (before, [], 4)
    assert erasure.erase(hers.email) == found

    assert traces(team, f"{HERS}|{HER_PHONE}") == traces_in_home(team, f"{HERS}|{HER_PHONE}") == []
    after = dump(team)
    assert sum(table == "ticket_attachment" for table, _ in after) == 1
    his = [key for key, text in before.items() if HIS in text and key[0] != "attention"]
    assert [key for key in his if after.get(key) != before[key]] == []
    assert after["attention", ("shop",)].count(HIS) == before["attention", ("shop",)].count(HIS) > 0
    assert (len(host.writes), erasure.find(hers.email).places) == (writes, [])
    read_everything(team)


def test_retention_clears_the_same_by_age(team, office, clock, work):
    work(3)
    tune(team, transcript_retention_days=30, event_retention_days=30)
    before = dump(team)
    apply_retention(team.services)
    assert dump(team) == before

    finish_open_work(team, office, clock)
    clock.advance(days=400)
    team.recover()
    apply_retention(team.services)
    assert traces(team, f"{HERS}|{HIS}|555.?017[12]") == []
    read_everything(team)


def finish_open_work(team, office, clock):
    """What is still owed or put off is not old."""
    admin = team.as_user("admin")
    for listed in admin.attention.read_now("shop").items:
        if listed.put_off:
            admin.attention.put_off("shop", listed.item, date.fromordinal(clock().toordinal() + 9), listed.put_off.note)
        if listed.item.reason == "refund_requested":
            office.post(f"orders/{listed.item.order_id}/refunds", amount="5.00", api_refund=False)
    admin.attention.read_now("shop")


def read_everything(team):
    admin, agent = team.as_user("admin"), team.as_user("agent")
    assert all(agent.chat.export(each.id) for each in agent.chat.conversations("shop"))
    assert all(each.as_json() and each.fact() for each in admin.approvals.list(limit=100).proposals)
    assert all(admin.inbox.get(each.id).as_json() for each in admin.inbox.lines())
    assert admin.admin.audit_csv(AuditFilter())
    assert admin.attention.read_now("shop").readings[0].problem == ""
