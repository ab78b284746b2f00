"""Keep the Attention page's last readings, and what staff have put off."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "attention",
        sa.Column("store", sqlmodel.AutoString(), sa.ForeignKey("store.slug"), primary_key=True),
        sa.Column("claimed_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("is_reading", sa.Boolean(), nullable=False),
        sa.Column("read_at", sqlmodel.UTCDateTime(), nullable=True),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.Column("problem", sqlmodel.AutoString(), nullable=False),
    )
    op.create_table(
        "attention_put_off",
        sa.Column("store", sqlmodel.AutoString(), sa.ForeignKey("store.slug"), primary_key=True),
        sa.Column("order_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("reason", sqlmodel.AutoString(), primary_key=True),
        sa.Column("until", sa.Date(), nullable=False),
        sa.Column("by", sqlmodel.AutoString(), nullable=False),
        sa.Column("note", sqlmodel.AutoString(), nullable=False),
    )
