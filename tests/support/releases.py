"""Writes a release's database for tests/releases/, with a record of what it holds.

Run once for a release: `python -m tests.support.releases`. What an earlier release wrote is never written again.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from alembic.command import upgrade
from sqlalchemy import MetaData, NullPool, create_engine, func, make_url, select, text

from tests.support.endpoint import ScriptedEndpoint, call, say
from tests.support.hosts import Host
from tests.support.installations import blank_installation
from tests.support.mail import ADDRESS, AUTH_SERVER, MailProvider, mail
from tests.support.team import POSTGRES, make_environment
from tests.support.tickets import with_photo
from woo_assist.access.audit_log import AuditFilter
from woo_assist.console import Console
from woo_assist.db.migrate import alembic_config
from woo_assist.db.tables.stores import StoreRow
from woo_assist.demo.server import DemoStore
from woo_assist.shop.plan import Call
from woo_assist.telemetry.events import Rating
from woo_assist.telemetry.period import Period
from woo_assist.telemetry.selection import Selection
from woo_assist.telemetry.turn_list import Focus
from woo_assist.tickets.requests import NewAddress, Request
from woo_assist.tickets.wording import SavedReply

FOLDER = Path(__file__).parent.parent / "releases"
SECRET_KEY = "the-key-of-the-release-databases"
PASSWORD = "a password for the release databases"
COMMANDS = (
    "/order 1042",
    "/find ann@example.com",
    "/product trail tee",
    "/product TEE-TRAIL-M",
    "/coupon welcome10",
    "/sales last week",
    "/refund 1042",
    "/note 1042 Zoë rang about 5$/10$",
    "/status 1042 completed",
    "/price MUG-ENAMEL 21,50",
    "/stock MUG-ENAMEL +5",
    "/resend 1043",
)
MORE_COMMANDS = ("/subscription 401", "/orders processing", "/attention", "/refunds", "/policy returns", "/top")
MESSAGE = "From: Wei Chen <wei@example.org>\nSubject: Order 1049\n\nWhere is my money?"


def contents(console):
    """What users stored, read the way that the console reads it."""
    admin, agent = console.as_user("admin"), console.as_user("agent")
    conversations = agent.chat.conversations("demo") + agent.chat.conversations("shop")
    conversation_ids = [conversation.id for conversation in conversations]
    turns = [turn for id in conversation_ids for turn in agent.chat.turns(id)]
    with console.services.db.read() as session:
        credentials = console.services.directory.connection(session.get_one(StoreRow, "shop")).credentials
    days = Period.ending_today(3, admin.stores.get("demo").zone, console.services.clock())
    found = {
        "users": {user.name: user.role for user in admin.admin.list_users()},
        "settings": admin.admin.settings().model_dump(mode="json"),
        "stores": {store.slug: store.options.model_dump(mode="json") for store in admin.stores.list()},
        "credentials": [credentials.key, credentials.secret],
        "plugin_tools": {tool.name: tool.state for tool in admin.tools.list("demo").discovered},
        "conversations": [[conversation.title, conversation.has_summary] for conversation in conversations],
        "turns": [turn.as_json() | {"question": turn.question, "feedback": turn.feedback} for turn in turns],
        "cards": [card.model_dump(mode="json") for turn in turns for card in turn.cards],
        "plans": {one.id: one.plan.model_dump(mode="json") for one in admin.approvals.list().proposals},
        "audit": [entry.action for entry in admin.admin.audit_page(AuditFilter()).entries],
        "turns_in_telemetry": sum(
            admin.telemetry.turns(Selection(days, slug), Focus()).total for slug in admin.telemetry.inventory().stores
        ),
        "tickets": [ticket and what_was_written(ticket) for ticket in map(agent.chat.ticket, conversation_ids)],
        "inbox": [whole_ticket(admin, one) for store in ("demo", "shop") for one in admin.inbox.list(store=store)],
        "mailboxes": [[one.name, one.address, one.imap_url, one.auth_server] for one in admin.mailboxes.list()],
        "tokens": {token.name: token.stores for token in admin.tokens.list()},
        "replies": {reply.name: reply.text for reply in admin.replies.list("demo") if reply.level != "shipped"},
        "policies": {policy.title: policy.text for policy in admin.policies.list("demo")},
        "attention": [
            [one.item.number, one.item.reason, one.put_off and one.put_off.note]
            for one in agent.attention.list("demo").items
        ],
    }
    return json.loads(json.dumps(found))


def what_was_written(ticket):
    message = {"text": ticket.newest.text, "sender": ticket.newest.sender}
    return message | {"order": ticket.order or "", "buyer": ticket.buyer, "reference": ticket.reference}


def whole_ticket(staff, ticket):
    files = [staff.inbox.attachment(ticket.id, file.id) for message in ticket.messages for file in message.files]
    return ticket.as_json() | {
        "messages": [message.text for message in ticket.messages],
        "files": [[file.name, len(file.content)] for file in files],
        "earlier_replies": [reply.text for reply in ticket.earlier_replies],
        "returns": ticket.awaited_returns,
    }


def work_tickets(console, mailbox):
    """Leaves one sent, one waiting for its review, one waiting for a return, and one with a typed reply."""
    admin, inbox = console.as_user("admin"), console.as_user("agent").inbox
    admin.mailboxes.add("help", "shop", ADDRESS, mailbox.login(), auth_server=AUTH_SERVER)
    admin.tokens.issue("desk", ["shop"])
    mailbox.deliver(mail())
    admin.mailboxes.fetch()
    assert inbox.approve(inbox.prepare(inbox.list(store="shop")[0].id, requests=["delivery"]).id).state == "done"

    elsewhere = NewAddress(address_1="9 Elm St", city="Bend", state="OR", postcode="97701", country="US")
    mailbox.deliver(mail("Please send order 1042 to 9 Elm St, Bend, OR 97701.", vouched=False, Subject="Moved"))
    admin.mailboxes.fetch()
    moving = inbox.prepare(
        inbox.list("open", store="shop")[0].id, requests=[Request(kind="address", address=elsewhere)]
    )
    assert inbox.approve(moving.id).waiting_for == "review"

    (returning,) = (one for one in inbox.list(store="demo") if one.subject == "Return")
    assert inbox.approve(inbox.open(returning.id).ticket.id).waiting_for == "return"

    broken = inbox.add(with_photo("Order 1017 came broken."), store="demo", prepare=False)
    inbox.type_reply(inbox.prepare(broken.id, requests=["other"]).id, "Dear Ann, which item was it?")


def use(console, endpoint, shop, host):
    console.as_user().admin.add_user("admin", "admin", PASSWORD)
    admin = console.as_user("admin")
    admin.admin.add_user("agent", "agent", PASSWORD, stores=["demo"])
    admin.stores.add("shop", shop.url, shop.key, shop.secret)
    admin.admin.set_access("agent", "agent", ["demo", "shop"])
    admin.stores.set_options(
        "shop", instructions="Returns are free for 30 days.", write_rules={"coupons_create": "off"}
    )
    admin.admin.change_settings(
        summaries=True,
        summary_threshold=3,
        extra_headers={"X-Team": "support"},
        prices={"m": {"prompt": 1, "completion": 2}},
    )
    admin.tools.discover("demo")
    admin.tools.enable("demo", "loyalty/add-points")

    agent = console.as_user("agent")
    turns = [agent.chat.ask("demo", COMMANDS[0])]
    turns += [agent.chat.ask("demo", command, conversation=turns[0].conversation_id) for command in COMMANDS[1:]]
    note, status, price, stock, _left_waiting = (proposal.id for turn in turns for proposal in turn.proposals)
    for id in (note, status, price):
        agent.approvals.approve(id)
    agent.approvals.reject(stock, "Not counted yet")

    admin.replies.save(SavedReply("Danke", "Hallo {first_name},\n\n{sign_off}", language="de"), "demo")
    admin.policies.save("demo", "Gift wrap", "It is free in December.")
    ticket = agent.inbox.add(MESSAGE, store="demo", reference="4821", prepare=False).conversation_id
    for command in MORE_COMMANDS:
        agent.chat.ask("demo", command, conversation=ticket)
    request = Call(tool="refunds_request", arguments={"order": "1049", "reason": "Cancelled"})
    agent.approvals.approve(agent.approvals.propose("demo", request, words="Refund", conversation_id=ticket).id)
    oldest = agent.attention.read_now("demo").items[0].item
    agent.attention.put_off("demo", oldest, console.services.clock().date() + timedelta(days=9), "Rang the carrier")

    host.on("PUT").once().drop(apply=False)
    agent.approvals.approve(agent.chat.ask("shop", "/status 1043 on hold").proposals[0].id)

    points = call("wpab__loyalty__add-points", email="ann@example.com", points=10)
    summary = {"text": "Staff asked for points.", "facts": [{"kind": "email", "value": "ann@example.com"}]}
    endpoint.script(points, say("Please confirm."), say(json.dumps(summary)))
    agent.chat.rate(agent.chat.ask("demo", "Give ann@example.com 10 points").id, Rating.HELPFUL)


@contextmanager
def left_by_release(home):
    """The environment of a home folder whose SQLite database a release wrote.

    On PostgreSQL it is the same rows, in the tables that the migrations up to that release make there.
    """
    with blank_installation(home) as blank:
        environment = make_environment(home, secret_key=SECRET_KEY, database_url=blank.database_url)
        if POSTGRES:
            url = make_url(environment.database).set(drivername="postgresql+psycopg")
            source = create_engine(f"sqlite:///{home / 'woo-assist.sqlite'}", poolclass=NullPool)
            with source.connect() as old, create_engine(url, poolclass=NullPool).begin() as new:
                _copy(old, new)
        yield environment


def _copy(old, new):
    upgrade(alembic_config(new), old.scalar(text("SELECT version_num FROM alembic_version")))
    new.execute(text("SET LOCAL TIME ZONE 'UTC'"))
    new.execute(text("DELETE FROM setting"))  # The key that migrating an empty database has made.
    was, now = MetaData(), MetaData()
    was.reflect(old)
    now.reflect(new)
    for table in (table for table in now.sorted_tables if table.name != "alembic_version"):
        if rows := [dict(row) for row in old.execute(select(was.tables[table.name])).mappings()]:
            new.execute(table.insert(), rows)
        if (id := table.autoincrement_column) is not None:
            new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, id.name), func.max(id))))


def frozen_at(record):
    return lambda: datetime.fromisoformat(record["written_at"])


def main():
    target, host = FOLDER / f"{version('woo-assist')}.sqlite", Host()
    with tempfile.TemporaryDirectory() as folder, ScriptedEndpoint() as endpoint, MailProvider() as provider:
        os.environ["SSL_CERT_FILE"] = str(provider.certificate)
        environment = make_environment(Path(folder), secret_key=SECRET_KEY, chat_model="m", chat_url=endpoint.url)
        with DemoStore(Path(folder) / "shop", wrap=host) as shop, Console(environment=environment) as console:
            use(console, endpoint, shop, host)
            work_tickets(console, provider.account())
        record = {"written_at": console.services.clock().isoformat()}
        with closing(sqlite3.connect(environment.sqlite_file)) as connection:
            connection.execute("VACUUM INTO ?", [str(target)])
        with Console(environment=environment, clock=frozen_at(record)) as console:
            record["contents"] = contents(console)
    target.with_suffix(".json").write_text(json.dumps(record, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
