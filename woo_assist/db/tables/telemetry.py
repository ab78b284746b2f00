"""Telemetry. No column holds message text, arguments or customer data.

Times are whole milliseconds since 1970, so that the same arithmetic finds the day on SQLite and PostgreSQL.
"""

from typing import ClassVar

from sqlmodel import BigInteger, Field, Index, SQLModel, text


class Stamped(SQLModel):
    at_ms: int = Field(sa_type=BigInteger)
    prompt_version: str
    catalog_version: str
    stack: str
    model: str | None = None


class EventRow(Stamped, table=True):
    """What happened within a turn has the turn's own `at_ms`, so that a period never holds half a turn."""

    __tablename__ = "telemetry_event"
    __table_args__ = (
        Index("ix_telemetry_event_kind", "kind", "at_ms", "source", "tool", "detail", "duration_ms"),
        Index("ix_telemetry_event_turn", "turn_id"),
        Index(
            "ix_telemetry_event_proposal",
            "proposal_id",
            sqlite_where=text("proposal_id IS NOT NULL"),
            postgresql_where=text("proposal_id IS NOT NULL"),
        ),
    )
    personal: ClassVar = None

    id: int | None = Field(default=None, primary_key=True)
    kind: str
    store: str
    source: str
    answerer: str | None = None
    tool: str | None = None
    detail: str | None = None
    """One word from a fixed list: the failure, guard, card family, decision, rating or outcome."""
    duration_ms: int | None = Field(default=None, sa_type=BigInteger)
    offset_ms: int | None = Field(default=None, sa_type=BigInteger)
    """Since the turn began."""
    prompt_tokens: int | None = Field(default=None, sa_type=BigInteger)
    completion_tokens: int | None = Field(default=None, sa_type=BigInteger)
    cached_tokens: int | None = Field(default=None, sa_type=BigInteger)
    cache_written_tokens: int | None = Field(default=None, sa_type=BigInteger)
    conversation_id: str | None = None
    turn_id: str | None = None
    proposal_id: str | None = None


class TurnSummaryRow(Stamped, table=True):
    __tablename__ = "telemetry_turn"
    __table_args__ = (
        Index("ix_telemetry_turn_at", "at_ms"),
        # The filters' choices come from all turns on record. Sorting 130,000 of them took 200 ms on every click.
        # With the version first, SQLite takes this index for a comparison too, which then runs at half the speed.
        Index(
            "ix_telemetry_turn_seen", "source", "store", "model", "prompt_version", "catalog_version", "stack", "at_ms"
        ),
    )
    personal: ClassVar = None

    store: str
    source: str
    answerer: str
    outcome: str
    error_kind: str | None = None
    total_ms: int | None = Field(default=None, sa_type=BigInteger)
    """None for an interrupted turn, whose end nobody saw."""
    first_text_ms: int | None = Field(default=None, sa_type=BigInteger)
    model_ms: int = Field(sa_type=BigInteger)
    store_ms: int = Field(sa_type=BigInteger)
    model_calls: int
    tool_calls: int
    tool_failures: int
    prompt_tokens: int = Field(sa_type=BigInteger)
    completion_tokens: int = Field(sa_type=BigInteger)
    usage_missing: bool
    """A model call reported no usage, so the token counts are only a lower bound."""
    extra_tools_version: str | None = None
    conversation_id: str | None = None
    id: str = Field(primary_key=True)
    cached_tokens: int = Field(sa_type=BigInteger, sa_column_kwargs={"server_default": "0"})
    cache_written_tokens: int = Field(sa_type=BigInteger, sa_column_kwargs={"server_default": "0"})


class MonthlyUsageRow(SQLModel, table=True):
    """A running total for the monthly cap, which is read before every turn and must outlast pruning."""

    __tablename__ = "monthly_usage"
    personal: ClassVar = None

    month: str = Field(primary_key=True)
    """Such as 2026-03, in UTC."""
    model: str = Field(primary_key=True)
    prompt_tokens: int = Field(sa_type=BigInteger)
    completion_tokens: int = Field(sa_type=BigInteger)
    cached_tokens: int = Field(sa_type=BigInteger)
    cache_written_tokens: int = Field(sa_type=BigInteger)


class SmokeScoreRow(Stamped, table=True):
    __tablename__ = "telemetry_smoke_score"
    personal: ClassVar = None

    run_id: str = Field(primary_key=True)
    scenario: str = Field(primary_key=True)
    store: str | None = None
    """None for a run of release 0.2.0 or before."""
    repeats: int
    passes: int
    attempts: int
    tokens: int | None = Field(default=None, sa_type=BigInteger)
    seconds: float


class AnswerRow(SQLModel, table=True):
    """How staff dealt with a customer's latest message on a ticket."""

    __tablename__ = "telemetry_answer"
    personal: ClassVar = None

    ticket_id: str = Field(primary_key=True)
    message: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    at_ms: int = Field(sa_type=BigInteger, index=True)
    store: str
    is_first: bool
    kinds: str
    """The kinds of request that the ticket had not had before, with spaces between them."""
    waited_ms: int | None = Field(default=None, sa_type=BigInteger)
    """None if it was finished with no reply."""
    edited: bool = False
    model: str | None = None
    """The one that read the message."""
    prompt_version: str | None = None
    corrected: bool = False


class DamageRow(SQLModel, table=True):
    __tablename__ = "telemetry_damage"
    personal: ClassVar = None

    ticket_id: str = Field(primary_key=True)
    product: str = Field(primary_key=True)
    """Its SKU, or `id:123`."""
    at_ms: int = Field(sa_type=BigInteger, index=True)
    store: str
    name: str
    units: int


class GiveawayRow(SQLModel, table=True):
    """Money or goods that an applied proposal gave or promised."""

    __tablename__ = "telemetry_giveaway"
    personal: ClassVar = None

    id: str = Field(primary_key=True)
    at_ms: int = Field(sa_type=BigInteger, index=True)
    store: str
    kind: str
    currency: str
    thousandths: int = Field(sa_type=BigInteger)
    """Of the currency's unit, so that sums are exact."""
