"""Proposals, and the leases that keep one writer on a record."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import ColumnElement
from sqlmodel import JSON, Field, Index, SQLModel, UniqueConstraint, col

from woo_assist.db.personal import ERASED, Personal


class ProposalRow(SQLModel, table=True):
    """Its plan never changes: a different preview is a different proposal."""

    __tablename__ = "proposal"
    __table_args__ = (
        UniqueConstraint("open_signature", name="uq_proposal_open"),
        Index("ix_proposal_state", "state", "closed_at"),
        Index("ix_proposal_store", "store", "closed_at"),
        Index("ix_proposal_requester", "requester", "closed_at"),
        Index("ix_proposal_tool", "tool", "closed_at"),
        Index("ix_proposal_news", "news_for", "created_at"),
    )
    personal: ClassVar = Personal(
        "proposal",
        # `erasing/proposals.py` finds a proposal by its records, and fills in the harmless part of the last two.
        clear={"detail": "", "words": ERASED, "ticket": "", "review_reason": None, "plan": {}, "progress": {}},
        keep=(
            *("id", "store_url", "tool", "state", "open_signature", "requester", "source", "conversation_id"),
            *("turn_id", "queued_by", "decided_by", "lease", "state_before", "news_for", "follows", "replaced_by"),
            "undone_by",
        ),
        old=lambda before: col(ProposalRow.closed_at) < before,
    )

    id: str = Field(primary_key=True)
    store: str = Field(foreign_key="store.slug")
    store_url: str
    """The address that it was planned against."""
    tool: str
    """The kind of write whose policy holds."""
    state: str
    detail: str = ""
    open_signature: str | None = None
    """Names the requester and the change until it closes, so that asking twice gives one proposal."""
    requester: str
    words: str = ""
    ticket: str = ""
    source: str
    conversation_id: str | None = None
    """No foreign key: a proposal outlives its conversation."""
    turn_id: str | None = None
    created_at: datetime
    expires_at: datetime
    confirmed_at: datetime | None = None
    review_reason: str | None = None
    """What the requester tells the approver."""
    queued_by: str | None = None
    """Who has given the last yes that it needs, while it waits for its turn."""
    decided_by: str | None = None
    decided_at: datetime | None = None
    closed_at: datetime | None = Field(default=None, index=True)
    due_at: datetime | None = Field(default=None, index=True)
    """When the sweep must act: the expiry, the end of the apply's lease, or the next look at a lost answer."""
    lease: str | None = None
    """Names the apply that holds it."""
    state_before: str | None = None
    """Where an apply that sends nothing returns to."""
    unknown_since: datetime | None = None
    news_for: str | None = None
    """The requester, until they have seen an outcome that they did not bring about."""
    follows: str | None = None
    """The proposal that this one replaces or undoes."""
    cut_down: bool = False
    """A part was dropped. That rejects the whole, and files the rest as the proposal that replaces it."""
    replaced_by: str | None = None
    undone_by: str | None = None
    plan: dict[str, Any] = Field(sa_type=JSON)
    progress: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """What has become of each record, by its key."""


class ProposalAskRow(SQLModel, table=True):
    """Each conversation and turn that asked for a proposal."""

    __tablename__ = "proposal_ask"
    personal: ClassVar = None

    conversation_id: str = Field(primary_key=True)
    proposal_id: str = Field(primary_key=True, foreign_key="proposal.id", index=True)
    turn_id: str = Field(primary_key=True)
    """Empty for a form."""
    at: datetime


class ProposalRecordRow(SQLModel, table=True):
    """What a proposal can be found by: each record that it is about, and its ticket under the key `ticket`."""

    __tablename__ = "proposal_record"
    personal: ClassVar = None  # Copied from the plan and the ticket reference, and made again when those are cleared.

    proposal_id: str = Field(primary_key=True, foreign_key="proposal.id")
    key: str = Field(primary_key=True)
    reference: str | None = Field(default=None, index=True)
    name: str = Field(index=True)
    """In lower case: an order's number, or another record's SKU and short name."""

    @classmethod
    def goes_by(cls, term: str) -> ColumnElement[bool]:
        """A number must stand whole: 104 is not order 1042, and 4821 is in the ticket ZD-4821."""
        holds = col(cls.name).contains(term.lower(), autoescape=True)
        return holds & col(cls.name).regexp_match(f"(^|[^0-9]){term}([^0-9]|$)") if term.isdecimal() else holds


class RecordLeaseRow(SQLModel, table=True):
    """Held for as long as its proposal is being applied, and while the write to this record is unknown."""

    __tablename__ = "record_lease"
    personal: ClassVar = None

    store: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    proposal_id: str = Field(foreign_key="proposal.id", index=True)
