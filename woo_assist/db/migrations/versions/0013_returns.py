"""Returns, and what staff decide about a refund request."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("refund_request", sa.Column("closed_by", sqlmodel.AutoString(), nullable=True))
    op.add_column("refund_request", sa.Column("counting", sa.JSON(), nullable=True))
    op.create_table(
        "order_return",
        sa.Column("store", sqlmodel.AutoString(), sa.ForeignKey("store.slug"), primary_key=True),
        sa.Column("order_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("terms", sa.JSON(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("requester", sqlmodel.AutoString(), nullable=False),
        sa.Column("filed_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("received_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("closed_by", sqlmodel.AutoString(), nullable=True),
        sa.Column("is_open", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_order_return_open", "order_return", ["is_open", "store"])
