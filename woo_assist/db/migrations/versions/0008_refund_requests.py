"""Refund requests."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "refund_request",
        sa.Column("store", sqlmodel.AutoString(), sa.ForeignKey("store.slug"), primary_key=True),
        sa.Column("order_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("terms", sa.JSON(), nullable=False),
        sa.Column("requester", sqlmodel.AutoString(), nullable=False),
        sa.Column("filed_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("ready_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("withdrawn_by", sqlmodel.AutoString(), nullable=True),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_refund_request_open", "refund_request", ["is_open", "store"])
