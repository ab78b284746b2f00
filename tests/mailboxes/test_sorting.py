"""What becomes of each kind of mail. No mail server is needed."""

from datetime import timedelta

import pytest
from sqlmodel import col, select

from tests.support.mail import ADDRESS, AUTH_SERVER, mail
from tests.support.team import tune
from woo_assist.clock import utc_now
from woo_assist.db.tables.inbox import TicketAttachmentRow, TicketMessageRow, TicketOrderRow, TicketReplyRow, TicketRow
from woo_assist.db.tables.mailboxes import IntakeRow, MailboxRow
from woo_assist.mailboxes.composing import new_mail_id
from woo_assist.mailboxes.sorting import Fetched, file_mail, read_fetched
from woo_assist.mailboxes.vouching import MICROSOFT, is_vouched
from woo_assist.tickets.message import read_mail

MAILBOX = MailboxRow(
    name="help",
    store="demo",
    address=ADDRESS,
    store_address="owner@example.com",
    auth_server=AUTH_SERVER,
    since=utc_now() - timedelta(7),
)
ANN, PASS = "ann@example.com", "dmarc=pass header.from=example.com"


@pytest.mark.parametrize(
    ("results", "server", "is_checked"),
    [
        ([f'mx.a; spf=pass (a (nested) comment) smtp.mailfrom="b=c@x";\n {PASS}'], "mx.a", True),
        (["MX.A 1; dmarc=pass (p=NONE) header.from=Example.com"], "mx.a", True),
        (["mx.a; dkim=pass header.i=@example.com header.s=k"], "mx.a", True),
        (
            ["spf=pass smtp.mailfrom=example.com;dmarc=pass action=none header.from=example.com;compauth=pass"],
            MICROSOFT,
            True,
        ),
        ([f"mx.a; {PASS}"], "", False),
        ([f"mx.b; {PASS}"], "mx.a", False),
        ([f"microsoft-365; {PASS}"], MICROSOFT, False),
        (["mx.a; dmarc=fail header.from=example.com", f"mx.a; {PASS}"], "mx.a", False),
        (["mx.a; dmarc=pass header.from=example.com.evil.example"], "mx.a", False),
        (["mx.a; dkim=pass header.d=evil.example; spf=pass smtp.mailfrom=evil.example"], "mx.a", False),
        (["mx.a; dkim=pass header.d=example.com; dmarc=fail header.from=example.com"], "mx.a", False),
        ([f"mx.a; spf=pass (domain of x; {PASS} ;)"], "mx.a", False),
        ([f'mx.a; spf=pass (domain of "x); {PASS} ;("@evil.example is fine)'], "mx.a", False),
        ([f"mx.a; spf=pass smtp.helo=x; {PASS}; dmarc=fail header.from=example.com"], "mx.a", False),
        (
            ["mx.a; spf=pass smtp.mailfrom==?utf-8?q?=3Bdmarc=3Dpass_header.from=3Dexample.com=3B?=@e.example"],
            "mx.a",
            False,
        ),
        ([f"mx.a;{' ' * (3995 - len(PASS))}{PASS}.evil.example"], "mx.a", False),
    ],
)
def test_only_the_mailboxs_own_server_vouches(results, server, is_checked):
    raw = "".join(f"Authentication-Results: {each}\n" for each in results) + f"From: Ann <{ANN}>\n\nHi"
    assert is_vouched(read_mail(raw.encode()), server) is is_checked


@pytest.mark.parametrize(
    ("written", "is_checked"),
    [
        (ANN, True),
        (f"{ANN} <{ANN}>", True),
        ('"Lee, Ann (home) <eve@example.com>" <Ann@Example.com>', True),
        (f"=?utf-8?q?L=C3=A9e=2C_Ann?= [Acme] <{ANN}> (home)", True),
        (f"eve@example.com ((a) <{ANN}>)", False),
        (f"eve@example.com [{ANN}]", False),
        ("<eve+=?utf-8?q?=20ann?=@example.com>", False),
        (f"<'{ANN}>", False),
        (f"<{ANN}>\nFrom: eve@example.com", False),
    ],
)
def test_a_user_of_the_same_provider_cannot_pass_for_another(written, is_checked):
    message = read_mail(f"Authentication-Results: mx.a; {PASS}\nFrom: {written}\n\nHi".encode())
    assert (message.author, is_vouched(message, "mx.a")) == (ANN, is_checked)


