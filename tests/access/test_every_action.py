"""Every public method of every group of actions, tried by every kind of caller."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import get_type_hints
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel

from tests.support.approvals import back_office, change_account
from tests.support.endpoint import ScriptedEndpoint, say
from tests.support.pages import PASSWORD, give_password
from tests.support.team import add_account, add_store, tune
from tests.support.tickets import conversation_on, with_photo
from tests.support.waiting import ended
from woo_assist.access.actor import Actor, Role
from woo_assist.access.audit_log import AuditFilter
from woo_assist.approvals.queries import Filters
from woo_assist.clock import utc_now
from woo_assist.console import Console, Staff
from woo_assist.db.schema import METADATA
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, SignedOut, Unavailable, WooAssistError
from woo_assist.lookup.attention_items import AttentionItem
from woo_assist.lookup.context import ReadyReply
from woo_assist.shop.plan import Call
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import Selection
from woo_assist.telemetry.turn_list import Focus
from woo_assist.tickets.enquiry import Enquiry
from woo_assist.tickets.helpdesk import sealed
from woo_assist.tickets.wording import SavedReply
from woo_assist.values import Reference
from woo_assist.woo.connection import Credentials

VIEWER, AGENT, APPROVER, ADMIN = Role
NOBODY = "nobody"


@dataclass(frozen=True)
class Action:
    role: Role
    """The least role that may do it."""
    attempt: Callable
    """Given the method and a `Work`."""
    on_store: bool = True
    """Whether it needs the grant of the store."""
    for_others: Role | str | None = None
    """Where it concerns one person's work: the least role that may do it to a colleague's."""
    ends: type | tuple = ()
    """How it ends for someone who may, where the state of things forbids it."""


@dataclass(frozen=True)
class Work:
    """What one person did while they were an agent with every store."""

    staff: Staff
    token: str
    shop: object
    endpoint: ScriptedEndpoint
    order: Reference
    conversation: str
    turn: str
    search: object
    ticket_search: object
    link: str
    ticket: str
    file: str
    waiting: str
    unwanted: str
    applied: str

    def searched(self, ticket_search):
        """Or its requests would reach the store later, and be taken for another action's."""
        self.staff.tickets.matches(ticket_search, wait_seconds=60)


LATE = AttentionItem(reason="unpaid", order_id=1, number="1", buyer="", status="", amount="", since=utc_now())


class Hidden(Exception):
    """The answer left the thing out, which is how a list refuses."""


class Greeting(BaseModel):
    word: str


def shown(found):
    if not found:
        raise Hidden


def among(id, found):
    shown(id in [each.id for each in found])


def anyone(attempt=lambda do, _: do(), role=VIEWER):
    return Action(role, attempt, on_store=False)


def admin(attempt=lambda do, _: do(), ends=()):
    return Action(ADMIN, attempt, ends=ends)


def reads(attempt):
    return Action(VIEWER, attempt, for_others=APPROVER)


def owns(attempt):
    return Action(VIEWER, attempt, for_others=NOBODY)


def decides(attempt, ends=()):
    return Action(AGENT, attempt, for_others=APPROVER, ends=ends)


def works(attempt=lambda do, w: do(w.ticket), ends=()):
    return Action(AGENT, attempt, ends=ends)


def lately(store="shop"):
    return Selection(Period.ending_today(7, ZoneInfo("UTC"), utc_now()), store)


def figures(*more):
    return Action(VIEWER, lambda do, _: shown(do(lately(), *more) != do(lately("no-such-store"), *more)))


def decided(decisions):
    shown("role" not in (decisions[0].refusal or "") and decisions[0].proposal)


def note(order, text):
    return Call(tool="order_notes_add", arguments={"order": order.id, "note": text})


