"""Tickets that a helpdesk posts, and the tokens that let it."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select

from woo_assist.access.actor import Actor, Role, Who
from woo_assist.access.audit import audit
from woo_assist.db.tables.inbox import TicketMessageRow, TicketRow
from woo_assist.db.tables.mailboxes import HelpdeskTokenRow
from woo_assist.errors import Conflict, InvalidInput, NotAllowed, NotFound, SignedOut
from woo_assist.mailboxes.intake import queue_intake
from woo_assist.mailboxes.login import short_name
from woo_assist.services import Services
from woo_assist.stores.directory import find_row
from woo_assist.tickets.arrival import BY_HELPDESK, Incoming, receive
from woo_assist.tickets.enquiry import one_address, short_reference
from woo_assist.tickets.message import message_of

_PREFIX = "wat_"


@dataclass(frozen=True)
class HelpdeskToken:
    name: str
    stores: Sequence[str]
    created_by: str
    created_at: datetime
    used_at: datetime | None


class TokenActions:
    def __init__(self, services: Services, who: Who) -> None:
        self._services = services
        self._who = who

    def list(self) -> Sequence[HelpdeskToken]:
        with self._services.db.read() as session:
            self._admin(session)
            rows = session.exec(select(HelpdeskTokenRow).order_by(col(HelpdeskTokenRow.name)))
            return [HelpdeskToken(**row.model_dump(exclude={"digest"})) for row in rows]

    def issue(self, name: str, stores: Sequence[str]) -> str:
        """Gives the token, of which only a hash is kept."""
        token, now = _PREFIX + secrets.token_urlsafe(32), self._services.clock()
        with self._services.db.write() as session:
            actor, name = self._admin(session), short_name(name, "token")
            slugs = sorted({find_row(session, slug).slug for slug in stores})
            if not slugs:
                raise InvalidInput("Name at least one store that the token is for.")
            if session.get(HelpdeskTokenRow, name):
                raise Conflict(f"There is a token named {name} already.")
            row = HelpdeskTokenRow(
                name=name, digest=_digest(token), stores=slugs, created_by=actor.name, created_at=now
            )
            session.add(row)
            audit(session, now, actor.name, "token.issued", name, ", ".join(slugs))
        return token

    def revoke(self, name: str) -> None:
        with self._services.db.write() as session:
            actor = self._admin(session)
            if not (row := session.get(HelpdeskTokenRow, name.strip().lower())):
                raise NotFound(f"There is no token named {name.strip()}.")
            session.delete(row)
            audit(session, self._services.clock(), actor.name, "token.revoked", row.name)

    def _admin(self, session: Session) -> Actor:
        actor = self._who(session)
        actor.require(Role.ADMIN, "Managing helpdesk tokens")
        return actor


class _Posted(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    reference: str
    sender: str | None = Field(None, alias="from")
    subject: str | None = None
    text: str | None = None
    html: str | None = None
    store: str | None = None


@dataclass(frozen=True)
class PostedTicket:
    ticket_id: str
    is_new: bool
    """False for a message that had been posted before."""


def require_token(session: Session, token: str, *, lock: bool = False) -> HelpdeskTokenRow:
    """Raises `SignedOut`."""
    wanted = select(HelpdeskTokenRow).filter_by(digest=_digest(token))
    if row := session.exec(wanted.with_for_update() if lock else wanted).first():
        return row
    raise SignedOut("The token is missing, wrong or revoked. Send it as: Authorization: Bearer TOKEN")


def take_posted(services: Services, token: str, body: bytes) -> PostedTicket:
    """A message with a known reference joins that ticket. Raises `InvalidInput` and `NotAllowed`."""
    try:
        posted = _Posted.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, first['loc'])) or 'The body'}: {first['msg']}.") from None
    reference, sender = short_reference(posted.reference), one_address(posted.sender or "")
    if not reference:
        raise InvalidInput("The reference is empty.")
    is_html = not (posted.text or "").strip()
    written = (posted.html if is_html else posted.text) or ""
    if not (written.strip() or (posted.subject or "").strip()):
        raise InvalidInput("The ticket has no text, no html and no subject.")
    message = message_of(posted.sender or "", posted.subject or "", written, is_html=is_html)

    def store() -> PostedTicket:
        with services.db.write() as session:
            # The lock also keeps two first messages with one reference from making two tickets.
            row, now = require_token(session, token, lock=True), services.clock()
            slug, row.used_at = _store_meant(session, row, posted.store or ""), now
            key = _digest("\0".join([slug, reference, message.body]))
            incoming = Incoming(
                text=message.text,
                sender=sender,
                sender_name=message.name,
                checked_by=BY_HELPDESK,
                subject=message.subject,
                reference=reference,
                arrival_key=key,
            )
            same = select(TicketRow.id).filter_by(store=slug, reference=reference).where(TicketRow.channel != "mailbox")
            joins = session.exec(same.order_by(col(TicketRow.created_at).desc())).first()
            if ticket := receive(session, now, slug, incoming, channel="api", joins=joins):
                queue_intake(session, ticket, incoming, now)
                return PostedTicket(ticket.id, is_new=True)
            return PostedTicket(
                session.exec(select(TicketMessageRow.ticket_id).filter_by(arrival_key=key)).one(), False
            )

    try:
        return store()
    except IntegrityError:
        return store()  # The same message came at the same moment, with another token.


def _store_meant(session: Session, token: HelpdeskTokenRow, named: str) -> str:
    slug = named.strip().lower()
    if not slug and len(token.stores) > 1:
        raise InvalidInput(f"Name the store: this token is for {', '.join(token.stores)}.")
    slug = slug or token.stores[0]
    if slug not in token.stores or find_row(session, slug).removed:
        raise NotAllowed(f"This token is not for a store named {slug[:80]}.")
    return slug


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
