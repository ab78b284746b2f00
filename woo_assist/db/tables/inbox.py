"""Tickets: what customers wrote, the proposals that answer it, and the replies."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import BigInteger
from sqlmodel import JSON, Field, Index, SQLModel, UniqueConstraint, col

from woo_assist.db.personal import ERASED, Personal

_OF_TICKET = {"ticket_id": "ticket"}
_ABANDONED_AFTER = timedelta(days=90)
"""How much longer retention keeps an unfinished ticket that nobody touches."""


class TicketState(StrEnum):
    OPEN = "open"
    WAITING = "waiting"
    DONE = "done"
    SET_ASIDE = "set_aside"
    """It needs no answer, such as an automatic reply."""


class ReplyState(StrEnum):
    DRAFT = "draft"
    APPROVED = "approved"
    """A person has fixed its text and recipient. It goes once the ticket's changes have applied."""
    SENDING = "sending"
    UNKNOWN = "unknown"
    """The mail server's answer was lost."""
    SENT = "sent"
    COPIED = "copied"
    """Staff took it to their helpdesk or mail program."""


class TicketRow(SQLModel, table=True):
    __tablename__ = "ticket"
    __table_args__ = (
        Index("ix_ticket_queue", "state", "queued_at"),
        Index("ix_ticket_store_queue", "store", "state", "queued_at"),
        Index("ix_ticket_reference", "reference", "store"),
    )
    personal: ClassVar = Personal(
        "ticket",
        about={"order_id": "order"},
        clear={
            "state": "done",
            "waiting_for": "",
            "reference": "",
            "subject": ERASED,
            "buyer": "",
            "search": None,
            "reading": None,
        },
        keep=("id", "worker", "channel", "mailbox", "order", "read_by", "prompt_version", "overruled_by"),
        # A customer who was asked something may never write again.
        old=lambda before: (
            (col(TicketRow.updated_at) < before)
            & (
                col(TicketRow.state).in_(("done", "set_aside"))
                | (col(TicketRow.waiting_for) == "customer")
                | (col(TicketRow.updated_at) < before - _ABANDONED_AFTER)
            )
        ),
    )

    id: str = Field(primary_key=True)
    store: str = Field(foreign_key="store.slug")
    state: str = TicketState.OPEN
    waiting_for: str = ""
    """While it waits: "review", "sending", "return" or "customer"."""
    worker: str | None = None
    """Who is working on it."""
    channel: str
    """How it arrived: "pasted", "link", "api", "mailbox" or "sample"."""
    mailbox: str | None = None
    reference: str = ""
    """The helpdesk's name for it."""
    subject: str = ""
    order: str = ""
    """The order's number: as a helpdesk gave it, until the order is found."""
    order_id: int | None = Field(default=None, sa_type=BigInteger)
    buyer: str = ""
    """The order's billing email, as it was last read."""
    search: dict[str, Any] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    """The orders that it could be about. None until the stores have been searched."""
    conversation_id: str | None = Field(default=None, foreign_key="conversation.id", ondelete="SET NULL", index=True)
    reading: dict[str, Any] | None = Field(default=None, sa_type=JSON(none_as_null=True))
    """What the customer asks for. None until the newest message has been read."""
    read_by: str | None = None
    """The model that read it. None if staff alone did."""
    prompt_version: str | None = None
    corrected: bool = False
    """Staff changed what the model read."""
    overruled_by: str | None = None
    """Who decided to act for a sender who is not the buyer."""
    created_at: datetime
    queued_at: datetime
    """Its place in the list: since when the customer has waited, or when it left the open tickets."""
    updated_at: datetime = Field(index=True)