# In the order that they are tried: what deletes or signs out comes last.
ACTIONS = {
    "account.me": anyone(),
    "banner.switches": anyone(),
    "account.has_password": anyone(),
    "telemetry.inventory": anyone(),
    "telemetry.pin_problems": anyone(),
    "telemetry.smoke_runs": anyone(lambda do, _: do(lately())),
    "telemetry.interventions": figures(),
    "telemetry.overview": figures(),
    "telemetry.iterations": figures(),
    "telemetry.stores": figures(),
    "telemetry.tools": figures(),
    "telemetry.feedback": figures(),
    "telemetry.cards": figures(),
    "telemetry.proposals": figures(),
    "telemetry.tickets": anyone(lambda do, _: do(lately())),
    "telemetry.side": figures(),
    "telemetry.turns": figures(Focus()),
    "telemetry.turns_csv": figures(),
    "telemetry.events_csv": figures(),
    "telemetry.steps": Action(VIEWER, lambda do, w: do(w.turn), for_others=VIEWER),
    "models.ask": anyone(lambda do, _: do("chat", "Hello")),
    "models.structured": anyone(lambda do, _: do("chat", "Hello", Greeting)),
    "models.why_off": anyone(),
    "models.default": admin(),
    "models.can_try": admin(),
    "models.spending": admin(),
    "models.offered": admin(),
    "models.check": admin(lambda do, _: do("test-model")),
    "search.start": Action(VIEWER, lambda do, w: shown(w.staff.search.progress(do("1"), wait_seconds=60).answers)),
    "search.progress": owns(lambda do, w: shown(do(w.search).answers)),
    "search.page": Action(VIEWER, lambda do, _: do("shop", "ann", 2)),
    "search.card": Action(VIEWER, lambda do, w: do("shop", w.order)),
    "search.reach": Action(VIEWER, lambda do, _: shown(do("shop").address)),
    "approvals.list": reads(lambda do, w: among(w.waiting, do().proposals)),
    "approvals.open_ids": reads(lambda do, w: shown(w.waiting in do(Filters()))),
    "approvals.to_confirm_in": owns(lambda do, w: among(w.waiting, do(w.conversation))),
    "approvals.get": reads(lambda do, w: do(w.waiting)),
    "approvals.get_many": reads(lambda do, w: shown(do([w.waiting]))),
    "banner.read": Action(AGENT, lambda do, _: shown(do().waiting)),
    "approvals.overview": Action(VIEWER, lambda do, _: shown("shop" in do().stores)),
    "approvals.open_on": reads(lambda do, w: among(w.waiting, [each for each in do("shop", w.order) if each.words])),
    "approvals.last_changed": Action(VIEWER, lambda do, w: shown(do("shop", [w.order]))),
    "approvals.news": owns(lambda do, w: among(w.applied, do())),
    "approvals.mark_seen": anyone(lambda do, w: do([w.applied])),
    "approvals.propose": Action(
        AGENT,
        lambda do, w: do("shop", note(w.order, "Another note"), words="", conversation_id=w.conversation),
        for_others=NOBODY,
    ),
    "approvals.set_ticket": decides(lambda do, w: do(w.waiting, "T-1")),
    "approvals.drop": decides(lambda do, w: do(w.waiting), Conflict),
    "approvals.take_offer": decides(lambda do, w: do(w.waiting), Conflict),
    "approvals.look_again": decides(lambda do, w: do(w.waiting), Conflict),
    "approvals.settle": decides(lambda do, w: do(w.waiting, "applied"), Conflict),
    "approvals.undo": decides(lambda do, w: do(w.applied), Conflict),
    "approvals.approve": decides(lambda do, w: do(w.waiting)),
    "approvals.reject": decides(lambda do, w: do(w.unwanted)),
    "approvals.approve_many": decides(lambda do, w: decided(do([w.unwanted]))),
    "approvals.approve_together": decides(lambda do, w: decided(do([w.unwanted]))),
    "approvals.reject_many": decides(lambda do, w: decided(do([w.unwanted]))),
    "approvals.propose_again": decides(lambda do, w: do(w.unwanted)),
    "search.stores": Action(VIEWER, lambda do, _: shown(do())),
    "attention.list": Action(VIEWER, lambda do, _: do("shop")),
    "attention.refresh": Action(VIEWER, lambda do, _: [reading.result() for reading in do("shop")]),
    "attention.read_now": Action(VIEWER, lambda do, _: do("shop")),
    "attention.put_off": Action(AGENT, lambda do, _: do("shop", LATE, date.max)),
    "attention.close": Action(APPROVER, lambda do, _: do("shop", LATE)),
    "attention.bring_back": Action(AGENT, lambda do, _: do("shop", LATE)),
    "tickets.find": Action(VIEWER, lambda do, w: w.searched(do(Enquiry(order=w.order.id), "shop"))),
    "tickets.matches": owns(lambda do, w: shown("shop" in [each.store.slug for each in do(w.ticket_search).matches])),
    "tickets.link": Action(VIEWER, lambda do, _: shown(do("shop", "7"))),
    "replies.for_order": Action(VIEWER, lambda do, w: do("shop", ReadyReply(text="", resolution={"handlings": []}))),
    "replies.paragraphs": admin(),
    "replies.list": admin(),
    "replies.save": admin(lambda do, _: do(SavedReply("Thanks", "Thank you."))),
    "replies.remove": admin(lambda do, _: do("Thanks")),
    "policies.list": admin(lambda do, _: do("shop")),
    "policies.save": admin(lambda do, _: do("shop", "Returns", "None.")),
    "policies.import_pages": admin(lambda do, _: do("shop")),
    "policies.remove": admin(lambda do, _: do("shop", "shop-11")),
    "inbox.add": Action(AGENT, lambda do, _: do("Hello", store="shop", prepare=False)),
    "inbox.follow_link": Action(VIEWER, lambda do, w: do(w.link)),
    "inbox.get": Action(VIEWER, lambda do, w: do(w.ticket), for_others=VIEWER),
    "inbox.list": Action(VIEWER, lambda do, w: among(w.ticket, do()), for_others=VIEWER),
    "inbox.lines": Action(VIEWER, lambda do, w: among(w.ticket, do())),
    "inbox.count": Action(VIEWER, lambda do, _: shown(do())),
    "inbox.next": Action(VIEWER, lambda do, _: shown(do())),
    "inbox.attachment": Action(VIEWER, lambda do, w: do(w.ticket, w.file)),
    "inbox.saved_replies": Action(VIEWER, lambda do, w: do(w.ticket)),
    "inbox.open": Action(VIEWER, lambda do, w: do(w.ticket)),
    "inbox.prepare": works(lambda do, w: do(w.ticket, requests=["other"])),
    "inbox.take_over": works(),
    "inbox.check_sender": works(lambda do, w: do(w.ticket, "kit@example.net")),
    "inbox.overrule": works(ends=Conflict),
    "inbox.give_rule": works(lambda do, w: do(w.ticket, "return_days", "30")),
    "inbox.type_reply": works(lambda do, w: do(w.ticket, "Hello.")),
    "inbox.translate": works(),
    "inbox.answer_question": works(ends=Conflict),
    "inbox.withdraw": works(lambda do, w: do(w.ticket, "none"), ends=Conflict),
    "inbox.goods_received": works(ends=Conflict),
    "inbox.confirm": works(),
    "inbox.approve": works(),
    "inbox.set_state": works(lambda do, w: do(w.ticket, "open")),
    "inbox.put_back": works(),
    "replies_by_mail.settle": works(lambda do, w: do(w.ticket, went=True), ends=Conflict),
    "mailboxes.silent": anyone(),
    "mailboxes.list": admin(),
    "mailboxes.fetch": admin(),
    "mailboxes.add": admin(lambda do, _: do("help", "shop", "no address", None), InvalidInput),
    "mailboxes.reconnect": admin(lambda do, _: do("help", None), NotFound),
    "mailboxes.check": admin(lambda do, _: do("help"), NotFound),
    "mailboxes.trust": admin(lambda do, _: do("help", "mx.example"), NotFound),
    "mailboxes.take_older": admin(lambda do, _: do("help", 7), NotFound),
    "mailboxes.remove": admin(lambda do, _: do("help"), NotFound),
    "tokens.issue": admin(lambda do, _: do("desk", ["shop"])),
    "tokens.list": admin(),
    "tokens.revoke": admin(lambda do, _: do("desk")),
    "chat.ticket": reads(lambda do, w: do(w.conversation)),
    "chat.conversations": owns(lambda do, w: among(w.conversation, do("shop"))),
    "chat.last_store": Action(VIEWER, lambda do, _: shown(do() == "shop")),
    "chat.conversation": reads(lambda do, w: do(w.conversation)),
    "chat.may_read": reads(lambda do, w: shown(do(w.conversation))),
    "chat.turns": reads(lambda do, w: do(w.conversation)),
    "chat.turn": reads(lambda do, w: do(w.turn)),
    "chat.progress": reads(lambda do, w: do(w.turn)),
    "chat.export": reads(lambda do, w: do(w.conversation)),
    "chat.note_card_opened": reads(lambda do, w: do(w.turn, "order")),
    "chat.starters": Action(VIEWER, lambda do, _: do("shop")),
    "chat.ask": owns(lambda do, w: do("shop", "/help", conversation=w.conversation)),
    "chat.send": owns(lambda do, w: ended(w.staff.chat, do("shop", "/help", conversation=w.conversation))),
    "chat.stop": owns(lambda do, w: do(w.turn)),
    "chat.show": owns(lambda do, w: do(w.turn, [w.order])),
    "chat.rate": owns(lambda do, w: do(w.turn, "too_slow")),
    "chat.rename": owns(lambda do, w: do(w.conversation, "Renamed")),
    "chat.allow_summaries": owns(lambda do, w: do(w.conversation, False)),
    "chat.delete": owns(lambda do, w: do(w.conversation)),
    "chat.run_samples": Action(VIEWER, lambda do, _: do()),
    "chat.remove_samples": Action(AGENT, lambda do, _: do()),
    "tools.list": admin(lambda do, _: do("shop")),
    "tools.discover": admin(lambda do, _: do("shop")),
    "tools.enable": admin(lambda do, _: do("shop", "pickup/opening-hours")),
    "tools.disable": admin(lambda do, _: do("shop", "pickup/opening-hours")),
    "tools.add_server": admin(lambda do, w: do(["shop"], "helpdesk", w.endpoint.url), Unavailable),
    "tools.remove_server": admin(lambda do, _: do("shop", "helpdesk"), NotFound),
    "erasure.find": admin(lambda do, _: do("nobody@example.com")),
    "erasure.erase": admin(lambda do, _: do("nobody@example.com")),
    "admin.audit_page": Action(APPROVER, lambda do, _: shown(do(AuditFilter(store="shop")).total)),
    "admin.audit_choices": Action(APPROVER, lambda do, _: shown("shop" in do().stores)),
    "admin.audit_csv": Action(APPROVER, lambda do, w: shown(w.applied in do(AuditFilter()))),
    "admin.list_users": admin(),
    "webhook.status": admin(),
    "webhook.send_test": admin(ends=(Conflict,)),
    "webhook.dismiss": admin(lambda do, _: do(1)),
    "admin.link": admin(lambda do, _: do("colleague", "https://id.example#7")),
    "admin.unlink": admin(lambda do, _: do("colleague")),
    "admin.has_single_sign_on": admin(),
    "admin.add_user": admin(lambda do, _: do("new", "viewer", None, email="new@example.com")),
    "admin.set_access": admin(lambda do, _: do("colleague", "admin", None)),
    "admin.set_email": admin(lambda do, _: do("colleague", "colleague@example.com")),
    "admin.reset_password": admin(lambda do, _: do("colleague", "another password")),
    "admin.set_enabled": admin(lambda do, _: do("colleague", False)),
    "admin.settings": admin(),
    "admin.change_settings": admin(lambda do, _: do(writes_paused=True)),
    "stores.list": Action(VIEWER, lambda do, _: shown(do())),
    "stores.get": Action(VIEWER, lambda do, _: do("shop")),
    "stores.why_ineligible": Action(VIEWER, lambda do, _: shown(do("shop") is None)),
    "stores.overview": admin(),
    "stores.details": admin(lambda do, _: do("shop")),
    "stores.edit": admin(lambda do, _: do("shop")),
    "stores.check": admin(lambda do, _: do("shop")),
    "stores.set_options": admin(lambda do, _: do("shop", writes_paused=True)),
    "stores.set_rules": admin(lambda do, _: do("shop", {"return_days": 14})),
    "stores.set_enabled": admin(lambda do, _: do("shop", False)),
    "stores.reset_demo": admin(),
    "stores.remove": admin(lambda do, _: do("shop")),
    "stores.add": admin(lambda do, w: do("shop", w.shop.url, w.shop.key, w.shop.secret)),
    "account.change_password": anyone(lambda do, w: do(PASSWORD, "another password", keep=w.token)),
    "account.sign_out": anyone(lambda do, w: do(w.token)),
}
CALLERS = {
    **{role.value: {"role": role} for role in Role},
    "without the store": {"role": APPROVER, "stores": []},
    "disabled": {"role": ADMIN, "enabled": False},
    "signed out": {"role": ADMIN},
}


