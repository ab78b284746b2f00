"""The tickets that wait in the demo's inbox. Their replies are recorded, and go nowhere."""

import tomllib
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete

from woo_assist.access.actor import DEMO
from woo_assist.db.tables.inbox import TicketRow
from woo_assist.resources import data_path
from woo_assist.services import Services
from woo_assist.tickets.arrival import BY_MAILBOX, Incoming, receive
from woo_assist.tickets.message import message_of
from woo_assist.tickets.ticket import OrderSearched, StoredReading
from woo_assist.tickets.understanding import set_order

_APART = timedelta(minutes=23)


def put_samples(services: Services) -> None:
    """In place of those that are there."""
    with services.db.write() as session:
        drop_samples(session)
        _add(session, services.clock())


def drop_samples(session: Session) -> None:
    session.exec(delete(TicketRow).where(col(TicketRow.channel) == "sample"))


def _add(session: Session, now: datetime) -> None:
    samples = tomllib.loads(data_path("demo/tickets.toml").read_text(encoding="utf-8"))["ticket"]
    for at, sample in enumerate(samples):
        message = message_of(sample["from"], sample["subject"], sample["text"])
        checked_by = BY_MAILBOX if sample.get("checked", True) else None
        incoming = Incoming(message.text, message.author, message.name, checked_by, subject=message.subject)
        ticket = receive(session, now - (len(samples) - at) * _APART, DEMO, incoming, channel="sample")
        assert ticket, "Only a message with an arrival key can be a repeat."
        if order := sample.get("order"):
            set_order(session, ticket, order, str(order), sample.get("buyer", message.author))
        ticket.search = OrderSearched().model_dump(mode="json")
        ticket.reading = StoredReading(requests=sample["requests"]).model_dump(mode="json")