class TicketMessageRow(SQLModel, table=True):
    """The one place where a customer's words are kept."""

    __tablename__ = "ticket_message"
    __table_args__ = (
        UniqueConstraint("ticket_id", "number", name="uq_ticket_message_number"),
        UniqueConstraint("arrival_key", name="uq_ticket_message_arrival"),
        Index("ix_ticket_message_sender", "sender", "received_at"),
    )
    personal: ClassVar = Personal(
        part_of=_OF_TICKET,
        clear={"text": ERASED, "sender": "", "sender_name": "", "checked_by": None, "mail_id": None, "references": []},
        keep=("id", "arrival_key"),
    )

    id: str = Field(primary_key=True)
    ticket_id: str = Field(foreign_key="ticket.id", ondelete="CASCADE")
    number: int
    text: str
    """Empty for a helpdesk's link."""
    sender: str = ""
    """The address that a reply goes to, in lower case. Empty if it is unknown."""
    sender_name: str = ""
    checked_by: str | None = None
    """Who vouches for the sender from outside the text: a user, "(mailbox)" or "(helpdesk)"."""
    automatic: bool = False
    """No person wrote it, as with a bounce. It has no say in who the ticket's sender is."""
    arrival_key: str | None = None
    """A hash that is the same for a message that arrives twice. It outlives erasing."""
    mail_id: str | None = Field(default=None, index=True)
    """Its Message-ID."""
    references: list[str] = Field(default=[], sa_type=JSON)
    received_at: datetime


class TicketAttachmentRow(SQLModel, table=True):
    __tablename__ = "ticket_attachment"
    personal: ClassVar = Personal(
        part_of={"message_id": "ticket_message"}, delete=("name", "content_type", "content"), keep=("id",)
    )

    id: str = Field(primary_key=True)
    message_id: str = Field(foreign_key="ticket_message.id", ondelete="CASCADE", index=True)
    name: str
    content_type: str
    size: int
    content: bytes


class TicketOrderRow(SQLModel, table=True):
    """Each order that a ticket names or has been about. It stays when staff choose another order."""

    __tablename__ = "ticket_order"
    __table_args__ = (
        Index("ix_ticket_order_order", "store", "order_id"),
        Index("ix_ticket_order_buyer", "buyer"),
    )
    personal: ClassVar = Personal(about={"order_id": "order", **_OF_TICKET}, delete=("buyer",), keep=("store",))

    ticket_id: str = Field(primary_key=True, foreign_key="ticket.id", ondelete="CASCADE")
    store: str = Field(primary_key=True)
    order_id: int = Field(primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False})
    buyer: str
    """In lower case."""


class TicketReplyRow(SQLModel, table=True):
    __tablename__ = "ticket_reply"
    __table_args__ = (UniqueConstraint("live_for", name="uq_ticket_reply_live"),)
    personal: ClassVar = Personal(
        part_of=_OF_TICKET,
        delete=("work", "typed", "typed_over", "text", "recipient", "approved_facts", "detail", "mail_id"),
        keep=("id", "live_for", "state", "approved_by"),
        busy=lambda row: "A reply is being sent." if row.state == ReplyState.SENDING else "",
    )

    id: str = Field(primary_key=True)
    ticket_id: str = Field(foreign_key="ticket.id", ondelete="CASCADE", index=True)
    live_for: str | None = None
    """The ticket's id until this reply has gone, so that a ticket has one live reply."""
    state: str = Field(default=ReplyState.DRAFT, index=True)
    answers: int
    """The number of the newest message when it was prepared."""
    work: dict[str, Any] = Field(default={}, sa_type=JSON)
    """What the playbooks worked out. A draft's text is built from this and from the ticket's proposals."""
    typed: str | None = None
    """What staff wrote in place of the prepared text. Planning again never changes it."""
    typed_over: str | None = None
    """The prepared text as it stood when they did."""
    text: str = ""
    """As it was approved, and then as it went."""
    recipient: str = ""
    approved_by: str | None = None
    approved_at: datetime | None = None
    approved_facts: dict[str, Any] = Field(default={}, sa_type=JSON)
    """What the approval rests on: the proposals, and the order's payment and delivery."""
    mail_id: str | None = Field(default=None, index=True)
    detail: str = ""
    """Why it came back to its author."""
    created_at: datetime
    sent_at: datetime | None = None


class TicketProposalRow(SQLModel, table=True):
    """A proposal that was made for a ticket."""

    __tablename__ = "ticket_proposal"
    personal: ClassVar = None

    proposal_id: str = Field(primary_key=True, foreign_key="proposal.id", ondelete="CASCADE")
    ticket_id: str | None = Field(foreign_key="ticket.id", ondelete="SET NULL", index=True)
    """None once the ticket is deleted. Nobody then knows who asked for the change."""
    live: bool = True
    """It is in the ticket's present set: no reply has told of it, and no later plan has replaced it."""
    planned: bool = False
    """A playbook made it, and not staff or the chat."""