@pytest.fixture
def endpoint():
    with ScriptedEndpoint(lambda request: say('{"word": "hello"}')) as endpoint:
        yield endpoint


@pytest.fixture
def console(environment, endpoint, shop):
    with Console(environment=environment.model_copy(update={"chat_url": endpoint.url, "chat_model": "m"})) as console:
        add_store(console, "shop", shop, credentials=Credentials(shop.user, shop.application_password))
        tune(console, write_rules={"order_notes_add": "review"}, ticket_link="https://help.example/{ticket}")
        yield console


def test_the_table_has_every_public_method():
    staff = get_type_hints(Staff).items()
    public = {f"{actions}.{name}" for actions, kind in staff for name, _ in inspect.getmembers(kind) if name[0] != "_"}
    assert public == ACTIONS.keys()


@pytest.mark.parametrize(
    "caller", [name if name == "admin" else pytest.param(name, marks=pytest.mark.sqlite_is_enough) for name in CALLERS]
)
def test_every_action(caller, console, shop, host, endpoint):
    with back_office(shop, host) as office:
        order = Reference("order", office.order())
    add_account(console, "boss", ADMIN)
    add_account(console, "caller", AGENT)
    give_password(console, "caller")
    token = console.sign_ins.with_password("caller", PASSWORD, "127.0.0.1")
    staff = console.staff(console.sign_ins.who(token))
    known = {"staff": staff, "token": token, "shop": shop, "endpoint": endpoint, "order": order}
    own = Work(**known, **work_of(staff, console, order))
    others = replace(own, **work_of(colleague := add_account(console, "colleague", AGENT), console, order))
    colleague.approvals.approve(others.waiting)
    endpoint.script(say("I have refunded order 987654."))
    colleague.chat.ask("shop", "Something for the output checks to count")

    change_account(console, "caller", **CALLERS[caller])
    if caller == "signed out":
        staff.account.sign_out(token)

    found, expected = {}, {}
    for name, action in ACTIONS.items():
        actions, method = name.split(".")
        for whose, work, role in [("a colleague's", others, action.for_others), ("own", own, action.role)]:
            if role:
                before = traces(console, host, endpoint)
                result = result_of(action, getattr(getattr(staff, actions), method), work)
                untouched = result == "allowed" or traces(console, host, endpoint) == before
                found[name, whose] = result if untouched else f"{result}, but it left a trace"
                expected[name, whose] = due(caller, action, role)
    assert {key: (found[key], expected[key]) for key in found if found[key] != expected[key]} == {}


