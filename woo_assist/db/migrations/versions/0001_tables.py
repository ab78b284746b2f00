"""Create the tables."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "account",
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("role", sqlmodel.AutoString(), nullable=False),
        sa.Column("stores", sa.JSON(), nullable=True),
        sa.Column("password_hash", sqlmodel.AutoString(), nullable=True),
        sa.Column("email", sqlmodel.AutoString(), nullable=True),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("signed_in_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
        sa.UniqueConstraint("email", name="uq_account_email"),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("actor", sqlmodel.AutoString(), nullable=False),
        sa.Column("action", sqlmodel.AutoString(), nullable=False),
        sa.Column("store", sqlmodel.AutoString(), nullable=True),
        sa.Column("subject", sqlmodel.AutoString(), nullable=False),
        sa.Column("detail", sqlmodel.AutoString(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("audit", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_audit_at"), ["at"], unique=False)

    op.create_table(
        "setting",
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "sign_in_attempt",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name_hash", sqlmodel.AutoString(), nullable=False),
        sa.Column("address", sqlmodel.AutoString(), nullable=False),
        sa.Column("at", sqlmodel.UTCDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("sign_in_attempt", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_sign_in_attempt_at"), ["at"], unique=False)

    op.create_table(
        "store",
        sa.Column("slug", sqlmodel.AutoString(), nullable=False),
        sa.Column("url", sqlmodel.AutoString(), nullable=False),
        sa.Column("credentials", sqlmodel.AutoString(), nullable=True),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("profile", sa.JSON(), nullable=True),
        sa.Column("can_write", sa.Boolean(), nullable=False),
        sa.Column("problem", sqlmodel.AutoString(), nullable=True),
        sa.Column("checked_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("report", sa.JSON(), nullable=True),
        sa.Column("upkeep_claimed_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("slug"),
    )
    op.create_table(
        "telemetry_event",
        sa.Column("at_ms", sa.BigInteger(), nullable=False),
        sa.Column("prompt_version", sqlmodel.AutoString(), nullable=False),
        sa.Column("catalog_version", sqlmodel.AutoString(), nullable=False),
        sa.Column("stack", sqlmodel.AutoString(), nullable=False),
        sa.Column("model", sqlmodel.AutoString(), nullable=True),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sqlmodel.AutoString(), nullable=False),
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("source", sqlmodel.AutoString(), nullable=False),
        sa.Column("answerer", sqlmodel.AutoString(), nullable=True),
        sa.Column("tool", sqlmodel.AutoString(), nullable=True),
        sa.Column("detail", sqlmodel.AutoString(), nullable=True),
        sa.Column("duration_ms", sa.BigInteger(), nullable=True),
        sa.Column("offset_ms", sa.BigInteger(), nullable=True),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=True),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=True),
        sa.Column("conversation_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("turn_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("proposal_id", sqlmodel.AutoString(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("telemetry_event", schema=None) as batch_op:
        batch_op.create_index(
            "ix_telemetry_event_kind", ["kind", "at_ms", "source", "tool", "detail", "duration_ms"], unique=False
        )
        batch_op.create_index(
            "ix_telemetry_event_proposal",
            ["proposal_id"],
            unique=False,
            sqlite_where=sa.text("proposal_id IS NOT NULL"),
            postgresql_where=sa.text("proposal_id IS NOT NULL"),
        )
        batch_op.create_index("ix_telemetry_event_turn", ["turn_id"], unique=False)

    op.create_table(
        "telemetry_smoke_score",
        sa.Column("at_ms", sa.BigInteger(), nullable=False),
        sa.Column("prompt_version", sqlmodel.AutoString(), nullable=False),
        sa.Column("catalog_version", sqlmodel.AutoString(), nullable=False),
        sa.Column("stack", sqlmodel.AutoString(), nullable=False),
        sa.Column("model", sqlmodel.AutoString(), nullable=True),
        sa.Column("run_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("scenario", sqlmodel.AutoString(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("passes", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=True),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", "scenario"),
    )
    op.create_table(
        "telemetry_turn",
        sa.Column("at_ms", sa.BigInteger(), nullable=False),
        sa.Column("prompt_version", sqlmodel.AutoString(), nullable=False),
        sa.Column("catalog_version", sqlmodel.AutoString(), nullable=False),
        sa.Column("stack", sqlmodel.AutoString(), nullable=False),
        sa.Column("model", sqlmodel.AutoString(), nullable=True),
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("source", sqlmodel.AutoString(), nullable=False),
        sa.Column("answerer", sqlmodel.AutoString(), nullable=False),
        sa.Column("outcome", sqlmodel.AutoString(), nullable=False),
        sa.Column("error_kind", sqlmodel.AutoString(), nullable=True),
        sa.Column("total_ms", sa.BigInteger(), nullable=True),
        sa.Column("first_text_ms", sa.BigInteger(), nullable=True),
        sa.Column("model_ms", sa.BigInteger(), nullable=False),
        sa.Column("store_ms", sa.BigInteger(), nullable=False),
        sa.Column("model_calls", sa.Integer(), nullable=False),
        sa.Column("tool_calls", sa.Integer(), nullable=False),
        sa.Column("tool_failures", sa.Integer(), nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("usage_missing", sa.Boolean(), nullable=False),
        sa.Column("extra_tools_version", sqlmodel.AutoString(), nullable=True),
        sa.Column("conversation_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("telemetry_turn", schema=None) as batch_op:
        batch_op.create_index("ix_telemetry_turn_at", ["at_ms"], unique=False)
        batch_op.create_index(
            "ix_telemetry_turn_seen",
            ["source", "store", "model", "prompt_version", "catalog_version", "stack", "at_ms"],
            unique=False,
        )

    op.create_table(
        "conversation",
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("owner", sqlmodel.AutoString(), nullable=False),
        sa.Column("title", sqlmodel.AutoString(), nullable=False),
        sa.Column("source", sqlmodel.AutoString(), nullable=False),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("updated_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.Column("running_turn", sqlmodel.AutoString(), nullable=True),
        sa.Column("told", sa.JSON(), nullable=False),
        sa.Column("summaries_allowed", sa.Boolean(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["store"],
            ["store.slug"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("conversation", schema=None) as batch_op:
        batch_op.create_index("ix_conversation_recent", ["owner", "store", "updated_at"], unique=False)

    op.create_table(
        "proposal",
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("store_url", sqlmodel.AutoString(), nullable=False),
        sa.Column("tool", sqlmodel.AutoString(), nullable=False),
        sa.Column("state", sqlmodel.AutoString(), nullable=False),
        sa.Column("detail", sqlmodel.AutoString(), nullable=False),
        sa.Column("open_signature", sqlmodel.AutoString(), nullable=True),
        sa.Column("requester", sqlmodel.AutoString(), nullable=False),
        sa.Column("words", sqlmodel.AutoString(), nullable=False),
        sa.Column("ticket", sqlmodel.AutoString(), nullable=False),
        sa.Column("source", sqlmodel.AutoString(), nullable=False),
        sa.Column("conversation_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("turn_id", sqlmodel.AutoString(), nullable=True),
        sa.Column("created_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("expires_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("confirmed_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("decided_by", sqlmodel.AutoString(), nullable=True),
        sa.Column("decided_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("closed_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("due_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("lease", sqlmodel.AutoString(), nullable=True),
        sa.Column("state_before", sqlmodel.AutoString(), nullable=True),
        sa.Column("unknown_since", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("news_for", sqlmodel.AutoString(), nullable=True),
        sa.Column("follows", sqlmodel.AutoString(), nullable=True),
        sa.Column("replaced_by", sqlmodel.AutoString(), nullable=True),
        sa.Column("undone_by", sqlmodel.AutoString(), nullable=True),
        sa.Column("plan", sa.JSON(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store"],
            ["store.slug"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("open_signature", name="uq_proposal_open"),
    )
    with op.batch_alter_table("proposal", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_proposal_closed_at"), ["closed_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_proposal_due_at"), ["due_at"], unique=False)
        batch_op.create_index("ix_proposal_news", ["news_for", "created_at"], unique=False)
        batch_op.create_index("ix_proposal_requester", ["requester", "closed_at"], unique=False)
        batch_op.create_index("ix_proposal_state", ["state", "closed_at"], unique=False)
        batch_op.create_index("ix_proposal_store", ["store", "closed_at"], unique=False)
        batch_op.create_index("ix_proposal_tool", ["tool", "closed_at"], unique=False)

    op.create_table(
        "sign_in",
        sa.Column("token_hash", sqlmodel.AutoString(), nullable=False),
        sa.Column("account", sqlmodel.AutoString(), nullable=False),
        sa.Column("expires_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["account"],
            ["account.name"],
        ),
        sa.PrimaryKeyConstraint("token_hash"),
    )
    with op.batch_alter_table("sign_in", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_sign_in_account"), ["account"], unique=False)

    op.create_table(
        "tool_source",
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("server", sqlmodel.AutoString(), nullable=True),
        sa.Column("problem", sqlmodel.AutoString(), nullable=True),
        sa.Column("checked_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["store"],
            ["store.slug"],
        ),
        sa.PrimaryKeyConstraint("store", "name"),
    )
    op.create_table(
        "plugin_tool",
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.Column("source", sqlmodel.AutoString(), nullable=False),
        sa.Column("state", sqlmodel.AutoString(), nullable=False),
        sa.Column("marked_read_only", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sqlmodel.AutoString(), nullable=False),
        sa.Column("seen", sqlmodel.AutoString(), nullable=True),
        sa.Column("unusable", sqlmodel.AutoString(), nullable=True),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("parameters", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["store", "source"],
            ["tool_source.store", "tool_source.name"],
            name="fk_plugin_tool_source",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("store", "name"),
    )
    op.create_table(
        "proposal_ask",
        sa.Column("conversation_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("proposal_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("turn_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("at", sqlmodel.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["proposal_id"],
            ["proposal.id"],
        ),
        sa.PrimaryKeyConstraint("conversation_id", "proposal_id", "turn_id"),
    )
    with op.batch_alter_table("proposal_ask", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_proposal_ask_proposal_id"), ["proposal_id"], unique=False)

    op.create_table(
        "proposal_record",
        sa.Column("proposal_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("key", sqlmodel.AutoString(), nullable=False),
        sa.Column("reference", sqlmodel.AutoString(), nullable=True),
        sa.Column("name", sqlmodel.AutoString(), nullable=False),
        sa.ForeignKeyConstraint(
            ["proposal_id"],
            ["proposal.id"],
        ),
        sa.PrimaryKeyConstraint("proposal_id", "key"),
    )
    with op.batch_alter_table("proposal_record", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_proposal_record_name"), ["name"], unique=False)
        batch_op.create_index(batch_op.f("ix_proposal_record_reference"), ["reference"], unique=False)

    op.create_table(
        "record_lease",
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
        sa.Column("key", sqlmodel.AutoString(), nullable=False),
        sa.Column("proposal_id", sqlmodel.AutoString(), nullable=False),
        sa.ForeignKeyConstraint(
            ["proposal_id"],
            ["proposal.id"],
        ),
        sa.PrimaryKeyConstraint("store", "key"),
    )
    with op.batch_alter_table("record_lease", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_record_lease_proposal_id"), ["proposal_id"], unique=False)

    op.create_table(
        "turn",
        sa.Column("id", sqlmodel.AutoString(), nullable=False),
        sa.Column("conversation_id", sqlmodel.AutoString(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("asked_by", sqlmodel.AutoString(), nullable=False),
        sa.Column("question", sqlmodel.AutoString(), nullable=False),
        sa.Column("reply", sqlmodel.AutoString(), nullable=False),
        sa.Column("model", sqlmodel.AutoString(), nullable=True),
        sa.Column("started_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("lease_until", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("stop_requested", sa.Boolean(), nullable=False),
        sa.Column("outcome", sqlmodel.AutoString(), nullable=True),
        sa.Column("error_kind", sqlmodel.AutoString(), nullable=True),
        sa.Column("notice", sqlmodel.AutoString(), nullable=False),
        sa.Column("prompt_cut", sa.Boolean(), nullable=False),
        sa.Column("parts", sa.JSON(), nullable=False),
        sa.Column("messages", sa.JSON(), nullable=False),
        sa.Column("records", sa.JSON(), nullable=False),
        sa.Column("feedback", sqlmodel.AutoString(), nullable=True),
        sa.ForeignKeyConstraint(["conversation_id"], ["conversation.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("conversation_id", "number", name="uq_turn_number"),
    )
    with op.batch_alter_table("turn", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_turn_lease_until"), ["lease_until"], unique=False)
        batch_op.create_index("ix_turn_rate", ["asked_by", "started_at"], unique=False)
