"""What becomes of a mail: a new ticket, a message in the ticket that it answers, or something set aside."""

import hashlib
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from urllib.parse import urlsplit

from sqlmodel import Session, col, select

from woo_assist.approvals.redirects import note_order
from woo_assist.db.tables.inbox import TicketMessageRow, TicketReplyRow, TicketRow
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.db.tables.stores import StoreRow
from woo_assist.errors import InvalidInput
from woo_assist.mailboxes.composing import REPLY_ID
from woo_assist.mailboxes.intake import queue_intake
from woo_assist.mailboxes.vouching import is_vouched
from woo_assist.settings.tuning import load_tuning
from woo_assist.tickets.arrival import BY_MAILBOX, Incoming, receive
from woo_assist.tickets.message import Mail, Message, is_among, read_mail
from woo_assist.tickets.mime import Attachment

log = logging.getLogger(__name__)

MAX_MAIL_MB = 25
_MAX_THREAD = 20
_IDENTIFYING = re.compile(rb"^(message-id|from|date|subject):([^\n]*+(?:\n[ \t][^\n]*+)*+)", re.I | re.M)
_END_OF_HEADERS = re.compile(rb"\n\r?\n|\Z")
_PROGRAM = re.compile(r"(?:wordpress|woocommerce|no-?reply|do-?not-?reply)@")
_MAIL_SYSTEM = re.compile(r"(?:mailer-daemon|postmaster)@")
_OPEN_IT = "Open it in your mail program."
# WooCommerce's mails to the shop link to the order's page in wp-admin. "=" is "=3D" in quoted-printable.
_LINK_TO_AN_ORDER = re.compile(rb"/wp-admin/(?:post\.php\?post=|admin\.php\?page=(?:3D)?wc-orders)")
_ORDER_NOTIFICATION = (
    "This looks like the store's own notification about an order. It is a ticket because its Reply-To is a customer's "
    "address. To stop these, give it another recipient under WooCommerce > Settings > Emails."
)


@dataclass(frozen=True)
class Fetched:
    """A mail as the server handed it over."""

    raw: bytes
    arrived: datetime
    is_whole: bool = True
    is_answered: bool = False
    """Someone has answered it in a mail program."""


@dataclass(frozen=True)
class ReadMail:
    key: str
    message: Message
    arrived: datetime
    is_answered: bool = False
    is_readable: bool = True
    links_to_an_order: bool = False
    reports_on: tuple[str, ...] = ()
    """For a delivery report, the ids of the console's replies that it names."""
    is_failure: bool = False


def read_fetched(store: str, mail: Fetched) -> ReadMail:
    """The slow part, which needs no database. It never fails: a mail that cannot be read says so."""
    key = _arrival_key(store, mail)
    try:
        message = read_mail(mail.raw)
    except Exception as error:
        if not isinstance(error, InvalidInput):
            log.error("A mail could not be read: %s", type(error).__name__)
        why = str(error).partition(" Paste")[0] if isinstance(error, InvalidInput) else ""
        return ReadMail(key, _unreadable(mail, why), mail.arrived, mail.is_answered, is_readable=False)
    if not mail.is_whole:
        note = f"This mail is over {MAX_MAIL_MB} MB, so only its start was read, without its attachments. {_OPEN_IT}"
        message = _with_note(replace(message, attachments=()), note)
    if not _is_report(message):
        has_link = bool(_LINK_TO_AN_ORDER.search(mail.raw.replace(b"=\r\n", b"")))
        return ReadMail(key, message, mail.arrived, mail.is_answered, links_to_an_order=has_link)
    ids = tuple(dict.fromkeys(each.decode() for each in REPLY_ID.findall(mail.raw)))[:_MAX_THREAD]
    actions = {action.lower() for action in re.findall(rb"(?im)^action:[ \t]*(\w+)", mail.raw)}
    is_receipt = "disposition-notification" in message.header("content-type").lower()
    is_failure = not is_receipt and (b"failed" in actions or not actions)
    return ReadMail(key, message, mail.arrived, mail.is_answered, reports_on=ids, is_failure=is_failure)