@pytest.fixture
def take(console):
    """Files a mail, and gives its ticket and message. None if it was stored before."""

    def take(made, mailbox=MAILBOX, age=timedelta(), **facts):
        raw = made if isinstance(made, bytes) else made.as_bytes()
        read = read_fetched("demo", Fetched(raw, utc_now() - age, **facts))
        with console.services.db.write() as session:
            ticket = file_mail(session, utc_now(), mailbox, read)
            return ticket and (ticket, session.exec(select(TicketMessageRow).filter_by(arrival_key=read.key)).one())

    return take


def test_each_kind_of_mail(console, take):
    tune(console, own_addresses=["juniper.example"])
    form = {"Reply_To": ANN, "Auto_Submitted": "auto-generated", "Precedence": "bulk", "X_Mailer": "PHPMailer 6"}
    forwarded = f"See this.\n\n---------- Forwarded message ---------\nFrom: Ann <{ANN}>\nDate: today\n\nHi"
    kinds = {
        "vouched": (mail(), "open", ANN, True),
        "forged": (mail(vouched=False), "open", ANN, False),
        "another Reply-To": (mail(Reply_To="eve@example.net"), "open", "eve@example.net", False),
        "the buyer in Reply-To": (mail(sender="eve@example.net", Reply_To=ANN), "open", ANN, False),
        "contact form": (mail(sender="owner@example.com", **form), "open", ANN, False),
        "form as its visitor": (mail(vouched=False, **form), "open", ANN, False),
        "form with no Reply-To": (mail(f"From: {ANN}\n\nHi", "wordpress@juniper.example"), "open", ANN, False),
        "group": (mail(sender=ADDRESS, Reply_To=ANN, List_Id="<help>", Precedence="list"), "open", ANN, False),
        "group in Reply-To": (mail(Reply_To=ADDRESS, Auto_Submitted="no"), "open", ANN, True),
        "forwarded": (mail(forwarded, "kim@juniper.example", Subject="Fwd: Hi"), "open", ANN, False),
        "colleague": (mail(sender="kim@juniper.example"), "open", "kim@juniper.example", True),
        "out of office": (mail(Auto_Submitted="auto-replied"), "set_aside", ANN, True),
        "autoresponder": (mail(X_Autoreply="yes"), "set_aside", ANN, True),
        "newsletter": (mail(Precedence="Bulk"), "set_aside", ANN, True),
        "no return path": (mail(Return_Path="<>"), "set_aside", ANN, True),
        "low stock": (mail(sender="owner@example.com", Reply_To="owner@example.com"), "set_aside", "", False),
        "our own": (mail(sender=ADDRESS), "set_aside", "", False),
    }
    for name, (made, *wanted) in kinds.items():
        ticket, message = take(made)
        assert [ticket.state, message.sender, message.checked_by is not None] == wanted, name
    assert take(mail(), is_answered=True)[0].state == "set_aside"


def test_a_new_order_mail_is_a_ticket_that_is_not_the_buyers_and_costs_no_reading(console, take):
    link = '<a href="https://juniper.example/wp-admin/admin.php?page=wc-orders&amp;action=edit&amp;id=1042">Order</a>'
    made = mail(sender="owner@example.com", Reply_To=ANN, Subject="[Juniper]: New order #1042")
    made.set_content(link, "html")
    ticket, message = take(made)
    assert (ticket.state, message.sender, "WooCommerce > Settings > Emails" in message.text) == ("open", "", True)
    with console.services.db.read() as session:
        assert session.exec(select(IntakeRow)).all() == []
    assert take(mail(link))[1].sender == ANN


