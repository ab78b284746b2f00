"""A ticket belongs to its store's team, and has messages, proposals and replies. It was a part of one conversation."""

import re

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0012"
down_revision = "0011"

_TIME = sqlmodel.UTCDateTime()
_OLD = sa.table("ticket", *map(sa.column, ("conversation_id", "text", "sender", "order", "buyer", "reference")))
_CONVERSATION = sa.table(
    "conversation",
    *map(sa.column, ("id", "store", "owner")),
    sa.column("created_at", _TIME),
    sa.column("updated_at", _TIME),
)
_TURN = sa.table("turn", *map(sa.column, ("conversation_id", "number", "question")), sa.column("records", sa.JSON))
_PROPOSAL = sa.table("proposal", *map(sa.column, ("id", "conversation_id", "closed_at")), sa.column("plan", sa.JSON))


def upgrade() -> None:
    connection = op.get_bind()
    first_turn = (_TURN.c.conversation_id == _CONVERSATION.c.id) & (_TURN.c.number == 1)
    stored = connection.execute(
        sa.select(_OLD, _CONVERSATION, _TURN.c.question, _TURN.c.records).select_from(
            _OLD.join(_CONVERSATION, _CONVERSATION.c.id == _OLD.c.conversation_id).outerjoin(_TURN, first_turn)
        )
    ).all()
    op.drop_table("ticket")
    ticket, message, order, proposal = _create_tables()

    # A ticket takes its conversation's id.
    ids, unfinished, links = {old.id for old in stored}, set(), []
    for row in connection.execute(sa.select(_PROPOSAL)):
        ticket_id = row.conversation_id if row.conversation_id in ids else None
        if ticket_id or row.plan.get("sender") in ("other", "unknown"):
            links.append({"proposal_id": row.id, "ticket_id": ticket_id, "live": not row.closed_at, "planned": False})
        if not row.closed_at:
            unfinished.add(ticket_id)

    for old in stored:
        order_id = _order_id(old.order, old.question, old.records) if old.buyer else None
        subject = re.search(r"(?im)^subject:(.*)", old.text.partition("\n\n")[0])
        connection.execute(
            ticket.insert(),
            {
                "id": old.id,
                "store": old.store,
                "state": "open" if old.id in unfinished else "done",
                "waiting_for": "",
                "worker": old.owner,
                "channel": "pasted" if old.text else "link",
                "reference": old.reference,
                "subject": subject[1].strip()[:200] if subject else "",
                "order": old.order,
                "order_id": order_id,
                "buyer": old.buyer,
                "conversation_id": old.id,
                "corrected": False,
                "created_at": old.created_at,
                "queued_at": old.created_at,
                "updated_at": old.updated_at,
            },
        )
        # Nothing says whether a stored sender came from staff or from a header in the text, so none is checked.
        connection.execute(
            message.insert(),
            {
                "id": old.id,
                "ticket_id": old.id,
                "number": 1,
                "text": old.text,
                "sender": old.sender.lower(),
                "sender_name": "",
                "automatic": False,
                "references": [],
                "received_at": old.created_at,
            },
        )
        if order_id:
            about = {"ticket_id": old.id, "store": old.store, "order_id": order_id, "buyer": old.buyer.strip().lower()}
            connection.execute(order.insert(), about)
    if links:
        connection.execute(proposal.insert(), links)


def _order_id(number: str, question: str | None, records: list[list[str]] | None) -> int | None:
    """Only the number was kept. The conversation began by showing that order, and its first turn has the id."""
    shown = [id for family, id in records or () if family == "order"] if (question or "").startswith("/order ") else []
    id = shown[0] if shown else number
    return int(id) if id.isdecimal() and len(id) < 19 else None