def not_taken(store: str, identity: str, arrived: datetime) -> ReadMail:
    """For a mail that the server lists, and that could not be downloaded or stored."""
    note = f"A mail that arrived on {arrived:%d %b %Y at %H:%M %z} could not be fetched. {_OPEN_IT}"
    message = Message(f"From:\nSubject: A mail that could not be fetched\n\n[{note}]")
    return ReadMail(_digest(store.encode(), identity.encode()), message, arrived, is_readable=False)


def file_mail(session: Session, now: datetime, mailbox: MailboxRow, mail: ReadMail) -> TicketRow | None:
    """None for a mail that is stored already."""
    message, team = mail.message, _Team.of(session, mailbox)
    sender = team.customer_in(message)
    name = message.name if sender == message.reply_to else ""
    is_checked = sender == message.author and is_vouched(message, mailbox.auth_server)
    bounced = _tickets_with(session, mailbox, mail.reports_on, replies_only=True) if mail.is_failure else []
    thread = _tickets_with(session, mailbox, [*mail.reports_on, *message.thread[:_MAX_THREAD]])
    is_automatic = bool(bounced) or (mail.is_readable and team.needs_no_answer(message))
    if bounced:
        message = _with_note(message, "Our reply could not be delivered. This is the mail server's report.")
        joins: TicketRow | None = bounced[0]
    else:
        joins = next((each for each in thread if is_automatic or _is_from(session, each, sender)), None)
    # Someone else in her thread gets a ticket of their own, so that her question and her standing stay hers.
    other = thread[0] if thread and not joins else None
    is_notification = mail.links_to_an_order and team.sent_itself(message) and not (is_automatic or message.thread)
    if is_notification:
        # It is not the buyer's, or cancelling an order would bring a newer message that holds back the reply.
        message, sender, name, is_checked = _with_note(message, _ORDER_NOTIFICATION), "", "The store", False
    incoming = Incoming(
        text=message.text,
        sender=sender,
        sender_name=name,
        checked_by=BY_MAILBOX if is_checked else None,
        automatic=is_automatic and joins is not None,
        subject=message.subject,
        order=other.order if other else "",
        arrival_key=mail.key,
        mail_id=message.message_id or None,
        references=message.thread[:_MAX_THREAD][::-1],
        attachments=message.attachments,
        received_at=mail.arrived if mail.arrived >= mailbox.since else None,
    )
    ticket = receive(
        session,
        now,
        mailbox.store,
        incoming,
        channel="mailbox",
        mailbox=mailbox.name,
        joins=joins.id if joins else None,
        set_aside=not bounced and (is_automatic or (mail.is_answered and not joins)),
    )
    # Or each order would cost a reading, and have an unchecked ticket that sends its redirects to review.
    if ticket and not is_notification:
        queue_intake(session, ticket, incoming, now)
    if ticket and other and other.order_id:
        note_order(session, ticket.id, other.store, other.order_id, other.buyer)
    return ticket