def work_of(staff, console, order):
    name = staff.account.me().name
    turn = staff.chat.ask("shop", f"/order {order.id}", conversation_on(staff, "Hello"))
    ticket = staff.inbox.add(with_photo("Hello"), store="shop", prepare=False)
    staff.chat.rate(turn.id, "helpful")
    applied, waiting, unwanted = (
        staff.approvals.propose("shop", note(order, f"{name} {n}"), words="Do", conversation_id=turn.conversation_id).id
        for n in range(3)
    )
    staff.approvals.approve(applied)
    console.as_user("boss").approvals.approve(applied)
    search = staff.search.start(order.id)
    staff.search.progress(search, wait_seconds=60)
    ticket_search = staff.tickets.find(Enquiry(order=order.id))
    staff.tickets.matches(ticket_search, wait_seconds=60)
    tickets = {
        "ticket_search": ticket_search,
        "link": sealed({"order": "none", "store": "shop"}, console.services.vault),
    }
    tickets |= {"ticket": ticket.id, "file": ticket.newest.files[0].id}
    proposals = {"applied": applied, "waiting": waiting, "unwanted": unwanted}
    return {"conversation": turn.conversation_id, "turn": turn.id, "search": search, **tickets, **proposals}


def result_of(action, method, work):
    try:
        action.attempt(method, work)
    except SignedOut:
        return "signed out"
    except action.ends:
        return "allowed"
    except (NotAllowed, NotFound, Hidden):
        return "refused"
    except WooAssistError as error:
        return repr(error)
    return "allowed"


def due(caller, action, role):
    if caller in ("disabled", "signed out"):
        return "signed out"
    if role == NOBODY or (caller == "without the store" and action.on_store):
        return "refused"
    return "allowed" if Actor("caller", CALLERS[caller]["role"]).at_least(role) else "refused"


def traces(console, host, endpoint):
    """A refusal changes no row, and reaches neither the store nor the model."""
    with console.services.db.read() as session:
        driver = session.connection().connection.driver_connection  # This is asked thousands of times.
        rows = [driver.execute(f'SELECT * FROM "{name}"').fetchall() for name in METADATA.tables]
    return rows, len(host.requests), len(endpoint.requests)
