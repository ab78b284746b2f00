"""Keep a yes that waits for earlier changes, and the reason that a request for review gives."""

import sqlalchemy as sa
import sqlmodel
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("proposal", sa.Column("queued_by", sqlmodel.AutoString(), nullable=True))
    op.add_column("proposal", sa.Column("review_reason", sqlmodel.AutoString(), nullable=True))