@dataclass(frozen=True)
class _Team:
    senders: Collection[str]
    """The addresses that the mailbox and its store send from."""
    addresses: Collection[str]
    """Those, and all others of the team's, with domains as `@example.com`."""

    @classmethod
    def of(cls, session: Session, mailbox: MailboxRow) -> "_Team":
        site = urlsplit(session.exec(select(StoreRow.url).where(StoreRow.slug == mailbox.store)).one()).hostname or ""
        senders = {mailbox.address, mailbox.store_address}
        return cls(senders, {*senders, *load_tuning(session).own_addresses, f"@{site.removeprefix('www.')}"})

    def customer_in(self, message: Message) -> str:
        """Who a reply goes to. For a mail of the team's own, that is whoever it passes on, and never the mailbox."""
        if not is_among(message.reply_to, self.addresses):
            return message.reply_to
        if not is_among(message.author, self.addresses):
            return message.author
        inner = Mail.of(message.text).forwarded() or Mail.of(message.body)
        if inner.author and not is_among(inner.author, self.addresses):
            return inner.author
        return "" if message.reply_to in self.senders else message.reply_to

    def sent_itself(self, message: Message) -> bool:
        """Whether the store or the mailbox sent it, and no colleague."""
        return is_among(message.author, self.addresses) and bool(
            message.author in self.senders
            or _PROGRAM.match(message.author)
            or "PHPMailer" in message.header("x-mailer")
        )

    def needs_no_answer(self, message: Message) -> bool:
        """RFC 3834, and what the store sends itself. A contact form's mail looks like both, but for its Reply-To."""
        customer = self.customer_in(message)
        is_outsider = bool(customer) and not is_among(customer, self.addresses)
        if is_outsider and (customer != message.author or customer in message.header("reply-to").lower()):
            return False
        return bool(
            self.sent_itself(message)
            or _is_report(message)
            or not re.match(r"(?i)no\b|$", message.header("auto-submitted"))
            or message.header("return-path").replace(" ", "") == "<>"
            or message.header("precedence").lower() in ("bulk", "junk", "auto_reply")
            or {"x-autoreply", "x-autorespond"} & message.headers.keys()
        )


def _is_report(message: Message) -> bool:
    is_labelled = message.header("content-type").lower().startswith("multipart/report")
    return is_labelled or bool(_MAIL_SYSTEM.match(message.author)) or "x-failed-recipients" in message.headers


def _tickets_with(
    session: Session, mailbox: MailboxRow, mail_ids: Collection[str], *, replies_only: bool = False
) -> list[TicketRow]:
    """The store's tickets that hold a mail with one of these ids, those of the first id first."""
    if not mail_ids:
        return []
    found: list[tuple[str | None, TicketRow]] = []
    for table in (TicketReplyRow,) if replies_only else (TicketReplyRow, TicketMessageRow):
        holding = select(table.mail_id, TicketRow).join(TicketRow).where(col(table.mail_id).in_(mail_ids))
        ours = holding.where(TicketRow.store == mailbox.store, TicketRow.channel == "mailbox")
        found += session.exec(ours.order_by(col(TicketRow.created_at)).limit(_MAX_THREAD))
    return [ticket for wanted in mail_ids for mail_id, ticket in found if mail_id == wanted]


def _is_from(session: Session, ticket: TicketRow, sender: str) -> bool:
    written = select(TicketMessageRow.sender).filter_by(ticket_id=ticket.id, automatic=False)
    return bool(sender) and session.exec(written.order_by(col(TicketMessageRow.number).desc())).first() == sender


def _unreadable(mail: Fetched, why: str) -> Message:
    message = Message("From:\nSubject: A mail that could not be read")
    with suppress(Exception):
        message = read_mail(_split(mail.raw)[0] + b"\n\n")
    original = (Attachment("original.eml", "message/rfc822", mail.raw),) if mail.is_whole and mail.raw else ()
    note = " ".join(filter(None, ["This mail could not be read.", why, _OPEN_IT]))
    return _with_note(replace(message, attachments=original), note)


def _with_note(message: Message, note: str) -> Message:
    headers, _, body = message.text.partition("\n\n")
    return replace(message, text=f"{headers}\n\n[{note}]\n\n{body}".strip())


def _arrival_key(store: str, mail: Fetched) -> str:
    """The same after a move to another server. Its sender chooses the Message-ID, so that alone would not do."""
    headers, body = _split(mail.raw)
    named = sorted((name.lower(), b" ".join(value.split())) for name, value in _IDENTIFYING.findall(headers))
    has_own_mark = any(name in (b"message-id", b"date") for name, _ in named)
    moment = b"" if has_own_mark else b"%d" % mail.arrived.timestamp()
    return _digest(
        store.encode(), moment, b"\n".join(map(b":".join, named)) or headers, body.replace(b"\r", b"").strip()
    )


def _split(raw: bytes) -> tuple[bytes, bytes]:
    end = _END_OF_HEADERS.search(raw)
    assert end, "the pattern matches at the end"
    return raw[: end.start()], raw[end.end() :]


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()
