"""Conversations and their turns.

Pydantic copies a mutable default. With a `default_factory`, SQLModel works out the factory's signature for every row.
"""

from datetime import datetime
from typing import Any, ClassVar

from sqlmodel import JSON, Field, Index, SQLModel, UniqueConstraint

from woo_assist.db.personal import ERASED, Personal


class ConversationRow(SQLModel, table=True):
    __tablename__ = "conversation"
    __table_args__ = (Index("ix_conversation_recent", "owner", "store", "updated_at"),)
    personal: ClassVar = Personal(
        "conversation",
        clear={"title": ERASED, "summary": None},
        keep=("id", "owner", "source", "running_turn", "told"),
    )

    id: str = Field(primary_key=True)
    store: str = Field(foreign_key="store.slug")
    owner: str
    title: str
    source: str
    created_at: datetime
    updated_at: datetime
    turns: int = 0
    running_turn: str | None = None
    told: dict[str, str] = Field(default={}, sa_type=JSON)
    """The state of each proposal as the history last gave it."""
    summaries_allowed: bool = True
    summary: dict[str, Any] | None = Field(default=None, sa_type=JSON)


class TurnRow(SQLModel, table=True):
    __tablename__ = "turn"
    __table_args__ = (
        UniqueConstraint("conversation_id", "number", name="uq_turn_number"),
        Index("ix_turn_rate", "asked_by", "started_at"),
    )
    personal: ClassVar = Personal(
        clear={
            "question": ERASED,
            "reply": "",
            "notice": "",
            "parts": [],
            "messages": [],
            "records": [],
            "folded": None,
        },
        keep=("id", "asked_by", "model", "outcome", "error_kind", "feedback"),
    )

    id: str = Field(primary_key=True)
    conversation_id: str = Field(foreign_key="conversation.id", ondelete="CASCADE")
    number: int
    asked_by: str
    question: str
    reply: str = ""
    model: str | None = None
    """None where a command answered."""
    started_at: datetime
    lease_until: datetime | None = Field(default=None, index=True)
    """Set only while the turn runs."""
    stop_requested: bool = False
    outcome: str | None = None
    error_kind: str | None = None
    notice: str = ""
    prompt_cut: bool = False
    parts: list[dict[str, Any]] = Field(default=[], sa_type=JSON)
    """What the screen shows, in order."""
    messages: list[dict[str, Any]] = Field(default=[], sa_type=JSON)
    """What the turn adds to the history."""
    records: list[list[str]] = Field(default=[], sa_type=JSON)
    """The family and id of each record that its tools returned."""
    feedback: str | None = None
    folded: str | None = None
    """All that it showed, for searching. Whoever changes that sets this to None, and the next search makes it again."""
