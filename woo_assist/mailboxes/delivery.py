"""Sends a reply that a person has approved, at most once.

SMTP cannot tell a repeat. So everything that can fail harmlessly comes first, the reply is then claimed with its
Message-ID, and once its text has been handed over it is never tried again.
"""

import logging
import smtplib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from imapclient import IMAPClient
from sqlmodel import Session, col, select

from woo_assist.access.actor import Role, Who
from woo_assist.access.audit import audit
from woo_assist.db.tables.inbox import ReplyState, TicketMessageRow, TicketReplyRow, TicketRow, TicketState
from woo_assist.db.tables.mailboxes import MailboxRow
from woo_assist.errors import Conflict, DatabaseDown, InvalidInput
from woo_assist.mailboxes.composing import compose, envelope_address, new_mail_id
from woo_assist.mailboxes.fetching import MailFetch, Overtaken
from woo_assist.mailboxes.login import Login
from woo_assist.mailboxes.sent_folder import FILE_THEIR_OWN, answers_in, keep_copy, searchable
from woo_assist.mailboxes.servers import MailboxProblem, MailServers, server_words
from woo_assist.services import Services
from woo_assist.stores.directory import find_store
from woo_assist.tickets.arrival import move
from woo_assist.tickets.sending import Outgoing, audit_reply, claim, finish, is_due, return_to_author
from woo_assist.tickets.ticket import Work, find_ticket, live_reply

log = logging.getLogger(__name__)

SENDING_LAPSES = timedelta(minutes=5)
"""Longer than all of the SMTP server's answers may take."""
_LAST_ANSWER_SECONDS = 120
_TAKEN_BEFORE_SENDING = 25
_ANSWERED = (
    "Someone has answered from a mail program: see the mailbox's Sent folder. Approve it again to send it all the same."
)


@dataclass(frozen=True)
class _Approved:
    """A reply as it stood when its sending began."""

    reply: TicketReplyRow
    ticket: TicketRow
    answered: TicketMessageRow
    mailbox: MailboxRow
    store_name: str


def send_reply(services: Services, servers: MailServers, reply_id: str) -> None:
    """Does nothing to one that is not due. One that cannot go returns to its author with the reason."""
    with services.db.write() as session:
        approved = _load_due(session, reply_id, services.clock())
    if approved:
        _MailDelivery(services, servers, approved).run()


def due_replies(session: Session) -> Sequence[str]:
    approved = select(TicketReplyRow.id).join(TicketRow).where(TicketReplyRow.state == ReplyState.APPROVED)
    return session.exec(approved.where(TicketRow.channel == "mailbox", TicketRow.waiting_for != "review")).all()


def doubt_abandoned(services: Services) -> None:
    """A reply whose sender has died may have gone."""
    now = services.clock()
    is_abandoned = col(TicketReplyRow.state) == ReplyState.SENDING, col(TicketReplyRow.sent_at) <= now - SENDING_LAPSES
    with services.db.read() as session:
        ids = session.exec(select(TicketReplyRow.id).where(*is_abandoned)).all()
    for id in ids:
        with services.db.write() as session:
            if (reply := _locked(session, id)) and reply.state == ReplyState.SENDING:
                _doubt(session, reply, "The console stopped while it was sending it.", now)


def doubt_open_replies(session: Session, now: datetime) -> None:
    """In a restored backup. They may have been sent since it was made."""
    is_open = col(TicketReplyRow.state).in_((ReplyState.APPROVED, ReplyState.SENDING))
    replies = session.exec(select(TicketReplyRow).join(TicketRow).where(is_open, TicketRow.channel == "mailbox")).all()
    for reply in replies:
        _doubt(session, reply, "It may have been sent after the backup was made.", now)


class SentReplyActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def settle(self, ticket_id: str, *, went: bool) -> None:
        """Say what became of a reply whose outcome is unknown. One that did not go can be approved again."""
        with self._services.db.write() as session:
            actor, now = self._who(session), self._services.clock()
            actor.require(Role.AGENT, "Settling a reply")
            ticket = find_ticket(session, actor, ticket_id, lock=True)
            reply = live_reply(session, ticket.id)
            if reply is None or reply.state != ReplyState.UNKNOWN:
                raise Conflict("This ticket has no reply whose outcome is unknown.")
            if went:
                finish(session, reply, ReplyState.SENT, now)
            else:
                return_to_author(session, reply, f"{actor.name} found that it did not go.", now)
            detail = "It went." if went else "It did not go."
            audit(session, now, actor.name, "reply.settled", ticket.id, detail, store=ticket.store)


class _MailDelivery:
    def __init__(self, services: Services, servers: MailServers, approved: _Approved) -> None:
        self._services = services
        self._servers = servers
        self._approved = approved
        self._login = Login.of(approved.mailbox, services.vault)
        self._mail_id = new_mail_id(approved.mailbox.address)

    def run(self) -> None:
        mailbox, reply = self._approved.mailbox, self._approved.reply
        try:
            recipient = envelope_address(reply.recipient)
            with self._servers.imap(self._login) as imap:
                if not self._is_up_to_date(imap):
                    return
                answers = self._answers(imap) - set(Work.model_validate(reply.work).answers_seen)
            if answers:
                self._give_back(_ANSWERED, answers)
                return
            with self._servers.smtp(self._login, mailbox.address) as smtp:
                _name_the_ends(smtp, mailbox.address, recipient)
                outgoing = self._services.background.run(claim(self._services, reply.id, self._mail_id))
                # The claim is for the approval as it is now, and the server was told of the one that was loaded.
                if outgoing and outgoing.recipient != reply.recipient:
                    self._record(refusal="Its recipient changed while it was being sent.")
                    return
                sent = outgoing and self._hand_over(smtp, outgoing)
        except (MailboxProblem, InvalidInput) as problem:
            self._give_back(str(problem))
            return
        except DatabaseDown:
            raise
        except Exception:
            # Or it would be tried in every round, and hold up the replies behind it.
            self._give_back("The console failed while preparing to send it. An admin can see why in its log.")
            raise
        if sent and mailbox.sent_folder and self._login.smtp.host not in FILE_THEIR_OWN:
            try:
                with self._servers.imap(self._login) as imap:
                    keep_copy(imap, mailbox.sent_folder, sent)
            except MailboxProblem as problem:
                log.warning("No copy of a reply is in the Sent folder of %s. %s", mailbox.name, problem.cause)

    def _is_up_to_date(self, imap: IMAPClient) -> bool:
        """Take new mail, which may hold the reply back. A backlog matters only if it has mail from the recipient."""
        mailbox, left = self._approved.mailbox, iter(range(_TAKEN_BEFORE_SENDING))
        fetch = MailFetch(self._services, mailbox)
        with suppress(Overtaken):
            fetch.take_new(imap, lambda: next(left, None) is not None)
        if fetch.result.is_complete:
            return True
        address = searchable(self._approved.reply.recipient)
        hers = ["UID", f"{mailbox.last_uid + 1}:*", "OR", "FROM", address, "HEADER", "Reply-To", address]
        return all(uid <= mailbox.last_uid for uid in imap.search(hers))

    def _answers(self, imap: IMAPClient) -> set[str]:
        approved, recipient = self._approved, self._approved.reply.recipient
        if not approved.mailbox.sent_folder:
            return set()
        with self._services.db.read() as session:
            ours = select(TicketReplyRow.mail_id).filter_by(recipient=recipient, state=ReplyState.SENT)
            but = set(filter(None, session.exec(ours)))
        mail_id, since = approved.answered.mail_id, approved.answered.received_at
        return answers_in(
            imap, approved.mailbox.sent_folder, mail_id=mail_id, recipient=recipient, since=since, but=but
        )

    def _hand_over(self, smtp: smtplib.SMTP, outgoing: Outgoing) -> bytes | None:
        """Gives the mail, if the server took it."""
        approved = self._approved
        answered = approved.answered
        raw = compose(
            address=approved.mailbox.address,
            name=approved.store_name,
            recipient=outgoing.recipient,
            subject=approved.ticket.subject,
            text=outgoing.text,
            mail_id=self._mail_id,
            thread=[*answered.references, answered.mail_id] if answered.mail_id else answered.references,
            now=self._services.clock(),
        )
        try:
            if smtp.sock:
                smtp.sock.settimeout(_LAST_ANSWER_SECONDS)
            code, words = smtp.data(raw)
        except smtplib.SMTPDataError as error:
            code, words = error.smtp_code, b""
        except OSError:
            code, words = 0, b""
        if code == 250:
            self._record()
            return raw
        if 400 <= code < 600:
            self._record(refusal=_refused("it", code, words))
        else:
            self._record(doubt="The mail server's answer was lost.")
        return None

    def _record(self, *, refusal: str = "", doubt: str = "") -> None:
        with self._services.db.write() as session:
            reply, now = _locked(session, self._approved.reply.id), self._services.clock()
            if not (reply and reply.mail_id == self._mail_id and reply.live_for):
                return
            if doubt:
                _doubt(session, reply, doubt, now)
            elif refusal:
                return_to_author(session, reply, refusal, now)
            else:
                audit_reply(session, reply, "reply.sent", now)
                finish(session, reply, ReplyState.SENT, now)

    def _give_back(self, why: str, answers: set[str] | None = None) -> None:
        """Unless another process has dealt with this approval meanwhile."""
        with self._services.db.write() as session:
            reply, now = _locked(session, self._approved.reply.id), self._services.clock()
            if reply and (reply.state, reply.approved_at) == (ReplyState.APPROVED, self._approved.reply.approved_at):
                seen = sorted({*Work.model_validate(reply.work).answers_seen, *(answers or ())})
                reply.work = reply.work | {"answers_seen": seen}
                return_to_author(session, reply, why, now)


