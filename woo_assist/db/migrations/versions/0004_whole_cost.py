"""Cached tokens, and each model's tokens by the month."""

from datetime import UTC, datetime

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    cached = "cached_tokens", "cache_written_tokens"
    for name in cached:
        op.add_column("telemetry_event", sa.Column(name, sa.BigInteger(), nullable=True))
        op.add_column("telemetry_turn", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))
    op.create_table(
        "monthly_usage",
        sa.Column("month", sqlmodel.AutoString(), primary_key=True),
        sa.Column("model", sqlmodel.AutoString(), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("prompt_tokens", "completion_tokens", *cached)),
    )
    now = datetime.now(UTC)
    so_far = sa.text(
        "INSERT INTO monthly_usage SELECT :month, model, sum(prompt_tokens), sum(completion_tokens), 0, 0 "
        "FROM telemetry_turn WHERE at_ms >= :start AND model IS NOT NULL GROUP BY model"
    )
    start = int(datetime(now.year, now.month, 1, tzinfo=UTC).timestamp()) * 1000
    op.execute(so_far.bindparams(sa.bindparam("start", start, sa.BigInteger()), month=f"{now:%Y-%m}"))