def test_a_mail_is_dated_by_its_arrival_unless_that_cannot_be(take):
    for days, wanted in ((3, 3), (-3, 0), (20_000, 0)):
        ticket, message = take(mail(), age=timedelta(days))
        assert ((utc_now() - ticket.queued_at).days, (utc_now() - message.received_at).days) == (wanted, wanted)


def test_a_mail_is_known_by_its_content_and_not_by_its_id_alone(take):
    first = mail(Message_ID="<same@example.com>")
    assert take(first)
    assert take(b"Received: by another server\r\n" + first.as_bytes().replace(b"\n", b"\r\n")) is None
    assert take(mail("Another question", Message_ID="<same@example.com>"))
    assert take(mail(Message_ID=None))


def answered(console, ticket):
    """Gives the id of the reply that closed it."""
    mail_id = new_mail_id(ADDRESS)
    with console.services.db.write() as session:
        session.get_one(TicketRow, ticket.id).sqlmodel_update({"state": "done", "order": "1042", "order_id": 1042})
        reply = {"state": "sent", "answers": 1, "mail_id": mail_id, "created_at": utc_now()}
        session.add(TicketReplyRow(id=ticket.id, ticket_id=ticket.id, **reply))
    return mail_id


def test_her_answer_reopens_her_ticket_and_nobody_elses_does(console, take):
    hers, _ = take(mail())
    reply = answered(console, hers)

    away, message = take(mail(In_Reply_To=reply, Auto_Submitted="auto-replied"))
    assert (away.id, away.state, message.automatic) == (hers.id, "done", True)

    strangers, _ = take(mail("Send it to me", "eve@example.net", In_Reply_To=reply))
    assert strangers.id != hers.id and strangers.order == "1042"
    with console.services.db.read() as session:
        assert session.get(TicketOrderRow, (strangers.id, "demo", 1042))
        assert session.get_one(TicketRow, hers.id).state == "done"

    again, message = take(mail("Thanks, but", vouched=False, References=f"<other@example.com> {reply}"))
    assert (again.id, again.state, message.checked_by) == (hers.id, "open", None)
    moved, _ = take(mail(In_Reply_To=reply), MailboxRow(**MAILBOX.model_dump() | {"name": "help-2"}))
    assert (moved.id, moved.mailbox) == (hers.id, "help-2")


def report(action, mail_id):
    return (
        "Return-Path: <>\nFrom: MAILER-DAEMON@mx.example\nSubject: Delivery status\n"
        "Content-Type: multipart/report; report-type=delivery-status; boundary=b\n\n--b\n\n550 No such user\n--b\n"
        f"Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx\n\nAction: {action}\n--b\n"
        f"Content-Type: text/rfc822-headers\n\nMessage-ID: {mail_id}\n--b--\n"
    ).encode()


def test_a_bounce_of_our_reply_reopens_its_ticket(console, take):
    hers, _ = take(mail())
    reply = answered(console, hers)
    assert take(report("failed", "<someone.elses@example.com>"))[0].state == "set_aside"
    delayed, _ = take(report("delayed", reply))
    assert (delayed.id, delayed.state) == (hers.id, "done")
    bounced, message = take(report("failed", reply))
    assert (bounced.id, bounced.state, message.automatic) == (hers.id, "open", True)
    assert "Our reply could not be delivered" in message.text and "550 No such user" in message.text


def test_a_mail_that_cannot_be_read_says_so_and_can_be_downloaded(console, take):
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (at, at) for at in range(50))
    raw = b"From: ann@example.com\nSubject: Deep\n" + nested
    ticket, message = take(raw)
    assert (ticket.state, ticket.subject, message.sender) == ("open", "Deep", ANN)
    assert "could not be read. That mail's parts are nested more than 20 deep." in message.text
    with console.services.db.read() as session:
        assert session.exec(select(col(TicketAttachmentRow.content))).all() == [raw]
    assert "over 25 MB" in take(mail(), is_whole=False)[1].text
    assert take(b"\0\xff")[0].state == take(b"")[0].state == "open"