def _load_due(session: Session, reply_id: str, now: datetime) -> _Approved | None:
    reply = session.get(TicketReplyRow, reply_id)
    if reply is None or not is_due(session, reply, now):
        return None
    ticket = session.get_one(TicketRow, reply.ticket_id)
    mailbox = session.get(MailboxRow, ticket.mailbox or "")
    if mailbox is None or mailbox.store != ticket.store:
        why = f"The mailbox {ticket.mailbox} is not connected to this store. Answer from a mail program."
        return_to_author(session, reply, why, now)
        return None
    answered = session.exec(select(TicketMessageRow).filter_by(ticket_id=ticket.id, number=reply.answers)).one()
    return _Approved(reply, ticket, answered, mailbox, find_store(session, ticket.store).own_name)


def _name_the_ends(smtp: smtplib.SMTP, sender: str, recipient: str) -> None:
    """Raises `InvalidInput`. Nothing has been sent yet."""
    if not recipient.isascii() and not smtp.has_extn("smtputf8"):
        raise InvalidInput("The mail server cannot send to an address with such letters before its @.")
    code, words = smtp.mail(sender, [] if recipient.isascii() else ["SMTPUTF8"])
    if code != 250:
        raise InvalidInput(_refused("the store's address", code, words))
    code, words = smtp.rcpt(recipient)
    if code not in (250, 251):
        raise InvalidInput(_refused("the recipient", code, words))


def _refused(what: str, code: int, words: bytes) -> str:
    return f"The mail server refused {what}: {server_words(smtplib.SMTPResponseException(code, words))}"


def _locked(session: Session, reply_id: str) -> TicketReplyRow | None:
    """Whoever changes a reply locks its ticket first."""
    ticket_id = session.exec(select(TicketReplyRow.ticket_id).filter_by(id=reply_id)).first()
    return (
        session.get(TicketReplyRow, reply_id) if session.get(TicketRow, ticket_id or "", with_for_update=True) else None
    )


def _doubt(session: Session, reply: TicketReplyRow, why: str, now: datetime) -> None:
    reply.state, reply.detail = ReplyState.UNKNOWN, why
    move(session.get_one(TicketRow, reply.ticket_id), TicketState.OPEN, now)
    audit_reply(session, reply, "reply.unknown", now)
