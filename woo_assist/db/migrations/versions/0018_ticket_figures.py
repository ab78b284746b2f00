"""Keep figures of answered tickets and of what was given away, apart from customers' details."""

from typing import Any

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    text = sqlmodel.AutoString()
    _create(
        "telemetry_answer",
        sa.Column("ticket_id", text, primary_key=True),
        sa.Column("message", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("kinds", text, nullable=False),
        sa.Column("waited_ms", sa.BigInteger()),
        sa.Column("model", text),
        sa.Column("prompt_version", text),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("is_first", "edited", "corrected")),
    )
    _create(
        "telemetry_damage",
        sa.Column("ticket_id", text, primary_key=True),
        sa.Column("product", text, primary_key=True),
        sa.Column("name", text, nullable=False),
        sa.Column("units", sa.Integer(), nullable=False),
    )
    _create(
        "telemetry_giveaway",
        sa.Column("id", text, primary_key=True),
        sa.Column("kind", text, nullable=False),
        sa.Column("currency", text, nullable=False),
        sa.Column("thousandths", sa.BigInteger(), nullable=False),
    )


def _create(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        *columns,
        sa.Column("at_ms", sa.BigInteger(), nullable=False, index=True),
        sa.Column("store", sqlmodel.AutoString(), nullable=False),
    )