def _create_tables() -> tuple[sa.Table, sa.Table, sa.Table, sa.Table]:
    ticket = op.create_table(
        "ticket",
        *_texts("id", "store", "state", "waiting_for", "channel", "reference", "subject", "order", "buyer"),
        *_texts("worker", "mailbox", "conversation_id", "read_by", "prompt_version", "overruled_by", nullable=True),
        sa.Column("order_id", sa.BigInteger()),
        sa.Column("search", sa.JSON()),
        sa.Column("reading", sa.JSON()),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        *(sa.Column(name, _TIME, nullable=False) for name in ("created_at", "queued_at", "updated_at")),
        sa.PrimaryKeyConstraint("id", name="pk_ticket"),
        sa.ForeignKeyConstraint(["store"], ["store.slug"]),
        sa.ForeignKeyConstraint(["conversation_id"], ["conversation.id"], ondelete="SET NULL"),
        sa.Index("ix_ticket_queue", "state", "queued_at"),
        sa.Index("ix_ticket_store_queue", "store", "state", "queued_at"),
        sa.Index("ix_ticket_reference", "reference", "store"),
        sa.Index("ix_ticket_conversation_id", "conversation_id"),
        sa.Index("ix_ticket_updated_at", "updated_at"),
    )
    message = op.create_table(
        "ticket_message",
        *_texts("id", "ticket_id", "text", "sender", "sender_name"),
        *_texts("checked_by", "arrival_key", "mail_id", nullable=True),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("automatic", sa.Boolean(), nullable=False),
        sa.Column("references", sa.JSON(), nullable=False),
        sa.Column("received_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        _of_ticket("CASCADE"),
        sa.UniqueConstraint("ticket_id", "number", name="uq_ticket_message_number"),
        sa.UniqueConstraint("arrival_key", name="uq_ticket_message_arrival"),
        sa.Index("ix_ticket_message_sender", "sender", "received_at"),
        sa.Index("ix_ticket_message_mail_id", "mail_id"),
    )
    op.create_table(
        "ticket_attachment",
        *_texts("id", "message_id", "name", "content_type"),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.ForeignKeyConstraint(["message_id"], ["ticket_message.id"], ondelete="CASCADE"),
        sa.Index("ix_ticket_attachment_message_id", "message_id"),
    )
    order = op.create_table(
        "ticket_order",
        *_texts("ticket_id", "store", "buyer"),
        sa.Column("order_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("ticket_id", "store", "order_id"),
        _of_ticket("CASCADE"),
        sa.Index("ix_ticket_order_order", "store", "order_id"),
        sa.Index("ix_ticket_order_buyer", "buyer"),
    )
    op.create_table(
        "ticket_reply",
        *_texts("id", "ticket_id", "state", "text", "recipient", "detail"),
        *_texts("live_for", "typed", "typed_over", "approved_by", "mail_id", nullable=True),
        sa.Column("answers", sa.Integer(), nullable=False),
        sa.Column("work", sa.JSON(), nullable=False),
        sa.Column("approved_facts", sa.JSON(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("approved_at", _TIME),
        sa.Column("sent_at", _TIME),
        sa.PrimaryKeyConstraint("id"),
        _of_ticket("CASCADE"),
        sa.UniqueConstraint("live_for", name="uq_ticket_reply_live"),
        sa.Index("ix_ticket_reply_ticket_id", "ticket_id"),
        sa.Index("ix_ticket_reply_state", "state"),
        sa.Index("ix_ticket_reply_mail_id", "mail_id"),
    )
    proposal = op.create_table(
        "ticket_proposal",
        *_texts("proposal_id"),
        *_texts("ticket_id", nullable=True),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("planned", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("proposal_id"),
        sa.ForeignKeyConstraint(["proposal_id"], ["proposal.id"], ondelete="CASCADE"),
        _of_ticket("SET NULL"),
        sa.Index("ix_ticket_proposal_ticket_id", "ticket_id"),
    )
    return ticket, message, order, proposal


def _of_ticket(on_delete: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["ticket_id"], ["ticket.id"], ondelete=on_delete)


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sqlmodel.AutoString(), nullable=nullable) for name in names]
