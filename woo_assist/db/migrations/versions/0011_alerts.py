"""Keep alerts until they are sent, and the stores that have failed a request."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "alert",
        sa.Column("key", sqlmodel.AutoString(), primary_key=True),
        sa.Column("text", sqlmodel.AutoString(), nullable=False),
        sa.Column("noticed_at", sqlmodel.UTCDateTime(), nullable=False),
        sa.Column("due_at", sqlmodel.UTCDateTime(), nullable=True),
    )
    op.create_table(
        "outage",
        sa.Column("store", sqlmodel.AutoString(), sa.ForeignKey("store.slug"), primary_key=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("due_at", sqlmodel.UTCDateTime(), nullable=False),
    )
